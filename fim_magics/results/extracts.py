"""Stores cut from other stores: what `save` writes, and a loaded result less some items."""

from dataclasses import replace

import numpy as np

from fim_magics.options.declarations import Options
from fim_magics.results.customers import customers_of, has_customers
from fim_magics.results.store import Known, Store
from fim_magics.results.view import DATA_OPTIONS, View
from fim_magics.runtime.run import Run

_LOSE_SUBSETS = {"closed", "maximal", "min_size", "contains", "lhs", "rhs"}
_LOSE_SUPERSETS = {"closed", "maximal", "max_size", "max_lhs", "max_rhs", "lhs", "rhs"}


def store_of(view: View, run: Run) -> Store:
    """A store of just the view's itemsets, as if its options had been mined."""
    store, options = view.store, view.options
    given, is_whole = set(options.given()), view.chosen is None
    by_size = options.support is not None and options.support.by_size
    mined = replace(
        store.mined,
        patterns=store.mined.patterns if is_whole else store.mined.patterns.take(view.rows),
        min_count=view.min_count,
        has_subsets=store.mined.has_subsets
        and (is_whole or not (by_size or given & _LOSE_SUBSETS)),
        has_supersets=store.mined.has_supersets and not (by_size or given & _LOSE_SUPERSETS),
    )
    if options.support is None and not options.top:
        options = options.updated({"support": view.min_count})
    customers = customers_of(store, view.rows, run) if has_customers(store) else None
    return Store(mined, options, store.origin, Known(mined.patterns), customers, lender=store)


def excluding(loaded: Store, options: Options) -> Store:
    """A loaded store less the items that the options exclude, where that equals mining again."""
    old, mined = loaded.options, loaded.mined
    reshaped = loaded.origin.ancestors is not None or set(old.given()) & set(DATA_OPTIONS[1:])
    before, after = ({str(name) for name in o.exclude} for o in (old, options))
    if reshaped or old.closed or old.maximal or old.top or not mined.exact or not before < after:
        return loaded
    gone = mined.labels.mask([n for n in options.exclude if str(n) not in before], "--exclude")
    kept = loaded.sets.hits(gone) == 0
    new_ids = np.where(gone, -1, np.cumsum(~gone) - 1)
    known = loaded.known.patterns.take(kept)
    known = known._replace(sets=known.sets.recoded(new_ids))
    kept = kept[: mined.patterns.n]
    mined = replace(
        mined,
        patterns=known.take(np.arange(kept.sum())),
        labels=mined.labels.excluding(gone),
        item_counts=mined.item_counts[~gone],
    )
    customers = None if loaded.customers is None else loaded.customers[kept]
    options = replace(old, exclude=options.exclude)
    return Store(mined, options, loaded.origin, Known(known), customers)
