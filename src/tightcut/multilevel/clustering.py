"""A level's division into k parts with the least ratios of cut to load."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tightcut.arrays import Labels
from tightcut.multilevel.bands import BandPlan
from tightcut.multilevel.cycle import Cycle, Plan, Solution, best_of
from tightcut.multilevel.evolution import Evolution, Strategy
from tightcut.multilevel.goal import Goal, score
from tightcut.multilevel.level import Level, merge
from tightcut.multilevel.merging import merge_parts
from tightcut.multilevel.passes import MovePlan
from tightcut.multilevel.splitting import split_recursively
from tightcut.multilevel.starts import grow_bisection, sweep_eigenvectors
from tightcut.graph.adjacency import part_cuts
from tightcut.runtime import Run

_MOVES = Plan(
    MovePlan(passes=3, patience=50), size_penalties=(0.5,), growth=12.0, nodes_per_part=15
)
_FLOWS = replace(_MOVES, bands=BandPlan(rounds=1))
STRATEGIES = {
    "fast": Strategy((_MOVES,)),
    "default": Strategy((_FLOWS,), starts=2, rounds=1, brood=1),
    "best": Strategy((_FLOWS,), starts=8, rounds=4, brood=4),
}
K = dict(split=1, merge=1, stages=(4, 2, 1.4), reach=2.0, many=2, start=grow_bisection)


def with_parts(goal: Goal, count: int, least: float) -> Goal:
    return Goal(goal.shape, np.full(count, least), np.full(count, np.inf))


def merge_down(cycle: Cycle, level: Level, labels: Labels, count: int, target: int) -> Labels:
    quotient = merge(level, labels.view(np.uint32), count)
    return merge_parts(quotient, cycle.goal, target).labels.take(labels)


def settle(cycle: Cycle, level: Level, labels: Labels, count: int) -> Labels:
    goal = with_parts(cycle.goal, count, cycle.goal.lower[0] * 0.5)
    plan = replace(cycle.plan, bands=BandPlan(0))
    return Cycle(goal, plan, cycle.rng, cycle.run).refine(level, labels).labels


def rate(cycle: Cycle, level: Level, labels: Labels) -> Solution:
    k = len(cycle.goal.lower)
    loads = np.bincount(labels, level.sizes, k)
    return Solution(score(cycle.goal, loads, part_cuts(level.adjacency, labels, k)), labels)


def start_clusters(cycle: Cycle, level: Level) -> list[Solution]:
    k, n = len(cycle.goal.lower), len(level.sizes)
    found = []
    if K["merge"]:
        labels, count = np.arange(n, dtype=np.int32), n
        for factor in K["stages"]:
            target = int(np.ceil(factor * k))
            if target < count:
                stage = replace(cycle, goal=with_parts(cycle.goal, k, cycle.goal.lower[0] / factor))
                labels = settle(
                    stage, level, merge_down(stage, level, labels, count, target), target
                )
                count = target
        found.append(merge_down(cycle, level, labels, count, k))
    if K["split"]:
        plan = replace(_MOVES, tries=2, nodes_per_part=30)
        found.append(split_recursively(cycle, level, k, plan, K["start"]))
    return [Cycle.refine(cycle, level, labels) for labels in found]


class ExchangeCycle(Cycle):
    def refine(self, level: Level, labels: Labels, *, grow: bool = False) -> Solution:
        best = super().refine(level, labels)
        k = len(self.goal.lower)
        if self.goal.lower[0] > 0 or len(level.fixed) or not K["many"]:
            return best
        ratios = part_cuts(level.adjacency, labels, k) / np.bincount(labels, level.sizes, k)
        loose = np.flatnonzero(level.degrees < K["reach"] * ratios.max() * level.sizes)
        if len(loose) == 0:
            return best
        loose = loose[np.argsort(level.degrees[loose] / level.sizes[loose])[: K["many"] * k]]
        carved = labels.copy()
        carved[loose] = np.arange(k, k + len(loose))
        numbers = np.cumsum(np.bincount(carved) > 0, dtype=np.int32) - np.int32(1)
        carved, count = numbers[carved], int(numbers[-1]) + 1
        labels = merge_down(self, level, settle(self, level, carved, count), count, k)
        return best_of([best, rate(self, level, labels)])

    def _relaxed(self, coarse: Level) -> Cycle:
        return ExchangeCycle(**vars(super()._relaxed(coarse)))


class ExchangeEvolution(Evolution):
    def cycle(self, *keys: int) -> Cycle:
        return ExchangeCycle(**vars(super().cycle(*keys)))


def cluster_level(
    level: Level, goal: Goal, effort: str, run: Run, given: Sequence[Labels] = ()
) -> Solution:
    return ExchangeEvolution(level, goal, STRATEGIES[effort], run, start_clusters).search(given)
