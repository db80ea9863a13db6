"""The best ratio cut of a level: multilevel searches, and a hunt for small dangling sets."""

from collections.abc import Sequence

import numpy as np

from tightcut.arrays import Labels
from tightcut.multilevel.cycle import Solution, best_of
from tightcut.multilevel.dangling import best_subset, best_subtree, loosest_nodes
from tightcut.multilevel.evolution import Evolution
from tightcut.multilevel.goal import Goal
from tightcut.multilevel.level import Level
from tightcut.multilevel.packing import halve
from tightcut.multilevel.presets import RATIO_CUT
from tightcut.multilevel.starts import sweep_eigenvectors
from tightcut.runtime import Run

_SMALL_SIDE = 0.05  # of the total load
_CORE = 0.2


def bisect_by_ratio(
    level: Level, goal: Goal, effort: str, run: Run, given: Sequence[Labels] = ()
) -> Solution:
    """Minimise a goal of two parts on a level without fixed nodes or nodes of size 0."""
    evolution = Evolution(level, goal, RATIO_CUT[effort], run, sweep_eigenvectors, loosest_nodes)
    best = evolution.search(given)
    cycle = evolution.cycle(0)
    if best.score.violation > 0:
        evenest = halve(level.sizes).astype(np.int32)
        return best_of([best, cycle.refine(level, evenest)])
    for found in best_subtree(level, goal):
        if found.score < best.score:
            best = cycle.refine(level, found.labels)
    return best
