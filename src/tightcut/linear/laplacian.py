"""The graph Laplacian L = D - A, in which self-loops cancel, and the nodes that it acts on."""

import numpy as np

from tightcut.arrays import Floats, Indices
from tightcut.graph.adjacency import Adjacency
from tightcut.graph.core import Graph
from tightcut.jit import kernel


@kernel
def laplacian_product(adjacency: Adjacency, x: Floats) -> Floats:
    """Return Lx. Differences are taken first, so a smooth x keeps its digits."""
    offsets, neighbors, weights = adjacency
    product = np.empty(len(x))
    for u in range(len(x)):
        here, total = x[u], 0.0
        for e in range(offsets[u], offsets[u + 1]):
            total += weights[e] * (here - x[neighbors[e]])
        product[u] = total
    return product


def without_isolated(graph: Graph) -> tuple[Indices, Graph]:
    """Return the positions of the nodes with a positive degree, and the graph on them."""
    linked = np.flatnonzero(graph.volumes)
    return linked, graph if len(linked) == graph.n_nodes else graph.subgraph_at(linked)


def on_all_nodes(graph: Graph, indices: Indices, values: Floats) -> Floats:
    """Return the vector that has ``values`` at these positions, and 0 elsewhere."""
    vector = np.zeros(graph.n_nodes)
    vector[indices] = values
    return vector
