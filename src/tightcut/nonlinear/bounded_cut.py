"""The cut with seeds and a bound on node weight, as a set program on the seeds' surroundings."""

import numpy as np

from tightcut.arrays import Floats, Indices, Mask, Unsigned
from tightcut.graph.assembly import Assembled
from tightcut.graph.coarsening import contract
from tightcut.graph.core import Graph
from tightcut.graph.names import NumberedNames
from tightcut.linear.push import push_from
from tightcut.nonlinear.set_program import SetProgram
from tightcut.nonlinear.set_search import search
from tightcut.runtime import Run
from tightcut.sets.balances import MeasureBalance
from tightcut.sets.built_in_functions import Concave, CutWeight, Measure
from tightcut.sets.set_algebra import Constraint, mask_of
from tightcut.sets.sweep import descending

_REACH = 20  # the weight of the region that is searched, over that of the heaviest answer
_LEAST_REGION = 2000  # nodes
_BETAS = (0.99, 0.9)
_MOST_PUSH_WORK = 100_000_000


def bounded_cut(
    graph: Graph,
    balance: MeasureBalance,
    bound: Constraint,
    seeds: Mask,
    excluded: Mask,
    init: Mask | None,
    effort: str,
    run: Run,
) -> Mask:
    """Return the best set found, starting from ``init`` and from the seeds' PageRank."""
    assert isinstance(bound.function, Measure)
    weights = bound.function.weights
    nearness = _nearness(graph, seeds, bound.high / (weights.sum() or 1), run)
    starts = nearness if init is None else [init.astype(float), *nearness]
    kept = np.ones(graph.n_nodes, bool)
    if nearness and graph.n_nodes > _LEAST_REGION:
        kept = (
            _surroundings(nearness[0], weights, bound) | seeds | (False if init is None else init)
        )
    # All other nodes become one, which is excluded. It keeps every cut and every measure.
    region = np.flatnonzero(kept)
    merged = np.where(kept, np.cumsum(kept) - 1, len(region)).astype(np.uint32)

    def summed(values: Floats | Mask) -> Floats:
        return np.bincount(merged, values, len(region) + 1).astype(np.float64)

    sides = Measure(summed(balance.measures(graph)))
    total = sides.weights.sum()
    bounds = [Constraint(Measure(summed(weights)), bound.low, bound.high)]
    if not (balance.by_volume or graph.volumes.all()):  # isolated nodes alone are no side
        linked = summed(graph.volumes > 0)
        bounds.append(Constraint(Measure(linked), 1, linked.sum() - 1))
    program = SetProgram(
        CutWeight(_contracted(graph, merged, len(region) + 1)),
        Concave(sides, lambda inside: balance.of_sides(inside, total - inside)),
        bounds,
        np.append(seeds[region], False),
        np.append(excluded[region], True),
    )
    found, _ = search(program, [np.append(start[region], 0) for start in starts], effort, run)
    return found[merged]


def _nearness(graph: Graph, seeds: Mask, share: float, run: Run) -> list[Floats]:
    """Return the seeds' PageRank over degree, far-reaching and close, out to the region's edge."""
    sources = np.flatnonzero(seeds & (graph.volumes > 0))
    if not len(sources):
        return []
    volumes = graph.volumes[sources]
    reach = min(max(_REACH * share, _LEAST_REGION / graph.n_nodes), 10) * graph.volume
    reach = max(reach, _REACH * volumes.sum())
    vectors = []
    for beta in _BETAS:
        arguments = sources, volumes / volumes.sum(), beta, (1 - beta) / reach / 3
        nodes, values, _ = push_from(graph, *arguments, run=run, max_work=_MOST_PUSH_WORK)
        vectors.append(np.zeros(graph.n_nodes))
        vectors[-1][nodes] = values / graph.volumes[nodes]
    return vectors


def _surroundings(nearness: Floats, weights: Floats, bound: Constraint) -> Mask:
    """Return the nearest nodes, or all if the bound is loose or too few were reached."""
    reached: Indices = np.flatnonzero(nearness)
    reached = reached[descending(nearness[reached])]
    held = np.cumsum(weights[reached])
    if _REACH * bound.high > weights.sum() or weights[reached].sum() < 2 * bound.low:
        return np.ones(len(weights), bool)
    count = max(int(np.searchsorted(held, _REACH * bound.high)), _LEAST_REGION)
    return mask_of(reached[:count], len(weights))


def _contracted(graph: Graph, merged: Unsigned, count: int) -> Graph:
    adjacency = contract(graph.adjacency, merged, count)
    parts = Assembled(adjacency, np.zeros(count), NumberedNames(count))
    return Graph.from_assembled(parts)
