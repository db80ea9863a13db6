"""Clustering: k parts, each with little cut for its volume or size."""

from typing import Any

import numpy as np

from tightcut.checks import Effort, check_choice, check_effort, check_integer, check_number
from tightcut.errors import InputError
from tightcut.graph.core import Graph, as_graph
from tightcut.multilevel.clustering import least_clusters, usable_clusters
from tightcut.multilevel.goal import Goal
from tightcut.multilevel.level import make_level, restrict
from tightcut.runtime import Progress, Run
from tightcut.sets.balances import OBJECTIVES, ROUNDING
from tightcut.sets.partition import Partition


def cluster(
    graph: Any,
    n_clusters: int,
    objective: str = "normalized_cut",
    *,
    min_fraction: float | str = "auto",
    effort: Effort = "default",
    time_limit: float | None = None,
    random_state: int | None = 0,
    n_jobs: int | None = -1,
    progress: Progress = False,
) -> Partition:
    """Divide a graph into ``n_clusters`` non-empty clusters that are loosely tied to each other.

    >>> triangles = Graph.from_edges("abcdefc", "bcaefdd")
    >>> cluster(triangles, 2).sizes.tolist()
    [3, 3]
    """
    graph = as_graph(graph)
    if graph.n_nodes == 0:
        raise InputError("the graph has no nodes")
    k = check_integer("n_clusters", n_clusters, 1, graph.n_nodes)
    balance = OBJECTIVES[check_choice("objective", objective, OBJECTIVES)]
    check_effort(effort)
    share = (
        0.3 / k if min_fraction == "auto" else check_number("min_fraction", min_fraction, 0, 1 / k)
    )
    level = make_level(graph.adjacency, balance.measures(graph))
    labels, nodes = np.zeros(graph.n_nodes, np.int32), np.flatnonzero(graph.volumes)
    if len(nodes) < k:
        level, nodes = level._replace(sizes=np.ones(graph.n_nodes)), np.arange(graph.n_nodes)
    if len(nodes) < graph.n_nodes:
        level = restrict(level, nodes)
    least = share * level.sizes.sum() * (1 - ROUNDING)
    with Run(n_jobs, progress, time_limit, random_state) as run:
        if k > 1:
            goal = Goal(balance.shape, np.full(k, least), np.full(k, np.inf))
            labels[nodes] = usable_clusters(level,balance.shape,k,effort,run) if min_fraction=='auto' else least_clusters(level, goal, effort, run)
    return Partition(graph, labels, k, objective)
