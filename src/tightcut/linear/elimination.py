"""An approximate Cholesky factor of a Laplacian, by Kyng and Sachdeva's sampled elimination.

Eliminating a node joins its neighbours in a clique. A random tree with the clique's expected
weights takes its place, so edges never multiply. Nodes of least degree go first, which makes the
factor exact on paths and trees. No step subtracts, so weights of any contrast keep their digits.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tightcut.arrays import Floats, Unsigned
from tightcut.graph.adjacency import Adjacency
from tightcut.jit import kernel, subroutine
from tightcut.randomness import Stream, stream, uniform

_NONE = 0xFFFFFFFF
_LEAST_PIVOT = 1e-290  # a smaller one would overflow the solution
_ENTRIES_A_CALL = 1_000_000


class _Remainder(NamedTuple):
    """The multigraph still to eliminate. Edge e is the arcs 2e and 2e + 1, in linked lists."""

    first_arc: Unsigned
    arcs: Unsigned  # rows of (far end, next arc at the same node)
    weights: Floats  # 0 once the edge is gone
    diagonal: Floats
    degrees: Unsigned


class _Queue(NamedTuple):
    """A ring of nodes for each key, closed by entry n + key. No key exceeds its node's degree."""

    keys: Unsigned
    before: Unsigned
    after: Unsigned


class _Star(NamedTuple):
    """The distinct neighbours of the node being eliminated."""

    arcs: Unsigned
    weights: Floats
    heavier: Floats  # entry i is the sum of the weights from i on
    slots: Unsigned


class _Columns(NamedTuple):
    """Step i eliminated ``order[i]``, which passed these shares of its load to these rows."""

    order: Unsigned
    inverse_pivots: Floats
    offsets: NDArray[np.uint64]
    rows: Unsigned
    shares: Floats


def approximate_inverse(adjacency: Adjacency, diagonal: Floats) -> Callable[[Floats], Floats]:
    """Return a symmetric map close to the inverse of L + diag(``diagonal``).

    Where the diagonal is 0 on a whole component, one node of that component is held at 0.
    """
    n, room = len(diagonal), len(adjacency.neighbors) + len(diagonal)
    remainder, queue = _start(adjacency, diagonal)
    star = _Star(np.empty(n, np.uint32), np.empty(n), np.empty(n + 1), np.zeros(n, np.uint32))
    steps = np.empty(n, np.uint32), np.empty(n), np.zeros(n + 1, np.uint64)
    columns = _Columns(*steps, np.empty(room, np.uint32), np.empty(room))
    rng, done = stream(0), 0
    while done < n:
        if columns.offsets[done] + n > room:
            room += room // 2 + n
            _resize(columns, room)
        done = _eliminate(remainder, queue, star, columns, done, rng)
    _resize(columns, int(columns.offsets[n]))
    return lambda load: _substitute(columns, load.copy())


def _resize(columns: _Columns, room: int) -> None:
    columns.rows.resize(room, refcheck=False)
    columns.shares.resize(room, refcheck=False)


def _start(adjacency: Adjacency, diagonal: Floats) -> tuple[_Remainder, _Queue]:
    n, n_arcs = len(diagonal), len(adjacency.neighbors)
    remainder = _Remainder(
        np.full(n, _NONE, np.uint32),
        np.empty((n_arcs, 2), np.uint32),
        np.empty(n_arcs // 2),
        diagonal.copy(),
        np.diff(adjacency.offsets),
    )
    rings = np.arange(2 * n + 1, dtype=np.uint32)
    queue = _Queue(np.zeros(n, np.uint32), rings, rings.copy())
    _fill(adjacency, remainder, queue)
    return remainder, queue


@kernel
def _fill(adjacency: Adjacency, remainder: _Remainder, queue: _Queue) -> None:
    offsets, neighbors, weights = adjacency
    first_arc, arcs = remainder.first_arc, remainder.arcs
    arc = 0
    for u in range(len(first_arc)):
        _requeue(queue, np.uint32(u), remainder.degrees[u])
        for e in range(offsets[u], offsets[u + 1]):
            v = neighbors[e]
            if u < v:
                arcs[arc, 0], arcs[arc, 1], first_arc[u] = v, first_arc[u], arc
                arcs[arc + 1, 0], arcs[arc + 1, 1], first_arc[v] = u, first_arc[v], arc + 1
                remainder.weights[arc >> 1] = weights[e]
                arc += 2


@kernel
def _eliminate(
    remainder: _Remainder, queue: _Queue, star: _Star, columns: _Columns, done: int, rng: Stream
) -> int:
    """Eliminate nodes until the room or one call's work is spent; return how many are done."""
    n = len(columns.order)
    used: Any = np.int64(columns.offsets[done])
    limit = min(used + _ENTRIES_A_CALL, len(columns.rows) - n)
    key: Any = 0
    while done < n and used <= limit:
        u = queue.after[n + key]
        if u >= n:
            key += 1
            continue
        if min(remainder.degrees[u], n) > key:
            _requeue(queue, u, remainder.degrees[u])
            continue
        _unlink(queue, u)
        count = _gather(remainder, u, star)
        _sort_by_weight(star, count)
        pivot = star.heavier[0] + remainder.diagonal[u]
        for i in range(count):
            v = remainder.arcs[star.arcs[i], 0]
            share = star.weights[i] / pivot
            columns.rows[used], columns.shares[used] = v, share
            used += 1
            remainder.diagonal[v] += share * remainder.diagonal[u]
            _reroute(remainder, star, i, count, pivot, rng)
            if remainder.degrees[v] < queue.keys[v]:
                _requeue(queue, v, remainder.degrees[v])
                key = min(key, np.int64(remainder.degrees[v]))
        columns.order[done] = u
        columns.inverse_pivots[done] = 1 / max(pivot, _LEAST_PIVOT) if pivot > 0 else 0.0
        done += 1
        columns.offsets[done] = used
    return done


@subroutine
def _unlink(queue: _Queue, u: Any) -> None:
    queue.after[queue.before[u]] = queue.after[u]
    queue.before[queue.after[u]] = queue.before[u]


@subroutine
def _requeue(queue: _Queue, u: Any, degree: int) -> None:
    keys, before, after = queue
    _unlink(queue, u)
    keys[u] = min(degree, len(keys))
    ring = len(keys) + keys[u]
    before[u], after[u] = before[ring], ring
    after[before[ring]] = u
    before[ring] = u


@subroutine
def _gather(remainder: _Remainder, u: int, star: _Star) -> int:
    """List the neighbours of ``u``, merging parallel edges, and return their number."""
    arcs, weights = remainder.arcs, remainder.weights
    count, arc = 0, remainder.first_arc[u]
    while arc != _NONE:
        v, weight = arcs[arc, 0], weights[arc >> 1]
        if weight > 0 and star.slots[v]:
            star.weights[star.slots[v] - 1] += weight
            weights[arc >> 1] = 0.0
            remainder.degrees[v] -= 1
        elif weight > 0:
            star.arcs[count], star.weights[count] = arc, weight
            count += 1
            star.slots[v] = count
        arc = arcs[arc, 1]
    for i in range(count):
        star.slots[arcs[star.arcs[i], 0]] = 0
    return count


@subroutine
def _sort_by_weight(star: _Star, count: int) -> None:
    """Shell's sort, which compiles in a tenth of the time of NumPy's."""
    arcs, weights, heavier, _ = star
    gap = 1
    while gap < count // 9:
        gap = 3 * gap + 1
    while gap:
        for i in range(gap, count):
            arc, weight, j = arcs[i], weights[i], i
            while j >= gap and weights[j - gap] > weight:
                arcs[j], weights[j] = arcs[j - gap], weights[j - gap]
                j -= gap
            arcs[j], weights[j] = arc, weight
        gap //= 3
    heavier[count] = 0.0
    for i in range(count - 1, -1, -1):
        heavier[i] = heavier[i + 1] + weights[i]


@subroutine
def _reroute(
    remainder: _Remainder, star: _Star, i: int, count: int, pivot: float, rng: Stream
) -> None:
    """Move the edge to neighbour i so that it joins i to a heavier one, drawn by weight."""
    arcs, arc = remainder.arcs, star.arcs[i]
    remainder.weights[arc >> 1] = star.weights[i] * (star.heavier[i + 1] / pivot)
    if i == count - 1:
        remainder.degrees[arcs[arc, 0]] -= 1
        return
    drawn = uniform(rng) * star.heavier[i + 1]
    low, span = i + 1, count - i - 1
    while span > 1:
        half = span >> 1
        low += half * (star.heavier[low + half] > drawn)
        span -= half
    v = arcs[star.arcs[low], 0]
    arcs[arc ^ 1, 0] = v
    arcs[arc, 1], remainder.first_arc[v] = remainder.first_arc[v], arc
    remainder.degrees[v] += 1


@kernel
def _substitute(columns: _Columns, x: Floats) -> Floats:
    """Solve with the factor and then its transpose, in place."""
    order, inverse_pivots, offsets, rows, shares = columns
    for i in range(len(order)):
        load = x[order[i]]
        for e in range(offsets[i], offsets[i + 1]):
            x[rows[e]] += shares[e] * load
    for i in range(len(order) - 1, -1, -1):
        total = x[order[i]] * inverse_pivots[i]
        for e in range(offsets[i], offsets[i + 1]):
            total += shares[e] * x[rows[e]]
        x[order[i]] = total
    return x
