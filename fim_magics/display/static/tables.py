"""Itemsets and rules as static tables, and how each measure is written."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from math import isnan
from statistics import median
from typing import Any

from fim_magics.display.static import blocks
from fim_magics.display.static.blocks import Block
from fim_magics.display.static.markup import number, percent, short_names
from fim_magics.errors import LimitError, counted
from fim_magics.results.rules import Rules
from fim_magics.results.table import MinedData, Table
from fim_magics.rules.filter import bounds_of
from fim_magics.rules.measures import MEASURES

PAGE_ROWS = 15
# From this many baskets on, it is worth saying what chance explains.
MANY_BASKETS = 200
# The size lift from which `adjusted_lift` is shown unasked.
INFLATED = 1.5


def sides_of(table: Table) -> dict[str, str]:
    """The heading of each column of items, by its key in a page's rows."""
    if isinstance(table, Rules):
        return {"antecedents": "if", "consequents": "then"}
    return {"itemsets": "items"}


def noun_of(table: Table) -> str:
    return "rule" if isinstance(table, Rules) else "itemset"


def default_columns(table: Table) -> list[str]:
    """The usual measures, and any that the table was filtered or sorted by."""
    usual = ["count", "support", "confidence", "lift", "customers", "extra_revenue"]
    if _is_lift_inflated(table):
        usual.insert(usual.index("lift") + 1, "adjusted_lift")
    asked = [bound.measure.name for bound in bounds_of(table.options)]
    wanted = dict.fromkeys([*usual, *asked, table.sorted_by[0]])
    return [measure for measure in wanted if measure in table.available_measures]


def _is_lift_inflated(table: Table) -> bool:
    """Whether the sizes of the baskets alone raise the lift of the leading rules."""
    if table.n_baskets < MANY_BASKETS or "adjusted_lift" not in table.available_measures:
        return False
    if isinstance(table, Rules) and table._chance_needs_a_pass:
        return False
    with suppress(LimitError):
        rows = table.page(0, PAGE_ROWS, ["lift", "adjusted_lift"])
        return bool(rows) and median(map(size_lift, rows)) >= INFLATED
    return False


def size_lift(rule: Mapping[str, Any]) -> float:
    return float(rule["lift"] / rule["adjusted_lift"])


def heading(measure: str) -> str:
    return measure.replace("_", " ")


def meaning_of(measure: str, data: MinedData) -> str:
    text = MEASURES[measure].help
    return text.replace("Basket", "Row").replace("basket", "row") if data.is_table else text


def key_to(measures: Sequence[str], data: MinedData) -> Block:
    """A phone cannot hover, so a table's terms are written out."""
    terms = " ".join(f"{heading(m).capitalize()}: {meaning_of(m, data)}" for m in measures)
    sides = terms.replace("the antecedent", "“if”").replace("the consequent", "“then”")
    return blocks.key(sides)


def written(measure: str, value: Any) -> str:
    kind = MEASURES[measure].kind
    if measure == "segment_q" and isnan(value):
        return "untested"
    if kind == "money":
        return f"{value:,.{0 if abs(value) >= 100 else 2}f}".replace("-", "−")
    return (
        f"{value:,.0f}" if kind == "count" else percent(value) if kind == "share" else number(value)
    )


def table_block(
    table: Table, n_rows: int, start: int = 0, columns: Sequence[str] | None = None
) -> Block:
    """A count, and so many rows from `start` on."""
    stop = min(start + n_rows, len(table))
    title = counted(len(table), noun_of(table))
    if not stop:
        return blocks.line(title, strong=True)
    if stop - start < len(table):
        measure, ascending = table.sorted_by
        which = f"{start + 1:,} to {stop:,}" if start else f"the first {stop}"
        title += f", {which} by {heading(measure)}{', lowest first' if ascending else ''}"
    sides, columns = sides_of(table), columns or default_columns(table)
    rows = [
        [
            *(blocks.items(short_names(row[side], table.labels)) for side in sides),
            *(written(measure, row[measure]) for measure in columns),
        ]
        for row in table.page(start, stop, columns)
    ]
    header = [*sides.values(), *map(heading, columns)]
    return blocks.stacked([blocks.line(title, strong=True), blocks.table(header, rows, len(sides))])
