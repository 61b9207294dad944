"""A text file as blocks of UTF-8 that end where a row ends."""

import codecs
import re
from bisect import bisect_right
from collections.abc import Iterator
from copy import copy
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fim_magics.arrays import Array
from fim_magics.errors import MiningError, brief
from fim_magics.reading.encoding import codec_name, detected, is_ascii_text, is_utf8
from fim_magics.reading.files import File, joined_within
from fim_magics.reading.items import CELL_BORDER, one_byte
from fim_magics.reading.quotes import first_broken, last_row_end, quote_spans
from fim_magics.runtime.machine import format_bytes

LONGEST_LINE = 1 << 24
_NO_SPANS = np.empty(0, np.int64)


class TextBlock(NamedTuple):
    """Whole rows. `spans` holds the positions of each opening quote and its closing one."""

    data: bytes
    offset: int
    spans: Array
    last: bool


class Text:
    """The rows of a text file, from `start` to `end` or to the end of the file.

    Offsets count bytes of UTF-8, whatever the file's own encoding.
    """

    def __init__(self, file: File, encoding: str | None, longest_line: int = LONGEST_LINE) -> None:
        self.file = file
        self.encoding = encoding and codec_name(encoding)
        self.longest_line = longest_line
        self.start = 0
        self.end: int | None = None
        self.sep, self.quote = ",", ""
        self.row_starts: list[int] = []

    def size(self) -> int:
        return (self.end or self.file.size) - self.start

    def surveyed(self) -> tuple[str | None, list[int]]:
        """The encoding, and positions at which rows start. It takes a pass to be sure of them."""
        with self.file.open() as opened:
            blocks = () if opened.packed else self.blocks(max(self.size() >> 12, 1 << 12))
            starts = [block.offset for block in blocks]
        return self.encoding, starts

    def split(self, n: int) -> list["Text"]:
        """At most `n` ranges of whole lines. Only unpacked UTF-8 can be entered midway.

        Unless `row_starts` are known, a cut may fall inside quotes, or later text may be in
        another encoding. Reading such a range fails.
        """
        size, bounds = self.file.stored_size, {self.start}
        with self.file.open() as opened:
            if opened.packed or n == 1 or self.encoding not in (None, "utf-8"):
                return [self]
            for position in (self.start + (size - self.start) * at // n for at in range(1, n)):
                if self.row_starts:
                    bounds.add(self.row_starts[bisect_right(self.row_starts, position) - 1])
                    continue
                opened.stream.seek(position)
                if opened.stream.readline(self.longest_line).endswith(b"\n"):
                    bounds.add(opened.stream.tell())
        pieces = []
        for start, end in pairwise(sorted(bounds | {size})):
            # Workers must not each detect an encoding of their own.
            pieces.append(copy(self))
            pieces[-1].encoding, pieces[-1].start, pieces[-1].end = "utf-8", start, end
        return pieces or [self]

    def chunks(self, size: int) -> Iterator[bytes]:
        """The text, cut anywhere."""
        start, end = self.start, self.end
        with self.file.open() as opened:
            position = opened.stream.seek(start) if end is not None else 0
            for chunk in self._decoded(iter(lambda: opened.read(size), b""), position):
                before, position = position, position + len(chunk)
                if position > start:
                    yield chunk[max(start - before, 0) : None if end is None else end - before]
                if end is not None and position >= end:
                    return

    def _decoded(self, chunks: Iterator[bytes], position: int) -> Iterator[bytes]:
        decoder = None
        try:
            for chunk in chunks:
                if self.encoding or not is_ascii_text(chunk):
                    decoder = decoder or codecs.getincrementaldecoder(self._known_encoding())()
                    if self.encoding != "utf-8" or decoder.getstate()[0] or not is_utf8(chunk):
                        chunk = decoder.decode(chunk).encode()
                    if b"\0" in chunk:
                        raise self._binary()
                position += len(chunk)
                yield chunk
            if decoder:
                decoder.decode(b"", final=True)
        except UnicodeError as error:
            raise self._undecodable(error, position) from None

    def _known_encoding(self) -> str:
        if self.encoding is None:
            with self.file.open() as opened:  # blocks of one size, however the file is being read
                self.encoding = detected(iter(lambda: opened.read(1 << 20), b""))
        if self.encoding is None:
            raise self._binary()
        return self.encoding

    def _binary(self) -> MiningError:
        return MiningError(
            f"{self.file.name} holds binary data, not text. Give a CSV, text, Excel, Parquet, "
            "JSON or ARFF file; or name its encoding with --encoding."
        )

    def _undecodable(self, error: UnicodeError, position: int) -> MiningError:
        where = ""
        if isinstance(error, UnicodeDecodeError):
            line = self.line_at(position) + error.object.count(b"\n", 0, error.start)
            where = f" on line {line:,}: {brief(error.object[error.start :][:12])}"
        return MiningError(
            f"{self.file.name} is not valid {self.encoding}{where}. Name its encoding, as in "
            "--encoding cp1252, or save it as UTF-8."
        )

    def line_at(self, offset: int) -> int:
        """The number of the line at an offset. Only errors need it, so it reads the file anew."""
        feeds = returns = 0
        lenient = codecs.getincrementaldecoder(self.encoding or "utf-8")("replace")
        with self.file.open() as opened:
            while offset > 0 and (raw := opened.read(1 << 20)):
                chunk = lenient.decode(raw).encode(errors="replace")[:offset]
                feeds, returns = feeds + chunk.count(b"\n"), returns + chunk.count(b"\r")
                offset -= len(chunk)
        return 1 + (feeds or returns)

    def narrowed(self, data: bytes) -> bytes:
        """With each separator of several bytes made one, and padded so that offsets stay."""
        if one_byte(self.sep) == self.sep:
            return data
        wide = self.sep.encode()
        narrow = CELL_BORDER.encode().ljust(len(wide))
        if b'"' not in data:
            return data.replace(wide, narrow)
        quoted_or_sep = rb'((?:^|(?<=%s))"(?:[^"]|"")*+(?:"|\Z))|%s' % (2 * (re.escape(wide),))
        return re.sub(quoted_or_sep, lambda found: found[1] or narrow, data, flags=re.M)

    def blocks(self, size: int) -> Iterator[TextBlock]:
        chunks, start = self.chunks(size), self.start
        data, wanted = self.narrowed(next(chunks, b"")), 0
        for following in chunks:
            if len(data) >= wanted:
                spans = self._spans(data, start)
                cut = last_row_end(data, spans)
                if not cut and len(data) > self.longest_line:
                    raise (
                        self._unclosed(data, start, spans) if len(spans) % 2 else self._long(start)
                    )
                # Blank lines at the end stay with the last row, which may be a footer.
                if cut and (not following.isspace() or len(data) > 2 * size + (1 << 16)):
                    yield TextBlock(data[:cut], start, spans[: np.searchsorted(spans, cut)], False)
                    data, start = data[cut:], start + cut
                wanted = 0 if cut else min(2 * len(data), self.longest_line + 1)
            data = self.narrowed(data + following)
        spans = self._spans(data, start)
        if len(spans) % 2:
            raise self._unclosed(data, start, spans)
        yield TextBlock(data, start, spans, self.end in (None, self.file.stored_size))

    def _spans(self, data: bytes, offset: int) -> Array:
        sep, quote = one_byte(self.sep), self.quote
        if not quote or quote.encode() not in data:
            return _NO_SPANS
        spans = quote_spans(data, sep, quote)
        if (broken := first_broken(data, spans, sep)) is not None:
            raise self._unclosed(data, offset, spans[: broken + 1])
        return spans

    def _unclosed(self, data: bytes, offset: int, spans: Array) -> MiningError:
        opener = int(spans[-1])
        shown = data[opener : opener + 200].decode(errors="replace").splitlines()[0]
        return MiningError(
            f"The quote on line {self.line_at(offset + opener):,} of {self.file.name} is never "
            f"closed: {brief(shown)}. Close it, or remove it."
        )

    def _long(self, offset: int) -> MiningError:
        advice = "Raise --memory, or put" if self.longest_line < LONGEST_LINE else "Put"
        return MiningError(
            f"Line {self.line_at(offset):,} of {self.file.name} is longer than "
            f"{format_bytes(self.longest_line)}. {advice} each basket on a line of its own."
        )

    def tail(self) -> str:
        """The last few lines, roughly decoded; none if the file would have to be unpacked."""
        with self.file.open() as opened:
            if opened.packed or (self.encoding or "").startswith("utf-16"):
                return ""
            opened.stream.seek(max(self.file.stored_size - (1 << 13), 0))
            return opened.stream.read().decode(self.encoding or "utf-8", "replace")

    def first_lines(self, size: int) -> bytes:
        """Whole lines, of about so many bytes."""
        data = b""
        for chunk in self.chunks(size):
            if len(data := data + chunk) >= size:
                return data[: max(data.rfind(b"\n", 0, size), data.rfind(b"\r", 0, size)) + 1]
        return data

    def whole(self, most: int) -> str:
        """All the text, for a notation that cannot be read in pieces."""
        return joined_within(self.chunks(1 << 20), most, self.file.name).decode()

    def head(self, n_lines: int, preamble: re.Pattern[bytes]) -> tuple[str, bool]:
        """The first lines, `n_lines` or more of them past any preamble; and if that is all."""
        head = b""
        chunks = self.chunks(1 << 16)
        wanted = 1
        for chunk in chunks:
            head += chunk
            if len(head) < wanted:
                continue
            wanted = min(2 * len(head), len(head) + (1 << 20))
            skipped = found.end() if (found := preamble.match(head)) else 0
            lines = head.count(b"\n", skipped) or head.count(b"\r", skipped)
            if not lines and len(head) - skipped > self.longest_line:
                raise self._long(skipped)
            if lines >= n_lines or (lines and len(head) > skipped + (1 << 21)):
                if next(chunks, None) is None:
                    break
                return head[: max(head.rfind(b"\n"), head.rfind(b"\r")) + 1].decode(), False
            if skipped > 2 * LONGEST_LINE:
                raise MiningError(f"{self.file.name} holds no data in its first 32MB. Check it.")
        return head.decode(), True
