"""A progress bar that appears only on a slow run, and leaves nothing behind."""

import html
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Protocol

_DELAY_SECONDS = 0.5
_REDRAW_SECONDS = 0.1


class Bar(Protocol):
    def show(self, phase: str, share: float) -> None: ...

    def close(self) -> None: ...


_chosen_bar: ContextVar[Bar | None] = ContextVar("bar", default=None)


@contextmanager
def drawn_on(bar: Bar) -> Iterator[None]:
    """Send the progress of the runs inside to this bar, not to the cell's output."""
    token = _chosen_bar.set(bar)
    try:
        yield
    finally:
        _chosen_bar.reset(token)


class Progress:
    """Any thread may set `phase` and `share`; only the thread that made it draws."""

    def __init__(self) -> None:
        self.phase = "Working"
        self.share = 0.0
        self.compiling = False
        self._owner = threading.get_ident()
        self._started = time.monotonic()
        self._next_draw = 0.0
        self._bar: Bar | None = None

    def report(self, phase: str, share: float = 0.0) -> None:
        self.phase, self.share = phase, share
        self.draw()

    def draw(self) -> None:
        now = time.monotonic()
        slow = self.compiling or now - self._started >= _DELAY_SECONDS
        if not slow or now < self._next_draw or threading.get_ident() != self._owner:
            return
        self._next_draw = now + _REDRAW_SECONDS
        if self._bar is None:
            self._bar = _chosen_bar.get() or (_NotebookBar() if in_notebook() else _TerminalBar())
        phase = "Compiling (first use only)" if self.compiling else self.phase
        self._bar.show(phase, min(self.share, 1.0))

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


def in_notebook() -> bool:
    """Whether this process is a Jupyter kernel."""
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def bar_html(phase: str, share: float) -> str:
    """A bar and its caption. It sways until some share is known."""
    value = f' value="{share:.3f}"' if share else ""
    return f'<progress{value} style="vertical-align:middle"></progress>&ensp;{html.escape(phase)}'


class _NotebookBar:
    """An output that starts and ends empty. tqdm's widget would stay in the saved notebook."""

    def __init__(self) -> None:
        from IPython.display import display

        self._output = display({}, raw=True, display_id=True)

    def show(self, phase: str, share: float) -> None:
        self._output.update({"text/html": bar_html(phase, share)}, raw=True)

    def close(self) -> None:
        self._output.update({}, raw=True)


class _TerminalBar:
    def __init__(self) -> None:
        from tqdm import tqdm

        watched = sys.stderr is not None and sys.stderr.isatty()
        self._bar: Any = tqdm(
            total=1.0, leave=False, disable=not watched, bar_format="{desc} {bar}"
        )

    def show(self, phase: str, share: float) -> None:
        self._bar.n = share
        self._bar.set_description_str(phase)

    def close(self) -> None:
        self._bar.close()
