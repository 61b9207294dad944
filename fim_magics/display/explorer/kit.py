"""Make core ipywidgets cheaply, and close every one of them together."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from importlib.resources import files
from typing import Any

import ipywidgets as widgets

Widget = Any
Guard = Callable[[Callable[[], None]], None]


class Kit:
    """One explorer's widgets. They share a layout and styles, each of which is a widget too.

    `guard` runs every action of the user's, so that its errors have somewhere to show.
    """

    def __init__(self, guard: Guard) -> None:
        self.layout = widgets.Layout()
        self._guard = guard
        self._styles: dict[type, Widget] = {}
        self._made: list[Widget] = [self.layout]
        self._drawing = False

    def make(self, kind: Any, classes: str = "", **traits: Any) -> Widget:
        if hasattr(kind, "style"):
            style = kind.style.klass
            if style not in self._styles:
                self._styles[style] = self.adopt(style())
            traits["style"] = self._styles[style]
        return self.adopt(kind(layout=self.layout, _dom_classes=classes.split(), **traits))

    def adopt(self, widget: Widget) -> Widget:
        self._made.append(widget)
        return widget

    def box(self, classes: str, *children: Widget) -> Widget:
        return self.make(widgets.VBox, classes, children=children)

    def html(self, classes: str = "", value: str = "") -> Widget:
        return self.make(widgets.HTML, classes, value=value)

    def button(self, label: str, action: Callable[[], None], classes: str = "") -> Widget:
        button = self.make(widgets.Button, classes, description=label)
        button.on_click(lambda _: self._guard(action))
        return button

    def input(
        self, kind: Any, classes: str, action: Callable[[Any], None], **traits: Any
    ) -> Widget:
        """A widget that calls `action` with each value that the user gives it."""
        widget = self.make(kind, classes, **traits)

        def changed(change: Any) -> None:
            if not self._drawing:
                self._guard(lambda: action(change.new))

        widget.observe(changed, "index" if kind is widgets.ToggleButtons else "value")
        return widget

    def chips(self, classes: str, action: Callable[[int], None]) -> Widget:
        """A row of buttons that is a single widget. `action` gets the position of the one hit."""

        def picked(position: int) -> None:
            with self.drawing():
                chips.index = None
            action(position)

        chips = self.input(widgets.ToggleButtons, f"{classes} fim-hidden", picked)
        return chips

    def label(self, buttons: Widget, labels: Sequence[str], chosen: int | None = None) -> None:
        """Name a row of buttons. New names would otherwise select the first."""
        with self.drawing(), buttons.hold_sync():
            if tuple(labels) != tuple(buttons.options):
                buttons.options = tuple(labels)
            buttons.index = chosen
            set_visible(buttons, bool(labels))  # given no names, the page keeps the old buttons

    @contextmanager
    def drawing(self) -> Iterator[None]:
        """Values set in here come from the state, so they are no action of the user's."""
        before, self._drawing = self._drawing, True
        try:
            yield
        finally:
            self._drawing = before

    def close(self) -> None:
        while self._made:
            _close_deeply(self._made.pop())


def style_sheet(kit: Kit) -> Widget:
    return kit.html("fim-hidden", f"<style>{_style()}</style>")


@cache
def _style() -> str:
    return (files("fim_magics.display.explorer") / "style.css").read_text(encoding="utf-8")


def with_view(widget: Widget, static: dict[str, str]) -> dict[str, Any]:
    """An output that holds a widget, while it is open, beside its static forms."""
    if widget.comm is None:
        return static
    view = {"version_major": 2, "version_minor": 0, "model_id": widget.model_id}
    return {**static, "application/vnd.jupyter.widget-view+json": view}


def set_visible(widget: Widget, visible: bool) -> None:
    (widget.remove_class if visible else widget.add_class)("fim-hidden")


def _close_deeply(widget: Widget) -> None:
    """Closing a widget leaves its children, layout and style alive."""
    if widget.comm is None:
        return
    widget.close()
    parts = [getattr(widget, name, None) for name in ("layout", "style")]
    for part in (*getattr(widget, "children", ()), *parts):
        if isinstance(part, widgets.Widget):
            _close_deeply(part)
