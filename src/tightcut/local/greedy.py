"""Greedy orders on a patch: grow a set by its most attached nodes, or peel off its least."""

import numpy as np

from tightcut.arrays import Floats, Indices, Mask
from tightcut.jit import kernel, subroutine
from tightcut.local.buckets import has_more, insert, make_buckets, pop, remove
from tightcut.local.patch import Patch

_LEVELS = 32


@kernel
def grow(patch: Patch, members: Indices, volume: float) -> Indices:
    """Return ``members``, then nodes by the share of their edges into the set, up to ``volume``."""
    n = len(patch.nodes)
    order, inside, attached = np.empty(n, np.int64), np.zeros(n, np.bool_), np.zeros(n)
    count = len(members)
    for i in range(count):
        u = order[i] = members[i]
        inside[u] = True
        volume -= patch.volumes[u]
    attach(patch, members, attached)
    buckets = make_buckets(n)
    for v in range(n - 1, -1, -1):
        if attached[v] > 0 and not inside[v]:
            insert(buckets, v, _LEVELS * _pull(patch, attached, v))
    while volume > 0 and has_more(buckets):
        u = pop(buckets)
        order[count], inside[u] = u, True
        count += 1
        volume -= patch.volumes[u]
        for e in range(patch.offsets[u], patch.offsets[u + 1]):
            v = patch.neighbors[e]
            if not inside[v]:
                if attached[v] > 0:
                    remove(buckets, v)
                attached[v] += patch.weights[e]
                insert(buckets, v, _LEVELS * _pull(patch, attached, v))
    return order[:count]


@kernel
def peel(patch: Patch, members: Indices, pinned: Mask) -> Indices:
    """Order ``members`` so that each is the least attached of its prefix; pinned ones lead."""
    n = len(patch.nodes)
    order, loose, attached = np.empty(len(members), np.int64), np.zeros(n, np.bool_), np.zeros(n)
    attach(patch, members, attached)
    buckets = make_buckets(n)
    count = 0
    for u in members:
        if pinned[u]:
            order[count] = u
            count += 1
        else:
            loose[u] = True
            insert(buckets, u, _LEVELS * (1 - _pull(patch, attached, u)))
    place = len(members)
    while has_more(buckets):
        place -= 1
        u = order[place] = pop(buckets)
        loose[u] = False
        for e in range(patch.offsets[u], patch.offsets[u + 1]):
            v = patch.neighbors[e]
            if loose[v]:
                attached[v] -= patch.weights[e]
                remove(buckets, v)
                insert(buckets, v, _LEVELS * (1 - _pull(patch, attached, v)))
    return order


@subroutine
def attach(patch: Patch, members: Indices, attached: Floats) -> None:
    """Add to ``attached`` the weight of each node's edges to ``members``."""
    for u in members:
        for e in range(patch.offsets[u], patch.offsets[u + 1]):
            attached[patch.neighbors[e]] += patch.weights[e]


@subroutine
def _pull(patch: Patch, attached: Floats, v: int) -> float:
    """Return a share that is 1/2 when v leaves the cut as it is, and 1 when it only lowers it."""
    return 0.5 + (attached[v] - patch.lone_cuts[v] / 2) / patch.volumes[v]
