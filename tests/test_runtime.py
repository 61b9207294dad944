"""The compile cache across processes, and the thread pool across a fork."""

import os
import subprocess
import sys
import textwrap

import pytest


def python(code, folder, **environment):
    command = [sys.executable, "-B", "-c", textwrap.dedent(code)]
    done = subprocess.run(
        command,
        cwd=folder,
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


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
    header = "from fim_magics.runtime.compile import kernel, step\n"
    (tmp_path / "caller.py").write_text(
        f"{header}from fim_magics.callee import inner\n@kernel\ndef outer():\n    return inner()\n"
    )

    def returning(value):
        (tmp_path / "callee.py").write_text(f"{header}@step\ndef inner():\n    return {value}\n")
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
