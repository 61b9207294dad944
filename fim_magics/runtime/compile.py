"""Kernels: one source, which is interpreted while the work is small and compiled once it is not.

A kernel is serial, releases the GIL and cannot allocate: its caller hands it every array. That
keeps memory within the job's budget, and reference counting out of the loops.

Kernels write `+ 0` after some reads of an int32. That widens it, so that a variable which is later
given an int64 has one type throughout.

Compiling a kernel takes about a second, and a textbook's baskets need a millisecond without it. So
each kernel is interpreted until that has cost about what compiling would.
"""

import os
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, update_wrapper
from importlib import import_module
from types import ModuleType
from typing import Any, Protocol, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from fim_magics.runtime.garbage import collector_paused

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])

# "always" compiles every kernel at its first call, and "never" none.
POLICY = os.environ.get("FIM_MAGICS_COMPILE", "auto")
if os.environ.get("NUMBA_DISABLE_JIT", "").strip("0 "):
    POLICY = "never"
# What the interpreter takes for a step; then what it takes to import Numba, to load a kernel from
# its cache, and to compile one.
_STEP_SECONDS = 4e-7
_IMPORT_SECONDS, _LOAD_SECONDS, _COMPILE_SECONDS = 1.0, 0.02, 0.4

# The functions that kernels call. `jit` gives each its compiled form.
INLINED: list[Any] = []
OPERATIONS: list[Any] = []
_JIT = "fim_magics.runtime.jit"
_deadline = threading.local()


class _Decorator(Protocol):
    def __call__(self, function: Function) -> Function: ...


def inline(function: Function) -> Function:
    """Mark a function that only kernels call. It is inlined, so its arguments are free."""
    INLINED.append(function)
    return function


def operation(function: Function) -> Function:
    OPERATIONS.append(function)
    return function


def kernel(function: Function) -> Function:
    """Mark a function that Python calls, and whose work is linear in its longest array."""
    return cast(Function, Kernel(function, _longest, _COMPILE_SECONDS))


def kernel_of(steps: Callable[..., Any], compile_seconds: float = _COMPILE_SECONDS) -> _Decorator:
    """As `kernel`, with a function of the same arguments that tells about how many steps it takes.

    A kernel that cannot tell gives the fewest, and asks `should_compile()` as it goes.
    """
    return cast(_Decorator, partial(Kernel, steps=steps, compile_seconds=compile_seconds))


def expect_steps(steps: int) -> None:
    """Say that a job will take at least so many. A large one then spends no time interpreting."""
    if POLICY == "auto" and _STEP_SECONDS * steps > _IMPORT_SECONDS:
        _jit()


def _jit() -> ModuleType:
    if _JIT not in sys.modules:
        with collector_paused():
            import_module(_JIT)
    return import_module(_JIT)  # which waits for any other thread that is importing it


def has_outgrown_interpreter() -> bool:
    return bool(time.thread_time() > _deadline.at)


@dataclass
class _Variant:
    """A kernel with some arguments None, which is compiled apart."""

    spent: float = 0.0
    is_compiled: bool = False


class Kernel:
    """Decides at each call whether to interpret."""

    # Over all kernels: the seconds spent in the interpreter, and the variants that have left it.
    spent, n_compiled = 0.0, 0

    def __init__(
        self, function: Callable[..., Any], steps: Callable[..., Any], compile_seconds: float
    ) -> None:
        update_wrapper(self, function)
        self.function, self._steps, self._compile_seconds = function, steps, compile_seconds
        self._variants: dict[tuple[bool, ...], _Variant] = {}
        self._dispatcher: Any = None

    def __call__(self, *args: Any) -> Any:
        shape = tuple([arg is None for arg in args])
        variant = self._variants.get(shape) or self._variants.setdefault(shape, _Variant())
        if POLICY == "never":
            return self._interpret(args, variant, np.inf)
        if POLICY != "always" and not variant.is_compiled:
            expected = _STEP_SECONDS * self._steps(*args)
            left = _IMPORT_SECONDS - Kernel.spent if _JIT not in sys.modules else 0
            if expected >= left:
                left = (
                    _LOAD_SECONDS if self._is_cached() else self._compile_seconds
                ) - variant.spent
            if expected < left:
                return self._interpret(args, variant, left)
        Kernel.n_compiled += not variant.is_compiled
        variant.is_compiled = True
        return self._compiled()(*args)

    def _interpret(self, args: tuple[Any, ...], variant: _Variant, allowed: float) -> Any:
        start = time.thread_time()
        _deadline.at = start + allowed
        outcome = self.function(*map(_viewed, args))
        seconds = time.thread_time() - start
        variant.spent += seconds
        Kernel.spent += seconds
        return outcome

    def _compiled(self) -> Any:
        if self._dispatcher is None:
            self._dispatcher = _jit().compiled(self.function)
        return self._dispatcher

    def _is_cached(self) -> bool:
        return bool(_jit().is_cached(self._compiled()))


def _longest(*args: Any) -> int:
    sizes = (_longest(*a) if isinstance(a, tuple) else getattr(a, "size", 0) for a in args)
    return max(sizes, default=0)


def _viewed(value: Any) -> Any:
    """A memoryview gives Python's numbers, which are quicker than NumPy's and never overflow."""
    if isinstance(value, np.ndarray):
        return (value if value.flags.aligned else value.copy()).data  # as one from Dask may not be
    if isinstance(value, tuple):
        return tuple.__new__(type(value), map(_viewed, value))
    return value.item() if isinstance(value, np.generic) else value
