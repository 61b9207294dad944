"""Rules with all default measures, from itemsets, against the peers.

rusket and mlxtend start from a frame of itemsets. PyFIM cannot, and makes one-item consequents
only, so it and ours with `max_rhs=1` are both timed from loaded baskets, mining included.
Every peer's rules are checked against ours.
"""

import time
from statistics import geometric_mean

import fim
import numpy as np
import rusket
from mlxtend.frequent_patterns import association_rules

import fim_magics as fm
from benchmarks import datasets
from benchmarks.timing import best_time, table

# Data, confidence, count, and a lower count for PyFIM's one-item consequents.
CASES = [
    ("retail", "0.3", 12, 12),
    ("T10I4D100K", "0.5", 200, 50),
    ("BMS-WebView-2", "0.6", 90, 45),
    ("chess", "0.8", 2650, 2200),
    ("mushroom", "0.7", 2200, 1600),
    ("journey", "0.05", 20, 20),
    ("fruithut", "0.1", 35, 15),
    ("online-retail", "0.5", 85, 85),
]
# The peers get so much less confidence, since they round at the boundary.
HAIR = 1e-9


def from_itemsets(baskets, options, finish):
    """The best time from mined itemsets to `finish(rules)`. Nothing is kept between tries."""
    times = []
    for _ in range(4):
        result = fm.mine(baskets, **options)
        start = time.perf_counter()
        outcome = finish(result.rules)
        times.append(time.perf_counter() - start)
    return min(times), outcome


def timed(work):
    """The best time, and the outcome. Slow work is done once."""
    start = time.perf_counter()
    outcome = work()
    seconds = time.perf_counter() - start
    return (min(seconds, best_time(work, 2)) if seconds < 2 else seconds), outcome


def lifts(antecedents, consequents, values):
    rules = zip(map(frozenset, antecedents), map(frozenset, consequents), strict=True)
    return dict(zip(rules, values, strict=True))


def require_equal(ours, theirs, peer):
    same = ours.keys() == theirs.keys() and np.allclose(
        list(ours.values()), [*map(theirs.get, ours)]
    )
    if not same:
        raise SystemExit(
            f"{peer} has {len(theirs):,} rules and we have {len(ours):,}, or other lifts"
        )


def of_frame(frame):
    return lifts(frame["antecedents"], frame["consequents"], frame["lift"])


def against_frame_peers(baskets, options):
    arrow, _ = from_itemsets(baskets, options, lambda rules: rules.to_arrow(ordered=False))
    pandas, ours = from_itemsets(baskets, options, lambda rules: rules.to_pandas(ordered=False))
    itemsets = fm.mine(baskets, **options).itemsets.to_pandas()
    floor = float(options["confidence"]) - HAIR
    peers = []
    for name, make in (("rusket", rusket.association_rules), ("mlxtend", association_rules)):
        seconds, theirs = timed(lambda make=make: make(itemsets, len(baskets), min_threshold=floor))
        require_equal(of_frame(ours), of_frame(theirs), name)
        peers.append(seconds)
    return len(ours), arrow, pandas, *peers


def against_pyfim(baskets, options):
    def from_baskets():
        return fm.mine(baskets, max_rhs=1, **options).rules.to_arrow(ordered=False)

    ours, seconds = from_baskets(), best_time(from_baskets)
    lists, count = baskets.to_lists(), -options["support"]
    floor = 100 * (float(options["confidence"]) - HAIR)
    pyfim, theirs = timed(
        lambda: fim.arules(lists, supp=count, conf=floor, zmin=2, report="sxycl", mode="o")
    )
    require_equal(
        of_frame(ours.to_pydict()),
        lifts((r[1] for r in theirs), ([r[0]] for r in theirs), (r[-1] for r in theirs)),
        "PyFIM",
    )
    return seconds, pyfim


def main():
    here = datasets.available()
    rows, ratios = [], []
    for name, confidence, count, lower in (case for case in CASES if case[0] in here):
        baskets = datasets.as_baskets(*datasets.load(name))
        options = {"support": count, "confidence": confidence}
        n_rules, arrow, pandas, *peers = against_frame_peers(baskets, options)
        single, pyfim = against_pyfim(baskets, options | {"support": lower})
        ratios.append([min(peers) / arrow, min(peers) / pandas, pyfim / single])
        times = [f"{seconds:.3f}" for seconds in (arrow, pandas, *peers, single, pyfim)]
        rows.append([name, f"{n_rules:,}", *times, *(f"{ratio:.1f}×" for ratio in ratios[-1])])
    means = [f"{geometric_mean(column):.1f}×" for column in zip(*ratios, strict=True)]
    header = (
        "data", "rules", "to Arrow (s)", "to pandas", "rusket", "mlxtend", "from baskets",
        "PyFIM from baskets", "Arrow ratio", "pandas ratio", "PyFIM ratio",
    )  # fmt: skip
    table([*rows, ["geometric mean (target 3×)", *[""] * 7, *means]], header)


if __name__ == "__main__":
    with np.errstate(invalid="ignore"):  # mlxtend divides 0 by 0
        main()
