"""What every figure shares: its look, and its ways onto a page."""

import html
import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import Collection
from matplotlib.colors import LinearSegmentedColormap, LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from fim_magics.arrays import Array

INK, MUTED, LINE, PAPER, ACCENT = "#212122", "#6b6b6c", "#dededf", "#fffffe", "#2b7bd6"
# No colour on the scale is near black or white, so it reads in both themes.
SCALE = LinearSegmentedColormap.from_list("lift", ["#8fc1ea", "#4f7fd9", "#a552b8", "#f0603c"])

# A figure's width, in inches.
WIDTH = 7.6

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
    """A figure that shows itself in a notebook, whether or not pyplot was ever imported.

    `tips` has what to say under the pointer: a text for an artist, or one for each of its points.
    """

    def __init__(self, *args: Any, **keywords: Any) -> None:
        super().__init__(*args, **keywords)
        self.tips: dict[Artist, str | list[str]] = {}

    def _repr_png_(self) -> bytes:
        return _saved(self, format="png", dpi=110)


def add_tip(artist: Artist, tip: str | list[str]) -> None:
    assert isinstance(artist.figure, Plot)
    artist.figure.tips[artist] = tip


@contextmanager
def drawing() -> Iterator[None]:
    with mpl.rc_context(_LOOK), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def new_axes(title: str, height: float = 4.2) -> Axes:
    axes = Plot(figsize=(WIDTH, height), layout="constrained").add_subplot()
    axes.set_title(title)
    return axes


def themed_svg(figure: Figure) -> str:
    """The figure in the colours of the explorer's theme, with its tips."""
    assert isinstance(figure, Plot)
    # A link is the only thing that matplotlib will wrap round one point, so tips go out as links.
    numbers: dict[str, int] = {}

    def link(tip: str) -> str:
        return f"#{numbers.setdefault(tip, len(numbers))}"

    for artist, tip in figure.tips.items():
        if isinstance(artist, Collection):
            # Given a single link, matplotlib takes a short cut that drops it.
            artist.set_urls([*map(link, tip), link(tip[0])])
        else:
            artist.set_url(link(str(tip)))
    svg = _saved(figure, format="svg", metadata={"Date": None}).decode()
    # The figure's own style sheet would apply to the whole page.
    svg = re.sub(r"<(style|metadata)\b.*?</\1>", "", svg[svg.index("<svg") :], flags=re.S)
    svg = _in_tags(svg, {colour: f"var(--fim-{name})" for colour, name in _THEMED.items()})
    tips = list(numbers)

    def titled(start: re.Match[str]) -> str:
        lines = (html.escape(line) for line in tips[int(start[1])].split("\n"))
        return (
            f'<g class="fim-mark" data-fim-mark="{start[1]}"><title>{chr(10).join(lines)}</title>'
        )

    return re.sub(r'<a xlink:href="#(\d+)"[^>]*>', titled, svg).replace("</a>", "</g>")


def in_own_colours(themed: str) -> str:
    """A themed picture for a page that lacks the theme."""
    return _in_tags(themed, {f"var(--fim-{name})": colour for colour, name in _THEMED.items()})


def _in_tags(svg: str, replacements: dict[str, str]) -> str:
    """Replace within the markup, and never in a user's text."""
    pattern = re.compile("|".join(map(re.escape, replacements)))
    return re.sub(r"<[^>]*>", lambda tag: pattern.sub(lambda m: replacements[m[0]], tag[0]), svg)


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


def lift_scale(lifts: Array) -> Normalize:
    low, high = float(lifts.min()), float(lifts.max())
    if high > 10 * low:
        return LogNorm(low, high)
    return Normalize(low, high) if high > low * 1.001 else Normalize(low * 0.9, low * 1.1)


def add_scale(axes: Axes, coloured: Any, label: str) -> None:
    bar = axes.figure.colorbar(coloured, ax=axes, label=label, aspect=32, pad=0.02, shrink=0.85)
    bar.outline.set_visible(False)
    label_axis(bar.ax.yaxis)


def _saved(figure: Figure, **options: Any) -> bytes:
    buffer = io.BytesIO()
    with drawing():
        figure.savefig(buffer, **options)
    return buffer.getvalue()
