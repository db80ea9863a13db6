"""Fill and time of ``reorder`` over those of METIS's nested dissection, on one thread."""

import pandas as pd
import pymetis
from scipy import sparse

import tightcut as tc
from benchmarks.harness import load_matrix, print_table, timed

SOCIAL = ["ca-CondMat", "email-Enron", "soc-Epinions", "com-dblp", "cnr-2000"]
DISCONNECTED = ["4elt+cs4+power"]


def measure(data, name):
    matrix = sparse.block_diag([load_matrix(data, part) for part in name.split("+")], "csr")
    adjacency = pymetis.CSRAdjacency(matrix.indptr, matrix.indices)
    (theirs, _), their_time = timed(pymetis.nested_dissection, adjacency)
    their_fill, row = tc.factor_fill(matrix, theirs), {"METIS seconds": their_time}
    for effort in "fast", "default", "best":
        order, seconds = timed(tc.reorder, matrix, effort=effort, n_jobs=1)
        row[f"{effort} fill"] = tc.factor_fill(matrix, order) / their_fill
        row[f"{effort} time"] = seconds / their_time
    return row


def run(data, only):
    tc.reorder(load_matrix(data, "3elt"))
    for title, names in {
        "Meshes (default's target: fill at most 0.98, time at most 3)": pd.read_csv(
            data / "walshaw.csv"
        ).graph,
        "Social, web and disconnected graphs (target: no cliff)": SOCIAL + DISCONNECTED,
    }.items():
        if rows := {name: measure(data, name) for name in names if name in only or not only}:
            print_table(title, rows)
