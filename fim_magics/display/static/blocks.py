"""The parts of a static output. Each has a text form and an HTML form, made from one content."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from fim_magics.display.static.markup import (
    WHOLE,
    escaped,
    html_table,
    items_html,
    items_text,
    name_html,
    plain,
    text_table,
)

_BAR_CHARACTERS = 20
BAR_PIXELS, BLUE = 80, "#4c90dc"
_MOST_ITEMS = 30


class Block(NamedTuple):
    """One piece of output, in both forms."""

    text: str
    html: str

    def bundle(self) -> dict[str, str]:
        return {"text/plain": self.text, "text/html": f"<div>\n{self.html}\n</div>"}


NOTHING = Block("", "")


def line(text: str, strong: bool = False) -> Block:
    html = f"<b>{escaped(text)}</b>" if strong else escaped(text)
    return Block(plain(text), f'<div style="margin:0.4em 0">{html}</div>')


def key(text: str) -> Block:
    """Small print that explains what is above it."""
    html = f'<div style="opacity:0.75;font-size:0.9em;margin:0.3em 0 0.9em">{escaped(text)}</div>'
    return Block(plain(text), html)


def code(text: str) -> Block:
    return Block(plain(text), f'<div style="margin:0.4em 0"><code>{escaped(text)}</code></div>')


def cell(text: object, width: int = WHOLE) -> Block:
    return Block(plain(text, width), name_html(plain(text, width)))


def items(labels: Sequence[object], most: int = _MOST_ITEMS) -> Block:
    more = f" and {len(labels) - most:,} more" if len(labels) > most else ""
    return Block(items_text(labels[:most], WHOLE) + more, items_html(labels[:most], WHOLE) + more)


def bar(share: float) -> Block:
    """A cell that draws a share of the longest bar."""
    pixels = max(round(share * BAR_PIXELS), int(share > 0))
    return Block(
        ("█" * round(share * _BAR_CHARACTERS) or ("▏" if share else "")).ljust(_BAR_CHARACTERS),
        f'<div style="width:{BAR_PIXELS}px"><div style="width:{pixels}px;height:10px;'
        f'background:{BLUE};border-radius:2px"></div></div>',
    )


def table(header: Sequence[str], rows: Iterable[Sequence[object]], n_left: int = 1) -> Block:
    """A cell is a block, or else text."""
    cells = [[c if isinstance(c, Block) else Block(plain(c), escaped(c)) for c in r] for r in rows]
    return Block(
        text_table(header, [[c.text for c in row] for row in cells], n_left),
        html_table([escaped(h) for h in header], [[c.html for c in row] for row in cells], n_left),
    )


def stacked(blocks: Iterable[Block], gap: str = "\n") -> Block:
    blocks = [block for block in blocks if block.text]
    return Block(gap.join(b.text for b in blocks), "\n".join(b.html for b in blocks))


def sections(blocks: Iterable[Block]) -> Block:
    return stacked(blocks, "\n\n")


def side_by_side(blocks: Sequence[Block]) -> Block:
    """Beside each other where a page has room; one after another in text."""
    columns = "".join(f"<div>{block.html}</div>" for block in blocks if block.text)
    return Block(
        sections(blocks).text,
        f'<div style="display:flex;flex-wrap:wrap;gap:0.4em 2.5em">{columns}</div>',
    )
