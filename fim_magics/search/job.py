"""One search from start to end: settle the support, find the itemsets, word any refusal."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fim_magics.algorithms.kernels.counting import count_sets
from fim_magics.algorithms.registry import ALGORITHMS
from fim_magics.algorithms.scanner import Scanner
from fim_magics.algorithms.task import ANY_SIZE, EXERCISE_BASKETS, FEW_ITEMS
from fim_magics.algorithms.trace.recorder import TooMuchToShow, Trace
from fim_magics.arrays import UNLIMITED, Array
from fim_magics.cluster import Cluster
from fim_magics.data.baskets import Baskets, Source
from fim_magics.data.labels import Labels
from fim_magics.data.sets import Patterns, Sets
from fim_magics.errors import LimitError
from fim_magics.options.declarations import Options, Stage, flag_of
from fim_magics.options.thresholds import Amount
from fim_magics.runtime.run import Run
from fim_magics.search.refusal import advised
from fim_magics.search.searcher import Found, Searcher
from fim_magics.search.threshold_search import automatic_count, cut_count, top_count


@dataclass(frozen=True, eq=False)
class Mined:
    """The itemsets that the options ask for, and how they were found."""

    patterns: Patterns
    labels: Labels
    item_counts: Array
    n_baskets: int
    min_count: int
    # Every non-empty subset of an itemset here is here too, so rules need no more counting.
    has_subsets: bool
    # Every frequent superset is here too, so closed and maximal can be judged without the data.
    has_supersets: bool
    algorithm: str
    passes: int
    exact: bool
    counters: Mapping[str, int]
    trace: Trace | None
    # How many baskets have each size, `items_by_band`, and each item's median line value. With
    # the baskets in memory these are None, and `Store` works them out.
    size_counts: Array | None = None
    item_bands: Array | None = None
    item_values: Array | None = None


# Of an exercise with up to so many itemsets, `--explain` shows every step.
_EXPLAINED_ITEMSETS = 300


def search(source: Source, options: Options, run: Run) -> Mined:
    searcher, support = Searcher(source, options, run), None
    try:
        support = _threshold(searcher, options)
        detailed = options.explain and _is_small(searcher, support)
        searched = replace(options, limit=UNLIMITED) if options.top and options.maximal else options
        try:
            found = searcher.find(support, searched, detailed)
        except TooMuchToShow:
            found = searcher.find(support, searched)
    except LimitError as error:
        # The traceback would keep the failed search's arrays alive.
        failure = error.with_traceback(None)
        failure.__context__ = None
    else:
        passes = run.reads if searcher.streamed else found.passes
        return _mined(searcher, options, support, found, passes)
    raise advised(failure, searcher, options, support)


def count(
    source: Source, sets: Sets, options: Options, run: Run, n_bands: int | None = None
) -> Array:
    """As `count_sets`, on the cluster if there is one."""
    if options.cluster is None or isinstance(source, Baskets):
        return count_sets(source, sets, run, n_bands)
    return Cluster(source, options, run).count(sets, n_bands)


def _threshold(searcher: Searcher, options: Options) -> Amount:
    support = options.support
    if options.top and not options.maximal:
        floor = support.min_count(searcher.count_items().n_baskets) if support else 1
        return Amount(top_count(searcher, options, options.top, floor))
    if support is None:
        return Amount(automatic_count(searcher, options))
    if support.by_size:
        return Amount(support.min_count(searcher.count_items().n_baskets))
    return support.steps[0][1]


def _is_small(searcher: Searcher, support: Amount) -> bool:
    source = searcher.source
    if searcher.cluster or not isinstance(source, Baskets):
        return False
    if len(source) > EXERCISE_BASKETS or len(source.labels) > FEW_ITEMS:
        return False
    try:
        searcher.find(support, Options(limit=_EXPLAINED_ITEMSETS))
    except LimitError:
        return False
    return True


def _mined(
    searcher: Searcher, options: Options, support: Amount, found: Found, passes: int
) -> Mined:
    scanner, patterns, labels = searcher.count_items(), found.patterns, searcher.source.labels
    min_count = support.count(scanner.n_baskets)
    if options.top and options.maximal and patterns.n > options.top:
        min_count = cut_count(patterns.counts, options.top)
        patterns = patterns.take(patterns.counts >= min_count)
    if patterns.n > options.limit:
        raise LimitError(f"--top gives {patterns.n:,} itemsets, more than --limit. Raise --limit.")
    counters = found.task.recorder.counters
    saw_all = (
        counters["sample_baskets"] == scanner.n_baskets and counters["sample_count"] <= min_count
    )
    exact = ALGORITHMS[found.algorithm].exact or saw_all
    trace = _trace_of(scanner, found, patterns, passes, exact) if options.explain else None
    return Mined(
        patterns=patterns,
        labels=labels,
        item_counts=scanner.item_counts,
        n_baskets=scanner.n_baskets,
        min_count=min_count,
        has_subsets=options.keeps("subsets"),
        has_supersets=exact and options.keeps("supersets"),
        algorithm=found.algorithm,
        size_counts=scanner.size_counts,
        item_bands=scanner.item_bands,
        passes=passes,
        exact=exact,
        counters=found.task.recorder.totals(),
        trace=trace,
    )


def _trace_of(
    scanner: Scanner, found: Found, patterns: Patterns, passes: int, exact: bool
) -> Trace:
    task, recorder = found.task, found.task.recorder
    options = task.options
    by_size = options.support and options.support.by_size
    filters = [flag_of(n) for n in options.given(Stage.ITEMSETS) if n != "support" or by_size]

    def given() -> dict[str, Any]:
        details: dict[str, Any] = {
            "baskets": list(map(recorder.itemset, scanner.last_chunk.to_lists())),
            "items": recorder.itemset(range(scanner.n_items)),
        }
        if isinstance(source := scanner.source, Baskets) and source.keys is not None:
            details["keys"] = source.keys.to_pylist()
        if task.anchors is not None:
            details["narrowed"] = list(map(recorder.itemset, found.baskets.to_lists()))
            details["anchors"] = recorder.itemset(np.flatnonzero(task.anchors))
        if task.ancestors is not None:
            details["ancestors"] = {
                recorder.label(item): recorder.itemset(row[row >= 0])
                for item, row in enumerate(task.ancestors)
            }
        return details

    opening = recorder.draft()
    opening.step(
        "start",
        given,
        baskets=scanner.n_baskets,
        items=scanner.n_items,
        min_count=task.support.count(scanner.n_baskets),
        # Closed and maximal sets are judged by those one item larger.
        max_size=task.max_size + (task.kind != "all") if task.max_size < ANY_SIZE else None,
        filters=tuple(filters),
    )
    recorder.step(
        "result",
        lambda: {"counts": recorder.counted(patterns)},
        itemsets=patterns.n,
        passes=passes,
        exact=exact,
    )
    return Trace(found.algorithm, (*opening.steps, *recorder.steps))
