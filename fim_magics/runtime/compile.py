"""The one compile policy.

A kernel is serial, releases the GIL and cannot allocate: its caller hands it every array. That
keeps memory within the job's budget, and reference counting out of the loops.
"""

import contextlib
import sys
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numpy.typing import NDArray

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])

_POLICY = {"nogil": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep the machine code on disk."""
    # Numba's cache watches only the function's own file, so its name carries the rest.
    function.__qualname__ += f"_{_fingerprint(function.__module__):08x}"
    compiled = numba.njit(**_POLICY)(function)
    with contextlib.suppress(RuntimeError):  # no writable cache folder: compile in each process
        compiled.enable_caching()
    return cast(Function, compiled)


def inline(function: Function) -> Function:
    """Compile a function that only kernels call. It is inlined, so its arguments are free."""
    compiled = numba.njit(**_POLICY, no_cpython_wrapper=True, forceinline=True)(function)
    return cast(Function, compiled)


@cache
def _fingerprint(module_name: str) -> int:
    """A checksum of a module, and of the modules whose compiled code and tuples it imports."""
    module = sys.modules[module_name]
    imported = {
        value.__module__
        for value in vars(module).values()
        if hasattr(value, "_numba_type_") or hasattr(value, "_defn") or hasattr(value, "_fields")
    }
    checksum = zlib.crc32(Path(module.__file__ or __file__).read_bytes())
    checksum = zlib.crc32(f"{_POLICY}{numba.config.BOUNDSCHECK}".encode(), checksum)
    for name in sorted(imported - {module_name}):
        if name.startswith("fim_magics."):
            checksum = zlib.crc32(str(_fingerprint(name)).encode(), checksum)
    return checksum
