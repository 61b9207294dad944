"""What this process may use: cores and memory, with container limits counted."""

import contextlib
import math
import os
import sys
from functools import cache
from pathlib import Path

import psutil

_CGROUP = Path("/sys/fs/cgroup")
_OWN_GROUPS = Path("/proc/self/cgroup")


def cores() -> int:
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([count or 1, *_cpu_quotas()])


@cache
def _cpu_quotas() -> list[int]:
    limits = [
        *(_numbers(group / "cpu.max") for group in _groups("")),
        *(
            _numbers(group / "cpu.cfs_quota_us") + _numbers(group / "cpu.cfs_period_us")
            for group in _groups("cpu")
        ),
    ]
    return [math.ceil(limit[0] / limit[1]) for limit in limits if len(limit) == 2]


def usable_memory() -> int:
    limits = [_installed_memory()]
    if sys.platform == "linux":  # only there is a cap on the address space enforced
        import resource

        cap = resource.getrlimit(resource.RLIMIT_AS)[0]
        if cap != resource.RLIM_INFINITY:
            limits.append(cap - psutil.Process().memory_info().vms)
    return int(min(limits))


@cache
def _installed_memory() -> int:
    files = [
        *(group / "memory.max" for group in _groups("")),
        *(group / "memory.limit_in_bytes" for group in _groups("memory")),
    ]
    return int(min([psutil.virtual_memory().total, *(n for f in files for n in _numbers(f))]))


def _groups(controller: str) -> list[Path]:
    """The folder of this process's cgroup, and of each above it.

    Version 1 has a tree for each controller. Version 2 has one tree, whose controller is "".
    """
    for line in _text(_OWN_GROUPS).splitlines():
        _, controllers, group = line.split(":", 2)
        if controller in controllers.split(","):
            own = Path(group.lstrip("/"))
            return [_CGROUP / controller / folder for folder in (own, *own.parents)]
    return []


def _numbers(path: Path) -> list[int]:
    """The numbers in a control file. "max" and -1, which mean no limit, are left out."""
    return [int(word) for word in _text(path).split() if word.isdecimal()]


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
