"""Run the user's actions on a thread, so that the kernel stays free to hear Stop."""

import threading
import time
from collections import deque
from collections.abc import Callable, Hashable
from contextvars import copy_context
from weakref import WeakSet

import ipywidgets as widgets

from fim_magics.display.static.markup import escaped
from fim_magics.display.widgets.kit import Action, Kit, set_visible
from fim_magics.jupyter import on_idle_interrupt
from fim_magics.runtime.progress import bar_html

SLOW_SECONDS = 0.25

_ALL: WeakSet["Updates"] = WeakSet()


class Overridden(KeyboardInterrupt):
    """Ends an action because the user has since given its control another value."""


class Updates:
    """A queue of actions. `perform` does one; `on_busy` hears when the queue is slow, and done."""

    def __init__(self, perform: Callable[[Action], None], on_busy: Callable[[bool], None]) -> None:
        self._perform, self._on_busy = perform, on_busy
        self._lock = threading.RLock()
        self._waiting: deque[tuple[Action, Hashable]] = deque()
        self._running_key: Hashable = None
        self._ending: type[KeyboardInterrupt] | None = None
        self._idle = threading.Event()
        self._idle.set()
        _ALL.add(self)

    @property
    def has_more(self) -> bool:
        return bool(self._waiting)

    @property
    def is_idle(self) -> bool:
        return self._idle.is_set()

    def submit(self, action: Action, key: Hashable) -> None:
        """Queue an action. It overrides any other with its key, unless that is None."""
        with self._lock:
            if key is not None:
                self._waiting = deque(entry for entry in self._waiting if entry[1] != key)
                if key == self._running_key:
                    self._ending = Overridden
            self._waiting.append((action, key))
            if not self.is_idle:
                return
            self._idle.clear()
            # ipykernel 7.0 can send nothing from a thread that lacks the request's context.
            threading.Thread(target=copy_context().run, args=[self._work], daemon=True).start()
        on_idle_interrupt(_stop_all)
        try:
            # While the kernel is busy the page holds back a drag's further values.
            self._idle.wait(SLOW_SECONDS)
        except KeyboardInterrupt:
            self.stop()
        with self._lock:
            if not self.is_idle:
                self._on_busy(True)

    def stop(self) -> None:
        """End the action in hand at its next `poll`, and drop those that wait."""
        with self._lock:
            if self._waiting:
                # The action in hand may be past its last poll, and then would not report the stop.
                self._waiting = deque([_STOP])
            if not self.is_idle:
                self._ending = KeyboardInterrupt

    def poll(self) -> None:
        """For the action in hand to call now and then. Raises once, if it is to end."""
        with self._lock:
            ending, self._ending = self._ending, None
            if ending is KeyboardInterrupt and _STOP in self._waiting:
                self._waiting.remove(_STOP)  # this action reports it
        if ending:
            raise ending

    def _work(self) -> None:
        while action := self._next():
            self._perform(action)

    def _next(self) -> Action | None:
        with self._lock:
            self._ending = None
            if self._waiting:
                action, self._running_key = self._waiting.popleft()
                return action
            self._running_key = None
            self._on_busy(False)
            self._idle.set()
            return None


def _interrupted() -> None:
    raise KeyboardInterrupt


_STOP: tuple[Action, Hashable] = (_interrupted, None)


def _stop_all() -> None:
    for updates in list(_ALL):
        updates.stop()


class Status:
    """The line with Stop and messages. It is an update's `Bar`, so any report can stop that."""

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
