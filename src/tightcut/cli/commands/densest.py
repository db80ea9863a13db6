"""``tightcut densest``."""

from pathlib import Path
from typing import Annotated

from typer import Option

import tightcut as tc
from tightcut.cli.inputs import GraphFile
from tightcut.cli.named_nodes import named_nodes
from tightcut.cli.options import Search
from tightcut.cli.outputs import Outputs


def command(
    *,
    graph_file: GraphFile,
    seed: Annotated[
        list[str] | None, Option("--seed", "-s", help="A node to include; may repeat.")
    ] = None,
    seeds: Annotated[Path | None, Option(help="A file that lists such nodes.")] = None,
    min_size: Annotated[int, Option(help="The fewest nodes in the set.")] = 1,
    max_size: Annotated[int | None, Option(help="The most nodes in the set.")] = None,
    search: Search,
    outputs: Outputs,
) -> None:
    """Find the set of nodes with the most edge weight per node."""
    outputs.check(graph_file.file, seeds)
    graph = graph_file.read()
    nodes = named_nodes(graph, seed, seeds)
    options = {"min_size": min_size, "max_size": max_size, **search.arguments()}
    outputs.deliver(tc.densest_subgraph(graph, nodes, **options))
