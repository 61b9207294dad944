"""The plots that are drawn on axes: items, scatter, matrix and thresholds."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize
from matplotlib.ticker import MaxNLocator

from fim_magics.display.markup import counted, items_text, percent, plain
from fim_magics.display.plots.canvas import (
    ACCENT,
    INK,
    MUTED,
    SCALE,
    add_scale,
    label_axis,
    new_axes,
)
from fim_magics.display.profile import commonest
from fim_magics.display.tables import noun_of
from fim_magics.results.table import Table
from fim_magics.runtime.compile import Array

_BARS = 20
_MOST_POINTS = 1000
_BINS = (48, 28)
_MATRIX_RULES = 2000
_MATRIX_SHAPE = (18, 12)
_CURVE_POINTS = 200


def items(table: Table) -> Axes:
    """The support of the commonest items that occur in the table."""
    counts = table.item_counts * table.item_mask()
    ids = commonest(counts, table.labels, _BARS)
    shares = counts[ids] / table.n_baskets
    title = f"The commonest items of {counted(len(table), noun_of(table))}"
    axes = new_axes(title, height=1.1 + 0.2 * len(ids))
    bars = axes.barh(range(len(ids)), shares, color=ACCENT, height=0.7)
    axes.bar_label(bars, [percent(share) for share in shares], padding=4, color=MUTED)
    axes.set_yticks(range(len(ids)), [_elided(x, 36) for x in table.labels.take(ids)], color=INK)
    axes.set(xlabel="support", ylim=(len(ids) - 0.4, -0.6), xlim=(0, shares[0] * 1.1))
    axes.tick_params(axis="y", length=0)
    label_axis(axes.xaxis, as_percent=True)
    return axes


def scatter(table: Table) -> Axes:
    support, confidence, lift = (table.column(m) for m in ("support", "confidence", "lift"))
    is_binned = len(table) > _MOST_POINTS
    axes = new_axes(counted(len(table), "rule") + ", binned: a larger dot holds more" * is_binned)
    sizes = np.full(len(table), 26.0)
    if is_binned:
        support, confidence, lift, held = _binned(support, confidence, lift)
        sizes = 8 + 52 * np.log(held) / np.log(held.max())
    order = np.argsort(lift, kind="stable")  # the strongest on top
    dots = axes.scatter(
        support[order], confidence[order], sizes[order], lift[order],
        cmap=SCALE, norm=lift_scale(lift), linewidths=0, alpha=0.9,
    )  # fmt: skip
    is_wide = support.max() > 4 * support.min()
    axes.set(xlabel="support", ylabel="confidence", xscale="log" if is_wide else "linear")
    axes.set_ylim(top=min(axes.get_ylim()[1], 1.02))
    axes.grid(True)
    label_axis(axes.xaxis, as_percent=True)
    label_axis(axes.yaxis, as_percent=True)
    add_scale(axes, dots, "mean lift" if is_binned else "lift")
    return axes


def _binned(support: Array, confidence: Array, lift: Array) -> list[Array]:
    """The mean support, confidence and lift of the rules in each cell of a grid, and how many."""
    cell = np.zeros(len(lift), np.int64)
    for values, bins in zip((np.log(support), confidence), _BINS, strict=True):
        position = (values - values.min()) / (np.ptp(values) or 1)
        cell = cell * bins + np.rint(position * (bins - 1)).astype(np.int64)
    held = np.bincount(cell)
    used = held > 0
    means = [np.bincount(cell, values)[used] / held[used] for values in (support, confidence, lift)]
    return [*means, held[used] + 1]


def lift_scale(lifts: Array) -> Normalize:
    low, high = float(lifts.min()), float(lifts.max())
    if high > 10 * low:
        return LogNorm(low, high)
    return Normalize(low, high) if high > low * 1.001 else Normalize(low * 0.9, low * 1.1)


def matrix(table: Table) -> Axes:
    """The sides of the first rules, crossed."""
    rows: dict[tuple[object, ...], int] = {}
    columns: dict[tuple[object, ...], int] = {}
    cells = []
    for rule in table.page(0, _MATRIX_RULES, ["lift", "confidence"]):
        left, right = rule["antecedents"], rule["consequents"]
        row, column = rows.get(left, len(rows)), columns.get(right, len(columns))
        if row < _MATRIX_SHAPE[0] and column < _MATRIX_SHAPE[1]:
            rows[left], columns[right] = row, column
            cells.append((column, row, rule["confidence"], rule["lift"]))
    x, y, confidence, lift = np.array(cells).T
    title = f"{len(cells)} of {counted(len(table), 'rule')}; a larger square is more confident"
    axes = new_axes("", height=2.3 + 0.22 * len(rows))
    axes.figure.suptitle(title, x=0.01, ha="left", fontsize=10)
    squares = axes.scatter(
        x, y, 15 + 110 * confidence, lift, marker="s", cmap=SCALE, norm=lift_scale(lift)
    )
    axes.set_yticks(range(len(rows)), [_side(side, 46) for side in rows], color=INK)
    axes.set_xticks(
        range(len(columns)), [_side(side, 30) for side in columns],
        color=INK, rotation=50, ha="right", rotation_mode="anchor",
    )  # fmt: skip
    axes.tick_params(labelsize=8)
    axes.set(xlabel="then", xlim=(-0.6, len(columns) - 0.4))
    axes.set(ylabel="if", ylim=(len(rows) - 0.4, -0.6))
    axes.grid(True)
    add_scale(axes, squares, "lift")
    return axes


def _side(labels: tuple[object, ...], width: int) -> str:
    """Shorten the longest names first, so that every item shows."""
    texts = (items_text(_elided(x, each) for x in labels) for each in range(width, 4, -1))
    return next((text for text in texts if len(text) <= width), plain(items_text(labels), width))


def _elided(label: object, width: int) -> str:
    """The names in a range of products differ at their ends, so the middle goes."""
    text, start = plain(label), (width - 1) // 2
    return text if len(text) <= width else f"{text[:start]}…{text[start + 1 - width :]}"


def thresholds(table: Table) -> Axes:
    """How many rows each higher support would keep."""
    counts, rows = np.unique(table.column("count"), return_counts=True)
    kept = np.cumsum(rows[::-1])[::-1]
    stops = np.geomspace(counts[0], counts[-1], _CURVE_POINTS)
    few = np.unique(np.searchsorted(counts, stops).clip(max=len(counts) - 1))
    noun = noun_of(table)
    axes = new_axes(f"How many of these {noun}s each support keeps")
    axes.step(counts[few], kept[few], color=ACCENT, marker="o" if len(few) < 30 else "", ms=4)
    axes.set(xlabel="support, as baskets and as a share", ylabel=f"{noun}s")
    for axis, values in ((axes.xaxis, counts), (axes.yaxis, kept)):
        if values.max() > 20 * values.min():
            axes.set(**{f"{axis.axis_name}scale": "log"})
        else:
            axis.set_major_locator(MaxNLocator(8, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))
        label_axis(axis)
    axes.xaxis.set_major_formatter(lambda x, _: f"{x:,.0f}\n{percent(x / table.n_baskets)}")
    axes.grid(True)
    return axes
