"""A partly filled column of classes in a table of points."""

from typing import Any

from tightcut.formats.document import FilePath
from tightcut.formats.tables import read_table
from tightcut.graph.columns import find_column


def read_label_column(path: FilePath, column: Any, **options: Any) -> list[Any]:
    """Return each row's class, or None where the cell is empty."""
    table = read_table(path, **options)
    titles = list(table.columns) if isinstance(table.columns[0], str) else None
    # Empty cells turn a column of whole numbers into floats; this turns them back.
    cells = table.iloc[:, find_column(titles, table.shape[1], column)].convert_dtypes()
    return [
        None if empty or c == "" else c
        for c, empty in zip(cells.tolist(), cells.isna(), strict=True)
    ]
