"""One pattern up close: its baskets, who bought it, and how it fares in each segment or month."""

from collections.abc import Sequence
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from fim_magics.analysis.asked import customer_numbers
from fim_magics.analysis.changes import usual_counts
from fim_magics.arrays import Array
from fim_magics.chance.judge import expectation_of
from fim_magics.chance.segments import NO_SEGMENT, is_testable, segments_or_months
from fim_magics.data.sets import Sets
from fim_magics.store.store import Store


class Breakdown(NamedTuple):
    """By segment: the baskets with the left side, those with both, and what chance would give."""

    names: Sequence[object]
    left: Array
    both: Array
    expected: Array
    # Whether the segment has baskets enough to judge by.
    is_tested: Array


def rows_with(store: Store, items: Sequence[int]) -> Array:
    if not len(items):
        return np.arange(store.mined.n_baskets)
    lists = sorted(map(store.baskets("This finding").holders.row, items), key=len)
    return reduce(partial(np.intersect1d, assume_unique=True), lists)


def customers_of(store: Store, items: Sequence[int]) -> tuple[int, int] | None:
    """The customers who bought these in one basket, and such baskets with no customer."""
    baskets = store.baskets("This finding")
    if baskets.attribute("customer") is None:
        return None
    buyers = store.derived.get("buyers", partial(customer_numbers, baskets))[
        rows_with(store, items)
    ]
    return len(np.unique(buyers[buyers >= 0])), int((buyers < 0).sum())


def breakdown(store: Store, left: Sequence[int], right: Sequence[int]) -> Breakdown | None:
    """None with no segments or dates. With no `left`, chance is what the other segments give."""
    if (segments := segments_or_months(store)) is None:
        return None
    model, shape = expectation_of(store), (len(segments.names), -1)
    n_bands, sizes = len(model.bands.n), store.baskets("This finding").sets.sizes
    cells = store.derived.get(
        "cells", lambda: segments.of_basket * n_bands + model.band_of(sizes())
    )

    def counts(items: Sequence[int]) -> Array:
        own = cells[rows_with(store, items)]
        return np.bincount(own, minlength=shape[0] * n_bands).reshape(shape)

    n = store.derived.get("cell sizes", lambda: counts(()))
    a, c, both = (
        counts(left) if len(left) else n,
        counts(right),
        counts([*left, *right]).sum(axis=1),
    )
    if len(left):
        expected = model.within(n, Sets.of_lists([left, right]), a, c)
    else:
        is_known = np.array([[name != NO_SEGMENT] for name in segments.names])
        totals, n_known = (
            np.where(is_known, 0, own) + (own * is_known).sum(axis=0) for own in (c, n)
        )
        expected = usual_counts(c, totals, n, n_known)
    a, c = a.sum(axis=1), c.sum(axis=1)
    is_tested = is_testable(both, a, c if len(left) else a, expected)
    return Breakdown(segments.names, a, both, expected, is_tested)
