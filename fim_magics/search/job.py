"""One whole search: settle the threshold, find the itemsets, and say how they were found."""

from dataclasses import replace

from fim_magics.algorithms.counting import count_sets
from fim_magics.algorithms.task import ANY_SIZE
from fim_magics.algorithms.trace import TooMuchToShow
from fim_magics.baskets import Baskets, Source
from fim_magics.cluster import Cluster
from fim_magics.errors import LimitError
from fim_magics.options.declarations import Options
from fim_magics.options.thresholds import Amount
from fim_magics.runtime.compile import Array
from fim_magics.runtime.run import Run
from fim_magics.search.advice import advised
from fim_magics.search.constraints import size_range
from fim_magics.search.finder import Finder, Found
from fim_magics.search.fitting import automatic_count, cut_count, top_count
from fim_magics.search.mined import Mined
from fim_magics.search.tracing import trace_of
from fim_magics.sets import Sets

# Up to these sizes, `--explain` shows every step.
_EXPLAINED_BASKETS, _EXPLAINED_ITEMS, _EXPLAINED_ITEMSETS = 40, 26, 300


def search(source: Source, options: Options, run: Run) -> Mined:
    finder, support = Finder(source, options, run), None
    try:
        support = _threshold(finder, options)
        detailed = options.explain and _is_small(finder, support)
        sieve = replace(options, limit=2**31) if options.top and options.maximal else options
        try:
            found = finder.find(support, sieve, detailed)
        except TooMuchToShow:
            found = finder.find(support, sieve)
    except LimitError as error:
        # The traceback would keep the failed search's arrays alive.
        failure = error.with_traceback(None)
        failure.__context__ = None
    else:
        passes = run.reads if finder.streamed else found.passes
        return _mined(finder, options, support, found, passes)
    raise advised(failure, finder, options, support)


def count(source: Source, sets: Sets, options: Options, run: Run) -> Array:
    """How many baskets hold each set: in one pass, on the cluster if there is one."""
    if options.cluster is None or isinstance(source, Baskets):
        return count_sets(source, sets, run)
    return Cluster(source, options, run).count(sets)


def _threshold(finder: Finder, options: Options) -> Amount:
    support = options.support
    if options.top and not options.maximal:
        floor = support.min_count(finder.count_items().n_baskets) if support else 1
        return Amount(top_count(finder, options, options.top, floor))
    if support is None:
        return Amount(automatic_count(finder, options))
    if support.by_size:
        return Amount(support.min_count(finder.count_items().n_baskets))
    return support.steps[0][1]


def _is_small(finder: Finder, support: Amount) -> bool:
    source = finder.source
    if finder.cluster or not isinstance(source, Baskets):
        return False
    if len(source) > _EXPLAINED_BASKETS or source.n_items > _EXPLAINED_ITEMS:
        return False
    try:
        finder.find(support, Options(limit=_EXPLAINED_ITEMSETS))
    except LimitError:
        return False
    return True


def _mined(finder: Finder, options: Options, support: Amount, found: Found, passes: int) -> Mined:
    census, patterns, labels = finder.count_items(), found.patterns, finder.source.labels
    min_count = support.count(census.n_baskets)
    if options.top and options.maximal and patterns.n > options.top:
        min_count = cut_count(patterns.counts, options.top)
        patterns = patterns.take(patterns.counts >= min_count)
    if patterns.n > options.limit:
        raise LimitError(f"--top gives {patterns.n:,} itemsets, more than --limit. Raise --limit.")
    least, most = size_range(options, labels)
    exact = found.algorithm != "sample"
    plain = not (options.closed or options.maximal or (options.support and options.support.by_size))
    return Mined(
        patterns=patterns,
        labels=labels,
        item_counts=census.item_counts,
        n_baskets=census.n_baskets,
        min_count=min_count,
        has_subsets=plain and least == 1 and not options.contains,
        has_supersets=plain and exact and most == ANY_SIZE and not options.max_lhs,
        algorithm=found.algorithm,
        passes=passes,
        exact=exact,
        counters=dict(found.task.recorder.counters),
        trace=trace_of(finder.census, found, patterns, passes) if options.explain else None,
    )
