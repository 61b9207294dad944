"""Some rows of a table, and what each of its columns looks like."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import count, islice, pairwise
from typing import Any, cast

import numpy as np

from fim_magics.arrays import Array
from fim_magics.guess.headings import role
from fim_magics.reading.dates import day_of, formats_of
from fim_magics.reading.preview import Column, Preview
from fim_magics.reading.tables import RowTable
from fim_magics.reading.values import FLAGS, PLACEHOLDERS, UNKNOWN, is_number

NUMERIC = ("integer", "decimal")
# Real data has a few strays, so this share counts as all.
NEARLY_ALL = 0.9
_VALUES_JUDGED, _LONGEST_NUMBER_OR_DATE = 40, 64
_UNNAMED = re.compile(r"|unnamed: \d+|__index_level_\d+__", re.I)
_LIST = re.compile(r"\[.*\]|\{.*\}|\(.*,.*\)|(?:frozen)?set\(.*\)", re.S)
_NUMBERED = re.compile(r"((?:[^\W\d]+[ _.-]?){0,3}?)[ _#.-]{0,2}(\d{1,18})(?:\.0+)?")


@lru_cache(4096)
def kind_of(cell: str) -> str:
    """integer, decimal, date, list, code (one word with a digit) or text.

    >>> [kind_of(cell) for cell in ("7.0", "2,5", "1/2/2024 9:30", "A7", "7 up")]
    ['integer', 'decimal', 'date', 'code', 'text']
    """
    if re.fullmatch(r"-?\d+(\.0+)?", cell):
        return "integer"
    if _LIST.fullmatch(cell):
        return "list"
    if len(cell) > _LONGEST_NUMBER_OR_DATE or not re.search(r"\d", cell):
        return "text"
    if is_number(cell):
        return "text" if re.fullmatch(r"[\d ]+", cell) else "decimal"
    if not day_of(cell) or (re.search(r"\d\D+\d", cell) and formats_of(cell)):
        return "date"
    return "text" if " " in cell else "code"


@lru_cache(4096)
def numbered(label: str) -> tuple[str, int] | None:
    """What stands before a label's number, and that number.

    >>> numbered("Visit 12"), numbered("7"), numbered("milk")
    (('visit', 12), ('', 7), None)
    """
    found = _NUMBERED.fullmatch(label) if len(label) <= _LONGEST_NUMBER_OR_DATE else None
    return found and (found[1].strip(" _.-").casefold(), int(found[2]))


@dataclass(frozen=True, eq=False)
class Sampled(Column):
    """One column of a sample."""

    @property
    def unnamed(self) -> bool:
        return bool(_UNNAMED.fullmatch(self.heading))

    @cached_property
    def role(self) -> str:
        return "" if self.unnamed else role(self.heading)

    @cached_property
    def codes(self) -> Array:
        """Each cell's position among the values, or -1."""
        positions = dict(zip(self.values, count())) | {"": -1}
        return np.fromiter(map(positions.__getitem__, self.cells), np.int64, len(self.cells))

    @cached_property
    def kind(self) -> str:
        """What nearly all its cells are, as `kind_of` names it; or empty."""
        kinds: Counter[str] = Counter()
        for value, n in islice(self.values.items(), _VALUES_JUDGED):
            if value.lower() not in UNKNOWN:
                kinds[kind_of(value)] += n
        if not kinds:
            return "empty"
        most = 0.85 * kinds.total()
        if kinds["integer"] + kinds["decimal"] >= most:
            return "decimal" if kinds["decimal"] else "integer"
        kinds["code"] += kinds["integer"]
        return next((kind for kind in ("date", "list", "code") if kinds[kind] >= most), "text")

    @cached_property
    def marks(self) -> frozenset[str]:
        """Its first few values in lower case, less the unknown ones. Its own name counts as yes."""
        lower = {value.lower() for value in islice(self.values, 2 * len(UNKNOWN))} - UNKNOWN
        own = self.heading.lower()
        return frozenset("yes" if value == own and own not in FLAGS else value for value in lower)

    @property
    def is_flag(self) -> bool:
        """Whether it holds only the likes of 0 and 1, yes and no, or nothing."""
        return self.marks <= FLAGS

    @cached_property
    def share_of_zeros(self) -> float:
        """Of zeros and empty cells, as an item's quantities have many."""
        zeros = sum(self.values[zero] for zero in ("0", "0.0", "0.00", "0,0", "0,00"))
        return 1 - (len(self.filled) - zeros) / max(len(self.cells), 1)

    @property
    def share_filled(self) -> float:
        return len(self.filled) / max(len(self.cells), 1)

    @property
    def share_missing(self) -> float:
        """Of empty cells and placeholders."""
        n_placeholders = sum(self.values[word] for word in PLACEHOLDERS)
        return 1 - (len(self.filled) - n_placeholders) / max(len(self.cells), 1)

    @property
    def is_unique(self) -> bool:
        return len(self.values) == len(self.filled) > 0

    @property
    def is_idlike(self) -> bool:
        return self.kind in ("integer", "code") and self.share_filled >= 0.7

    @cached_property
    def is_amount(self) -> bool:
        """Whether it holds prices, quantities, ratings or yes and no.

        >>> Sampled("1 2 1 12".split()).is_amount, Sampled("41 7 300 41".split()).is_amount
        (True, False)
        """
        if self.kind != "integer":
            return self.kind == "decimal" or self.is_flag
        small = [self.values[f"{n}"] + self.values[f"{n}.0"] for n in range(6)]
        return sum(small) == len(self.filled) or max(small[:2]) >= 0.3 * len(self.filled)

    @cached_property
    def steps(self) -> list[int]:
        """From each of the first cells to the next, if all are numbered alike; or else none."""
        found = [numbered(cell) for cell in self.cells[: 5 * _VALUES_JUDGED]]
        numbers = [own[1] for own in found if own and found[0] and own[0] == found[0][0]]
        return [b - a for a, b in pairwise(numbers)] if len(numbers) == len(found) else []

    @property
    def counts_up(self) -> bool:
        """Whether it numbers the rows."""
        return self.is_unique and set(self.steps) == {1}

    @property
    def rises(self) -> bool:
        return self.is_unique and min(self.steps, default=0) > 0


@dataclass(frozen=True, eq=False)
class TableSample(Preview):
    """`is_whole` if it has all the rows."""

    is_whole: bool = False
    column_type = Sampled

    @classmethod
    def of(cls, table: RowTable, n_rows: int) -> "TableSample":
        (rows, is_whole), preview = table.sample(n_rows), table.preview
        if any(row and row[-1] in PLACEHOLDERS for row in rows):  # these hide the rows' lengths
            rows = [["" if cell in PLACEHOLDERS else cell for cell in row] for row in rows]
        return cls(
            preview.header, rows, preview.sep, preview.nominal, preview.row_names, (), is_whole
        )

    @property
    def sampled(self) -> list[Sampled]:
        return as_sampled(self.columns)

    @cached_property
    def is_named(self) -> bool:
        """Whether the header says more than 0, 1, 2, as that of a frame with no names does."""
        return any(name != str(index) for index, name in enumerate(self.header or ()))

    @cached_property
    def is_ragged(self) -> bool:
        """Whether the rows differ in length, a stray one aside."""
        widths = Counter(map(len, self.rows))
        return bool(widths) and max(widths.values()) < 0.95 * len(self.rows)


def as_sampled(columns: Sequence[Any]) -> list[Sampled]:
    """Columns that were looked up in a `TableSample`."""
    return cast(list[Sampled], list(columns))


def series(columns: Sequence[Sampled]) -> list[Sampled]:
    """The longest run of numbered columns, as in `Item 1, Item 2`."""
    stems: dict[str, list[Sampled]] = {}
    for column in columns:
        if found := re.fullmatch(r"(\D*?)[ _.-]*\d+\)?", column.name):
            stems.setdefault("col" if column.unnamed else found[1].lower(), []).append(column)
    longest = max(stems.values(), key=len, default=[])
    return longest if len(longest) > 1 else []


def first_rows(columns: Sequence[Sampled]) -> list[tuple[str, ...]]:
    return list(islice(zip(*(column.cells for column in columns), strict=True), 200))


def repeats_within_rows(columns: Sequence[Sampled]) -> bool:
    """Whether rows often hold one value twice, as rows of codes do and baskets do not."""
    rows = [own for row in first_rows(columns) if len(own := list(filter(None, row))) > 1]
    return bool(rows) and 2 * sum(len(set(row)) < len(row) for row in rows) > len(rows)


def shared_share(columns: Sequence[Sampled]) -> float:
    """The share of cells whose value is also found in another column."""
    homes = Counter(value for column in columns for value in column.values)
    shared = sum(n for column in columns for value, n in column.values.items() if homes[value] > 1)
    return shared / max(sum(len(column.filled) for column in columns), 1)


def is_padded(columns: Sequence[Sampled]) -> bool:
    """Whether rows are filled from the left, and some stop short."""
    if len({len(column.filled) for column in columns}) < 2:
        return False
    rows = first_rows(columns)
    return sum(all(row[: len(row) - row.count("")]) for row in rows) >= 0.95 * len(rows)


def is_all_flags(columns: Sequence[Sampled]) -> bool:
    """Whether the columns are one-hot. Single letters may be items, so they must make a pair."""
    if not all(column.is_flag for column in columns):
        return False
    marks = frozenset[str]().union(*(column.marks for column in columns))
    letters = {mark for mark in marks if len(mark) == 1 and mark.isascii() and mark.isalpha()}
    return bool(marks) and any(letters <= set(pair) for pair in ("yn", "tf", "x"))


def chance_of_new(values: Counter[str]) -> float:
    """How likely one more cell is to be new: the share of values met once (Good–Turing).

    >>> chance_of_new(Counter("aaabbbbcc"))
    0.1
    """
    return (1 + list(values.values()).count(1)) / (values.total() + 1)
