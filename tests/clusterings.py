"""Brute force over all clusterings of a small graph, and data with known clusters."""

import itertools

import numpy as np

import tightcut as tc


def all_labelings(n, k):
    """Every labelling that puts the first node in cluster 0; some leave a cluster empty."""
    return np.array(list(itertools.product([0], *[range(k)] * (n - 1))))


def values(graph, labelings, k, objective="normalized_cut", min_fraction=0.0):
    """The objective of each row, from the dense matrix; inf where a cluster is too small."""
    matrix, labelings = graph.to_scipy().toarray(), np.atleast_2d(labelings)
    by_volume = objective in ("conductance", "normalized_cut")
    measures = matrix.sum(axis=1) if by_volume else np.ones(len(matrix))
    masks = labelings == np.arange(k)[:, None, None]
    loads, cuts = masks @ measures, (masks @ matrix * ~masks).sum(axis=2)
    allowed = (loads > 0) & (loads >= min_fraction * measures.sum() * (1 - 1e-12))
    ratios = np.divide(cuts, loads, out=np.full(cuts.shape, np.inf), where=allowed)
    return ratios.max(axis=0) if objective in ("conductance", "cheeger") else ratios.sum(axis=0)


def meets(labelings, must_link=(), cannot_link=()):
    """Whether each row meets all the pairs."""
    labelings = np.atleast_2d(labelings)
    met = np.ones(len(labelings), bool)
    for pairs, same in ((must_link, True), (cannot_link, False)):
        for a, b in pairs:
            met &= (labelings[:, a] == labelings[:, b]) == same
    return met


def random_pairs(seed, n, count):
    """Must-links and twice as many cannot-links, which may well conflict."""
    rng = np.random.default_rng(seed)
    pairs = [tuple(rng.choice(n, 2, replace=False).tolist()) for _ in range(count)]
    return pairs[: count // 3], pairs[count // 3 :]


def true_pairs(seed, classes, count, noise=0.0):
    """Random pairs as the classes decide them, except for a share that is wrong."""
    rng = np.random.default_rng(seed)
    pairs = rng.integers(len(classes), size=(count, 2))
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    same = (classes[pairs[:, 0]] == classes[pairs[:, 1]]) ^ (rng.random(len(pairs)) < noise)
    return {"must_link": pairs[same], "cannot_link": pairs[~same]}


def blobs(sizes, distance, seed=0):
    """The neighbour graph of unit Gaussians that lie ``distance`` apart, and their numbers."""
    classes = np.repeat(np.arange(len(sizes)), sizes)
    points = np.random.default_rng(seed).normal(size=(len(classes), max(len(sizes), 3)))
    points[np.arange(len(classes)), classes] += distance / np.sqrt(2)
    return tc.knn_graph(points), classes
