"""The project's one coarsener: gather nodes into small clusters, and contract each to a node."""

import numpy as np

from tightcut.arrays import Floats, Labels, Unsigned, signed, unsigned
from tightcut.graph.adjacency import Adjacency
from tightcut.jit import kernel, subroutine
from tightcut.randomness import Stream, below, shuffle, uniform

NO_CLASSES = np.empty(0, np.int32)
_BLOCK = 64  # nodes are visited in blocks of neighbouring numbers, which the cache favours
_WEAKEST_TIE = 0.3  # of a node's strongest; rather than cross a bottleneck, it stays alone
_UNSET = unsigned(0xFFFFFFFF)


@kernel
def cluster_nodes(
    adjacency: Adjacency,
    sizes: Floats,
    max_size: float,
    classes: Labels,
    rounds: int,
    size_penalty: float,
    rng: Stream,
) -> tuple[Unsigned, int]:
    """Return the cluster of each node, numbered from 0, and the number of clusters.

    In random order, each node that is still alone joins the neighbouring cluster that maximises
    (weight to it) / (its size) ** size_penalty, with a penalty of 0, 0.5 or 1. Further ``rounds``
    let every node choose again. No cluster grows past ``max_size`` or mixes ``classes``, of which
    there may be none. Nodes that found no room pair up with others that wanted the same cluster.
    """
    offsets, neighbors, weights = adjacency
    n = len(sizes)
    leaders = np.empty(n, np.uint32)
    loads = np.empty(n)
    for i in range(n):
        leaders[i] = i
        loads[i] = sizes[i]
    settled = np.zeros(n, np.bool_)
    wanted = np.empty(n, np.uint32)
    pull = np.zeros(n)
    touched = np.empty(n + 1, np.uint32)
    order = _visiting_order(n, rng)
    for round_ in range(rounds):
        for u in order:
            if round_ == 0 and settled[u]:
                continue
            count = unsigned(0)
            for e in range(offsets[u], offsets[u + 1]):
                v = neighbors[e]
                if len(classes) == 0 or classes[v] == classes[u]:
                    cluster = leaders[v]
                    touched[count] = cluster
                    count = unsigned(count + (pull[cluster] == 0))
                    pull[cluster] += weights[e]
            own = best = leaders[u]
            loads[own] -= sizes[u]
            best_rating = best_weight = strongest = 0.0
            wanted[u] = _UNSET
            jitter = uniform(rng)
            for t in range(count):
                cluster = touched[t]
                weight = pull[cluster]
                pull[cluster] = 0.0
                if weight > strongest:
                    strongest, wanted[u] = weight, cluster
                load = loads[cluster] + sizes[u]
                # Steps of the golden ratio break ties at random without a draw for each.
                jitter += 0.6180339887498949
                jitter -= jitter >= 1.0
                rating = weight * (1 + 1e-3 * jitter)
                if size_penalty > 0:
                    rating /= load if size_penalty == 1 else np.sqrt(load)
                if rating > best_rating and (load <= max_size or cluster == own):
                    best, best_rating, best_weight = cluster, rating, weight
            if best_weight < _WEAKEST_TIE * strongest:
                best = own
            leaders[u] = best
            loads[best] += sizes[u]
            if best != own:
                settled[u] = settled[best] = True
    count = _renumber(leaders, touched)
    if 2 * count > n:
        _pair_leftovers(leaders, settled, wanted, sizes, max_size, classes, touched)
        count = _renumber(leaders, touched)
    return leaders, count


@kernel
def _visiting_order(n: int, rng: Stream) -> Unsigned:
    blocks = np.empty((n + _BLOCK - 1) // _BLOCK, np.uint32)
    for b in range(len(blocks)):
        blocks[b] = b
    shuffle(rng, blocks, 0, len(blocks))
    order = np.empty(n, np.uint32)
    filled = 0
    for block in blocks:
        first = signed(block) * _BLOCK
        length = min(_BLOCK, n - first)
        for i in range(length):
            j = filled + below(rng, i + 1)
            order[filled + i] = order[j]
            order[j] = first + i
        filled += length
    return order


@subroutine
def _pair_leftovers(
    leaders: Unsigned,
    settled: np.ndarray,
    wanted: Unsigned,
    sizes: Floats,
    max_size: float,
    classes: Labels,
    waiting: Unsigned,
) -> None:
    """Without this, the leaves of a hub and isolated nodes would stall the coarsening."""
    n = len(leaders)
    for i in range(n + 1):
        waiting[i] = _UNSET
    for u in range(n):
        if settled[u] or 2 * sizes[u] > max_size:
            continue
        key = min(signed(wanted[u]), n)
        other = waiting[key]
        if other != _UNSET and (len(classes) == 0 or classes[other] == classes[u]):
            leaders[u] = leaders[other]
            waiting[key] = _UNSET
        else:
            waiting[key] = u


@subroutine
def _renumber(leaders: Unsigned, numbers: Unsigned) -> int:
    for i in range(len(leaders)):
        numbers[i] = _UNSET
    count = 0
    for i in range(len(leaders)):
        leader = leaders[i]
        fresh = numbers[leader] == _UNSET
        leaders[i] = numbers[leader] = count if fresh else numbers[leader]
        count += fresh
    return count


@kernel
def contract(adjacency: Adjacency, clusters: Unsigned, count: int) -> Adjacency:
    """Return the graph of the clusters. Edges inside one vanish, and rows are not sorted.

    The arrays are views of larger ones whose tails were never touched, and so take no memory.
    """
    offsets, neighbors, weights = adjacency
    starts, members = group(clusters, count)
    new_offsets = np.zeros(count + 1, np.uint32)
    new_neighbors = np.empty(len(neighbors) + 1, np.uint32)
    new_weights = np.empty(len(neighbors) + 1)
    pull = np.zeros(count)
    arcs = unsigned(0)
    for cluster in range(count):
        pull[cluster] = 1.0  # so that the cluster is never listed as its own neighbour
        for m in range(starts[cluster], starts[cluster + 1]):
            u = members[m]
            for e in range(offsets[u], offsets[u + 1]):
                other = clusters[neighbors[e]]
                new_neighbors[arcs] = other
                arcs = unsigned(arcs + (pull[other] == 0))
                pull[other] += weights[e]
        pull[cluster] = 0.0
        for e in range(new_offsets[cluster], arcs):
            new_weights[e] = pull[new_neighbors[e]]
            pull[new_neighbors[e]] = 0.0
        new_offsets[cluster + 1] = arcs
    return Adjacency(new_offsets, new_neighbors[:arcs], new_weights[:arcs])


@kernel
def group(keys: Unsigned, count: int) -> tuple[Unsigned, Unsigned]:
    """Sort positions by key: those with key c are ``members[starts[c]:starts[c + 1]]``."""
    starts = np.zeros(count + 2, np.uint32)
    for key in keys:
        starts[key + 2] += 1
    for c in range(count):
        starts[c + 2] += starts[c + 1]
    members = np.empty(len(keys), np.uint32)
    for i in range(len(keys)):
        members[starts[keys[i] + 1]] = i
        starts[keys[i] + 1] += 1
    return starts, members
