"""The first rules as a network in three columns: the items of "if", the rules, and "then".

Lines run only in the space between two columns, so none passes behind a box.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import FancyBboxPatch, PathPatch, Polygon
from matplotlib.path import Path

from fim_magics.arrays import Array
from fim_magics.display.plots.canvas import LINE, MUTED, PAPER, WIDTH, Plot, add_tip
from fim_magics.display.plots.wording import (
    LABEL_SIZE,
    LINE_HEIGHT,
    RULE_MEASURES,
    Rule,
    rule_tip,
    wrapped,
)
from fim_magics.display.static.markup import number, percent, short_names
from fim_magics.display.static.tables import heading
from fim_magics.errors import counted
from fim_magics.results.table import Table

_MOST_RULES = 12
# More lines than this cannot be followed by eye.
_MOST_LINES = 30
# A colour for each rule, none near black or white, so that they read in both themes.
_COLOURS = (
    "#2b7bd6", "#e8710a", "#1a9e6e", "#d6336c", "#8f5bd9", "#a68a00",
    "#12a4b8", "#a9643a", "#6f9c1f", "#cf5fc4", "#7585a3", "#e5484d",
)  # fmt: skip
_SIDES = ("antecedents", "consequents")

# Lengths are in points, with y running down.
_WIDTH = 72 * WIDTH
_MARGIN, _TOP, _GAP, _PORT = 6, 44, 8, 5
_ITEM_WIDTH, _RULE_WIDTH, _RULE_HEIGHT = 124, 76, 16
_RULE_LEFT = (_WIDTH - _RULE_WIDTH) / 2


def graph(table: Table) -> Axes:
    rules = _untangled(_first_rules(table))
    columns = [_ItemColumn(rules, side, table) for side in _SIDES]
    height = max(len(rules) * (_RULE_HEIGHT + 2 * _GAP), *(column.height for column in columns))
    axes = Plot(figsize=(WIDTH, (_TOP + height + _MARGIN) / 72)).add_axes((0, 0, 1, 1))
    axes.set(xlim=(0, _WIDTH), ylim=(height + _MARGIN, -_TOP))
    axes.set_axis_off()
    _write_headings(axes, len(rules), table)

    lefts = (_MARGIN, _WIDTH - _MARGIN - _ITEM_WIDTH)
    starts, ends = (c.draw(axes, left, height) for c, left in zip(columns, lefts, strict=True))
    middles = _middles([_RULE_HEIGHT] * len(rules), height)
    for at, (rule, y, colour) in enumerate(zip(rules, middles, _COLOURS, strict=False)):
        lines = [_curve(lefts[0] + _ITEM_WIDTH, start, _RULE_LEFT, y) for start in starts[at]]
        lines += [_curve(_RULE_LEFT + _RULE_WIDTH, y, lefts[1] - 6, end) for end in ends[at]]
        heads = [
            [(lefts[1], end), (lefts[1] - 7, end - 2.5), (lefts[1] - 7, end + 2.5)]
            for end in ends[at]
        ]
        path = Path.make_compound_path(*lines)
        marks = [
            PathPatch(path, fill=False, edgecolor=colour, linewidth=1.5),
            # A wider, unseen line is easier to point at.
            PathPatch(path, fill=False, edgecolor=(0, 0, 0, 0.004), linewidth=5),
            *(Polygon(head, facecolor=colour) for head in heads),
            _box(_RULE_LEFT, y, _RULE_WIDTH, _RULE_HEIGHT, edgecolor=colour, linewidth=1.5),
        ]
        for mark in marks:
            add_tip(axes.add_patch(mark), rule_tip(rule, table.labels))
        _write(axes, _WIDTH / 2, y, f"{percent(rule['confidence'])} · {number(rule['lift'])}")
    return axes


class _ItemColumn:
    """The items of one side, each near the rules that it is in."""

    def __init__(self, rules: Sequence[Rule], side: str, table: Table) -> None:
        self._rules_of: dict[object, list[int]] = {}
        for at, rule in enumerate(rules):
            for item in rule[side]:
                self._rules_of.setdefault(item, []).append(at)
        self._items = sorted(self._rules_of, key=lambda item: float(np.mean(self._rules_of[item])))
        names = short_names(self._items, table.labels)
        self._lines = [wrapped(name, _ITEM_WIDTH - _GAP) for name in names]
        self._heights = [
            max(len(lines) * LINE_HEIGHT, len(self._rules_of[item]) * _PORT) + _GAP
            for item, lines in zip(self._items, self._lines, strict=True)
        ]
        self.height = sum(self._heights) + _GAP * len(self._items)

    def draw(self, axes: Axes, left: float, room: float) -> dict[int, list[float]]:
        """Returns, for each rule, the heights at which its lines meet this column."""
        ports: dict[int, list[float]] = {}
        middles = _middles(self._heights, room)
        for item, lines, height, y in zip(
            self._items, self._lines, self._heights, middles, strict=True
        ):
            axes.add_patch(_box(left, y, _ITEM_WIDTH, height, edgecolor=LINE))
            _write(axes, left + _ITEM_WIDTH / 2, y, "\n".join(lines))
            rules = self._rules_of[item]
            for place, rule in enumerate(rules):
                ports.setdefault(rule, []).append(y + _PORT * (place - (len(rules) - 1) / 2))
        return ports


def _first_rules(table: Table) -> list[Rule]:
    rules = table.page(0, _MOST_RULES, RULE_MEASURES)
    n_lines = np.cumsum([sum(len(rule[side]) for side in _SIDES) for rule in rules])
    return list(rules[: max(int((n_lines <= _MOST_LINES).sum()), 1)])


def _untangled(rules: list[Rule]) -> list[Rule]:
    """The rules, with those that share items drawn together: Sugiyama's barycentre method."""
    for _ in range(8):
        places: dict[object, list[int]] = {}
        for at, rule in enumerate(rules):
            for node in _nodes(rule):
                places.setdefault(node, []).append(at)
        centres = [np.mean([np.mean(places[node]) for node in _nodes(rule)]) for rule in rules]
        rules = [rules[at] for at in np.argsort(centres, kind="stable")]
    return rules


def _nodes(rule: Rule) -> list[tuple[str, object]]:
    return [(side, item) for side in _SIDES for item in rule[side]]


def _middles(heights: Sequence[float], room: float) -> Array:
    """Where boxes of these heights stand, with equal gaps."""
    spans = np.add(heights, (room - sum(heights)) / len(heights))
    middles: Array = np.cumsum(spans) - spans / 2
    return middles


def _curve(x1: float, y1: float, x2: float, y2: float) -> Path:
    bend = (x2 - x1) / 3
    points = [(x1, y1), (x1 + bend, y1), (x2 - bend, y2), (x2, y2)]
    return Path(points, [Path.MOVETO, *[Path.CURVE4] * 3])


def _box(left: float, middle: float, width: float, height: float, **look: Any) -> FancyBboxPatch:
    corner = (left, middle - height / 2)
    style = "round,pad=0,rounding_size=4"
    return FancyBboxPatch(corner, width, height, boxstyle=style, facecolor=PAPER, **look)


def _write(axes: Axes, x: float, y: float, text: str, **look: Any) -> None:
    axes.text(x, y, text, ha="center", va="center", size=LABEL_SIZE, **look)


def _write_headings(axes: Axes, n_drawn: int, table: Table) -> None:
    title = counted(len(table), "rule")
    if n_drawn < len(table):
        title += f", the first {n_drawn} by {heading(table.sorted_by[0])}"
    axes.text(_MARGIN, 16 - _TOP, f"{title}; each has a colour of its own", size=10)
    side = _MARGIN + _ITEM_WIDTH / 2
    for x, text in ((side, "if"), (_WIDTH / 2, "confidence · lift"), (_WIDTH - side, "then")):
        _write(axes, x, -_GAP, text, color=MUTED)
