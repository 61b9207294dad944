"""The explorer's status line: a slow update's progress with Stop, and what went wrong."""

import time

import ipywidgets as widgets

from fim_magics.display.explorer.updates import SLOW_SECONDS, Updates
from fim_magics.display.markup import escaped
from fim_magics.display.widgets.kit import Kit, set_visible
from fim_magics.runtime.progress import bar_html


class Status:
    """It is also the `Bar` of an update's runs, whose every report is a chance to stop them."""

    def __init__(self, kit: Kit, updates: Updates) -> None:
        self._updates = updates
        self._started = time.monotonic()
        self._bar, self._message = kit.html("fim-progress"), kit.html("fim-message")
        self._stop = kit.make(widgets.Button, "fim-stop fim-hidden", description="Stop")
        self._stop.on_click(lambda _: updates.stop())
        self.widget = kit.box("fim-row fim-status-line", self._stop, self._bar, self._message)

    @property
    def is_slow(self) -> bool:
        return time.monotonic() - self._started >= SLOW_SECONDS

    def begin(self) -> None:
        self._started = time.monotonic()

    def say(self, message: str) -> None:
        html = f'<p class="fim-status" role="alert">{escaped(message)}</p>'
        self._message.value = html if message else ""

    def set_busy(self, busy: bool) -> None:
        set_visible(self._stop, busy)
        self._bar.value = (self._bar.value or bar_html("Working", 0)) if busy else ""

    def show(self, phase: str, share: float) -> None:
        self._updates.poll()
        if self.is_slow:
            self._bar.value = bar_html(phase, share)

    def close(self) -> None:
        """The bar stays from one run of an update to the next."""
