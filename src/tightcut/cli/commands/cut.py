"""``tightcut cut``."""

from typing import Annotated

from typer import Option

import tightcut as tc
from tightcut.cli.inputs import GraphFile
from tightcut.cli.options import Objective, Search
from tightcut.cli.outputs import Outputs, note


def command(
    *,
    graph_file: GraphFile,
    objective: Objective = "conductance",
    min_fraction: Annotated[float, Option(help="The least share that each side holds.")] = 0.0,
    search: Search,
    outputs: Outputs,
) -> None:
    """Find the best cut of a graph."""
    outputs.check(graph_file.file)
    graph = graph_file.read()
    cut = tc.best_cut(graph, objective, min_fraction=min_fraction, **search.arguments())
    if cut.weight == 0:
        note("the graph is disconnected; --largest-component cuts its main part instead")
    outputs.deliver(cut)
