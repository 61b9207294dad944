"""Compare a pattern with its simpler forms, by look-up: redundant rules, and generators."""

from collections.abc import Iterator

import numpy as np

from fim_magics.arrays import Array
from fim_magics.compiler.intrinsics import atomic_load, unsigned
from fim_magics.compiler.kernels import kernel_of
from fim_magics.data.sets import RuleRows
from fim_magics.errors import LimitError
from fim_magics.runtime.run import Run
from fim_magics.store.growth import growing
from fim_magics.store.store import Store
from fim_magics.store.subsets import (
    ANTECEDENT,
    CONSEQUENT,
    EITHER,
    NEITHER,
    LookupRounds,
    SubsetLookup,
    locate,
    place,
)

# Every subset of an antecedent may have to be tried.
_LONGEST_ANTECEDENT = 26
# Few enough rules that an Interrupt never waits long for NumPy.
_PART = 1 << 20


def best_simpler(store: Store, rules: RuleRows, run: Run) -> Array:
    """Two rows: the count and the antecedent's count of each rule's most confident simpler rule.

    A rule with one item in its antecedent has none, and gets 0 out of 1.
    """
    best = run.empty((2, rules.n), np.int64, "the simpler rules")
    for part in _parts(rules, run):
        best[:, part] = _search(store, rules.take(part), False, run, "The measure improvement")
    return best


def non_redundant_mask(store: Store, rules: RuleRows, run: Run) -> Array:
    mask = np.empty(rules.n, bool)
    for part in _parts(rules, run):
        both, antecedent = _search(store, rules.take(part), True, run, "--non-redundant")
        own_both, own_antecedent = (store.counts[rows[part]] for rows in rules[:2])
        mask[part] = both * own_antecedent < own_both * antecedent
    return mask


def generator_mask(store: Store, rows: Array, run: Run) -> Array:
    """Which of these itemsets have no subset of the same count."""
    mask = np.empty(len(rows), bool)

    def mark(lookup: SubsetLookup, positions: Array, unfinished: Array) -> None:
        _mark_generators(lookup, positions, unfinished, rows, store.mined.n_baskets, mask, run.stop)

    with growing(store):
        LookupRounds(store, run, "generators()").settle(mark, len(rows), len(store.sets.items))
    return mask


def _parts(rules: RuleRows, run: Run) -> Iterator[slice]:
    for start in range(0, rules.n, _PART):
        run.progress.report("Comparing with simpler rules", start / rules.n)
        yield slice(start, start + _PART)


def _search(store: Store, rules: RuleRows, any_match: bool, run: Run, purpose: str) -> Array:
    best = run.empty((2, rules.n), np.int64, "the simpler rules")

    def find(lookup: SubsetLookup, positions: Array, unfinished: Array) -> None:
        path = np.empty(_LONGEST_ANTECEDENT, np.int64)
        _find_simpler(lookup, positions, unfinished, rules, any_match, best, path, run.stop)

    longest = min(int(store.sizes(rules.antecedent).max(initial=0)), _LONGEST_ANTECEDENT)
    with growing(store):
        LookupRounds(store, run, purpose).settle(find, rules.n, rules.n << longest)
    if not best[1].all():
        raise LimitError(
            f"{purpose} would have to try every subset of an antecedent of more than "
            f"{_LONGEST_ANTECEDENT} items. Set --max-lhs to {_LONGEST_ANTECEDENT} or less."
        )
    return best


def _n_subsets(lookup: SubsetLookup, rows: Array) -> float:
    return float(np.exp2(np.minimum(lookup.offsets[rows + 1] - lookup.offsets[rows], 64)).sum())


@kernel_of(
    lambda lookup, positions, _, rules, *__: 16 * _n_subsets(lookup, rules.antecedent[positions]),
    compile_seconds=1,
)
def _find_simpler(
    lookup: SubsetLookup,
    positions: Array,
    unfinished: Array,
    rules: RuleRows,
    any_match: bool,
    best: Array,
    path: Array,
    stop: Array,
) -> None:
    """With `any_match`, settle for the first simpler rule that is as confident as the rule."""
    counts, item_keys, side_of = lookup.counts, lookup.by_key.item_keys, lookup.side_of
    for rule in positions:
        whole, antecedent = rules.whole[rule], rules.antecedent[rule]
        start = lookup.offsets[antecedent]
        size = lookup.offsets[antecedent + 1] - start
        n_consequent = counts[rules.consequent[rule]]
        consequent_key = place(lookup, rules.consequent[rule], CONSEQUENT)
        key = place(lookup, antecedent, ANTECEDENT)
        goal, goal_of = (counts[whole], counts[antecedent]) if any_match else (1, 1)
        top, top_of = 0, 1
        missed = reached = False

        # Dropping one item settles most rules, so try that before dropping more.
        for most_dropped in (min(1, size - 1), size - 1 if size > 2 else 0):
            if missed or reached:
                break
            if most_dropped >= _LONGEST_ANTECEDENT:
                top_of = 0
                break
            depth = at = 0
            while not reached and not atomic_load(stop):
                if at < size and depth < most_dropped:
                    item = unsigned(lookup.items[unsigned(start + at)])
                    side_of[item] = NEITHER
                    key ^= item_keys[item]
                    path[unsigned(depth)] = at
                    depth += 1
                    at += 1
                    rest = locate(lookup, key, whole, ANTECEDENT)
                    joint = locate(lookup, key ^ consequent_key, whole, EITHER)
                    if rest < 0 or joint < 0:
                        missed = True
                        continue
                    both, both_of = counts[unsigned(joint)], counts[unsigned(rest)]
                    if both * top_of > top * both_of:
                        top, top_of = both, both_of
                        reached = top * goal_of >= goal * top_of
                    # A shorter antecedent has these exceptions too, which caps its confidence.
                    cap_of = n_consequent + both_of - both
                    bar, bar_of = (goal, goal_of) if any_match else (top, top_of)
                    if n_consequent * bar_of < bar * cap_of:
                        at = size
                elif depth:
                    depth -= 1
                    item = unsigned(lookup.items[unsigned(start + path[unsigned(depth)])])
                    side_of[item] = ANTECEDENT
                    key ^= item_keys[item]
                    at = path[unsigned(depth)] + 1
                else:
                    break

        place(lookup, whole, NEITHER)
        best[0, rule], best[1, rule] = top, top_of
        unfinished[rule] = missed and not reached


@kernel_of(lambda lookup, *_: 8 * len(lookup.items))
def _mark_generators(
    lookup: SubsetLookup,
    positions: Array,
    unfinished: Array,
    rows: Array,
    n_baskets: int,
    mask: Array,
    stop: Array,
) -> None:
    for position in positions:
        whole = rows[position]
        start, end = lookup.offsets[whole], lookup.offsets[whole + 1]
        key = place(lookup, whole, ANTECEDENT)
        is_generator, missed = lookup.counts[whole] < n_baskets, False
        for at in range(start, end if end - start > 1 else start):
            if not is_generator or atomic_load(stop):
                break
            item = unsigned(lookup.items[unsigned(at)])
            lookup.side_of[item] = NEITHER
            rest = locate(lookup, key ^ lookup.by_key.item_keys[item], whole, ANTECEDENT)
            lookup.side_of[item] = ANTECEDENT
            missed |= rest < 0
            is_generator = rest < 0 or lookup.counts[unsigned(rest)] > lookup.counts[whole]
        place(lookup, whole, NEITHER)
        mask[position], unfinished[position] = is_generator, missed and is_generator
