"""Exact nearest neighbours: by a tree in few dimensions, else by products with every point."""

import math
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from tightcut.arrays import Floats, Indices
from tightcut.graph.points import largest_magnitude, squared_norms
from tightcut.jit import kernel, subroutine

_TILE = 1024  # points in one matrix product, which then stays in the cache
RUN = 32  # products that are screened together, in vector registers
_FLOAT32_ERROR = 2.0**-23


class Nearest(NamedTuple):
    """For each query its nearest points, nearest first, with squared distances in some one unit."""

    indices: Indices
    distances: Floats

    @classmethod
    def none_yet(cls, n_queries: int, k: int) -> "Nearest":
        """Return lists that any point improves."""
        return cls(np.full((n_queries, k), -1, np.int64), np.full((n_queries, k), np.inf))


class Search(Protocol):
    """Points arranged for finding neighbours."""

    block: int
    """How many queries to pass at once, so that a call is both efficient and brief."""

    def nearest(self, queries: Any, k: int) -> Nearest:
        """Return the ``k`` nearest points to each query."""


def unit_scale(points: Any) -> float:
    """Return the power of two that brings coordinates near 1, so that squares cannot overflow."""
    return 2.0 ** -max(math.frexp(largest_magnitude(points))[1], -1000)


class TreeSearch:
    """A k-d tree, which is quickest in few dimensions at any size."""

    block = 4096

    def __init__(self, points: NDArray[Any]) -> None:
        from scipy.spatial import KDTree

        self._scale = np.float64(unit_scale(points))
        self._tree = KDTree(points * self._scale, balanced_tree=False)

    def nearest(self, queries: Any, k: int) -> Nearest:
        distances, indices = self._tree.query(queries * self._scale, range(1, k + 1))
        return Nearest(indices.astype(np.int64, copy=False), distances**2)


class Centring:
    """The move to single precision that loses the fewest digits: scale, then subtract a median."""

    def __init__(self, points: NDArray[Any]) -> None:
        self.scale = np.float64(unit_scale(points))
        # A mean would follow one wild value, and leave all other points far from the origin.
        self._centre = np.median(points[:: 1 + len(points) // 32] * self.scale, axis=0)

    def __call__(self, points: NDArray[Any]) -> NDArray[np.float32]:
        moved = points * self.scale
        moved -= self._centre
        return moved.astype(np.float32)


class Tile(NamedTuple):
    """Some rows of a table, centred, with lower bounds on their squared lengths."""

    rows: Indices
    points: NDArray[np.float32]
    squares: NDArray[np.float32]


class ProductSearch:
    """Single-precision matrix products rule out most points, and the rest are measured exactly.

    The screen allows for its own rounding, so the answer is that of double precision.
    """

    def __init__(self, points: NDArray[Any], *, keep_tiles: bool = True) -> None:
        """Without ``keep_tiles`` no copy of the points is held, which suits a single call."""
        self.block = int(np.clip(2e10 / points.size, 16, 512))
        self.points, self.centred = points, Centring(points)
        # In a sorted table every point would be nearer than the last, and pass the screen.
        order = np.random.default_rng(0).permutation(len(points))
        self._tile_rows = np.split(order, range(_TILE, len(order), _TILE))
        self.tiles = list(map(self._tile, self._tile_rows)) if keep_tiles else []

    def nearest(self, queries: Any, k: int) -> Nearest:
        found = Nearest.none_yet(len(queries), k)
        centred = self.centred(queries)
        own = _least_squares(centred)
        centred *= -2
        for rows, tile, squares in self.tiles or map(self._tile, self._tile_rows):
            products = centred @ tile.T
            _screen(products, own, squares, rows, queries, self.points, self.centred.scale, found)
        return found

    def _tile(self, rows: Indices) -> Tile:
        tile = self.centred(self.points[rows])
        return Tile(rows, tile, _least_squares(tile))


class SparseSearch:
    """Products by an inverted index, so that a pair costs little beyond the columns it shares."""

    def __init__(self, points: Any) -> None:
        self.block = int(np.clip(2e8 / (points.nnz + points.shape[0]), 1, 512))
        self._scale = unit_scale(points)
        points = points * self._scale
        self._squares = squared_norms(points)
        self._by_column = _compressed(points.tocsc())

    def nearest(self, queries: Any, k: int) -> Nearest:
        found = Nearest.none_yet(queries.shape[0], k)
        _scan_columns(*_compressed(queries * self._scale), *self._by_column, self._squares, found)
        return found


def _compressed(matrix: Any) -> tuple[Indices, NDArray[np.uint32], Floats]:
    return matrix.indptr.astype(np.int64), matrix.indices.astype(np.uint32), matrix.data


def _least_squares(centred: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return squared lengths, less the most that rounding can add to a distance."""
    shrink = 1 - (centred.shape[1] + 8) * _FLOAT32_ERROR
    return (squared_norms(centred) * shrink - 1e-30).astype(np.float32)


@subroutine
def offer(found: Nearest, query: int, point: int, distance: float) -> None:
    """Insert a point in a query's sorted list if it belongs there; ties go to the earlier point."""
    indices, distances = found
    k = indices.shape[1]
    at = k
    while at > 0 and (distance, point) < (distances[query, at - 1], indices[query, at - 1]):
        if at < k:
            indices[query, at] = indices[query, at - 1]
            distances[query, at] = distances[query, at - 1]
        at -= 1
    if at < k:
        indices[query, at], distances[query, at] = point, distance


@subroutine
def _squared_distance(x: NDArray[Any], y: NDArray[Any], scale: float) -> float:
    # Four sums, since each addition to a single one would wait for the last.
    a = b = c = d = 0.0
    whole = len(x) // 4
    for i in range(whole):
        a += (x[4 * i] * scale - y[4 * i] * scale) ** 2
        b += (x[4 * i + 1] * scale - y[4 * i + 1] * scale) ** 2
        c += (x[4 * i + 2] * scale - y[4 * i + 2] * scale) ** 2
        d += (x[4 * i + 3] * scale - y[4 * i + 3] * scale) ** 2
    for i in range(4 * whole, len(x)):
        a += (x[i] * scale - y[i] * scale) ** 2
    return (a + b) + (c + d)


@subroutine
def _all_beyond(products: NDArray[np.float32], squares: NDArray[np.float32], limit: Any) -> bool:
    beyond = True
    for j in range(len(products)):
        beyond &= products[j] + squares[j] > limit
    return beyond


@kernel
def _screen(
    products: NDArray[np.float32],
    own_squares: NDArray[np.float32],
    squares: NDArray[np.float32],
    rows: Indices,
    queries: NDArray[Any],
    points: NDArray[Any],
    scale: float,
    found: Nearest,
) -> None:
    """Measure each pair whose least possible distance, own + product + square, could be listed."""
    for query in range(len(queries)):
        limit = np.float32(found.distances[query, -1] - own_squares[query])
        for start in range(0, len(rows), RUN):
            stop = min(start + RUN, len(rows))
            if _all_beyond(products[query, start:stop], squares[start:stop], limit):
                continue
            for j in range(np.uint64(start), np.uint64(stop)):
                if not products[query, j] + squares[j] > limit:
                    distance = _squared_distance(queries[query], points[rows[j]], scale)
                    offer(found, query, rows[j], distance)
                    limit = np.float32(found.distances[query, -1] - own_squares[query])


@kernel
def keep_nearest(
    candidates: Indices, queries: NDArray[Any], points: NDArray[Any], scale: float, found: Nearest
) -> None:
    """Measure each query's candidates exactly, and list the nearest; -1 is no candidate."""
    for query in range(len(queries)):
        for point in candidates[query]:
            if point >= 0:
                offer(found, query, point, _squared_distance(queries[query], points[point], scale))


@kernel
def _scan_columns(
    offsets: Indices,
    columns: NDArray[np.uint32],
    values: Floats,
    column_offsets: Indices,
    holders: NDArray[np.uint32],
    held_values: Floats,
    squares: Floats,
    found: Nearest,
) -> None:
    products = np.zeros(len(squares))
    for query in range(len(offsets) - 1):
        own = 0.0
        for e in range(offsets[query], offsets[query + 1]):
            value = values[e]
            own += value * value
            for h in range(column_offsets[columns[e]], column_offsets[columns[e] + 1]):
                products[holders[h]] += value * held_values[h]
        for point in range(len(squares)):
            distance = own + squares[point] - 2 * products[point]
            products[point] = 0.0
            if distance < found.distances[query, -1]:
                # What is left of a point's distance from itself is rounding error.
                offer(found, query, point, distance if distance > 1e-14 * own else 0.0)
