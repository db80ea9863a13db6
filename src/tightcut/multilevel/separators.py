"""A small node separator of a connected graph, found on coarser graphs and carried back."""

from typing import NamedTuple

import numpy as np

from tightcut.arrays import Floats, Labels
from tightcut.graph.adjacency import Adjacency
from tightcut.graph.coarsening import NO_CLASSES, cluster_nodes, contract
from tightcut.multilevel.separator_bands import cut_band
from tightcut.multilevel.separator_moves import improve_separator
from tightcut.randomness import Stream


class Plan(NamedTuple):
    """How hard a dissection works."""

    leaf: int = 160
    leaves: tuple = (600, 4000)
    coarsest: int = 60
    starts: int = 4
    patience: int = 100
    tries: int = 3
    tries_from: int = 1000
    branch: int = 8
    growth: float = 5.0
    penalty: float = 1.0
    width: float = 4.0
    share: float = 0.4
    flows: int = 2
    flow_from: int = 0


def find_separator(adjacency: Adjacency, sizes: Floats, plan: Plan, rng: Stream) -> tuple[Labels, float]:
    n = len(sizes)
    branch_at = n // plan.branch if n >= plan.tries_from else 0
    sides, cost = _cycle(adjacency, sizes, branch_at, plan, rng)
    for _ in range(plan.flows if n >= plan.flow_from else 0):
        if cost == np.inf or not cut_band(adjacency, sizes, sides, cost, plan.width, plan.share) < cost:
            break
        cost = improve_separator(adjacency, sizes, sides, 0, plan.patience, rng)
    return sides, cost


def _cycle(
    adjacency: Adjacency, sizes: Floats, branch_at: int, plan: Plan, rng: Stream
) -> tuple[Labels, float]:
    n = len(sizes)
    if n <= branch_at:
        tries = (_cycle(adjacency, sizes, 0, plan, rng) for _ in range(plan.tries))
        return min(tries, key=lambda found: found[1])
    if n > plan.coarsest:
        largest = plan.growth * float(sizes.sum()) / n
        clusters, count = cluster_nodes(adjacency, sizes, largest, NO_CLASSES, 1, plan.penalty, rng)
        if 8 <= count < 0.9 * n:
            coarse = contract(adjacency, clusters, count), np.bincount(clusters, sizes, count)
            sides = _cycle(*coarse, branch_at, plan, rng)[0][clusters]
            return sides, improve_separator(adjacency, sizes, sides, 0, plan.patience, rng)
    sides = np.empty(n, np.int32)
    return sides, improve_separator(adjacency, sizes, sides, plan.starts, plan.patience, rng)
