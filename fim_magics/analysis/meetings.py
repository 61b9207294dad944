"""Add up how often items meet in customers' histories, and tell if two were on sale at once."""

from typing import NamedTuple

import numpy as np

from fim_magics.arrays import Array
from fim_magics.compiler.intrinsics import atomic_load, unsigned
from fim_magics.compiler.kernels import kernel_of
from fim_magics.data.bands import items_by_band
from fim_magics.data.sets import Sets, transposed
from fim_magics.runtime.run import Run, map_if_large

_PAIRS_AT_ONCE = 1 << 18
# Below this overlap, one item took the other's place on the shelf, or has another season.
LEAST_OVERLAP = 0.5


class Entries(NamedTuple):
    """A list of items with amounts. Each entry meets those from its `start` up to its `end`.

    A meeting adds the two amounts times the first entry's rate, and at most the smaller amount.
    """

    items: Array
    amounts: Array
    rates: Array
    starts: Array
    ends: Array


def meetings(entries: Entries, n_items: int, least: float, run: Run) -> tuple[Array, Array]:
    """The pairs of items whose meetings add up to `least` or more, as rows; and those sums."""
    holders = transposed(Sets.of_rows(entries.items[:, None]), n_items)

    def work(first: int) -> list[tuple[Array, Array]]:
        parts, sums, met = [], np.zeros(n_items), np.zeros(n_items + 1, np.int64)
        while first < n_items and not run.stop[0]:
            room = min(n_items**2, _PAIRS_AT_ONCE) + n_items
            pairs = run.empty((room, 2), np.int32, "the pairs of items")
            totals = run.empty(room, float, "the pairs of items")
            span = np.array([first, run.jobs])
            first, n = _add_up(entries, holders, span, least, sums, met, pairs, totals, run.stop)
            parts.append((pairs[:n], totals[:n]))
        return parts

    found = [
        part for own in map_if_large(work, range(run.jobs), _steps(entries), run) for part in own
    ]
    pairs, totals = zip((np.zeros((0, 2), np.int32), np.zeros(0)), *found, strict=True)
    return np.concatenate(pairs), np.concatenate(totals)


def _steps(entries: Entries, *_: object) -> int:
    return 2 * int((entries.ends - entries.starts).sum()) + len(entries.items)


@kernel_of(_steps)
def _add_up(
    entries: Entries, holders: Sets, span: Array, least: float, sums: Array, met: Array,
    pairs: Array, totals: Array, stop: Array,
) -> tuple[int, int]:  # fmt: skip
    """Go through the items from `span[0]` in steps of `span[1]`, while there is room for more."""
    item, n_found = span[0], 0
    while item < len(sums) and n_found + len(sums) <= len(totals) and not atomic_load(stop):
        first, last = holders.offsets[item], holders.offsets[item + 1]
        n_meetings = n_met = 0
        for at in range(first, last):
            n_meetings += entries.ends[holders.items[at]] - entries.starts[holders.items[at]]
        # After many meetings, it is quicker to look at every item than to list those that were met.
        lists_met = n_meetings < len(sums)
        for at in range(first, last):
            entry = unsigned(holders.items[at])
            amount, rate = entries.amounts[entry], entries.rates[entry]
            for later in range(entries.starts[entry], entries.ends[entry] if rate > 0 else 0):
                other, its = entries.items[unsigned(later)], entries.amounts[unsigned(later)]
                if lists_met:
                    met[unsigned(n_met)] = other
                    n_met += sums[unsigned(other)] == 0
                sums[unsigned(other)] += min(rate * amount * its, amount, its)
        for at in range(n_met if lists_met else len(sums)):
            partner = met[at] if lists_met else at
            if sums[partner] >= least:
                pairs[n_found, 0], pairs[n_found, 1], totals[n_found] = item, partner, sums[partner]
                n_found += 1
            sums[partner] = 0.0
        item += span[1]
    return item, n_found


def overlap(sets: Sets, periods: Array, pairs: Array, n_items: int, run: Run) -> Array:
    """For each pair: 1 if its items sell in the same periods, and 0 if in none of the same.

    It is how often they would meet by chance within the periods, over that with no regard to them.
    """
    used, places = np.unique(pairs, return_inverse=True)
    new_ids = np.full(n_items, -1)
    new_ids[used] = np.arange(len(used))
    sizes = np.bincount(periods)
    run.require(8 * len(sizes) * (len(used) + 3 * len(pairs)), "the items' counts by period")
    counts = items_by_band(sets.recoded(new_ids), len(used), bands=periods).astype(float)
    one, other = counts[places.reshape(-1, 2).T]
    within = (one * other) @ (1 / np.maximum(sizes, 1))
    return np.asarray(within * sets.n / np.maximum(one.sum(axis=1) * other.sum(axis=1), 1))
