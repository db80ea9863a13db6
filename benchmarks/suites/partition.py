"""Balanced partitioning of the Walshaw meshes at 3% imbalance, as multiples of METIS."""

import pandas as pd

from benchmarks import partitioners
from benchmarks.harness import geometric_mean, load_matrix, print_table, timed

SOLVERS = {
    "METIS": partitioners.metis,
    "fast": partitioners.tightcut("fast"),
    "KaMinPar": partitioners.kaminpar_default,
    "default": partitioners.tightcut("default"),
    "Mt-KaHyPar quality": partitioners.mtkahypar_quality,
    "best": partitioners.tightcut("best"),
    "KaHIP strong": partitioners.kahip_strong,
}
TARGETS = """Targets. fast: cut and time at most METIS's. default: cut 0.92 in 8 times its time.
best: 0.99 of KaHIP strong's cut in half its time."""
SEEDS = (0, 1)


def run(data, only):
    names = only or [*pd.read_csv(data / "walshaw.csv").graph, "copter2"]
    cuts, times = {}, {}
    for name in names:
        matrix = load_matrix(data, name)
        solvers = {title: prepare(matrix) for title, prepare in SOLVERS.items()}
        solvers["best"](3, 0.03, 0)  # loads the kernels
        for k in (2, 8, 32):
            figures = {title: _measure(matrix, solve, k) for title, solve in solvers.items()}
            cut, time = figures.pop("METIS")
            cuts[f"{name} {k}"] = {title: pair[0] / cut for title, pair in figures.items()}
            times[f"{name} {k}"] = {title: pair[1] / time for title, pair in figures.items()}
    print_table("Cut over METIS's", cuts)
    print_table("Time over METIS's", times)
    print(TARGETS)


def _measure(matrix, solve, k):
    outcomes = [timed(solve, k, 0.03, seed, repeats=1) for seed in SEEDS]
    cut = geometric_mean([partitioners.cut_weight(matrix, labels) for labels, _ in outcomes])
    return cut, geometric_mean([seconds for _, seconds in outcomes])
