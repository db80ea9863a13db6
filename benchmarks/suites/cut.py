"""The least conductance, beside scikit-learn's Fiedler vector and METIS followed by MQI."""

import numpy as np
import pandas as pd
import pymetis

import tightcut as tc
from benchmarks.harness import geometric_mean, load_matrix, print_table, timed
from benchmarks.suites.spectral import amg_fiedler

SETTINGS = {
    "fast": {"effort": "fast"},
    "default": {},
    "balanced": {"min_fraction": 0.1},
    "best": {"effort": "best"},
}
SEEDS = (0, 1, 2)
TARGETS = """Targets. fast: 1.10 in METIS's time. default: 1.01, none above 1.10, and balanced
(min_fraction=0.1): 1.02, each in a fifth of scikit-learn's time. best: 1.000 in 20 defaults."""


def run(data, only):
    known = pd.read_csv(data / "conductance.csv", index_col="graph")
    tc.best_cut(load_matrix(data, known.index[0]), effort="best", min_fraction=0.1)  # loads kernels
    values, times = {}, {}
    for name in only or known.index:
        matrix = load_matrix(data, name)
        figures = _ours(tc.Graph(matrix)) | _peers(matrix)
        values[name] = {
            title: value / known.loc[name, "best_balanced" if "balanced" in title else "best"]
            for title, (value, _) in figures.items()
        }
        times[name] = {title: time / figures["METIS"][1] for title, (_, time) in figures.items()}
    print_table("Conductance over the best known", values)
    means = print_table("Time over METIS's", times).apply(geometric_mean)
    for title in ("default", "balanced"):
        print(
            f"{title} is {means['scikit-learn'] / means[title]:.1f} times as fast as scikit-learn"
        )
    print(f"best takes {means['best'] / means['default']:.1f} times the default\n{TARGETS}")


def _ours(graph):
    figures = {}
    for title, options in SETTINGS.items():
        runs = [
            timed(tc.best_cut, graph, **options, random_state=seed, n_jobs=1, repeats=2)
            for seed in SEEDS[: 1 if title == "best" else None]
        ]
        value = geometric_mean([cut.value for cut, _ in runs])
        figures[title] = value, geometric_mean([seconds for _, seconds in runs])
    return figures


def _peers(matrix):
    """The sweep and MQI are ours, and their time is not charged to the peers."""
    graph = tc.Graph(matrix)
    vector, spectral_time = timed(amg_fiedler, matrix)
    scale = 1 if (matrix.data == 1).all() else 1000 / matrix.data.max()
    weights = {"vweights": np.ceil(graph.degrees * scale).astype(np.int64)}
    if scale != 1:
        weights["eweights"] = np.ceil(matrix.data * scale).astype(np.int64)
    adjacency = pymetis.CSRAdjacency(
        matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64)
    )
    (_, labels), metis_time = timed(pymetis.part_graph, 2, adjacency, **weights)
    half = tc.sweep(graph, np.asarray(labels, float), min_fraction=0.45)
    return {
        "scikit-learn": (tc.sweep(graph, vector).value, spectral_time),
        "scikit-learn balanced": (tc.sweep(graph, vector, min_fraction=0.1).value, spectral_time),
        "METIS": (tc.improve(graph, half, method="mqi").value, metis_time),
    }
