"""Run every algorithm on the same data, and set their work side by side."""

import time
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from fim_magics.algorithms.kernels.set_index import build_index, rows_of
from fim_magics.algorithms.registry import ALGORITHMS, algorithms_taking
from fim_magics.compiler.kernels import Kernel
from fim_magics.data.sets import Patterns
from fim_magics.errors import MiningError
from fim_magics.options.declarations import Options
from fim_magics.runtime.run import Run
from fim_magics.search.job import Mined
from fim_magics.store.growth import search_again
from fim_magics.store.selection import Selection
from fim_magics.store.store import Store

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class AlgorithmRun:
    """One algorithm's work. If it refused, `error` says why and there are no numbers."""

    algorithm: str
    passes: int | None = None
    candidates: int | None = None
    counter_bytes: int | None = None
    seconds: float | None = None
    n_itemsets: int | None = None
    agrees: bool = False
    error: str = ""
    # Whether an algorithm that starts on a sample took every basket.
    took_all: bool = False


@dataclass(frozen=True)
class Comparison:
    """The outcome of `--compare`."""

    runs: tuple[AlgorithmRun, ...]

    @property
    def agrees(self) -> bool:
        """Whether all the exact algorithms that ran found the same itemsets and counts."""
        return all(r.agrees for r in self.runs if not r.error and ALGORITHMS[r.algorithm].exact)

    def to_pandas(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame([asdict(run) for run in self.runs])


def compare(selection: Selection) -> Comparison:
    """Hold each algorithm against the selection; or, if that is a sample, against the first."""
    options = selection.options.without("explain")
    if options.support is None and not options.top:
        options = options.updated({"support": selection.min_count})
    mined = selection.store.mined
    expected = mined.patterns.take(selection.rows) if mined.exact else None
    runs = []
    for algorithm in ALGORITHMS:
        foreign = [name for name in options.given() if algorithm not in algorithms_taking(name)]
        own = replace(options.without(*foreign), algorithm=algorithm)
        try:
            found, seconds = _timed(selection.store, own)
        except MiningError as error:
            runs.append(AlgorithmRun(algorithm, error=str(error)))
            continue
        expected = found.patterns if expected is None else expected
        with Run(options) as run:
            agrees = _equal(expected, found.patterns, len(mined.labels), run)
        candidates, memory = (found.counters.get(key, 0) for key in ("candidates", "counter_bytes"))
        work = found.passes, candidates, memory, seconds, found.patterns.n
        took_all = found.counters.get("sample_baskets") == found.n_baskets
        runs.append(AlgorithmRun(algorithm, *work, agrees, took_all=took_all))
    return Comparison(tuple(runs))


def _timed(store: Store, options: Options) -> tuple[Mined, float]:
    """A run that had to compile or load a kernel is made again, so that its time is fair."""
    for _ in range(2):
        n_compiled = Kernel.n_compiled
        with Run(options) as run:
            start = time.perf_counter()
            mined = search_again(store, options, run, "--compare")
            seconds = time.perf_counter() - start
        if n_compiled == Kernel.n_compiled:
            break
    return mined, seconds


def _equal(first: Patterns, second: Patterns, n_items: int, run: Run) -> bool:
    if first.n != second.n:
        return False
    rows = rows_of(build_index(first.sets, n_items, run), first.sets, second.sets, run)
    return np.array_equal(np.sort(rows), np.arange(first.n)) and np.array_equal(
        first.counts[rows], second.counts
    )
