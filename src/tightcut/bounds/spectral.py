"""The eigenvalue bound, where a sparse factorisation can prove it in the time."""

import numpy as np
from scipy import sparse

from tightcut.bounds.ledger import Ledger, part_of
from tightcut.linear.eigenvectors import fiedler_pair
from tightcut.runtime import Run
from tightcut.sets.floors import Floor
from tightcut.sets.proofs import Inertia, dense_block_start
from tightcut.sets.sweep import descending

_SMOOTHING_STEPS = 40
_LONGEST_FACTORISATION = 3.0  # seconds, during which Ctrl-C has to wait


def bound_by_eigenvalue(ledger: Ledger, run: Run) -> None:
    """Estimate the second eigenvalue from above and, if it would help, prove a little less."""
    instance = ledger.instance
    nodes = np.flatnonzero(instance.measures)
    core, masses = instance.graph.subgraph_at(nodes), instance.measures[nodes]
    if core.components()[0] > 1 or not ledger.would_gain(Floor(product=_overestimate(ledger, run))):
        return
    weights = instance.graph.to_scipy()[nodes][:, nodes]
    if len(nodes) > 2000:
        return
    order = np.arange(len(nodes))
    # Self-loops add to a node's mass, which the subgraph's own volumes also do.
    pair = fiedler_pair(core.adjacency, masses, 1e-6, part_of(run, 0.5))
    ledger.offer_order(nodes[descending(pair.vector)])
    for share in 1 - 1e-6, 0.99, 0.8:
        if run.expired or not ledger.would_gain(Floor(product=share * pair.value)):
            return
        ledger.check(Inertia(share * pair.value, nodes[order]))


def _overestimate(ledger: Ledger, run: Run) -> float:
    """Return the Rayleigh quotient of the best cut after some steps of a lazy random walk."""
    graph, masses = ledger.instance.graph, ledger.instance.measures
    weights = graph.to_scipy()
    walk = sparse.diags_array(0.5 / np.where(graph.volumes > 0, graph.volumes, np.inf)) @ weights
    x, least = ledger.best.mask.astype(float), np.inf
    for _ in range(_SMOOTHING_STEPS):
        x -= x @ masses / masses.sum()
        step = x / 2 - walk @ x
        if (mass := x**2 @ masses) > 0:
            least = min(least, 2 * (x * step) @ graph.volumes / mass)
        x -= step
        if run.expired:
            break
    return float(least)
