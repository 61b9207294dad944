"""Getting ready ahead of a job, and what a wrong estimate of a kernel's steps costs."""

import os
import shutil
import sys
import time
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from pkgutil import walk_packages

import numpy as np
import pandas as pd
import psutil
import pytest
from helpers.mining import random_baskets
from helpers.processes import python

import fim_magics as fm
from fim_magics import warm_up
from fim_magics.compiler import jit, kernels

SHELL = """
    import psutil, sys, time
    from IPython import InteractiveShell

    shell = InteractiveShell.instance()
    shell.run_cell("%load_ext fim_magics")
"""
WANTED = {"FIM_MAGICS_COMPILE": "auto", "FIM_MAGICS_BACKGROUND": "1"}


def every_kernel():
    modules = [import_module(found.name) for found in walk_packages(fm.__path__, "fim_magics.")]
    return {own for m in modules for own in vars(m).values() if isinstance(own, kernels.Kernel)}


def test_a_warm_up_meets_every_kernel_but_that_of_old_files(monkeypatch):
    met = set()
    monkeypatch.setattr(jit, "compiled", lambda function, _: met.add(function))
    monkeypatch.setattr(jit, "cache_file", lambda _: None)
    warm_up.warm_up(everything=True)
    missed = [own.function.__module__ for own in every_kernel() if own.function not in met]
    assert missed == ["fim_magics.results.migration.size_lift"]


def test_after_a_pause_a_large_job_compiles_nothing(tmp_path):
    code = """
    import threading
    import numpy as np
    from numba.core import event

    time.sleep(1)
    for thread in threading.enumerate():
        if "warm-up" in thread.name:
            thread.join()
    items = np.random.default_rng(0).zipf(1.3, 200_000) % 500
    with open("orders.csv", "w") as file:
        file.writelines(["order,item\\n", *(f"{n // 8},item {i}\\n" for n, i in enumerate(items))])
    from fim_magics.compiler.kernels import Kernel
    print(Kernel.n_compiled > 20, end=" ")
    with event.install_recorder("numba:compile") as compiled:
        shell.run_cell("r = %mine orders.csv -s 1%\\nn = len(r.rules.to_pandas())").raise_error()
    print(len(compiled.buffer))
    """
    assert python(SHELL + code, tmp_path, **WANTED) == "True 0"


def test_the_child_has_low_priority_and_ends_with_its_parent(tmp_path):
    code = """
    import os
    usual = psutil.Process().nice()
    while not any(child.nice() != usual for child in psutil.Process().children()):
        time.sleep(0.05)
    print(psutil.Process().children()[0].pid, flush=True)
    os._exit(0)
    """
    pid = int(python(SHELL + code, tmp_path, **WANTED, NUMBA_CACHE_DIR=str(tmp_path / "cache")))
    with suppress(psutil.NoSuchProcess):
        while psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.05)
    # A child that had lived on would have finished, and listed its kernels.
    assert not list((tmp_path / "cache").rglob("*.pickle"))


def test_a_variable_turns_the_background_off(tmp_path):
    code = SHELL + '    time.sleep(1.5); print("numba" in sys.modules)'
    assert python(code, tmp_path, **WANTED | {"FIM_MAGICS_BACKGROUND": "0"}) == "False"


@pytest.mark.skipif(sys.platform != "linux", reason="it moves the user's cache as Linux has it")
def test_the_cache_of_a_read_only_install_is_used(tmp_path):
    package = tmp_path / "site" / "fim_magics"
    shutil.copytree(Path(fm.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    code = """
        import os, tempfile
        import numpy as np
        from numba.core import event
        from fim_magics.data.sets import Sets

        # Permissions do not bind root, so the probe that Numba writes is refused instead.
        def probe(*args, dir, write=tempfile.TemporaryFile):
            if os.environ["LOCKED"] in dir:
                raise PermissionError(dir)
            return write(*args, dir=dir)

        tempfile.TemporaryFile = probe
        with event.install_recorder("numba:compile") as compiled:
            print(*Sets.of_lists([[0, 1], [1]]).item_counts(2), bool(compiled.buffer))
    """
    user = {"PYTHONPATH": str(package.parent), "XDG_CACHE_HOME": str(tmp_path / "home")}
    user["NUMBA_CACHE_DIR"] = ""
    assert python(code, tmp_path, LOCKED=os.devnull, **user) == "1 2 True"
    assert python(code, tmp_path, LOCKED=str(package), **user) == "1 2 False"
    assert list((tmp_path / "home").rglob("*.nbc"))


def test_a_call_that_is_cut_off_starts_again_on_its_arrays_as_they_were(monkeypatch):
    @kernels.kernel_of(lambda *_: 1, compile_seconds=0.01)
    def count_up(total, n):
        for step in range(n):
            total[step % 2] += 1

    monkeypatch.setattr(kernels, "POLICY", "auto")
    total = np.array([5, 0])
    count_up(total, 10**9)  # which would take the interpreter minutes
    assert total.tolist() == [5 + 10**9 // 2, 10**9 // 2]


@pytest.mark.parametrize("algorithm", ["pcy", "toivonen"])
def test_results_are_the_same_if_every_kernel_is_cut_off(monkeypatch, algorithm):
    def answers():
        result = fm.mine(random_baskets(0, 3000, 200, 12), support=12, algorithm=algorithm)
        rules = result.rules.non_redundant().significant(0.5).sort("evidence")
        return rules.to_pandas(), result.together(k=50), result.recommend([1, 2])

    monkeypatch.setattr(kernels, "POLICY", "always")
    expected = answers()
    monkeypatch.setattr(kernels, "POLICY", "auto")
    monkeypatch.setattr(kernels, "_GRACE_SECONDS", 0)
    for kernel in every_kernel():
        monkeypatch.setattr(kernel, "_variants", {})
        monkeypatch.setattr(kernel, "_steps", lambda *_: 0)
    for found, wanted in zip(answers(), expected, strict=True):
        pd.testing.assert_frame_equal(found, wanted)
