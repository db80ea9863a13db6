"""Exact neighbours of points among themselves, with each pair's product formed only once."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tightcut.graph.exact_search import RUN, Nearest, ProductSearch, Tile, keep_nearest, offer
from tightcut.jit import kernel, subroutine
from tightcut.runtime import Run

_SPARE = 3  # candidates beyond those asked for, so that rounding seldom leaves a doubt

Singles = NDArray[np.float32]


def nearest_in_pairs(search: ProductSearch, k: int, run: Run) -> tuple[Nearest, NDArray[np.bool_]]:
    """Return each point's ``k`` nearest, itself included, and the points for which it may be wrong.

    Candidates are the points of least possible distance, judged in single precision. A list is
    certain if its exact distances all lie below the least possible distance of every other point.
    """
    tiles, points = search.tiles, search.points
    lists = [Nearest.none_yet(len(tile.rows), k + _SPARE) for tile in tiles]
    for round_ in range(len(tiles)):
        run.report("finding neighbours", round_ / len(tiles))
        # No tile is in two pairs of a round, so the pairs can be worked on at once.
        partners = (round_ - np.arange(len(tiles))) % len(tiles)
        pairs = [(a, b) for a, b in enumerate(partners.tolist()) if a <= b]
        updated = run.map(partial(_meet, tiles, lists), pairs, threaded=len(tiles) > 3)
        for (a, b), (first, second) in zip(pairs, updated, strict=True):
            lists[a], lists[b] = first, second
    order = np.argsort(np.concatenate([tile.rows for tile in tiles]))
    candidates, bounds = (np.concatenate(arrays)[order] for arrays in zip(*lists, strict=True))
    found = Nearest.none_yet(len(points), k)
    keep_nearest(candidates, points, points, search.centred.scale, found)
    return found, found.distances[:, -1] >= bounds[:, -1]


def _meet(
    tiles: list[Tile], lists: list[Nearest], pair: tuple[int, int]
) -> tuple[Nearest, Nearest]:
    a, b = pair
    updated = {i: Nearest(lists[i].indices.copy(), lists[i].distances.copy()) for i in pair}
    products = tiles[a].points @ tiles[b].points.T
    limits = updated[b].distances[:, -1].astype(np.float32)
    _list_both_ways(products, tiles[a], tiles[b], a == b, limits, updated[a], updated[b])
    return updated[a], updated[b]


@subroutine
def _least_distance(product: float, square: float, other_square: float) -> float:
    return (square - product) + (other_square - product)


@subroutine
def _any_near(products: Singles, own: float, limit: Any, squares: Singles, limits: Singles) -> bool:
    near = False
    for j in range(len(products)):
        least = _least_distance(products[j], own, squares[j])
        near |= (least < limit) | (least < limits[j])
    return near


@kernel
def _list_both_ways(
    products: Singles,
    a: Tile,
    b: Tile,
    same: bool,
    b_limits: Singles,
    a_lists: Nearest,
    b_lists: Nearest,
) -> None:
    """Offer each pair to both its points. ``b_limits`` holds the last distances of ``b_lists``."""
    for i in range(len(a.rows)):
        own, limit = a.squares[i], np.float32(a_lists.distances[i, -1])
        for start in range(i if same else 0, len(b.rows), RUN):
            stop = min(start + RUN, len(b.rows))
            run = slice(start, stop)
            if not _any_near(products[i, run], own, limit, b.squares[run], b_limits[run]):
                continue
            for j in range(np.uint32(start), np.uint32(stop)):
                least = _least_distance(products[i, j], own, b.squares[j])
                if least < limit:
                    offer(a_lists, i, b.rows[j], np.float64(least))
                    limit = np.float32(a_lists.distances[i, -1])
                if least < b_limits[j] and not (same and j == i):
                    offer(b_lists, int(j), a.rows[i], np.float64(least))
                    b_limits[j] = b_lists.distances[j, -1]
