"""What every kind of table offers: a preview, and its rows in blocks."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

from fim_magics.errors import MiningError
from fim_magics.options.declarations import READING, SHAPING, Options, flag_of
from fim_magics.reading.grids import Grid
from fim_magics.reading.infer.preview import Preview
from fim_magics.reading.notes import Tally

COLUMN_OPTIONS = frozenset({"basket", "item", "columns", "where", "customer"})


class Wanted(NamedTuple):
    """The columns to read. `wide` if the items are spread over many; `ragged` if over any."""

    columns: tuple[int, ...]
    wide: bool = False
    ragged: bool = False


class RowTable(Protocol):
    name: str
    preview: Preview

    @property
    def labels(self) -> Sequence[Any]:
        """Each column's name; from a frame, as the Python object that it is there."""

    @property
    def notes(self) -> tuple[str, ...]: ...

    def n_rows(self) -> int:
        """About how many rows it has."""

    def blocks(self, size: int, wanted: Wanted) -> Iterator[Any]:
        """The rows, about `size` bytes at a time, with as little work done as can be."""

    def grid(self, block: Any, wanted: Wanted) -> tuple[Grid, Tally]:
        """A block's cells. Threads may call this side by side."""

    def split(self, n: int) -> Sequence["RowTable"]:
        """At most `n` tables that have each row once between them."""


def needs_table(options: Options, layout: str) -> bool:
    """Whether the options name columns, or ask for another layout than this."""
    return options.layout not in (None, layout) or bool(
        COLUMN_OPTIONS & options.given(READING).keys()
    )


def refuse_options(options: Options, names: Iterable[str], source: str) -> None:
    given = options.given(READING, SHAPING)
    for name in names:
        if name in given:
            flag = flag_of("no_header" if name == "header" and not options.header else name)
            raise MiningError(f"{flag} has no meaning for {source}. Remove it.")


def refuse_table_options(options: Options, layout: str, source: str) -> None:
    other_layout = ["layout"] * (options.layout != layout)
    refuse_options(options, [*sorted(COLUMN_OPTIONS), *other_layout], source)
