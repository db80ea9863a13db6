"""The Fiedler vector beside scikit-learn's, and the other solvers that touch the whole graph."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.manifold import spectral_embedding

import tightcut as tc
from benchmarks.harness import load_matrix, print_table, timed


def run(data: Path, only: list[str]) -> None:
    rows = {}
    for name in only or pd.read_csv(data / "conductance.csv")["graph"]:
        matrix = load_matrix(data, name)
        graph = tc.Graph(matrix)
        peer, peer_time = timed(amg_fiedler, matrix)
        pair, time = timed(tc.fiedler, graph)
        rows[name] = {
            "seconds": time,
            "speed-up": peer_time / time,
            "value over peer's": pair.value / rayleigh_quotient(matrix, peer),
            "pagerank seconds": timed(tc.pagerank, graph, 0)[1],
            "local_spectral seconds": timed(tc.local_spectral, graph, 0, 0.01)[1],
        }
    print_table("fiedler with its sweep, against scikit-learn's AMG vector (target: 2x)", rows)


def amg_fiedler(matrix):
    with warnings.catch_warnings(action="ignore"):
        return spectral_embedding(matrix, n_components=1, eigen_solver="amg", random_state=0)[:, 0]


def rayleigh_quotient(matrix, x):
    degrees = matrix @ np.ones(len(x))
    x = x - x @ degrees / degrees.sum()
    return x @ (sparse.diags_array(degrees) - matrix) @ x / (x**2 @ degrees)
