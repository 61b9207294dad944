"""Record the levels of Apriori, and the hash tables of PCY."""

from collections import Counter
from functools import cache
from itertools import combinations
from typing import Any

import numpy as np

from fim_magics.algorithms.hashing import stated
from fim_magics.algorithms.kernels.buckets import Hashes, buckets_of, count_passing
from fim_magics.algorithms.kernels.candidates import KEPT
from fim_magics.algorithms.kernels.pairs import PairCounter
from fim_magics.algorithms.levels import Candidates, Levels
from fim_magics.algorithms.trace.recorder import Itemset
from fim_magics.arrays import Array
from fim_magics.data.sets import Patterns, Sets
from fim_magics.options.declarations import Options
from fim_magics.runtime.run import Run


def record_items(levels: Levels) -> None:
    recorder, counts = levels.task.recorder, levels.scanner.item_counts

    def details() -> dict[str, Any]:
        items = Sets.of_rows(np.arange(len(counts))[:, None])
        return {"counts": recorder.counted(Patterns(items, counts))}

    recorder.add(candidates=len(counts), pruned=0, levels=1)
    recorder.hold(counts.nbytes)
    recorder.step("level", details, size=1, **_totals(len(counts), len(counts), levels.ranking.n))


def record_pairs(levels: Levels, counter: PairCounter, hashes: Hashes | None, n_kept: int) -> None:
    recorder, ranking, n_joined = levels.task.recorder, levels.ranking, counter.n_possible
    jobs = levels.scanner.run.jobs

    @cache
    def work() -> dict[str, int]:
        """Trying every pair against the bitmaps can cost more than the mining, so it waits."""
        n_candidates = n_joined
        if hashes is not None:
            with Run(Options(jobs=jobs)) as run:
                n_candidates = count_passing(hashes, ranking, run)
        return {"candidates": n_candidates, "pruned": n_joined - n_candidates}

    def details() -> dict[str, Any]:
        every = _pairs(ranking.n)[:n_joined]
        passing = every
        if hashes is not None:
            passing = every[buckets_of(ranking.ids[every], hashes, 0, len(hashes.bitmaps)) >= 0]
        counts = _named(levels, passing) | _named(levels, *counter.at_least(1))
        return {"joined": list(_named(levels, every)), "counts": counts}

    recorder.add(levels=1)
    recorder.add_later(work)
    recorder.hold(counter.nbytes)
    if levels.task.options.explain:
        totals = _totals(n_joined, work()["candidates"], n_kept)
        store = "triangle" if counter.triangular else "triples"
        recorder.step("level", details, size=2, **totals, store=store)


def record_level(levels: Levels, candidates: Candidates, counts: Array) -> None:
    recorder, n_joined = levels.task.recorder, candidates.join.n_joined

    def details() -> dict[str, Any]:
        joined = levels.ranking.ids[candidates.join.rows(np.ones(n_joined, bool))[0]]
        name = recorder.itemset
        pruned = {
            name(row): name(np.delete(row, verdict) if verdict >= 0 else row[-2:])
            for row, verdict in zip(joined, candidates.verdicts, strict=True)
            if verdict != KEPT
        }
        counted = _named(levels, candidates.rows, counts)
        return {"joined": list(map(name, joined)), "pruned": pruned, "counts": counted}

    recorder.add(candidates=len(counts), pruned=n_joined - len(counts), levels=1)
    totals = _totals(n_joined, len(counts), int(np.count_nonzero(counts >= levels.min_count)))
    recorder.step("level", details, size=candidates.rows.shape[1], **totals)


def record_buckets(
    levels: Levels, hashes: Hashes, counts: Array, n_frequent: int, *, own_pass: bool
) -> None:
    """Record the table that is next to get a bitmap."""
    recorder, table = levels.task.recorder, len(hashes.bitmaps)

    def details() -> dict[str, Any]:
        baskets = levels.scanner.last_chunk.to_lists()
        met = Counter(pair for ids in baskets for pair in combinations(sorted(ids), 2))
        every = _pairs(levels.scanner.n_items)
        if own_pass:
            every = every[(levels.ranking.ranks[every] >= 0).all(axis=1)]
        buckets = buckets_of(every, hashes, table, table if own_pass else 0).tolist()
        pairs = {
            recorder.itemset(pair): {"bucket": bucket, "count": met[tuple(pair)]}
            for pair, bucket in zip(every.tolist(), buckets, strict=True)
            if bucket >= 0
        }
        filled = {bucket: int(counts[bucket]) for bucket in np.flatnonzero(counts).tolist()}
        function = stated(levels.task.options, table, levels.scanner.source.labels, len(counts))
        return {"pairs": pairs, "counts": filled, **function}

    recorder.add(buckets=len(counts), frequent_buckets=n_frequent, hash_tables=1)
    totals = {"buckets": len(counts), "frequent": n_frequent}
    recorder.step("buckets", details, table=table + 1, own_pass=own_pass, **totals)


def _totals(n_joined: int, n_counted: int, n_kept: int) -> dict[str, Any]:
    return {
        "joined": n_joined,
        "pruned": n_joined - n_counted,
        "counted": n_counted,
        "kept": n_kept,
    }


def _pairs(n: int) -> Array:
    return np.array(list(combinations(range(n), 2)), np.int32).reshape(-1, 2)


def _named(levels: Levels, rows: Array, counts: Array | None = None) -> dict[Itemset, int]:
    counts = np.zeros(len(rows), np.int64) if counts is None else counts
    return levels.task.recorder.counted(levels.ranking.unranked(Sets.of_rows(rows), counts))
