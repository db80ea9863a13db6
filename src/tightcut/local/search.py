"""The search for the connected set of least conductance that holds the seeds and fits a cap."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tightcut.arrays import Indices
from tightcut.flow.descent import descend
from tightcut.flow.improvement import improve_by_flow
from tightcut.flow.mincut import region_network
from tightcut.graph.core import Graph
from tightcut.local.enumeration import best_of_all_sets
from tightcut.local.greedy import grow, peel
from tightcut.local.patch import Patch
from tightcut.local.proposals import Proposal, best_prefix, head, joined, regrown, swollen
from tightcut.local.scales import CLEARLY
from tightcut.runtime import Run


class CappedSearch:
    """Holds the best set so far. Each move proposes an order, whose best prefix may replace it.

    The arguments of the moves are volumes, as multiples of the largest useful one.
    """

    def __init__(self, graph: Graph, patch: Patch, cap: float) -> None:
        self._graph, self._patch, self._cap = graph, patch, cap
        self._unit = min(cap, graph.volume / 2)
        self._all = np.arange(len(patch.nodes))
        self._pinned = self._seeds = self._all < patch.n_seeds
        self.best, self.value = self._all[: patch.n_seeds], math.inf
        self._offer(self._all)
        self._cores = peel(patch, self._all, self._seeds)
        self._offer(self._cores)

    def follow(self, plan: "Plan", run: Run) -> Indices:
        """Make the plan's moves while time remains, and return the best set."""
        for move, volume in plan.moves:
            if self.value in (0, math.inf) or run.expired:
                return self.best
            move(self, volume)
        if len(self._all) - self._patch.n_seeds <= plan.most_enumerated:
            self._offer(best_of_all_sets(self._patch, self._cap, self.value))
        elif self._cap > self._unit:
            self._shed_rest(run)
        return self.best

    def swell(self, volume: float) -> None:
        """Grow past the cap and peel back, which trades loose nodes for better ones."""
        room = self._room(volume)
        self._accept(swollen(self._patch, self._cap, self.value, self.best, self._pinned, room))

    def regrow(self, volume: float) -> None:
        """Peel down to a core, and grow from it again."""
        kept = self._room(volume)
        self._accept(regrown(self._patch, self._cap, self.value, self.best, self._pinned, kept))

    def annex(self, volume: float) -> None:
        """Join the patch's best separated pieces to the seeds by paths."""
        self._join(self._cores, volume)

    def cut_out(self, volume: float) -> None:
        """Find the best subset of the nodes nearest the seeds, by minimum cuts."""
        self._join(self._cut_within(self._head(self._all, volume)), math.inf)

    def trim(self, volume: float) -> None:
        """Find the best subset of the grown set, by minimum cuts."""
        self._cut_within(grow(self._patch, self.best, self._room(volume)))

    def _shed_rest(self, run: Run) -> None:
        """A set past half the volume is as good as its complement, so look for a good one."""
        graph, patch = self._graph, self._patch
        far = self._head(np.arange(len(self._all) - 1, patch.n_seeds - 1, -1), 1)
        for rest in (far, np.setdiff1d(self._all, self.best)):
            if 0 < patch.volumes[rest].sum() <= self._unit / CLEARLY:
                shed, _ = improve_by_flow(graph, patch.nodes[rest], math.inf, run)
                self._offer(np.flatnonzero(~np.isin(patch.nodes, shed)))

    def _cut_within(self, region: Indices) -> Indices:
        network = region_network(self._graph, self._patch.nodes[region])
        network.excess[self._pinned[region]] = math.inf
        side, _ = descend(network, self._patch.volumes[region], self.value)
        if side is None:
            return self.best
        self._offer(peel(self._patch, region[side], self._pinned))
        return region[side]

    def _join(self, order: Indices, volume: float) -> None:
        rooms = self._room(volume), self._room(1.2)
        proposal, pinned = joined(self._patch, self._cap, self.value, order, *rooms)
        if self._accept(proposal):
            self._pinned = pinned

    def _room(self, volume: float) -> float:
        return volume * self._unit / CLEARLY

    def _head(self, order: Indices, volume: float) -> Indices:
        return head(self._patch, order, self._room(volume))

    def _offer(self, order: Indices) -> None:
        self._accept(best_prefix(self._patch, self._cap, self.value, order))

    def _accept(self, proposal: Proposal) -> bool:
        better = len(proposal[0]) > 0
        if better:
            self.best, self.value = proposal
        return better


Move = tuple[Callable[[CappedSearch, float], None], float]


class Plan(NamedTuple):
    """How much to look at, as multiples of the cap, and the moves to make there."""

    diffusion: float
    reach: float
    most_enumerated: int
    moves: list[Move]


def _annex(*volumes: float) -> list[Move]:
    return [(CappedSearch.annex, volume) for volume in volumes]


def _reshape(swollen: float, core: float) -> list[Move]:
    return [(CappedSearch.swell, swollen), (CappedSearch.regrow, core)]


_TRIM: list[Move] = [(CappedSearch.trim, 1.2)]
_CUT_OUT: list[Move] = [(CappedSearch.cut_out, volume) for volume in (1, 2, 4, 8)]
_COOLING = _reshape(3, 0.3) + _reshape(2, 0.5) + _reshape(1.5, 0.7) + _reshape(1.2, 0.9) + _TRIM
PLANS = {
    "fast": Plan(3, 5, 10, _reshape(2, 0.5)),
    "default": Plan(4, 12, 16, _annex(0.5, 1, 2) + _reshape(2, 0.5) + _TRIM),
    "best": Plan(10, 50, 22, _CUT_OUT + _annex(0.25, 0.5, 0.7, 1, 1.4, 2, 3, 4, 8) + 3 * _COOLING),
}
