"""The chart of `--compare`."""

from collections.abc import Callable

from matplotlib.figure import Figure

from fim_magics.display.learning import bytes_text, seconds_text
from fim_magics.display.plots.canvas import ACCENT, INK, MUTED, Plot, drawing
from fim_magics.results.comparison import Comparison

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
