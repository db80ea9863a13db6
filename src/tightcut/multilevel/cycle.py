"""The multilevel cycle: coarsen, solve the smallest graph, and refine on the way back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tightcut.arrays import Labels, Unsigned
from tightcut.graph.coarsening import NO_CLASSES, cluster_nodes
from tightcut.multilevel.bands import BandPlan, cut_bands
from tightcut.multilevel.goal import Goal, Score, score
from tightcut.multilevel.level import Level, merge
from tightcut.multilevel.parts import assess
from tightcut.multilevel.passes import MovePlan, move_nodes
from tightcut.randomness import Stream, uniform
from tightcut.runtime import Run


class Solution(NamedTuple):
    """Labels for a level's nodes, and their score."""

    score: Score
    labels: Labels


@dataclass(frozen=True)
class Plan:
    """How much work one cycle does."""

    moves: MovePlan
    bands: BandPlan = BandPlan(0)
    tries: int = 4  # starts on the coarsest level
    nodes_per_part: int = 30  # on the coarsest level
    growth: float = 6.0  # of a cluster on one level, over the mean node
    size_penalties: tuple[float, ...] = (1.0,)  # one is drawn for each level
    cluster_rounds: int = 1
    branching: float = 0.0  # coarse levels may fork while their edges stay under this share
    band_nodes: int = 0


def best_of(solutions: list[Solution]) -> Solution:
    """Return the first solution of least score."""
    return min(solutions, key=lambda solution: solution.score)


@dataclass
class Cycle:
    """A multilevel search for one goal, drawing on one random stream."""

    goal: Goal
    plan: Plan
    rng: Stream
    run: Run
    on_coarsening: Callable[[Level, list[Unsigned]], None] | None = None

    def solve(self, level: Level, start: Callable[["Cycle", Level], Solution]) -> Solution:
        """Solve a level afresh; ``start`` solves the coarsest."""
        allowance = self.plan.branching * _work(level)
        return self._solve(level, start, allowance, [])

    def improve(self, level: Level, labels: Labels, other: Labels | None = None) -> Solution:
        """Refine ``labels`` on coarser levels that keep its cut edges, and those of ``other``."""
        classes = labels if other is None else overlay(labels, other)
        coarser = self.coarsen(level, classes, nodes_per_part=2)
        if coarser is None:
            return self.refine(level, labels.copy(), coarse=True)
        return self._improve(level, labels, classes, True)

    def _improve(self, level: Level, labels: Labels, classes: Labels, finest: bool) -> Solution:
        coarser = self.coarsen(level, classes, nodes_per_part=4)
        if coarser is None:
            return self.refine(level, labels.copy(), coarse=not finest)
        coarse, clusters = coarser
        members = np.empty(len(coarse.sizes), np.int64)
        members[clusters] = np.arange(len(clusters))
        below = self._improve(coarse, labels[members], classes[members], False)
        return self.refine(level, below.labels.take(clusters), coarse=not finest)

    def _solve(
        self,
        level: Level,
        start: Callable[["Cycle", Level], Solution],
        allowance: float,
        path: list[Unsigned],
    ) -> Solution:
        forks = 2 if allowance >= 2 * _work(level) else 1
        found = []
        for _ in range(forks):
            coarser = self.coarsen(level, NO_CLASSES, self.plan.nodes_per_part)
            if coarser is None:
                return start(self, level)
            coarse, clusters = coarser
            if self.on_coarsening is not None:
                self.on_coarsening(coarse, [*path, clusters])
            below = self._solve(coarse, start, allowance / forks, [*path, clusters])
            del coarser, coarse
            found.append(self.refine(level, below.labels.take(clusters), coarse=bool(path)))
        return best_of(found)

    def coarsen(
        self, level: Level, classes: Labels, nodes_per_part: int
    ) -> tuple[Level, Unsigned] | None:
        """Return a coarser level and each node's place in it, or None if this one will do."""
        self.run.check_interrupt()
        n, fewest = len(level.sizes), nodes_per_part * len(self.goal.lower)
        if n <= 1.5 * fewest:
            return None
        if len(level.fixed):
            classes = overlay(classes, level.fixed + 1) if len(classes) else level.fixed
        total = float(level.sizes.sum())
        max_size = min(self.plan.growth * total / n, 2 * total / fewest)
        penalties = self.plan.size_penalties
        penalty = penalties[draw(self.rng, len(penalties))]
        clusters, count = cluster_nodes(
            level.adjacency, level.sizes, max_size, classes, self.plan.cluster_rounds, penalty, self.rng
        )
        if count > 0.9 * n or count < len(self.goal.lower):
            return None
        return merge(level, clusters, count), clusters

    def refine(
        self, level: Level, labels: Labels, *, coarse: bool = False, grow: bool = False
    ) -> Solution:
        """Improve ``labels`` in place by node moves and band cuts."""
        self.run.check_interrupt()
        goal, plan = self.goal, self.plan
        parts = assess(level, labels, len(goal.lower))
        move_nodes(level, goal, parts, plan.moves, grow, self.rng)
        if plan.bands.rounds and len(labels) > plan.band_nodes * len(goal.lower):
            if cut_bands(level, goal, parts, plan.bands):
                move_nodes(level, goal, parts, plan.moves._replace(local_work=0.0), False, self.rng)
        return Solution(score(goal, parts.loads, parts.cuts), labels)


def overlay(first: Labels, second: Labels) -> Labels:
    """Return classes that are equal only where both labellings are."""
    width = int(second.max()) + 1
    if (int(first.max()) + 1) * width < 2**31:
        return first * np.int32(width) + second
    return np.unique(first.astype(np.int64) * width + second, return_inverse=True)[1].astype(np.int32)


def draw(rng: Stream, bound: int) -> int:
    """Draw a whole number below ``bound``, from Python."""
    state = int(rng[0]) * 0xD1342543DE82EF95 + 1 & 0xFFFFFFFFFFFFFFFF
    rng[0] = state
    return (state >> 32) * bound >> 32


def _work(level: Level) -> int:
    return len(level.adjacency.neighbors) + 2 * len(level.sizes) + 1000
