"""Addressable max-heaps of nodes for kernels. Of equal keys the latest tends to come first."""

from typing import NamedTuple

import numpy as np

from tightcut.arrays import Floats, Indices, Unsigned, signed, unsigned
from tightcut.jit import kernel, subroutine

ABSENT = 0


class Heaps(NamedTuple):
    """Two heaps, 0 and 1, interleaved: entry i (from 1) of heap h is at 2 i + h."""

    nodes: Unsigned
    keys: Floats
    places: Unsigned  # of each node, or ABSENT
    lengths: Indices


@kernel
def make_heaps(n: int) -> Heaps:
    """Return two empty heaps for the nodes 0 to n - 1; a node is in at most one."""
    nodes, keys = np.empty(2 * n + 2, np.uint32), np.empty(2 * n + 2)
    return Heaps(nodes, keys, np.zeros(n, np.uint32), np.zeros(2, np.int64))


@subroutine
def top(heaps: Heaps, h: int) -> int:
    """Return the node with the largest key in a heap that is not empty."""
    return heaps.nodes[2 + h]


@subroutine
def top_key(heaps: Heaps, h: int) -> float:
    """Return the largest key, or minus infinity."""
    return heaps.keys[2 + h] if heaps.lengths[h] else -np.inf


@subroutine
def put(heaps: Heaps, h: int, node: int, key: float) -> None:
    """Insert a node, or change its key."""
    nodes, keys, places, lengths = heaps
    place = signed(places[node])
    if place == ABSENT:
        lengths[h] += 1
        place = 2 * lengths[h] + h
    elif key < keys[place]:
        _sink(heaps, h, place, node, key)
        return
    while place >= 4:
        parent = (place >> 2 << 1) + h
        if keys[unsigned(parent)] > key:
            break
        at, above = unsigned(place), unsigned(parent)
        nodes[at], keys[at] = nodes[above], keys[above]
        places[nodes[at]] = at
        place = parent
    nodes[place], keys[place], places[node] = node, key, place


@subroutine
def pop(heaps: Heaps, h: int) -> int:
    """Remove and return the node with the largest key."""
    node, last = heaps.nodes[2 + h], 2 * heaps.lengths[h] + h
    heaps.lengths[h] -= 1
    _sink(heaps, h, 2 + h, heaps.nodes[last], heaps.keys[last])
    heaps.places[node] = ABSENT
    return node


@subroutine
def clear(heaps: Heaps) -> None:
    """Empty both heaps."""
    for h in range(2):
        for i in range(1, heaps.lengths[h] + 1):
            heaps.places[heaps.nodes[2 * i + h]] = ABSENT
        heaps.lengths[h] = 0


@subroutine
def _sink(heaps: Heaps, h: int, place: int, node: int, key: float) -> None:
    nodes, keys, places, lengths = heaps
    last = 2 * lengths[h] + h
    while 2 * place - h <= last:
        child = 2 * place - h
        if child < last:
            child += 2 * (keys[unsigned(child + 2)] > keys[unsigned(child)])
        at, below = unsigned(place), unsigned(child)
        if keys[below] < key:
            break
        nodes[at], keys[at] = nodes[below], keys[below]
        places[nodes[at]] = at
        place = child
    nodes[place], keys[place], places[node] = node, key, place
