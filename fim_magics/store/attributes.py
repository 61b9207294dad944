"""Aggregate an attribute of the baskets over itemsets: the distinct customers behind each."""

from typing import NamedTuple

import numpy as np

from fim_magics.arrays import Array
from fim_magics.compiler.intrinsics import atomic_load, fetch_add, lowest_bit, unsigned, wrapped
from fim_magics.compiler.kernels import kernel_of
from fim_magics.data.baskets import Baskets
from fim_magics.data.sets import Sets, transposed
from fim_magics.errors import MiningError
from fim_magics.reading.arrow_text import encoded, whole
from fim_magics.runtime.run import Run
from fim_magics.store.store import Store

_BLOCK_WORDS = 32


def has_customers(store: Store) -> bool:
    source = store.origin.source
    return store.customers is not None or (
        isinstance(source, Baskets) and source.is_given("customer")
    )


def require_customers(store: Store) -> None:
    if not has_customers(store):
        raise MiningError("The measure customers needs --customer COLUMN when the data is read.")


def customers_so_far(store: Store) -> Array:
    """The customers of each of a store's rows; -1 where they have not been counted."""
    counted = np.zeros(0, np.int64) if store.customers is None else store.customers
    return np.append(counted, np.full(store.sets.n - len(counted), -1))


def customers_of(store: Store, rows: Array, run: Run) -> Array:
    """The customers of some of a store's itemsets, each counted once and then remembered."""
    require_customers(store)
    store.customers = customers_so_far(store)
    uncounted = np.zeros(len(store.customers), bool)
    uncounted[rows] = store.customers[rows] < 0
    if uncounted.any():
        baskets = store.origin.data("The measure customers")
        assert isinstance(baskets, Baskets)
        itemsets = store.sets.take(uncounted)
        store.customers[uncounted] = customers_in(baskets, itemsets, run).distinct
    customers: Array = store.customers[rows]
    return customers


def customers_by_basket(baskets: Baskets, rows: Array) -> Array:
    """A number for each basket's customer. Each null is a new one."""
    values, distinct = encoded(whole(baskets.attribute("customer")).take(rows))
    return np.where(values < 0, len(distinct) + np.arange(len(values)), values).astype(np.int64)


class Holders(NamedTuple):
    """For each itemset: its customers, and the sum of the squares of each one's baskets with it."""

    distinct: Array
    squares: Array


def customers_in(baskets: Baskets, itemsets: Sets, run: Run, rows: Array | None = None) -> Holders:
    """Who holds each itemset, in all the baskets or in some `rows` of them.

    An itemset is sought only in the baskets of its rarest item, taken customer by customer.
    """
    run.progress.report("Counting customers")
    rows = np.arange(len(baskets)) if rows is None else rows
    values = customers_by_basket(baskets, rows)
    run.require(16 * len(baskets.sets.items) + 3 * itemsets.nbytes, "the itemsets' baskets")
    used = np.flatnonzero(itemsets.item_counts(len(baskets.labels)))
    item_counts = baskets.item_counts[used]
    by_rarity = np.argsort(item_counts)
    new_ids = np.full(len(baskets.labels), -1, np.int32)
    new_ids[used[by_rarity]] = np.arange(len(used))

    by_value = run.call(np.argsort, values)
    value_of = values[by_value]
    contents = baskets.sets.take(rows[by_value]).recoded(new_ids)
    itemsets = itemsets.recoded(new_ids)
    rarest = np.minimum.reduceat(itemsets.items, itemsets.offsets[:-1])
    holders = run.call(transposed, contents, len(used))
    groups = transposed(Sets.of_rows(rarest[:, None]), len(used))

    # For each itemset: its customers so far, the last of them, their baskets, and the squares.
    seen = np.zeros((itemsets.n, 4), np.int64)
    seen[:, 1] = -1
    next_item = np.zeros(1, np.int64)

    def work(_: int) -> None:
        bits = run.zeros((len(used) + 1, _BLOCK_WORDS), np.int64, "the itemsets' baskets")
        _count(contents, value_of, holders, itemsets, groups, next_item, bits, seen, run.stop)

    run.map(work, range(run.jobs))
    return Holders(seen[:, 0], seen[:, 3])


@kernel_of(
    lambda contents, _, __, sets, *___: (
        len(contents.items) * (8 + sets.n // 64) + 32 * len(sets.items)
    )
)
def _count(
    contents: Sets,
    value_of: Array,
    holders: Sets,
    itemsets: Sets,
    groups: Sets,
    next_item: Array,
    bits: Array,
    seen: Array,
    stop: Array,
) -> None:
    common = len(bits) - 1
    while True:
        rarest = fetch_add(next_item, 1)
        if rarest >= len(bits) - 1:
            return
        if groups.offsets[rarest] == groups.offsets[rarest + 1]:
            continue
        last = holders.offsets[rarest + 1]
        for first in range(holders.offsets[rarest], last, 64 * _BLOCK_WORDS):
            n_held = min(64 * _BLOCK_WORDS, last - first)
            n_words = (n_held + 63) >> 6
            for held in range(n_held):
                basket = holders.items[unsigned(first + held)]
                for at in range(contents.offsets[basket], contents.offsets[basket + 1]):
                    item = unsigned(contents.items[unsigned(at)])
                    bits[item, unsigned(held >> 6)] |= wrapped(1 << (held & 63))

            for member in range(groups.offsets[rarest], groups.offsets[rarest + 1]):
                if atomic_load(stop):
                    return
                row = groups.items[unsigned(member)]
                for word in range(n_words):
                    bits[common, word] = bits[unsigned(rarest), word]
                for at in range(itemsets.offsets[row], itemsets.offsets[row + 1]):
                    for word in range(n_words):
                        bits[common, word] &= bits[unsigned(itemsets.items[unsigned(at)]), word]
                total, latest, held_by_last = seen[row, 0], seen[row, 1], seen[row, 2]
                squares = seen[row, 3]
                for word in range(n_words):
                    left = bits[common, word]
                    while left:
                        basket = holders.items[unsigned(first + 64 * word + lowest_bit(left))]
                        total += value_of[unsigned(basket)] != latest
                        held_by_last = held_by_last * (value_of[unsigned(basket)] == latest) + 1
                        squares += 2 * held_by_last - 1
                        latest = value_of[unsigned(basket)]
                        left &= wrapped(left - 1)
                seen[row, 0], seen[row, 1], seen[row, 2] = total, latest, held_by_last
                seen[row, 3] = squares

            for held in range(n_held):
                basket = holders.items[unsigned(first + held)]
                for at in range(contents.offsets[basket], contents.offsets[basket + 1]):
                    bits[unsigned(contents.items[unsigned(at)]), unsigned(held >> 6)] = 0
