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

_LEAST_WORK_AN_ENTRY = 50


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
    """Order with ever larger leaves, up to the whole graph, and keep each subtree's best order.

    The fill in a subtree's columns depends on nothing but the order within it.
    """
    n = len(sizes)

    def fills(order: Indices) -> Floats:
        own = sizes[order]
        return own * (column_counts(adjacency, order, sizes) - (own - 1) / 2)

    greedy, work = minimum_fill_order(adjacency, sizes, np.zeros(n, np.uint32), run)
    if n <= plan.leaf or run.expired:
        return greedy
    tree = dissect(adjacency, sizes, plan, run)
    # Huge separators, as in social graphs, make the stages slow and leave the greedy order ahead.
    most_work = max(1.5 * work, _LEAST_WORK_AN_ENTRY * (n + len(adjacency.neighbors)))
    order, work = minimum_fill_order(adjacency, sizes, tree.stages(0)[0], run, most_work)
    rivals = []
    for leaf in plan.larger_leaves:
        if leaf < n / 2 and work <= most_work:
            stages, firsts = tree.stages(leaf)
            rivals.append((minimum_fill_order(adjacency, sizes, stages, run, most_work)[0], firsts))
    least = fills(order)
    for rival, firsts in [*rivals, (greedy, np.zeros(1, np.int64))]:
        its = fills(rival)
        wins = np.repeat(np.add.reduceat(its - least, firsts) < 0, np.diff(firsts, append=n))
        order, least = np.where(wins, rival, order), np.where(wins, its, least)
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
