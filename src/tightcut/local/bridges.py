"""Joining well separated pieces to the seeds by paths, where that pays."""

import numpy as np

from tightcut.arrays import Floats, Indices, Labels, Mask
from tightcut.jit import kernel, subroutine
from tightcut.local.buckets import Buckets, has_more, insert, make_buckets, pop, remove
from tightcut.local.greedy import attach
from tightcut.local.patch import Patch

_LEVELS = 64
_NO_PIECE, _SEED_PIECE = -1, 0


@kernel
def bridge(patch: Patch, members: Indices, ratio: float) -> tuple[Indices, Mask]:
    """Return the pieces of ``members`` that are worth a path from the seeds, with those paths.

    A set's profit is ratio * volume - cut. Dijkstra's search spreads from the pieces that hold
    seeds, and annexes each piece that it reaches for less than that piece's profit. The mask
    marks the seeds and the paths, which later steps must keep.
    """
    n = len(patch.nodes)
    attached = np.zeros(n)
    attach(patch, members, attached)
    pieces, profits = _label_pieces(patch, members, attached, ratio)
    most = 0.0
    for piece in range(1, len(profits)):
        most = max(most, profits[piece])
    costs, parents = np.full(n, most), np.zeros(n, np.uint32)
    queued, pinned = np.zeros(n, np.bool_), np.zeros(n, np.bool_)
    buckets = make_buckets(n)
    for seed in range(patch.n_seeds):
        pinned[seed] = True
        _lower(buckets, queued, costs, seed, 0.0, most)
    profits[_SEED_PIECE] = np.inf  # marks a piece as annexed
    while has_more(buckets):
        u = pop(buckets)
        queued[u] = False
        piece = pieces[u]
        if piece != _NO_PIECE and costs[u] * (1 + 1e-9) < profits[piece] < np.inf:
            profits[piece] = np.inf
            step = u
            while not pinned[step]:
                pinned[step] = True
                _lower(buckets, queued, costs, step, 0.0, most)
                step = parents[step]
        for e in range(patch.offsets[u], patch.offsets[u + 1]):
            v = patch.neighbors[e]
            inward = max(attached[v], patch.weights[e])
            toll = patch.lone_cuts[v] - ratio * patch.volumes[v] - 2 * inward
            cost = costs[u] + (max(toll, 0.0) if pieces[v] == _NO_PIECE else 0.0)
            # A node is reached anew only for a clear saving, which bounds the work.
            if cost < costs[v] - most / _LEVELS:
                parents[v] = u
                _lower(buckets, queued, costs, v, cost, most)
    kept, count = np.empty(n + 1, np.int64), 0
    for u in range(n):
        kept[count] = u
        count += pinned[u] or (pieces[u] != _NO_PIECE and profits[pieces[u]] == np.inf)
    return kept[:count], pinned


@subroutine
def _lower(buckets: Buckets, queued: Mask, costs: Floats, v: int, cost: float, most: float) -> None:
    if queued[v]:
        remove(buckets, v)
    queued[v], costs[v] = True, cost
    insert(buckets, v, _LEVELS * (1 - cost / most))


@kernel
def _label_pieces(
    patch: Patch, members: Indices, attached: Floats, ratio: float
) -> tuple[Labels, Floats]:
    """Return each node's component among ``members``, all seeds' being one, and their profits."""
    unlabelled = -2
    pieces = np.full(len(patch.nodes), _NO_PIECE, np.int32)
    for u in members:
        pieces[u] = unlabelled
    profits, stack = np.zeros(len(members) + 1), np.empty(len(pieces), np.uint32)
    piece = _SEED_PIECE
    for root in range(len(pieces)):
        if pieces[root] != unlabelled:
            continue
        piece += root >= patch.n_seeds
        pieces[root], stack[0], height = piece, root, 1
        while height:
            height -= 1
            u = stack[height]
            profits[piece] += ratio * patch.volumes[u] - (patch.lone_cuts[u] - attached[u])
            for e in range(patch.offsets[u], patch.offsets[u + 1]):
                v = patch.neighbors[e]
                if pieces[v] == unlabelled:
                    pieces[v], stack[height] = piece, v
                    height += 1
    return pieces, profits[: piece + 1]
