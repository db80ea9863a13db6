"""Routing from one source at a time to all nodes, so that the most loaded edge carries little.

Each round prices the edges exponentially in their congestion, picks a source near the middle under
those prices, and spreads its flow over paths that are nearly shortest.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tightcut.arrays import Floats, Indices, Unsigned
from tightcut.graph.coarsening import group
from tightcut.jit import kernel, subroutine
from tightcut.randomness import Stream, below, uniform

CHOOSE = -1  # in place of a source: let the round pick one

_LEAST_PRICE = 3e-4  # of the dearest edge's; cheaper edges would draw long detours
_STEEPEST = 100.0
_CANDIDATES = 48
_ROUNDS_A_PROBE = 8
_PROBE_WEIGHT = 0.04
# Distances are queued by the leading bits of their logarithm: 16 buckets to a factor of 2.
_SHIFT = 19
_BUCKETS = 2048
_NEAR = np.float32(1e-9)
_NEAR_BITS = int(_NEAR.view(np.uint32))
_FAR = np.float32(np.inf)


class Roads(NamedTuple):
    """The graph as routing sees it. Capacities are at most 1, and demands add up to 1."""

    offsets: Unsigned
    neighbors: Unsigned
    arc_edges: Unsigned
    capacities: Floats
    demands: Floats
    starts: Unsigned  # the heads of the arcs from which a source may be drawn
    least: float  # if each side of a cut holds this much, less than it may go unserved


class Lane(NamedTuple):
    """The state of one thread. ``flow`` and ``order`` describe its latest round."""

    loads: Floats
    sent: Floats  # the weight of the rounds that each node was the source of
    missing: Floats
    tallies: Floats
    remoteness: Floats  # each node's recent mean distance from the demand
    flow: Floats
    order: Unsigned
    rng: Stream


ROUNDS, LAST_WEIGHT, CONGESTION, JUMP, COST = range(5)  # the entries of a lane's tallies


class _Search(NamedTuple):
    lengths: NDArray[np.float32]
    distances: NDArray[np.float32]
    ranks: Unsigned
    firsts: Unsigned
    lasts: Unsigned
    links: Unsigned  # these two hold the queue, and afterwards a node's earlier edges
    entries: Unsigned
    carried: Floats
    shares: Floats


def make_roads(
    edges: tuple[Indices, Indices, Floats], demands: Floats, usable: NDArray[np.bool_], least: float
) -> Roads:
    """Lay out the edges by node. Sources are drawn from the ``usable`` nodes."""
    tails, heads, weights = edges
    offsets, arcs = group(np.concatenate([tails, heads]).astype(np.uint32), len(demands))
    neighbors = np.concatenate([heads, tails]).astype(np.uint32)[arcs]
    capacities = np.maximum(weights / weights.max(), 1e-25)
    starts = neighbors[usable[neighbors]]
    return Roads(offsets, neighbors, arcs % len(tails), capacities, demands, starts, least)


def make_lane(roads: Roads, rng: Stream) -> Lane:
    """Return a lane in which nothing has been routed."""
    n, m = len(roads.demands), len(roads.capacities)
    tallies = np.zeros(5)
    tallies[JUMP] = tallies[COST] = 1
    sent, missing, remoteness = np.zeros((3, n))
    order = np.arange(n, dtype=np.uint32)
    return Lane(np.zeros(m), sent, missing, tallies, remoteness, np.zeros(m), order, rng)


def route(roads: Roads, lane: Lane, sources: Indices, weights: Floats) -> None:
    """Add to the lane one round for each source, with these weights."""
    n, m = len(roads.demands), len(roads.capacities)
    lists = (np.empty(size, np.uint32) for size in (n, _BUCKETS, _BUCKETS, m + 2, m + 2))
    floats = np.empty(m, np.float32), np.empty(n, np.float32)
    search = _Search(*floats, *lists, np.empty(n), np.empty(n))  # type: ignore[arg-type, call-arg]
    _route(roads, lane, search, sources, weights)


@kernel
def _route(roads: Roads, lane: Lane, search: _Search, sources: Indices, weights: Floats) -> None:
    tallies = lane.tallies
    for i in range(len(sources)):
        # Prices steepen with time, but not so that one round's load swings them.
        steepness = min(3.5 * (tallies[ROUNDS] + 1) ** 0.3, 3 / tallies[JUMP], _STEEPEST)
        slope = steepness / max(tallies[CONGESTION], 1e-30)
        _price(roads.capacities, lane.loads, steepness, slope, search.lengths)
        source = sources[i]
        if source == CHOOSE:
            if tallies[ROUNDS] < 3 or int(tallies[ROUNDS]) % _ROUNDS_A_PROBE == 0:
                _probe(roads, lane, search)
            source = _choose_source(roads, lane, search.lengths, slope * weights[i])
        reached = _explore(roads, search, source, lane.order)
        served, worth = _choose_served(roads, lane, search, reached)
        _spread(roads, lane, search, served)
        _add_round(roads, lane, search.ranks, served, weights[i] / worth)
        lane.sent[source] += weights[i] / worth


@subroutine
def _price(
    capacities: Floats, loads: Floats, steepness: float, slope: float, lengths: NDArray[np.float32]
) -> None:
    """Squaring stands in for exp: it is quicker, and rounds alike on every machine."""
    for e in range(len(loads)):
        room = 1 / capacities[e]
        price = max(1 + (slope * loads[e] * room - steepness) / 64, 0.5)
        for _ in range(6):
            price *= price
        lengths[e] = (price + _LEAST_PRICE) * room


@subroutine
def _probe(roads: Roads, lane: Lane, search: _Search) -> None:
    """Distances from a node drawn by its demand estimate every node's cost as a source."""
    start, left = 0, uniform(lane.rng)
    for v in range(len(roads.demands)):
        left -= roads.demands[v]
        if left < 0:
            start = v
            break
    reached = _explore(roads, search, start, lane.order)
    cost = 1e-300
    for i in range(reached):
        cost += roads.demands[lane.order[i]] * search.distances[lane.order[i]]
    for i in range(reached):
        v = lane.order[i]
        lane.remoteness[v] += _PROBE_WEIGHT * (search.distances[v] / cost - lane.remoteness[v])


@subroutine
def _choose_source(roads: Roads, lane: Lane, lengths: NDArray[np.float32], rise: float) -> int:
    """Of a few nodes, take the least remote, counting what its own edges will cost afterwards."""
    best, least = np.int64(roads.starts[0]), np.inf
    for _ in range(_CANDIDATES):
        v = roads.starts[below(lane.rng, len(roads.starts))]
        if lane.remoteness[v] >= least:
            continue
        prices = capacity = 0.0
        for arc in range(roads.offsets[v], roads.offsets[v + 1]):
            e = roads.arc_edges[arc]
            prices += lengths[e] * roads.capacities[e]
            capacity += roads.capacities[e]
        growth = 1 + rise / capacity / 4
        leaving = prices / capacity * (growth * growth) * (growth * growth)
        cost = lane.remoteness[v] + leaving / lane.tallies[COST]
        if cost < least:
            best, least = np.int64(v), cost
    return int(best)


@subroutine
def _bucket(distance: np.float32) -> np.uint32:
    bits = np.int64(np.float32(distance).view(np.uint32))
    rank = int((bits >> _SHIFT) - (_NEAR_BITS >> _SHIFT))
    return np.uint32(min(rank, _BUCKETS - 1))


@subroutine
def _explore(roads: Roads, search: _Search, source: int, order: Unsigned) -> int:
    """Dijkstra's method with buckets, first in first out. Return the number of nodes reached."""
    offsets, neighbors, arc_edges = roads.offsets, roads.neighbors, roads.arc_edges
    lengths, distances, ranks, firsts, lasts, links, entries, _, _ = search
    n = len(ranks)
    for i in range(n):
        distances[i], ranks[i] = _FAR, n
    for i in range(_BUCKETS):
        firsts[i] = 0
    distances[source], entries[1], links[1], firsts[0], lasts[0] = _NEAR, source, 0, 1, 1
    used, reached, bucket = np.uint32(2), 0, 0
    while reached < n and bucket < _BUCKETS:
        entry = firsts[bucket]
        if entry == 0:
            bucket += 1
            continue
        firsts[bucket], u = links[entry], entries[entry]
        if ranks[u] < n:
            continue
        ranks[u], order[reached] = reached, u
        reached += 1
        here = distances[u]
        for arc in range(offsets[u], offsets[u + 1]):
            v, distance = neighbors[arc], here + lengths[arc_edges[arc]]
            if distance < distances[v] and ranks[v] == n:
                distances[v] = distance
                later = _bucket(distance)
                entries[used], links[used] = v, 0
                if firsts[later] == 0:
                    firsts[later] = used
                else:
                    links[lasts[later]] = used
                lasts[later] = used
                used = np.uint32(used + 1)
    return reached


@subroutine
def _choose_served(roads: Roads, lane: Lane, search: _Search, reached: int) -> tuple[int, float]:
    """Return how many of the nearest nodes to serve, and the share of the bound that is left."""
    cost, unserved = 0.0, 1.0
    best, best_worth, best_cost = reached, 1.0, np.inf
    for i in range(reached):
        v = lane.order[i]
        search.carried[v] = roads.demands[v]
        cost += roads.demands[v] * search.distances[v]
        unserved -= roads.demands[v]
        if unserved < roads.least:
            worth = 1 - unserved / roads.least
            if (worth > 0.2 or i == reached - 1) and cost < best_cost * worth:
                best, best_worth, best_cost = i + 1, worth, cost / worth
    lane.tallies[COST] += (cost - lane.tallies[COST]) * (0.2 if lane.tallies[ROUNDS] else 1.0)
    return (best, best_worth) if roads.least > 0 else (reached, 1.0)


@subroutine
def _spread(roads: Roads, lane: Lane, search: _Search, served: int) -> None:
    """From the farthest node back, split what each needs among the neighbours reached before it."""
    offsets, neighbors, arc_edges, capacities = roads[:4]
    lengths, distances, ranks, _, _, edges, earlier, carried, shares = search
    flow = lane.flow
    for i in range(len(flow)):
        flow[i] = 0.0
    for i in range(served - 1, 0, -1):
        v, count = lane.order[i], np.uint32(0)
        for arc in range(offsets[v], offsets[v + 1]):
            earlier[count], edges[count] = neighbors[arc], arc_edges[arc]
            count = np.uint32(count + (ranks[neighbors[arc]] < i))
        here, total = distances[v], 0.0
        for j in range(count):
            length = lengths[edges[j]]
            detour = (distances[earlier[j]] + length - here) / (length + np.float32(1e-6) * here)
            fit = min(max(np.float32(1) - detour, np.float32(1e-6)), np.float32(1))
            fit *= fit
            shares[j] = fit * fit * capacities[edges[j]]
            total += shares[j]
        scale = carried[v] / total
        for j in range(count):
            amount = shares[j] * scale
            carried[earlier[j]] += amount
            flow[edges[j]] = amount * (1 - 2 * (earlier[j] > v))


@subroutine
def _add_round(roads: Roads, lane: Lane, ranks: Unsigned, served: int, weight: float) -> None:
    loads, tallies = lane.loads, lane.tallies
    congestion = jump = 0.0
    for e in range(len(loads)):
        added, capacity = weight * abs(lane.flow[e]), roads.capacities[e]
        loads[e] += added
        if loads[e] > congestion * capacity:
            congestion = loads[e] / capacity
        if added > jump * capacity:
            jump = added / capacity
    if served < len(ranks):
        for v in range(len(ranks)):
            lane.missing[v] += weight * roads.demands[v] * (ranks[v] >= served)
    tallies[ROUNDS] += 1
    tallies[LAST_WEIGHT], tallies[CONGESTION] = weight, congestion
    if congestion > 0:
        tallies[JUMP] += 0.1 * (jump / congestion - tallies[JUMP])
