"""The objects that a graph can be made from: matrices, edge tables, networkx and igraph."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tightcut.errors import InputError
from tightcut.graph.assembly import Assembled, assemble_edges, assemble_matrix
from tightcut.graph.names import Names, NumberedNames, make_names, number_names


def assemble(data: Any, weight: str | None, symmetrize: str, signed_as_pattern: bool) -> Assembled:
    """Assemble whatever ``Graph`` accepts. Libraries are recognised without importing them."""
    libraries = {kind.__module__.partition(".")[0] for kind in type(data).__mro__}
    if "networkx" in libraries:
        return _from_networkx(data, weight, symmetrize)
    if "igraph" in libraries:
        return _from_igraph(data, weight, symmetrize)
    if "pandas" in libraries and hasattr(data, "columns"):
        from tightcut.graph.frames import assemble_frame

        return assemble_frame(data, weight, symmetrize, signed_as_pattern)
    matrix = _square_matrix(data)
    return assemble_matrix(
        matrix,
        NumberedNames(matrix.shape[0]),
        symmetrize,
        weighted=weight is not None,
        signed_as_pattern=signed_as_pattern,
    )


def assemble_named_edges(sources: Any, targets: Any, weights: Any, symmetrize: str) -> Assembled:
    """Assemble edges given by name. Integers are sorted; other names keep their first order."""
    sources, targets = _as_column(sources, "sources"), _as_column(targets, "targets")
    if len(sources) != len(targets):
        raise InputError(f"there are {len(sources)} sources but {len(targets)} targets")
    ends = np.empty(2 * len(sources), sources.dtype if sources.dtype == targets.dtype else object)
    ends[0::2], ends[1::2] = sources, targets
    positions, names = number_names(ends)
    return assemble_edges(positions[0::2], positions[1::2], weights, names, symmetrize)


def _square_matrix(data: Any) -> Any:
    if not (sparse.issparse(data) or isinstance(data, list | tuple) or hasattr(data, "__array__")):
        raise InputError(
            f"a graph cannot be made from a {type(data).__name__}; give a SciPy or NumPy matrix, "
            "a networkx or igraph graph or a DataFrame of edges, or read a file with read_graph"
        )
    try:
        matrix = data if sparse.issparse(data) else np.asarray(data)
    except ValueError:
        raise InputError("the rows of the adjacency matrix differ in length") from None
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(
            f"an adjacency matrix must be square, not of shape {matrix.shape}; "
            "use Graph.from_edges for a list of edges, or knn_graph for points"
        )
    return matrix


def _as_column(values: Any, role: str) -> NDArray[Any]:
    try:
        column = np.asarray(values) if hasattr(values, "dtype") else np.fromiter(values, object)
    except TypeError:
        raise InputError(f"{role} must be a sequence of node names") from None
    if column.ndim != 1:
        raise InputError(f"{role} must have one dimension, not {column.ndim}")
    if column.dtype.kind == "f" and (np.abs(column) <= 2**53).all() and not (column % 1).any():
        return column.astype(np.int64)  # the ends in a float array of weighted edges
    if column.dtype.kind == "u" and column.max(initial=0) < 2**63:
        return column.astype(np.int64)
    if column.dtype.kind in "mM":  # as objects, times in nanoseconds would turn into integers
        return np.fromiter(values, object)
    return column.astype(np.int64, copy=False) if column.dtype.kind == "i" else column


def _from_networkx(graph: Any, weight: str | None, symmetrize: str) -> Assembled:
    position = {node: i for i, node in enumerate(graph)}
    edges = list(graph.edges(data=True))
    rows = np.array([position[edge[0]] for edge in edges], np.int64)
    columns = np.array([position[edge[1]] for edge in edges], np.int64)
    weights = _attribute([edge[2].get(weight) for edge in edges], weight)
    return assemble_edges(rows, columns, weights, make_names(graph), symmetrize)


def _from_igraph(graph: Any, weight: str | None, symmetrize: str) -> Assembled:
    names: Names = NumberedNames(graph.vcount())
    if "name" in graph.vs.attributes():
        if len(set(graph.vs["name"])) < graph.vcount():
            raise InputError("the igraph vertices do not have distinct names")
        names = make_names(graph.vs["name"])
    ends = np.array(graph.get_edgelist(), np.int64).reshape(-1, 2)
    values = graph.es[weight] if weight in graph.es.attributes() else [None] * len(ends)
    return assemble_edges(ends[:, 0], ends[:, 1], _attribute(values, weight), names, symmetrize)


def _attribute(values: list[Any], weight: str | None) -> list[Any] | None:
    """An edge without the attribute weighs 1, as in networkx; a misspelt attribute is an error."""
    if any(value is not None for value in values):
        return [1.0 if value is None else value for value in values]
    if values and weight not in (None, "weight"):
        raise InputError(f"no edge has the attribute {weight!r}")
    return None
