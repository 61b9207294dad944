"""A file about to be opened, and what a format makes of it."""

import re
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from fim_magics.reading.blocks import Ready
from fim_magics.reading.files import File
from fim_magics.reading.tables import RowTable
from fim_magics.reading.text import LONGEST_LINE, Text
from fim_magics.runtime.run import Run

Found = TypeVar("Found")

HEAD_LINES = 60
_PREAMBLE = re.compile(rb"(?:\xef\xbb\xbf)?(?:[ \t]*+(?:[@%#][^\r\n]*+)?[\r\n]++)*+")
# Python's objects for a text take about this many times its size.
_PYTHON_SWELLING = 30


@dataclass(frozen=True)
class Probe:
    """Each look at the file is taken once, however many readings are tried."""

    file: File
    encoding: str | None
    run: Run
    _found: dict[Hashable, Any] = field(default_factory=dict)

    def remembered(self, key: Hashable, look: Callable[[], Found]) -> Found:
        if key not in self._found:
            self._found[key] = look()
        found: Found = self._found[key]
        return found

    @cached_property
    def first_bytes(self) -> bytes:
        with self.file.open() as opened:
            return opened.stream.read(8)

    @cached_property
    def text(self) -> Text:
        """A table that reads from it takes a copy."""
        longest_line = min(max(self.run.memory // 128, 1 << 16), LONGEST_LINE)
        return Text(self.file, self.encoding, longest_line)

    def head(self, more_lines: int = 0) -> tuple[str, bool]:
        """The first lines, and whether they are all."""
        n_lines = HEAD_LINES * (1 + (more_lines + HEAD_LINES // 2) // HEAD_LINES)
        return self.remembered(n_lines, lambda: self.text.head(n_lines, _PREAMBLE))

    def whole_text(self) -> str:
        return self.text.whole(self.run.free // _PYTHON_SWELLING)

    def of_text(self, text: str, name: str = "") -> "Probe":
        """A probe of some text that was made from this file."""
        return Probe(File(name or self.file.name, content=text.encode()), "utf-8", self.run)


@dataclass(frozen=True)
class Content:
    """What a file holds. `names` are those that it declares for its items."""

    data: RowTable | Ready
    text: Text | None = None
    names: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
