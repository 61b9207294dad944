"""The parts of a page of findings, and how they are drawn."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from fim_magics.display.static import blocks
from fim_magics.display.static.blocks import BAR_PIXELS, BLUE, Block
from fim_magics.display.static.markup import WHOLE, escaped, items_text, name_html, plain

# One for each family, in turn.
COLOURS = (BLUE, "#e8913a", "#4fae72", "#d9605e", "#9678c8", "#3fb0b8", "#c9a227", "#d078a8")
THIN = "▵"


class Medium(Enum):
    """In a `DOCUMENT` an entry opens, and in the `EXPLORER` an item's name is a link too."""

    STATIC = auto()
    DOCUMENT = auto()
    EXPLORER = auto()


class Name(NamedTuple):
    """An item's number, and its name as it is shown."""

    item: int
    text: str


# Text, in which a list of names stands for those items.
Words = Sequence[str | list[Name]]


class Entry(NamedTuple):
    """One finding. `facts` are its cells in a workbook, and `detail` is what it opens to."""

    words: Words
    facts: Mapping[str, object]
    # The length of a bar from 0 to 1, and that of its grey part.
    bar: tuple[float, float] | None = None
    detail: Callable[[Medium], Block] | None = None
    is_thin: bool = False
    # Whether the detail shows unasked, and in the static form too.
    is_open: bool = False


class Card(NamedTuple):
    """A named group of items, each with its count."""

    title: str
    unit: str
    items: Sequence[tuple[Name, int]]


@dataclass(frozen=True)
class Section:
    """The findings of one kind. `key` explains their terms, and `more` counts those left out."""

    name: str
    title: str
    entries: Sequence[Entry] = ()
    key: str = ""
    # What to say in place of entries. With none, an empty section is not drawn.
    empty: str = ""
    more: int = 0
    # Where the rest are, for a reader with no button.
    rest: str = ""
    cards: Sequence[Card] = ()
    # What the bars mean. Plain text has none.
    bar_key: str = ""


def words_block(words: Words, medium: Medium) -> Block:
    parts = [
        Block(plain(part), escaped(part)) if isinstance(part, str) else names_block(part, medium)
        for part in words
    ]
    return Block("".join(part.text for part in parts), "".join(part.html for part in parts))


def names_block(names: Sequence[Name], medium: Medium) -> Block:
    html = ", ".join(f"<b>{_name_html(name, medium)}</b>" for name in names)
    return Block(items_text((name.text for name in names), WHOLE), html)


def _name_html(name: Name, medium: Medium) -> str:
    html = name_html(items_text([name.text], WHOLE))
    if medium is not Medium.EXPLORER:
        return html
    return f'<span role="link" tabindex="0" data-fim-item="{name.item}">{html}</span>'


def bar_html(share: float, chance: float) -> str:
    """Grey as far as chance goes, and blue beyond it. A shortfall is drawn hollow."""
    whole, grey = (round(min(own, 1) * BAR_PIXELS) for own in (share, chance))
    whole = max(whole, 2 * (share > 0))
    rest = f"background:{COLOURS[0]}" if whole > grey else "border:1px solid #9e9e9e"
    parts = "".join(
        f'<div style="box-sizing:border-box;width:{pixels}px;height:10px;{look}"></div>'
        for pixels, look in ((min(whole, grey), "background:#9e9e9e"), (abs(whole - grey), rest))
        if pixels
    )
    track = f"display:flex;flex:none;width:{BAR_PIXELS}px;height:10px"
    return f'<div style="{track};background:rgba(128,128,128,0.15)">{parts}</div>'


def folded(summary: str, html: str) -> str:
    return f'<details class="fim-more"><summary>{summary}</summary>{html}</details>'


def section_block(section: Section, medium: Medium = Medium.STATIC) -> Block:
    if not (section.entries or section.cards or section.empty):
        return blocks.NOTHING
    rows = [_entry_block(at, entry, medium) for at, entry in enumerate(section.entries, 1)]
    rows += [_cards_block(section.cards, medium)] if section.cards else []
    notes = [section.key] if rows else []
    if any(entry.is_thin for entry in section.entries):
        notes.append(f"{THIN} marks what rests on so little that it may be chance.")
    if section.more and medium is not Medium.EXPLORER:
        notes.append(f"There are {section.more:,} more, in {section.rest}.")
    title, body = blocks.line(section.title, strong=True), rows or [blocks.line(section.empty)]
    in_text, drawn = (
        blocks.stacked([title, *body, blocks.key(" ".join(filter(None, [first, *notes])))])
        for first in ("", section.bar_key if rows else "")
    )
    return Block(in_text.text, drawn.html)


def _entry_block(number: int, entry: Entry, medium: Medium) -> Block:
    text, html = words_block([*entry.words, f" {THIN}" * entry.is_thin], medium)
    look = "display:flex;align-items:baseline;gap:12px;padding-block:3px"
    bar = bar_html(*entry.bar) if entry.bar else ""
    inside = f'{bar}<div style="min-width:0;overflow-wrap:anywhere">{html}</div>'
    text, line = f"{number:>2}. {text}", f'<div class="fim-sentence" style="{look}">{inside}</div>'
    if entry.detail is None or (medium is Medium.STATIC and not entry.is_open):
        return Block(text, line)
    detail = entry.detail(medium)
    if medium is Medium.STATIC:
        return blocks.stacked([Block(text, line), detail])
    return Block(
        text,
        f'<details class="fim-finding"{" open" * entry.is_open}><summary>{line}</summary>'
        f"{detail.html}</details>",
    )


def _cards_block(cards: Sequence[Card], medium: Medium) -> Block:
    most = max(card.items[0][1] for card in cards)
    drawn = blocks.stacked(
        _card_block(card, most, COLOURS[at % len(COLOURS)], medium) for at, card in enumerate(cards)
    )
    grid = "display:grid;grid-template-columns:repeat(auto-fill,minmax(215px,1fr));gap:8px"
    return Block(drawn.text, f'<div style="{grid};align-items:start">{drawn.html}</div>')


def _card_block(card: Card, most: int, colour: str, medium: Medium, n_shown: int = 5) -> Block:
    row = "display:flex;justify-content:space-between;gap:8px;padding:1px 4px;margin:1px 0"
    lines = [
        f'<div style="{row};background:linear-gradient(to right,{colour}44 {count / most:.0%},'
        f'transparent 0)">{_name_html(name, medium)}<span style="opacity:0.75;flex:none">'
        f"{count:,}</span></div>"
        for name, count in card.items[: n_shown if medium is Medium.STATIC else None]
    ]
    more = f"and {len(card.items) - n_shown:,} more" if len(card.items) > n_shown else ""
    rest = f'<div style="opacity:0.75;padding:0 4px">{more}</div>'
    if lines[n_shown:]:
        rest = folded(more, "".join(lines[n_shown:]))
    head = (
        f'<div style="{row};align-items:end"><b>{name_html(card.title)}</b>'
        f'<span style="opacity:0.75;flex:none">{card.unit}</span></div>'
    )
    look = (
        f"border:1px solid rgba(128,128,128,0.3);border-top:3px solid {colour};border-radius:4px;"
        "padding:4px;font-size:12px;overflow-wrap:anywhere;break-inside:avoid"
    )
    names = names_block([name for name, _ in card.items[:n_shown]], medium).text
    return Block(
        f" - {names} {more}".rstrip(),
        f'<div class="fim-card" style="{look}">{head}{"".join(lines[:n_shown])}{rest}</div>',
    )
