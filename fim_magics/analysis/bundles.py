"""Bundles: three items or more, each of which stands out given the rest.

Each of the surest pairs grows by one item at a time, among those that stand out with something.
"""

from collections import defaultdict
from collections.abc import Iterable
from itertools import compress
from typing import NamedTuple

import numpy as np

from fim_magics.algorithms.task import related
from fim_magics.analysis.asked import (
    are_related,
    label_places,
    real_items,
)
from fim_magics.analysis.band_bits import BandBits
from fim_magics.analysis.highlights import FEWEST_CUSTOMERS, Pairs, outstanding_pairs
from fim_magics.arrays import Array
from fim_magics.chance.judge import LEAST_COUNT, evidence, expectation_of, standing_out
from fim_magics.data.named import NamedItems
from fim_magics.data.sets import Sets
from fim_magics.options.declarations import Options
from fim_magics.runtime.run import Run
from fim_magics.store.attributes import customers_in
from fim_magics.store.store import Store

LARGEST = 20
_SEEDS, _SEEDS_AN_ITEM = 300, 3
# About so many larger sets are tried at each size, and at least a few for each growing set.
_TRIED, _FEWEST_TRIED = 1000, 4

Members = tuple[int, ...]


class Bundle(NamedTuple):
    """`expected` and `evidence` are those of its `weakest` member."""

    items: Members
    n_baskets: int
    expected: float
    evidence: float
    weakest: int
    customers: int | None = None


def bundles(store: Store, options: Options, run: Run) -> list[Bundle]:
    """The surest first. At most half of a bundle's items are in earlier ones."""
    store.baskets("bundles()")
    labels, values = store.mined.labels, store.item_values
    # A set that holds what was asked for grows from a pair that holds some of it.
    masks = (own for own in NamedItems.of(labels, options)[:3] if own.any())
    start = min(masks, key=np.count_nonzero)
    name = f"bundles of {np.flatnonzero(start).tolist() if not start.all() else 'all'}"
    found = store.derived.get(name, lambda: _grown(store, start, run))
    asked = NamedItems.of(labels, options).are_asked_for(Sets.of_lists(own.items for own in found))
    least = options.support.min_count(store.mined.n_baskets) if options.support else 0

    def worth(own: Bundle) -> float:
        if values is not None:
            return float(values[list(own.items)].sum() * (own.n_baskets - own.expected))
        return own.evidence * (own.customers or own.n_baskets) / own.n_baskets

    def is_seen(item: int) -> bool:
        return item in seen or any(related(labels.ancestors, item, other) for other in seen)

    chosen, seen = [], set[int]()
    for own in sorted(compress(found, asked), key=worth, reverse=True):
        fits = own.n_baskets >= least and len(own.items) <= (options.max_size or LARGEST)
        if fits and 2 * sum(map(is_seen, own.items)) <= len(own.items):
            chosen.append(own)
            seen.update(own.items)
    return chosen


def _grown(store: Store, start: Array, run: Run) -> list[Bundle]:
    pairs, labels = outstanding_pairs(store, run), store.mined.labels
    pairs = pairs.take(np.logical_and(*real_items(labels)[pairs.items.T]))
    if len(pairs.counts) < 2:
        return []
    grower = store.derived.get("bundle grower", lambda: _Grower(store, pairs, run))
    growing, found, replaced = grower.seeds(start), dict[Members, Bundle](), set[Members]()
    while growing and len(growing[0]) < LARGEST:
        run.progress.report(f"Looking for bundles of {len(growing[0]) + 1}")
        most = min(max(_TRIED // len(growing) // (len(growing[0]) - 1), _FEWEST_TRIED), LARGEST)
        options = {members: grower.extensions(members, most) for members in growing}
        judged, grown = grower.judged({own for sets in options.values() for own in sets}, run), {}
        for members, sets in options.items():
            # A set gives way to a larger one that keeps half of its baskets.
            least = found[members].n_baskets / 2 if members in found else 0
            larger = [judged[own] for own in sets if own in judged]
            if larger := [own for own in larger if own.n_baskets >= least]:
                best = max(larger, key=lambda own: own.evidence)
                grown[best.items] = best
        for members, own in grown.items():
            rests = filter(found.__contains__, _rests(members))
            replaced.update(rest for rest in rests if 2 * own.n_baskets >= found[rest].n_baskets)
        found |= grown
        growing = list(grown)
    kept = [own for members, own in found.items() if members not in replaced]
    return _with_customers(store, kept, run)


def _rests(members: Members) -> list[Members]:
    return [members[:at] + members[at + 1 :] for at in range(len(members))]


def _with_customers(store: Store, found: list[Bundle], run: Run) -> list[Bundle]:
    baskets = store.baskets("bundles()")
    if not found or baskets.attribute("customer") is None:
        return found
    counts = customers_in(baskets, Sets.of_lists(own.items for own in found), run).distinct.tolist()
    counted = (own._replace(customers=n) for own, n in zip(found, counts, strict=True))
    return [own for own in counted if (own.customers or 0) >= FEWEST_CUSTOMERS]


class _Grower:
    """The pairs that stand out, as links between items."""

    def __init__(self, store: Store, pairs: Pairs, run: Run) -> None:
        self._store, labels = store, store.mined.labels
        (a, c), n = store.mined.item_counts[pairs.items.T], store.mined.n_baskets
        strengths = evidence(pairs.counts, a, c, n, pairs.expected, run)
        strengths *= pairs.customers / pairs.counts
        places = np.sort(label_places(labels, pairs.items.ravel()).reshape(-1, 2))
        order = np.lexsort((*places.T, -strengths))
        self._pairs = np.sort(pairs.items[order]).tolist()
        # For each item, its strongest partners.
        self._links: dict[int, dict[int, float]] = defaultdict(dict)
        for (one, other), strength in zip(self._pairs, strengths[order].tolist(), strict=True):
            for own, partner in ((one, other), (other, one)):
                if len(self._links[own]) < LARGEST + _FEWEST_TRIED:
                    self._links[own][partner] = strength
        linked_ids = labels.commonest_first(np.unique(pairs.items), store.mined.item_counts)
        self._commonest = linked_ids[: 2 * LARGEST].tolist()
        self._bits = BandBits(store.baskets("bundles()"))

    def seeds(self, start: Array) -> list[Members]:
        """The surest pairs; but only a few for each item, so that one large kit leaves room."""
        seeds, uses = list[Members](), defaultdict[int, int](int)
        for one, other in self._pairs:
            if (start[one] or start[other]) and min(uses[one], uses[other]) < _SEEDS_AN_ITEM:
                seeds.append((one, other))
                uses[one] += 1
                uses[other] += 1
        return seeds[:_SEEDS]

    def extensions(self, members: Members, most: int) -> list[Members]:
        """With each of the items that are most strongly linked to these, and then the commonest."""
        pulls = defaultdict[int, float](float)
        for member in members:
            for other, strength in self._links[member].items():
                pulls[other] += 0 if other in members else strength
        others = sorted(filter(pulls.__getitem__, pulls), key=pulls.__getitem__, reverse=True)
        if len(others) < most:
            others += [own for own in self._commonest if own not in pulls and own not in members]
        return [tuple(sorted((*members, other))) for other in others[:most]]

    def judged(self, candidates: Iterable[Members], run: Run) -> dict[Members, Bundle]:
        """Those of some sets of one size in which every member stands out."""
        store, sets = self._store, np.array(sorted(candidates), np.int32)
        if not len(sets):
            return {}
        size, labels, item_bands = sets.shape[1], store.mined.labels, store.item_bands
        assert item_bands is not None
        firsts, seconds = (sets[:, own].ravel() for own in np.triu_indices(size, 1))
        sets = sets[~are_related(labels, firsts, seconds).reshape(len(sets), -1).any(axis=1)]
        if not len(sets):
            return {}
        others = np.array(_rests(tuple(range(size))))
        rests, places = np.unique(sets[:, others].reshape(-1, size - 1), False, True, axis=0)
        of_rests, both = self._bits.count(rests, run), self._bits.count(sets, run).sum(axis=1)
        # Each rest is held against the member that it lacks.
        members, model = sets.ravel(), expectation_of(store)
        of_sides = np.concatenate([of_rests, item_bands[members]])
        sides = Sets.joined([Sets.of_rows(rests), Sets.of_rows(members[:, None])])
        left, right = places.ravel(), len(rests) + np.arange(len(members))
        expected = model.expected(model.sides(sides, of_sides, run), left, right, run)
        totals = of_sides.sum(axis=1)
        table = both.repeat(size), totals[left], totals[right], store.mined.n_baskets
        stands = standing_out(*table, expected, store.mined.item_counts, run).reshape(-1, size)
        found = evidence(*table, expected, run).reshape(-1, size)
        judged = {}
        for at in np.flatnonzero(stands.all(axis=1) & (both >= LEAST_COUNT)):
            own, weakest = tuple(sets[at].tolist()), int(found[at].argmin())
            measures = expected[at * size + weakest], found[at, weakest]
            judged[own] = Bundle(own, int(both[at]), *measures, own[weakest])
        return judged
