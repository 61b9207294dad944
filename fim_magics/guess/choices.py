"""What the user's flags settle about a table's columns, and which columns are no items."""

import re
from dataclasses import dataclass
from functools import cached_property

from fim_magics.guess.headings import is_known
from fim_magics.guess.sample import NUMERIC, Sampled, TableSample, as_sampled
from fim_magics.options.reading import Reading
from fim_magics.reading.plan import Plan
from fim_magics.reading.preview import squeezed
from fim_magics.reading.values import TOTAL, truth

KEY_ROLES = ("basket", "person", "id")
# In fewer rows than these, values may count up, rise or all differ by chance.
_TO_COUNT_UP, _TO_RISE, _TO_DIFFER = 4, 8, 21


@dataclass(frozen=True)
class Choices:
    """`pool` holds the columns that are left to give items."""

    sample: TableSample
    reading: Reading
    key: list[Sampled]
    item: Sampled | None
    name: Sampled | None
    pool: list[Sampled]

    @classmethod
    def of(cls, sample: TableSample, reading: Reading) -> "Choices":
        plan = Plan.of(sample, reading)
        item = None if reading.item is None else as_sampled(plan.items)[0]
        taken = {*plan.key, plan.name, *plan.attributes.values()}
        left = [c for c in sample.columns if c not in taken] if item else plan.items
        pool = [column for column in left if column.filled or column.heading or not sample.header]
        key = as_sampled(plan.key if plan.by_key else ())
        item, name = as_sampled([item, plan.name])
        return cls(sample, reading, key, item, name, as_sampled(pool or left))

    @property
    def is_picked(self) -> bool:
        return bool(self.reading.columns)

    @cached_property
    def outcome(self) -> Sampled | None:
        """The column that `--outcome` names, alone or before its value."""
        if self.reading.outcome is None:
            return None
        text = str(self.reading.outcome)
        names = {squeezed(text), squeezed(text.partition("=")[0])}
        return next((column for column in self.pool if squeezed(column.name) in names), None)

    @cached_property
    def used(self) -> list[Sampled]:
        return [column for column in self.pool if column.filled]

    @cached_property
    def aside(self) -> list[Sampled]:
        """The columns that name, date or total a row, unless the user picked them."""
        if self.is_picked:
            return []
        others_are_marks = sum(not (c.is_flag or c.kind in NUMERIC) for c in self.pool[:50]) < 2
        return [
            column
            for column in self.used
            if column is not self.outcome
            if column.index in self.sample.row_names
            or (column.kind == "date")
            or is_row_id(column, others_are_marks and len(self.pool) > 2)
            or (column is self.pool[-1] and _is_row_total(column))
        ]

    @cached_property
    def rest(self) -> list[Sampled]:
        aside = set(self.aside)
        return [column for column in self.pool if column not in aside]


def is_row_id(column: Sampled, is_beside_marks: bool = False) -> bool:
    """Whether a column below a header names its rows, and so holds no items.

    >>> is_row_id(Sampled("1 2 3 4".split(), "nomer"))
    True
    """
    n_rows = len(column.cells)
    if not column.filled or (column.kind in NUMERIC and column.values["0"] > 2):
        return False
    if column.unnamed or column.name.casefold() == "row labels":
        is_index = column.index == 0 or column.heading.startswith("__index")
        return column.is_unique if is_index else n_rows >= _TO_COUNT_UP and column.counts_up
    if column.role in KEY_ROLES and (is_known(column.name) or column.is_unique):
        return not column.is_flag or (column.is_unique and column.role == "id")
    if not column.is_unique or column.share_filled < 1 or column.is_flag:
        return False
    if column.index > 0:
        return n_rows >= _TO_DIFFER and column.rises and not column.role
    if column.kind not in NUMERIC:
        return is_beside_marks or n_rows >= _TO_DIFFER or (n_rows >= _TO_COUNT_UP and column.rises)
    is_long = n_rows >= _TO_RISE or len(column.cells[0]) > 2
    is_ordered = column.counts_up or (column.rises and is_long)
    return n_rows >= _TO_COUNT_UP and column.kind == "integer" and (is_ordered or is_beside_marks)


def _is_row_total(column: Sampled) -> bool:
    """Whether a last column is a pivot table's margin: so named, and never zero."""
    is_named = column.kind in NUMERIC and re.fullmatch(TOTAL, column.name, re.I)
    return bool(is_named) and column.share_filled == 1 and all(map(truth, column.values))
