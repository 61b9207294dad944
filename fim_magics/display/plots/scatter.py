"""Every rule as a point, by support and confidence. The few that stand apart are named."""

import numpy as np
from matplotlib.axes import Axes

from fim_magics.arrays import Array
from fim_magics.display.plots.canvas import (
    INK,
    SCALE,
    WIDTH,
    add_scale,
    add_tip,
    label_axis,
    lift_scale,
    new_axes,
)
from fim_magics.display.plots.wording import (
    LABEL_SIZE,
    LINE_HEIGHT,
    RULE_MEASURES,
    Rule,
    rule_numbers,
    rule_text,
    rule_tip,
    wrapped,
)
from fim_magics.display.static.markup import plain
from fim_magics.errors import counted
from fim_magics.results.table import Table

_MOST_POINTS = 1000
_BINS = (48, 28)
_MOST_NAMED = 5
# A point stands apart if the next is this far away, as a share of the plot's sides.
_APART = 0.12


def scatter(table: Table) -> Axes:
    support, confidence, lift = (
        table.column(m, ordered=False) for m in ("support", "confidence", "lift")
    )
    is_binned, is_wide = len(table) > _MOST_POINTS, support.max() > 4 * support.min()
    places = np.column_stack(
        [_spread(np.log(support) if is_wide else support), _spread(confidence)]
    )
    if is_binned:
        spot = np.rint(places * np.subtract(_BINS, 1)).astype(np.int64) @ (_BINS[1], 1)
    else:
        spot = np.unique(places, axis=0, return_inverse=True)[1].ravel()
    # Where rules share a spot, the one of highest lift stands for them.
    leaders, held = _leaders(spot, lift)
    rules = table._rows_at(leaders, RULE_MEASURES)
    named = _outliers(places[leaders], lift[leaders])
    key = [
        line
        for number, (at, reason) in enumerate(named.items(), 1)
        for line in wrapped(f"{number}. {_described(rules[at], table)}{reason}", 68 * WIDTH)
    ]

    title = counted(len(table), "rule") + (", binned: a larger dot holds more" if is_binned else "")
    axes = new_axes(title, height=4.2 + len(key) * LINE_HEIGHT * 1.2 / 72)
    sizes = 8 + 52 * np.log(held + 1) / np.log(held.max() + 1) if is_binned else 26
    dots = axes.scatter(
        support[leaders], confidence[leaders], sizes, lift[leaders],
        cmap=SCALE, norm=lift_scale(lift[leaders]), linewidths=0.8, edgecolors="none", alpha=0.9,
    )  # fmt: skip
    add_tip(dots, [_tip(rule, n, table) for rule, n in zip(rules, held.tolist(), strict=True)])
    for number, at in enumerate(named, 1):
        place = support[leaders[at]], confidence[leaders[at]]
        axes.plot(*place, "o", markersize=10, fillstyle="none", color=INK, markeredgewidth=0.8)
        axes.annotate(str(number), place, (7, 1), textcoords="offset points", weight="bold")
    axes.figure.supxlabel("\n".join(key), x=0.02, ha="left", size=LABEL_SIZE, linespacing=1.5)
    axes.set(xlabel="support", ylabel="confidence", xscale="log" if is_wide else "linear")
    axes.set_ylim(top=min(axes.get_ylim()[1], 1.02))
    axes.grid(True)
    label_axis(axes.xaxis, as_percent=True)
    label_axis(axes.yaxis, as_percent=True)
    add_scale(axes, dots, "highest lift" if is_binned else "lift")
    return axes


def _spread(values: Array) -> Array:
    """The values on a scale from 0 to 1."""
    spread: Array = (values - values.min()) / (np.ptp(values) or 1)
    return spread


def _leaders(spot: Array, lift: Array) -> tuple[Array, Array]:
    """A rule of highest lift at each spot, and how many are there. The strongest come last."""
    held = np.bincount(spot)
    highest = np.zeros(len(held))
    np.maximum.at(highest, spot, lift)
    candidates = np.flatnonzero(lift == highest[spot])
    leaders = candidates[np.unique(spot[candidates], return_index=True)[1]]
    leaders = leaders[np.argsort(lift[leaders], kind="stable")]
    return leaders, held[spot[leaders]]


def _outliers(places: Array, lift: Array) -> dict[int, str]:
    """The points to name, each with the reason: the extremes, then those far from any other."""
    named: dict[int, str] = {}
    extremes = {"lift": lift, "confidence": places[:, 1], "support": places[:, 0]}
    for measure, values in extremes.items():
        highest = np.flatnonzero(values == values.max())
        if len(highest) <= 2:
            named.setdefault(int(highest[-1]), f" (highest {measure})")
    gaps = np.linalg.norm(places[:, None] - places, axis=2) + np.diag(np.full(len(places), np.inf))
    nearest = gaps.min(axis=1)
    for at in np.argsort(-nearest, kind="stable")[:_MOST_NAMED].tolist():
        if nearest[at] >= _APART and len(named) < _MOST_NAMED:
            named.setdefault(at, "")
    return named


def _described(rule: Rule, table: Table) -> str:
    return f"{plain(rule_text(rule, table.labels), 300)}: {rule_numbers(rule)}"


def _tip(rule: Rule, n_rules: int, table: Table) -> str:
    others = f"\nand {counted(n_rules - 1, 'more rule')} here" if n_rules > 1 else ""
    return rule_tip(rule, table.labels) + others
