"""Labelling by diffusing and thresholding in turn, which shortens the borders between classes."""

from typing import NamedTuple

import numpy as np

from tightcut.arrays import Floats, Indices
from tightcut.graph.adjacency import Adjacency
from tightcut.graph.coarsening import cluster_nodes, contract
from tightcut.linear.diffusion import Columns, Walk
from tightcut.randomness import stream
from tightcut.runtime import Run
from tightcut.sets.class_scores import balance, normalize_rows, softened
from tightcut.sets.known import Known, nearest_labels

_MOST_HOPS = 10  # to the nearest label, on average; a graph with more is coarsened
_CLUSTER_SIZE = 8
_SPREAD = 3.0  # the first diffusion ends with about exp(-_SPREAD) of its error
_ROUND_BETA, _ROUND_STEPS = 0.95, 10
_FLOOR = 1e-3  # of a score, so that its fourth power leaves room in single precision


class Schedule(NamedTuple):
    """How long to diffuse."""

    steps_a_hop: int  # of the first diffusion, for each edge between a node and its nearest label
    rounds: int


# The scores of an effort's schedules are averaged.
SCHEDULES = {
    "fast": [Schedule(12, 2)],
    "default": [Schedule(16, 5)],
    "best": [Schedule(12, 8), Schedule(30, 8)],
}


def threshold_scores(
    adjacency: Adjacency,
    known: Known,
    sizes: Indices | None,
    schedule: Schedule,
    run: Run,
    counts: Floats | None = None,
) -> Columns:
    """Spread the labels far, then sharpen and diffuse the scores for some rounds.

    Every component needs a label. Node i stands for ``counts[i]`` nodes of a finer graph.
    """
    n = len(adjacency.offsets) - 1
    counts = np.ones(n) if counts is None else counts
    walk = Walk(adjacency)
    scores = _first_scores(adjacency, walk, known, sizes, schedule, run, counts)
    prior, factors = np.maximum(scores, _FLOOR), np.ones(known.n_classes)
    for done in range(schedule.rounds):
        run.report("spreading labels", done / schedule.rounds)
        members = np.square(np.square(np.maximum(scores, _FLOOR)))
        members *= prior
        if sizes is not None:
            balance(members, sizes, counts.astype(np.float32), factors)
        known.impose(normalize_rows(members))
        scores = walk.diffuse(members, _ROUND_BETA, _ROUND_STEPS, run)
        # A small class loses more of itself by diffusion, and would shrink round by round.
        kept = (walk.shares @ (scores * members)) / (walk.shares @ members)
        scores /= np.sqrt(np.maximum(kept, _FLOOR))
        if run.expired:
            break
    return normalize_rows(np.maximum(scores, 0))


def _first_scores(
    adjacency: Adjacency,
    walk: Walk,
    known: Known,
    sizes: Indices | None,
    schedule: Schedule,
    run: Run,
    counts: Floats,
) -> Columns:
    codes = known.by_node(len(counts))
    nearest, hops = nearest_labels(adjacency, codes)
    if hops.mean() > _MOST_HOPS:
        limit, rng = _CLUSTER_SIZE * counts.mean(), stream(run.seed, len(counts))
        clusters, count = cluster_nodes(adjacency, counts, limit, codes, 2, 0.0, rng)
        if count < 0.8 * len(counts):
            coarse = contract(adjacency, clusters, count)
            coarse_known = known._replace(nodes=clusters[known.nodes].astype(np.int64))
            counts = np.bincount(clusters, counts)
            return threshold_scores(coarse, coarse_known, sizes, schedule, run, counts)[clusters]
    steps = int(schedule.steps_a_hop * np.clip(hops.mean(), 1, _MOST_HOPS))
    # Each class gets one unit of PageRank, however many labels it has.
    sources = np.zeros((len(counts), known.n_classes), np.float32)
    shares = walk.shares[known.nodes] * np.bincount(known.codes)[known.codes]
    np.add.at(sources, (known.nodes, known.codes), 1 / shares)
    spread = walk.diffuse(sources, 1 - (_SPREAD / steps) ** 2 / 2, steps, run)
    scores = softened(spread)
    beyond = np.flatnonzero(spread @ np.ones(known.n_classes, np.float32) <= 0)
    scores[beyond] = 0
    scores[beyond, nearest[beyond]] = 1
    return scores
