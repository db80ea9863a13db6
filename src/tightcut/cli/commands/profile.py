"""``tightcut profile``."""

import tightcut as tc
from tightcut.cli.inputs import GraphFile
from tightcut.cli.options import Search
from tightcut.cli.outputs import Outputs


def command(*, graph_file: GraphFile, search: Search, outputs: Outputs) -> None:
    """Find the best conductance at each cluster size."""
    outputs.check(graph_file.file)
    outputs.deliver(tc.community_profile(graph_file.read(), **search.arguments()))
