"""One step as it is shown, and the wording and tables that all steps share."""

from collections.abc import Iterable, Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

from fim_magics.algorithms.trace.recorder import Itemset
from fim_magics.display.explain.drawing import Drawing
from fim_magics.display.static import blocks
from fim_magics.display.static.blocks import NOTHING, Block
from fim_magics.display.static.markup import items_html, items_text

_LABEL_WIDTH = 40
_MOST_NAMED = 6
_MOST_ROWS = 120


class Printed(IntEnum):
    """How much of a slide the static form has. Later slides repeat the rest."""

    WORDS = 1
    TABLES = 2
    ALL = 3


class Slide(NamedTuple):
    """One step, as the stepper shows it. `printed` is how much of it the worked answer has."""

    title: str
    words: str
    picture: Drawing | None = None
    tables: Block = NOTHING
    printed: Printed = Printed.TABLES


def name(*items: object) -> str:
    return items_text(items, _LABEL_WIDTH)


def braced(itemset: Itemset) -> str:
    return f"{{{name(*itemset)}}}"


def listed(names: Iterable[object], most: int = _MOST_NAMED) -> str:
    """`a, b and c`, for a sentence."""
    texts = list(map(str, names))
    if len(texts) > most:
        texts[most - 1 :] = [f"{len(texts) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(texts[:-1]), *texts[-1:]]))


def are(number: int) -> str:
    return "is" if number == 1 else "are"


def so_many(number: int, verdict: str) -> str:
    """`none is frequent`, `3 are frequent`."""
    return f"{number:,} {are(number)} {verdict}" if number else f"none is {verdict}"


def item_cell(*items: object) -> Block:
    return Block(name(*items), items_html(items, _LABEL_WIDTH))


def set_cell(itemset: Itemset, before: str = "", after: str = "") -> Block:
    """`before` and `after` are our own words, never a label."""
    text, html = item_cell(*itemset)
    return Block(f"{before}{{{text}}}{after}", f"{before}{{{html}}}{after}")


def in_line(cells: Iterable[Block], between: str = ", ") -> Block:
    cells = list(cells)
    return Block(between.join(c.text for c in cells), between.join(c.html for c in cells))


def counts_cell(counts: Mapping[Itemset, int]) -> Block:
    return in_line(set_cell(itemset, after=f":\xa0{count}") for itemset, count in counts.items())


def strong(text: str) -> Block:
    return Block(text, f"<b>{text}</b>")


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Block:
    """Counts here have a digit or two, so every column reads best from the left."""
    rows = list(rows)
    if not rows:
        return NOTHING
    shown = blocks.table(header, rows[:_MOST_ROWS], n_left=len(header))
    if len(rows) <= _MOST_ROWS:
        return shown
    rest = f"{len(rows) - _MOST_ROWS:,} more rows are in `.trace.steps`."
    return blocks.stacked([shown, blocks.line(rest)])


def by_size(counts: Mapping[Itemset, int], heading: str) -> Block:
    """Itemsets with their counts, a few of one size to a row."""
    rows: list[list[object]] = []
    for size in sorted(set(map(len, counts))):
        lines: list[dict[Itemset, int]] = [{}]
        for itemset in (itemset for itemset in counts if len(itemset) == size):
            if lines[-1] and len(counts_cell(lines[-1]).text + braced(itemset)) > 64:
                lines.append({})
            lines[-1][itemset] = counts[itemset]
        rows += [["" if at else size, counts_cell(line)] for at, line in enumerate(lines)]
    return table(["size", heading], rows)
