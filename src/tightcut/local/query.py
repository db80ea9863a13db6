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
from tightcut.local.scales import best_near_size, best_scale, least_prefix
from tightcut.local.search import PLANS, CappedSearch
from tightcut.local.surroundings import cheaply_reached, distinct_nodes, ranked, typical_degree
from tightcut.runtime import Run
from tightcut.sets.balances import ROUNDING
from tightcut.sets.sweep import SweepCurve

# Without a cap or a size, the diffusion spreads over about this many typical nodes.
_NATURAL_REACH = {"fast": 500, "default": 2000, "best": 10_000}
# Polishing keeps this share of a set's nodes, and regrows it to between these shares of its volume.
_CORE, _LEAST_REGROWN, _MOST_REGROWN = 0.7, 0.8, 1.3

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
        if self.options.method != "auto":
            return self.sweep(self._diffuse(self.reach(), 0.99, MAX_WORK))
        if self.options.max_volume is not None and self.options.size is None:
            return self._search_under_cap()
        return self._sweep_and_polish()

    def reach(self) -> float:
        """Return the volume that the diffusion may cover."""
        graph, options = self.graph, self.options
        if options.size is None and options.max_volume is not None:
            return 10 * min(options.max_volume, graph.volume)
        n_nodes = (
            _NATURAL_REACH[options.effort] if options.size is None else 10 * options.size + 200
        )
        unit = typical_degree(graph, self.seeds, options.excluded)
        return max(n_nodes * unit, 10 * float(graph.volumes[self.seeds].sum()))

    def sweep(self, order: Indices) -> Found:
        """Return the best prefix of an order that starts with the seeds."""
        patch = make_patch(self.graph, self._with_enough_nodes(order), len(self.seeds))
        taken, cuts, values = sweep_connected(patch, np.arange(len(patch.nodes)), math.inf)
        nodes = patch.nodes[taken]
        return nodes[: self._choose(patch, taken, values)[0]], SweepCurve(nodes, cuts, values)

    def _search_under_cap(self) -> Found:
        graph, cap, plan = self.graph, self.options.cap, PLANS[self.options.effort]
        unit = min(cap, graph.volume)
        at_least = len(self.seeds) + plan.most_enumerated + 1
        excluded = self.options.excluded
        around = cheaply_reached(graph, self.seeds, excluded, unit, plan.reach * unit, at_least)
        order = self._diffuse(plan.diffusion * unit, 0.99, self._work_for(30 * len(around)))
        patch = make_patch(graph, distinct_nodes(graph, order, around), len(self.seeds))
        taken, cuts, values = sweep_connected(patch, np.arange(len(order)), math.inf)
        best = CappedSearch(graph, patch, cap).follow(plan, self.run)
        return patch.nodes[best], SweepCurve(patch.nodes[taken], cuts, values)

    def _sweep_and_polish(self) -> Found:
        """The diffusion finds the scale; its level sets are ragged, so the rim is regrown."""
        n_nodes = self.options.size or _NATURAL_REACH[self.options.effort] // 4
        order = self._diffuse(self.reach(), 0.999, self._work_for(300 * n_nodes + 10_000))
        patch = make_patch(self.graph, self._with_enough_nodes(order), len(self.seeds))
        everything = np.arange(len(patch.nodes))
        taken, cuts, values = sweep_connected(patch, everything, math.inf)
        size, score = self._choose(patch, taken, values)
        best, curve = taken[:size], SweepCurve(patch.nodes[taken], cuts, values)
        volume = float(patch.volumes[best].sum())
        core = peel(patch, best, everything < patch.n_seeds)[
            : max(int(_CORE * size), patch.n_seeds)
        ]
        regrown, _, values = sweep_connected(
            patch, grow(patch, core, _MOST_REGROWN * volume), math.inf
        )
        size, polished = self._choose(patch, regrown, values, _LEAST_REGROWN * volume)
        return patch.nodes[regrown[:size] if polished < score * (1 - 1e-9) else best], curve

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
        return least_prefix(values[: max(fitting, patch.n_seeds)], patch.n_seeds, math.inf)

    def _diffuse(self, reach: float, beta: float, max_work: int) -> Indices:
        graph, options = self.graph, self.options
        beta = options.beta or beta
        start = graph, self.seeds, self.weights, beta, options.tau or (1 - beta) / reach
        limits = self.run, MAX_WORK if options.tau else max_work, options.excluded
        found = (
            solve_l1(*start, *limits) if options.method == "l1" else push_from(*start, 0.0, *limits)
        )
        return ranked(graph, self.seeds, *found[:2])

    def _work_for(self, n_pushes: int) -> int:
        """Return the edges that so many pushes read; past that a ranking hardly changes."""
        offsets = self.graph.adjacency.offsets
        return n_pushes * max(int(offsets[-1]) // self.graph.n_nodes + 1, 10)

    def _with_enough_nodes(self, order: Indices) -> Indices:
        """A diffusion can die out short of the size asked for, as on a long path."""
        size = self.options.size
        if size is None or len(order) >= 1.2 * size:
            return order
        graph, excluded = self.graph, self.options.excluded
        around = cheaply_reached(graph, self.seeds, excluded, graph.volume, 0.0, 2 * size)
        return distinct_nodes(graph, order, around)
