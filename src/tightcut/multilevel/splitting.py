"""Recursive 1-spectral splitting: cut in two, again and again, the part where that costs least."""

import heapq
from dataclasses import replace

import numpy as np

from tightcut.arrays import Indices, Labels
from tightcut.multilevel.cycle import Cycle, Plan, Start
from tightcut.multilevel.goal import Goal
from tightcut.multilevel.level import Level, restrict
from tightcut.sets.balances import PRODUCT


def split_recursively(cycle: Cycle, level: Level, n_parts: int, plan: Plan, start: Start) -> Labels:
    """Return ``n_parts`` non-empty parts. Each split is a cycle with this plan and start."""
    least = cycle.goal.lower[0]
    goal = Goal(PRODUCT, np.full(2, least), np.full(2, np.inf))
    bisection = Cycle(goal, plan, cycle.rng, cycle.run)
    labels = np.zeros(len(level.sizes), np.int32)
    offers: list[tuple[bool, float, int, Indices, Indices]] = []
    fresh = [np.arange(len(labels))]
    for part in range(1, n_parts):
        for nodes in fresh:
            if len(nodes) > 1:
                inside = restrict(level, nodes)
                (violation, _), side = bisection.solve(inside, start)
                rise = _rise(level, inside, nodes, side)
                offer = violation > 0, rise, int(nodes[0]), nodes[side == 0], nodes[side == 1]
                heapq.heappush(offers, offer)
        *_, kept, moved = heapq.heappop(offers)
        labels[moved], fresh = part, [kept, moved]
    return labels


def _rise(level: Level, inside: Level, nodes: Indices, side: Labels) -> float:
    """Return what a split adds to the sum of the parts' cut / load."""
    from tightcut.graph.adjacency import part_cuts

    outward = np.bincount(side, level.degrees[nodes] - inside.degrees, 2)
    loads = np.bincount(side, inside.sizes, 2)
    cuts = outward + part_cuts(inside.adjacency, side, 2)
    return float((cuts / loads).sum() - outward.sum() / loads.sum())
