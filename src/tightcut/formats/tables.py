"""The table reader that points, lists of nodes, labels and pairs share.

Each of their readers takes the options ``header``, ``delimiter``, ``decimal``, ``encoding`` and
``member`` of ``read_graph``.
"""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tightcut.errors import InputError
from tightcut.formats.cells import as_texts, is_text, matches, plain_integers, take
from tightcut.formats.delimited import read_delimited
from tightcut.formats.document import Document, FilePath, open_document
from tightcut.formats.grid import Grid
from tightcut.formats.headers import with_titles
from tightcut.formats.typed_tables import read_excel, read_parquet
from tightcut.graph.columns import (
    is_number,
)

if TYPE_CHECKING:
    import pandas as pd

NODE_TITLES = ("node", "nodes", "name", "vertex", "seed", "seeds", "id")
CLASS_TITLES = ("label", "class", "cluster", "part", "community", "group", "category")
_MISSING = r"(?i)^(|na|n/a|#n/a|nan|null|none|\?)$"


def read_table(path: FilePath, **options: Any) -> "pd.DataFrame":
    """Return a table. A column holds numbers only if it plainly does: ``007`` stays text."""
    import pandas as pd

    with open_document(path, **options) as document:
        grid = with_titles(read_grid(document), document, is_header)
        frame = pd.DataFrame({i: _typed(grid, i) for i in range(len(grid.columns))})
    frame.attrs["notes"] = tuple(document.notes)
    return frame if grid.titles is None else frame.set_axis(grid.titles, axis=1)


def read_grid(document: Document) -> Grid:
    """Return the cells of a delimited, Parquet or Excel file."""
    kind = document.binary_format()
    if kind == "parquet":
        return read_parquet(document)
    return read_excel(document) if kind == "excel" else read_delimited(document, document.text)


def is_header(grid: Grid) -> bool:
    """Say whether the first row of a table of any kind holds titles."""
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
    given = take_rows(grid, np.flatnonzero(~missing))
    if len(given) and not matches(cells, r"^[-+]?(0\d|\d{17,}$)").any():
        try:
            numbers = np.full(len(grid), np.nan)
            numbers[~missing] = given.numbers(position)
        except InputError:
            pass
        else:
            return numbers
    return as_texts(cells, guarded=grid.guarded)


def take_rows(grid: Grid, kept: NDArray[Any]) -> Grid:
    """Return some rows, which keep their line numbers."""
    columns = [take(cells, kept) for cells in grid.columns]
    return replace(grid, columns=columns, where=lambda row: grid.where(int(kept[row])))


def integers_or_texts(grid: Grid, position: int) -> NDArray[Any]:
    """Return a column of names: integers if all are plainly so, else text."""
    integers = plain_integers(grid.columns[position])
    return as_texts(grid.columns[position], guarded=grid.guarded) if integers is None else integers
