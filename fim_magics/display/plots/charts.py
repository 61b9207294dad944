"""The bar and line charts: the commonest items, the rows that each support keeps, `--compare`."""

from collections.abc import Callable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from fim_magics.display.plots.canvas import (
    ACCENT,
    INK,
    MUTED,
    Plot,
    drawing,
    label_axis,
    new_axes,
)
from fim_magics.display.static.markup import percent, short_names
from fim_magics.display.static.profile import commonest
from fim_magics.display.static.tables import noun_of
from fim_magics.display.static.verification import bytes_text, seconds_text
from fim_magics.errors import counted
from fim_magics.results.table import Table
from fim_magics.verify.compare import Comparison

_BARS = 20
_CURVE_POINTS = 200


def items(table: Table) -> Axes:
    """The support of the commonest items that occur in the table."""
    counts = table.item_counts * table._item_mask()
    ids = commonest(counts, table.labels, _BARS)
    shares = counts[ids] / table.n_baskets
    title = f"The commonest items of {counted(len(table), noun_of(table))}"
    axes = new_axes(title, height=1.1 + 0.2 * len(ids))
    bars = axes.barh(range(len(ids)), shares, color=ACCENT, height=0.7)
    axes.bar_label(bars, [percent(share) for share in shares], padding=4, color=MUTED)
    axes.set_yticks(
        range(len(ids)), short_names(table.labels.take(ids), table.labels, 40), color=INK
    )
    axes.set(xlabel="support", ylim=(len(ids) - 0.4, -0.6), xlim=(0, shares[0] * 1.1))
    axes.tick_params(axis="y", length=0)
    label_axis(axes.xaxis, as_percent=True)
    return axes


def thresholds(table: Table) -> Axes:
    """How many rows each higher support would keep."""
    counts, rows = np.unique(table.column("count", ordered=False), return_counts=True)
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


_PANELS: dict[str, tuple[str, Callable[[float], str]]] = {
    "passes": ("passes", "{:,.0f}".format),
    "candidates": ("candidates", "{:,.0f}".format),
    "counter memory": ("counter_bytes", bytes_text),
    "time": ("seconds", seconds_text),
}


def comparison_figure(comparison: Comparison) -> Figure:
    runs = [run for run in comparison.runs if not run.error]
    with drawing():
        figure = Plot(figsize=(7.6, 0.6 + 0.25 * len(runs)), layout="constrained")
        panels = figure.subplots(1, len(_PANELS), sharey=True)
        for axes, (title, (field, write)) in zip(panels, _PANELS.items(), strict=True):
            values = [getattr(run, field) or 0 for run in runs]
            bars = axes.barh(range(len(runs)), values, color=ACCENT, height=0.65)
            axes.bar_label(bars, [write(v) for v in values], padding=3, color=MUTED, size=8)
            axes.set(title=title, xticks=[], xlim=(0, 1.6 * max(values, default=0) or 1))
            axes.spines["bottom"].set_visible(False)
            axes.tick_params(length=0)
        panels[0].set_yticks(range(len(runs)), [run.algorithm for run in runs], color=INK)
        panels[0].invert_yaxis()
    return figure
