"""GraphML and GEXF."""

from collections.abc import Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from tightcut.errors import InputError
from tightcut.formats.described import Description
from tightcut.formats.document import Document, library_errors
from tightcut.graph.core import Graph


def read_graphml(document: Document) -> Graph:
    """Read a GraphML file, with the nodes and edges of any nested graphs."""
    root = _parse(document, "graphml")
    if len(root.findall("graph")) > 1 or root.find(".//hyperedge") is not None:
        raise InputError("it holds several graphs or a hypergraph, and tightcut reads one graph")
    keys = root.findall("key")
    titles = {key.get("id"): key.get("attr.name") or key.get("id", "") for key in keys}
    defaults = {
        titles[key.get("id")]: key.findtext("default")
        for key in keys
        if key.get("for", "all") in ("edge", "all") and key.findtext("default")
    }

    def attributes(element: Element) -> dict[str, str]:
        return {
            titles.get(data.get("key"), data.get("key", "")): data.text
            for data in element.findall("data")
            if data.text
        }

    description = Description()
    for node, name in _nodes(root):
        known = {title.lower(): text for title, text in attributes(node).items()}
        drawn = node.findtext(".//NodeLabel")  # yEd's
        description.labels[name] = known.get("name") or known.get("label") or drawn
    for edge in root.iter("edge"):
        description.add_edge(edge.get("source"), edge.get("target"), defaults | attributes(edge))
    return description.to_graph(document)


def read_gexf(document: Document) -> Graph:
    """Read a GEXF file of any version. Of an attribute that changes in time, the last value."""
    root = _parse(document, "gexf")
    declared = root.findall(".//attributes[@class='edge']/attribute")
    titles = {entry.get("id"): entry.get("title") or entry.get("id", "") for entry in declared}
    titles = {key: "weight" if text.lower() == "weight" else text for key, text in titles.items()}
    defaults = {
        titles[e.get("id")]: e.findtext("default") for e in declared if e.findtext("default")
    }
    description = Description({name: node.get("label") for node, name in _nodes(root)})
    for edge in root.iter("edge"):
        attributes = defaults | {key: text for key, text in edge.items() if key == "weight"}
        for entry in edge.iter("attvalue"):
            key = entry.get("for") or entry.get("id", "")
            attributes[titles.get(key, key)] = entry.get("value")
        description.add_edge(edge.get("source"), edge.get("target"), attributes)
    if root.find("graph[@mode='dynamic']") is not None:
        document.notes.append("the graph changes in time; every edge is kept, at its last weight")
    return description.to_graph(document)


def _parse(document: Document, tag: str) -> Element:
    """Return the root, with namespaces dropped from the tags, since versions differ in them."""
    # Without a declared encoding XML is UTF-8 or UTF-16, but editors save it in others too.
    declared = (
        b"encoding" in document.data[:100].partition(b"?>")[0] and b"?>" in document.data[:100]
    )
    if b"<!ENTITY" in document.data.replace(b"\0", b""):
        raise InputError("it defines XML entities, which tightcut does not expand")
    with library_errors("XML"):
        trusted = declared and not document.options.encoding
        root = ElementTree.fromstring(document.data if trusted else document.text.decode().lstrip())
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    if root.tag != tag:
        raise InputError(f"its root element is <{root.tag[:40]}>, not <{tag}>")
    return root


def _nodes(root: Element) -> Iterator[tuple[Element, str]]:
    for count, node in enumerate(root.iter("node"), 1):
        if "id" not in node.attrib:
            raise InputError(f"node {count} has no id")
        yield node, node.attrib["id"]
