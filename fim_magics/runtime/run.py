"""One job's threads, stop flag, memory budget and progress."""

import os
import weakref
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from functools import cache
from itertools import pairwise
from types import TracebackType
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from fim_magics.arrays import Array
from fim_magics.errors import LimitError, shorten_traceback
from fim_magics.options.declarations import Options
from fim_magics.runtime.machine import cores, format_bytes, usable_memory
from fim_magics.runtime.progress import Progress

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

_POLL_SECONDS = 0.05
# With fewer rows, waking a thread costs more than it saves.
_SMALL_WORK, _SMALL_LIGHT_WORK = 1 << 15, 1 << 19
_LARGEST_SLICE = 1 << 22
_UNTRACKED_BYTES = 1 << 12


@cache
def _pool() -> ThreadPoolExecutor:
    """Threads for every job. One is started only when none is idle."""
    return ThreadPoolExecutor(4096, "fim-magics")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)


class Run:
    """One job's threads and memory. Use `with Run(options) as run:` around any call of a kernel.

    Kernels run on worker threads, so the calling thread stays free to take an Interrupt. It then
    sets `stop`, which every kernel whose work is not bounded polls with `atomic_load(stop)`.
    """

    def __init__(self, options: Options) -> None:
        self.jobs = options.jobs or cores()
        usable = usable_memory()
        self.memory = min(options.memory or usable // 2, usable)
        self.limit = options.limit
        self.stop = np.zeros(1, np.int64)
        self.progress = Progress()
        # How many times this job has read a streamed source through.
        self.reads = 0
        self._held: dict[int, int] = {}

    def __enter__(self) -> Self:
        self.progress.open()
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self.progress.close()
        if isinstance(error, KeyboardInterrupt):
            shorten_traceback(error)
        if isinstance(error, MemoryError):
            raise LimitError(
                "The machine ran out of memory. Raise --support, or set --memory below "
                f"{format_bytes(self.memory)}."
            ) from None

    def map(
        self,
        work: Callable[[Task], Outcome],
        tasks: Iterable[Task],
        gauge: Callable[[], float] | None = None,
    ) -> list[Outcome]:
        """Do the tasks on up to `jobs` threads. `gauge` tells the share done, for the bar."""
        waiting = deque(enumerate(tasks))
        outcomes: list[Any] = [None] * len(waiting)

        def serve() -> None:
            while not self.stop[0]:
                try:
                    position, task = waiting.popleft()
                except IndexError:
                    return
                outcomes[position] = work(task)

        workers = []
        try:
            for _ in range(min(self.jobs, len(outcomes))):
                workers.append(_pool().submit(serve))
            while True:
                done, busy = wait(workers, _POLL_SECONDS, FIRST_EXCEPTION)
                for worker in done:
                    worker.result()
                if not busy:
                    return outcomes
                if gauge:
                    self.progress.share = gauge()
                self.progress.draw()
        except BaseException as error:
            self.stop[0] = 1
            # A library call cannot be stopped; an Interrupt leaves it to finish unseen.
            if isinstance(error, Exception):
                wait(workers)
                self.stop[0] = 0
            raise

    def call(self, work: Callable[..., Outcome], *args: Any) -> Outcome:
        """Make one long call on a worker thread, so that an Interrupt need not wait for it."""
        return self.map(lambda _: work(*args), [None])[0]

    def map_ranges(
        self, work: Callable[[int, int], Outcome], size: int, *, is_light: bool = False
    ) -> list[Outcome]:
        """Call `work(start, end)` on slices of `range(size)`; for work that is linear in it.

        Work that `is_light` takes about a nanosecond a row.
        """
        if size < (_SMALL_LIGHT_WORK if is_light else _SMALL_WORK):
            return [work(0, size)]
        parts = self.jobs * -(-size // (self.jobs * _LARGEST_SLICE))
        bounds = [size * part // parts for part in range(parts + 1)]
        return self.map(lambda span: work(*span), pairwise(bounds))

    @property
    def free(self) -> int:
        """Bytes of the budget that no live array holds."""
        return self.memory - sum(self._held.copy().values())

    def require(self, size: float, what: str) -> None:
        """Refuse unless `size` more bytes fit in the budget."""
        if size > self.free:
            raise LimitError(
                f"Holding {what} needs {format_bytes(size + self.memory - self.free)} or more, "
                f"and --memory is {format_bytes(self.memory)}."
            )

    def empty(self, shape: int | tuple[int, ...], dtype: DTypeLike, what: str) -> Array:
        """An array that counts against the budget for as long as it lives."""
        return self._allocate(np.empty, shape, dtype, what)

    def zeros(self, shape: int | tuple[int, ...], dtype: DTypeLike, what: str) -> Array:
        return self._allocate(np.zeros, shape, dtype, what)

    def _allocate(
        self, make: Callable[..., Array], shape: Any, dtype: DTypeLike, what: str
    ) -> Array:
        size = np.dtype(dtype).itemsize
        for extent in shape if isinstance(shape, tuple) else (shape,):
            size *= int(extent)
        if size < _UNTRACKED_BYTES:
            return make(shape, dtype)
        self.require(size, what)
        array = make(shape, dtype)
        self._held[id(array)] = size
        weakref.finalize(array, self._held.pop, id(array))
        return array


_FEW_STEPS = 1 << 16


def map_if_large(
    work: Callable[[Task], Outcome], tasks: Iterable[Task], steps: int, run: Run
) -> list[Outcome]:
    """As `run.map`; but tasks of few `steps` in all are done on the calling thread."""
    return list(map(work, tasks)) if steps < _FEW_STEPS else run.map(work, tasks)


def call_if_large(steps: int, run: Run, work: Callable[..., Outcome], *args: Any) -> Outcome:
    """As `run.call`; but work of few `steps` is done on the calling thread."""
    return work(*args) if steps < _FEW_STEPS else run.call(work, *args)
