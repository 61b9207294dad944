"""Compile kernels ahead of their use, by noting which ones some small jobs call.

Run as a module, this is the child that `compiler.background` starts.
"""

import os
import pickle
import signal
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date, timedelta
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import pyarrow as pa

from fim_magics.algorithms.registry import ALGORITHMS
from fim_magics.api import mine
from fim_magics.compiler import kernels
from fim_magics.compiler.background import USUAL
from fim_magics.data.baskets import Baskets
from fim_magics.data.labels import Labels
from fim_magics.data.sets import Sets
from fim_magics.reading.arrow_text import text_buffers
from fim_magics.reading.interning import interned, interned_integers
from fim_magics.reading.spill import homes_of
from fim_magics.results.result import Result

Job = Callable[[], object]
Call = tuple[kernels.Kernel, tuple[Any, ...]]
_ORDERS: dict[str, Any] = {"basket": "order", "item": "item", "customer": "buyer", "date": "day"}


def warm_up(everything: bool = False) -> int:
    """Returns how many forms of kernels are ready."""
    jit, ready = kernels.compiler(), dict[Call, None]()
    with tempfile.TemporaryDirectory() as folder:
        for job in _usual_jobs(Path(folder)):
            ready |= _compile_for(job)
        if path := jit.cache_file(USUAL):
            with suppress(OSError):
                path.write_bytes(pickle.dumps(list(ready)))
        for job in _other_jobs(Path(folder)) if everything else ():
            ready |= _compile_for(job)
    return len(ready)


def _compile_for(job: Job) -> dict[Call, None]:
    """The slowest comes first, since a waiting parent compiles in the job's order."""
    jit, policy, calls = kernels.compiler(), kernels.POLICY, list[Call]()
    kernels.POLICY, kernels.Kernel.calls = "never", calls
    try:
        job()
    finally:
        kernels.POLICY, kernels.Kernel.calls = policy, None
    forms = dict.fromkeys((kernel, jit.types_of(args)) for kernel, args in calls)
    for kernel, types in sorted(forms, key=lambda form: -form[0].compile_seconds):
        jit.compiled(kernel.function, types)
    return forms


def _usual_jobs(folder: Path) -> Iterator[Job]:
    few = Baskets(Sets.of_lists([[0, 1], [0]]), Labels(["a", "b"]))
    yield partial(mine, few, support=1)
    yield lambda: _first_page(mine(_orders(folder), **_ORDERS))
    # Only long columns come this way.
    yield partial(interned, *text_buffers(pa.array(["a"])))
    yield partial(interned_integers, np.arange(2))
    yield lambda: mine(few, support=1, algorithm="fpgrowth")


def _first_page(result: Result) -> None:
    str(result), result.rules.to_pandas(), result.itemsets.to_pandas()
    result.substitutes(), result.bought_next()


def _other_jobs(folder: Path) -> Iterator[Job]:
    orders, repeated = _orders(folder), [["a", "b", "c"], ["a", "b"]] * 2500
    at_5 = partial(mine, orders, support="5%", **_ORDERS)
    for name in ALGORITHMS:
        for taxonomy in (None, {"item 1": "kit", "item 2": "kit"}):
            yield lambda: at_5(algorithm=name, taxonomy=taxonomy).together()  # noqa: B023
        yield partial(at_5, algorithm=name, closed=True)
        yield partial(mine, repeated, support="5%", algorithm=name)
    yield lambda: at_5(algorithm="pcy").counters
    yield partial(mine, [["a", "b", "c"]] * 30_000, support="5%", algorithm="son")
    yield partial(mine, repeated[:2], algorithm="pcy", explain=True)
    yield partial(homes_of, pa.array(["a"]), 0, 2)
    yield lambda: _every_question(at_5(by="day:month"))


def _every_question(result: Result) -> None:
    result.together(by="extra"), result.score(), result.recommend(["item 1"])
    result.itemsets.generators(), result.itemsets.maximal()
    result.rules.non_redundant().significant(0.05).sort("segment_q").to_pandas()


def _orders(folder: Path) -> Path:
    """A shuffled export. Every third order holds a kit, and each buyer keeps to one brand."""
    random, lines = np.random.default_rng(0), []
    for order in range(600):
        buyer, day = order % 40, date(2025, 1, 1) + timedelta(order // 4)
        for item in (*[1, 2, 3][: 3 * (order % 3 == 0)], 4 + buyer % 2, *random.integers(6, 30, 2)):
            lines.append(f'{order},"item {item}",{buyer},{day}')
    path = folder / "orders.csv"
    path.write_text("\n".join(["order,item,buyer,day", *random.permutation(lines)]), "utf-8")
    return path


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # a notebook's Interrupt is meant for its cell
    psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 19))
    threading.Thread(target=_end_with_parent, daemon=True).start()
    warm_up()
