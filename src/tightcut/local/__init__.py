"""Clusters around seeds: the patch of the graph that a query sees, and the searches on it."""
