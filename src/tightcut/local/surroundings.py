"""Which nodes around the seeds a query looks at, and in what order."""

import numpy as np

from tightcut.arrays import Floats, Indices, Unsigned
from tightcut.graph.adjacency import Adjacency
from tightcut.graph.core import Graph
from tightcut.jit import kernel, subroutine
from tightcut.local.buckets import Buckets, has_more, insert, make_buckets, pop

_KEYS_AN_OCTAVE = 16
_AT_SEED = 1e-13  # a distance of 0 marks a node as unseen


def ranked(graph: Graph, seeds: Indices, nodes: Indices, values: Floats) -> Indices:
    """Return the seeds, then the other ``nodes`` by falling value for each unit of degree."""
    keys = _sort_keys(graph.volumes, nodes, values)
    keys.sort()
    return distinct_nodes(graph, seeds, keys & 0xFFFFFFFF)


@kernel
def _sort_keys(volumes: Floats, nodes: Indices, values: Floats) -> Indices:
    """Pack a rounded logarithm above each node, so that ties by symmetry break the same way."""
    keys = np.empty(len(nodes), np.int64)
    first = 0.0
    for i in range(len(nodes)):
        level = np.log2(max(values[i] / max(volumes[nodes[i]], 1e-300), 1e-300))
        first = level if i == 0 else first
        keys[i] = (np.int64((first - level + 2048) * 2**18 + 0.37) << 32) + nodes[i]
    return keys


def cheaply_reached(
    graph: Graph, seeds: Indices, excluded: Indices, cap: float, volume: float, at_least: int
) -> Indices:
    """Return nodes of about ``volume`` in all, by the cut that a path from the seeds would add.

    These are the nodes that a cluster within ``cap`` can afford to reach, which are seldom hubs.
    """
    distances = graph.scratch.borrow(np.float64)
    buckets = graph.scratch.borrow_workspace(make_buckets)
    queue = graph.scratch.borrow()
    distances[excluded] = 1
    limits = cap, volume, at_least
    nodes = _search_paths(graph.adjacency, graph.volumes, seeds, limits, distances, buckets, queue)
    distances[excluded] = 0
    graph.scratch.give_back(distances, queue)
    graph.scratch.give_back_workspace(make_buckets, buckets)
    return nodes


@kernel
def _search_paths(
    adjacency: Adjacency,
    volumes: Floats,
    seeds: Indices,
    limits: tuple[float, float, int],
    distances: Floats,
    buckets: Buckets,
    queue: Unsigned,
) -> Indices:
    """Dijkstra's search with costs on the nodes, so that a node's first distance is final."""
    offsets, neighbors, weights = adjacency
    cap, room, at_least = limits
    for seed in seeds:
        distances[seed] = _AT_SEED
        insert(buckets, seed, np.inf)
    count = 0
    while (room > 0 or count < at_least) and has_more(buckets):
        u = pop(buckets)
        queue[count] = u
        count += 1
        room -= volumes[u]
        for e in range(offsets[u], offsets[u + 1]):
            v = neighbors[e]
            if distances[v] == 0 and volumes[v] <= cap:
                distances[v] = distances[u] + (volumes[v] - weights[e]) / cap
                insert(buckets, v, -_KEYS_AN_OCTAVE * _rough_log2(distances[v] / 4))
    reached = np.empty(count, np.int64)
    for i in range(count):
        reached[i] = queue[i]
        distances[reached[i]] = queue[i] = 0
    while has_more(buckets):
        distances[pop(buckets)] = 0
    return reached


@subroutine
def _rough_log2(x: float) -> float:
    """A float's bits, read as an integer, rise as its logarithm does."""
    return np.float64(x).view(np.int64) * 2.0**-52 - 1023


def distinct_nodes(graph: Graph, *groups: Indices) -> Indices:
    """Return the nodes of all the groups in turn, each at its first place."""
    slots = graph.scratch.borrow()
    nodes = _drop_repeats(np.concatenate(groups), slots)
    graph.scratch.give_back(slots)
    return nodes


@kernel
def _drop_repeats(nodes: Indices, slots: Unsigned) -> Indices:
    count = 0
    for i in range(len(nodes)):
        u = nodes[count] = nodes[i]
        count += slots[u] == 0
        slots[u] = 1
    for i in range(count):
        slots[nodes[i]] = 0
    return nodes[:count]
