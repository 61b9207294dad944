"""The first rules as a grid: a row for each "if", a column for each "then", all in full."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PatchCollection
from matplotlib.patches import Rectangle

from fim_magics.display.plots.canvas import (
    INK,
    LINE,
    SCALE,
    add_scale,
    add_tip,
    lift_scale,
    new_axes,
)
from fim_magics.display.plots.wording import (
    LABEL_SIZE,
    LINE_HEIGHT,
    RULE_MEASURES,
    Rule,
    rule_tip,
    wrapped,
)
from fim_magics.display.static.markup import percent, short_names
from fim_magics.errors import counted
from fim_magics.results.table import Table

Side = tuple[object, ...]

_RULES_TRIED = 2000
_MOST_ROWS, _MOST_COLUMNS = 12, 5
# Lengths are in points.
_ROW_LABEL_WIDTH, _GRID_WIDTH, _GAP, _CELL_HEIGHT = 160, 320, 8, 15


def matrix(table: Table) -> Axes:
    rows, columns, cells = _first_rules(table)
    row_labels = [_lines(side, table, _ROW_LABEL_WIDTH) for side in rows]
    column_width = _GRID_WIDTH / len(columns)
    column_labels = [_lines(side, table, column_width - _GAP / 2) for side in columns]
    borders = np.cumsum([0, *(len(lines) * LINE_HEIGHT + _GAP for lines in row_labels)])
    middles = (borders[:-1] + borders[1:]) / 2
    height = max(borders[-1], 60) + max(map(len, column_labels)) * LINE_HEIGHT

    axes = new_axes("", height=0.8 + height / 72)
    title = f"{len(cells)} of {counted(len(table), 'rule')}; a cell gives its rule's confidence"
    axes.figure.suptitle(title, x=0.01, ha="left", fontsize=10)
    lift = np.array([rule["lift"] for rule in cells.values()])
    boxes = PatchCollection(
        [Rectangle((x - 0.4, middles[y] - _CELL_HEIGHT / 2), 0.8, _CELL_HEIGHT) for y, x in cells],
        array=lift, cmap=SCALE, norm=lift_scale(lift), alpha=0.6, edgecolors="none",
    )  # fmt: skip
    axes.add_collection(boxes)
    add_tip(boxes, [rule_tip(rule, table.labels) for rule in cells.values()])
    for (y, x), rule in cells.items():
        confidence = percent(rule["confidence"])
        axes.text(x, middles[y], confidence, ha="center", va="center", size=LABEL_SIZE)

    axes.set_yticks(middles, ["\n".join(lines) for lines in row_labels], color=INK)
    axes.set_xticks(range(len(columns)), ["\n".join(lines) for lines in column_labels], color=INK)
    axes.hlines(borders, -0.5, len(columns) - 0.5, LINE, linewidth=0.5)
    axes.vlines(np.arange(len(columns) + 1) - 0.5, 0, borders[-1], LINE, linewidth=0.5)
    axes.xaxis.set(ticks_position="top", label_position="top")
    axes.tick_params(labelsize=LABEL_SIZE, length=0)
    axes.spines[:].set_visible(False)
    axes.set(xlabel="then", xlim=(-0.5, len(columns) - 0.5))
    axes.set(ylabel="if", ylim=(max(borders[-1], 60), 0))
    add_scale(axes, boxes, "lift")
    return axes


def _first_rules(table: Table) -> tuple[list[Side], list[Side], dict[tuple[int, int], Rule]]:
    """The sides that fit, in the order of the first rule of each, and the rule in each cell."""
    rows: dict[Side, int] = {}
    columns: dict[Side, int] = {}
    cells: dict[tuple[int, int], Rule] = {}
    for rule in table.page(0, _RULES_TRIED, RULE_MEASURES):
        left, right = rule["antecedents"], rule["consequents"]
        row, column = rows.get(left, len(rows)), columns.get(right, len(columns))
        if row < _MOST_ROWS and column < _MOST_COLUMNS:
            rows[left], columns[right] = row, column
            cells[row, column] = rule
    return list(rows), list(columns), cells


def _lines(side: Side, table: Table, points: float) -> list[str]:
    """Each item starts a line of its own."""
    first, *others = short_names(side, table.labels)
    names = [first, *(f"+\N{NO-BREAK SPACE}{name}" for name in others)]
    return [line for name in names for line in wrapped(name, points)]
