"""The least eigenpair of Lx = value Mx outside a given span, by preconditioned Davidson steps."""

import numpy as np

from tightcut.arrays import Floats
from tightcut.graph.adjacency import Adjacency
from tightcut.linear.elimination import approximate_inverse
from tightcut.linear.laplacian import laplacian_product
from tightcut.linear.solves import MOST_STEPS, LinearMap, share_done
from tightcut.linear.subspace import Subspace
from tightcut.runtime import Run
from tightcut.sets.eigenpair import Eigenpair

_CAPACITY = 8
_RITZ_VECTORS_KEPT = 3


def fiedler_pair(adjacency: Adjacency, masses: Floats, tolerance: float, run: Run) -> Eigenpair:
    """Return the second eigenpair of (L, M) for a connected graph, with x'Mx = 1."""
    precondition = approximate_inverse(adjacency, np.zeros(len(masses)))
    constant = np.full((1, len(masses)), masses.sum() ** -0.5)
    return least_pair(adjacency, masses, constant, precondition, tolerance, run)


def least_pair(
    adjacency: Adjacency,
    masses: Floats,
    excluded: Floats,
    precondition: LinearMap,
    tolerance: float,
    run: Run,
    start: Floats | None = None,
) -> Eigenpair:
    """Minimise x'Lx over x'Mx = 1, M-orthogonal to ``excluded``, where L must be definite.

    It stops when the residual, in the norm of the preconditioner, is ``tolerance`` times the
    energy norm of x. That test is as strict on a long path as on an expander.
    """
    space = Subspace(adjacency, masses, excluded, _CAPACITY)
    if start is None:
        start = np.random.default_rng(run.seed).standard_normal(len(masses)) / np.sqrt(masses)
    space.extend(start)
    history: list[float] = []
    previous = np.ones(1)
    while True:
        # The inverse's largest eigenvalue keeps its digits where the least one would lose them.
        inverses, ritz = np.linalg.eigh(np.linalg.inv(space.laplacian))
        value, best = 1 / inverses[-1], ritz[:, -1]
        history.append(value)
        x = space.vector(best)
        residual = deflated(space.product(best) - value * masses * x, excluded, masses)
        correction = precondition(residual)
        error = np.sqrt(abs(residual @ correction / value))
        run.report("eigenvector", share_done(error, tolerance))
        if error <= tolerance or len(history) == MOST_STEPS or run.expired:
            break
        if space.size == space.capacity:
            best = space.shrink([*ritz.T[::-1][:_RITZ_VECTORS_KEPT], previous]) @ best
        previous = best
        if not space.extend(correction):
            break
    value = float(x @ laplacian_product(adjacency, x))
    return Eigenpair(value, x, np.array(history), bool(error <= tolerance), float(error))


def deflated(load: Floats, excluded: Floats, masses: Floats) -> Floats:
    """Return ``load`` less the part that only pushes along the excluded vectors."""
    return load - masses * np.dot(excluded @ load, excluded)
