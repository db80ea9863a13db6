"""Push beside NetworKit, and l1 PageRank beside LocalGraphClustering's faster solver."""

from functools import partial

import tightcut as tc
from benchmarks import local_peers as peers
from benchmarks.harness import print_table

SETTINGS = [(0.85, 1.5e-5), (0.98, 2e-7)]


def run(data, only):
    tables = {setting: {} for setting in SETTINGS}
    for name, matrix, graph, seeds in peers.each_graph(data, only, 5):
        peer_graph = peers.networkit_graph(matrix)
        for (beta, tau), rows in tables.items():
            ours = peers.time_queries(partial(tc.push, graph, beta=beta, tau=tau), seeds, 7)[1]
            theirs = peers.time_networkit_push(peer_graph, seeds, beta, tau)
            rows[name] = {"push ms": ours, "NetworKit ms": theirs, "push speed-up": theirs / ours}
            rows[name] |= _l1_columns(data, name, tc.Graph(matrix != 0), seeds, beta, tau)
    for (beta, tau), rows in tables.items():
        print_table(f"beta {beta}, tau {tau:g} (targets: push 12x, l1 10x)", rows)


def _l1_columns(data, name, graph, seeds, beta, tau):
    """The peer stops at its default accuracy of 1e-2, or a million steps; ours is 1e-6."""
    ours = peers.time_queries(partial(tc.l1_pagerank, graph, beta=beta, tau=tau), seeds, 7)[1]
    alpha, rho = peers.lazy_walk(beta, tau)
    options = {"method": "l1reg-rand", "alpha": alpha, "rho": rho}
    sets = [[seed] for seed in seeds]
    peer = peers.time_local_graph_clustering(data, name, "approximate_PageRank", sets, **options)
    return {"l1 ms": ours} | ({"LGC ms": peer[1], "l1 speed-up": peer[1] / ours} if peer else {})
