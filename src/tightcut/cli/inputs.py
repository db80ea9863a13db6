"""The graph file that a subcommand reads."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import tightcut as tc
from tightcut.cli.outputs import note


@dataclass(frozen=True)
class GraphFile:
    """A file and the options that settle how to read it."""

    file: Annotated[Path, Argument(help="The graph file, or - for standard input.")]
    format: Annotated[str | None, Option(help="The file's format, if it is not recognised.")] = None
    source: Annotated[str | None, Option(help="The column of source nodes.")] = None
    target: Annotated[str | None, Option(help="The column of target nodes.")] = None
    weight: Annotated[str | None, Option(help="The column of weights.")] = None
    largest_component: Annotated[
        bool, Option("--largest-component", help="Keep only the largest connected component.")
    ] = False

    def read(self) -> "tc.Graph":
        """Read the graph, and note what was merged on the way."""
        graph = tc.read_graph(
            self.file,
            format=self.format,
            source=self.source,
            target=self.target,
            weight=self.weight,
        )
        for text in graph.notes:
            note(text)
        return graph.largest_component() if self.largest_component else graph
