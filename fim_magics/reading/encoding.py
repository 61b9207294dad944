"""Which encoding a text file has."""

import codecs
import re
from collections.abc import Iterable
from itertools import filterfalse

import pyarrow as pa

from fim_magics.errors import MiningError, brief

_SPELT = re.compile(rb"[\x80-\xff][A-Za-z\x80-\xff]|[A-Za-z][\x80-\xff]|\0")


def is_ascii_text(data: bytes) -> bool:
    """Such bytes mean the same in every encoding, so they neither need one nor show one."""
    return data.isascii() and b"\0" not in data


def is_utf8(data: bytes) -> bool:
    """Arrow checks this many times faster than Python decodes."""
    offsets = pa.array([0, len(data)], pa.int64()).buffers()[1]
    cell = pa.Array.from_buffers(pa.large_string(), 1, [None, offsets, pa.py_buffer(data)])
    try:
        cell.validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def detected(blocks: Iterable[bytes]) -> str | None:
    """The encoding of the first block that shows one; None for binary data."""
    import chardet

    sample = next(filter(None, map(_words_beyond_ascii, blocks)), b" ")
    eras = ~chardet.EncodingEra.MAINFRAME  # there, not even ASCII means the same
    name = chardet.detect(sample, encoding_era=eras, prefer_superset=True)["encoding"]
    return name and codec_name(name)


def _words_beyond_ascii(block: bytes) -> bytes:
    """Only these cells show a language. An export's numbers, dates and lone signs drown them."""
    lines = () if is_ascii_text(block) else filterfalse(is_ascii_text, block.split(b"\n"))
    cells = dict.fromkeys(re.split(rb"[,;\t]", b",".join(lines)))
    return b" ".join(filter(_SPELT.search, cells))


def codec_name(encoding: str) -> str:
    try:
        "".encode(encoding).decode(encoding)
        name = codecs.lookup(encoding).name
    except (LookupError, ValueError):
        raise MiningError(
            f"--encoding cannot be {brief(encoding)}. Give a name such as utf-8 or cp1252."
        ) from None
    return "utf-8" if name == "utf-8-sig" else name
