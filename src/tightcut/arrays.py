"""Names for the array types that cross module boundaries, and the small steps between them."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]
Labels = NDArray[np.int32]
Mask = NDArray[np.bool_]
Unsigned = NDArray[np.uint32]

# Casts for kernels: arithmetic wants signed integers, and lookups are quicker with unsigned ones.
signed: Callable[[Any], int] = np.int64  # type: ignore[assignment]
unsigned: Callable[[Any], int] = np.uint32  # type: ignore[assignment]


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """Return a view for users. Kernels get the writable original, so they compile once."""
    view = array.view()
    view.flags.writeable = False
    return view


def sum_by(labels: NDArray[Any], weights: NDArray[Any], count: int = 0) -> Floats:
    """Return the sum of the weights of each label, for at least ``count`` labels."""
    return np.bincount(labels, weights, count).astype(np.float64, copy=False)
