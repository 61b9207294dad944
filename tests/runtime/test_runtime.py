"""The compile cache across processes, and the thread pool across a fork."""

import inspect
import os
import sys
import textwrap
from importlib import import_module
from pkgutil import walk_packages

import numba
import numpy as np
import pytest
from helpers.processes import python
from numba.core.caching import FunctionCache

import fim_magics as fm
from fim_magics.compiler import jit
from fim_magics.compiler.kernels import Kernel, kernel


def test_a_second_process_compiles_nothing(tmp_path):
    code = """
        from numba.core import event
        import fim_magics as fm

        with event.install_recorder("numba:compile") as compiled:
            result = fm.mine([["a", "b", "c"], ["a", "b"], ["a", "c"]], support=2)
            print(len(result.itemsets), len(result.rules), len(compiled.buffer))
    """
    assert python(code, tmp_path).startswith("5 4 ")
    assert python(code, tmp_path) == "5 4 0"


@pytest.fixture
def two_modules(tmp_path):
    """Code that calls a kernel whose step is in another file, and a way to change that step."""
    header = "from fim_magics.compiler.kernels import kernel, inline\n"
    (tmp_path / "caller.py").write_text(
        f"{header}from fim_magics.callee import inner\n@kernel\ndef outer():\n    return inner()\n"
    )

    def returning(value):
        (tmp_path / "callee.py").write_text(f"{header}@inline\ndef inner():\n    return {value}\n")
        return """
            import fim_magics
            fim_magics.__path__.append(".")
            from fim_magics.caller import outer
            print(outer())
        """

    return returning


def test_a_changed_step_is_not_served_from_the_cache(two_modules, tmp_path):
    cache = {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    assert [python(two_modules(value), tmp_path, **cache) for value in (1, 2)] == ["1", "2"]
    assert len(list((tmp_path / "cache").rglob("caller.*.nbi"))) == 2


def test_kernels_run_with_nowhere_to_cache(two_modules, tmp_path):
    blocked = tmp_path / "__pycache__"
    blocked.touch()
    nowhere = dict.fromkeys(["NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "HOME"], str(blocked / "none"))
    assert python(two_modules(7), tmp_path, **nowhere) == "7"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
def test_a_forked_process_can_mine(tmp_path):
    code = """
        import multiprocessing
        import fim_magics as fm

        def n_itemsets(support):
            return len(fm.mine([["a", "b"], ["a"]], support=support).itemsets)

        before = n_itemsets(1)
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(before, *pool.map(n_itemsets, [2]))
    """
    assert python(code, tmp_path) == "3 1"


@pytest.mark.parametrize(
    ("groups", "files"),
    [
        ("0::/job/step", {"job/cpu.max": "100000 100000", "job/step/memory.max": "1000000"}),
        (
            "5:cpu,cpuacct:/slurm/job\n4:memory:/slurm/job/step\n0::/",
            {
                "cpu/cpu.cfs_quota_us": "-1",
                "cpu/cpu.cfs_period_us": "100000",
                "cpu/slurm/job/cpu.cfs_quota_us": "50000",
                "cpu/slurm/job/cpu.cfs_period_us": "100000",
                "memory/memory.limit_in_bytes": "9223372036854771712",
                "memory/slurm/job/memory.limit_in_bytes": "1000000",
            },
        ),
    ],
    ids=["version 2", "version 1"],
)
def test_a_cgroup_limits_cores_and_memory(tmp_path, groups, files):
    for name, text in (files | {"own": groups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    code = """
        from pathlib import Path
        from fim_magics.runtime import machine

        machine._CGROUP, machine._OWN_GROUPS = Path("."), Path("own")
        print(machine.cores(), machine.usable_memory())
    """
    assert python(code, tmp_path) == "1 1000000"


@pytest.mark.parametrize("suffix", [".nbi", ".nbc"])
@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_damaged_cache_file_is_written_again(two_modules, tmp_path, suffix, kept):
    cache = {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    python(two_modules(3), tmp_path, **cache)
    (damaged,) = (tmp_path / "cache").rglob(f"caller.*{suffix}")
    whole = damaged.read_bytes()
    damaged.write_bytes(whole[: int(kept * len(whole))])
    assert python(two_modules(3), tmp_path, **cache) == "3"
    assert damaged.stat().st_size > 0.9 * len(whole)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no limit on a file's size")
def test_kernels_run_with_a_full_cache_folder(two_modules, tmp_path):
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))"
    code = full + textwrap.dedent(two_modules(5))
    assert python(code, tmp_path, NUMBA_CACHE_DIR=str(tmp_path / "cache")) == "5"


def test_numba_still_heeds_its_private_names(compiled):
    @kernel
    def allocating():
        return np.zeros(3).sum()

    with pytest.raises(numba.TypingError, match="zeros"):
        allocating()
    assert hasattr(numba.njit(lambda: 0), "_cache")
    for name in ("load_overload", "save_overload", "flush"):
        assert hasattr(FunctionCache, name)


def test_the_cache_key_covers_every_tuple_that_a_kernel_takes():
    modules = [import_module(found.name) for found in walk_packages(fm.__path__, "fim_magics.")]
    kernels = [v.function for m in modules for v in vars(m).values() if isinstance(v, Kernel)]
    tuples = {t for k in kernels for t in k.__annotations__.values() if hasattr(t, "_fields")}
    assert len(tuples) > 10
    for module in {t.__module__ for t in tuples}:
        assert jit._COMPILED_CODE.search(inspect.getsource(sys.modules[module]).encode())


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
def test_forked_children_agree_on_a_streamed_long_file(tmp_path):
    rows = "".join(f"{n // 6},i{n * n % 97}\n" for n in range(300_000))
    (tmp_path / "orders.csv").write_text("order,item\n" + rows)
    code = """
        import multiprocessing
        import fim_magics as fm

        result = fm.mine("orders.csv", support="5%", memory="4MB")
        assert "streamed" in result.description

        def total(_):
            return int(result.at(support="1%").itemsets.column("count").sum())

        wanted = total(0)
        with multiprocessing.get_context("fork").Pool(6) as pool:
            print(pool.map_async(total, range(12)).get(60) == [wanted] * 12)
    """
    assert python(code, tmp_path) == "True"


def test_a_textbook_s_baskets_need_no_compiler(tmp_path):
    code = """
        import sys
        import fim_magics as fm
        from fim_magics.algorithms.registry import ALGORITHMS

        baskets = fm.parse_baskets("{a,b,c} {a,b,d} {a,b} {a,c,d} {b,c} {a,e} {a,b,e} {c,d}")
        for name in ALGORITHMS:
            str(fm.mine(baskets, algorithm=name, explain=True, closed=True, non_redundant=True))
        print("numba" in sys.modules)
    """
    assert python(code, tmp_path, FIM_MAGICS_COMPILE="auto") == "False"


def test_a_job_that_outgrows_the_interpreter_goes_on_compiled(tmp_path):
    code = """
        import sys
        import fim_magics as fm

        baskets = [[item for item in range(21) if item != missing] for missing in range(21)]
        print(len(fm.mine(baskets, support=1).itemsets), "numba" in sys.modules)
        print(len(fm.mine([range(14)], support=1).rules))
    """
    found = python(code, tmp_path, FIM_MAGICS_COMPILE="auto").split()
    assert found == [str(2**21 - 2), "True", str(3**14 - 2**15 + 1)]
