"""Compile kernels with Numba, and keep the machine code on disk. Imported only on need.

Numba's undocumented names are used in this module alone: `_nrt`, the two `no_…_wrapper` options,
`_numba_type_`, `FunctionCache` and a dispatcher's `_cache`. Its tests fail if they change.
"""

import gc
import re
import sys
import threading
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.registry import cpu_target

from fim_magics.runtime import machine_code
from fim_magics.runtime.compile import INLINED, OPERATIONS
from fim_magics.runtime.progress import COMPILING, draw_current

_OPTIONS = {"nogil": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_COMPILED_CODE = re.compile(rb"^@(kernel|inline|operation|intrinsic)", re.M)
_LOCK = threading.Lock()


@cache
def compiled(function: Callable[..., Any]) -> Any:
    """A dispatcher, which compiles or loads the function when it is called."""
    with _LOCK:
        _type_callees()
        # Numba's cache watches only the function's own file, so its name carries the rest.
        function.__qualname__ = f"{function.__name__}_{_fingerprint():08x}"
        dispatcher = numba.njit(**_OPTIONS)(function)
        with suppress(RuntimeError):  # no writable cache folder: compile in each process
            dispatcher._cache = _LenientCache(function)
    return dispatcher


def is_cached(dispatcher: Any) -> bool:
    """Whether some form of a kernel is on disk."""
    with suppress(Exception):
        return bool(dispatcher._cache._cache_file._load_index())
    return False


def _type_callees() -> None:
    """Tell Numba the compiled form of each plain function that kernels call."""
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


class _LenientCache(FunctionCache):  # type: ignore[misc]
    """Numba's cache, where a damaged file or a full disk costs a compile rather than the run."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # unpickling a damaged file can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):
            super().save_overload(signature, compiled)


@cache
def _fingerprint() -> int:
    """A checksum of the compile options, and of every module that has compiled code."""
    checksum = zlib.crc32(f"{_OPTIONS}{numba.config.BOUNDSCHECK}".encode())
    folders = sys.modules["fim_magics"].__path__
    for path in sorted(p for folder in folders for p in Path(folder).rglob("*.py")):
        if _COMPILED_CODE.search(source := path.read_bytes().replace(b"\r", b"")):
            checksum = zlib.crc32(source, checksum)
    return checksum


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Lets progress bars say that Numba is compiling. It rests the garbage collector meanwhile."""

    def __init__(self) -> None:
        self._depth, self._was_collecting = 0, False

    def on_start(self, started: Any) -> None:
        if _is_ours(started):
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
