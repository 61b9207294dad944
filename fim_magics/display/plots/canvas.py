"""What every figure shares: its look, and its ways onto a page."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

INK, MUTED, LINE, PAPER, ACCENT = "#212122", "#6b6b6c", "#dededf", "#fffffe", "#2b7bd6"
# No colour on the scale is near black or white, so it reads in both themes.
SCALE = LinearSegmentedColormap.from_list("lift", ["#8fc1ea", "#4f7fd9", "#a552b8", "#f0603c"])

_THEMED = {INK: "ink", MUTED: "muted", LINE: "line", PAPER: "paper"}
_LOOK: Any = {
    "font.size": 9,
    "text.color": INK,
    "text.parse_math": False,  # `$5 off $10` is an item
    "text.usetex": False,
    "figure.facecolor": PAPER,
    "axes.facecolor": PAPER,
    "axes.edgecolor": LINE,
    "axes.labelcolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.titlepad": 10,
    "axes.axisbelow": True,
    "axes.grid": False,
    "axes.formatter.use_mathtext": False,
    "grid.color": LINE,
    "grid.linewidth": 0.5,
    "xtick.color": LINE,
    "ytick.color": LINE,
    "xtick.labelcolor": MUTED,
    "ytick.labelcolor": MUTED,
    "svg.fonttype": "none",  # the browser draws the text, so every script and emoji shows
}


class Plot(Figure):
    """A figure that shows itself in a notebook, whether or not pyplot was ever imported."""

    def _repr_png_(self) -> bytes:
        return _saved(self, format="png", dpi=110)


@contextmanager
def drawing() -> Iterator[None]:
    with mpl.rc_context(_LOOK), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def new_axes(title: str, height: float = 4.2) -> Axes:
    axes = Plot(figsize=(7.6, height), layout="constrained").add_subplot()
    axes.set_title(title)
    return axes


def themed_svg(figure: Figure) -> str:
    """The figure in the colours of the explorer's theme."""
    svg = _saved(figure, format="svg", metadata={"Date": None}).decode()
    # The figure's own style sheet would apply to the whole page.
    svg = re.sub(r"<(style|metadata)\b.*?</\1>", "", svg[svg.index("<svg") :], flags=re.S)
    colours = re.compile("|".join(_THEMED))
    return re.sub(
        r"<[^>]*>", lambda tag: colours.sub(lambda c: f"var(--fim-{_THEMED[c[0]]})", tag[0]), svg
    )


def label_axis(axis: Any, as_percent: bool = False) -> None:
    """Plain numbers for ticks; on a log scale, as many as read well."""
    if axis.get_scale() == "log":
        low, high = axis.get_view_interval()
        steps = (1,) if high > 1000 * low else (1, 2, 5) if high > 6 * low else range(1, 10)
        axis.set_major_locator(LogLocator(subs=tuple(steps)))
        axis.set_minor_formatter(NullFormatter())
    axis.set_major_formatter(
        FuncFormatter(lambda x, _: f"{x * 100:.6g}%" if as_percent else f"{x:,.10g}")
    )


def add_scale(axes: Axes, coloured: Any, label: str) -> None:
    bar = axes.figure.colorbar(coloured, ax=axes, label=label, aspect=32, pad=0.02, shrink=0.85)
    bar.outline.set_visible(False)
    label_axis(bar.ax.yaxis)


def _saved(figure: Figure, **options: Any) -> bytes:
    buffer = io.BytesIO()
    with drawing():
        figure.savefig(buffer, **options)
    return buffer.getvalue()
