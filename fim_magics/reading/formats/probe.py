"""What a format is given to tell a file by, and what it gives back."""

import re
from dataclasses import dataclass, field
from functools import cached_property

from fim_magics.options.declarations import Options
from fim_magics.reading.blocks import Ready
from fim_magics.reading.files import File
from fim_magics.reading.tables import RowTable
from fim_magics.reading.text import LONGEST_LINE, Text
from fim_magics.runtime.run import Run

_HEAD_LINES = 60
_PREAMBLE = re.compile(rb"(?:\xef\xbb\xbf)?(?:[ \t]*+(?:[@%#][^\r\n]*+)?[\r\n]++)*+")
# Python's objects for a text take about this many times its size.
_PYTHON_SWELLING = 30


@dataclass(frozen=True)
class Probe:
    """A file about to be opened. Each look at it is taken once, and only if some format asks."""

    file: File
    options: Options
    run: Run

    @cached_property
    def first_bytes(self) -> bytes:
        with self.file.open() as opened:
            return opened.stream.read(8)

    @cached_property
    def text(self) -> Text:
        longest_line = min(max(self.run.memory // 128, 1 << 16), LONGEST_LINE)
        return Text(self.file, self.options.encoding, longest_line)

    @cached_property
    def head(self) -> tuple[str, bool]:
        """The first lines, and whether they are all."""
        return self.text.head(_HEAD_LINES, _PREAMBLE)

    def whole_text(self) -> str:
        return self.text.whole(self.run.free // _PYTHON_SWELLING)


@dataclass(frozen=True)
class Content:
    """What a file holds. `layout` and `names` are what the format itself declares."""

    data: RowTable | Ready
    text: Text | None = None
    layout: str | None = None
    names: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
