"""Split itemsets into the rules that reach a confidence.

Moving an item from the antecedent to the consequent never raises confidence, so a consequent
grows only from one that passed, and only by items that passed alone.
"""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fim_magics.algorithms.kernels.set_index import expect
from fim_magics.algorithms.task import ANY_SIZE
from fim_magics.arrays import Array
from fim_magics.compiler.intrinsics import atomic_load, should_compile, unsigned
from fim_magics.compiler.kernels import kernel_of
from fim_magics.data.named import NamedItems
from fim_magics.data.sets import RuleRows, Sets
from fim_magics.options.declarations import Options
from fim_magics.runtime.run import Run, map_if_large
from fim_magics.store.growth import counts_of
from fim_magics.store.store import Store
from fim_magics.store.subsets import (
    ANTECEDENT,
    CONSEQUENT,
    NEITHER,
    LookupRounds,
    SubsetLookup,
    locate,
    place,
)

_FIRST_BATCH = 1 << 12
_BATCH = 1 << 19
_LONG_ITEMSET = 22
_PURPOSE = "Making these rules"


class TooManyRules(Exception):
    """There are more rules than the caller has use for, or more to try than it will wait for."""


class RuleForm(NamedTuple):
    """Which splits are wanted. Confidence is at least p / q; the masks are over item ids."""

    p: int
    q: int
    max_lhs: int
    max_rhs: int
    in_lhs: Array
    in_rhs: Array

    @classmethod
    def of(cls, store: Store, options: Options) -> "RuleForm":
        named, confidence = NamedItems.of(store.mined.labels, options), options.confidence
        p, q = confidence.small_terms(store.mined.n_baskets) if confidence else (0, 1)
        return cls(
            p,
            q,
            options.max_lhs or ANY_SIZE,
            options.max_rhs or ANY_SIZE,
            named.lhs,
            named.rhs,
        )


def splits(
    store: Store, rows: Array, form: RuleForm, effort: float, run: Run
) -> Iterator[RuleRows]:
    """The rules of the itemsets in `rows`, in batches; TooManyRules past `effort` of them.

    An itemset with a side that has no count yet waits for the next round, after a pass.
    """
    if not store.has_subsets:
        _refuse_runaway(store, rows, form, effort, run)
    rounds = LookupRounds(store, run, _PURPOSE)
    longest = int(store.mined.patterns.sets.sizes().max(initial=0))
    # Batches start small, for a caller who only asks whether there is a rule at all.
    ample = max(64, min(_BATCH, run.free // (512 * run.jobs)))
    room = min(ample, _FIRST_BATCH)
    n_made = 0

    while len(rows):
        unfinished, n_waiting = np.zeros(len(rows), bool), 0
        spans = [(0, len(rows))]
        while spans:
            run.progress.report("Making rules", 1 - sum(b - a for a, b in spans) / len(rows))
            spans = _for_each_thread(spans, run.jobs)
            found = [run.empty((3, room), np.int32, "a batch of rules") for _ in spans]
            tasks = [
                (lookup, form, rows[start:end], unfinished[start:end], RuleRows(*out))
                for lookup, (start, end), out in zip(rounds.lookups, spans, found, strict=False)
            ]
            outcomes = map_if_large(
                lambda task: _split(*task, tuple(np.empty((3, longest + 1), np.int64)), run.stop),
                tasks,
                len(rows) << min(longest, 32),
                run,
            )
            n_done, n_found, n_dropped, is_full = zip(*outcomes, strict=True)
            batch = RuleRows.joined(
                [RuleRows(*out[:, :n]) for out, n in zip(found, n_found, strict=True)]
            )
            n_made, n_waiting = n_made + batch.n, n_waiting + sum(n_dropped)
            # One itemset alone may have more rules than there is room for.
            outgrown = (0, True) in zip(n_done, is_full, strict=True)
            if max(n_made + n_waiting, outgrown * room) > effort:
                raise TooManyRules
            room = 4 * room if outgrown else max(room, ample)
            spans = [(a + n, b) for (a, b), n in zip(spans, n_done, strict=True) if a + n < b]
            yield batch
        rows = rows[unfinished]
        if len(rows):
            rounds.answer()


def _for_each_thread(spans: list[tuple[int, int]], jobs: int) -> list[tuple[int, int]]:
    """Cut the longest span, so that every thread has one."""
    *others, (start, end) = sorted(spans, key=lambda span: span[1] - span[0])
    parts = min(jobs - len(others), end - start)
    return others + list(pairwise(start + (end - start) * i // parts for i in range(parts + 1)))


def _refuse_runaway(store: Store, rows: Array, form: RuleForm, effort: float, run: Run) -> None:
    """Stop before counting the sides of a long itemset whose rules are sure to be too many.

    If a short antecedent passes, so does every antecedent that holds it.
    """
    sizes = store.sizes(rows)
    long = np.flatnonzero(sizes >= _LONG_ITEMSET)
    if store.origin.source is None:
        return
    for row in rows[long[np.argsort(-sizes[long])[:4]]]:
        items = store.sets.row(row)
        items = items[np.lexsort((store.mined.item_counts[items], form.in_rhs[items]))]
        first = items[form.in_lhs[items]][:1]
        items = np.concatenate([first, items[~np.isin(items, first)]])
        shortest = 1 + int(np.count_nonzero(~form.in_rhs[items[1:]]))
        lengths = np.unique(np.geomspace(shortest, len(items), 32).round().astype(int)).tolist()
        counts = counts_of(store, Sets.of_lists(items[:n].tolist() for n in lengths), run, _PURPOSE)
        passes = counts * form.p <= store.counts[row] * form.q
        movable = len(items) - lengths[int(passes.argmax())]
        fewest, most = max(1, len(items) - form.max_lhs), min(movable, form.max_rhs)
        if len(first) and fewest <= most:
            moved = min(max(fewest, movable // 2), most)
            ways = math.comb(movable, min(moved, movable - moved, 64))
            if ways > min(effort, run.memory // len(items)):
                raise TooManyRules


@kernel_of(lambda _, __, rows, *___: 50 * len(rows), compile_seconds=1, is_bounded=True)
def _split(
    lookup: SubsetLookup,
    form: RuleForm,
    rows: Array,
    unfinished: Array,
    found: RuleRows,
    scratch: tuple[Array, ...],
    stop: Array,
) -> tuple[int, int, int, bool]:
    """Returns the itemsets done, the rules written, those of unfinished itemsets, and if full."""
    movable, rest_of, path = scratch
    item_keys, side_of = lookup.by_key.item_keys, lookup.side_of
    n_found = n_dropped = 0
    for done in range(len(rows)):
        whole = rows[done]
        start, end = lookup.offsets[whole], lookup.offsets[whole + 1]
        size, reach, n_before = end - start, lookup.counts[whole] * form.q, n_found
        whole_key = key = place(lookup, whole, ANTECEDENT)
        n_in_lhs = n_movable = 0
        missed = cut_short = False
        for at in range(start, end):
            item = unsigned(lookup.items[unsigned(at)])
            n_in_lhs += form.in_lhs[item]
            expect(lookup.by_key, key ^ item_keys[item])

        for at in range(start, end):
            item = unsigned(lookup.items[unsigned(at)])
            if form.in_rhs[item] and n_in_lhs > form.in_lhs[item]:
                side_of[item] = CONSEQUENT
                rest = locate(lookup, key ^ item_keys[item], whole, ANTECEDENT)
                side_of[item] = ANTECEDENT
                if rest < 0:
                    missed = True
                else:
                    movable[unsigned(n_movable)], rest_of[unsigned(n_movable)] = item, rest
                    n_movable += lookup.counts[unsigned(rest)] * form.p <= reach

        # Depth first over the movable items; `path` holds the consequent's positions among them.
        fewest = size - form.max_lhs
        depth = at = 0
        while fewest <= form.max_rhs:
            cut_short = atomic_load(stop) != 0 or n_found == len(found.whole) or should_compile()
            if cut_short:
                break
            if at < n_movable and depth < form.max_rhs and depth + n_movable - at >= fewest:
                item = unsigned(movable[unsigned(at)])
                side_of[item] = CONSEQUENT
                key ^= item_keys[item]
                n_in_lhs -= form.in_lhs[item]
                path[unsigned(depth)] = at
                depth += 1
                passes = n_in_lhs > 0
                if passes and depth >= fewest:
                    rest = rest_of[unsigned(at)]
                    if depth > 1:
                        rest = locate(lookup, key, whole, ANTECEDENT)
                    passes = rest >= 0 and lookup.counts[unsigned(rest)] * form.p <= reach
                    if passes:
                        moved = locate(lookup, key ^ whole_key, whole, CONSEQUENT)
                        found.whole[unsigned(n_found)] = whole
                        found.antecedent[unsigned(n_found)] = rest
                        found.consequent[unsigned(n_found)] = moved
                        n_found += 1
                        missed |= moved < 0
                    missed |= rest < 0
                at = at + 1 if passes else n_movable
            elif depth:
                depth -= 1
                item = unsigned(movable[unsigned(path[unsigned(depth)])])
                side_of[item] = ANTECEDENT
                key ^= item_keys[item]
                n_in_lhs += form.in_lhs[item]
                at = path[unsigned(depth)] + 1
            else:
                break

        place(lookup, whole, NEITHER)
        if cut_short:
            return done, n_before, n_dropped, n_found == len(found.whole)
        if missed:
            unfinished[done] = True
            n_dropped += n_found - n_before
            n_found = n_before
    return len(rows), n_found, n_dropped, False
