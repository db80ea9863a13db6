"""Loading beside ``pandas.read_csv``, and opening a stored graph. The inputs are generated."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import tightcut as tc
from benchmarks.harness import timed
from tightcut.graph.adjacency import Adjacency
from tightcut.graph.assembly import Assembled
from tightcut.graph.names import NumberedNames

N_EDGES, N_NODES = 5_000_000, 1_000_000
STORED_EDGES = 100_000_000
# The most time over pandas' that each kind of file may take.
TARGETS = {"integers": 2, "weighted": 2, "snap": 2, "sparse-ids": 2, "strings": 3}

# Run in a fresh process, so that its peak memory is this job's alone.
PROBE = """
import json, re, sys, time
def peak():
    return 1024 * int(re.search(r"VmHWM:\\s+(\\d+)", open("/proc/self/status").read())[1])
import tightcut as tc
def job(path):
    graph = tc.read_graph(path)
    if path.endswith(".tcg"):
        tc.local_cluster(graph, graph.n_nodes // 2)
job(sys.argv[1])
warm_up, before, started = time.process_time(), peak(), time.perf_counter()
job(sys.argv[2])
print(json.dumps([warm_up, time.perf_counter() - started, peak() - before]))
"""


def run(data: Path, only: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        rows = {kind: load(Path(folder), kind) for kind in TARGETS if kind in (only or TARGETS)}
        if rows:
            print(f"\nLoading {N_EDGES:,} edges; the target for memory is 200 bytes an edge")
            print(pd.DataFrame(rows).T.to_string(float_format="{:.3g}".format))
        if not only or "stored" in only:
            open_stored(Path(folder))


def load(folder: Path, kind: str) -> dict[str, float]:
    path, small = folder / "edges.txt", folder / "small.txt"
    separator = "\t" if kind == "snap" else ","
    edges = random_edges(kind)
    edges.to_csv(path, sep=separator, index=False)
    edges.head(100).to_csv(small, sep=separator, index=False)
    tc.read_graph(small)
    theirs = min(timed(pd.read_csv, path, sep=separator)[1] for _ in range(3))
    ours = min(timed(tc.read_graph, path)[1] for _ in range(3))
    return {
        "pandas s": theirs,
        "tightcut s": ours,
        "ratio": ours / theirs,
        "target": TARGETS[kind],
        "bytes an edge": probe(small, path)[2] / N_EDGES,
    }


def random_edges(kind: str) -> pd.DataFrame:
    """Uniformly random ends, which is the worst order for the caches."""
    rng = np.random.default_rng(0)
    names = np.arange(N_NODES)
    if kind == "sparse-ids":
        names = rng.choice(10**12, N_NODES, replace=False)
    if kind == "strings":
        names = np.array([f"user_{name}" for name in names], object)
    ends = names[rng.integers(N_NODES, size=(2, N_EDGES))]
    edges = pd.DataFrame({"source": ends[0], "target": ends[1]})
    return edges.assign(weight=rng.random(N_EDGES).round(4)) if kind == "weighted" else edges


def open_stored(folder: Path) -> None:
    small, path = folder / "small.tcg", folder / "large.tcg"
    ring(10_000).save(small)
    ring(STORED_EDGES // 10).save(path)
    probe(small, small)  # compiles
    start_up, seconds, memory = probe(small, path)
    print(
        f"\nOpening {STORED_EDGES:,} edges ({path.stat().st_size / 1e9:.1f} GB) and finding one "
        f"local cluster: {seconds:.3f} s and {memory / 1e6:.0f} MB, after {start_up:.2f} s to "
        "start Python and load the kernels; the target is 2 s"
    )


def ring(n: int) -> tc.Graph:
    """Each node is joined to the ten on either side of it."""
    steps = np.r_[-10:0, 1:11].astype(np.int32)
    neighbors = np.sort((np.arange(n, dtype=np.int32)[:, None] + steps) % n).ravel()
    offsets = np.arange(n + 1, dtype=np.uint32) * len(steps)
    adjacency = Adjacency(offsets, neighbors.view(np.uint32), np.ones(len(neighbors)))
    return tc.Graph.from_assembled(Assembled(adjacency, np.zeros(n), NumberedNames(n)))


def probe(warm_up: Path, path: Path) -> list[float]:
    command = [sys.executable, "-c", PROBE, str(warm_up), str(path)]
    return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
