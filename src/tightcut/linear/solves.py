"""Linear systems in a Laplacian plus a diagonal, by preconditioned conjugate gradients."""

from collections.abc import Callable

import numpy as np

from tightcut.arrays import Floats
from tightcut.graph.adjacency import Adjacency, row_sums
from tightcut.linear.elimination import approximate_inverse
from tightcut.linear.laplacian import laplacian_product
from tightcut.runtime import Run

LinearMap = Callable[[Floats], Floats]

MOST_STEPS = 2000

# With this share of each degree on the diagonal, a solve ends before a factor could be built.
DOMINANT_SHARE = 0.01


class LaplacianSolver:
    """Solves (L + diag(``diagonal``)) x = load for any number of loads, from any thread.

    The diagonal is not negative. Where it is 0 on a whole component, the load must sum to 0
    there, and the solution is fixed only up to a constant.
    """

    def __init__(self, adjacency: Adjacency, diagonal: Floats) -> None:
        self.adjacency, self.diagonal = adjacency, diagonal
        self.precondition = preconditioner(adjacency, diagonal)

    def product(self, x: Floats) -> Floats:
        """Return (L + diag(``diagonal``)) x."""
        product = laplacian_product(self.adjacency, x)
        product += self.diagonal * x
        return product

    def solve(self, load: Floats, tolerance: float, run: Run) -> Floats:
        """Return x whose residual has ``tolerance`` times the 1-norm of the load."""
        return conjugate_gradients(self.product, self.precondition, load, tolerance, run)


def preconditioner(adjacency: Adjacency, diagonal: Floats) -> LinearMap:
    """Return the cheaper of two approximate inverses of L + diag(``diagonal``)."""
    degrees = row_sums(adjacency)
    if (diagonal >= DOMINANT_SHARE * degrees).all() and diagonal.all():
        scales = 1 / np.maximum(degrees + diagonal, np.finfo(float).tiny)
        return lambda load: scales * load
    return approximate_inverse(adjacency, diagonal)


def conjugate_gradients(
    product: LinearMap, precondition: LinearMap, load: Floats, tolerance: float, run: Run
) -> Floats:
    """Solve a definite system until the residual's 1-norm has shrunk by ``tolerance``.

    Rounding can end the iteration sooner, so callers that state an accuracy measure it.
    """
    x, direction, residual = np.zeros(len(load)), np.zeros(len(load)), load.copy()
    first_norm, energy = np.abs(load).sum(), np.inf
    for _ in range(MOST_STEPS):
        norm = np.abs(residual).sum()
        if norm <= tolerance * first_norm or run.expired:
            break
        run.report("linear system", share_done(norm / first_norm, tolerance))
        correction = precondition(residual)
        energy, energy_before = float(residual @ correction), energy
        direction *= energy / energy_before
        direction += correction
        image = product(direction)
        curvature = direction @ image
        if not (energy > 0 and curvature > 0):
            break
        x += energy / curvature * direction
        residual -= energy / curvature * image
    return x


def share_done(error: float, tolerance: float) -> float:
    """Return how far an iteration is whose error falls geometrically from 1."""
    return float(np.log(min(max(error, tolerance), 1)) / np.log(tolerance))
