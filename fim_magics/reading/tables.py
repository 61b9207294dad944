"""What every kind of table offers: a preview, and its rows in blocks."""

from collections.abc import Iterator, Sequence
from copy import copy
from typing import Any, NamedTuple, Protocol

from fim_magics.data.baskets import NoteCounts
from fim_magics.errors import MiningError
from fim_magics.options.declarations import DECLARATIONS, Options, Stage, flag_of
from fim_magics.reading.grids import Grid
from fim_magics.reading.preview import Preview, Rows

# How many stretches of rows a sample has.
STRETCHES = 8


class Wanted(NamedTuple):
    """The columns to read. `wide` if the items are spread over many; `ragged` if over any."""

    columns: tuple[int, ...]
    wide: bool = False
    ragged: bool = False


class RowTable(Protocol):
    """A table in any format."""

    name: str
    preview: Preview

    @property
    def labels(self) -> Sequence[Any]:
        """Each column's name; from a frame, as the Python object that it is there."""

    @property
    def notes(self) -> tuple[str, ...]: ...

    def n_rows(self) -> int:
        """About how many rows it has."""

    def sample(self, n_rows: int) -> tuple[Rows, bool]:
        """About so many rows, in stretches from all over if that is cheap; and if they are all."""

    def blocks(self, size: int, wanted: Wanted) -> Iterator[Any]:
        """The rows, about `size` bytes at a time, with as little work done as can be."""

    def grid(self, block: Any, wanted: Wanted) -> tuple[Grid, NoteCounts]:
        """A block's cells. Threads may call this side by side."""

    def split(self, n: int) -> Sequence["RowTable"]:
        """At most `n` tables that have each row once between them."""


def needs_table(options: Options, layout: str) -> bool:
    """Whether the options name columns, or ask for another layout than this."""
    return options.layout not in (None, layout) or bool(_naming_columns(options))


def _naming_columns(options: Options) -> list[str]:
    given = options.given(Stage.READ).items()
    return [name for name, own in given if DECLARATIONS[name].names_columns and own is not False]


def refuse_options(options: Options, stages: Stage, source: str, but: Sequence[str] = ()) -> None:
    """Refuse any option of these stages, `but` those named."""
    for name, value in options.without(*but).given(stages).items():
        if value is False and DECLARATIONS[name].may_be_off:
            continue
        flag = flag_of(f"no_{name}" if value is False else name)
        raise MiningError(f"{flag} has no meaning for {source}. Remove it.")


def refuse_table_options(options: Options, layout: str, source: str) -> None:
    allowed = ["layout"] if options.layout == layout else []
    refuse_options(options, Stage.LAYOUT | Stage.ATTRIBUTE, source, allowed)


def split_by_text(table: Any, n: int) -> list[Any]:
    """`split` for a table over a `text`: a copy of it for each range of lines."""
    tables = []
    for text in table.text.split(n):
        tables.append(copy(table))
        tables[-1].text = text
    return tables
