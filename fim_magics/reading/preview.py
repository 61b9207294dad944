"""The header and the first rows of a table, and how a column is found by its name."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, zip_longest
from typing import ClassVar

from fim_magics.errors import MiningError, brief, did_you_mean, some
from fim_magics.reading.arrow_text import folded

_MOST_ROWS, _MOST_CELLS, _FEWEST_ROWS = 200, 20_000, 20
# Ragged rows with no header show no more columns than a table could have.
_MOST_NAMELESS_CELLS, _FEWEST_NAMELESS_COLUMNS = 100_000, 50

Rows = Sequence[Sequence[str]]


def n_preview_rows(n_columns: int) -> int:
    return max(min(_MOST_ROWS, _MOST_CELLS // max(n_columns, 1)), _FEWEST_ROWS)


@dataclass(frozen=True, eq=False)
class Column:
    """One column of a preview."""

    cells: Sequence[str]
    heading: str = ""
    index: int = 0

    @property
    def name(self) -> str:
        return self.heading or f"col{self.index + 1}"

    @cached_property
    def filled(self) -> list[str]:
        return list(filter(None, self.cells))

    @cached_property
    def values(self) -> Counter[str]:
        return Counter(self.filled)


@dataclass(frozen=True, eq=False)
class Preview:
    """A table's first rows, as text. `header` may be None; `sep` is empty but for a text file."""

    header: Sequence[str] | None
    rows: Rows
    sep: str = ""
    # The columns that the format declares to be categories, and to name the rows.
    nominal: frozenset[int] = frozenset()
    row_names: frozenset[int] = frozenset()
    # In place of the rows, for a table that is held whole.
    whole_columns: Rows = ()
    column_type: ClassVar[type[Column]] = Column

    @cached_property
    def columns(self) -> list[Column]:
        most = _MOST_NAMELESS_CELLS // max(len(self.rows), 1)
        most = max(len(self.header or ()) + 1, _FEWEST_NAMELESS_COLUMNS, most)
        cells = self.whole_columns or zip_longest(*(row[:most] for row in self.rows), fillvalue="")
        return [
            self.column_type(column or ("",) * len(self.rows), heading or "", index)
            for index, (heading, column) in enumerate(zip_longest(self.header or (), cells))
        ]

    def find(self, name: object, flag: str) -> Column:
        found = self._named(name)
        if len(found) > 1:
            raise MiningError(
                f"{flag} names {brief(name)}, and {len(found)} columns have that name. "
                f"Rename one, or name it by position, as col{found[0].index + 1}."
            )
        if not found:
            names = [column.name for column in self.columns]
            raise MiningError(
                f"{flag} names {brief(name)}, which is not a column."
                f"{did_you_mean(str(name), names)} The columns are {some(names, 12)}."
            )
        return found[0]

    def has(self, name: object) -> bool:
        return bool(self._named(name))

    def reference(self, index: int) -> str:
        """The name by which a flag finds just this column."""
        name = self.columns[index].name
        return name if len(self._by_name[name]) == 1 else f"col{index + 1}"

    @cached_property
    def _by_name(self) -> dict[str, list[Column]]:
        by_name: dict[str, list[Column]] = {}
        for column in self.columns:
            by_name.setdefault(column.name, []).append(column)
        return by_name

    def _named(self, name: object) -> list[Column]:
        if exact := self._by_name.get(str(name)):
            return exact
        wanted = folded(name)
        return (
            [column for column in self.columns if folded(column.name) == wanted]
            or [
                column for column in self.columns if squeezed(column.name) == squeezed(wanted) != ""
            ]
            or [column for column in self.columns if f"col{column.index + 1}" == wanted]
        )

    def find_all(self, names: Iterable[object], flag: str) -> list[Column]:
        """Columns by name, as `first:last`, or as `a,b`. Either end of a range may be left out."""
        found: dict[Column, None] = {}
        for name in names:
            if self.has(name) or not isinstance(name, str) or not set(name) & set(",:"):
                found[self.find(name, flag)] = None
            elif "," in name:
                found |= dict.fromkeys(self.find_all(filter(None, name.split(",")), flag))
            else:
                found |= dict.fromkeys(self._range(name, flag))
        return list(found)

    def _range(self, written: str, flag: str) -> list[Column]:
        first, _, last = written.partition(":")
        start = self.find(first, flag).index if first.strip() else 0
        end = self.find(last, flag).index + 1 if last.strip() else len(self.columns)
        if start >= end:
            raise MiningError(f"{flag} {written} runs backwards. Write {last}:{first}.")
        return self.columns[start:end]


def squeezed(name: object) -> str:
    """A name without what sets its words apart, so that `Order ID` is `order_id`."""
    return re.sub(r"[\s_-]+", "", folded(name))


def as_ranges(preview: Preview, indices: Sequence[int], layout: str) -> list[str]:
    """Some columns as `--columns` takes them. Another file may have more past the last."""
    runs = [[i for _, i in run] for _, run in groupby(enumerate(indices), lambda at: at[1] - at[0])]
    written: list[str] = []
    for run in runs:
        first, last = preview.reference(run[0]), preview.reference(run[-1])
        if set(first + last) & set(":,"):
            first, last = f"col{run[0] + 1}", f"col{run[-1] + 1}"
        is_last = run is runs[-1] and not any(c.filled for c in preview.columns[run[-1] + 1 :])
        if is_last and (layout == "lines" or (layout == "onehot" and run[2:])):
            written.append(f"{first}:")
        else:
            written += [f"{first}:{last}"] if run[2:] else map(preview.reference, run)
    return written
