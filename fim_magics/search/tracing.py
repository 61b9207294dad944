"""Frame an algorithm's recorded steps with what it was given and what came of it."""

from typing import Any

import numpy as np

from fim_magics.algorithms.scanner import Scanner
from fim_magics.algorithms.task import ANY_SIZE
from fim_magics.algorithms.trace.recorder import Trace
from fim_magics.data.sets import Patterns
from fim_magics.options.declarations import Stage, flag_of
from fim_magics.search.searcher import Found


def trace_of(census: Scanner, found: Found, patterns: Patterns, passes: int) -> Trace:
    task, recorder = found.task, found.task.recorder
    options = task.options
    by_size = options.support and options.support.by_size
    filters = [flag_of(n) for n in options.given(Stage.ITEMSETS) if n != "support" or by_size]

    def given() -> dict[str, Any]:
        details: dict[str, Any] = {
            "baskets": list(map(recorder.itemset, census.last_chunk.to_lists())),
            "items": recorder.itemset(range(census.n_items)),
        }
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
        baskets=census.n_baskets,
        items=census.n_items,
        min_count=task.support.count(census.n_baskets),
        # Closed and maximal sets are judged by those one item larger.
        max_size=task.max_size + (task.kind != "all") if task.max_size < ANY_SIZE else None,
        filters=tuple(filters),
    )
    recorder.step(
        "result", lambda: {"counts": recorder.counted(patterns)}, itemsets=patterns.n, passes=passes
    )
    return Trace(found.algorithm, (*opening.steps, *recorder.steps))
