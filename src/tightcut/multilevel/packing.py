"""Dividing weights evenly, for when only the bounds matter and not the edges."""

import heapq

import numpy as np

from tightcut.arrays import Floats, Labels, Mask

_MOST_ENUMERATED = 28
_MOST_DIFFERENCED = 1500


def halve(weights: Floats) -> Mask:
    """Split two or more positive weights into two sets of nearly equal sum.

    Karmarkar and Karp's differencing shrinks the list until every split can be tried, so the
    answer is exact for up to 28 weights, and all but surely for many.
    """
    order = np.argsort(-weights, kind="stable")
    bundles = np.empty(len(weights), np.int64)
    bundles[order] = _bundle_numbers(len(weights))
    heap = [(-weight, item) for item, weight in enumerate(np.bincount(bundles, weights).tolist())]
    heapq.heapify(heap)
    side = np.zeros(len(heap), bool)
    opposed = []
    while len(heap) > _MOST_ENUMERATED:
        (larger, item), (smaller, other) = heapq.heappop(heap), heapq.heappop(heap)
        heapq.heappush(heap, (larger - smaller, item))
        opposed.append((item, other))
    side[[item for _, item in heap]] = _halve_exactly(np.array([-weight for weight, _ in heap]))
    for item, other in reversed(opposed):
        side[other] = not side[item]
    return side[bundles]


def _bundle_numbers(count: int) -> np.ndarray:
    """Keep the largest and the smallest weights apart, and deal the many between into bundles."""
    ranks, third = np.arange(count), _MOST_DIFFERENCED // 3
    if count > _MOST_DIFFERENCED:
        ranks[third:-third] = third + ranks[third:-third] % third
        ranks[-third:] = np.arange(2 * third, 3 * third)
    return ranks


def _halve_exactly(weights: Floats) -> Mask:
    """Meet in the middle. The last weight is held on one side, and the other is never empty."""
    half, target = len(weights) // 2, weights.sum() / 2
    first, second = _subset_sums(weights[:half]), _subset_sums(weights[half:-1])
    order = np.argsort(second, kind="stable")
    above = np.searchsorted(second[order], target - first)
    partners = order[np.clip([above - 1, above], 0, len(order) - 1)]
    misses = np.abs(first + second[partners] - target)
    misses[partners[:, 0] == 0, 0] = np.inf
    row, subset = np.unravel_index(misses.argmin(), misses.shape)
    return ((int(subset) | int(partners[row, subset]) << half) >> np.arange(len(weights)) & 1) == 1


def _subset_sums(weights: Floats) -> Floats:
    sums = np.zeros(1)
    for weight in weights:
        sums = np.concatenate([sums, sums + weight])
    return sums


def pack(weights: Floats, capacities: Floats, preferred: Labels, *, tightest: bool) -> Labels:
    """Place the weights from the heaviest down, each in its preferred bin while that has room.

    The others go to the bin with most room or, with ``tightest``, to the fullest that they fit.
    A preference of -1 is none.
    """
    labels, room = preferred.copy(), capacities.copy()
    for item in np.argsort(-weights, kind="stable").tolist():
        if labels[item] < 0 or room[labels[item]] < weights[item]:
            fits = room >= weights[item]
            snug = tightest and fits.any()
            labels[item] = np.where(fits, room, np.inf).argmin() if snug else room.argmax()
        room[labels[item]] -= weights[item]
    return labels
