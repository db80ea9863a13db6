"""LocalSpectral: minimise x'Lx over x'Dx = 1 and (x'Ds)^2 >= kappa, outside an excluded span.

The optimum has (L - gamma D) x = multiplier Ds, with gamma at most the least eigenvalue there.
Rather than search for gamma with a linear solve for each guess, the whole problem is solved
exactly in a small subspace, which then grows by the preconditioned residual.
"""

import itertools
from typing import NamedTuple

import numpy as np

from tightcut.arrays import Floats
from tightcut.graph.core import Graph
from tightcut.linear.eigenvectors import deflated, exhausted, least_pair
from tightcut.linear.laplacian import laplacian_product
from tightcut.linear.solves import (
    DOMINANT_SHARE,
    LinearMap,
    conjugate_gradients,
    preconditioner,
    share_done,
)
from tightcut.linear.subspace import Subspace
from tightcut.runtime import Run

ROUNDING = 1e-12
_CAPACITY = 10
_STEPS_A_PRECONDITIONER = 15
_LEAST_SHIFT = 1e-13  # keeps the factor definite, and is below any eigenvalue that has digits
_SAME_EIGENVALUE = 1e-6


class Solution(NamedTuple):
    """An optimum, the value at each step towards it, and its relative residual."""

    vector: Floats
    gamma: float
    history: list[float]
    residual: float


class LocalSpectralProblem:
    """One instance. ``seed`` and the rows of ``excluded`` are D-orthonormal; no degree is 0."""

    def __init__(
        self, graph: Graph, seed: Floats, excluded: Floats, tolerance: float, run: Run
    ) -> None:
        self.graph, self.degrees, self.seed, self.excluded = graph, graph.volumes, seed, excluded
        self.tolerance, self.run = tolerance, run
        self._shift = 1.0
        self._inverse = preconditioner(graph.adjacency, self.degrees)

    def solve(self, kappa: float) -> Solution:
        """Return the optimum, whose correlation with the seed is not negative."""
        if kappa >= 1 - ROUNDING:
            value = float(self.seed @ laplacian_product(self.graph.adjacency, self.seed))
            return Solution(self.seed, -np.inf, [value], 0.0)
        null = self._nearest_null_vector()
        if null is not None:
            if self._overlap(null) ** 2 >= kappa:
                return Solution(null, 0.0, [0.0], 0.0)
            return self._descend(kappa, [null])
        found = self._descend(kappa, [])
        if found.gamma < 0:  # then L - gamma D is definite, which proves the optimum global
            return found
        # With the least eigenvector in the subspace, gamma cannot pass its eigenvalue.
        least = self._least_eigenvector(None)
        found = self._descend(kappa, [least.vector], found)
        if found.gamma < least.gamma * (1 - _SAME_EIGENVALUE):
            return found
        nearest = self._nearest_eigenvector(least)
        if self._overlap(nearest.vector) ** 2 < kappa:
            return found
        return nearest._replace(history=found.history)

    def _overlap(self, x: Floats) -> float:
        return float(x @ (self.degrees * self.seed))

    def _descend(
        self, kappa: float, pinned: list[Floats], start: Solution | None = None
    ) -> Solution:
        """Iterate in a subspace that always holds the seed and the ``pinned`` vectors."""
        space = Subspace(self.graph.adjacency, self.degrees, self.excluded, _CAPACITY)
        n_pinned = sum(space.extend(vector) for vector in (self.seed, *pinned))
        if start is not None:
            space.extend(start.vector)
        history: list[float] = []
        fixed = np.vstack([self.excluded, self.seed])
        previous = np.ones(1)
        for step in itertools.count():
            best, gamma = _solve_small(space.laplacian, kappa)
            if step % _STEPS_A_PRECONDITIONER == 0:
                precondition = self._preconditioner(fixed, -gamma if step else self._shift)
            history.append(float(best @ space.laplacian @ best))
            x = space.vector(best)
            residual = deflated(space.product(best) - gamma * self.degrees * x, fixed, self.degrees)
            correction = precondition(residual)
            error = float(np.sqrt(abs(residual @ correction) / (abs(history[-1]) + 1e-300)))
            self.run.report("local spectral vector", share_done(error, self.tolerance))
            if error <= self.tolerance or exhausted(history) or self.run.expired:
                break
            if space.size == space.capacity:
                best = space.shrink([*np.eye(n_pinned), best, previous]) @ best
            previous = best
            if not space.extend(correction):
                break
        history = history if start is None else start.history + history
        return Solution(np.copysign(1, self._overlap(x)) * x, gamma, history, error)

    def _preconditioner(self, fixed: Floats, shift: float) -> LinearMap:
        """Approximate the inverse of L + shift D among the vectors D-orthogonal to ``fixed``."""
        shift = max(shift, _LEAST_SHIFT)
        both_dominant = min(shift, self._shift) >= DOMINANT_SHARE
        if not (both_dominant or 1 / 4 < shift / self._shift < 4):
            self._shift = shift
            self._inverse = preconditioner(self.graph.adjacency, shift * self.degrees)
        inverse, loads = self._inverse, fixed * self.degrees
        images = np.array([inverse(load) for load in loads])
        coupling = loads @ images.T
        scales = np.diag(coupling)[:, None] ** -0.5
        along = scales * np.linalg.pinv(scales * coupling * scales.T) * scales.T

        def precondition(residual: Floats) -> Floats:
            image = inverse(residual)
            return image - np.dot(along @ (loads @ image), images)

        return precondition

    def _least_eigenvector(self, start: Floats | None) -> Solution:
        precondition = self._preconditioner(self.excluded, 0.0)
        operator = self.graph.adjacency, self.degrees, self.excluded, precondition
        pair = least_pair(*operator, self.tolerance, self.run, start)
        vector = np.copysign(1, self._overlap(pair.vector)) * pair.vector
        return Solution(vector, pair.value, [pair.value], pair.residual)

    def _nearest_eigenvector(self, least: Solution) -> Solution:
        """Project the seed onto a repeated eigenvalue's space, by one step of inverse iteration."""
        shifted = least.gamma * (1 - _SAME_EIGENVALUE) * self.degrees

        def product(x: Floats) -> Floats:
            image = laplacian_product(self.graph.adjacency, x) - shifted * x
            return deflated(image, self.excluded, self.degrees)

        precondition = self._preconditioner(self.excluded, 0.0)
        load = self.degrees * self.seed
        start = conjugate_gradients(product, precondition, load, _SAME_EIGENVALUE, self.run)
        nearest = self._least_eigenvector(start if start.any() else None)
        same_value = nearest.gamma <= least.gamma * (1 + self.tolerance)
        closer = self._overlap(nearest.vector) > self._overlap(least.vector)
        return nearest if same_value and closer else least

    def _nearest_null_vector(self) -> Floats | None:
        """Return the allowed vector closest to the seed that is constant on each component."""
        count, components = self.graph.components()
        if count == 1:
            return None
        roots = np.sqrt(np.bincount(components, self.degrees))

        def coordinates(x: Floats) -> Floats:
            return np.bincount(components, self.degrees * x) / roots

        constraints = np.array([coordinates(row) for row in self.excluded])
        _, singular_values, rows = np.linalg.svd(constraints, full_matrices=False)
        rows = rows[singular_values > self.tolerance]
        arbitrary = np.random.default_rng(self.run.seed).standard_normal(count)
        for allowed in coordinates(self.seed), arbitrary:
            for _ in range(2):
                allowed = allowed - (rows @ allowed) @ rows
            if (length := np.linalg.norm(allowed)) > ROUNDING:
                return (allowed / length / roots)[components]
        return None


def _solve_small(laplacian: Floats, kappa: float) -> tuple[Floats, float]:
    """Return the optimum and its gamma in an orthonormal basis that starts with the seed."""
    values, vectors = np.linalg.eigh(laplacian)
    if vectors[0, 0] ** 2 >= kappa:
        return vectors[:, 0], float(values[0])
    # The first coordinate is now sqrt(kappa), and the rest solve a trust-region problem.
    values, vectors = np.linalg.eigh(laplacian[1:, 1:])
    pull = -np.sqrt(kappa / (1 - kappa)) * (laplacian[0, 1:] @ vectors)
    # A faint pull on the least eigenvector turns the hard case into an ordinary one.
    pull[0] = np.copysign(max(abs(pull[0]), 1e-100), pull[0])
    gaps = values - values[0]
    distance = (abs(pull) - gaps).max()
    for _ in range(100):  # Newton's method on 1 / |rest|, which is concave, rises to the root
        rest = pull / (gaps + distance)
        length = np.sqrt(rest @ rest)
        if length < 1 + 1e-14:
            break
        distance += (length - 1) * length**2 / (rest**2 / (gaps + distance)).sum()
    rest *= np.sqrt(1 - kappa) / length
    return np.append(np.sqrt(kappa), vectors @ rest), float(values[0] - distance)


def bound_terms(graph: Graph, seed: Floats, found: Solution) -> tuple[float, float]:
    """Return a and b such that every set T has ncut(T) >= a + b (s'D v_T)^2.

    They are gamma and 1 / q, for q = s'D (L - gamma D)^+ Ds, less what the residual may hide.
    """
    degrees, x, gamma = graph.volumes, found.vector, found.gamma
    if gamma == -np.inf:
        return 0.0, 0.0
    image = laplacian_product(graph.adjacency, x) - gamma * degrees * x
    multiplier = float(image @ seed)
    overlap = float(x @ (degrees * seed))
    residual = multiplier * degrees * seed - image
    squared = float(residual @ (residual / np.where(degrees > 0, degrees, np.inf)))
    if gamma >= 0:
        return gamma - squared**0.5, max(multiplier, 0.0) / overlap if overlap > 1e-8 else 0.0
    # With z = x / multiplier and its residual r, q <= s'Dz + z'r + r'D^-1 r / -gamma.
    return gamma, multiplier**2 / float(multiplier * overlap + x @ residual - squared / gamma)
