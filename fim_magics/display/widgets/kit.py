"""Make core ipywidgets cheaply, and close every one of them together."""

import json
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from html import escape
from typing import Any, NamedTuple

import ipywidgets as widgets

from fim_magics.display.static.blocks import NOTHING, Block

Widget = Any
Action = Callable[[], None]
# Runs an action of the user's. A later action with the same key, if it has one, overrides it.
Runner = Callable[[Action, Hashable], None]


class Kit:
    """One explorer's widgets. They share a layout and styles, each of which is a widget too."""

    def __init__(self, run: Runner) -> None:
        self.layout = widgets.Layout()
        self._run = run
        self._styles: dict[type, Widget] = {}
        self._made: list[Widget] = [self.layout]
        self._thread = threading.local()

    def make(self, kind: Any, classes: str = "", **traits: Any) -> Widget:
        if hasattr(kind, "style"):
            style = kind.style.klass
            if style not in self._styles:
                self._styles[style] = self._adopt(style())
            traits["style"] = self._styles[style]
        return self._adopt(kind(layout=self.layout, _dom_classes=classes.split(), **traits))

    def _adopt(self, widget: Widget) -> Widget:
        self._made.append(widget)
        return widget

    def box(self, classes: str, *children: Widget) -> Widget:
        return self.make(widgets.VBox, classes, children=children)

    def html(self, classes: str = "", value: str = "") -> Widget:
        return self.make(widgets.HTML, classes, value=value)

    def button(self, label: str, action: Action, classes: str = "", tooltip: str = "") -> Widget:
        button = self.make(widgets.Button, classes, description=label, tooltip=tooltip)
        button.on_click(lambda _: self._run(action, None))
        return button

    def input(
        self,
        kind: Any,
        classes: str,
        action: Callable[[Any], None],
        sets: Hashable = None,
        **traits: Any,
    ) -> Widget:
        """A widget that calls `action` with each value that the user gives it.

        `sets` names the setting that it controls, where only the latest value matters.
        """
        widget = self.make(kind, classes, **traits)

        def changed(change: Any) -> None:
            if not getattr(self._thread, "drawing", False):
                self._run(lambda: action(change.new), sets)

        widget.observe(changed, "index" if kind is widgets.ToggleButtons else "value")
        return widget

    @contextmanager
    def drawing(self) -> Iterator[None]:
        """Values set in here come from the state, so they are no action of the user's."""
        before, self._thread.drawing = getattr(self._thread, "drawing", False), True
        try:
            yield
        finally:
            self._thread.drawing = before

    def close(self) -> None:
        while self._made:
            self._made.pop().close()


class Choice(NamedTuple):
    """One button of a row. `key` is what it stands for."""

    key: Hashable
    label: str
    is_on: bool = False
    tooltip: str = ""
    classes: str = ""


class ButtonRow:
    """A row of buttons, each permanently bound to one key.

    So a click that arrives after the row has changed still means what it said, and a button keeps
    the focus when its label changes.
    """

    def __init__(self, kit: Kit, classes: str, action: Callable[[Any], None]) -> None:
        self._kit, self._action = kit, action
        self._buttons: dict[Hashable, Widget] = {}
        self.widget = kit.box(f"fim-buttons {classes}")

    def show(self, choices: Iterable[Choice], first: Sequence[Widget] = ()) -> None:
        self.widget.children = (*first, *map(self._button, choices))

    def _button(self, choice: Choice) -> Widget:
        key, classes = choice.key, f"{choice.classes} fim-on" if choice.is_on else choice.classes
        if key not in self._buttons:
            self._buttons[key] = self._kit.button(
                choice.label, lambda: self._action(key), classes, choice.tooltip
            )
        button = self._buttons[key]
        button.description, button._dom_classes = choice.label, tuple(classes.split())
        return button


def spoken(slider: str, names: Sequence[str], values: Mapping[int, str]) -> str:
    """HTML that tells page.js each handle's name, and what the slider's positions mean."""
    facts = json.dumps({"slider": f"fim-{slider}", "names": names, "values": values})
    return f'<span data-fim-spoken="{escape(facts)}"></span>'


def set_visible(widget: Widget, visible: bool) -> None:
    (widget.remove_class if visible else widget.add_class)("fim-hidden")


class Tab(ABC):
    """One page of the explorer."""

    widget: Widget

    @abstractmethod
    def draw(self) -> None: ...

    def still(self) -> Block:
        """What a saved notebook shows of this tab, beyond the result's own static form."""
        return NOTHING
