"""Threads for large work only: starting one takes longer than a page of rows does."""

from collections.abc import Callable, Iterable
from typing import Any

from fim_magics.runtime.run import Outcome, Run, Task

_FEW_STEPS = 1 << 16


def each(
    work: Callable[[Task], Outcome], tasks: Iterable[Task], steps: int, run: Run
) -> list[Outcome]:
    """As `run.map`, for tasks that take at most about so many steps in all."""
    return list(map(work, tasks)) if steps < _FEW_STEPS else run.map(work, tasks)


def once(steps: int, run: Run, work: Callable[..., Outcome], *args: Any) -> Outcome:
    """As `run.call`."""
    return work(*args) if steps < _FEW_STEPS else run.call(work, *args)
