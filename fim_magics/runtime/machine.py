"""What this process may use: cores and memory, with container limits counted."""

import contextlib
import math
import os
from functools import cache
from pathlib import Path

import psutil

_CGROUP = Path("/sys/fs/cgroup")


def cores() -> int:
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    quotas = [math.ceil(n[0] / n[1]) for n in _cgroup_numbers("cpu.max") if len(n) == 2]
    return min([count or 1, *quotas])


def usable_memory() -> int:
    limits = [_installed_memory()]
    if hasattr(psutil, "RLIMIT_AS"):
        process = psutil.Process()
        address_space = process.rlimit(psutil.RLIMIT_AS)[0]
        if address_space != psutil.RLIM_INFINITY:
            limits.append(address_space - process.memory_info().vms)
    return int(min(limits))


@cache
def _installed_memory() -> int:
    limits = [psutil.virtual_memory().total]
    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        limits += [numbers[0] for numbers in _cgroup_numbers(name) if numbers]
    return int(min(limits))


@cache
def _cgroup_numbers(name: str) -> list[list[int]]:
    """The numbers in a control file, for this process's group and each group above it."""
    own = Path(_text(Path("/proc/self/cgroup")).rpartition("::/")[2].strip())
    texts = [_text(_CGROUP / group / name) for group in (own, *own.parents)]
    return [[int(word) for word in text.split() if word.isdecimal()] for text in texts]


def _text(path: Path) -> str:
    with contextlib.suppress(OSError):
        return path.read_text()
    return ""


def format_bytes(size: float) -> str:
    """A size as `--memory` takes it, rounded up."""
    for unit, scale in (("GB", 2**30), ("MB", 2**20)):
        if size >= scale:
            return f"{math.ceil(10 * size / scale) / 10:g}{unit}"
    return f"{math.ceil(size / 2**10)}KB"
