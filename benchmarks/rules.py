"""Rules with all default measures, from itemsets, against the peers.

rusket and mlxtend start from a frame of itemsets. PyFIM cannot, and makes one-item consequents
only, so its time is that of `arules` less that of finding the itemsets, set against ours with
`max_rhs=1`. Every peer's rules are checked against ours.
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

# Data, count, confidence. The peers get a hair less, since they round at the boundary.
CASES = [
    ("retail", 12, "0.3"),
    ("T10I4D100K", 200, "0.5"),
    ("BMS-WebView-2", 90, "0.6"),
    ("chess", 2650, "0.8"),
    ("mushroom", 2200, "0.7"),
    ("journey", 20, "0.05"),
    ("fruithut", 35, "0.1"),
    ("online-retail", 85, "0.5"),
]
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
    seconds, ours = from_itemsets(
        baskets, options | {"max_rhs": 1}, lambda rules: rules.to_arrow(ordered=False)
    )
    lists, count = baskets.to_lists(), -options["support"]
    floor = 100 * (float(options["confidence"]) - HAIR)
    both, theirs = timed(
        lambda: fim.arules(lists, supp=count, conf=floor, zmin=2, report="sxycl", mode="o")
    )
    mining = best_time(lambda: fim.fpgrowth(lists, supp=count, report="#"), 3)
    require_equal(
        of_frame(ours.to_pydict()),
        lifts((r[1] for r in theirs), ([r[0]] for r in theirs), (r[-1] for r in theirs)),
        "PyFIM",
    )
    return seconds, both - mining


def main():
    here = datasets.available()
    rows, ratios = [], []
    for name, count, confidence in (case for case in CASES if case[0] in here):
        baskets = datasets.as_baskets(*datasets.load(name))
        options = {"support": count, "confidence": confidence}
        n_rules, arrow, pandas, *peers = against_frame_peers(baskets, options)
        single, pyfim = against_pyfim(baskets, options)
        ratios.append([min(peers) / arrow, min(peers) / pandas, pyfim / single])
        times = [f"{seconds:.3f}" for seconds in (arrow, pandas, *peers, single, pyfim)]
        rows.append([name, f"{n_rules:,}", *times, *(f"{ratio:.1f}×" for ratio in ratios[-1])])
    means = [
        f"{geometric_mean(max(r, 0.01) for r in column):.1f}×"
        for column in zip(*ratios, strict=True)
    ]
    header = (
        "data", "rules", "to Arrow (s)", "to pandas", "rusket", "mlxtend", "one-item, to Arrow",
        "PyFIM", "Arrow ratio", "pandas ratio", "PyFIM ratio",
    )  # fmt: skip
    table([*rows, ["mean (target 3×)", *[""] * 7, *means]], header)


if __name__ == "__main__":
    main()
