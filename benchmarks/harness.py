"""What all benchmarks share: loading graphs, timing on one thread, and printing tables."""

import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from threadpoolctl import threadpool_limits


def load_matrix(data: Path, name: str):
    """Return a graph of the data folder as the CSR matrix that every peer accepts."""
    matrix = sparse.csr_matrix(sparse.load_npz(data / "graphs" / f"{name}.npz"), dtype=float)
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    return matrix


def timed(function, *arguments, repeats=3, **options):
    """Return a call's result and its least processor time; a slow call is made only once."""
    best = np.inf
    with threadpool_limits(1):
        for _ in range(repeats):
            started = time.process_time()
            result = function(*arguments, **options)
            best = min(best, time.process_time() - started)
            if best > 0.5:
                break
    return result, best


def geometric_mean(values) -> float:
    return float(np.exp(np.log(np.asarray(values, float)).mean()))


def print_table(title: str, rows: dict[str, dict[str, float]]) -> pd.DataFrame:
    """Print one row for each input, then each column's geometric mean and largest value."""
    table = pd.DataFrame(rows).T
    summary = pd.DataFrame({"geometric mean": table.apply(geometric_mean), "largest": table.max()})
    print(f"\n{title}\n{pd.concat([table, summary.T]).to_string(float_format='{:.4g}'.format)}")
    return table
