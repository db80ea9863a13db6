"""Few labels: ``classify`` beside graphlearning's Poisson learning and Poisson MBO."""

import graphlearning
import numpy as np
import pandas as pd
from scipy import sparse

import tightcut as tc
from benchmarks.harness import load_matrix, timed
from benchmarks.point_sets import load_points

GRAPHS = ["usps", "pendigits", "mnist"]
DRAWS, LARGE_DRAWS = 10, 3


def run(data, only):
    equal = {name: _labelled_graph(data, name) for name in only or GRAPHS}
    unequal = {name: _thinned_graph(data, name) for name in only or GRAPHS if name in GRAPHS}
    for count in (1, 5):
        title = f"Labels a class: {count}"
        _report(f"{title}, beside Poisson (targets: +2 points, 2x)", equal, count, _poisson)
        _report(f"{title}, odd classes cut to a tenth (target: +0)", unequal, count, _poisson)
    _report("One label and the sizes, beside Poisson MBO (targets: +0, 10x)", equal, 1, _mbo)


def _labelled_graph(data, name):
    return load_matrix(data, name), np.loadtxt(data / "graphs" / f"{name}.labels", int)


def _thinned_graph(data, name):
    points, classes = load_points(data, name)
    kept = (classes % 2 == 0) | (np.random.default_rng(0).random(len(classes)) < 0.1)
    graph = tc.knn_graph(points[kept]).largest_component()
    return sparse.csr_matrix(graph.to_scipy()), classes[kept][graph.names].astype(int)


def _poisson(matrix, classes):
    """Return the peer, and the options that are ours for the same job."""
    return lambda *labels: graphlearning.ssl.poisson(matrix).fit_predict(*labels), {}


def _mbo(matrix, classes):
    shares = np.bincount(classes) / len(classes)
    options = {"effort": "best", "class_sizes": dict(enumerate(shares))}
    return lambda *labels: graphlearning.ssl.poisson_mbo(matrix, shares).fit_predict(
        *labels
    ), options


def _report(title, graphs, count, contest):
    rows = {name: _compare(*graph, count, contest) for name, graph in graphs.items()}
    table = pd.DataFrame(rows).T
    table.loc["mean"] = table.mean()
    print(f"\n{title}\n{table.to_string(float_format='{:.4g}'.format)}", flush=True)


def _compare(matrix, classes, count, contest):
    graph, (peer, options), trials = tc.Graph(matrix), contest(matrix, classes), []
    for seed in range(DRAWS if len(classes) < 20_000 else LARGE_DRAWS):
        rng = np.random.default_rng(seed)
        members = (np.flatnonzero(classes == c) for c in np.unique(classes))
        nodes = np.concatenate([rng.choice(each, count, replace=False) for each in members])
        labels = dict(zip(nodes, classes[nodes], strict=True))
        if seed == 0:
            tc.classify(graph, labels, **options)  # loads the kernels
        ours, our_time = timed(tc.classify, graph, labels, n_jobs=1, repeats=1, **options)
        theirs, their_time = timed(peer, nodes, classes[nodes], repeats=1)
        right = 100 * (ours.labels == classes).mean(), 100 * (theirs == classes).mean()
        trials.append((*right, our_time, their_time))
    ours, theirs, our_time, their_time = np.mean(trials, axis=0)
    accuracy = {"ours %": ours, "peer %": theirs, "gain": ours - theirs}
    return accuracy | {"ours s": our_time, "peer s": their_time, "speed-up": their_time / our_time}
