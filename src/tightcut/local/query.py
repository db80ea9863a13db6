"""One seeded query, answered for a volume cap, for a size, or at its natural scale."""

import math
from dataclasses import dataclass

import numpy as np

from tightcut.arrays import Floats, Indices
from tightcut.graph.core import Graph
from tightcut.linear.l1_pagerank import solve_l1
from tightcut.linear.push import MAX_WORK, push_from
from tightcut.local.greedy import grow, peel
from tightcut.local.patch import Patch, make_patch, sweep_connected
from tightcut.local.scales import CLEARLY, best_near_size, best_scale, least_prefix
from tightcut.local.search import PLANS, CappedSearch
from tightcut.local.surroundings import cheaply_reached, distinct_nodes, ranked
from tightcut.runtime import Run
from tightcut.sets.balances import ROUNDING
from tightcut.sets.sweep import SweepCurve

# Without a cap or a size, the diffusion spreads over about this many typical nodes.
_NATURAL_REACH = {"fast": 500, "default": 2000, "best": 10_000}
# Polishing keeps this share of a set's nodes, and regrows it to between these shares of its volume.
_CORE, _LEAST_REGROWN, _MOST_REGROWN = 0.7, 0.8, 1.3
_SAMPLE_SIZE = 100
_MOST_PUSHES_A_HUB, _HUB_DEGREE = 30, 2000
# A walk must go on for long to fill a cluster of thousands of nodes evenly.
_BETA, _PATIENT_BETA = 0.99, 0.999

Found = tuple[Indices, SweepCurve]


@dataclass(frozen=True)
class Options:
    """What the queries of one call share. ``beta`` and ``tau`` are None unless a user set them."""

    excluded: Indices
    max_volume: float | None
    size: int | None
    method: str
    beta: float | None
    tau: float | None
    effort: str

    @property
    def cap(self) -> float:
        """The volume that a cluster may have, with room for rounding."""
        return math.inf if self.max_volume is None else self.max_volume * (1 + ROUNDING)


@dataclass(frozen=True)
class Query:
    """Seeds with their weights, and how to find their cluster."""

    graph: Graph
    seeds: Indices
    weights: Floats
    options: Options
    run: Run

    def answer(self) -> Found:
        """Return the cluster's nodes, and the sweep of the diffusion that led to it."""
        options = self.options
        if options.method == "auto" and options.max_volume and not options.size:
            return self._search_under_cap()
        sample = self.sample()
        if options.method != "auto":
            return self.sweep(self._diffuse(self.reach(sample), _BETA, MAX_WORK))
        # Past so many pushes the ranking hardly changes.
        n_pushes = 300 * (options.size or _NATURAL_REACH[options.effort] // 4) + 10_000
        if len(sample) < _SAMPLE_SIZE:  # it is the whole component
            n_pushes = _SAMPLE_SIZE * len(sample)
        max_work = _work_of_pushes(self.graph, sample, n_pushes)
        return self.sweep(self._diffuse(self.reach(sample), _PATIENT_BETA, max_work), polish=True)

    def reach(self, sample: Indices) -> float:
        """Return the volume that the diffusion may cover."""
        graph, options = self.graph, self.options
        if options.size is None and options.max_volume is not None:
            return 10 * min(options.max_volume, graph.volume)
        n_nodes = 10 * options.size + 200 if options.size else _NATURAL_REACH[options.effort]
        unit = float(graph.volumes[sample].sum()) / len(sample)
        return max(n_nodes * unit, 10 * float(graph.volumes[self.seeds].sum()))

    def sweep(self, order: Indices, polish: bool = False) -> Found:
        """Return the best prefix of an order that starts with the seeds."""
        patch = make_patch(self.graph, self._with_enough_nodes(order), len(self.seeds))
        taken, cuts, values = sweep_connected(patch, np.arange(len(patch.nodes)), math.inf)
        size, score = self._choose(patch, taken, values)
        best = self._polished(patch, taken[:size], score) if polish else taken[:size]
        return patch.nodes[best], SweepCurve(patch.nodes[taken], cuts, values)

    def sample(self) -> Indices:
        """Return some nodes near the seeds, whose degrees are the units of volume and work."""
        return self._nearest(len(self.seeds) + _SAMPLE_SIZE)

    def _nearest(self, count: int) -> Indices:
        graph = self.graph
        return cheaply_reached(graph, self.seeds, self.options.excluded, graph.volume, 0.0, count)

    def _search_under_cap(self) -> Found:
        graph, cap, plan = self.graph, self.options.cap, PLANS[self.options.effort]
        unit = min(cap, graph.volume)
        at_least = len(self.seeds) + plan.most_enumerated + 1
        excluded = self.options.excluded
        around = cheaply_reached(graph, self.seeds, excluded, unit, plan.reach * unit, at_least)
        order = self._diffuse(plan.diffusion * unit, _BETA, 30 * _count_edges(graph, around))
        patch = make_patch(graph, distinct_nodes(graph, order, around), len(self.seeds))
        taken, cuts, values = sweep_connected(patch, np.arange(len(order)), math.inf)
        best = CappedSearch(graph, patch, cap).follow(plan, self.run)
        return patch.nodes[best], SweepCurve(patch.nodes[taken], cuts, values)

    def _polished(self, patch: Patch, members: Indices, score: float) -> Indices:
        """A diffusion finds the scale, but its level sets are ragged, so regrow the rim."""
        volume = float(patch.volumes[members].sum())
        inside_out = peel(patch, members, np.arange(len(patch.nodes)) < patch.n_seeds)
        core = inside_out[: max(int(_CORE * len(members)), patch.n_seeds)]
        grown = grow(patch, core, _MOST_REGROWN * volume)
        taken, _, values = sweep_connected(patch, grown, math.inf)
        size, polished = self._choose(patch, taken, values, _LEAST_REGROWN * volume)
        return taken[:size] if polished < score * CLEARLY else members

    def _choose(
        self, patch: Patch, order: Indices, values: Floats, least_volume: float = 0.0
    ) -> tuple[int, float]:
        """Return the size of the best prefix and its score, which is the lower the better."""
        options = self.options
        if options.size is not None:
            return best_near_size(patch, order, values, options.size, options.cap)
        if options.max_volume is None:
            return best_scale(patch, order, values, least_volume)
        fitting = np.searchsorted(np.cumsum(patch.volumes[order]), options.cap, side="right")
        size, value = least_prefix(values[:fitting], patch.n_seeds, math.inf)
        return max(size, patch.n_seeds), value

    def _diffuse(self, reach: float, beta: float, max_work: int) -> Indices:
        graph, options = self.graph, self.options
        beta = options.beta or beta
        start = graph, self.seeds, self.weights, beta, options.tau or (1 - beta) / reach
        limits = self.run, MAX_WORK if options.tau else max_work, options.excluded
        if options.method == "l1":
            nodes, values, _ = solve_l1(*start, *limits)
        else:
            nodes, values, _ = push_from(*start, 0.0, *limits)
        return ranked(graph, self.seeds, nodes, values)

    def _with_enough_nodes(self, order: Indices) -> Indices:
        """A diffusion can die out short of the size asked for, as on a long path."""
        size = self.options.size
        if size is None or len(order) >= 1.2 * size:
            return order
        return distinct_nodes(self.graph, order, self._nearest(2 * size))


def _work_of_pushes(graph: Graph, sample: Indices, n_pushes: int) -> int:
    """Estimate the edges that so many pushes read. One hub must not set the price of them all."""
    offsets = graph.adjacency.offsets
    is_hub = offsets[sample + 1] - offsets[sample] > _HUB_DEGREE
    usual = n_pushes * _count_edges(graph, sample[~is_hub]) // len(sample)
    return usual + _MOST_PUSHES_A_HUB * _count_edges(graph, sample[is_hub])


def _count_edges(graph: Graph, nodes: Indices) -> int:
    """Count the edges at these nodes, and a few more for the cost of each visit."""
    offsets = graph.adjacency.offsets
    return int((offsets[nodes + 1] - offsets[nodes]).sum()) + 4 * len(nodes)
