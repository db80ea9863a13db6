"""The small, growing search space in which the iterative eigensolvers pick their best vector."""

import numpy as np

from tightcut.arrays import Floats
from tightcut.graph.adjacency import Adjacency
from tightcut.linear.laplacian import laplacian_product

# A direction that keeps less of its squared length than this is rounding error.
_NEGLIGIBLE = 1e-24
_BLOCK = 8192  # nodes rotated at once, which needs no second copy of the basis


class Subspace:
    """An M-orthonormal basis that is M-orthogonal to the rows of ``excluded``.

    M is diag(``masses``), and the excluded rows are M-orthonormal too. A vector of the subspace
    is given by its coordinates, in which the Laplacian is the small matrix ``laplacian``.
    """

    def __init__(self, adjacency: Adjacency, masses: Floats, excluded: Floats, capacity: int):
        self.adjacency, self.masses, self.capacity = adjacency, masses, capacity
        self._first = len(excluded)
        self._vectors = np.empty((self._first + capacity, len(masses)))
        self._vectors[: self._first] = excluded
        self._products = np.empty((capacity, len(masses)))
        self._laplacian = np.empty((capacity, capacity))
        self.size = 0

    @property
    def basis(self) -> Floats:
        """The basis vectors, as rows."""
        return self._vectors[self._first : self._first + self.size]

    @property
    def laplacian(self) -> Floats:
        """The Laplacian in the basis."""
        return self._laplacian[: self.size, : self.size]

    def vector(self, coordinates: Floats) -> Floats:
        """Return the vector x with these coordinates."""
        return coordinates @ self.basis

    def product(self, coordinates: Floats) -> Floats:
        """Return Lx for the vector x with these coordinates."""
        return coordinates @ self._products[: self.size]

    def extend(self, direction: Floats) -> bool:
        """Add what is new in ``direction``, and return whether anything was."""
        known = self._vectors[: self._first + self.size]
        # The work is done in the rows that the new vector and its product will take.
        scale = max(direction.max(), -direction.min()) or 1.0
        direction = np.divide(direction, scale, out=self._vectors[len(known)])
        weighted = np.multiply(self.masses, direction, out=self._products[self.size])
        first_length = length = weighted @ direction
        for _ in range(3):
            direction -= np.dot(known @ weighted, known, out=weighted)
            np.multiply(self.masses, direction, out=weighted)
            length, length_before = weighted @ direction, length
            if length > 1e-3 * length_before:
                break
        if not length > _NEGLIGIBLE * first_length or len(known) == len(direction):
            return False
        new, self.size = self.size, self.size + 1
        direction *= length**-0.5
        self._products[new] = laplacian_product(self.adjacency, self.basis[new])
        self.laplacian[new] = self.laplacian[:, new] = self.basis @ self._products[new]
        return True

    def shrink(self, kept: list[Floats]) -> Floats:
        """Keep only the span of these coordinates; return the matrix that converts old ones."""
        orthonormal, triangle = np.linalg.qr(np.array([self._padded(row) for row in kept]).T)
        rotation = (orthonormal * np.copysign(1, np.diag(triangle))).T
        laplacian = rotation @ self.laplacian @ rotation.T
        for rows in self.basis, self._products[: self.size]:
            for first in range(0, len(self.masses), _BLOCK):
                block = rows[:, first : first + _BLOCK]
                block[: len(rotation)] = rotation @ block
        self.size = len(rotation)
        self.laplacian[:] = laplacian
        return rotation

    def _padded(self, coordinates: Floats) -> Floats:
        """Return coordinates from before the last extensions in the present basis."""
        return np.append(coordinates, np.zeros(self.size - len(coordinates)))
