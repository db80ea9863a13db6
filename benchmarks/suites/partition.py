"""Balanced partitioning at 3% imbalance, as multiples of METIS's cut and time."""

import pandas as pd
from scipy import sparse

from benchmarks import partitioners
from benchmarks.harness import geometric_mean, load_matrix, print_table, timed

QUICK = {
    "METIS": partitioners.metis,
    "fast": partitioners.tightcut("fast"),
    "default": partitioners.tightcut("default"),
}
ALL = QUICK | {
    "best": partitioners.tightcut("best"),
    "KaMinPar": partitioners.kaminpar_default,
    "Mt-KaHyPar quality": partitioners.mtkahypar_quality,
    "KaHIP strong": partitioners.kahip_strong,
}
TARGETS = """Targets. fast: cut and time at most METIS's. default: cut 0.92 in 8 times its time.
best: 0.99 of KaHIP strong's cut in half its time."""
# Social graphs, many parts, and disconnected graphs, whose components are joined by "+".
AWKWARD = {
    "email-Enron": (2, 32, 1024),
    "com-dblp": (32, 1024),
    "copter2": (1024,),
    "4elt+cs4+power+ca-GrQc": (2, 32),
}
SEEDS = (0, 1)


def run(data, only):
    names = [*pd.read_csv(data / "walshaw.csv").graph, "copter2"]
    ALL["best"](load_matrix(data, names[0]))(3, 0.03, 0)  # loads the kernels
    meshes = {name: (2, 8, 32) for name in names if name in (only or names)}
    if meshes:
        _compare("Walshaw graphs", data, meshes, ALL)
        print(TARGETS)
    if not only or "awkward" in only:
        _compare("Awkward cases", data, AWKWARD, QUICK)


def _compare(title, data, cases, solvers):
    cuts, times = {}, {}
    for name, part_counts in cases.items():
        matrix = sparse.block_diag([load_matrix(data, part) for part in name.split("+")], "csr")
        prepared = {solver: prepare(matrix) for solver, prepare in solvers.items()}
        for k in part_counts:
            figures = {solver: _measure(matrix, solve, k) for solver, solve in prepared.items()}
            cut, time = figures.pop("METIS")
            cuts[f"{name} {k}"] = {solver: pair[0] / cut for solver, pair in figures.items()}
            times[f"{name} {k}"] = {solver: pair[1] / time for solver, pair in figures.items()}
    print_table(f"{title}: cut over METIS's", cuts)
    print_table(f"{title}: time over METIS's", times)


def _measure(matrix, solve, k):
    outcomes = [timed(solve, k, 0.03, seed, repeats=1) for seed in SEEDS]
    cut = geometric_mean([partitioners.cut_weight(matrix, labels) for labels, _ in outcomes])
    return cut, geometric_mean([seconds for _, seconds in outcomes])
