"""For a search that passed a limit, find a setting that would fit."""

from contextlib import suppress
from math import ceil, comb

from fim_magics.algorithms.registry import ALGORITHMS
from fim_magics.algorithms.task import TooManyItemsets, room_for_itemsets
from fim_magics.errors import LimitError, MiningError
from fim_magics.options.declarations import Options
from fim_magics.options.thresholds import Amount
from fim_magics.search.searcher import Searcher
from fim_magics.search.threshold_search import count_within, first_chunk

# Enough to be useful, and few enough to find within a second.
_SUGGESTED_ITEMSETS = 200_000


def advised(
    error: LimitError, searcher: Searcher, options: Options, support: Amount | None
) -> LimitError:
    """The error again, with its next step."""
    counted = isinstance(error, TooManyItemsets) and error.limit == options.limit
    cause = (
        f"There are more than {options.limit:,} itemsets, which is --limit." if counted else error
    )
    fitting = []
    with suppress(MiningError):
        fitting = _fitting_settings(searcher, options, support)
    raised = "a higher --limit" if counted else "more --memory"
    return LimitError(f"{cause} Try {' or '.join(fitting or ['a higher --support'])}, or {raised}.")


def _fitting_settings(searcher: Searcher, options: Options, support: Amount | None) -> list[str]:
    if searcher.cluster:
        return []  # each trial would be a job of its own
    n_baskets = searcher.source.estimate()[0]
    room = max(min(options.limit, room_for_itemsets(searcher.run) // 16, _SUGGESTED_ITEMSETS), 1)
    if searcher.streamed:
        searcher = Searcher(first_chunk(searcher), options, searcher.run)
    scanner = searcher.count_items()
    local, n_itemsets = count_within(searcher, options, room)
    count = ceil(local * n_baskets / max(scanner.n_baskets, 1))
    tried = support.count(n_baskets) if support else 0
    if n_itemsets and count > tried:
        return [f"--support {count} (about {n_itemsets:,} itemsets)"]
    if n_itemsets:
        return []
    n_items = int((scanner.item_counts >= local - 1).sum())
    size = 0
    while size < n_items and sum(comb(n_items, k) for k in range(1, size + 2)) <= room:
        size += 1
    settings = [f"--max-size {size}"] if size >= options.min_size else []
    if not options.maximal:
        is_direct = options.algorithm == "auto" or ALGORITHMS[options.algorithm].depth_first
        direct = "" if is_direct else " --algorithm auto"
        settings.append(
            f"--maximal{direct}" if options.closed and not direct else f"--closed{direct}"
        )
    return settings
