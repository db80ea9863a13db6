"""``cluster`` beside scikit-learn's time, and the best of three peers' recorded results."""

import warnings

import numpy as np
import pandas as pd
from sklearn.cluster import spectral_clustering
from sklearn.metrics import normalized_mutual_info_score
from sklearn.metrics.cluster import contingency_matrix

import tightcut as tc
from benchmarks.harness import load_matrix, print_table, timed

SEEDS = range(5)


def run(data, only):
    pure, default = {}, {}
    tc.cluster(load_matrix(data, "cora"), 8, effort="best")  # loads the kernels
    for row in pd.read_csv(data / "normalized-cut.csv").itertuples():
        if only and row.graph not in only:
            continue
        matrix = load_matrix(data, row.graph)
        graph, peer_seconds = tc.Graph(matrix), _time_scikit_learn(matrix, row.k)
        pure[f"{row.graph} {row.k}"] = _pure_columns(graph, row, peer_seconds)
        if not np.isnan(row.nmi_graclus):
            classes = np.loadtxt(data / "graphs" / f"{row.graph}.labels", int)
            default[row.graph] = _default_columns(graph, row, classes, peer_seconds)
    print_table(
        "min_fraction=0: normalised cut over the best peer's, and speed-up over scikit-learn "
        "(targets at default effort: mean 0.85, largest 1.01, 10x)",
        pure,
    )
    if default:
        table = print_table(f"defaults, {len(SEEDS)} seeds (target: purity 0.96 on mnist)", default)
        lead = (table["NMI"] - table["Graclus NMI"]).mean()
        print(f"mean NMI above Graclus's: {lead:.4f} (target 0.01)")


def _time_scikit_learn(matrix, k):
    options = {"eigen_solver": "amg", "assign_labels": "cluster_qr", "random_state": 0}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return timed(spectral_clustering, matrix, n_clusters=k, **options)[1]


def _pure_columns(graph, row, peer_seconds):
    columns = {"scikit-learn s": peer_seconds}
    for effort in ("fast", "default", "best"):
        found, seconds = timed(tc.cluster, graph, row.k, min_fraction=0, effort=effort, n_jobs=1)
        columns[effort] = found.value / min(row.sklearn, row.metis, row.graclus)
        columns[f"{effort} speed-up"] = peer_seconds / seconds
    return columns


def _default_columns(graph, row, classes, peer_seconds):
    runs = [timed(tc.cluster, graph, row.k, random_state=seed, n_jobs=1) for seed in SEEDS]
    labellings = [found.labels for found, _ in runs]
    purities = [contingency_matrix(classes, x).max(axis=0).sum() / len(x) for x in labellings]
    return {
        "NMI": np.mean([normalized_mutual_info_score(classes, x) for x in labellings]),
        "Graclus NMI": row.nmi_graclus,
        "scikit-learn NMI": row.nmi_sklearn,
        "purity": np.mean(purities),
        "least purity": min(purities),
        "speed-up": peer_seconds / np.mean([seconds for _, seconds in runs]),
    }
