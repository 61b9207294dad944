"""A progress bar that appears only on a slow run, and leaves nothing behind."""

import html
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Protocol

from fim_magics.jupyter import (
    TransientOutput,
    current_shell,
    in_notebook,
    is_watched,
    watch_cells,
)

_DELAY_SECONDS = 0.5
_REDRAW_SECONDS = 0.1
# Set while a kernel is being compiled, on any thread.
COMPILING = threading.Event()


class Bar(Protocol):
    """A place where progress is drawn."""

    def show(self, phase: str, share: float) -> None: ...

    def close(self) -> None: ...


_chosen_bar: ContextVar[Bar | None] = ContextVar("bar", default=None)
_current: ContextVar["Progress | None"] = ContextVar("progress", default=None)


@contextmanager
def drawn_on(bar: Bar) -> Iterator[None]:
    """Send the progress of the runs inside to this bar, not to the cell's output."""
    token = _chosen_bar.set(bar)
    try:
        yield
    finally:
        _chosen_bar.reset(token)


class Progress:
    """How far a job has got. Any thread may say so; only the one that made it draws."""

    def __init__(self) -> None:
        self.phase = "Working"
        self.share = 0.0
        self._owner = threading.get_ident()
        self._bar = _chosen_bar.get()
        # A chosen bar spans several runs, so it decides for itself when to appear.
        self._due = time.monotonic() + (0 if self._bar else _DELAY_SECONDS)
        self._next_draw = 0.0
        # The progress of a job that this one is a part of, whose bar serves both.
        self._outer: Progress | None = None

    def report(self, phase: str, share: float = 0.0) -> None:
        self.phase, self.share = phase, share
        self.draw()

    def announce(self, phase: str, share: float = 0.0) -> None:
        """Draw at once, before a long call that can report nothing while it runs."""
        self._due = self._next_draw = 0.0
        self.report(phase, share)

    def draw(self) -> None:
        now = time.monotonic()
        slow = COMPILING.is_set() or now >= self._due
        if not slow or now < self._next_draw or threading.get_ident() != self._owner:
            return
        self._next_draw = now + _REDRAW_SECONDS
        owner = self._outer or self
        owner._bar = owner._bar or _usual_bar()
        if owner._bar is not None:
            phase = "Compiling (first use only)" if COMPILING.is_set() else self.phase
            owner._bar.show(phase, min(self.share, 1.0))

    def open(self) -> None:
        self._outer = _current.get() if self._bar is None else None
        self._token = _current.set(self._outer or self)

    def close(self) -> None:
        _current.reset(self._token)
        if self._bar is not None:
            self._bar.close()


def _usual_bar() -> Bar | None:
    if in_notebook():
        return _NotebookBar()
    return _TerminalBar() if sys.stderr is not None and sys.stderr.isatty() else None


def draw_current() -> None:
    if progress := _current.get():
        progress.draw()


def bar_html(phase: str, share: float) -> str:
    """A bar and its caption. It sways until some share is known."""
    value = f' value="{share:.3f}"' if share else ""
    return f'<progress{value} style="vertical-align:middle"></progress>&ensp;{html.escape(phase)}'


class _NotebookBar:
    """A bar in the cell's output. It is not tqdm's, which would stay in the saved notebook."""

    def __init__(self) -> None:
        watch_cells(current_shell())
        self._output = TransientOutput() if is_watched() else None

    def show(self, phase: str, share: float) -> None:
        if self._output:
            self._output.show(bar_html(phase, share))

    def close(self) -> None:
        if self._output:
            self._output.close()


class _TerminalBar:
    """A bar on standard error."""

    def __init__(self) -> None:
        from tqdm import tqdm

        self._bar: Any = tqdm(total=1.0, leave=False, bar_format="{desc} {bar}")

    def show(self, phase: str, share: float) -> None:
        self._bar.n = share
        self._bar.set_description_str(phase)

    def close(self) -> None:
        self._bar.close()
