"""What the local benchmarks share: their graphs and seeds, and the calls to two peers.

LocalGraphClustering needs an old NumPy, so it runs in the interpreter that the environment
variable LGC_PYTHON names. Without that variable its columns are left out. It goes wrong on
weights, so both sides get the graphs without them.
"""

import json
import os
import subprocess
from pathlib import Path

import networkit as nk
import numpy as np
from scipy import sparse

import tightcut as tc
from benchmarks.harness import load_matrix, timed

SOCIAL = ["ca-CondMat", "email-Enron", "facebook", "com-dblp"]
MESHES = ["4elt", "copter2", "t60k"]
NEIGHBOR_GRAPHS = ["usps", "mnist"]


def each_graph(data: Path, only: list[str], n_seeds: int):
    """Yield each graph's name, matrix and ``Graph``, with some random seeds."""
    for name in only or SOCIAL + MESHES + NEIGHBOR_GRAPHS:
        matrix = load_matrix(data, name)
        seeds = np.random.default_rng(0).choice(matrix.shape[0], n_seeds, replace=False)
        yield name, matrix, tc.Graph(matrix), seeds.tolist()


def time_queries(query, items, repeats=3):
    """Return each item's answer, and the mean milliseconds of a query."""
    query(items[0])
    answers, seconds = timed(lambda: [query(item) for item in items], repeats=repeats)
    return answers, 1e3 * seconds / len(items)


def networkit_graph(matrix):
    upper = sparse.triu(matrix, 1).tocoo()
    ends = upper.row.astype(np.uint64), upper.col.astype(np.uint64)
    nk.setNumberOfThreads(1)
    return nk.GraphFromCoo((upper.data, ends), matrix.shape[0], weighted=(upper.data != 1).any())


def lazy_walk(beta: float, tau: float) -> tuple[float, float]:
    """Return the teleport probability and the tolerance that mean the same to both peers."""
    return (1 - beta) / (1 + beta), tau / (1 - beta)


def time_networkit_push(peer_graph, seeds, beta, tau):
    alpha, epsilon = lazy_walk(beta, tau)

    def query(seed):
        return nk.scd.ApproximatePageRank(peer_graph, alpha, epsilon).run([seed])

    return time_queries(query, seeds)[1]


def time_local_graph_clustering(data: Path, name: str, function: str, node_sets, **options):
    """Return the peer's nodes for each set and its mean milliseconds, or None without the peer."""
    if "LGC_PYTHON" not in os.environ:
        return None
    job = {"graph": str(data / "graphs" / f"{name}.npz"), "function": function}
    job |= {"node_sets": node_sets, "options": options}
    command = [os.environ["LGC_PYTHON"], "-I", Path(__file__).with_name("lgc_worker.py")]
    done = subprocess.run(
        command, input=json.dumps(job), stdout=subprocess.PIPE, text=True, check=True
    )
    return json.loads(done.stdout.splitlines()[-1])
