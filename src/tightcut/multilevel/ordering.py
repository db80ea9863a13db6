"""An elimination order with little fill: dissection above, and greedy elimination where it wins."""

import numpy as np

from tightcut.arrays import Floats, Indices, Unsigned
from tightcut.graph.adjacency import Adjacency, induce
from tightcut.graph.coarsening import contract, group
from tightcut.jit import kernel
from tightcut.linear.symbolic import column_counts
from tightcut.multilevel.dissection import dissect
from tightcut.multilevel.minimum_fill import minimum_fill_order
from tightcut.multilevel.separators import Plan
from tightcut.runtime import Run


def fill_reducing_order(adjacency: Adjacency, plan: Plan, run: Run) -> Indices:
    """Set dense rows aside, merge equal ones, and order the rest. The weights must all be 1."""
    n, degrees = len(adjacency.offsets) - 1, np.diff(adjacency.offsets)
    dense = degrees > 10 * np.sqrt(n)
    kept, last = np.flatnonzero(~dense), np.flatnonzero(dense)
    last = last[np.argsort(degrees[last], kind="stable")]
    if len(kept) == 0:
        return last
    if len(last):
        adjacency = induce(adjacency, kept, np.zeros(n, np.uint32))
    twins, count = _twin_classes(adjacency)
    if count == len(kept):
        return np.append(kept[_order(adjacency, np.ones(len(kept)), plan, run)], last)
    order = _order(contract(adjacency, twins, count), np.bincount(twins).astype(float), plan, run)
    places = np.empty(count, np.uint32)
    places[order] = np.arange(count)
    return np.append(kept[group(places[twins], count)[1]], last)


def _order(adjacency: Adjacency, sizes: Floats, plan: Plan, run: Run) -> Indices:
    """Order with ever larger leaves, and keep the better order of each subtree.

    The fill in a subtree's columns depends on nothing but the order within it.
    """
    tree = dissect(adjacency, sizes, plan, run)
    n = len(sizes)

    def attempt(largest_leaf: int) -> tuple[Indices, Floats, Indices]:
        stages, firsts = tree.stages(largest_leaf)
        order = minimum_fill_order(adjacency, sizes, stages, run, hurry=largest_leaf > 0)
        below, own = column_counts(adjacency, order, sizes), sizes[order]
        return order, own * (below - (own - 1) / 2), firsts

    larger = [leaf for leaf in plan.larger_leaves if leaf < n / 2] + [n]
    leaves = [0] if n <= plan.leaf or run.expired else [0, *larger]
    (order, fills, _), *others = run.map(attempt, leaves, "eliminating", threaded=n > 5000)
    for other, other_fills, firsts in others:
        wins = np.add.reduceat(other_fills - fills, firsts) < 0
        taken = np.repeat(wins, np.diff(firsts, append=n))
        order, fills = np.where(taken, other, order), np.where(taken, other_fills, fills)
    return order


def _twin_classes(adjacency: Adjacency) -> tuple[Unsigned, int]:
    """Number the sets of rows with equal patterns, in the order of their first rows."""
    n = len(adjacency.offsets) - 1
    keys = _pattern_hashes(adjacency, np.random.default_rng(0).integers(2**62, size=n))
    if np.count_nonzero(np.diff(np.sort(keys))) + 1 > 0.9 * n:  # too few to repay merging
        return np.arange(n, dtype=np.uint32), n
    _, firsts, classes = np.unique(keys, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts)).astype(np.uint32)[classes], len(firsts)


@kernel
def _pattern_hashes(adjacency: Adjacency, tags: Indices) -> Indices:
    offsets, neighbors, _ = adjacency
    hashes = np.empty(len(tags), np.int64)
    for u in range(len(tags)):
        total = tags[u]
        for e in range(offsets[u], offsets[u + 1]):
            total ^= tags[neighbors[e]]
        hashes[u] = total
    return hashes
