"""A numbering under which neighbours lie close in memory, for solvers that make many passes."""

import numpy as np

from tightcut.arrays import Indices, Mask
from tightcut.graph.adjacency import Adjacency, prefetch_ahead, sample_arcs
from tightcut.jit import kernel

_CACHED_NODES = 30_000
_LEAST_DEGREE = 1.5  # on average; passes over a sparser graph go mostly by nodes, in order
_FAR = 16  # a distance in the numbering is long if it exceeds n over this


def local_order(adjacency: Adjacency) -> Indices | None:
    """Return the nodes in breadth-first order, or None if that is no closer than their own."""
    offsets, neighbors, _ = adjacency
    n = len(offsets) - 1
    if n < _CACHED_NODES or len(neighbors) < _LEAST_DEGREE * n:
        return None
    tails, heads = sample_arcs(adjacency)
    if np.mean(abs(tails - heads) > n // _FAR) < 1 / 4:
        return None
    order = _breadth_first(adjacency, n // _FAR)
    return order if len(order) == n else None


def order_kept(adjacency: Adjacency, kept: Mask) -> Indices | None:
    """Return the kept nodes, in local order if that helps, or None if no copy is needed."""
    order = local_order(adjacency)
    if order is None:
        return None if kept.all() else np.flatnonzero(kept)
    return order[kept[order]]


@kernel
def _breadth_first(adjacency: Adjacency, widest: int) -> Indices:
    """List the nodes, or none once more than ``widest`` wait, as they soon do on an expander."""
    offsets, neighbors, _ = adjacency
    n = len(offsets) - 1
    order, seen = np.empty(n + 1, np.int64), np.zeros(n, np.bool_)
    count = root = 0
    for i in range(n):
        if i == count:
            while seen[root]:
                root += 1
            order[count], seen[root] = root, True
            count += 1
        prefetch_ahead(adjacency, order[:count], i, seen)
        for e in range(offsets[order[i]], offsets[order[i] + 1]):
            order[count] = v = neighbors[e]
            count += not seen[v]
            seen[v] = True
        if count - i > widest:
            return order[:0]
    return order[:count]
