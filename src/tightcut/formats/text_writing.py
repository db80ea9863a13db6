"""The lines of a graph's GraphML, GEXF, GML, Pajek and Matrix Market files."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple
from xml.sax.saxutils import escape, quoteattr

import numpy as np
from numpy.typing import NDArray

from tightcut.arrays import Floats, Indices
from tightcut.errors import InputError
from tightcut.formats.name_comments import name_comments
from tightcut.graph.core import Graph

Attributes = Mapping[str, NDArray[Any]]

_NOT_IN_XML = "[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]"
_XML_TYPES = {"b": "boolean", "i": "long", "u": "long", "f": "double"}
_EDGES_AT_ONCE = 2**16


class Edges(NamedTuple):
    """Each edge once, self-loops included, with its ends as positions."""

    sources: Indices
    targets: Indices
    weights: Floats

    @classmethod
    def of(cls, graph: Graph) -> "Edges":
        """List a graph's edges, each from its lower end."""
        offsets, neighbors, weights = graph.adjacency
        rows = np.repeat(np.arange(graph.n_nodes, dtype=np.uint32), np.diff(offsets))
        upper, looped = rows < neighbors, np.flatnonzero(graph.loops)
        return cls(
            np.concatenate([rows[upper], looped]),
            np.concatenate([neighbors[upper], looped]),
            np.concatenate([weights[upper], graph.loops[looped]]),
        )

    @property
    def weighted(self) -> bool:
        """Whether some weight is not 1."""
        return bool((self.weights != 1).any())

    def triples(self) -> Iterator[tuple[int, int, float]]:
        """Yield the edges as plain numbers."""
        for start in range(0, len(self.weights), _EDGES_AT_ONCE):
            yield from zip(*(a[start : start + _EDGES_AT_ONCE].tolist() for a in self), strict=True)


def name_texts(graph: Graph, kind: str, forbidden: str) -> list[str]:
    """Return the names as text, if a file of this kind can hold them and tell them apart."""
    texts = list(map(str, graph.names.tolist()))
    for text in filter(re.compile(f"^$|{forbidden}").search, texts):
        raise InputError(f"{kind} cannot hold the name {text[:60]!r}; a .tcg file can")
    if len(set(texts)) < len(texts):
        raise InputError(f"two nodes' names are the same as text, which {kind} cannot tell apart")
    return texts


def graphml_lines(graph: Graph, attributes: Attributes) -> Iterator[str]:
    """Yield GraphML. A node's name is its id, and for Gephi and Cytoscape its label too."""
    texts, edges = name_texts(graph, "GraphML", _NOT_IN_XML), Edges.of(graph)
    columns = {"label": np.array(texts, object)} | _apart_from_label(attributes)
    yield '<?xml version="1.0" encoding="UTF-8"?>'
    yield '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">'
    for i, (title, values) in enumerate(columns.items()):
        kind = _XML_TYPES.get(values.dtype.kind, "string")
        yield f'<key id="d{i}" for="node" attr.name={quoteattr(title)} attr.type="{kind}"/>'
    if weighted := edges.weighted:
        yield '<key id="weight" for="edge" attr.name="weight" attr.type="double"/>'
    yield '<graph edgedefault="undirected">'
    ids, return_mark = list(map(quoteattr, texts)), {"\r": "&#13;"}
    for name, row in zip(ids, _xml_rows(columns, graph.n_nodes), strict=True):
        data = "".join(f'<data key="d{i}">{escape(text, return_mark)}</data>' for i, text in row)
        yield f"<node id={name}>{data}</node>"
    for u, v, weight in edges.triples():
        ending = f'><data key="weight">{weight!r}</data></edge>' if weighted else "/>"
        yield f"<edge source={ids[u]} target={ids[v]}{ending}"
    yield "</graph>\n</graphml>"


def gexf_lines(graph: Graph, attributes: Attributes) -> Iterator[str]:
    """Yield GEXF 1.2."""
    ids = list(map(quoteattr, name_texts(graph, "GEXF", _NOT_IN_XML)))
    columns = _apart_from_label(attributes)
    yield '<?xml version="1.0" encoding="UTF-8"?>'
    yield '<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2">'
    yield '<graph defaultedgetype="undirected" mode="static">\n<attributes class="node">'
    for i, (title, values) in enumerate(columns.items()):
        kind = _XML_TYPES.get(values.dtype.kind, "string")
        yield f'<attribute id="{i}" title={quoteattr(title)} type="{kind}"/>'
    yield "</attributes>\n<nodes>"
    for name, row in zip(ids, _xml_rows(columns, graph.n_nodes), strict=True):
        data = "".join(f'<attvalue for="{i}" value={quoteattr(text)}/>' for i, text in row)
        yield f"<node id={name} label={name}>{data and f'<attvalues>{data}</attvalues>'}</node>"
    yield "</nodes>\n<edges>"
    for i, (u, v, weight) in enumerate(Edges.of(graph).triples()):
        yield f'<edge id="{i}" source={ids[u]} target={ids[v]} weight="{weight!r}"/>'
    yield "</edges>\n</graph>\n</gexf>"


def gml_lines(graph: Graph, attributes: Attributes) -> Iterator[str]:
    """Yield GML, which is ASCII."""
    texts, edges = name_texts(graph, "GML", "[\ud800-\udfff]"), Edges.of(graph)
    columns = {"label": texts}
    for title, values in _apart_from_label(attributes).items():
        columns[re.sub(r"^(?![A-Za-z])|[^A-Za-z0-9_]", "x", title)] = values.tolist()
    yield "graph ["
    for u, row in enumerate(zip(*columns.values(), strict=True)):
        pairs = zip(columns, row, strict=True)
        data = " ".join(f"{key} {_gml_value(value)}" for key, value in pairs if value is not None)
        yield f"  node [ id {u} {data} ]"
    weighted = edges.weighted
    for u, v, weight in edges.triples():
        yield f"  edge [ source {u} target {v} {f'weight {_gml_value(weight)} ' * weighted}]"
    yield "]"


def pajek_lines(graph: Graph) -> Iterator[str]:
    """Yield a Pajek network."""
    texts = name_texts(graph, "Pajek", '["\x00-\x1f\ud800-\udfff]|\\\\$')
    yield f"*Vertices {graph.n_nodes}"
    yield from (f'{u} "{text}"' for u, text in enumerate(texts, 1))
    yield "*Edges"
    yield from (f"{u + 1} {v + 1} {weight!r}" for u, v, weight in Edges.of(graph).triples())


def matrix_market_lines(graph: Graph) -> Iterator[str]:
    """Yield the lower triangle in Matrix Market's coordinate format."""
    edges = Edges.of(graph)
    weighted = edges.weighted
    yield f"%%MatrixMarket matrix coordinate {'real' if weighted else 'pattern'} symmetric"
    yield from name_comments(graph)
    yield f"{graph.n_nodes} {graph.n_nodes} {len(edges.weights)}"
    for u, v, weight in edges.triples():
        yield f"{v + 1} {u + 1} {weight!r}" if weighted else f"{v + 1} {u + 1}"


def _apart_from_label(attributes: Attributes) -> dict[str, NDArray[Any]]:
    """Viewers, and our readers, take these titles for the node's own name."""
    return {
        f"node_{title}" if title.lower() in ("label", "name", "id") else title: values
        for title, values in attributes.items()
    }


def _xml_rows(columns: Attributes, n_nodes: int) -> Iterator[list[tuple[int, str]]]:
    lists = [values.tolist() for values in columns.values()]
    for u in range(n_nodes):
        yield [
            (i, _xml_value(values[u])) for i, values in enumerate(lists) if values[u] is not None
        ]


def _xml_value(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return re.sub(_NOT_IN_XML, "\ufffd", str(value))


def _gml_value(value: Any) -> str:
    if isinstance(value, float) and np.isfinite(value):
        return re.sub(r"^(-?\d+)e", r"\1.0e", repr(value))
    if isinstance(value, int) and abs(value) < 2**31:
        return str(int(value))
    return '"' + re.sub(r'[^ -~]|["&]', lambda found: f"&#{ord(found[0])};", str(value)) + '"'
