"""How tight certificates are on the graphs of ``conductance.csv``, and how well they keep time."""

import time

import pandas as pd

import tightcut as tc
from benchmarks.harness import load_matrix, print_table

PLANAR = ["uk", "3elt", "whitaker3", "4elt", "t60k"]
SECONDS = 10.0


def measure(data, name, best):
    graph = tc.Graph(load_matrix(data, name))
    pair = tc.fiedler(graph)
    tc.certify(pair.cut, time_limit=0)
    started = time.perf_counter()
    certificate = tc.certify(pair.cut, time_limit=SECONDS)
    seconds = time.perf_counter() - started
    # The table has nine digits.
    if certificate.lower_bound > best * (1 + 1e-8) or not certificate.verify():
        raise AssertionError(f"the certificate for {name} is wrong")
    return {
        "best known / bound": best / certificate.lower_bound,
        "best known / (lam2 / 2)": best / (pair.value / 2),
        "seconds": seconds,
        "seconds to verify": time.perf_counter() - started - seconds,
    }


def run(data, only):
    table = pd.read_csv(data / "conductance.csv", index_col=0)
    rows = {
        name: measure(data, name, table.best[name])
        for name in table.index
        if name in only or not only
    }
    for title, names in {
        "Up to 100,000 edges (target: at most 1.4)": table.index[table.edges <= 100_000],
        "Planar meshes (target: each at most 1.1)": PLANAR,
        "Larger graphs (target: a bound, within 11 s)": table.index[table.edges > 100_000],
    }.items():
        if chosen := {name: rows[name] for name in names if name in rows}:
            print_table(title, chosen)
