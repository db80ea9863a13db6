"""Telling a file's format from its content; the extension only breaks ties."""

import re

from tightcut.errors import InputError
from tightcut.formats.document import Document
from tightcut.formats.number_lines import is_count

_HEAD_BYTES = 2**18
_METIS_SUFFIXES = (".graph", ".mgraph", ".metis", ".chaco")
_SIGNATURES = {
    "mtx": r"(?i)%+ *MatrixMarket",
    "pajek": r"(?i)(?:%.*+\s*+)*+\*(?:vertices|network)\b",
    "dimacs": r"(?:(?:c\b|[%#]).*+\s*+)*+p[ \t]+[A-Za-z]+[ \t]+\d+[ \t]+\d+[ \t]*(?:\n|$)",
    "gml": r'(?:#.*+\s*+|(?!graph\b)\w++\s++(?:"[^"]*+"|[\d.]++)\s*+){0,1000}+graph\s*+\[',
}


def recognize(document: Document) -> str:
    """Return the name of the document's format. What is nothing else is a list of edges."""
    if binary := document.binary_format():
        return binary
    if document.suffix == ".tcg" and b"\0" in document.data[:1000]:
        return "tcg"
    # An XML file may declare an encoding of its own, so its tags are looked for undecoded.
    raw = document.data[:_HEAD_BYTES].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    if root := raw.startswith(b"<") and re.search(rb"<(?:\w+:)?(graphml|gexf)[\s/>]", raw):
        return root[1].decode()
    if re.match(rb'(?i)<\?xml|<!doctype|<html[\s>]|\{\s*"|\[\s*[{[]', raw):
        raise InputError("it is XML, HTML or JSON, of no graph format that tightcut reads")
    head = document.text[:_HEAD_BYTES].decode(errors="ignore").lstrip()
    for name, signature in _SIGNATURES.items():
        if re.match(signature, head):
            return name
    return _counted_format(document)


def _counted_format(document: Document) -> str:
    """METIS, SMAT and bannerless Matrix Market files start with counts that the rest must fit."""
    comments = re.match(rb"(?:\s*+%.*+)*+", document.text)  # there may be one for every node
    start = comments.end() if comments else 0
    lines = document.text[start : start + _HEAD_BYTES].decode(errors="ignore").split("\n")
    lines = lines[:-1] if len(document.text) > start + _HEAD_BYTES and len(lines) > 2 else lines
    rows = [line.split() for line in lines[:2000] if not line.lstrip().startswith("%")]
    header, *body = [row for row in rows if row] or [[]]
    if not (2 <= len(header) <= 4 and all(map(is_count, header))):
        return "edges"
    n, widths = int(header[0]), {len(row) for row in body}
    ids = [int(word) for row in body for word in row[:2] if is_count(word)]
    numbered = len(ids) == sum(len(row[:2]) for row in body)
    ids_fit = numbered and max(ids, default=0) <= n
    if len(header) == 3 and header[0] == header[1] and ids_fit and widths <= {2, 3}:
        by_suffix = {".mtx": "mtx", ".smat": "smat"}.get(document.suffix)
        promised = int(header[2])
        if (by_suffix or promised > 3) and promised >= _count_lines(document, filled=True) - 1:
            if by_suffix:
                return by_suffix
            if promised == _count_lines(document, filled=True) - 1:
                return "smat" if 0 in ids else "mtx"
    if (
        document.suffix == ".mtx"
        and len(header) == 3
        and int(header[2]) == (_count_lines(document, filled=True) - 1)
    ):
        return "mtx"
    ragged = bool(widths - {len(header)})
    if not numbered or not (ragged or document.suffix in _METIS_SUFFIXES):
        return "edges"
    most, least = (_count_lines(document, filled=filled) - 1 for filled in (False, True))
    if document.suffix in _METIS_SUFFIXES:
        return (
            "metis" if ragged or least == n or (ids_fit and least < n and 0 not in ids) else "edges"
        )
    return "metis" if least <= n <= most else "edges"


def _count_lines(document: Document, *, filled: bool) -> int:
    """Count the lines that are no comments, and if ``filled``, not empty either."""
    text = b"\n" + document.text.removesuffix(b"\n")
    dropped = rb"\n[ \t]*+(?:%|(?=\n)|\Z)" if filled else rb"\n[ \t]*+%"
    return text.count(b"\n") - len(re.findall(dropped, text))
