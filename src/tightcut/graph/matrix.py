"""The arrays of a graph as SciPy sees them."""

import numpy as np
from scipy import sparse

from tightcut.graph.adjacency import Adjacency


def as_matrix(adjacency: Adjacency) -> sparse.csr_array:
    """Return the adjacency matrix. It shares the graph's memory, so copy it before any change."""
    offsets, neighbors, weights = adjacency
    arrays = weights, neighbors.view(np.int32), offsets.view(np.int32)
    return sparse.csr_array(arrays, shape=(len(offsets) - 1,) * 2)
