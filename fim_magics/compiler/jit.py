"""Compile kernels with Numba, and keep the machine code on disk. Imported only on need.

Numba's undocumented names are used in this module alone: `_nrt`, the two `no_…_wrapper` options,
`_numba_type_`, `FunctionCache` and a dispatcher's `_cache`. Its tests fail if they change.
"""

import gc
import inspect
import re
import shutil
import sys
import threading
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.registry import cpu_target

from fim_magics.compiler.kernels import INLINED, OPERATIONS
from fim_magics.runtime.progress import COMPILING, draw_current

_OPTIONS = {"nogil": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_COMPILED_CODE = re.compile(rb"^@(kernel|inline|operation|intrinsic)", re.M)
_LOCK = threading.Lock()
_LONGEST_WAIT = 30
_this_thread = threading.local()


def compiled(function: Callable[..., Any], args: tuple[Any, ...]) -> Any:
    """A dispatcher that is ready for these arguments. If another process is at it, wait for it."""
    if not loaded(function, args):
        with alone(f"{function.__module__}.{function.__name__}", _LONGEST_WAIT):
            _dispatcher(function).compile(_signature(args))
    return _dispatcher(function)


def loaded(function: Callable[..., Any], args: tuple[Any, ...]) -> Any:
    """As `compiled`, but None if that would mean compiling."""
    if not isinstance(_dispatcher(function)._cache, _LenientCache):
        return None
    _this_thread.only_loads = True
    try:
        _dispatcher(function).compile(_signature(args))
    except _AbsentError:
        return None
    finally:
        _this_thread.only_loads = False
    return _dispatcher(function)


def types_of(args: tuple[Any, ...]) -> tuple[Any, ...]:
    """They can stand for the arguments here, and can be pickled."""
    return tuple(
        arg if arg is None or isinstance(arg, numba.types.Type) else numba.typeof(arg)
        for arg in args
    )


def _signature(args: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(numba.types.none if own is None else own for own in types_of(args))


@contextmanager
def alone(name: str, patience: float = -1) -> Iterator[None]:
    """One process at a time, of those that share the cache. After `patience` seconds, go ahead."""
    from filelock import FileLock

    with ExitStack() as held:
        if path := cache_file(f"{name}.lock"):
            with suppress(OSError, NotImplementedError):  # too late, or a disk without locks
                held.enter_context(FileLock(path).acquire(patience, poll_interval=0.02))
        yield


def cache_file(name: str) -> Path | None:
    """A place beside the machine code, if there is anywhere to write."""
    name = f"{_fingerprint():08x}.{name}"
    found = _cache_of(cache_file, name)
    return found and Path(found.cache_path, name)


def _dispatcher(function: Any) -> Any:
    with _LOCK:
        if not hasattr(function, "compiled"):
            # Numba's cache watches only the function's own file, so its name carries the rest.
            function.__qualname__ = f"{function.__name__}_{_fingerprint():08x}"
            function.compiled = numba.njit(**_OPTIONS)(function)
            if found := _cache_of(function, f"*.{function.__qualname__}-*"):
                function.compiled._cache = found
    return function.compiled


def _cache_of(function: Callable[..., Any], pattern: str) -> Any:
    """None if no folder can be written.

    Numba reads only a folder that it can write, so those files of a read-only install that fit the
    pattern are copied to the user's.
    """
    try:
        found = _LenientCache(function)
    except RuntimeError:
        return None
    installed, own = (
        Path(inspect.getfile(function)).with_name("__pycache__"),
        Path(found.cache_path),
    )
    if own != installed and not numba.config.CACHE_DIR and not any(own.glob(pattern)):
        with suppress(OSError):
            for path in installed.glob(pattern):
                shutil.copyfile(path, own / path.name)
    return found


def _type_callees() -> None:
    """Tell Numba the compiled form of each plain function that kernels call."""
    from fim_magics.compiler import machine_code

    while OPERATIONS:
        function = OPERATIONS.pop()
        code = getattr(machine_code, function.__name__)
        cpu_target.typing_context.refresh()
        function._numba_type_ = cpu_target.typing_context.resolve_value_type(code)
    while INLINED:
        function = INLINED.pop()
        # A type holds its dispatcher only weakly.
        function.compiled = numba.njit(**_OPTIONS, no_cpython_wrapper=True, forceinline=True)(
            function
        )
        function._numba_type_ = numba.typeof(function.compiled)


class _AbsentError(Exception):
    """A kernel that was only to be loaded is not on disk."""


class _AsItIs:
    """Numba's context, without the half second that it takes to prepare for compiling."""

    def __init__(self, context: Any) -> None:
        self._context = context

    def __getattr__(self, name: str) -> Any:
        return (lambda: None) if name == "refresh" else getattr(self._context, name)


class _LenientCache(FunctionCache):  # type: ignore[misc]
    """Numba's cache, where a damaged file or a full disk costs a compile rather than the run."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            found = super().load_overload(signature, _AsItIs(context))
        except Exception:  # unpickling a damaged file can raise anything
            with suppress(OSError):
                self.flush()
            found = None
        if found is None and getattr(_this_thread, "only_loads", False):
            raise _AbsentError
        return found

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):
            super().save_overload(signature, compiled)


@cache
def _fingerprint() -> int:
    """A checksum of the compile options, and of every module that has compiled code."""
    versions = numba.__version__, sys.version_info[:2]
    checksum = zlib.crc32(repr((_OPTIONS, numba.config.BOUNDSCHECK, versions)).encode())
    folders = sys.modules["fim_magics"].__path__
    for path in sorted(p for folder in folders for p in Path(folder).rglob("*.py")):
        if _COMPILED_CODE.search(source := path.read_bytes().replace(b"\r", b"")):
            checksum = zlib.crc32(source, checksum)
    return checksum


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Prepares for a compile, tells the progress bars, and rests the garbage collector."""

    def __init__(self) -> None:
        self._depth, self._was_collecting = 0, False

    def on_start(self, started: Any) -> None:
        if _is_ours(started):
            _type_callees()
            self._depth += 1
            if self._depth == 1:
                self._was_collecting = gc.isenabled()
                gc.disable()
                COMPILING.set()
                draw_current()

    def on_end(self, ended: Any) -> None:
        if _is_ours(ended):
            self._depth -= 1
            if not self._depth:
                COMPILING.clear()
                if self._was_collecting:
                    gc.enable()


def _is_ours(compiling: Any) -> bool:
    return str(compiling.data["dispatcher"].py_func.__module__).startswith("fim_magics.")


event.register("numba:compile", _CompileNotice())
