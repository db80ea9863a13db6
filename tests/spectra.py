"""Dense linear algebra to compare the iterative solvers with."""

import numpy as np
from scipy import linalg


def laplacian(graph):
    matrix = graph.to_scipy().toarray()
    return np.diag(matrix.sum(axis=1)) - matrix


def spectrum(graph, by_volume=True):
    """The eigenvalues and eigenvectors of (L, D), or of L."""
    return linalg.eigh(laplacian(graph), np.diag(graph.degrees) if by_volume else None)


def set_vector(graph, indices):
    """The vector with one value on each side, D-orthogonal to the constant and of D-norm 1."""
    inside = np.isin(np.arange(graph.n_nodes), indices)
    vector = inside / (inside @ graph.degrees) - ~inside / (~inside @ graph.degrees)
    return vector / np.sqrt(vector**2 @ graph.degrees)
