"""Learn an ordered list of rules for an outcome: take the best rule, set its rows aside, repeat."""

from collections.abc import Sequence
from math import log
from typing import NamedTuple

import numpy as np

from fim_magics.analysis.conditions import Condition, Records
from fim_magics.arrays import Array
from fim_magics.chance.judge import ALPHA, evidence
from fim_magics.runtime.run import Run

FOLDS = 5
_DEPTH, _BEAM, _MOST_CONDITIONS = 3, 8, 8
# A rule must account for this part of the outcome, so that the list stays short.
_LEAST_PART = 0.015
# The bitsets' budget, in 64-bit words. Past it, the items most tied to the outcome take part.
_WORDS, _FEWEST_ITEMS = 400_000, 100

Rule = tuple[Condition, ...]


class Learnt(NamedTuple):
    """The rules; the rows and outcomes of each, and of "otherwise"; and the same for new rows.

    `unseen` is from cross-validation: the rows that some rule took, and those with the outcome.
    """

    outcome: Condition
    rules: Sequence[Rule]
    rows: Sequence[int]
    counts: Sequence[int]
    unseen: tuple[int, int]


def learn(records: Records, name: object, barred: Array, run: Run) -> Learnt:
    """No condition tests the `barred` items. Rows with no value for the outcome take no part."""
    outcome, own = records.outcome(name)
    has_it = records.meeting(outcome)
    is_known = records.holding(own) if outcome.column else np.ones(len(has_it), bool)
    search = _Search(records, has_it, np.concatenate([own, barred]), run)
    # Each fold gets its share of the outcome.
    folds = np.empty(len(has_it), np.int64)
    shuffled = np.random.default_rng(0).permutation(len(has_it))
    folds[np.lexsort((shuffled, has_it, is_known))] = np.arange(len(has_it)) % FOLDS
    lists = run.map(search.rules, [is_known & (folds != fold) for fold in range(-1, FOLDS)])
    taken = np.zeros(len(has_it), bool)
    for fold, rules in enumerate(lists[1:]):
        taken |= is_known & (folds == fold) & (first_rules(records, rules) < len(rules))
    firsts, n = first_rules(records, lists[0]), len(lists[0]) + 1
    rows, counts = (np.bincount(firsts[mask], minlength=n).tolist() for mask in (is_known, has_it))
    return Learnt(outcome, lists[0], rows, counts, (int(taken.sum()), int((taken & has_it).sum())))


def first_rules(records: Records, rules: Sequence[Rule]) -> Array:
    """For each row the position of the first rule that it meets, or else the number of rules."""
    firsts = np.full(len(records.baskets), len(rules))
    for at, rule in reversed(list(enumerate(rules))):
        firsts[np.logical_and.reduce(list(map(records.meeting, rule)))] = at
    return firsts


def _packed(mask: Array) -> Array:
    return np.packbits(np.pad(mask, (0, -len(mask) % 64))).view(np.uint64)


def _count(bits: Array) -> Array:
    return np.asarray(np.bitwise_count(bits).sum(axis=-1, dtype=np.int64))


class _Tried(NamedTuple):
    gain: float
    rule: Rule
    rows: Array


class _Search:
    """Sets of rows are held as bits."""

    def __init__(self, records: Records, has_it: Array, barred: Array, run: Run) -> None:
        self._records, self._has_it, self._run = records, has_it, run
        self._conditions = list(records.conditions(barred))
        self._items = np.array([item for _, item in self._conditions], np.int64)
        self._cost = log(max(len(self._items) + int((self._items >= 0).sum()), 2))  # with the ≠
        self._bits: dict[Condition, Array] = {}

    def rules(self, rows: Array) -> list[Rule]:
        """The list for the rows of a mask."""
        base, rules = self._has_it[rows].sum() / max(rows.sum(), 1), list[Rule]()
        left, conditions = _packed(rows), self._likeliest(rows)
        bits = self._run.empty((len(conditions), len(left)), np.uint64, "the conditions' rows")
        for at, condition in enumerate(conditions):
            if condition not in self._bits:
                self._bits[condition] = _packed(self._records.meeting(condition))
            bits[at] = self._bits[condition]
        least_share, fewest = min(1.5 * base, (1 + base) / 2), _LEAST_PART * base * rows.sum()
        while (room := _MOST_CONDITIONS - sum(map(len, rules))) and len(bits):
            best = self._best(conditions, bits, left, min(_DEPTH, room), least_share)
            if best is None or _count(best.rows & _packed(self._has_it)) < fewest:
                break
            rules.append(best.rule)
            left = left & ~best.rows
        return rules

    def _likeliest(self, rows: Array) -> list[Condition]:
        sets, n_items = self._records.baskets.sets, len(self._records.baskets.labels)
        of_items, kept = np.flatnonzero(self._items >= 0), self._items < 0
        most = max(_WORDS * 64 // max(len(rows), 1) - int(kept.sum()), _FEWEST_ITEMS)
        if len(of_items) > most:
            masks = rows & self._has_it, rows
            both, a = (sets.take(own).item_counts(n_items)[self._items[of_items]] for own in masks)
            c, n = (int(own.sum()) for own in masks)
            gains = self._gains(np.append(both, c - both), np.append(a, n - a), c, n)
            of_items = of_items[np.argsort(-gains.reshape(2, -1).max(axis=0), kind="stable")[:most]]
        kept[of_items] = True
        return [self._conditions[at][0] for at in np.flatnonzero(kept)]

    def _gains(self, both: Array, a: Array, c: int, n: int) -> Array:
        """The log-likelihood gained by setting apart `a` of `n` rows, and `both` of `c` cases."""
        return evidence(both, a, np.full(len(a), c), n, a * (c / max(n, 1)), self._run).round(9)

    def _best(
        self, conditions: list[Condition], bits: Array, left: Array, depth: int, least_share: float
    ) -> _Tried | None:
        """A beam search. The best of so many tries must also be better than chance would give."""
        has_it, is_number = _packed(self._has_it), np.array([c.sign != "=" for c in conditions])
        n, c = int(_count(left)), int(_count(left & has_it))
        best, best_score, beam = None, log(1 / ALPHA), [_Tried(0, (), left)]

        def longer(parent: _Tried, at: int, gain: float) -> _Tried:
            """The second half of the positions are the conditions' opposites."""
            own, rows = conditions[at % len(bits)], bits[at % len(bits)]
            if at >= len(bits):
                own, rows = own._replace(sign="≠"), ~rows
            return _Tried(gain, (*parent.rule, own), parent.rows & rows)

        for size in range(1, depth + 1):
            found: list[_Tried] = []
            for parent in () if self._run.stop[0] else beam:
                inside = bits & parent.rows
                a, both = _count(inside), _count(np.bitwise_and(inside, has_it, out=inside))
                n_rows, n_with = _count(parent.rows), _count(parent.rows & has_it)
                a, both = np.append(a, n_rows - a), np.append(both, n_with - both)
                gains = self._gains(both, a, c, n) * (a < n_rows)
                gains[len(bits) :][is_number] = 0  # those have their opposites already
                leading = np.argsort(-gains, kind="stable")[:_BEAM].tolist()
                found += (longer(parent, at, gains[at]) for at in leading if gains[at])
                at = int(np.argmax(allowed := gains * (both >= least_share * a)))
                if (score := allowed[at] - size * self._cost) > best_score:
                    best, best_score = longer(parent, at, gains[at]), score
            distinct: dict[bytes, _Tried] = {}
            for tried in sorted(found, key=lambda tried: -tried.gain):
                distinct.setdefault(tried.rows.tobytes(), tried)
            beam = list(distinct.values())[:_BEAM]
        return best
