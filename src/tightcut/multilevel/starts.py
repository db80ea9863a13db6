"""First solutions on the coarsest level: grown bisections, and recursive bisection for more."""

from dataclasses import replace

import numpy as np

from tightcut.arrays import Floats, Labels
from tightcut.multilevel.cycle import Cycle, Plan, Solution, draw
from tightcut.multilevel.goal import Goal
from tightcut.multilevel.level import FREE, Level, restrict
from tightcut.multilevel.passes import MovePlan
from tightcut.sets.balances import CONSTANT

_QUICK = Plan(MovePlan(passes=3, patience=20))


def grow_bisection(cycle: Cycle, level: Level) -> list[Solution]:
    """Grow part 0 greedily from each of several random nodes."""
    n = len(level.sizes)
    blank = np.ones(n, np.int32)
    free = None
    if len(level.fixed):
        blank[level.fixed == 0] = 0
        free = np.flatnonzero(level.fixed == FREE)
    quick = replace(cycle, plan=_QUICK)
    found = []
    for _ in range(cycle.plan.tries):
        labels = blank.copy()
        if free is None:
            labels[draw(cycle.rng, n)] = 0
        elif len(free) > (0 if (level.fixed == 1).any() else 1):
            labels[free[draw(cycle.rng, len(free))]] = 0
        found.append(quick.refine(level, labels, grow=True))
    return found


def bisect_recursively(cycle: Cycle, level: Level, plan: Plan) -> list[Solution]:
    """Halve the level again and again, by cycles with ``plan``, in proportion to the bounds."""
    labels = _split(replace(cycle, plan=plan, propose=None), level, cycle.goal.upper)
    return [cycle.refine(level, labels)]


def _split(cycle: Cycle, level: Level, capacities: Floats) -> Labels:
    k, n = len(capacities), len(level.sizes)
    if k == 1 or n < 2:
        return np.maximum(level.fixed, 0) if len(level.fixed) else np.zeros(n, np.int32)
    half = k // 2
    total = float(level.sizes.sum())
    rooms = np.array([capacities[:half].sum(), capacities[half:].sum()])
    spare = float(rooms.sum()) / total if total > 0 else 1.0
    # This split takes its share of the spare room, and leaves the rest to the later ones.
    upper = rooms / spare * max(spare, 1.0) ** (1 / np.ceil(np.log2(k)))
    fixed = level.fixed
    two_way = level._replace(fixed=np.where(fixed < 0, fixed, fixed >= half)) if len(fixed) else level
    bisection = replace(cycle, goal=Goal(CONSTANT, np.zeros(2), upper))
    labels = bisection.solve(two_way, grow_bisection).labels
    if k == 2:
        return labels
    for nodes, first, last in (
        (np.flatnonzero(labels == 0), 0, half),
        (np.flatnonzero(labels), half, k),
    ):
        side = restrict(level, nodes)
        if len(fixed):
            side = side._replace(fixed=np.where(side.fixed < 0, side.fixed, side.fixed - first))
        labels[nodes] = first + _split(cycle, side, capacities[first:last])
    return labels
