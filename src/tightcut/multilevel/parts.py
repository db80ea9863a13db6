"""A level's division into parts, with the sums that make a node's move cheap to judge."""

from typing import NamedTuple

import numpy as np

from tightcut.arrays import Floats, Indices, Labels, Unsigned
from tightcut.graph.coarsening import group
from tightcut.jit import kernel, subroutine
from tightcut.multilevel.level import Level


class Parts(NamedTuple):
    """The first four describe nodes, the rest parts. ``move`` keeps all of them up to date."""

    labels: Labels
    outer: Floats  # the weight of a node's edges to other parts
    pull: Floats  # at least its weight to any one other part
    target: Labels  # the part that last pulled most
    loads: Floats
    cuts: Floats
    counts: Indices


@kernel
def assess(level: Level, labels: Labels, n_parts: int) -> Parts:
    """Return the parts that ``labels`` describes. They keep that array, and moves change it."""
    offsets, neighbors, weights = level.adjacency
    n = len(labels)
    outer, target = np.empty(n), np.empty(n, np.int32)
    pull = outer if n_parts == 2 else np.empty(n)
    loads, cuts, counts = np.zeros(n_parts), np.zeros(n_parts), np.zeros(n_parts, np.int64)
    for u in range(n):
        own = labels[u]
        total, strongest, other = 0.0, 0.0, (own + 1) % n_parts
        for e in range(offsets[u], offsets[u + 1]):
            part = labels[neighbors[e]]
            if part != own:
                total += weights[e]
                if weights[e] > strongest:
                    strongest, other = weights[e], part
        outer[u] = pull[u] = total
        target[u] = other
        loads[own] += level.sizes[u]
        cuts[own] += total
        counts[own] += 1
    return Parts(labels, outer, pull, target, loads, cuts, counts)


@subroutine
def move(level: Level, parts: Parts, u: int, to: int) -> None:
    """Move node u to another part."""
    offsets, neighbors, weights = level.adjacency
    labels, outer, pull, target, loads, cuts, counts = parts
    own = labels[u]
    left_behind = elsewhere = joined = 0.0
    for e in range(offsets[u], offsets[u + 1]):
        v, weight = neighbors[e], weights[e]
        if labels[v] == to:
            joined += weight
            outer[v] = max(outer[v] - weight, 0.0)
            pull[v] = min(pull[v], outer[v])
            continue
        if labels[v] == own:
            left_behind += weight
            outer[v] += weight
        else:
            elsewhere += weight
        if pull[v] <= weight:
            target[v] = to
        pull[v] = min(pull[v] + weight, outer[v])
    labels[u], target[u] = to, own
    outer[u] = pull[u] = left_behind + elsewhere
    cuts[own] = max(cuts[own] + left_behind - joined - elsewhere, 0.0)
    cuts[to] = max(cuts[to] + left_behind + elsewhere - joined, 0.0)
    loads[own] -= level.sizes[u]
    loads[to] += level.sizes[u]
    counts[own] -= 1
    counts[to] += 1


@subroutine
def largest_ratio(parts: Parts) -> float:
    """Return the largest cut / load of a part, or a tiny number if nothing is cut."""
    largest = 1e-300
    for part in range(len(parts.loads)):
        if parts.loads[part] > 0:
            largest = max(largest, parts.cuts[part] / parts.loads[part])
    return largest


class Borders(NamedTuple):
    """The nodes on the border between parts ``low[i]`` and ``high[i]``, in rows of ``nodes``."""

    low: Labels
    high: Labels
    starts: Unsigned
    nodes: Unsigned


@kernel
def find_borders(parts: Parts) -> Borders:
    """List each boundary node under the pair of its own part and its target."""
    labels, target, k = parts.labels, parts.target, len(parts.loads)
    nodes = np.empty(len(labels), np.uint32)
    count = 0
    for u in range(len(labels)):
        nodes[count] = u
        count += parts.outer[u] > 0 and target[u] != labels[u]
    keys = np.empty(count, np.uint32)
    for digit in range(2):  # a radix sort by the higher part, then the lower
        for i in range(count):
            a, b = labels[nodes[i]], target[nodes[i]]
            keys[i] = min(a, b) if digit else max(a, b)
        ranked = group(keys, k)[1]
        for i in range(count):
            ranked[i] = nodes[ranked[i]]
        nodes = ranked
    low, high = np.empty(count, np.int32), np.empty(count, np.int32)
    starts = np.empty(count + 1, np.uint32)
    pairs = 0
    for i in range(count):
        a, b = labels[nodes[i]], target[nodes[i]]
        if pairs == 0 or low[pairs - 1] != min(a, b) or high[pairs - 1] != max(a, b):
            low[pairs], high[pairs], starts[pairs] = min(a, b), max(a, b), i
            pairs += 1
    starts[pairs] = count
    return Borders(low[:pairs], high[:pairs], starts[: pairs + 1], nodes)
