"""What GraphML, GEXF, GML and Pajek files share: nodes with labels, edges with attributes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tightcut.arrays import Floats
from tightcut.errors import InputError
from tightcut.formats.cells import check_weights
from tightcut.formats.document import Document
from tightcut.graph.assembly import assemble_edges
from tightcut.graph.columns import is_number, titled_weight, wants_no_weight, words
from tightcut.graph.core import Graph
from tightcut.graph.names import Names, make_names

_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,18}")


@dataclass
class Description:
    """The nodes and edges that a file lists, gathered as it is parsed."""

    labels: dict[str, str | None] = field(default_factory=dict)
    ends: list[str] = field(default_factory=list)
    attributes: list[dict[str, Any]] = field(default_factory=list)

    def add_edge(self, source: str | None, target: str | None, attributes: dict[str, Any]) -> None:
        """Add an edge between the nodes with these ids."""
        if source is None or target is None:
            raise InputError(f"edge {len(self.attributes) + 1} lacks a source or a target")
        self.ends += source, target
        self.attributes.append(attributes)

    def to_graph(self, document: Document) -> Graph:
        """Return the graph, with the weights of the attribute that the user or its title picks."""
        labels = self.labels | {end: None for end in self.ends if end not in self.labels}
        position = {node: i for i, node in enumerate(labels)}
        ends = np.array([position[end] for end in self.ends], np.int64)
        names = choose_names(list(labels), list(labels.values()), document.notes)
        weights = self._weights(document)
        parts = assemble_edges(ends[0::2], ends[1::2], weights, names, document.options.symmetrize)
        return Graph.from_assembled(parts)

    def _where(self, edge: int) -> str:
        return f"the edge from {self.ends[2 * edge]!r} to {self.ends[2 * edge + 1]!r}"

    def _weights(self, document: Document) -> Floats | None:
        title = self._weight_title(document)
        if title is None:
            return None
        weights = np.ones(len(self.attributes))
        for edge, attributes in enumerate(self.attributes):
            try:
                weights[edge] = float(attributes.get(title, 1.0))
            except (TypeError, ValueError, OverflowError):
                found = str(attributes[title])[:60]
                raise InputError(f"{self._where(edge)}: its {title} is {found!r}") from None
        return check_weights(weights, self._where)

    def _weight_title(self, document: Document) -> str | None:
        wanted = document.options.weight
        if wants_no_weight(wanted):
            return None
        examples = {title: value for edge in self.attributes for title, value in edge.items()}
        titles = list(examples)
        if wanted is not None:
            for title in sorted(titles, key=lambda title: title != wanted):
                if words(title) == words(wanted):
                    return title
            raise InputError(f"no edge has the attribute {wanted!r}, only {titles[:20]}")
        numeric = [t for t in titles if is_number(str(examples[t]).strip()) or t == "weight"]
        chosen = titled_weight(numeric, range(len(numeric)))
        if chosen is None and numeric:
            listed = ", ".join(map(repr, numeric[:5]))
            document.notes.append(f"edges have no weights; --weight can take them from {listed}")
        return None if chosen is None else numeric[chosen]


def choose_names(ids: Sequence[str], labels: Sequence[str | None], notes: list[str]) -> Names:
    """Name the nodes by their labels if those tell them apart, else by their ids."""
    texts = [label or node for node, label in zip(ids, labels, strict=True)]
    if len(set(texts)) < len(texts):
        notes.append("some nodes share a label, so nodes are named by their ids")
        texts = list(ids)
    return names_from_texts(texts)


def names_from_texts(texts: Sequence[str]) -> Names:
    """Return distinct names: integers if all are written as plain ones."""
    plain = all(_PLAIN_INTEGER.fullmatch(text) and abs(int(text)) < 2**63 for text in texts)
    return make_names(np.array(list(map(int, texts)), np.int64) if plain else texts)
