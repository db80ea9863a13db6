"""The minimum cut and the descent on sets, against enumeration."""

import numpy as np
import pytest

from tests.gallery import all_sets, random_graph
from tightcut.flow.descent import descend
from tightcut.flow.mincut import cut_weight, minimum_cut, region_network, smallest_source_side

REGION = np.array([7, 0, 3, 1, 9, 4, 8, 5])
SUBSETS = np.vstack([np.zeros((1, 8), bool), all_sets(8), np.ones((1, 8), bool)])


def cuts_of(graph, subsets):
    masks = np.zeros((len(subsets), graph.n_nodes), bool)
    masks[:, REGION] = subsets
    return ((masks @ graph.to_scipy().toarray()) * ~masks).sum(axis=1)


@pytest.mark.parametrize("weighted", [False, True])
def test_both_extreme_sides_are_minimum_cuts_also_from_a_warm_start(weighted):
    for seed in range(100):
        graph = random_graph(seed, weighted=weighted)
        network, supply = region_network(graph, REGION), np.zeros(8)
        for change in np.random.default_rng(seed).integers(-2, 5, (3, 8)):
            supply += change
            network.excess[:] += change
            costs = cuts_of(graph, SUBSETS) - SUBSETS @ supply
            optima = SUBSETS[costs < costs.min() + 1e-9]
            largest = minimum_cut(network)
            assert np.array_equal(largest, optima.any(axis=0))
            assert np.array_equal(smallest_source_side(network), optima.all(axis=0))
            assert cut_weight(network, largest) == pytest.approx(cuts_of(graph, largest[None])[0])


@pytest.mark.parametrize("pinned", [False, True])
def test_the_descent_finds_the_best_subset(pinned):
    for seed in range(100):
        graph = random_graph(seed, n=14, density=0.1)
        network, volumes = region_network(graph, REGION), graph.volumes[REGION]
        subsets = SUBSETS[SUBSETS[:, 0]] if pinned else SUBSETS[1:]
        if pinned:
            network.excess[0] = np.inf
        best, ratio = descend(network, volumes, 2.0)
        assert ratio == pytest.approx((cuts_of(graph, subsets) / (subsets @ volumes)).min())
        assert ratio == pytest.approx(cuts_of(graph, best[None])[0] / volumes[best].sum())
