"""1-spectral clustering: the inverse power method for a cut, from many starts."""

import math
from typing import NamedTuple

import numpy as np

from tightcut.arrays import Floats, Mask
from tightcut.errors import InputError
from tightcut.flow.total_variation import Edges
from tightcut.graph.core import Graph
from tightcut.linear.elimination import approximate_inverse
from tightcut.nonlinear.cut_step import CutStep, ExactCutStep
from tightcut.nonlinear.descent import descend
from tightcut.runtime import Run
from tightcut.sets.balances import Balance

# Thresholding and exact steps finish a descent, so the steps on vectors may stop early.
_TOLERANCE = 3e-3
_MOST_STEPS = 100
_REDRAWS = 30
_BRIEF_EDGES = 3000  # on fewer, a descent is mostly Python, which threads only slow down


class FoundCut(NamedTuple):
    """The set at which one descent ended."""

    mask: Mask
    history: Floats
    converged: bool
    residual: float


class CutSearch:
    """What the descents on one graph share."""

    def __init__(self, graph: Graph, balance: Balance, run: Run) -> None:
        self.graph, self.balance, self.run = graph, balance, run
        self.edges = Edges.of(graph)

    def best_from(self, starts: list[Floats], n_random: int) -> FoundCut:
        """Descend from each start and from random ones, and return the best end."""
        numbered = list(enumerate([*starts, *self._smooth_and_rough(n_random)]))
        threaded = self.graph.n_edges > _BRIEF_EDGES
        ends = self.run.map(self._attempt, numbered, "descents", threaded=threaded)
        found = [end for end in ends if end is not None]
        if not found:
            raise InputError(
                "found no cut with the balance asked for: it was 0 on every set tried; "
                "loosen it, or start from a set that meets it"
            )
        return min(found, key=lambda end: end.history[-1])

    def _smooth_and_rough(self, count: int) -> list[Floats]:
        """Noise finds small sets. After one Laplacian solve it finds long cuts, and sooner."""
        starts = [self._noise(number) for number in range(count)]
        if count and not self.run.expired:
            masses = self.edges.masses
            solve = approximate_inverse(self.graph.adjacency, 1e-9 * masses)
            starts[::2] = [solve(masses * (x - np.average(x, weights=masses))) for x in starts[::2]]
        return starts

    def _noise(self, *keys: int) -> Floats:
        noise = np.random.default_rng([self.run.seed, *keys]).standard_normal(self.graph.n_nodes)
        return noise * np.sqrt(self.edges.masses.mean() / self.edges.masses)

    def _attempt(self, numbered: tuple[int, Floats]) -> FoundCut | None:
        number, start = numbered
        step = CutStep(self.graph, self.edges, self.balance)
        start = start / (np.abs(start).max() or 1)
        vector = step.admit(start)
        for redraw in range(1, _REDRAWS):
            if math.isfinite(step.best_value):
                return self._descend(step, vector if vector.any() else step.best_indicator())
            # No level set meets the balance: break the ties, and in the end forget the start.
            vector = step.admit(start + 0.02 * redraw**2 * self._noise(number, redraw))
        return None

    def _descend(self, step: CutStep, start: Floats) -> FoundCut:
        """Take steps on vectors, threshold, and take exact steps on sets until none is left."""
        histories = []
        for _ in range(1 if step.convex else 3):
            descent = descend(
                step, start, tolerance=_TOLERANCE, max_steps=_MOST_STEPS, run=self.run
            )
            histories.append(descent.history)
            if step.best_value > (1 - _TOLERANCE) * descent.value:
                break
            start = step.best_indicator()
        exact = ExactCutStep(self.graph, self.edges, self.balance)
        last = descend(exact, step.best_indicator(), run=self.run)
        # Two ways to add up one ratio can differ in the last digit.
        history = np.minimum.accumulate(np.concatenate([*histories, last.history]))
        return FoundCut(last.vector > 0, history, last.converged, exact.residual)
