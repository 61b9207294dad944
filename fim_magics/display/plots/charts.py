"""The plots that suit itemsets too: the commonest items, and the rows that each support keeps."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from fim_magics.display.markup import counted, percent
from fim_magics.display.names import short_names
from fim_magics.display.plots.canvas import (
    ACCENT,
    INK,
    MUTED,
    label_axis,
    new_axes,
)
from fim_magics.display.profile import commonest
from fim_magics.display.tables import noun_of
from fim_magics.results.table import Table

_BARS = 20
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
    axes.set_yticks(
        range(len(ids)), short_names(table.labels.take(ids), table.labels, 40), color=INK
    )
    axes.set(xlabel="support", ylim=(len(ids) - 0.4, -0.6), xlim=(0, shares[0] * 1.1))
    axes.tick_params(axis="y", length=0)
    label_axis(axes.xaxis, as_percent=True)
    return axes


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
