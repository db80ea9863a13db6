"""Names for the array types that cross module boundaries."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]
Labels = NDArray[np.int32]
Mask = NDArray[np.bool_]
Unsigned = NDArray[np.uint32]


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """Return a view for users. Kernels get the writable original, so they compile once."""
    view = array.view()
    view.flags.writeable = False
    return view
