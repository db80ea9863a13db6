"""Nearly exact neighbours of many points, from Faiss's navigable small-world graph (HNSW)."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray

from tightcut.arrays import Indices
from tightcut.graph.exact_search import Centring, Nearest, ProductSearch, keep_nearest
from tightcut.runtime import Run

_LINKS = 16
_PROBES = 128  # points whose exact neighbours calibrate the search
_AXES_RECALL = 0.99
_SEARCH_RECALL = 0.97
_WIDEST_BEAM = 512
_AXES_SAMPLE = 4096
_AXES_TRIED = (32, 64, 96, 128, 192, 256, 384, 512)


class ApproximateSearch:
    """Finds candidates along the leading principal axes, then measures them exactly.

    How many axes to keep and how widely to search are settled by trial on a sample of the points.
    """

    block = 2048

    def __init__(self, points: NDArray[Any], k: int, run: Run) -> None:
        self._points, self._centred = points, Centring(points)
        rng = np.random.default_rng(run.seed)
        probes = rng.choice(len(points), min(_PROBES, len(points)), replace=False)
        truth = ProductSearch(points, keep_tiles=False).nearest(points[probes], k).indices
        with _one_thread():
            sketch = self._choose_axes(probes, truth, rng, run)
            # Faiss links the points of one thread in a fixed order, so every run is the same.
            self._index = faiss.IndexHNSWFlat(sketch.shape[1], _LINKS)
            self._rows = rng.permutation(len(points))
            for start in range(0, len(points), self.block):
                run.report("indexing points", start / len(points))
                self._index.add(sketch[self._rows[start : start + self.block]])
        self._beam = self._n_candidates(k)
        while self._beam < _WIDEST_BEAM:
            if _recall(self.nearest(points[probes], k).indices, truth) >= _SEARCH_RECALL:
                break
            self._beam += self._beam // 2

    @property
    def work(self) -> float:
        """About how many multiplications of a matrix product take as long as one query."""
        return 400 * self._beam * (self._index.d + 32)

    def nearest(self, queries: Any, k: int) -> Nearest:
        count = self._n_candidates(k)
        beam = faiss.SearchParametersHNSW()
        beam.efSearch = max(self._beam, count)
        with _one_thread():
            _, places = self._index.search(self._sketch(queries), count, params=beam)
        found = Nearest.none_yet(len(queries), k)
        candidates = np.where(places >= 0, self._rows[places], -1)
        keep_nearest(candidates, queries, self._points, self._centred.scale, found)
        short = found.indices[:, -1] < 0
        if short.any():
            exact = ProductSearch(self._points, keep_tiles=False).nearest(queries[short], k)
            found.indices[short], found.distances[short] = exact
        return found

    def _n_candidates(self, k: int) -> int:
        return k + 5 if self._axes is None else 2 * k + 10

    def _sketch(self, points: NDArray[Any]) -> NDArray[np.float32]:
        centred = self._centred(points)
        return centred if self._axes is None else centred @ self._axes

    def _choose_axes(
        self, probes: Indices, truth: Indices, rng: np.random.Generator, run: Run
    ) -> NDArray[np.float32]:
        """Keep the fewest axes that leave true neighbours among the candidates; return the sketch.

        The share of variance is no guide: far clusters can hold all of it in a few axes.
        """
        widths = [width for width in _AXES_TRIED if 2 * width <= self._points.shape[1]]
        self._axes: NDArray[np.float32] | None = None
        if widths:
            sample = self._centred(self._points[rng.integers(len(self._points), size=_AXES_SAMPLE)])
            self._axes = axes = _principal_axes(sample, widths[-1], rng)
            sketch = self._sketch_all(run)
            for width in widths:
                narrow = np.ascontiguousarray(sketch[:, :width])
                _, candidates = faiss.knn(narrow[probes], narrow, self._n_candidates(len(truth.T)))
                if _recall(candidates, truth) >= _AXES_RECALL:
                    self._axes = np.ascontiguousarray(axes[:, :width])
                    return narrow
            self._axes = None
        return self._sketch_all(run)

    def _sketch_all(self, run: Run) -> NDArray[np.float32]:
        blocks = np.split(self._points, range(self.block, len(self._points), self.block))
        return np.concatenate(run.map(self._sketch, blocks))


def _principal_axes(sample: NDArray[np.float32], count: int, rng: Any) -> NDArray[np.float32]:
    """Return leading axes as columns, from one randomised pass, linear in the dimension."""
    mixed = rng.standard_normal((len(sample), count), np.float32)
    basis = np.linalg.qr(sample.T @ mixed)[0]
    within = sample @ basis
    return basis @ np.linalg.eigh(within.T @ within)[1][:, ::-1]


def _recall(found: Indices, truth: Indices) -> float:
    shares = [np.isin(true, listed).mean() for true, listed in zip(truth, found, strict=True)]
    return float(np.mean(shares))


@contextmanager
def _one_thread() -> Iterator[None]:
    """OpenMP keeps this setting for each thread, so other callers of Faiss are not affected."""
    before = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)
    try:
        yield
    finally:
        faiss.omp_set_num_threads(before)
