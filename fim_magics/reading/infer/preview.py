"""The first rows of a table, and what each of its columns looks like."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import groupby, zip_longest

from fim_magics.errors import MiningError, brief, did_you_mean, some
from fim_magics.reading.arrow_text import folded
from fim_magics.reading.infer.column_roles import role
from fim_magics.reading.values import FLAGS, UNKNOWN, is_clock, parse_date, parse_number

PREVIEW_ROWS = 400
PREVIEW_CELLS = 100_000
NUMERIC = ("integer", "decimal")
_UNNAMED = re.compile(r"|unnamed: \d+|__index_level_\d+__", re.I)
_LIST = re.compile(r"\[.*\]|\{.*\}|\(.*,.*\)|(?:frozen)?set\(.*\)", re.S)


@lru_cache(4096)
def kind_of(cell: str) -> str:
    """integer, decimal, date, list, code (one word with a digit) or text."""
    if re.fullmatch(r"-?\d+(\.0+)?", cell):
        return "integer"
    if _LIST.fullmatch(cell):
        return "list"
    if len(cell) > 64 or not re.search(r"\d", cell):
        return "text"
    if parse_date(cell, True) or parse_date(cell, False) or is_clock(cell):
        return "date"
    if parse_number(cell, True) is not None or parse_number(cell, False) is not None:
        return "text" if re.fullmatch(r"[\d ]+", cell) else "decimal"
    return "text" if " " in cell else "code"


@dataclass(frozen=True, eq=False)
class Column:
    """One column of a preview."""

    cells: Sequence[str]
    heading: str = ""
    index: int = 0

    @property
    def unnamed(self) -> bool:
        return bool(_UNNAMED.fullmatch(self.heading))

    @property
    def name(self) -> str:
        return self.heading or f"col{self.index + 1}"

    @cached_property
    def role(self) -> str:
        return "" if self.unnamed else role(self.heading)

    @cached_property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    @cached_property
    def values(self) -> Counter[str]:
        return Counter(self.filled)

    @cached_property
    def kind(self) -> str:
        """What nearly all its cells are, as `kind_of` names it; or empty."""
        kinds: Counter[str] = Counter()
        for value, count in list(self.values.items())[:60]:
            if value.lower() not in UNKNOWN:
                kinds[kind_of(value)] += count
        for kind, also in (("integer", ()), ("decimal", ("integer",)), ("date", ()), ("list", ())):
            if kinds and sum(kinds[k] for k in (kind, *also)) >= 0.85 * kinds.total():
                return "decimal" if kind == "integer" and kinds["decimal"] else kind
        if not kinds:
            return "empty"
        return "code" if kinds["code"] + kinds["integer"] >= 0.85 * kinds.total() else "text"

    @property
    def is_boolean(self) -> bool:
        return {"True", "False"}.issuperset(self.cells)

    @cached_property
    def is_flag(self) -> bool:
        """Whether it holds only the likes of 0 and 1, yes and no, or nothing."""
        own = self.heading.lower()  # its own name may stand for yes
        return self.is_boolean or all(v.lower() in FLAGS or v.lower() == own for v in self.values)

    @property
    def is_count(self) -> bool:
        """Whether it holds numbers of which many are zero or blank, as an item's quantities are."""
        zeros = len(self.cells) - len(self.filled) + self.values["0"] + self.values["0.0"]
        return self.kind in NUMERIC and zeros >= max(0.3 * len(self.cells), 3)

    @property
    def is_unique(self) -> bool:
        return len(self.values) == len(self.filled) > 0

    @property
    def is_idlike(self) -> bool:
        return self.kind in ("integer", "code") and len(self.filled) >= 0.7 * len(self.cells)

    @cached_property
    def is_grouped(self) -> bool:
        """Whether its values repeat, and equal ones stand together, as an order's rows do."""
        runs = sum(1 for _ in groupby(self.filled))
        return 1 < len(self.values) < len(self.filled) and runs <= 1.1 * len(self.values)

    @property
    def counts_up(self) -> bool:
        """Whether it numbers the rows."""
        digits = [re.sub(r"^\D*|\.0$", "", cell) for cell in self.cells]
        if not self.is_unique or not all(d.isdecimal() and len(d) < 20 for d in digits):
            return False
        return list(map(int, digits)) == list(range(int(digits[0]), int(digits[0]) + len(digits)))


@dataclass(frozen=True, eq=False)
class Preview:
    """A table's first rows, as text. `header` may be None; `sep` is empty but for a text file."""

    header: Sequence[str] | None
    rows: Sequence[Sequence[str]]
    sep: str = ""
    # The columns that the format declares to be categories, and to name the rows.
    nominal: frozenset[int] = frozenset()
    row_names: frozenset[int] = frozenset()
    # In place of the rows, for a table that is held whole.
    whole_columns: Sequence[Sequence[str]] = ()

    @cached_property
    def columns(self) -> list[Column]:
        """Of ragged rows with no header, no more than a table could have."""
        most = max(len(self.header or ()), 50, PREVIEW_CELLS // max(len(self.rows), 1))
        cells = self.whole_columns or zip_longest(*(row[:most] for row in self.rows), fillvalue="")
        return [
            Column(column or ("",) * len(self.rows), heading or "", index)
            for index, (heading, column) in enumerate(zip_longest(self.header or (), cells))
        ]

    @cached_property
    def is_named(self) -> bool:
        """Whether the header says more than 0, 1, 2, as that of a frame with no names does."""
        return any(name != str(index) for index, name in enumerate(self.header or ()))

    @cached_property
    def is_ragged(self) -> bool:
        """Whether the rows differ in length, a stray one aside."""
        widths = Counter(map(len, self.rows))
        return bool(widths) and max(widths.values()) < 0.95 * len(self.rows)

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

    @cached_property
    def _by_name(self) -> dict[str, list[Column]]:
        by_name: dict[str, list[Column]] = {}
        for column in self.columns:
            by_name.setdefault(column.name, []).append(column)
        return by_name

    def _named(self, name: object) -> list[Column]:
        wanted = folded(name)
        return (
            self._by_name.get(str(name))
            or [column for column in self.columns if folded(column.name) == wanted]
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


def series(columns: Sequence[Column]) -> list[Column]:
    """The longest run of numbered columns, as in `Item 1, Item 2`."""
    stems: dict[str, list[Column]] = {}
    for column in columns:
        if numbered := re.fullmatch(r"(\D*?)[ _.-]*\d+\)?", column.name):
            stems.setdefault("col" if column.unnamed else numbered[1].lower(), []).append(column)
    longest = max(stems.values(), key=len, default=[])
    return longest if len(longest) > 1 else []


def filled_rows(columns: Sequence[Column]) -> list[list[str]]:
    return [list(filter(None, row)) for row in zip(*(c.cells for c in columns), strict=True)]


def repeats_within_rows(columns: Sequence[Column]) -> bool:
    """Whether rows often hold one value twice, as rows of codes do and baskets do not."""
    rows = [row for row in filled_rows(columns) if len(row) > 1]
    return bool(rows) and 2 * sum(len(set(row)) < len(row) for row in rows) > len(rows)


def shared_share(columns: Sequence[Column]) -> float:
    """The share of cells whose value is also found in another column."""
    homes = Counter(value for column in columns for value in column.values)
    shared = sum(n for column in columns for value, n in column.values.items() if homes[value] > 1)
    return shared / max(sum(len(column.filled) for column in columns), 1)


def is_padded(columns: Sequence[Column]) -> bool:
    """Whether rows are filled from the left, and some stop short."""
    rows = list(zip(*(column.cells for column in columns), strict=True))
    sizes = [sum(map(bool, row)) for row in rows]
    packed = sum(all(row[:size]) for row, size in zip(rows, sizes, strict=True))
    return len(set(sizes)) > 1 and packed >= 0.95 * len(rows)


def is_all_flags(columns: Sequence[Column]) -> bool:
    """Whether the columns are one-hot. Single letters may be items, so they must make a pair."""
    if not all(column.is_flag for column in columns):
        return False
    marks = {
        v.lower() if v.lower() != c.heading.lower() else "yes" for c in columns for v in c.values
    }
    marks -= UNKNOWN
    letters = {mark for mark in marks if len(mark) == 1 and mark.isascii() and mark.isalpha()}
    return bool(marks) and any(letters <= set(pair) for pair in ("yn", "tf", "x"))
