"""A progress bar that appears only on a slow run, and leaves nothing behind."""

import sys
import threading
import time
from typing import Any

_DELAY_SECONDS = 0.5


class Progress:
    """Any thread may set `phase` and `share`; only the thread that made it draws."""

    def __init__(self) -> None:
        self.phase = "Working"
        self.share = 0.0
        self.compiling = False
        self._owner = threading.get_ident()
        self._started = time.monotonic()
        self._bar: Any = None

    def report(self, phase: str, share: float = 0.0) -> None:
        self.phase, self.share = phase, share
        self.draw()

    def draw(self) -> None:
        slow = self.compiling or time.monotonic() - self._started >= _DELAY_SECONDS
        if not slow or threading.get_ident() != self._owner:
            return
        phase = "Compiling (first use only)" if self.compiling else self.phase
        if self._bar is None:
            from tqdm.auto import tqdm

            watched = "ipykernel" in sys.modules or (sys.stderr and sys.stderr.isatty())
            self._bar = tqdm(
                desc=phase, total=1.0, leave=False, disable=not watched, bar_format="{desc} {bar}"
            )
        self._bar.set_description_str(phase, refresh=False)
        self._bar.n = min(self.share, 1.0)
        self._bar.refresh()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.n = 1.0  # an unfinished notebook bar would stay, in red
            self._bar.close()
