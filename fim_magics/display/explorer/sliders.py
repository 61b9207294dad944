"""The four sliders, each with a box for an exact value."""

import re
from bisect import bisect_left
from collections.abc import Callable

import ipywidgets as widgets
import numpy as np

from fim_magics.display.static.markup import percent
from fim_magics.display.view import View
from fim_magics.display.widgets.kit import Kit, Widget, spoken
from fim_magics.errors import MiningError, brief, counted
from fim_magics.options.declarations import Options, Stage

_SUPPORT_STOPS = 80
# The slider reaches this many times below the lowest count seen; the box reaches any count.
_SUPPORT_REACH = 10
_MINOR = ("lift", "size")
_LIFTS = (0, 1, 1.1, 1.2, 1.3, 1.5, 1.75, 2, 2.5, 3, 3.5, 4, 5, 6, 8, 10, 15, 20, 30, 50, 100)


class Sliders:
    """The controls of support, confidence, lift and size."""

    def __init__(self, kit: Kit, view: View) -> None:
        self._kit, self._view = kit, view
        self._counts: list[int] = []
        self._longest_seen = 2
        # For a threshold that was last automatic: its value then, and the options that gave it.
        self._automatic: dict[str, tuple[object, Options]] = {}
        self._support = self._slider("support", lambda at: self._slide("support", self._counts[at]))
        self._confidence = self._slider("confidence", lambda n: self._slide("confidence", f"{n}%"))
        self._lift = self._slider(
            "lift",
            lambda at: view.change(lift=str(_LIFTS[at]) if at else None),
            max=len(_LIFTS) - 1,
        )
        self._size = self._slider(
            "size", self._slide_size, widgets.IntRangeSlider, min=1, max=2, value=(1, 2)
        )
        self._boxes = {
            "support": self._box("support", self._type_support),
            "confidence": self._box("confidence", self._type_confidence),
            "lift": self._box("lift", lambda text: view.change(lift=text or None)),
            "size": self._box("size", self._type_size),
        }
        self._support_note = kit.html("fim-support-note")
        self._confidence_note = kit.html("fim-confidence-note")
        self._spoken = kit.html("fim-hidden")
        self.widget = kit.box(
            "fim-sliders",
            *(self._support, self._boxes["support"], self._support_note),
            *(self._lift, self._boxes["lift"]),
            *(self._confidence, self._boxes["confidence"], self._confidence_note),
            *(self._size, self._boxes["size"], self._spoken),
        )

    def _slider(
        self,
        name: str,
        action: Callable[..., None],
        kind: type = widgets.IntSlider,
        **traits: object,
    ) -> Widget:
        classes = f"fim-{name} fim-minor" if name in _MINOR else f"fim-{name}"
        return self._kit.input(
            kind, classes, action, name, description=name, readout=False, **traits
        )

    def _box(self, name: str, action: Callable[[str], None]) -> Widget:
        return self._kit.input(
            widgets.Text,
            f"fim-{name}-box fim-minor" if name in _MINOR else f"fim-{name}-box",
            lambda text: action(text.strip()),
            sets=name,
            continuous_update=False,
            placeholder="any" if name in _MINOR else "auto",
        )

    def _slide(self, name: str, value: object) -> None:
        """A slider that comes back to where it stood by itself is automatic again."""
        is_back = self._automatic.get(name, (None,))[0] == value
        others = self._view.result.options.without(name)
        is_back = is_back and not others.differing(self._automatic[name][1], Stage.ANY)
        self._view.change(**{name: None if is_back else value})

    def follow_drags(self, follow: bool) -> None:
        """Update during a drag, or, when updates are slow, only at its end."""
        for slider in (self._support, self._confidence, self._lift, self._size):
            slider.continuous_update = follow

    def draw(self) -> None:
        result = self._view.result
        options = result.options
        self._draw_support()
        self._confidence.value = round(float(result.confidence) * 100)
        if options.confidence is None:
            self._automatic["confidence"] = f"{self._confidence.value}%", options
        if options.support is None and not options.top:
            self._automatic["support"] = self._counts[self._support.value], options
        self._boxes["confidence"].value = str(
            options.confidence or percent(float(result.confidence))
        )
        self._confidence_note.value = "automatic" if options.confidence is None else "or more"
        self._lift.value = min(bisect_left(_LIFTS, float(options.lift or 0)), len(_LIFTS) - 1)
        self._boxes["lift"].value = str(options.lift or "")
        self._draw_size()
        self._spoken.value = self._spoken_values()

    def _draw_size(self) -> None:
        result = self._view.result
        least, most = result.options.min_size, result.options.max_size
        found = int(result.itemsets.column("size", ordered=False).max(initial=0))
        self._longest_seen = longest = max(self._longest_seen, found)
        # The right end means "no upper bound", so it lies beyond any bound that cuts a size off.
        self._size.max = end = longest + 1 if most and most >= longest else longest
        self._size.value = (min(least, end), min(most or end, end))
        if most:
            self._boxes["size"].value = str(least) if least == most else f"{least}–{most}"
        else:
            self._boxes["size"].value = f"{least}+" if least > 1 else ""

    def _spoken_values(self) -> str:
        """A handle rests on the stop nearest to a typed value, and there it says that value."""
        result = self._view.result
        counts = dict(enumerate(self._counts)) | {self._support.value: result.min_count}
        supports = {at: counted(count, "basket") for at, count in counts.items()}
        confidences = {n: f"{n}%" for n in range(101)}
        confidences[self._confidence.value] = self._boxes["confidence"].value
        lifts = {at: str(lift or "any") for at, lift in enumerate(_LIFTS)}
        lifts[self._lift.value] = str(result.options.lift or "any")
        sizes = {size: counted(size, "item") for size in range(1, self._size.max + 1)}
        sizes[self._size.max] += " or more"
        return "".join(
            [
                spoken("support", ["support"], supports),
                spoken("confidence", ["confidence"], confidences),
                spoken("lift", ["lift"], lifts),
                spoken("size", ["least size", "greatest size"], sizes),
            ]
        )

    def _draw_support(self) -> None:
        result = self._view.result
        support, count = result.options.support, result.min_count
        self._support.disabled = support is not None and support.by_size
        if not self._counts or count < self._counts[0]:
            # Without the data, nothing below what was mined can be found.
            low = count if result.source is None else max(count // _SUPPORT_REACH, 1)
            high = max(int(result.item_counts.max(initial=0)), low + 1)
            stops = np.geomspace(low, high, _SUPPORT_STOPS)
            self._counts = sorted({count, *np.rint(stops).astype(int).tolist()})
            self._support.max = len(self._counts) - 1
        self._support.value = min(bisect_left(self._counts, count), len(self._counts) - 1)
        typed = str(count if support is None or result.options.top else support)
        self._boxes["support"].value = typed
        unit = "row" if result.is_table else "basket"
        noun = unit if count == 1 else f"{unit}s"
        if self._support.disabled:
            note = "one for each size"
        elif support is None and not result.options.top:
            note = f"{noun}, automatic"
        elif typed.isdecimal() and count <= result.n_baskets:
            note = f"{noun} ({percent(count / result.n_baskets)})"
        else:
            note = f"{count:,}+ {unit}s"
        self._support_note.value = note

    def _type_support(self, text: str) -> None:
        self._view.change(support=text or None)

    def _type_confidence(self, text: str) -> None:
        # Beside a box that shows 50%, a bare 60 can only mean 60%.
        if re.fullmatch(r"\d{1,3}(\.\d*)?", text) and float(text) > 1:
            text += "%"
        self._view.change(confidence=text or None)

    def _slide_size(self, sizes: tuple[int, int]) -> None:
        self._set_sizes(sizes[0], sizes[1] if sizes[1] < self._size.max else None)

    def _type_size(self, text: str) -> None:
        sizes = re.fullmatch(r"(\d{0,4})\s*([-–+]?)\s*(\d{0,4})", text)
        if sizes is None or (sizes[3] and not sizes[2]):
            raise MiningError(f"A size is written 3, 2-4 or 2+, not {brief(text)}.")
        most = sizes[3] if sizes[2] else sizes[1]
        self._set_sizes(int(sizes[1] or 1), int(most) if most else None)

    def _set_sizes(self, least: int, most: int | None) -> None:
        self._view.change(min_size=None if least == 1 else least, max_size=most)
