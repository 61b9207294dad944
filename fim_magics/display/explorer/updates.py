"""Run the user's actions on a thread, so that the kernel stays free to hear Stop."""

import threading
from collections import deque
from collections.abc import Callable, Hashable
from contextvars import copy_context
from weakref import WeakSet

from fim_magics.display.widgets.kit import Action
from fim_magics.runtime.notebook import on_idle_interrupt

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
            self._waiting.clear()
            if not self.is_idle:
                self._ending = KeyboardInterrupt

    def poll(self) -> None:
        """For the action in hand to call now and then. Raises once, if it is to end."""
        with self._lock:
            ending, self._ending = self._ending, None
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


def _stop_all() -> None:
    for updates in list(_ALL):
        updates.stop()
