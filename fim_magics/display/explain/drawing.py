"""Small SVG pictures. Ink is the page's text colour and fills are tints, so any theme suits."""

from collections.abc import Iterable
from typing import NamedTuple

from fim_magics.display.static.markup import attribute, escaped, plain, shortened, svg_image

INK, GREEN, ORANGE, BLUE, RED = "currentColor", "#1a9e6e", "#e08600", "#3b86e0", "#e5484d"
FONT = 13
WIDEST = 680
_MARGIN = 4
_LONGEST_NAME = 40
# A picture shrinks this far to fit, or to make room for its table, and then scrolls.
_LEAST_SCALE = 0.78


class Look(NamedTuple):
    """Looks differ in outline or weight too, so that they do not rest on colour alone."""

    colour: str
    fill: float
    outline: float = 1.0
    dashes: str = ""
    faint: bool = False
    bold: bool = False


PLAIN = Look(INK, 0.06, 0.5)
GOOD = Look(GREEN, 0.3, 1.5, bold=True)
BAD = Look(ORANGE, 0.16, 1.2, "4 2")
ACTIVE = Look(BLUE, 0.22, 1.5)
ALARM = Look(RED, 0.35, 2.5, bold=True)
UNUSED = Look(INK, 0, 0.3, "2 2", faint=True)
CUT = Look(RED, 0.06, 1.2, "2 2", faint=True)


def text_width(text: str, size: float = FONT) -> float:
    """A generous guess: the browser has the font."""
    return size * sum(
        1.05 if ord(char) > 0x2E7F or char in "MW" else
        0.92 if char in "mw" else
        0.75 if char.isupper() else
        0.36 if char in "iljtfr.,: " else 0.62
        for char in text
    )  # fmt: skip


def short(label: object, width: int = 14) -> str:
    return plain(label, width)


def apart(labels: Iterable[object], width: int = 14) -> dict[object, str]:
    """Each label within `width`; or wider, if it would then read as another."""
    texts = {label: plain(label) for label in labels}
    names: dict[str, str] = {}
    for room in (_LONGEST_NAME, 2 * width, width):
        names |= shortened(texts.values(), min(room, _LONGEST_NAME))
    return {label: names.get(text, short(text, _LONGEST_NAME)) for label, text in texts.items()}


class Drawing:
    """Grows to hold what is drawn. `about` says what it shows, for a reader who cannot see it."""

    def __init__(self, about: str) -> None:
        self.about = about
        self.width = self.height = 0.0
        self._parts: list[str] = []

    def box(
        self, x: float, y: float, width: float, height: float, look: Look, tip: str = ""
    ) -> None:
        dashes = f' stroke-dasharray="{look.dashes}"' if look.dashes else ""
        title = f"<title>{_svg_text(tip)}</title>" if tip else ""
        self._add(
            f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.0f}" height="{height:.0f}" rx="5" '
            f'fill="{look.colour}" fill-opacity="{look.fill}" stroke="{look.colour}" '
            f'stroke-width="{look.outline}"{dashes}>{title}</rect>',
            x + width,
            y + height,
        )

    def text(
        self, x: float, y: float, text: object, look: Look = PLAIN, anchor: str = "middle",
        size: int = FONT,
    ) -> None:  # fmt: skip
        """`y` is the middle of the line."""
        more = ' opacity=".6"' if look.faint else ""
        more += ' font-weight="600"' if look.bold else ""
        more += f' text-anchor="{anchor}"' if anchor != "middle" else ""
        more += f' font-size="{size}"' if size != FONT else ""
        reach = {"start": 1, "middle": 0.5, "end": 0}[anchor] * text_width(str(text), size)
        self._add(
            f'<text x="{x:.0f}" y="{y + 0.35 * size:.0f}"{more}>{_svg_text(text)}</text>',
            x + reach,
            y + size / 2,
        )

    def dot(self, x: float, y: float, radius: float, colour: str, opacity: float = 1) -> None:
        self._add(
            f'<circle cx="{x:.0f}" cy="{y:.0f}" r="{radius:g}" fill="{colour}" '
            f'opacity="{opacity}"/>',
            x + radius,
            y + radius,
        )

    def lines(
        self, path: str, colour: str = INK, opacity: float = 1, width: float = 1, dashes: str = ""
    ) -> None:
        """Lines run between things that are drawn, so they do not grow the picture."""
        if path:
            more = f' stroke-dasharray="{dashes}"' if dashes else ""
            self._parts.append(
                f'<path d="{path}" fill="none" stroke="{colour}" opacity="{opacity}" '
                f'stroke-width="{width}"{more}/>'
            )

    def legend(self, entries: Iterable[tuple[Look, str]]) -> None:
        x, y, room = 0.0, self.height + 20, max(self.width, 420)
        for look, meaning in entries:
            width = 38 + text_width(meaning, 12)
            if x and x + width > room:
                x, y = 0, y + 20
            self.box(x, y - 6, 18, 12, look)
            self.text(x + 24, y, meaning, anchor="start", size=12)
            x += width

    def inline(self) -> str:
        least = f"{_LEAST_SCALE * self.width:.0f}px"
        room = f"flex:1 1 {least};max-width:min(100%,{self.width + 2 * _MARGIN + 1:.0f}px)"
        svg = self._svg(f"display:block;max-width:100%;min-width:{least};height:auto")
        return f'<div style="{room};overflow-x:auto">{svg}</div>'

    def image(self) -> str:
        return svg_image(self._svg("color:#212121;background:#fff"), self.about)

    def _add(self, part: str, right: float, bottom: float) -> None:
        self._parts.append(part)
        self.width, self.height = max(self.width, right), max(self.height, bottom)

    def _svg(self, style: str) -> str:
        width, height = round(self.width) + 2 * _MARGIN, round(self.height) + 2 * _MARGIN
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="-{_MARGIN} -{_MARGIN} {width} {height}" style="{style}" role="img" '
            f'aria-label="{attribute(self.about)}" font-family="system-ui,sans-serif" '
            f'font-size="{FONT}" text-anchor="middle" fill="currentColor">'
            f"{''.join(self._parts)}</svg>"
        )


def segment(x1: float, y1: float, x2: float, y2: float) -> str:
    return f"M{x1:.0f} {y1:.0f}L{x2:.0f} {y2:.0f}"


def _svg_text(text: object) -> str:
    # An HTML <span> would end the picture.
    return escaped(text).replace("span>", "tspan>")
