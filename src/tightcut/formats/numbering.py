"""Numbering the nodes that two columns of a file name, which is most of the work of loading it."""

import secrets
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tightcut.arrays import Indices, Labels
from tightcut.formats.cells import Cells, as_texts, plain_integers
from tightcut.graph.assembly import check_size
from tightcut.graph.memory import load_word, prefetch
from tightcut.graph.names import Names, make_names, number_names
from tightcut.jit import kernel, subroutine

Bytes = NDArray[np.uint8]
Words = NDArray[np.uint64]

_BATCH_ROWS = 2**16
_LOOKAHEAD = 256
_WORD = 8
_HALF, _LOW_HALF = np.uint64(32), np.uint64(2**32 - 1)
_ODD = np.uint64(0x9E3779B97F4A7C15)


class Texts(NamedTuple):
    """Text i is ``data[starts[i]:starts[i + 1]]``, and a word of padding follows the last."""

    starts: Indices
    data: Bytes


def number_ends(sources: Cells, targets: Cells, *, guarded: bool) -> tuple[Labels, Names]:
    """Return the sources' and the targets' positions as two rows, and the names.

    The names are sorted integers if all are written as plain ones, else text in order of first use.
    """
    check_size(0, len(sources))
    ends = np.empty((2, len(sources)), np.int32)
    if _read_small_integers(sources, targets, ends):
        positions, names = number_names(ends.ravel())
        return positions.reshape(2, -1), names
    distinct = _read_any(sources, targets, ends)
    integers = plain_integers(distinct)
    if integers is not None:
        renumbered, names = number_names(integers)
    elif guarded and pc.any(pc.starts_with(distinct, "'")).as_py():
        # A name that is guarded in one place and bare in another is still one name.
        renumbered, names = number_names(as_texts(distinct, guarded=True))
    else:
        return ends, make_names(as_texts(distinct))
    return renumbered.astype(np.int32)[ends], names


def _batches(sources: Cells, targets: Cells) -> Iterator[tuple[slice, Texts, Texts]]:
    start = 0
    for batch in pa.Table.from_arrays([sources, targets], ["", ""]).to_batches(_BATCH_ROWS):
        if len(batch):
            yield slice(start, start + len(batch)), _texts(batch[0]), _texts(batch[1])
        start += len(batch)


def _texts(cells: Cells) -> Texts:
    cells = cells.cast(pa.large_string())
    _, offsets, data = cells.buffers()
    starts = np.frombuffer(offsets, np.int64, len(cells) + 1, 8 * cells.offset)
    used = np.frombuffer(data or b"", np.uint8)[starts[0] : starts[-1]]
    return Texts(starts - starts[0], np.concatenate([used, np.zeros(_WORD, np.uint8)]))


def _read_small_integers(sources: Cells, targets: Cells, ends: Labels) -> bool:
    """Ids that lie close together need no hashing."""
    limit = min(max(4 * ends.size, 10**4), 10**8)
    return all(
        _parse_integers(first, ends[0, rows], limit)
        and _parse_integers(second, ends[1, rows], limit)
        for rows, first, second in _batches(sources, targets)
    )


def _read_any(sources: Cells, targets: Cells, ends: Labels) -> Cells:
    """Fill in a code for each end, and return the distinct texts."""
    known = Texts(np.zeros(1, np.int64), np.zeros(0, np.uint8))
    table, count = np.zeros(1, np.uint64), 0
    seed = np.uint64(secrets.randbits(64))  # the codes do not depend on it; only collisions do
    for rows, first, second in _batches(sources, targets):
        most = count + 2 * (rows.stop - rows.start)
        size = known.starts[count] + len(first.data) + len(second.data)
        known = Texts(_with_room(known.starts, most + 1), _with_room(known.data, size))
        if 2 * most > len(table):
            table = _rehashed(table, 1 << (2 * most).bit_length())
        count = _encode(first, second, ends[0, rows], ends[1, rows], table, known, count, seed)
        check_size(count, 0)
    buffers = [None, pa.py_buffer(known.starts), pa.py_buffer(known.data)]
    return pa.Array.from_buffers(pa.large_string(), count, buffers)


def _with_room(array: NDArray[Any], length: int) -> NDArray[Any]:
    if len(array) >= length:
        return array
    larger = np.zeros(2 * length, array.dtype)
    larger[: len(array)] = array
    return larger


@kernel
def _parse_integers(texts: Texts, values: Labels, limit: int) -> bool:
    """Fill in the values, unless one is not a plain integer from 0 to ``limit``."""
    starts, data = texts
    for i in range(len(values)):
        length = starts[i + 1] - starts[i]
        if not 0 < length <= _WORD or (length > 1 and data[starts[i]] == ord("0")):
            return False
        # All the digits are checked and combined at once, within one word.
        zeros, spare = np.uint64(0x3030303030303030), np.uint64(8 * (_WORD - length))
        digits = (load_word(data, starts[i]) ^ zeros) << spare
        if (digits | digits + np.uint64(0x7676767676767676)) & np.uint64(0x8080808080808080):
            return False
        pairs = digits * np.uint64(10 * 2**8 + 1) >> np.uint64(8) & np.uint64(0x00FF00FF00FF00FF)
        fours = pairs * np.uint64(100 * 2**16 + 1) >> np.uint64(16) & np.uint64(0x0000FFFF0000FFFF)
        values[i] = fours * np.uint64(10_000 * 2**32 + 1) >> _HALF
        if values[i] > limit:
            return False
    return True


@subroutine
def _word(data: Bytes, start: int, stop: int) -> np.uint64:
    """Return up to eight bytes of ``data[start:stop]``."""
    return load_word(data, start) << np.uint64(8 * max(_WORD - (stop - start), 0))


@subroutine
def _tag(texts: Texts, i: int, seed: np.uint64) -> np.uint64:
    """Return 32 bits of a text's hash."""
    start, stop = texts.starts[i], texts.starts[i + 1]
    mixed = seed + np.uint64(stop - start)
    for at in range(start, stop, _WORD):
        mixed = (mixed ^ _word(texts.data, at, stop)) * _ODD
        mixed ^= mixed >> _HALF
    return mixed * _ODD >> _HALF


@subroutine
def _are_equal(texts: Texts, i: int, known: Texts, code: int) -> bool:
    start, stop, other = texts.starts[i], texts.starts[i + 1], known.starts[code]
    shift, equal = other - start, known.starts[code + 1] - other == stop - start
    while equal and start < stop:
        equal = _word(texts.data, start, stop) == _word(known.data, start + shift, stop + shift)
        start += _WORD
    return equal


@subroutine
def _code(texts: Texts, i: int, tag: np.uint64, table: Words, known: Texts, count: int) -> int:
    """Return a text's code; a new text gets ``count``. An entry is a tag, then its code plus 1."""
    mask = np.uint64(len(table) - 1)
    slot = tag & mask
    while table[slot]:
        code: Any = np.int64(table[slot] & _LOW_HALF) - 1
        if table[slot] >> _HALF == tag and _are_equal(texts, i, known, code):
            return code
        slot = slot + np.uint64(1) & mask
    table[slot] = tag << _HALF | np.uint64(count + 1)
    end = known.starts[count]
    for at in range(texts.starts[i], texts.starts[i + 1]):
        known.data[end] = texts.data[at]
        end += 1
    known.starts[count + 1] = end
    return count


@kernel
def _encode(
    sources: Texts,
    targets: Texts,
    source_codes: Labels,
    target_codes: Labels,
    table: Words,
    known: Texts,
    count: int,
    seed: np.uint64,
) -> int:
    """Code each end, and return the number of known texts.

    A lookup is three dependent cache misses, so each is started early for a whole block of rows.
    """
    mask, tags = np.uint64(len(table) - 1), np.empty(2 * _LOOKAHEAD, np.uint64)
    likely = np.empty(2 * _LOOKAHEAD, np.uint32)
    for first in range(0, len(source_codes), _LOOKAHEAD):
        size = min(_LOOKAHEAD, len(source_codes) - first)
        for i in range(size):
            tags[2 * i], tags[2 * i + 1] = (
                _tag(sources, first + i, seed),
                _tag(targets, first + i, seed),
            )
            prefetch(table, tags[2 * i] & mask)
            prefetch(table, tags[2 * i + 1] & mask)
        for j in range(2 * size):
            slot = tags[j] & mask
            while table[slot] and table[slot] >> _HALF != tags[j]:
                slot = slot + np.uint64(1) & mask
            likely[j] = np.int64(table[slot] & _LOW_HALF) - 1 if table[slot] else 0
            prefetch(known.starts, likely[j])
            prefetch(known.starts, likely[j] + 1)
        for code in likely[: 2 * size]:
            prefetch(known.data, known.starts[code])
            prefetch(known.data, known.starts[code + 1] + _WORD)
        for i in range(size):
            source_codes[first + i] = _code(sources, first + i, tags[2 * i], table, known, count)
            count += source_codes[first + i] == count
            target_codes[first + i] = _code(
                targets, first + i, tags[2 * i + 1], table, known, count
            )
            count += target_codes[first + i] == count
    return count


@kernel
def _rehashed(table: Words, size: int) -> Words:
    larger, mask = np.zeros(size, np.uint64), np.uint64(size - 1)
    for entry in table:
        slot = entry >> _HALF & mask
        while entry and larger[slot]:
            slot = slot + np.uint64(1) & mask
        larger[slot] |= entry
    return larger
