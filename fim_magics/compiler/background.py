"""Get the usual kernels ready before they are needed: load them, or have a child compile them."""

import atexit
import os
import pickle
import subprocess
import sys
import threading
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import Any

from fim_magics.compiler import kernels

# The file in which a warm-up lists the usual kernels, each with the types of its arguments.
USUAL = "usual.pickle"
_IDLE_SECONDS = 0.3
# A cell, a fork and the exit wait for this, so that none of them meets a half-imported library.
_LOADING = threading.Lock()


def expect_steps(steps: int) -> None:
    """Say that a job will take at least so many. If it is large, a child shares its compiling."""
    if kernels.is_large(steps):
        usual = kernels.compiler().cache_file(USUAL)
        if _is_wanted() and usual and not usual.exists():
            _start()


def get_ready_when_idle(shell: Any) -> None:
    """Begin at the first pause between cells, so that "Run All" is not slowed."""
    timers: list[threading.Timer] = []

    def cell_ends(*_: object) -> None:
        timers.append(threading.Timer(_IDLE_SECONDS, _start))
        timers[-1].daemon = True
        timers[-1].start()

    def cell_begins(*_: object) -> None:
        while timers:
            timers.pop().cancel()
        _wait_for_loading()

    if _is_wanted():
        shell.events.register("pre_run_cell", cell_begins)
        shell.events.register("post_run_cell", cell_ends)


def _is_wanted() -> bool:
    return kernels.POLICY == "auto" and os.environ.get("FIM_MAGICS_BACKGROUND") != "0"


def _wait_for_loading() -> None:
    with _LOADING:
        pass


@cache
def _start() -> None:
    atexit.register(_wait_for_loading)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=_LOADING.acquire, after_in_parent=_LOADING.release,
                            after_in_child=_LOADING.release)  # fmt: skip
    threading.Thread(target=_get_ready, name="fim-magics warm-up", daemon=True).start()


def _get_ready() -> None:
    with _LOADING:
        jit = kernels.compiler()
    if not jit.cache_file(USUAL) or _load_usual():
        return
    with jit.alone("warm-up"), suppress(OSError):
        if not _load_usual():  # which another notebook's child may have written meanwhile
            _run_child()
    _load_usual()


def _load_usual() -> bool:
    try:
        with _LOADING:
            usual = pickle.loads(kernels.compiler().cache_file(USUAL).read_bytes())
    except Exception:  # it is not there; or it is damaged, and then anything can be raised
        return False
    for kernel, types in usual:
        with _LOADING:
            if not kernel.load(types):
                return False
    with _LOADING:
        import_module("pandas")  # which Arrow imports at its first conversion
    return True


def _run_child() -> None:
    """The child ends when its standard input closes, as that does if this process dies."""
    command = [sys.executable, "-P", "-m", "fim_magics.warm_up"]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    quiet: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=environment, **quiet) as child:
        child.wait()
