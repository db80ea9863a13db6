"""Tables other than a graph's edges: points, lists of nodes, labels and pairs.

Each reader takes the options ``header``, ``delimiter``, ``decimal``, ``encoding`` and ``member``
of ``read_graph``.
"""

import json
import re
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tightcut.arrays import Floats
from tightcut.errors import InputError
from tightcut.formats.cells import FORMULA, as_texts, is_text, matches, plain_integers, take
from tightcut.formats.delimited import read_delimited
from tightcut.formats.document import Document, FilePath, library_errors, open_document
from tightcut.formats.grid import Grid
from tightcut.formats.headers import with_titles
from tightcut.formats.matrices import load_arrays
from tightcut.formats.typed_tables import read_excel, read_parquet
from tightcut.graph.columns import (
    find_column,
    is_index_title,
    is_number,
    is_numeric,
    is_serial,
    titled_ends,
    words,
)
from tightcut.graph.core import Graph
from tightcut.graph.names import Names

if TYPE_CHECKING:
    import pandas as pd

_NODE_TITLES = ("node", "nodes", "name", "vertex", "seed", "seeds", "id")
_CLASS_TITLES = ("label", "class", "cluster", "part", "community", "group", "category")
_MISSING = r"(?i)^(|na|n/a|#n/a|nan|null|none|\?)$"


class Points(NamedTuple):
    """The numbers in a table, one row a point.

    Attributes:
        values: The matrix of finite numbers.
        columns: The titles of its columns, or their numbers from 1 if the file has none.
        ids: The name of each row: from the table's id column, or else 0 to n - 1.
        notes: Which columns were left out, and why.
    """

    values: Floats
    columns: list[Any]
    ids: NDArray[Any]
    notes: tuple[str, ...] = ()


def read_table(path: FilePath, **options: Any) -> "pd.DataFrame":
    """Return a table. A column holds numbers only if it plainly does: ``007`` stays text."""
    import pandas as pd

    with open_document(path, **options) as document:
        grid = with_titles(_read_grid(document), document, _is_header)
        frame = pd.DataFrame({i: _typed(grid, i) for i in range(len(grid.columns))})
    frame.attrs["notes"] = tuple(document.notes)
    return frame if grid.titles is None else frame.set_axis(grid.titles, axis=1)


def read_points(
    path: FilePath,
    *,
    columns: Sequence[Any] | None = None,
    exclude: Sequence[Any] = (),
    id_column: Any = None,
    **options: Any,
) -> Points:
    """Return a table's numeric columns, or the matrix in a ``.npy``, ``.npz`` or ``.mat`` file.

    Columns are named by title or by number from 1. Unless ``columns`` lists them, those of text,
    ids or classes are left out, with a note.
    """
    with open_document(path, **options) as document:
        if document.binary_format() in ("npy", "npz", "mat"):
            return _points_in_array(document, columns, exclude)
        grid = with_titles(_read_grid(document), document, _is_header)
        width = len(grid.columns)
        left_out = {find_column(grid.titles, width, column) for column in exclude}
        chosen = [find_column(grid.titles, width, column) for column in columns or ()]
        ids = _id_column(grid) if id_column is None else find_column(grid.titles, width, id_column)
        titles: Sequence[Any] = grid.titles or range(1, width + 1)
        if len(grid) > 2 and words(grid.columns[ids or 0][-1].as_py()) in ("total", "grand total"):
            document.notes.append("the last row holds totals, so it was left out")
            grid = _rows(grid, np.arange(len(grid) - 1))
        if not chosen:
            spare = [i for i in range(width) if i != ids and i not in left_out]
            chosen = [i for i in spare if _is_measurement(grid, i)]
            if others := [repr(titles[i]) for i in sorted(set(spare) - set(chosen))]:
                document.notes.append(f"text, ids and classes were left out: {', '.join(others)}")
        chosen = [i for i in chosen if i not in left_out]
        if not chosen or not len(grid):
            raise InputError("it holds no column of numbers")
        values = np.stack([grid.numbers(i) for i in chosen], axis=1)
        for row, i in np.argwhere(~np.isfinite(values))[:1].tolist():
            raise InputError(
                f"{grid.where(row)}: column {titles[chosen[i]]!r} has {values[row, i]}"
            )
        names = np.arange(len(grid)) if ids is None else _integers_or_texts(grid, ids)
        return Points(values, [titles[i] for i in chosen], names, tuple(document.notes))


def read_nodes(path: FilePath, graph: Graph | Names, **options: Any) -> list[Hashable]:
    """Return the nodes that a file lists: down a column, along lines, or as ``-o`` wrote them."""
    names = _names_of(graph)
    with open_document(path, **options) as document:
        if document.suffix == ".json":
            with library_errors("a list of nodes in JSON"):
                listed = json.loads(document.text)
                listed = listed["nodes"] if isinstance(listed, dict) else listed
                return [_find(names, str(name), "the list") for name in listed]
        if not document.binary_format() and (listed := _listed_nodes(document, names)):
            return listed
        grid = _with_node_titles(document, names, 1)
        if grid.titles is None and len(grid) == 1:
            return [node for i in range(len(grid.columns)) for node in _nodes(grid, i, names)]
        return _nodes(grid, _titled(grid, _NODE_TITLES, _first_data_column(grid, 1)), names)


def read_labels(
    path: FilePath, graph: Graph | Names | None = None, *, column: Any = None, **options: Any
) -> dict[Hashable, Any]:
    """Return the class of each node that a table labels; a row with an empty class labels none.

    The table has a column of nodes and one of classes, which ``column`` can name. A single
    column gives a class for every node of the graph, in order.
    """
    names = None if graph is None else _names_of(graph)
    with open_document(path, **options) as document:
        grid = _with_node_titles(document, names, 1)
        if len(grid.columns) == 1:
            return _labels_in_order(_read_grid(document), names)
        at = _titled(grid, _NODE_TITLES, _first_data_column(grid, 2))
        after = (at + 1) % len(grid.columns)
        classes_at = _titled(grid, _CLASS_TITLES, after)
        if column is not None:
            classes_at = find_column(grid.titles, len(grid.columns), column)
        grid = _rows_with(grid, classes_at)
        classes = _integers_or_texts(grid, classes_at).tolist()
        labels: dict[Hashable, Any] = {}
        for row, node in enumerate(_nodes(grid, at, names)):
            if labels.setdefault(node, classes[row]) != classes[row]:
                raise InputError(
                    f"{grid.where(row)}: {node!r} is labelled {classes[row]!r} here "
                    f"and {labels[node]!r} above"
                )
        return labels


def read_pairs(
    path: FilePath, graph: Graph | Names | None = None, **options: Any
) -> list[tuple[Hashable, Hashable]]:
    """Return the pairs of nodes in a table of two columns, such as must-links."""
    names = None if graph is None else _names_of(graph)
    with open_document(path, **options) as document:
        grid = _with_node_titles(document, names, 2)
        first = _first_data_column(grid, 2)
        if len(grid.columns) - first != 2:
            raise InputError(f"a table of pairs has two columns, not {len(grid.columns)}")
        return list(zip(_nodes(grid, first, names), _nodes(grid, first + 1, names), strict=True))


def _read_grid(document: Document) -> Grid:
    kind = document.binary_format()
    if kind == "parquet":
        return read_parquet(document)
    return read_excel(document) if kind == "excel" else read_delimited(document, document.text)


def _is_header(grid: Grid) -> bool:
    row = grid.row(0)
    if grid.starts_with_pandas_titles() or grid.starts_with_text_over_numbers():
        return True
    if len(row) > 2 and len(grid) > 2 and row == list(map(str, range(len(row)))):
        return any("." in cell for cell in grid.row(1))  # pandas' titles, over numbers unlike them
    return not any(map(is_number, row)) and all(cells[0] not in cells[1:] for cells in grid.sample)


def _typed(grid: Grid, position: int) -> NDArray[Any]:
    cells = grid.columns[position]
    integers = plain_integers(cells)
    if integers is not None:
        return integers
    if not is_text(cells):
        return grid.numbers(position)
    missing = matches(cells, _MISSING)
    given = _rows(grid, np.flatnonzero(~missing))
    if len(given) and not matches(cells, r"^[-+]?(0\d|\d{17,}$)").any():
        try:
            numbers = np.full(len(grid), np.nan)
            numbers[~missing] = given.numbers(position)
        except InputError:
            pass
        else:
            return numbers
    return as_texts(cells, guarded=grid.guarded)


def _rows(grid: Grid, kept: NDArray[Any]) -> Grid:
    columns = [take(cells, kept) for cells in grid.columns]
    return replace(grid, columns=columns, where=lambda row: grid.where(int(kept[row])))


def _rows_with(grid: Grid, position: int) -> Grid:
    cells = grid.columns[position]
    return _rows(grid, np.flatnonzero(~matches(cells, "^$"))) if is_text(cells) else grid


def _integers_or_texts(grid: Grid, position: int) -> NDArray[Any]:
    integers = plain_integers(grid.columns[position])
    return as_texts(grid.columns[position], guarded=grid.guarded) if integers is None else integers


def _id_column(grid: Grid) -> int | None:
    """Return the column that names the rows: by title, or the first if it is text or a count."""
    for i, cells in enumerate(grid.sample):
        titled = grid.titles is not None and _is_id_title(grid.titles[i])
        likely = i == 0 and (not is_numeric(cells) or (len(cells) >= 10 and is_serial(cells)))
        if (titled or likely) and len(grid.columns[i].unique()) == len(grid):
            return i
    return None


def _is_id_title(title: str) -> bool:
    return is_index_title(title) or words(title).split()[-1] in (*_NODE_TITLES, "ids")


def _is_measurement(grid: Grid, position: int) -> bool:
    title = grid.titles[position] if grid.titles else "untitled"
    described = _is_id_title(title) or words(title) in (*_CLASS_TITLES, "target")
    return not described and is_numeric(grid.sample[position])


def _points_in_array(document: Document, columns: Any, exclude: Sequence[Any]) -> Points:
    arrays = load_arrays(document)
    if document.options.member is None:
        arrays = {k: a for k, a in arrays.items() if a.ndim >= 2 and min(a.shape[:2]) > 1} or arrays
    array = arrays[document.choose_member(arrays, "matrix")]
    if array.ndim == 0 or 0 in array.shape or array.dtype.kind == "c":
        raise InputError("its matrix is empty or complex")
    with library_errors("a dense matrix"):
        if sparse.issparse(array) and hasattr(array, "check_format"):
            array.check_format(full_check=True)
        dense = array.toarray() if sparse.issparse(array) else array
    values = dense.reshape(len(dense), -1).astype(np.float64, copy=False)
    width = values.shape[1]
    left_out = {find_column(None, width, column) for column in exclude}
    chosen = [find_column(None, width, column) for column in columns] if columns else range(width)
    chosen = [i for i in chosen if i not in left_out]
    values = values[:, chosen] if columns or left_out else values
    for row, i in np.argwhere(~np.isfinite(values))[:1].tolist():
        raise InputError(f"row {row + 1}: column {chosen[i] + 1} has {values[row, i]}")
    return Points(np.ascontiguousarray(values), [i + 1 for i in chosen], np.arange(len(values)))


def _names_of(graph: Graph | Names) -> Names:
    return graph.node_names if isinstance(graph, Graph) else graph


def _is_node(names: Names, text: str) -> bool:
    return names.find(names.from_text(text)) is not None


def _is_node_title(text: str, names: Names) -> bool:
    return words(text) in _NODE_TITLES and not _is_node(names, text)


def _listed_nodes(document: Document, names: Names) -> list[Hashable] | None:
    """Return the nodes of a plain list, one a line or wrapped over lines; None for a table."""
    unguarded = re.sub(f"(?m)^'({FORMULA})", r"\1", document.text.decode())
    lines = {
        number: line
        for number, line in enumerate(map(str.strip, unguarded.split("\n")), 1)
        if _is_node(names, line) or not re.match(r"[#%]|$", line)
    }
    first = next(iter(lines), 0)
    if lines and (document.options.header or _is_node_title(lines[first], names)):
        del lines[first]
    # A name alone on its line may hold blanks and commas.
    alone = sum(_is_node(names, line) for line in lines.values())
    cells = [cell for line in lines.values() for cell in re.findall(r"[^\s,;]+", line)]
    if (
        alone < len(lines)
        and len(set(cells)) == len(cells)
        and all(_is_node(names, c) for c in cells)
    ):
        return [names.from_text(cell) for cell in cells]
    if 2 * alone >= len(lines) and '"' not in {line[0] for line in lines.values()}:
        return [_find(names, line, f"line {number}") for number, line in lines.items()]
    return None


def _with_node_titles(document: Document, names: Names | None, n_node_columns: int) -> Grid:
    """A first row that names no node is a header, unless it looks like a misspelt name."""

    def is_header(grid: Grid) -> bool:
        row = grid.row(0)
        titled = [cell for cell in row if words(cell) in (*_NODE_TITLES, *_CLASS_TITLES)]
        if names is None:
            return bool(titled or titled_ends(row)) or grid.starts_with_text_over_numbers()
        if titled and len(titled) == len(row) > 1:
            return True
        if any(_is_node(names, cell) or is_number(cell) for cell in row[:n_node_columns]):
            return False
        if titled or grid.starts_with_pandas_titles() or grid.starts_with_text_over_numbers():
            return True
        recurs = any(cells[0] in cells[1:] or is_number(cells[0]) for cells in grid.sample)
        return len(row) > 1 and len(grid) > 1 and not recurs and not names.resembling(row[0])

    return with_titles(_read_grid(document), document, is_header)


def _titled(grid: Grid, titles: Sequence[str], otherwise: int) -> int:
    spelt = [words(title) for title in grid.titles or ()]
    return next((spelt.index(title) for title in titles if title in spelt), otherwise)


def _first_data_column(grid: Grid, needed: int) -> int:
    indexed = grid.titles is not None and words(grid.titles[0]) in ("", "unnamed 0", "index")
    return int(indexed and len(grid.columns) > needed)


def _find(names: Names, text: str, where: str) -> Hashable:
    name = names.from_text(text)
    try:
        names.index(name)
    except InputError as error:
        raise InputError(f"{where}: {error}") from None
    return name


def _nodes(grid: Grid, position: int, names: Names | None) -> list[Hashable]:
    if names is None:
        return list(_integers_or_texts(grid, position).tolist())
    texts = as_texts(grid.columns[position], guarded=grid.guarded).tolist()
    nodes = [names.from_text(text) for text in texts]
    for row, node in enumerate(nodes):
        if names.find(node) is None:
            _find(names, texts[row], grid.where(row))
    return nodes


def _labels_in_order(grid: Grid, names: Names | None) -> dict[Hashable, Any]:
    if names is None:
        raise InputError("a table of labels needs a column of nodes and a column of classes")
    if grid.titles is None and len(grid) == len(names) + 1:
        grid = grid.below_header()
    if len(grid) != len(names):
        raise InputError(
            f"it has {len(grid):,} classes for {len(names):,} nodes; "
            "to label only some, give a column of nodes and a column of classes"
        )
    nodes = names.take(np.arange(len(names))).tolist()
    classes = _integers_or_texts(grid, 0).tolist()
    return {node: label for node, label in zip(nodes, classes, strict=True) if label != ""}
