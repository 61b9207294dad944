"""Eclat or FP-Growth: what `auto` takes, and how SON and Toivonen mine and count their parts."""

from collections.abc import Callable
from functools import cache, partial

from fim_magics.algorithms import eclat, fpgrowth
from fim_magics.algorithms.guided_growth import count_in_tree
from fim_magics.algorithms.kernels.counting import TrieCounter
from fim_magics.algorithms.kernels.depth_first import Search
from fim_magics.algorithms.kernels.duplicates import Merged, merged
from fim_magics.algorithms.kernels.occurrences import OccurrenceLists
from fim_magics.algorithms.kernels.prefix_tree import build_tree
from fim_magics.algorithms.kernels.ranking import Ranking
from fim_magics.algorithms.task import Task
from fim_magics.arrays import Array
from fim_magics.data.sets import Sets, count_items
from fim_magics.runtime.run import Run

# A tree can win only where the items average this many baskets, and this share of all.
LEAST_COUNT, _LEAST_SHARE = 12_000, 0.05
# It does win where that count, times how often a basket comes, reaches this. To count given sets,
# bitsets need no search, and hold out for longer.
_TO_SEARCH, _TO_COUNT = 75_000, 150_000


def for_a_tree(
    baskets: Sets, ranking: Ranking, counts: Array, run: Run, needed: int = _TO_SEARCH
) -> Callable[[], Merged] | None:
    """If a tree will beat bitsets, a function that gives the baskets to build it of.

    Bitsets grow with the baskets, whereas a tree stops growing once they repeat themselves.
    """
    usual = counts[ranking.ids].sum() / max(ranking.n, 1)
    if usual < max(LEAST_COUNT, _LEAST_SHARE * baskets.n):
        return None
    merge = cache(partial(merged, baskets, ranking, run))
    # Dense baskets mostly come twice or more, and finding out costs a tenth of the search.
    suits = 2 * usual >= needed or usual * baskets.n >= needed * merge().baskets.n
    return merge if suits else None


def search(
    baskets: Sets, counts: Array, ranking: Ranking, min_count: int, task: Task, run: Run
) -> Search:
    """`counts` are those of the items in these baskets."""
    if not (merge := for_a_tree(baskets, ranking, counts, run)):
        return eclat.search(baskets, ranking, min_count, task, run)
    tree, _ = build_tree(merge(), ranking, False, run)
    task.recorder.hold(sum(array.nbytes for array in tree.nodes))
    return fpgrowth.search(baskets, tree, ranking, min_count, task, run)


def count(
    counter: TrieCounter, chunk: Sets, run: Run, columns: OccurrenceLists | None = None
) -> None:
    """Add a chunk to the counts of some candidates, which come with their subsets."""
    merge = None
    if chunk.n >= LEAST_COUNT:  # a smaller one never suits a tree, so its items need no count
        counts = count_items(chunk, len(counter.ranking.ranks), run)
        merge = for_a_tree(chunk, counter.ranking, counts, run, _TO_COUNT)
    if merge:
        count_in_tree(counter, merge(), run)
    elif columns is None:
        counter.add_chunk(chunk)
    else:
        counter.add(columns)
