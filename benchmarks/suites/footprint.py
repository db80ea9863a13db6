"""What a user waits for and pays beside the search: start-up, compiling and memory (on Linux)."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

GRAPHS = ("copter2", "mnist", "com-dblp", "cnr-2000")
CALLS = {
    "best_cut": "tc.best_cut(graph, n_jobs=1)",
    "balanced": "tc.best_cut(graph, min_fraction=0.1, n_jobs=1)",
    "partition": "tc.partition(graph, 32, n_jobs=1)",
}
# The peak counts the graph itself, but not the loading of its file.
PROBE = """
import ctypes, pathlib, re, sys
import tightcut as tc
def status(key):
    return 1024 * int(re.search(key + r":\\s+(\\d+)", open("/proc/self/status").read())[1])
graph = tc.read_graph(sys.argv[1])
{call}
baseline = status("VmRSS")
graph = tc.read_graph(sys.argv[2])
ctypes.CDLL(None).malloc_trim(0)
pathlib.Path("/proc/self/clear_refs").write_text("5")
{call}
print((status("VmHWM") - baseline) / graph.n_edges)
"""


def run(data, only):
    with tempfile.TemporaryDirectory() as folder:
        small = Path(folder, "small.csv")
        small.write_text("source,target\n" + "".join(f"n{i},n{i // 2}\n" for i in range(1, 200)))
        cold = os.environ | {"NUMBA_CACHE_DIR": folder}
        print(f"\nfirst cut, compiling: {_seconds(cold, 'cut', small):.1f} s; the target is 40")
        later = min(_seconds(cold, "cut", small) for _ in range(3))
        print(f"later cuts of a small file: {later:.2f} s; the target is 1.5")
        print(f"--help: {min(_seconds(cold, '--help') for _ in range(3)):.2f} s; the target is 0.3")
    rows = {name: {task: _peak(data, name, task) for task in CALLS} for name in only or GRAPHS}
    print("\nPeak bytes an edge; the targets are 100 for cuts and 150 for partitions")
    print(pd.DataFrame(rows).T.round().to_string())


def _seconds(environment, *arguments):
    started = time.perf_counter()
    command = [sys.executable, "-m", "tightcut", *arguments]
    subprocess.run(command, env=environment, check=True, capture_output=True)
    return time.perf_counter() - started


def _peak(data, name, task):
    files = [data / "graphs" / f"{graph}.npz" for graph in ("cora", name)]
    command = [sys.executable, "-c", PROBE.format(call=CALLS[task]), *files]
    return float(subprocess.run(command, check=True, capture_output=True, text=True).stdout)
