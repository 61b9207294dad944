"""Pair the quotes of delimited text. Arrow reads on past an unclosed one without a word."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fim_magics.arrays import Array
from fim_magics.compiler.intrinsics import unsigned, word_at, wrapped
from fim_magics.compiler.kernels import kernel
from fim_magics.reading.arrow_text import numbers

_ONES = 0x0101010101010101
_LOW_BITS = 0x7F7F7F7F7F7F7F7F


def quote_spans(data: bytes, sep: str, quote: str) -> Array:
    """The position of each opening quote and its closing one. The last may have none."""
    view, room = np.frombuffer(data, np.uint8), 1 << 14
    while True:
        spans = np.empty(room, np.int64)
        found = _pair_quotes(view, ord(quote), ord(sep), spans)
        if found < room:
            return spans[:found]
        room = max(int(1.2 * room * len(data) / (spans[-1] + 1)), 2 * room)


def first_broken(data: bytes, spans: Array, sep: str) -> int | None:
    """A quote that was never closed takes the opening quote of a later line for its end."""
    closers = spans[1::2]
    after = np.frombuffer(data, np.uint8).take(closers + 1, mode="clip")
    ending = re.compile(rb"[ \t]*(?:[\r\n%s]|\Z)" % re.escape(sep.encode()))
    for at in 2 * np.flatnonzero((after != ord(sep)) & (after != 10) & (after != 13)):
        opener, closer = spans[at : at + 2]
        if re.search(b"[\r\n]", data[opener:closer]) and not ending.match(data, closer + 1):
            return int(at)
    return None


def cells_of_several_lines(
    data: bytes, spans: Array, sep: str, width: int
) -> list[tuple[int, str]]:
    """The start and text of each quoted cell with a line break, and as many separators as a row."""
    buffers = [None, pa.py_buffer(spans.astype(np.int32)), pa.py_buffer(data)]
    stretches = pa.Array.from_buffers(pa.binary(), len(spans) - 1, buffers)
    quoted = stretches.take(np.arange(0, len(stretches), 2))
    if b"\n" not in quoted.buffers()[2].to_pybytes():
        return []
    is_wide = numbers(pc.count_substring(quoted, sep)) >= max(width - 1, 1)
    found = np.flatnonzero(is_wide & numbers(pc.match_substring(quoted, "\n")))
    return [(int(spans[2 * at]), quoted[at].as_py()[1:].decode()) for at in found]


def last_row_end(data: bytes, spans: Array) -> int:
    """The position after the last line break outside quotes; 0 if there is none."""
    limit = len(data)
    while True:
        feed = data.rfind(b"\n", 0, limit)
        end = max(feed, data.rfind(b"\r", feed + 1, limit))
        inside = int(np.searchsorted(spans, end))
        if end < 0 or inside % 2 == 0:
            return end + 1
        limit = int(spans[inside - 1])


@kernel
def _pair_quotes(data: Array, quote: int, sep: int, spans: Array) -> int:
    found = 0
    at = 0
    while at < len(data) and found < len(spans):
        while at + 8 < len(data):  # skip eight bytes at a time while none is a quote
            unlike = word_at(data, at) ^ (quote * _ONES)
            if ~wrapped(((unlike & _LOW_BITS) + _LOW_BITS) | unlike | _LOW_BITS):
                break
            at += 8
        while at + 1 < len(data) and data[unsigned(at)] != quote:
            at += 1
        if data[unsigned(at)] != quote:
            break
        if found % 2:
            counts = at + 1 == len(data) or data[unsigned(at + 1)] != quote
            at += not counts  # a doubled quote is text
        else:
            before = at - 1
            while before >= 0 and sep != 32 and data[unsigned(before)] == 32:
                before -= 1
            last = data[unsigned(before)] if before >= 0 else 10
            counts = last == sep or last == 10 or last == 13 or (last == 9 and sep == 32)
        spans[unsigned(found)] = at
        found += counts
        at += 1
    return found
