"""Time one function of LocalGraphClustering in its own interpreter: a job in, the answers out."""

import json
import sys
import time

import localgraphclustering as lgc
from scipy import sparse

job = json.load(sys.stdin)
matrix = sparse.csr_matrix(sparse.load_npz(job["graph"]) != 0, dtype=float)
graph = lgc.GraphLocal.from_sparse_adjacency(matrix)
function = getattr(lgc, job["function"])
function(graph, job["node_sets"][0], **job["options"])
started = time.process_time()
answers = [function(graph, nodes, **job["options"])[0] for nodes in job["node_sets"]]
milliseconds = 1e3 * (time.process_time() - started) / len(answers)
print("\n" + json.dumps([[list(map(int, nodes)) for nodes in answers], milliseconds]))
