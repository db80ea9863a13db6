"""Nodes that a user names on the command line or lists in a file."""

from collections.abc import Hashable
from pathlib import Path

import tightcut as tc


def named_nodes(graph: "tc.Graph", typed: list[str] | None, file: Path | None) -> list[Hashable]:
    """Return the names that were typed, then those in the file."""
    from tightcut.formats.node_tables import read_nodes

    names = [graph.node_names.from_text(text) for text in typed or ()]
    return names + (read_nodes(file, graph) if file else [])
