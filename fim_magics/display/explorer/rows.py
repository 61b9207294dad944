"""A page of a table as HTML. Each row opens to its details, with no script."""

from collections.abc import Mapping, Sequence
from typing import Any

from fim_magics.data.labels import Labels
from fim_magics.display.page.model import THIN, Medium
from fim_magics.display.page.segments import sales_block
from fim_magics.display.page.subject import Subject, share
from fim_magics.display.static import blocks
from fim_magics.display.static.markup import (
    WHOLE,
    attribute,
    items_text,
    short_names,
)
from fim_magics.display.static.tables import INFLATED, sides_of, size_lift, written
from fim_magics.results.rules import Rules
from fim_magics.results.table import Table
from fim_magics.runtime.run import Run

_FEW_BASKETS = 10
_LARGE_DATA = 1000
_MARK = f'<span class="fim-warn" title="Rests on under {_FEW_BASKETS} baskets">{THIN}</span> '


def page_html(table: Table, start: int, stop: int, columns: Sequence[str]) -> str:
    is_rules = isinstance(table, Rules)
    counts = ["count", *["antecedent count", "consequent count", "lift"] * is_rules]
    rows = table.page(start, stop, list(dict.fromkeys([*columns, *counts])))
    relative = "lift" if is_rules else "support"
    full_bars = {"confidence": 1.0}
    if relative in columns:
        full_bars[relative] = float(table.column(relative, ordered=False).max())
    with Run(table.options) as run:
        subject = Subject(table, run)
        details = [_detail(subject, row) for row in rows]
    entries = []
    for row, detail in zip(rows, details, strict=True):
        is_thin = is_rules and row["count"] < _FEW_BASKETS and table.n_baskets >= _LARGE_DATA
        cells = "".join(
            _items_cell(row[side], name, table.labels) for side, name in sides_of(table).items()
        )
        cells += "".join(
            _number_cell(measure, row[measure], full_bars, _MARK if is_thin and not at else "")
            for at, measure in enumerate(columns)
        )
        warning = (
            f'<p class="fim-warn fim-thin">So few {subject.unit}s may be chance.</p>' * is_thin
        )
        entries.append(
            f'<details class="fim-entry"><summary class="fim-line">{cells}</summary>'
            f"{detail}{warning}</details>"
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


def _detail(subject: Subject, row: Mapping[str, Any]) -> str:
    if "itemsets" in row:
        ids = subject.ids(row["itemsets"])
        html = sales_block(subject, ids, Medium.EXPLORER, row["count"]).html
        if subject.store.mined.trace is None or len(ids) < 2:
            return html
        link = f'<span role="link" tabindex="0" data-fim-item="{",".join(map(str, ids))}">'
        return f'{html}<p class="fim-thin">{link}Step through its rules</span></p>'
    left, right = subject.ids(row["antecedents"]), subject.ids(row["consequents"])
    counts = both, a, _ = row["count"], row["antecedent count"], row["consequent count"]
    more = subject.buyers([*left, *right])
    if "adjusted_lift" in row and size_lift(row) >= INFLATED:
        more = (
            " Large baskets hold a little of everything, so those of like size give "
            f"{share(both / row['adjusted_lift'], a)}. The adjusted lift is against that.{more}"
        )
    return subject.detail(left, right, counts, Medium.EXPLORER, more).html
