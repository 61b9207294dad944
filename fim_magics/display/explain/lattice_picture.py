"""The lattice of itemsets: a row for each size, and a line from a set to its supersets."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

from fim_magics.algorithms.trace.recorder import Itemset
from fim_magics.display.explain.drawing import (
    UNUSED,
    WIDEST,
    Drawing,
    Look,
    apart,
    segment,
    text_width,
)
from fim_magics.display.explain.slide import braced

_MOST_ITEMS = 6
_MOST_LINES_A_SIZE = 3
_LINE, _GAP, _RISE = 14, 4, 24


class Mark(NamedTuple):
    """How one set of the lattice is drawn, and what the legend calls that."""

    look: Look
    meaning: str
    # A count, or a confidence.
    value: int | str | None = None


class Lattice:
    """One layout for all the steps of a run, so that only the colours change between them.

    It is whole if that fits; else whole over the items that are ever combined; else just the sets
    that the run met, without lines.
    """

    def __init__(
        self,
        items: Sequence[object],
        met: Iterable[Itemset],
        largest: int = _MOST_ITEMS,
        widest_value: str = "99",
    ) -> None:
        met, self._least_width = set(met), max(text_width(widest_value, 11) + 8, 28)
        self._names = apart(items, 12)
        self._letters = all(len(name) == 1 for name in self._names.values())
        # Run together, 1 and 2 would read as twelve.
        self._between = "" if all(map(str.isalpha, self._names.values())) else ","
        self._font = 13 if self._letters else 12
        place = {item: at for at, item in enumerate(items)}
        combined = {item for itemset in met if len(itemset) > 1 for item in itemset}
        # Words are stacked, so large sets that play no part would fill the page.
        deepest = _MOST_ITEMS if self._letters else max([3, *map(len, met)])
        self._whole = True
        for among in (items, [item for item in items if item in combined]):
            if len(among) <= _MOST_ITEMS:
                sizes = range(2, min(len(among), deepest, largest) + 1)
                larger = [list(combinations(among, size)) for size in sizes]
                self._rows: list[list[Itemset]] = [[(item,) for item in items], *larger]
                if all(len(row) * self._pitch(row) <= 1.2 * WIDEST for row in self._rows):
                    return
        self._whole = False
        ordered = sorted(met, key=lambda itemset: [place[item] for item in itemset])
        self._rows = [[s for s in ordered if len(s) == n] for n in sorted(set(map(len, met)))]

    def draw(
        self,
        marks: Mapping[Itemset, Mark],
        rest: str,
        links: Mapping[Itemset, Sequence[Itemset]],
        caption: str = "",
    ) -> Drawing | None:
        """`rest` is what an unmarked set means. `links` stresses lines from sets to subsets."""
        if not any(self._rows):
            return None
        drawing = Drawing("The itemsets by size, coloured by what became of them")
        boxes = self._boxes(drawing, marks)
        if self._whole:
            _connect(drawing, boxes, marks, links)
        for itemset, (x, y, width, height) in boxes.items():
            look, meaning, count = marks.get(itemset, Mark(UNUSED, rest))
            tip = "" if self._letters else f"{braced(itemset)}: {meaning}"
            drawing.box(x, y, width, height, look, tip)
            lines = self._lines(itemset)
            top = y + height / 2 - _LINE * (len(lines) - (count is None)) / 2
            for at, line in enumerate(lines):
                drawing.text(x + width / 2, top + _LINE * at, line, look, size=self._font)
            if count is not None:
                drawing.text(x + width / 2, top + _LINE * len(lines), count, size=11)
        if caption:
            drawing.text(0, drawing.height + 18, caption, UNUSED, "start", 12)
        meanings = {(marks[s].look, marks[s].meaning): None for s in boxes if s in marks}
        drawing.legend([*meanings] if marks.keys() >= set(boxes) else [*meanings, (UNUSED, rest)])
        return drawing

    def _lines(self, itemset: Itemset) -> list[str]:
        names = [self._names[item] for item in itemset]
        return [self._between.join(names)] if self._letters else names

    def _pitch(self, row: Sequence[Itemset]) -> float:
        widths = (text_width(line, self._font) for s in row for line in self._lines(s))
        return max(max(widths, default=0) + 8, self._least_width) + _GAP

    def _boxes(
        self, drawing: Drawing, marks: Mapping[Itemset, Mark]
    ) -> dict[Itemset, tuple[float, float, float, float]]:
        width = max(len(row) * self._pitch(row) for row in self._rows)
        width = max(width, 380) if self._whole else min(width, WIDEST)
        boxes, y = {}, 0.0
        for row in self._rows:
            if not (self._whole or any(itemset in marks for itemset in row)):
                continue
            pitch, height = self._pitch(row), _LINE * (len(self._lines(row[0])) + 1) + 6
            across = len(row) if self._whole else max(int(width / pitch + 0.01), 1)
            room = _MOST_LINES_A_SIZE * across
            shown = row if len(row) <= room else sorted(row, key=lambda s: s not in marks)[:room]
            for start in range(0, len(shown), across):
                line = shown[start : start + across]
                stride = min(width / len(line), pitch + 36) if self._whole else pitch
                left = (width - stride * len(line) + stride - pitch) / 2
                for at, itemset in enumerate(line):
                    boxes[itemset] = (left + at * stride, y, pitch - _GAP, float(height))
                y += height + _GAP
            if len(row) > room:
                drawing.text(width / 2, y + 8, f"and {len(row) - room:,} more", UNUSED, size=12)
                y += 16
            y += _RISE if self._whole else _RISE / 2
        return boxes


def _connect(
    drawing: Drawing,
    boxes: Mapping[Itemset, tuple[float, float, float, float]],
    marks: Mapping[Itemset, Mark],
    links: Mapping[Itemset, Sequence[Itemset]],
) -> None:
    def edge(itemset: Itemset, subset: Itemset) -> str:
        if subset not in boxes or len(subset) + 1 != len(itemset):
            return ""
        (x, y, width, _), (sub_x, sub_y, sub_width, sub_height) = boxes[itemset], boxes[subset]
        return segment(sub_x + sub_width / 2, sub_y + sub_height, x + width / 2, y)

    edges = (edge(s, subset) for s in boxes for subset in combinations(s, len(s) - 1))
    drawing.lines("".join(edges), opacity=0.16)
    for itemset, subsets in links.items():
        path = "".join(edge(itemset, subset) for subset in subsets)
        drawing.lines(path, marks[itemset].look.colour, width=1.5)
