"""The one compile policy.

A kernel is serial, releases the GIL and cannot allocate: its caller hands it every array. That
keeps memory within the job's budget, and reference counting out of the loops.
"""

import re
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numpy.typing import NDArray

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])

# Numba's undocumented names are used in this module alone: `_nrt`, the two `no_…_wrapper` options,
# `FunctionCache` and a dispatcher's `_cache`. Its tests fail if they change.
_POLICY = {"nogil": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_COMPILED_CODE = re.compile(rb"^@(kernel|inline|_operation)$", re.M)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep the machine code on disk."""
    # Numba's cache watches only the function's own file, so its name carries the rest.
    function.__qualname__ += f"_{_fingerprint():08x}"
    compiled = numba.njit(**_POLICY)(function)
    with suppress(RuntimeError):  # no writable cache folder: compile in each process
        compiled._cache = _LenientCache(function)
    return cast(Function, compiled)


def inline(function: Function) -> Function:
    """Compile a function that only kernels call. It is inlined, so its arguments are free."""
    compiled = numba.njit(**_POLICY, no_cpython_wrapper=True, forceinline=True)(function)
    return cast(Function, compiled)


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
    """A checksum of the compile policy, and of every module that has compiled code."""
    checksum = zlib.crc32(f"{_POLICY}{numba.config.BOUNDSCHECK}".encode())
    folders = sys.modules["fim_magics"].__path__
    for path in sorted(p for folder in folders for p in Path(folder).rglob("*.py")):
        if _COMPILED_CODE.search(source := path.read_bytes().replace(b"\r", b"")):
            checksum = zlib.crc32(source, checksum)
    return checksum
