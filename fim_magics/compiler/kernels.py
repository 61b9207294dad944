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
from contextlib import suppress
from dataclasses import dataclass
from functools import update_wrapper
from importlib import import_module
from typing import Any, Protocol, TypeVar, cast

import numpy as np

from fim_magics.runtime.garbage import collector_paused

Function = TypeVar("Function", bound=Callable[..., Any])

# "always" compiles every kernel at its first call, and "never" none.
POLICY = os.environ.get("FIM_MAGICS_COMPILE", "auto")
if os.environ.get("NUMBA_DISABLE_JIT", "").strip("0 "):
    POLICY = "never"
# What the interpreter takes for a step; then what it takes to import Numba, to load a kernel from
# its cache, and to compile one.
_STEP_SECONDS = 4e-7
_IMPORT_SECONDS, _LOAD_SECONDS, _COMPILE_SECONDS = 0.5, 0.005, 0.3
# An interpreted call may overrun by this much before it is cut off.
_GRACE_SECONDS = 0.1
# A call that takes longer than a textbook's is on real data, which people mine again and again.
# It is charged these further seconds.
_TEXTBOOK_SECONDS, _LIKELY_REPEATS = 0.01, 0.15
_MOST_COPIED_BYTES = 1 << 25

# The functions that kernels call. `jit` gives each its compiled form.
INLINED: list[Any] = []
OPERATIONS: list[Any] = []
_JIT = "fim_magics.compiler.jit"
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
    return cast(Function, Kernel(function, _longest, _COMPILE_SECONDS, is_bounded=True))


def kernel_of(
    steps: Callable[..., Any], compile_seconds: float = _COMPILE_SECONDS, is_bounded: bool = False
) -> _Decorator:
    """As `kernel`, with a function of the same arguments that tells about how many steps it takes.

    If that is far too few, the interpreter is cut off, the arrays are put back, and the call starts
    again. So nothing but this kernel may write to them meanwhile. A kernel `is_bounded`, and is
    never cut off, if it knows its steps or asks `should_compile()` as it goes.
    """
    return cast(_Decorator, lambda function: Kernel(function, steps, compile_seconds, is_bounded))


def is_large(steps: int) -> bool:
    """Say that a job will take at least so many. A large one then spends little on interpreting."""
    large = POLICY == "auto" and _STEP_SECONDS * steps > 2 * _IMPORT_SECONDS
    if large:
        Kernel.patience = 0.2
    return large


def compiler() -> Any:
    """The module `jit`, which imports Numba."""
    if _JIT not in sys.modules:
        with collector_paused():
            import_module(_JIT)
    return import_module(_JIT)  # which waits for any other thread that is importing it


def has_outgrown_interpreter() -> bool:
    return bool(time.thread_time() > _deadline.at)


@dataclass
class _Variant:
    """A kernel with some arguments None, which is compiled apart."""

    # Seconds in the interpreter: in all, and when it was last sought on disk.
    spent: float = 0.0
    sought_at: float = 0.0
    is_compiled: bool = False


class Kernel:
    """Decides at each call whether to interpret."""

    # Over all kernels: the seconds spent in the interpreter, and the variants that have left it.
    spent, n_compiled = 0.0, 0
    # The share of its compile time for which a kernel is interpreted.
    patience = 1.0
    # During a warm-up, each call's kernel and arguments.
    calls: list[tuple["Kernel", tuple[Any, ...]]] | None = None

    def __init__(
        self, function: Callable[..., Any], steps: Callable[..., Any], compile_seconds: float,
        is_bounded: bool,
    ) -> None:  # fmt: skip
        update_wrapper(self, function)
        self.function, self.compile_seconds = function, compile_seconds
        self._steps, self._is_bounded = steps, is_bounded
        self._variants: dict[tuple[bool, ...], _Variant] = {}
        self._dispatcher: Any = None
        # Held while interpreting, so that no compiled call writes to arrays that may be put back.
        self._turn = threading.RLock()

    def __reduce__(self) -> str:
        return self.function.__name__

    def __call__(self, *args: Any) -> Any:
        variant = self._variant(args)
        while POLICY == "never" or not variant.is_compiled:
            with self._turn, suppress(_CutOffError):
                if seconds := self._seconds_to_interpret(args, variant):
                    return self._interpret(args, variant, seconds)
                if not variant.is_compiled:
                    self._adopt(compiler().compiled(self.function, args), variant)
        return self._dispatcher(*args)

    def load(self, args: tuple[Any, ...]) -> bool:
        """Take the machine code for these arguments, or for their types, if it is on disk."""
        with self._turn:
            if dispatcher := compiler().loaded(self.function, args):
                self._adopt(dispatcher, self._variant(args))
        return bool(dispatcher)

    def _variant(self, args: tuple[Any, ...]) -> _Variant:
        shape = tuple([arg is None for arg in args])
        return self._variants.get(shape) or self._variants.setdefault(shape, _Variant())

    def _adopt(self, dispatcher: Any, variant: _Variant) -> None:
        Kernel.n_compiled += not variant.is_compiled
        self._dispatcher, variant.is_compiled = dispatcher, True

    def _seconds_to_interpret(self, args: tuple[Any, ...], variant: _Variant) -> float:
        """0 if the call is to run compiled."""
        if POLICY == "never":
            return np.inf
        if POLICY == "always" or variant.is_compiled:
            return 0
        if not self._is_bounded and sum(own.nbytes for own in _arrays(args)) > _MOST_COPIED_BYTES:
            return 0
        expected = _STEP_SECONDS * self._steps(*args)
        left = _IMPORT_SECONDS - Kernel.spent
        if _JIT in sys.modules:
            left = _LOAD_SECONDS - (variant.spent - variant.sought_at)
        if expected >= left:
            variant.sought_at = variant.spent
            left = 0 if self.load(args) else self.compile_seconds * self.patience - variant.spent
        return float(left) if expected < left else 0

    def _interpret(self, args: tuple[Any, ...], variant: _Variant, allowed: float) -> Any:
        if Kernel.calls is not None:
            Kernel.calls.append((self, args))
        start = time.thread_time()
        _deadline.at = start + allowed
        try:
            if self._is_bounded or allowed == np.inf:
                return self.function(*map(_viewed, args))
            return _within(allowed + _GRACE_SECONDS, self.function, args)
        finally:
            seconds = time.thread_time() - start
            variant.spent += seconds + _LIKELY_REPEATS * (seconds > _TEXTBOOK_SECONDS)
            Kernel.spent += seconds


class _CutOffError(Exception):
    """An interpreted call ran out of time, and its arrays are as they were."""


def _within(seconds: float, function: Callable[..., Any], args: tuple[Any, ...]) -> Any:
    """Interpret a call. When time is up its views are released, so that its next read fails."""
    before = [(array, array.copy()) for array in _arrays(args) if array.flags.writeable]
    viewed, is_late = _viewed(args), threading.Event()

    def cut_off() -> None:
        is_late.set()
        for view in _arrays(viewed):
            view.release()

    timer = threading.Timer(seconds, cut_off)
    timer.start()
    try:
        return function(*viewed)
    except ValueError:
        if not is_late.is_set():
            raise
        for array, copy in before:
            array[...] = copy
        raise _CutOffError from None
    finally:
        timer.cancel()


def _arrays(value: Any) -> list[Any]:
    if isinstance(value, tuple):
        return [array for part in value for array in _arrays(part)]
    return [value] if isinstance(value, np.ndarray | memoryview) else []


def _longest(*args: Any) -> int:
    return max((array.size for array in _arrays(args)), default=0)


def _viewed(value: Any) -> Any:
    """A memoryview gives Python's numbers, which are quicker than NumPy's and never overflow."""
    if isinstance(value, np.ndarray):
        return (value if value.flags.aligned else value.copy()).data  # as one from Dask may not be
    if isinstance(value, tuple):
        return tuple.__new__(type(value), map(_viewed, value))
    return value.item() if isinstance(value, np.generic) else value
