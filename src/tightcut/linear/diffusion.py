"""PageRank of many vectors at once, in single precision, by Chebyshev iteration."""

import math

import numpy as np
from numpy.typing import NDArray

from tightcut.arrays import Floats, Unsigned
from tightcut.graph.adjacency import Adjacency, row_sums
from tightcut.jit import kernel
from tightcut.linear.lanes import LANES, Block, combine_rows, zero_block
from tightcut.runtime import Run

Columns = NDArray[np.float32]


class Walk:
    """The random walk P = D^-1 A, which replaces each value by the mean of its neighbours'."""

    def __init__(self, adjacency: Adjacency, loops: Floats | float = 0.0) -> None:
        offsets, neighbors, weights = adjacency
        degrees = row_sums(adjacency) + loops
        chances = weights / np.repeat(degrees, np.diff(offsets))
        stays = np.divide(loops, degrees, out=np.ones(len(degrees)), where=degrees > 0)
        self._arrays = offsets, neighbors, chances.astype(np.float32), stays.astype(np.float32)
        # Shares of the volume, kept far enough from 0 to divide by in single precision.
        self.shares = np.maximum(degrees / (degrees.sum() or 1.0), 1e-20).astype(np.float32)

    def diffuse(self, values: Columns, beta: float, steps: int, run: Run) -> Columns:
        """Approximate x = (1 - beta) values + beta P x, for each column."""
        result = np.empty_like(values)
        for first in range(0, values.shape[1], LANES):
            columns = values[:, first : first + LANES]
            source, x, earlier = (zero_block(len(values)) for _ in range(3))
            source[:, : columns.shape[1]] = columns
            momentum = 2.0
            np.multiply(source, 1 - beta, out=x)
            for _ in range(steps - 1):
                run.check_interrupt()
                momentum = 1 / (1 - beta**2 * momentum / 4)
                _chebyshev_step(*self._arrays, source, x, earlier, beta, momentum)
                x, earlier = earlier, x
            result[:, first : first + LANES] = x[:, : columns.shape[1]]
        return result


def steps_needed(beta: float, error: float) -> int:
    """Return how many steps shrink the error by this factor."""
    return 1 + math.ceil(math.log(2 / error) / math.acosh(1 / beta))


@kernel
def _chebyshev_step(
    offsets: Unsigned,
    neighbors: Unsigned,
    chances: Columns,
    stays: Columns,
    source: Block,
    x: Block,
    earlier: Block,
    beta: float,
    momentum: float,
) -> None:
    """Overwrite ``earlier`` with the iterate that follows ``x``."""
    for u in range(len(stays)):
        combine_rows(earlier, u, (1 - momentum) / (momentum * beta), stays[u], x, u)
        for e in range(offsets[u], offsets[u + 1]):
            combine_rows(earlier, u, 1, chances[e], x, neighbors[e])
        combine_rows(earlier, u, momentum * beta, momentum * (1 - beta), source, u)
