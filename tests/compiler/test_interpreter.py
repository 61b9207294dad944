"""A kernel may be compiled in the middle of a job, so both of its forms must do just the same."""

import gc
import os
import subprocess
import sys
from copy import deepcopy
from importlib import import_module
from pathlib import Path
from pkgutil import walk_packages

import numpy as np
import pandas as pd
from helpers.mining import EXACT, orders, random_baskets
from helpers.shops import regulars

import fim_magics as fm
from fim_magics.compiler import kernels
from fim_magics.reading import arrow_text


def flat(value):
    return [leaf for part in value for leaf in flat(part)] if isinstance(value, tuple) else [value]


def use_every_kernel(folder):
    baskets = random_baskets(0, 200, 90, 9)
    for algorithm in EXACT:
        for kind in ({}, {"closed": True}, {"maximal": True}):
            fm.mine(baskets, support=9, algorithm=algorithm, jobs=1, **kind).counters  # noqa: B018
    fm.mine(baskets, support=30, algorithm="toivonen", sample=100, jobs=1)
    fm.mine([[1, 2], [1, 2, 3]] * 2500, support=9, algorithm="fpgrowth", closed=True, jobs=1)
    fm.mine([[1, 2], [1, 2, 3]], support=1, algorithm="pcy", explain=True, jobs=1)
    fm.mine([[1, 2], [1, 2, 3]] * 9000, support=9, algorithm="son", jobs=1)
    fm.mine([[1, 2], [1, 2, 3]], support=1, algorithm="apriori", jobs=1)
    frame = orders(baskets, range(200)).sample(frac=1, random_state=0)
    options = {"basket": "order", "item": "product", "jobs": 1, "support": 3}
    result = fm.mine(frame, customer="buyer", confidence=0.1, **options)
    result.rules.to_arrow(measures=["fisher_p", "improvement"])
    result.itemsets.generators().filter(contains=0).to_arrow()
    result.recommend([0, 1])
    frame["shop"] = frame["buyer"] % 2
    result = fm.mine(frame, customer="buyer", by="shop", confidence=0.1, **options)
    result.rules.to_arrow(measures=["evidence", "segment_q"])
    result.score(), result.together(by="extra")
    fm.mine(regulars(n_customers=25), jobs=1).bought_next()
    len(fm.load(Path(__file__).parents[1] / "results" / "version_2_filtered.parquet").rules)
    long = pd.concat([frame] * 12).assign(order=lambda rows: 'the "order" ' + rows["order"])
    long.to_csv(folder / "orders.csv", index=False)
    fm.mine(folder / "orders.csv", memory="256KB", algorithm="pcy", **options | {"support": 50})


def test_every_kernel_does_the_same_interpreted_and_compiled(monkeypatch, tmp_path):
    checked = set()

    def both_ways(kernel, *args):
        copies = deepcopy(args)
        interpreted = kernel._interpret(copies, kernels._Variant(), np.inf)
        compiled = kernels.compiler().compiled(kernel.function, args)(*args)
        for one, other in zip(flat((interpreted, copies)), flat((compiled, args)), strict=True):
            if getattr(one, "dtype", None) == np.float64:
                np.testing.assert_allclose(one, other, 1e-9, 1e-9)
            else:
                assert np.array_equal(one, other), kernel.__name__
        checked.add(kernel)
        return compiled

    monkeypatch.setattr(kernels.Kernel, "__call__", both_ways)
    monkeypatch.setattr(arrow_text, "_MANY", 100)
    use_every_kernel(tmp_path)
    for found in walk_packages(fm.__path__, "fim_magics."):
        import_module(found.name)
    every = [own for own in gc.get_objects() if type(own) is kernels.Kernel]
    ours = {own for own in every if own.__module__.startswith("fim_magics.")}
    assert sorted(kernel.__name__ for kernel in ours - checked) == []


def test_a_large_job_is_interpreted_where_numba_is_switched_off():
    script = "import fim_magics as fm; print(len(fm.mine([[1, 2]] * 9, support=2).itemsets))"
    switches = {"NUMBA_DISABLE_JIT": "1", "FIM_MAGICS_COMPILE": "always"}
    assert (
        subprocess.check_output([sys.executable, "-c", script], env=os.environ | switches)[:1]
        == b"3"
    )
