"""Turning listed entries into clean symmetric arrays, by one rule for each awkward input."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tightcut.arrays import Floats, Indices, Labels, Unsigned
from tightcut.checks import check_choice
from tightcut.errors import InputError
from tightcut.graph.adjacency import Adjacency
from tightcut.graph.memory import prefetch
from tightcut.graph.names import Names
from tightcut.jit import kernel

MAX_NODES = 500_000_000
MAX_EDGES = 1_000_000_000  # both directions of every edge are indexed in 31 bits
_LOW_BITS = 2**31 - 1


class Assembled(NamedTuple):
    """What a graph is made of, and notes on what was merged to get it."""

    adjacency: Adjacency
    loops: Floats
    names: Names
    notes: tuple[str, ...] = ()


def check_size(n_nodes: int, n_edges: int) -> None:
    """Refuse a graph past the limits, before anything is allocated for it."""
    if n_nodes > MAX_NODES or n_edges > MAX_EDGES:
        raise InputError(
            f"{n_nodes:,} nodes and {n_edges:,} edges are past the limit of "
            f"{MAX_NODES:,} nodes and {MAX_EDGES:,} edges"
        )


def assemble_edges(
    rows: NDArray[Any], columns: NDArray[Any], weights: Any, names: Names, symmetrize: str = "max"
) -> Assembled:
    """Assemble edges given by position. Without weights repeats count once; with them they add."""
    check_choice("symmetrize", symmetrize, ("max", "sum"))
    check_size(len(names), len(rows))
    rows, columns = (np.require(ends, np.int32, ["C", "W"]) for ends in (rows, columns))
    keys = np.empty(len(rows), np.int64)
    if not _pack_edges(rows, columns, len(names), keys):
        raise InputError(f"an edge ends outside the graph's {len(names):,} nodes")
    if weights is None:
        entries = np.empty(0)
        keys.sort()
    else:
        entries = _as_weights(weights)
        if entries.shape != rows.shape:
            raise InputError(f"there are {entries.size} weights for {len(rows)} edges")
        bad = _first_bad_weight(entries)
        if bad is not None:
            raise _weight_error(names, rows[bad], columns[bad], entries[bad])
        order = np.argsort(keys)
        keys, entries = keys[order], entries[order]
    merged, loops = np.empty(len(keys)) if weights is None else entries, np.zeros(len(names))
    count, repeats, both_ways = _merge_edges(keys, entries, symmetrize == "sum", merged, loops)
    adjacency = Adjacency(
        np.zeros(len(names) + 1, np.uint32), np.empty(2 * count, np.uint32), np.empty(2 * count)
    )
    _mirror_edges(keys[:count], merged[:count], adjacency)
    verb = "counted once" if weights is None else "added up"
    notes = (f"{repeats:,} repeated edges were {verb}",) if repeats else ()
    return Assembled(adjacency, loops, names, notes + _direction_notes(both_ways, symmetrize))


def assemble_matrix(
    matrix: Any,
    names: Names,
    symmetrize: str = "max",
    *,
    weighted: bool = True,
    signed_as_pattern: bool = False,
) -> Assembled:
    """Assemble a square SciPy or NumPy matrix, which is left as it is.

    With ``signed_as_pattern``, negative or complex entries make every stored entry a unit edge.
    """
    check_size(len(names), matrix.nnz // 2 if sparse.issparse(matrix) else 0)
    matrix = _private_csr(matrix)
    notes: tuple[str, ...] = ()
    if not weighted:
        matrix.data = matrix.data != 0
    elif signed_as_pattern and (matrix.dtype.kind == "c" or (matrix.data < 0).any()):
        matrix.data = np.where(np.isfinite(matrix.data), matrix.data != 0, np.nan)
        notes = ("the matrix has negative or complex entries, so only its pattern is used",)
    matrix.data = _as_weights(matrix.data)
    bad = _first_bad_weight(matrix.data)
    if bad is not None:
        row = np.searchsorted(matrix.indptr, bad, side="right") - 1
        raise _weight_error(names, row, matrix.indices[bad], matrix.data[bad])
    return _symmetrized(matrix, names, symmetrize, notes)


def _private_csr(matrix: Any) -> Any:
    try:
        if not sparse.issparse(matrix):
            return sparse.csr_array(matrix if matrix.dtype.kind == "c" else _as_weights(matrix))
        # Repeated entries are added, which must not overflow a narrow integer.
        wide = np.float64 if matrix.dtype.kind in "iuf" else matrix.dtype
        matrix = matrix.copy()
        if hasattr(matrix, "check_format"):
            matrix.check_format(full_check=True)
            if (np.diff(matrix.indptr) < 0).any():  # SciPy skips this when there is no entry
                raise ValueError("its index pointer falls")
        matrix = sparse.csr_array(matrix.astype(wide, copy=False))
    except ValueError as error:
        raise InputError(f"the matrix cannot be read: {error}") from None
    matrix.sum_duplicates()
    return matrix


def _as_weights(values: Any) -> Floats:
    try:
        if np.iscomplexobj(values):
            raise TypeError("they are complex")
        return np.asarray(values, np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"edge weights must be real numbers: {error}") from None


def _first_bad_weight(weights: Floats) -> int | None:
    if len(weights) == 0 or (weights.min() >= 0 and weights.max() < np.inf):
        return None
    return int(np.argmin((weights >= 0) & (weights < np.inf)))


def _weight_error(names: Names, row: Any, column: Any, weight: float) -> InputError:
    source, target = names.take(np.array([row, column], np.int64)).tolist()
    return InputError(
        f"the edge from {source!r} to {target!r} has weight {weight:g}; "
        "weights must be finite and not negative"
    )


def _symmetrized(matrix: Any, names: Names, symmetrize: str, notes: tuple[str, ...]) -> Assembled:
    check_choice("symmetrize", symmetrize, ("max", "sum"))
    loops = matrix.diagonal().astype(np.float64)
    if loops.any():
        rows = np.repeat(np.arange(len(loops), dtype=np.int32), np.diff(matrix.indptr))
        matrix.data[rows == matrix.indices] = 0
    if not matrix.data.all():
        matrix.eliminate_zeros()
    matrix.data = matrix.data.astype(np.float64, copy=False)
    listed = matrix.nnz
    if symmetrize == "sum":
        matrix = matrix + matrix.T
    elif not _is_symmetric(*_arrays(matrix)):
        matrix = matrix.maximum(matrix.T)
    else:
        listed //= 2  # a symmetric matrix is the usual way to hold each edge once
    notes += _direction_notes(listed - matrix.nnz // 2, symmetrize)
    check_size(len(names), matrix.nnz // 2)
    return Assembled(_arrays(matrix), loops, names, notes)


def _direction_notes(both_ways: int, symmetrize: str) -> tuple[str, ...]:
    rule = "their sum" if symmetrize == "sum" else "the larger weight"
    note = f"{both_ways:,} edges listed in both directions were merged, keeping {rule}"
    return (note,) if both_ways else ()


def _arrays(matrix: Any) -> Adjacency:
    offsets, neighbors = (
        np.ascontiguousarray(array, np.int32).view(np.uint32)
        for array in (matrix.indptr, matrix.indices)
    )
    return Adjacency(offsets, neighbors, np.ascontiguousarray(matrix.data))


@kernel
def _is_symmetric(offsets: Unsigned, neighbors: Unsigned, weights: Floats) -> bool:
    """With sorted rows, the mirror of each entry is the next unvisited one in its column's row."""
    cursor = offsets.copy()
    for u in range(len(offsets) - 1):
        for e in range(offsets[u], offsets[u + 1]):
            v = neighbors[e]
            mirror = cursor[v]
            if mirror == offsets[v + 1] or neighbors[mirror] != u or weights[mirror] != weights[e]:
                return False
            cursor[v] += 1
    return True


@kernel
def _pack_edges(rows: Labels, columns: Labels, n_nodes: int, keys: Indices) -> bool:
    """Pack (lower end, higher end, direction), so that one sort brings an edge's copies together.

    Returns whether every end is a node.
    """
    inside = True
    for i in range(len(rows)):
        u, v = np.int64(rows[i]), np.int64(columns[i])
        keys[i] = min(u, v) << 32 | max(u, v) << 1 | np.int64(u > v)
        inside &= (0 <= rows[i] < n_nodes) & (0 <= columns[i] < n_nodes)
    return inside


@kernel
def _merge_edges(
    keys: Indices, entries: Floats, add_directions: bool, merged: Floats, loops: Floats
) -> tuple[int, int, int]:
    """Leave each edge once at the front of ``keys``, with its weight in ``merged``.

    No ``entries`` means no weights. Returns the counts of edges, repeats and two-way edges.
    """
    count = repeats = both_ways = i = 0
    while i < len(keys):
        edge, forward, backward = keys[i] >> 1, 0.0, 0.0
        previous = -1
        while i < len(keys) and keys[i] >> 1 == edge:
            repeated = keys[i] == previous
            weight = entries[i] if len(entries) else 1.0 - repeated
            previous = keys[i]
            backward += weight * (previous & 1)
            forward += weight * (1 - (previous & 1))
            repeats += repeated
            i += 1
        if edge >> 31 == edge & _LOW_BITS:
            loops[edge >> 31] = forward
        elif forward + backward > 0:
            both_ways += forward > 0 and backward > 0
            keys[count] = edge
            merged[count] = forward + backward if add_directions else max(forward, backward)
            count += 1
    return count, repeats, both_ways


@kernel
def _mirror_edges(edges: Indices, merged: Floats, adjacency: Adjacency) -> None:
    """Enter each edge at both its ends. The edges are sorted, so every row comes out sorted."""
    offsets, neighbors, weights = adjacency
    for edge in edges:
        offsets[np.uint32(edge >> 31)] += 1
        offsets[np.uint32(edge & _LOW_BITS)] += 1
    for u in range(1, len(offsets)):
        offsets[u] += offsets[u - 1]
    # Equal weights are written in order, which halves the scattered writes.
    uniform = True
    for weight in merged:
        uniform &= weight == merged[0]
    for i in range(len(edges) - 1, -1, -1):
        # The higher ends come in no order, so their places are fetched ahead.
        prefetch(offsets, edges[max(i - 32, 0)] & _LOW_BITS)
        soon = offsets[np.uint32(edges[max(i - 16, 0)] & _LOW_BITS)]
        prefetch(neighbors, soon - 1)
        prefetch(weights, 0 if uniform else soon - 1)
        low, high = np.uint32(edges[i] >> 31), np.uint32(edges[i] & _LOW_BITS)
        offsets[low] -= 1
        offsets[high] -= 1
        neighbors[offsets[low]], neighbors[offsets[high]] = high, low
        if uniform:
            weights[2 * i] = weights[2 * i + 1] = merged[i]
        else:
            weights[offsets[low]] = weights[offsets[high]] = merged[i]
