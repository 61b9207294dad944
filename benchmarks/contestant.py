"""One miner on one job, in a process of its own. Prints its time, peak memory and a checksum."""

import gc
import json
import resource
import signal
import sys
import warnings
from itertools import chain, pairwise

import numpy as np

from benchmarks import datasets
from benchmarks.timing import PeakMemory, best_time

ADDRESS_SPACE = 16 << 30


def as_lists(offsets, items, label=int):
    labels = [label(item) for item in range(items.max() + 1)]
    return [[labels[item] for item in items[a:b].tolist()] for a, b in pairwise(offsets.tolist())]


def as_strings(offsets, items):
    return as_lists(offsets, items, str)


def as_matrix(offsets, items):
    from scipy.sparse import csr_matrix

    return csr_matrix((np.ones(len(items), bool), items, offsets.astype(np.int32)))


def as_frame(offsets, items):
    import pandas as pd

    return pd.DataFrame(as_matrix(offsets, items).toarray()).rename(columns=str)


def flat(itemsets, counts):
    """(sizes, items, counts), from an Arrow list column or from Python collections."""
    if hasattr(itemsets, "flatten"):
        return itemsets.value_lengths(), itemsets.flatten().cast("int64"), counts
    itemsets = list(itemsets)
    return list(map(len, itemsets)), list(map(int, chain.from_iterable(itemsets))), counts


class Ours:
    def __init__(self, method, kind, form, jobs):
        import fim_magics

        self._mine, self._form = fim_magics.mine, form
        self._options = {"algorithm": method, "jobs": jobs} | ({kind: True} if kind else {})
        self.prepare = {"strings": as_strings, "frame": as_frame}.get(form, datasets.as_baskets)
        self.facts = {}

    def time_exports(self, data, count):
        """The calls that people make, from the baskets; and the frozensets alone, from lists."""

        def itemsets():
            return self._mine(data, support=count).itemsets

        def frozensets():
            gc.disable()
            made = list(map(frozenset, lists))
            gc.enable()
            return made

        calls = {
            "arrow": lambda: itemsets().to_arrow(),
            "pyarrow": lambda: itemsets().to_pandas(dtype_backend="pyarrow"),
            "pandas": lambda: itemsets().to_pandas(),
        }
        calls["arrow"]()  # compiles the sort
        self.facts = {name: best_time(call, budget=1.0) for name, call in calls.items()}
        gc.disable()
        lists = itemsets().patterns.sets.to_lists()
        gc.freeze()
        self.facts["frozensets"] = best_time(frozensets, budget=1.0)

    def mine(self, data, count, n):
        result = self._mine(data, support=count, **self._options)
        if result.algorithm in ("son", "toivonen"):
            self.facts = result.counters | {"baskets": n}
        itemsets = result.itemsets
        return itemsets.to_pandas() if self._form == "frame" else itemsets.to_arrow(ordered=False)

    def flatten(self, table, n):
        sets = table["itemsets"]
        return flat(sets if self._form == "frame" else sets.combine_chunks(), table["count"])


class PyFim:
    def __init__(self, method, kind, form, jobs):
        import fim

        self._mine, self._target = getattr(fim, method), (kind or "sets")[0]
        self.prepare = as_strings if form == "strings" else as_lists

    def mine(self, data, count, n):
        return self._mine(data, target=self._target, supp=-count, report="a")

    def flatten(self, found, n):
        return flat((itemset for itemset, _ in found), [count for _, count in found])


class Rusket:
    def __init__(self, method, kind, form, jobs):
        import rusket

        self._rusket, self._method, self._form = rusket, method, form
        self.prepare = as_strings if form == "strings" else as_matrix

    def mine(self, data, count, n):
        from rusket._internal._core import dispatch

        if self._form == "strings":
            data = self._rusket.from_transactions(data)
        # What each public miner calls, less its checks of the input.
        return dispatch(data, (count - 0.5) / n, False, self._form == "strings", None, self._method)

    def flatten(self, frame, n):
        import pyarrow as pa

        return flat(pa.array(frame["itemsets"]), (frame["support"] * n).round())


class Mlxtend:
    def __init__(self, method, kind, form, jobs):
        from mlxtend import frequent_patterns

        self._mine, self.prepare = getattr(frequent_patterns, method), as_frame

    def mine(self, data, count, n):
        return self._mine(data, (count - 0.5) / n, use_colnames=True)

    def flatten(self, frame, n):
        return flat(frame["itemsets"], (frame["support"] * n).round())


def checksum(sizes, items, counts, n):
    """The same for equal results in any order. PyFIM omits sets that are in every basket."""
    sizes, items, counts = (np.asarray(values, np.int64) for values in (sizes, items, counts))
    keys = np.random.default_rng(0).integers(2**63, size=1 << 21)
    sums = np.add.reduceat(keys[items], np.cumsum(sizes) - sizes)[counts < n]
    return [len(sums), int(((sums ^ sums >> 31) * counts[counts < n]).sum())]


def main(tool, method, data, count, kind, form, jobs, patience):
    warnings.simplefilter("ignore")
    miner = {"ours": Ours, "PyFIM": PyFim, "rusket": Rusket, "mlxtend": Mlxtend}[tool](
        method, kind, form, jobs
    )
    # The baseline is a warm process: imports done, code loaded, threads started.
    miner.mine(miner.prepare(*datasets.synthetic(200, 30, 6, 10)), 20, 200)
    if tool != "ours":
        resource.setrlimit(resource.RLIMIT_AS, (ADDRESS_SPACE, ADDRESS_SPACE))
    memory = PeakMemory()
    offsets, items = datasets.load(data)
    n, prepared = len(offsets) - 1, miner.prepare(offsets, items)
    del offsets, items
    found = []
    signal.setitimer(signal.ITIMER_REAL, patience)
    seconds = best_time(lambda: found.append(miner.mine(prepared, count, n)), repeats=1)
    signal.setitimer(signal.ITIMER_REAL, 0)
    megabytes, digest = memory.megabytes(), checksum(*miner.flatten(found.pop(), n), n)
    if seconds < 4 or tool == "ours":  # whose first call may have compiled
        seconds = min(seconds, best_time(lambda: miner.mine(prepared, count, n), budget=1.0))
    if form == "exports":
        miner.time_exports(prepared, count)
    answer = {"seconds": seconds, "megabytes": megabytes, "checksum": digest}
    print(json.dumps(answer | {"facts": getattr(miner, "facts", {})}))


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
