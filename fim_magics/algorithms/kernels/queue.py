"""Threads take first items from one queue, inside their kernels."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from fim_magics.arrays import Array
from fim_magics.compiler.intrinsics import atomic_load, fetch_add
from fim_magics.compiler.kernels import inline
from fim_magics.runtime.run import Run

Outcome = TypeVar("Outcome")
NOTHING = -1


class Queue(NamedTuple):
    """The first items to search from, and how many of them have been taken."""

    firsts: Array
    taken: Array
    stop: Array

    @classmethod
    def of(cls, firsts: Array, run: Run) -> "Queue":
        return cls(firsts.astype(np.int64), np.zeros(1, np.int64), run.stop)

    @classmethod
    def largest_first(cls, firsts: Array, work: Array, run: Run) -> "Queue":
        return cls.of(firsts[np.argsort(-work[firsts])], run)

    def serve(
        self, worker: Callable[[], Outcome], jobs: int, run: Run, shown: bool = False
    ) -> list[Outcome]:
        """Run `worker` on several threads; each calls a kernel that takes from the queue."""
        n = max(len(self.firsts), 1)
        gauge = (lambda: self.taken[0] / n) if shown else None
        return run.map(lambda _: worker(), range(min(jobs, n)), gauge)


@inline
def take(queue: Queue) -> Any:
    """The next item to work on, or NOTHING."""
    at = fetch_add(queue.taken, 1)
    return queue.firsts[at] if at < len(queue.firsts) and not atomic_load(queue.stop) else NOTHING
