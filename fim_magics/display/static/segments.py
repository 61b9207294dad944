"""The rules whose tie differs most between the segments of `--by`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from fim_magics.chance.segments import NO_SEGMENT
from fim_magics.data.baskets import Baskets
from fim_magics.display.static import blocks
from fim_magics.display.static.blocks import Block
from fim_magics.display.static.markup import attribute, number, short_names, svg_image
from fim_magics.display.static.tables import written
from fim_magics.errors import counted
from fim_magics.reading.dates import period_of
from fim_magics.results.result import Result
from fim_magics.results.rules import Rules

if TYPE_CHECKING:
    import pandas as pd

_ALPHA = 0.05
_RULES, _BARS, _LABELS_A_LINE = 6, 12, 7
# A basket or two can give a huge lift, which would flatten the rest of a line.
_FEWEST_ON_A_LINE = 5
_MEASURES = ("confidence", "lift")
_WIDTH, _HEIGHT, _MARGIN = 400, 130, 32


def segments_block(result: Result, tables: dict[str, Rules]) -> Block:
    """The rules that differ most. `tables` has those to test, by what a row of each is called."""
    assert isinstance(result.source, Baskets)
    column, period = period_of(result.source.recipe.options.by)
    across = f"by {period or column}"
    tested, untested, shares, cards = [], [], [], dict[frozenset[object], Block]()
    for noun, rules in tables.items():
        q = rules.column("segment_q", ordered=False)
        n_untested = int(np.isnan(q).sum())
        tested += [counted(len(q) - n_untested, noun)] * (n_untested < len(q))
        untested += [counted(n_untested, noun)] * bool(n_untested)
        if n_differing := int((q < _ALPHA).sum()):
            shares.append(f"{n_differing:,} of {tested[-1]}")
            for itemset, card in _cards(rules, over_time=bool(period)):
                cards.setdefault(itemset, card)
    rest = f" Untested, for too few baskets in all but one segment: {' and '.join(untested)}."
    rest *= bool(untested)
    if not tested:
        return blocks.line(f"Segments: nothing could be compared {across}.{rest}", strong=True)
    if not shares:
        return blocks.line(
            f"Segments: of {' and '.join(tested)}, none differs {across} beyond chance.{rest}",
            strong=True,
        )
    title = (
        f"Segments: the tie between the items differs {across} for {' and '.join(shares)}.{rest}"
    )
    shown = list(cards.values())[:_RULES]
    body = blocks.sections(shown) if period else blocks.side_by_side(shown)
    gaps = f"A line skips a period where under {_FEWEST_ON_A_LINE} baskets hold the rule."
    page = blocks.sections([blocks.line(title, strong=True), body])
    return Block(page.text, page.html + blocks.line(gaps).html) if period else page


def _cards(rules: Rules, *, over_time: bool) -> Iterator[tuple[frozenset[object], Block]]:
    """For each of the rules that differ most, its items and its numbers in the segments."""
    leading = rules.one_way().sort("segment_q", ascending=True).head(_RULES)
    frame = leading.by_segment()
    step = len(frame) // len(leading)
    for at, row in enumerate(leading.page(0, _RULES, ["lift", "segment_q"])):
        if not row["segment_q"] < _ALPHA:
            break
        sides = row["antecedents"], row["consequents"]
        left, right = (blocks.items(short_names(side, rules.labels)).text for side in sides)
        own = frame[at * step : (at + 1) * step]
        facts = f"Overall lift {number(row['lift'])}, q-value {number(row['segment_q'])}"
        head = [blocks.line(f"If {left}, then {right}", strong=True), blocks.line(facts)]
        card = blocks.stacked([*head, _lines(own) if over_time else _bars(own.dropna(), _BARS)])
        html = f'<div style="break-inside:avoid">{card.html}</div>'
        yield frozenset().union(*sides), Block(card.text, html)


def _bars(frame: "pd.DataFrame", most: int) -> Block:
    """The segments with the most baskets that hold the rule, in their own order."""
    shown = frame.nlargest(most, "count").sort_index()
    rows = [
        [
            blocks.cell(row["segment"], 30),
            *(written(measure, row[measure]) for measure in ("count", *_MEASURES)),
            blocks.bar(row["lift"] / shown["lift"].max()),
        ]
        for row in shown.to_dict("records")
    ]
    table = blocks.table(["segment", "count", *_MEASURES, ""], rows)
    rest = f"and {counted(len(frame) - len(shown), 'smaller segment')}"
    return blocks.stacked([table, blocks.line(rest if len(frame) > most else "")])


def _lines(frame: "pd.DataFrame") -> Block:
    dated = frame[frame["segment"] != NO_SEGMENT]
    periods, dated = [*dated["segment"]], dated.reset_index()
    dated = dated[dated["count"] >= _FEWEST_ON_A_LINE]
    pictures = "".join(
        svg_image(_line(measure, periods, dict(dated[measure])), f"{measure} over time")
        for measure in _MEASURES
    )
    html = f'<div style="display:flex;flex-wrap:wrap;gap:0 16px">{pictures}</div>'
    return Block(_bars(frame.dropna(), 2 * _BARS).text, html)


def _line(measure: str, periods: list[str], values: dict[int, float]) -> str:
    """Values by their period's position, in colours that suit a light page and a dark one."""
    floor, top = _HEIGHT - 20, max(values.values(), default=1)
    step = (_WIDTH - 2 * _MARGIN) / max(len(periods) - 1, 1)
    parts = [
        f'<text x="2" y="12" text-anchor="start" font-weight="bold">{measure}</text>',
        f'<path d="M0 {floor}H{_WIDTH}" stroke="#888" opacity=".5"/>',
    ]
    for at in range(0, len(periods), -(-len(periods) // _LABELS_A_LINE)):
        place = f'x="{_MARGIN + at * step:.0f}" y="{_HEIGHT - 5}"'
        parts.append(f"<text {place}>{attribute(periods[at])}</text>")
    path = ""
    for at, value in values.items():
        x, y = round(_MARGIN + at * step), round(floor - (floor - 34) * value / top)
        path += f"{'L' if at - 1 in values else 'M'}{x} {y}"
        parts.append(f'<circle cx="{x}" cy="{y}" r="2.5" fill="#4c90dc"/>')
        if step >= 26 or value in (top, min(values.values())):
            parts.append(f'<text x="{x}" y="{y - 7}">{written(measure, value)}</text>')
    parts.append(f'<path d="{path}" fill="none" stroke="#4c90dc" stroke-width="2"/>')
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{_HEIGHT}" '
        f'viewBox="0 0 {_WIDTH} {_HEIGHT}" fill="#808080" font-family="sans-serif" font-size="9.5" '
        f'text-anchor="middle">{"".join(parts)}</svg>'
    )
