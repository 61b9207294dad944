"""Record the algorithms that first mine a part of the baskets: SON, Toivonen and sample."""

from collections.abc import Callable
from itertools import combinations
from typing import Any

import numpy as np

from fim_magics.algorithms.kernels.candidates import unrelated
from fim_magics.algorithms.kernels.pairs import PairCounter
from fim_magics.algorithms.kernels.ranking import Ranking
from fim_magics.algorithms.kernels.trie import Trie, patterns_at
from fim_magics.algorithms.scanner import Scanner
from fim_magics.algorithms.task import Task
from fim_magics.algorithms.trace.recorder import Itemset, Recorder
from fim_magics.arrays import Array
from fim_magics.data.sets import Patterns, Sets
from fim_magics.runtime.run import Run


def record_chunk(
    recorder: Recorder,
    cut: str,
    n_baskets: int,
    local_count: int,
    n_found: int,
    n_pooled: int,
    shown: tuple[Sets, Array | None, Trie, Array, Run] | None = None,
) -> None:
    """`shown` has the chunk, its baskets' positions, and its findings with their counts."""

    def details() -> dict[str, Any]:
        assert shown is not None
        chunk, positions, found, counts, run = shown
        if positions is None:
            positions = np.arange(n_baskets) + sum(s.totals["baskets"] for s in recorder.steps)
        return {
            "baskets": list(map(recorder.itemset, chunk.to_lists())),
            "positions": (positions + 1).tolist(),
            "counts": named(recorder, found, counts, run),
        }

    recorder.add(chunks=1)
    totals = {"chunk": recorder.counters["chunks"], "cut": cut, "baskets": n_baskets}
    totals |= {"local_count": local_count, "found": n_found, "union": n_pooled}
    recorder.step("chunk", details, **totals)


def record_abandoned(recorder: Recorder, cut: str, reason: str) -> None:
    recorder.add(abandoned_cuts=1)
    recorder.step("abandoned", cut=cut, reason=reason)


def record_verify(recorder: Recorder, trie: Trie, counts: Array, n_kept: int, run: Run) -> None:
    recorder.add(candidates=trie.n, false_positives=trie.n - n_kept)
    totals = {"counted": trie.n, "kept": n_kept, "removed": trie.n - n_kept}
    recorder.step("verify", lambda: {"counts": named(recorder, trie, counts, run)}, **totals)


def record_sample(
    recorder: Recorder,
    n_baskets: int,
    positions: Array | None,
    lowered: int,
    n_found: int,
    counts: Callable[[], dict[Itemset, int]],
) -> None:
    def details() -> dict[str, Any]:
        return {
            "positions": [] if positions is None else (positions + 1).tolist(),
            "counts": counts(),
        }

    recorder.add(tries=1)
    recorder.counters["sample_baskets"], recorder.counters["sample_count"] = n_baskets, lowered
    totals = {"baskets": n_baskets, "lowered_count": lowered, "found": n_found}
    recorder.step("sample", details, attempt=recorder.counters["tries"], **totals)


def record_border(
    scanner: Scanner,
    task: Task,
    ranking: Ranking,
    counted: tuple[Trie, Array, Array],
    pairs: PairCounter,
    n_missed: int,
) -> None:
    """`counted` has the trie of the sample and its larger border, its counts, and the border."""
    recorder, run, (trie, counts, is_border) = task.recorder, scanner.run, counted
    items = np.flatnonzero(ranking.ranks < ranking.n_first)
    n_pairs = pairs.n_possible if task.max_size > 1 else 0
    n_candidates = len(items) + n_pairs + int(np.count_nonzero(trie.depths > 1))
    n_border = n_candidates - (trie.n - int(np.count_nonzero(is_border)))

    def details() -> dict[str, Any]:
        every = np.array(list(combinations(range(ranking.n), 2))[:n_pairs], np.int32).reshape(-1, 2)
        every = every[unrelated(every, ranking.ranked_ancestors(task.ancestors))]
        met, met_counts = pairs.at_least(1)
        known = recorder.counted(ranking.unranked(Sets.of_rows(met), met_counts))
        singles = Patterns(Sets.of_rows(items[:, None]), scanner.item_counts[items])
        border = recorder.counted(singles)
        border |= {s: known.get(s, 0) for s in recorder.itemsets(Sets.of_rows(ranking.ids[every]))}
        border |= named(recorder, trie, counts, run, is_border)
        inside = named(recorder, trie, counts, run, ~is_border)
        border = {itemset: count for itemset, count in border.items() if itemset not in inside}
        min_count = task.support.count(scanner.n_baskets)
        missed = [itemset for itemset, count in border.items() if count >= min_count]
        return {"counts": inside, "border": border, "missed": missed}

    recorder.add(candidates=n_candidates, border=n_border)
    totals = {"counted": n_candidates, "border": n_border, "missed": n_missed}
    attempt = recorder.counters["tries"]
    recorder.step("border", details, attempt=attempt, **totals, success=not n_missed)


def named(
    recorder: Recorder, trie: Trie, counts: Array, run: Run, wanted: Array | None = None
) -> dict[Itemset, int]:
    recorder.require_few(trie.n)
    wanted = np.ones(trie.n, bool) if wanted is None else wanted
    return recorder.counted(patterns_at(trie, counts, wanted, run))
