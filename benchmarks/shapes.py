"""Awkward shapes of data under every algorithm; runaways; and how soon an Interrupt is heard."""

import _thread
import signal
import threading
import time

import numpy as np

import fim_magics as fm
from benchmarks import datasets
from benchmarks.mining import score
from benchmarks.timing import PeakMemory, table

ALGORITHMS = ("auto", "fpgrowth", "apriori", "pcy", "son", "toivonen")
PEERS = ("PyFIM", "rusket")


def shapes():
    rows = []
    for name in ("wide", "giant-basket", "million-items", "sparse-1M", "sparse-10M"):
        offsets, items = datasets.load(name)
        ours = [score("ours", algorithm, name) for algorithm in ALGORITHMS]
        peers = [score(tool, "fpgrowth" if tool == "rusket" else "eclat", name) for tool in PEERS]
        rows.append((name, f"{len(offsets) - 1:,}", f"{items.max() + 1:,}", *ours, *peers))
    print("### Awkward shapes (ms)\n")
    table(rows, ("data", "baskets", "items", *ALGORITHMS, "PyFIM eclat", "rusket fpgrowth"))


def refusal(algorithm):
    """Seconds and megabytes to refuse two equal baskets of 100 items."""
    memory, start = PeakMemory(), time.perf_counter()
    try:
        fm.mine([range(100)] * 2, support=2, algorithm=algorithm)
    except fm.MiningError:
        return time.perf_counter() - start, memory.megabytes()
    raise AssertionError("2^100 itemsets were not refused")


def interrupt_delay(work, after):
    """Seconds from an Interrupt to its arrival; None if the work was over by then."""
    timer = threading.Timer(after, _thread.interrupt_main)
    start = time.perf_counter()
    timer.start()
    try:
        work()
        timer.cancel()
        time.sleep(0.01)
    except KeyboardInterrupt:
        return time.perf_counter() - start - after
    return None


def limits():
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    jobs = [
        (datasets.as_baskets(*datasets.load("sparse-10M")), 10_000),
        (datasets.as_baskets(*datasets.survey(5000)), 300),
    ]
    rows = []
    for algorithm in ALGORITHMS:
        refusal(algorithm)
        seconds, megabytes = refusal(algorithm)
        delays = []
        for baskets, count in jobs:

            def work(baskets=baskets, count=count, algorithm=algorithm):
                fm.mine(baskets, support=count, algorithm=algorithm).rules_within(10**6)

            start = time.perf_counter()
            work()
            moments = np.linspace(0.03, 0.97, 8) * (time.perf_counter() - start)
            delays += filter(None, (interrupt_delay(work, moment) for moment in moments))
        rows.append((algorithm, f"{seconds:.2f} s, {megabytes:.0f} MB", f"{max(delays):.2f} s"))
    print("### Runaways and Interrupt\n")
    table(rows, ("algorithm", "2^100 itemsets refused (5 s, 2 GB)", "slowest Interrupt (0.5 s)"))


if __name__ == "__main__":
    shapes()
    limits()
