"""The first page of a result: the pairs that stand out, as sentences, and the items' families."""

from collections.abc import Mapping
from typing import Any

from fim_magics.display.static import blocks
from fim_magics.display.static.blocks import Block
from fim_magics.display.static.markup import percent, short_names
from fim_magics.display.static.tables import written
from fim_magics.errors import counted
from fim_magics.results.result import Result
from fim_magics.results.rules import Rules
from fim_magics.runtime.compile import Array

_MEASURES = ("count", "antecedent count", "confidence", "lift", "adjusted_lift", "extra_revenue")
_ITEMS_A_FAMILY = 5
# One for each family that is shown.
_COLOURS = ("#4c90dc", "#e8913a", "#4fae72", "#d9605e", "#9678c8", "#3fb0b8", "#c9a227", "#d078a8")
_BAR_PIXELS = 80


def sentences(highlights: Rules) -> list[Block]:
    """Each rule in words, with its counts."""
    return [_sentence(row, highlights) for row in _rows(highlights)]


def highlights_block(highlights: Rules) -> Block:
    if not len(highlights):
        return blocks.NOTHING
    by_money = highlights.sorted_by[0] == "extra_revenue"
    title = "Highlights: " + ("by sales above chance" if by_money else "the surest pairs")
    rows = [_entry(at, row, highlights) for at, row in enumerate(_rows(highlights), 1)]
    key = "A bar is the share that also has the second item. Its grey part is what chance gives."
    legend = f'<div style="opacity:0.7;font-size:0.9em;margin:0.3em 0 0.8em">{key}</div>'
    page = blocks.stacked([blocks.line(title, strong=True), *rows])
    return Block(page.text, page.html + legend)


def _entry(number: int, row: Mapping[str, Any], rules: Rules) -> Block:
    text, html = _sentence(row, rules)
    return Block(
        f"{number:>2}. {text}",
        '<div style="display:flex;align-items:baseline;gap:12px;padding:3px 0">'
        f"{_bar(row)}<div>{html}</div></div>",
    )


def _rows(highlights: Rules) -> list[dict[str, Any]]:
    measures = [name for name in _MEASURES if name in highlights.available_measures]
    return highlights.page(0, len(highlights), measures)


def _times_chance(row: Mapping[str, Any]) -> float:
    return float(row.get("adjusted_lift", row["lift"]))


def _sentence(row: Mapping[str, Any], rules: Rules) -> Block:
    left, right = (
        blocks.items(short_names(row[side], rules.labels))
        for side in ("antecedents", "consequents")
    )
    times = _times_chance(row)
    words = (
        f"Of {counted(row['antecedent count'], 'basket')} with {{}}, {row['count']:,} "
        f"({percent(row['confidence'])}) also have {{}}: {times:,.{int(times < 10)}f} times chance"
    )
    if "extra_revenue" in row:
        words += f", or {written('extra_revenue', row['extra_revenue'])} in extra sales"
    return Block(
        words.format(left.text, right.text) + ".",
        words.format(f"<b>{left.html}</b>", f"<b>{right.html}</b>") + ".",
    )


def _bar(row: Mapping[str, Any]) -> str:
    whole = max(round(row["confidence"] * _BAR_PIXELS), 2)
    chance = round(whole / _times_chance(row))
    parts = "".join(
        f'<div style="width:{pixels}px;height:10px;background:{colour}"></div>'
        for pixels, colour in ((chance, "#9e9e9e"), (whole - chance, _COLOURS[0]))
    )
    track = f"display:flex;flex:none;width:{_BAR_PIXELS}px;background:rgba(128,128,128,0.15)"
    return f'<div style="{track}">{parts}</div>'


def families_block(result: Result) -> Block:
    """A card for each of the best-selling families, with a bar for each item's baskets."""
    families = list(result.family_items().values())
    if not families:
        return blocks.NOTHING
    title = "Families: items that are bought with each other"
    if len(families) > len(_COLOURS):
        title += f" (the {len(_COLOURS)} best-selling of {len(families):,})"
    most = int(max(result.item_counts[ids[0]] for ids in families))
    cards = [
        _card(result, ids, most, colour) for ids, colour in zip(families, _COLOURS, strict=False)
    ]
    grid = "display:grid;grid-template-columns:repeat(auto-fill,minmax(215px,1fr));gap:8px"
    picture = blocks.stacked(cards)
    return blocks.stacked(
        [
            blocks.line(title, strong=True),
            Block(picture.text, f'<div style="{grid};margin-bottom:0.8em">{picture.html}</div>'),
        ]
    )


def _card(result: Result, ids: Array, most: int, colour: str) -> Block:
    names = short_names(result.labels.take(ids[:_ITEMS_A_FAMILY]), result.labels)
    lines = [
        f'<div style="display:flex;justify-content:space-between;gap:8px;padding:1px 4px;'
        f"margin:1px 0;background:linear-gradient(to right,{colour}44 {count / most:.0%},"
        f'transparent 0)">{blocks.cell(name).html}<span style="opacity:0.7;flex:none">{count:,}'
        "</span></div>"
        for name, count in zip(names, result.item_counts[ids].tolist(), strict=False)
    ]
    more = f"and {len(ids) - len(names):,} more" if len(ids) > len(names) else ""
    style = (
        f"border:1px solid rgba(128,128,128,0.3);border-top:3px solid {colour};border-radius:4px;"
        "padding:4px;font-size:12px;overflow-wrap:anywhere;break-inside:avoid"
    )
    return Block(
        f" - {blocks.items(names).text} {more}".rstrip(),
        f'<div style="{style}">{"".join(lines)}'
        f'<div style="opacity:0.7;padding:0 4px">{more}</div></div>',
    )
