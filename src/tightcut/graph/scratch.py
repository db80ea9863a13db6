"""Reusable node-sized arrays, so that a local query neither allocates nor clears one."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

Workspace = TypeVar("Workspace")


class Scratch:
    """Lends arrays of zeros, one entry a node. Each borrower gets its own, so threads are safe.

    Give an array back with its zeros restored. After an exception, just drop it.
    """

    def __init__(self, n_nodes: int) -> None:
        self._n_nodes = n_nodes
        self._idle: dict[Any, list[Any]] = {}

    def borrow(self, dtype: DTypeLike = np.uint32) -> NDArray[Any]:
        """Return zeros. The system backs a new array with memory only where it is touched."""
        try:
            return self._idle[np.dtype(dtype)].pop()
        except (KeyError, IndexError):
            return np.zeros(self._n_nodes, dtype)

    def give_back(self, *arrays: NDArray[Any]) -> None:
        """Take back borrowed arrays that hold only zeros again."""
        for array in arrays:
            self._idle.setdefault(array.dtype, []).append(array)

    def borrow_workspace(self, build: Callable[[int], Workspace]) -> Workspace:
        """Return an idle workspace that ``build(n_nodes)`` made, or a new one."""
        try:
            return self._idle[build].pop()
        except (KeyError, IndexError):
            return build(self._n_nodes)

    def give_back_workspace(self, build: Callable[[int], Workspace], workspace: Workspace) -> None:
        """Take back a workspace that is as good as new."""
        self._idle.setdefault(build, []).append(workspace)
