"""A page of a table as HTML. A rule opens to a sentence and its 2×2 table, with no script."""

from collections.abc import Mapping, Sequence
from typing import Any

from fim_magics.data.labels import Labels
from fim_magics.display.static import blocks
from fim_magics.display.static.markup import (
    WHOLE,
    attribute,
    html_table,
    items_text,
    number,
    percent,
    short_names,
)
from fim_magics.display.static.tables import INFLATED, sides_of, size_lift, written
from fim_magics.errors import counted
from fim_magics.results.rules import Rules
from fim_magics.results.table import Table

_FEW_BASKETS = 10
_LARGE_DATA = 1000
_MARK = f'<span class="fim-warn" title="Rests on under {_FEW_BASKETS} baskets">▵</span> '


def page_html(table: Table, start: int, stop: int, columns: Sequence[str]) -> str:
    is_rules = isinstance(table, Rules)
    counts = ["count", "antecedent count", "consequent count", "lift"] if is_rules else []
    rows = table.page(start, stop, list(dict.fromkeys([*columns, *counts])))
    relative = "lift" if is_rules else "support"
    full_bars = {"confidence": 1.0}
    if relative in columns:
        full_bars[relative] = float(table.column(relative, ordered=False).max())
    entries = []
    for row in rows:
        is_thin = is_rules and row["count"] < _FEW_BASKETS and table.n_baskets >= _LARGE_DATA
        cells = "".join(
            _items_cell(row[side], name, table.labels) for side, name in sides_of(table).items()
        )
        cells += "".join(
            _number_cell(measure, row[measure], full_bars, _MARK if is_thin and not at else "")
            for at, measure in enumerate(columns)
        )
        entries.append(
            f'<details class="fim-entry"><summary class="fim-line">{cells}</summary>'
            f"{_detail(row, table.n_baskets, is_thin)}</details>"
            if is_rules
            else f'<div class="fim-entry"><div class="fim-line">{cells}</div></div>'
        )
    return "".join(entries)


def _items_cell(items: Sequence[object], name: str, labels: Labels) -> str:
    shown, whole = blocks.items(short_names(items, labels)), items_text(items, WHOLE)
    title = f' title="{attribute(whole)}"' if whole != shown.text else ""
    return f'<span class="fim-{name}"{title}>{shown.html}</span>'


def cell_class(measure: str) -> str:
    """The class that gives a measure's heading and its cells one width."""
    return f"fim-of-{measure.replace(' ', '_')}"


def _number_cell(measure: str, value: float, full_bars: Mapping[str, float], mark: str) -> str:
    text = mark + written(measure, value)
    if measure in full_bars:
        text = f'<span class="fim-bar" style="--bar:{value / full_bars[measure]:.0%}">{text}</span>'
    return f'<span class="{cell_class(measure)}">{text}</span>'


def _detail(row: Mapping[str, Any], n_baskets: int, is_thin: bool) -> str:
    both, left, right = row["count"], row["antecedent count"], row["consequent count"]
    sentence = (
        f"{both:,} of the {counted(left, 'basket')} with "
        f"<b>{blocks.items(row['antecedents']).html}</b> also {'has' if both == 1 else 'have'} "
        f"<b>{blocks.items(row['consequents']).html}</b>. That is {percent(both / left)}, "
        f"against {percent(right / n_baskets)} of all baskets."
    )
    if "adjusted_lift" in row and size_lift(row) >= INFLATED:
        sentence += (
            " Large baskets hold a little of everything, and that alone would give a lift of "
            f"{number(size_lift(row))}. Allowing for that leaves an adjusted lift of "
            f"{number(row['adjusted_lift'])}."
        )
    if is_thin:
        sentence += ' <span class="fim-warn">So few baskets may be chance.</span>'
    counts = {
        "if": (both, left - both, left),
        "not if": (right - both, n_baskets - left - right + both, n_baskets - left),
        "all": (right, n_baskets - right, n_baskets),
    }
    cells = [[name, *(f"{count:,}" for count in numbers)] for name, numbers in counts.items()]
    table = html_table(["", "then", "not then", "all"], cells, n_left=1)
    return f'<div class="fim-detail"><p>{sentence}</p>{table}</div>'
