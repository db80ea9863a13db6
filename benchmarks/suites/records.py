"""Bisection at 5% imbalance in ten seconds, against the Walshaw archive's records."""

import itertools
import time

import pandas as pd

import tightcut as tc
from benchmarks.harness import geometric_mean, load_matrix, print_table
from benchmarks.partitioners import cut_weight, kahip_strong

SECONDS = 10
IRREGULAR = ("add20", "vibrobox", "memplus")


def run(data, only):
    records = pd.read_csv(data / "walshaw.csv", index_col="graph").cut
    meshes, irregular = {}, {}
    for name in only or records.index:
        matrix = load_matrix(data, name)
        graph = tc.Graph(matrix)
        tc.partition(graph, 2)  # loads the kernels
        found = tc.partition(graph, 2, imbalance=0.05, effort="best", time_limit=SECONDS, n_jobs=1)
        row = {"cut": found.weight, "over record": found.weight / records[name]}
        if name in IRREGULAR:
            irregular[name] = row | {"KaHIP over record": _restarts(matrix) / records[name]}
        else:
            meshes[name] = row
    if meshes:
        ratios = print_table("Meshes", meshes)["over record"]
        print(
            f"{(ratios <= 1).sum()} of {len(ratios)} records tied or beaten; the target is 8 of 10"
        )
        print(f"mean excess {geometric_mean(ratios) - 1:.2%}; the target is 0.3%")
    if irregular:
        print_table("Irregular graphs; the target is half of KaHIP's excess", irregular)


def _restarts(matrix):
    solve, deadline, cuts = kahip_strong(matrix), time.time() + SECONDS, []
    for seed in itertools.count():
        cuts.append(cut_weight(matrix, solve(2, 0.05, seed)))
        if time.time() > deadline:
            break
    return min(cuts)
