"""The immutable graph, its node names, and the ways to build and store one."""
