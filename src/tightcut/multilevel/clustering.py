"""Clustering any level: its components and weightless nodes, and what to do about small parts."""

import heapq
from functools import partial

import numpy as np

from tightcut.arrays import Floats, Labels, Mask
from tightcut.graph.adjacency import label_components
from tightcut.multilevel.bisection import bisect_by_ratio
from tightcut.multilevel.cluster_search import search_clusters
from tightcut.multilevel.goal import Goal
from tightcut.multilevel.level import Level, restrict
from tightcut.multilevel.packing import halve
from tightcut.multilevel.regrouping import measure_parts, part_loads, ratio_goal
from tightcut.runtime import Run
from tightcut.sets.balances import PRODUCT

_USABLE = 0.12  # of an even share; a lighter cluster must stand out
_SMALLEST = 0.002  # of an even share
_FEWEST_NODES = 8
_FEWEST_ARCS_FOR_THREADS = 200_000
# A small cluster stands out if its ratio lies this far below that of a large one, or another small.
_GAP_TO_LARGE, _GAP_TO_SMALL = 3.0, 20.0


def least_clusters(
    level: Level, goal: Goal, effort: str, run: Run, *, even: bool = False
) -> Labels:
    """Return the goal's number of non-empty parts; at least as many nodes must have a size."""
    k = len(goal.lower)
    if not level.sizes.all():
        weighty = level.sizes > 0
        labels = least_clusters(keep(level, weighty), goal, effort, run, even=even)
        return _join_heaviest(level, weighty, labels)
    if k in (1, len(level.sizes)):
        return np.arange(len(level.sizes), dtype=np.int32) % np.int32(k)
    count, components = label_components(level.adjacency)
    if count >= k:
        loads = part_loads(level, components)
        bins = _spread(loads, k)
        if np.bincount(bins, loads, k).min() >= goal.lower[0]:
            return bins[components]
    if k == 2 and not even:
        return bisect_by_ratio(level, goal, effort, run).labels
    return search_clusters(level, goal, effort, run, even=even).labels


def usable_clusters(level: Level, shape: int, k: int, effort: str, run: Run) -> Labels:
    """Return k parts of which none is a speck, unless it is set apart as no other speck is.

    Exactly k components are the answer, whatever their sizes.
    """
    if k in (1, np.count_nonzero(part_loads(level, label_components(level.adjacency)[1]))):
        return least_clusters(level, ratio_goal(shape, k, 0.0), effort, run)
    if _has_spare_thread(level, effort, run):
        # Mostly nothing stands out, so the search for that case need not wait to learn it.
        jobs = partial(_standouts, level, k), partial(_sizeable_clusters, level, shape, k, effort)
        labels, without_standouts = run.map(lambda job: job(run), jobs, "clustering")
        if labels.max() < 0:
            return without_standouts
    else:
        labels = _standouts(level, k, run.untimed())
    taken = int(labels.max()) + 1
    rest = labels < 0
    labels[rest] = taken + _sizeable_clusters(keep(level, rest), shape, k - taken, effort, run)
    return labels


def usable_load(level: Level, k: int) -> float:
    """Return the load below which one of k clusters is a speck."""
    return _USABLE * float(level.sizes.sum()) / k


def _has_spare_thread(level: Level, effort: str, run: Run) -> bool:
    """The best effort and a time limit keep all threads busy; the other searches are one cycle."""
    large = len(level.adjacency.neighbors) > _FEWEST_ARCS_FOR_THREADS
    return large and run.n_threads > 1 and effort != "best" and not run.timed


def _standouts(level: Level, k: int, run: Run) -> Labels:
    """Number the small clusters that are far better separated than the rest, which get -1.

    A social network has dangling sets of every quality, so none of them stands out.
    """
    n, least = len(level.sizes), usable_load(level, k)
    numbers = np.full(k + 1, -1, np.int32)
    if np.count_nonzero(level.sizes) <= _FEWEST_NODES * k:
        return np.full(n, -1, np.int32)
    labels = _loosest_sets(level, k + 1, run)
    loads, cuts = measure_parts(level, labels, k + 1)
    ratios = cuts / loads
    sizeable = (np.bincount(labels) >= _FEWEST_NODES) & (loads >= least * _SMALLEST / _USABLE)
    small = np.flatnonzero((loads < least) & sizeable)
    small = small[np.argsort(ratios[small], kind="stable")]
    limits = np.append(ratios[small][1:] / _GAP_TO_SMALL, ratios.max() / _GAP_TO_LARGE)
    clear = np.flatnonzero((ratios[small] < limits)[: k - 1])
    count = clear[-1] + 1 if len(clear) else 0
    numbers[small[:count]] = np.arange(count)
    return numbers[labels]


def _loosest_sets(level: Level, k: int, run: Run) -> Labels:
    """Return the pure objective's parts, in which components too small to count take no place."""
    kept = in_large_components(level, _SMALLEST * float(level.sizes.sum()) / k, k, _FEWEST_NODES)
    labels = search_clusters(keep(level, kept), ratio_goal(PRODUCT, k, 0.0), "fast", run).labels
    return _join_heaviest(level, kept, labels)


def _sizeable_clusters(level: Level, shape: int, k: int, effort: str, run: Run) -> Labels:
    kept = in_large_components(level, usable_load(level, k), k, 1)
    main = keep(level, kept)
    labels = least_clusters(
        main, ratio_goal(shape, k, usable_load(main, k)), effort, run, even=True
    )
    return _join_heaviest(level, kept, labels)


def in_large_components(level: Level, least: float, k: int, fewest: int) -> Mask:
    """Leave out the small components, unless they are most of the level or too little remains."""
    _, components = label_components(level.adjacency)
    large = (np.bincount(components, level.sizes) >= least) & (np.bincount(components) >= fewest)
    kept = large[components] & (level.sizes > 0)
    enough = np.count_nonzero(kept) >= k and 2 * level.sizes[kept].sum() >= level.sizes.sum()
    return kept if enough else level.sizes > 0


def keep(level: Level, kept: Mask) -> Level:
    """Return the level without the other nodes."""
    return level if kept.all() else restrict(level, np.flatnonzero(kept))


def _join_heaviest(level: Level, kept: Mask, labels: Labels) -> Labels:
    """Extend labels to the nodes left out, which distort the heaviest part least."""
    everywhere = np.full(len(kept), np.bincount(labels, level.sizes[kept]).argmax(), np.int32)
    everywhere[kept] = labels
    return everywhere


def _spread(loads: Floats, k: int) -> Labels:
    """Deal the loads from the heaviest down, each to the lightest of k bins."""
    if k == 2:
        return halve(loads).astype(np.int32)
    bins, heap = np.empty(len(loads), np.int32), [(0.0, number) for number in range(k)]
    for item in np.argsort(-loads, kind="stable").tolist():
        load, bins[item] = heap[0]
        heapq.heapreplace(heap, (load + loads[item], int(bins[item])))
    return bins
