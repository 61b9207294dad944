"""Rules within the segments of `--by`: their counts, and a test of whether their ties differ."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from fim_magics.algorithms.kernels.counting import SetCounter
from fim_magics.arrays import Array
from fim_magics.chance.expectation import Expectation
from fim_magics.chance.judge import cells, items_compete
from fim_magics.data.bands import items_by_band
from fim_magics.data.baskets import Baskets
from fim_magics.data.sets import RuleRows, Sets, grouped
from fim_magics.errors import MiningError
from fim_magics.reading.arrow_text import encoded, whole
from fim_magics.reading.attributes import periods_of
from fim_magics.reading.dates import WEEKDAYS
from fim_magics.runtime.run import Run
from fim_magics.store.attributes import customers_in
from fim_magics.store.store import Store

NO_SEGMENT = "(none)"
_MOST_SEGMENTS = 1000
# A segment is tested if so many baskets hold the rule or would by chance, and so many each side.
_FEWEST_WITH_BOTH, _FEWEST_WITH_A_SIDE = 5, 10
_WHAT = "the counts in each segment"


class Segments(NamedTuple):
    """Their names in order, and each basket's segment."""

    names: list[object]
    of_basket: Array

    @classmethod
    def of(cls, column: pa.ChunkedArray, most: int | None = _MOST_SEGMENTS) -> "Segments":
        codes, words = encoded(whole(column))
        if most and len(words) > most:
            raise MiningError(
                f"--by makes {len(words):,} segments, and the limit is {most:,}. Name a "
                "column with fewer values, or a period such as Date:month."
            )
        names = words.to_pylist()
        order = sorted(range(len(names)), key=lambda at: _place(names[at]))
        numbers = np.append(np.argsort(order), len(names)).astype(np.int64)[codes]
        return cls([names[at] for at in order] + [NO_SEGMENT] * bool(column.null_count), numbers)

    @property
    def sizes(self) -> Array:
        return np.bincount(self.of_basket, minlength=len(self.names))


def _place(name: object) -> tuple[int, object]:
    if name in WEEKDAYS:
        return 0, WEEKDAYS.index(name)
    return (1, int(name)) if isinstance(name, str) and name.isdecimal() else (2, name)


def has_segments(store: Store) -> bool:
    source = store.origin.source
    return isinstance(source, Baskets) and source.attribute("by") is not None


def segments_of(store: Store, purpose: str) -> Segments:
    if store.origin.recipe.options.by is None and not has_segments(store):
        raise MiningError(f"{purpose} needs --by COLUMN when the data is read.")
    column = store.baskets(purpose).attribute("by")
    if column is None:
        raise MiningError(f"{purpose} needs the column of --by, and these baskets lack it.")
    return store.derived.get("segments", lambda: Segments.of(column))


def segments_or_months(store: Store) -> Segments | None:
    """The segments of `--by`; or else the months, if the baskets have dates."""
    source = store.origin.source
    if has_segments(store):
        return segments_of(store, "--by")
    if not isinstance(source, Baskets) or (dates := source.attribute("date")) is None:
        return None

    def months() -> Segments:
        return Segments.of(pa.chunked_array([periods_of(whole(dates), "month")]), most=None)

    return store.derived.get("months", months)


class SegmentCounts:
    """Counts some rules' sets in one segment after another."""

    def __init__(self, store: Store, rules: RuleRows, purpose: str, run: Run) -> None:
        self.segments, self._baskets = segments_of(store, purpose), store.baskets(purpose)
        self._store, self._run, self._both = store, run, store.counts[rules.whole]
        rows, places = np.unique(np.concatenate(rules), return_inverse=True)
        self._sets, self._rules = store.sets.take(rows), RuleRows(*places.reshape(3, -1))
        self._counter = SetCounter(self._sets, len(store.mined.labels), run)

    def _each(self) -> Iterator[tuple[int, Array, Sets]]:
        """Each segment's number, its rows and its baskets."""
        for segment, rows in grouped(self.segments.of_basket):
            self._run.progress.report("Counting in segments", segment / len(self.segments.names))
            yield segment, rows, self._baskets.sets.take(rows)

    def tables(self) -> Array:
        """The baskets with both sides, the antecedent and the consequent, by rule and segment."""
        counts = self._run.zeros((3, self._rules.n, len(self.segments.names)), float, _WHAT)
        for segment, _, baskets in self._each():
            counts[:, :, segment] = self._counter.count([baskets])[np.array(self._rules)]
        return counts

    def if_independent(self) -> Array:
        """The baskets with both sides, if they were independent within each segment."""
        total = np.zeros(self._rules.n)
        for _, _, baskets in self._each():
            counts = self._counter.count([baskets])
            total += counts[self._rules.antecedent] / baskets.n * counts[self._rules.consequent]
        return total

    def p_values(self) -> Array:
        """Woolf's test of equal odds ratios. NaN where fewer than two segments take part."""
        from scipy.special import chdtrc

        n_tested, weights, sums, squares = np.zeros((4, self._rules.n))
        usual = self._repetition(np.arange(self._rules.n), None, self._both, 1)
        for _, rows, baskets in self._each():
            tested, both, ties, variances = self._ties(baskets)
            own = 1 / (variances * self._repetition(tested, rows, both, usual[tested]))
            n_tested[tested] += 1
            weights[tested] += own
            sums[tested] += own * ties
            squares[tested] += own * ties**2
        spread = np.maximum(squares - sums**2 / np.maximum(weights, 1e-300), 0)
        return np.where(n_tested > 1, chdtrc(np.maximum(n_tested - 1, 1), spread), np.nan)

    def _ties(self, baskets: Sets) -> tuple[Array, Array, Array, Array]:
        """The rules that take part: their counts, log odds ratios less chance's, and variances."""
        items = items_by_band(baskets, len(self._store.mined.labels))
        model = Expectation(baskets.size_counts(), items, items_compete(self._store))
        counts = self._counter.count_by_band([baskets], items.shape[1])
        both, a, c = counts.sum(axis=1)[np.array(self._rules)]
        rules = np.flatnonzero(is_testable(both, a, c, np.inf))
        _, left, right = self._rules.take(rules)
        sides = model.sides(self._sets, counts, self._run)
        expected = model.expected(sides, left, right, self._run)
        is_enough = is_testable(both[rules], a[rules], c[rules], expected)
        rules, expected = rules[is_enough], expected[is_enough]
        seen, chance = (
            np.array(cells(joint, a[rules], c[rules], baskets.n)) + 0.5
            for joint in (both[rules], expected)
        )
        joint, left, right, neither = np.log(seen / chance)
        return rules, both[rules], joint + neither - (left + right), (1 / seen).sum(axis=0)

    def _repetition(self, rules: Array, rows: Array | None, both: Array, usual: Any) -> Array:
        """Σk² / Σk: k baskets of one customer's are less evidence than those of k customers.

        Where no basket holds a rule, it is `usual`.
        """
        if self._baskets.attribute("customer") is None or not len(rules):
            return np.ones(len(rules))
        wholes, places = np.unique(self._rules.whole[rules], return_inverse=True)
        squares = customers_in(self._baskets, self._sets.take(wholes), self._run, rows).squares
        return np.where(both > 0, squares[places] / np.maximum(both, 1), usual)


def is_testable(both: Array, a: Array, c: Array, expected: Array | float) -> Array:
    has_sides = np.minimum(a, c) >= _FEWEST_WITH_A_SIDE
    return np.asarray(has_sides & (np.maximum(both, expected) >= _FEWEST_WITH_BOTH))


def q_values(p_values: Array) -> Array:
    """Benjamini and Hochberg's. A NaN is no test, and stays.

    >>> q_values(np.array([0.01, 0.04, np.nan, 0.03])).tolist()
    [0.03, 0.04, nan, 0.04]
    """
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    scaled = p_values[order] * len(order) / np.arange(1, len(order) + 1)
    q = np.full(len(p_values), np.nan)
    q[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return q
