"""GML, the Graph Modelling Language."""

import re

from tightcut.formats.described import Description
from tightcut.formats.document import Document, library_errors
from tightcut.graph.core import Graph


def read_gml(document: Document) -> Graph:
    """Read a GML file, whether or not it admits to repeating edges."""
    import networkx as nx

    with library_errors("GML"):
        parsed = nx.parse_gml(_for_networkx(document.text.decode()).split("\n"), label=None)
    description = Description()
    for node, attributes in parsed.nodes(data=True):
        label = attributes.get("label", attributes.get("name"))
        description.labels[str(node)] = None if label is None else str(label)
    for source, target, attributes in parsed.edges(data=True):
        description.add_edge(str(source), str(target), attributes)
    return description.to_graph(document)


def _for_networkx(text: str) -> str:
    """Declare a multigraph, and put each string on one line, keeping the lines' numbers."""

    def rewrite(found: re.Match[str]) -> str:
        if found["string"]:
            return found[0].replace("\n", " ") + "\n" * found[0].count("\n")
        if found["exponent"]:  # networkx would read 1e-05 as 1 and a stray key
            return f"{found['whole']}.0{found['exponent']}"
        return f"{found[0]} multigraph 1 " if found["graph"] else ""

    return re.sub(
        r'(?P<string>"[^"]*")|#[^\n]*|(?P<graph>\bgraph\s*+\[)|\bmultigraph\s++\d'
        r"|(?<![\w.])(?P<whole>\d++)(?P<exponent>[eE][-+]?\d+)",
        rewrite,
        text,
    )
