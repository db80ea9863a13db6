"""The bound from routed flows. Its proof is the few numbers that make the routing run again."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from tightcut.arrays import Floats, Indices
from tightcut.bounds.ledger import Ledger
from tightcut.flow.routing import (
    CHOOSE,
    CONGESTION,
    LAST_WEIGHT,
    Lane,
    make_lane,
    make_roads,
    route,
)
from tightcut.graph.core import Graph
from tightcut.randomness import stream
from tightcut.runtime import Run
from tightcut.sets.cut import Problem
from tightcut.sets.floors import Floor, Instance
from tightcut.sets.proofs import RoutedFlows, routing_floors, throughputs

_EDGES_AN_EPOCH = 4_000_000  # about a tenth of a second
_SECONDS_AN_EDGE = 3e-8
_MOST_LANES = 8
_MOST_EDGE_VISITS_WITHOUT_LIMIT = 10**9
# The bound has stalled once three times as many rounds have added less than this share.
_STALL = 1e-3
_LEAST_ROUNDS = 600


@dataclass(frozen=True)
class Schedule:
    """All that decides the flows. Lanes route side by side, and are averaged after each epoch."""

    seed: int
    n_lanes: int
    all_pairs: bool
    n_epochs: int = 0

    def __call__(self, instance: Instance) -> Iterator[tuple[float, Floats]]:
        """Route again, and yield each round's weight and flow."""
        router = Router(instance, self)
        for _ in range(self.n_epochs):
            for lane, sources, weights in router.next_epoch():
                for i in range(len(sources)):
                    route(router.roads, lane, sources[i : i + 1], weights[i : i + 1])
                    yield lane.tallies[LAST_WEIGHT], lane.flow * instance.total
            router.average()


class Router:
    """A routing that can be taken up again where it stopped."""

    def __init__(self, instance: Instance, schedule: Schedule) -> None:
        self.instance, self.schedule = instance, replace(schedule, n_epochs=0)
        _, components = instance.welded.components()
        measures = np.bincount(components, instance.measures)
        usable = components == measures.argmax()
        self.hopeless = measures.max() < instance.total - instance.least and (
            np.count_nonzero(measures) > 1
        )
        demands, least = instance.measures / instance.total, instance.least / instance.total
        self.roads = make_roads(instance.edges, demands, usable, max(least, 0.0))
        self.hopeless |= len(self.roads.starts) == 0
        self.lanes = [
            make_lane(self.roads, stream(schedule.seed, i)) for i in range(schedule.n_lanes)
        ]
        self.rounds = 0
        self._everyone = np.flatnonzero(usable)
        self._waiting, self._passes = self._everyone[:0], 0
        self._history: list[tuple[int, float]] = []

    def next_epoch(self) -> list[tuple[Lane, Indices, Floats]]:
        """Return each lane with its sources and their weights; later rounds weigh more."""
        n_lanes, n_edges = len(self.lanes), len(self.roads.capacities)
        count = max(1, min(self.rounds // 8 + 2, _EDGES_AN_EPOCH // n_edges))
        times = self.rounds + np.arange(1.0, count + 1)
        self.rounds += count
        if not self.schedule.all_pairs:
            return [(lane, np.full(count, CHOOSE), np.sqrt(times)) for lane in self.lanes]
        if len(self._waiting) == 0:
            self._passes += 1
            rng = np.random.default_rng([self.schedule.seed, self._passes])
            self._waiting = rng.permutation(self._everyone)
        sources, self._waiting = np.split(self._waiting, [count * n_lanes])
        parts = zip(self.lanes, np.array_split(sources, n_lanes), strict=True)
        return [(lane, part, self._passes * self.roads.demands[part]) for lane, part in parts]

    def average(self) -> None:
        """End an epoch. Congestion is convex, so the mean is no worse than the worst lane."""
        self.schedule = replace(self.schedule, n_epochs=self.schedule.n_epochs + 1)
        if len(self.lanes) > 1:
            for name in "loads", "sent", "missing", "remoteness":
                mean = sum(getattr(lane, name) for lane in self.lanes) / len(self.lanes)
                for lane in self.lanes:
                    getattr(lane, name)[:] = mean
            congestion = (self.lanes[0].loads / self.roads.capacities).max()
            for lane in self.lanes:
                lane.tallies[CONGESTION] = congestion

    def floors(self) -> list[Floor]:
        """Return a little less than the check will find, which has its own rounding errors."""
        instance, lane = self.instance, self.lanes[0]
        loads = lane.loads * instance.total
        missing = lane.missing * instance.total + 1e-13 * throughputs(instance, loads)
        discount = max(0.0, 1 - 2 * missing.sum() / (instance.total * lane.sent.sum()))
        discounted = lane.sent * discount * (not lane.missing.any())
        return routing_floors(instance, loads * (1 + 1e-10), lane.sent, discounted, missing)

    def improve(self, ledger: Ledger, run: Run, parent: Run) -> None:
        """Route until the time is up, the gap is closed or the bound has stalled."""
        seconds = 0.0
        while not (self.hopeless or ledger.closed or run.seconds_left <= seconds / 2):
            started = time.perf_counter()
            epoch = [(self.roads, *work) for work in self.next_epoch()]
            self.lanes = run.map(_run_lane, epoch)
            self.average()
            ledger.offer_order(self.lanes[0].order.astype(np.int64)[: len(self._everyone)])
            if len(self._waiting) == 0:
                floors = self.floors()
                ledger.record(RoutedFlows(self.schedule), floors)
                self._note_progress(self.instance.profile(floors).min(), run)
            parent.report("routing flows", min(1.0, ledger.bound / max(ledger.best.value, 1e-300)))
            seconds = time.perf_counter() - started

    def _note_progress(self, bound: float, run: Run) -> None:
        best = max(bound, self._history[-1][1]) if self._history else bound
        self._history.append((self.rounds, best))
        earlier = [value for rounds, value in self._history if 3 * rounds <= self.rounds]
        if self.rounds >= _LEAST_ROUNDS and earlier and best <= earlier[-1] * (1 + _STALL):
            self.hopeless = True
        visits = self.rounds * (len(self.roads.capacities) + 1000)
        self.hopeless |= not run.timed and visits > _MOST_EDGE_VISITS_WITHOUT_LIMIT


def _run_lane(work: tuple) -> Lane:
    route(*work)
    return work[1]


def schedule_for(run: Run, all_pairs: bool = False) -> Schedule:
    """Use a lane for each thread, unless the answer must not depend on their number."""
    return Schedule(run.seed, min(run.n_threads, _MOST_LANES) if run.timed else 2, all_pairs)


def all_pairs_fit(instance: Instance, run: Run) -> bool:
    """Whether every node can be a source at least once in the time left."""
    seconds = instance.graph.n_nodes * instance.graph.n_edges * _SECONDS_AN_EDGE
    return seconds / schedule_for(run).n_lanes < (0.8 * run.seconds_left if run.timed else 10)


def compile_routing() -> None:
    """Compile or load the kernel, so that this does not count against a time limit."""
    instance = Instance(Graph(np.array([[0.0, 1.0], [1.0, 0.0]])), Problem())
    next(Schedule(0, 1, False, 1)(instance))
