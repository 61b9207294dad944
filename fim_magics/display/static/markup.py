"""Users' text and numbers, as they are shown. Text stays text in every form.

JupyterLab's HTML export prints any tag as text but for div, span, pre, code, table, tr, td and b,
so a static form uses only those, or `unless_sanitised`.
"""

import html
import math
import re
import unicodedata
from base64 import b64encode
from collections import Counter
from collections.abc import Iterable, Sequence
from weakref import WeakKeyDictionary

from fim_magics.data.labels import Labels
from fim_magics.reading.notes import LONGEST_LABEL

# A width that shortens no name.
WHOLE = LONGEST_LABEL

_UNSHOWABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def plain(value: object, width: int = WHOLE) -> str:
    """On one line and at most so long, with control characters spelled out."""
    text = _UNSHOWABLE.sub(lambda match: ascii(match[0])[1:-1], str(value)[: width + 1])
    return text if len(text) <= width else text[: width - 1] + "…"


def escaped(value: object, width: int = WHOLE) -> str:
    """As HTML. An element around each `$` and backslash keeps MathJax from typesetting them."""
    return re.sub(r"[$\\]", r"<span>\g<0></span>", html.escape(plain(value, width)))


def attribute(value: object) -> str:
    return html.escape(plain(value, 500))


def items_text(labels: Iterable[object], width: int = 60) -> str:
    """An itemset. A label that holds a comma is quoted, so that it reads as one item."""
    texts = (plain(label, width) for label in labels)
    return ", ".join(f'"{text}"' if "," in text else text for text in texts)


def items_html(labels: Iterable[object], width: int = 60) -> str:
    return ", ".join(name_html(items_text([label], width)) for label in labels)


def name_html(text: str) -> str:
    # `dir` keeps a right-to-left name from reordering its neighbours.
    return f'<span dir="auto">{escaped(text)}</span>'


def unless_sanitised(html: str) -> str:
    """HTML that a sanitised export hides, rather than print its tags.

    The export keeps the class, which its style sheet hides, and drops the style that undoes that.
    """
    return f'<div class="lm-Widget lm-mod-hidden" style="display:block !important">{html}</div>'


def svg_image(svg: str, about: str) -> str:
    """For pages that strip inline SVG, which would leave its labels behind as a jumble."""
    source = f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"
    return unless_sanitised(f'<img alt="{attribute(about)}" src="{source}">')


def percent(share: float) -> str:
    """Three significant digits, but never 100% for less than all."""
    if not math.isfinite(share):
        return number(share)
    if share in (0, 1):
        return f"{share:.0%}"
    decimals = max(2 - math.floor(math.log10(abs(share) * 100)), 1)
    return f"{min(share * 100, 99.9):.{decimals}f}%"


def number(value: float) -> str:
    if math.isnan(value):
        return "–"
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    size = abs(value)
    if size >= 1e7 or 0 < size < 1e-4:
        text = f"{value:.1e}"
    else:
        decimals = sum(size < bound for bound in (1000, 100, 1, 0.01)) if size else 2
        text = f"{value + 0.0:,.{decimals}f}"
    return text.replace("-", "−", 1) if value < 0 else text


def text_table(header: Sequence[str], rows: Sequence[Sequence[str]], n_left: int) -> str:
    """Aligned columns: the first `n_left` to the left, the numbers after them to the right."""
    widths = [max(map(_cells_wide, column)) for column in zip(header, *rows, strict=True)]

    def padded(at: int, text: str) -> str:
        gap = " " * (widths[at] - _cells_wide(text))
        return text + gap if at < n_left else gap + text

    lines = ("  ".join(padded(*cell) for cell in enumerate(row)) for row in (header, *rows))
    return "\n".join(line.rstrip() for line in lines)


def html_table(header: Sequence[str], rows: Sequence[Sequence[str]], n_left: int) -> str:
    """A table of ready HTML cells, which needs no style sheet."""

    def side(at: int) -> str:
        # A name with no spaces must break, rather than push the numbers out of view.
        look = "left;overflow-wrap:anywhere" if at < n_left else "right"
        return f"padding-inline:8px;text-align:{look}"

    headings = "".join(
        f'<td role="columnheader" style="{side(at)}"><b>{cell}</b></td>'
        for at, cell in enumerate(header)
    )
    lines = [f'<tr class="fim-headings" style="border-bottom:1px solid #9e9e9e">{headings}</tr>']
    for row in rows:
        cells = "".join(f'<td style="{side(at)}">{cell}</td>' for at, cell in enumerate(row))
        lines.append(f"<tr>{cells}</tr>")
    return "\n".join(['<table style="margin-left:0;table-layout:auto">', *lines, "</table>"])


def _cells_wide(text: str) -> int:
    return sum(
        0 if unicodedata.combining(char) else 1 + (unicodedata.east_asian_width(char) in "WF")
        for char in text
    )


_KNOWN: WeakKeyDictionary[Labels, dict[int, dict[str, str]]] = WeakKeyDictionary()


def short_names(items: Iterable[object], labels: Labels, width: int = 60) -> list[str]:
    """The names of some of the labels, each within `width` unless it then reads as another."""
    texts = [plain(item) for item in items]
    if all(len(text) <= width for text in texts):
        return texts
    by_width = _KNOWN.setdefault(labels, {})
    if width not in by_width:
        by_width[width] = shortened([plain(text) for text in labels.texts], width)
    return [by_width[width].get(text, text) for text in texts]


def shortened(texts: Iterable[str], width: int) -> dict[str, str]:
    """A short form of each long text that has one of its own."""
    # In sorted order, the name that shares the longest start with another is its neighbour.
    long = ["", *sorted(text for text in texts if len(text) > width), ""]
    short = {
        text: _around(text, max(_shared_start(text, other) for other in (before, after)), width)
        for before, text, after in zip(long, long[1:], long[2:], strict=False)
    }
    uses = Counter(short.values())
    return {text: name for text, name in short.items() if uses[name] == 1}


def _shared_start(first: str, second: str) -> int:
    differing = (at for at, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differing, min(len(first), len(second)))


def _around(text: str, differs_at: int, width: int) -> str:
    """The start of the text and, if that does not reach it, the word in which it differs."""
    half = width // 2
    word = max(text.rfind(" ", 0, differs_at) + 1, differs_at - half // 2)
    if word <= half:
        return plain(text, width)
    return f"{text[: half - 1]}…{plain(text[word:], width - half)}"
