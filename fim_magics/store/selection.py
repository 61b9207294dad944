"""The itemsets of a store that some options ask for, where filtering equals mining again."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fim_magics.algorithms.kernels.lattice import closed_mask, maximal_mask
from fim_magics.arrays import Array
from fim_magics.errors import MiningError
from fim_magics.options.declarations import DECLARATIONS, DEFAULTS, Options, Stage, flag_of
from fim_magics.options.thresholds import Support
from fim_magics.runtime.run import Run
from fim_magics.search.constraints import wanted
from fim_magics.store.attributes import customers_so_far
from fim_magics.store.bands import bands_so_far
from fim_magics.store.growth import search_again
from fim_magics.store.store import BandCounts, Store, SupportCache
from fim_magics.transform.recipe import ORDER
from fim_magics.transform.reshaping import Exclude

_BEFORE_EXCLUDING = ORDER[: ORDER.index(Exclude) + 1]


@dataclass(frozen=True, eq=False)
class Selection:
    """The itemsets of a store that pass `options`. `chosen` masks them; None stands for all."""

    store: Store
    options: Options
    min_count: int
    chosen: Array | None = None

    @classmethod
    def whole(cls, store: Store) -> "Selection":
        return cls(store, store.options, store.mined.min_count)

    @classmethod
    def of(cls, store: Store, options: Options, run: Run) -> "Selection":
        """The selection for options that meet no `obstacles`."""
        mined = store.mined
        if not options.differing(store.options, Stage.ITEMSETS):
            return cls(store, options, mined.min_count)
        assert options.support is not None
        selection = cls(store, options, options.support.min_count(mined.n_baskets))
        chosen = selection.matching(options, run)
        return selection if chosen.all() else replace(selection, chosen=chosen)

    @cached_property
    def rows(self) -> Array:
        if self.chosen is None:
            return np.arange(self.store.mined.patterns.n)
        return np.flatnonzero(self.chosen)

    def matching(self, options: Options, run: Run) -> Array:
        """Which of the store's itemsets pass the options; all but `top`, which ranks them."""
        mined = self.store.mined
        support = options.support
        min_count = max(self.min_count, support.min_count(mined.n_baskets) if support else 0)
        mask: Array = mined.patterns.counts >= min_count
        if (support and support.by_size) or options.given(Stage.CONSTRAIN):
            mask &= wanted(mined.patterns, mined.labels, mined.n_baskets, options)
        if options.closed or options.maximal:
            mask &= self._unextended("closed" if options.closed else "maximal", min_count, run)
        return mask

    def holding(self, items: Array) -> Array:
        """Which of the store's itemsets hold an item of this mask."""
        return self.store.mined.patterns.sets.hits(items) > 0

    def _unextended(self, kind: str, min_count: int, run: Run) -> Array:
        """The closed or the maximal itemsets, judged on the data."""
        store, mined = self.store, self.store.mined
        if kind == "maximal" and self.options.support and self.options.support.by_size:
            raise MiningError(
                f"maximal needs one support for all sizes, not {self.options.support}."
            )
        if kind == "closed":
            all_are = store.options.closed or store.options.maximal
        else:
            all_are = store.options.maximal and min_count == mined.min_count
        if all_are:
            return np.ones(mined.patterns.n, bool)
        mask = np.zeros(mined.patterns.n, bool)
        if mined.has_supersets:
            frequent = mined.patterns.counts >= min_count
            judge = closed_mask if kind == "closed" else maximal_mask
            mask[frequent] = judge(mined.patterns.take(frequent), len(mined.labels), run)
            return mask
        options = store.options.only(Stage.CONSTRAIN).updated({"support": min_count, kind: True})
        found = search_again(store, options, run, f"Finding the {kind} itemsets")
        rows = store.rows_of(found.patterns.sets, run)
        mask[rows[(rows >= 0) & (rows < len(mask))]] = True
        return mask


def obstacles(store: Store, new: Options) -> list[str]:
    """The flags for whose sake the data must be mined again, rather than the store filtered."""
    old, mined = store.options, store.mined
    names = new.differing(old, Stage.SHAPE | Stage.METHOD)
    changed = new.differing(old, Stage.ITEMSETS)
    if names or not changed:
        return [flag_of(name) for name in names]
    # A sample and a trace both depend on what was asked for, as do an automatic support and `top`.
    if not mined.exact or new.explain or new.support is None or new.top:
        return [flag_of(name) for name in changed]
    if not _reaches_down_to(store, new.support):
        names.append("support")
    if old.maximal and (old.top or new.support.min_count(mined.n_baskets) != mined.min_count):
        names.append("support")
    for name in changed:
        if name in ("closed", "maximal") and (getattr(old, name) or not mined.has_supersets):
            names.append(name)
        if Stage.CONSTRAIN in DECLARATIONS[name].stage and not narrows(store, name, old, new):
            names.append(name)
    return [flag_of(name) for name in dict.fromkeys(names)]


def _reaches_down_to(store: Store, support: Support) -> bool:
    n, old = store.mined.n_baskets, store.options.support or support
    return support.min_count(n) >= store.mined.min_count and all(
        support.count_for(size, n) >= old.count_for(size, n)
        for size, _ in ((1, None), *support.steps, *old.steps)
    )


def narrows(store: Store, name: str, old: Options, new: Options) -> bool:
    """Whether an option's new value is sure to give only patterns that its old value gives."""
    declared, was, now = DECLARATIONS[name], getattr(old, name), getattr(new, name)
    if was == DEFAULTS[name] or now == DEFAULTS[name] or declared.narrows is None:
        return bool(was == DEFAULTS[name])
    if declared.names_items:
        was, now = (set(store.mined.labels.find(names, flag_of(name))) for names in (was, now))
    return declared.narrows(now, was)


def store_of(selection: Selection) -> Store:
    """A store as if the selection's options had been mined, with the counts that its rules need."""
    store, options, rows = selection.store, selection.options, selection.rows
    is_whole = selection.chosen is None
    mined = replace(
        store.mined,
        patterns=store.mined.patterns if is_whole else store.mined.patterns.take(rows),
        min_count=selection.min_count,
        has_subsets=store.mined.has_subsets and (is_whole or options.keeps("subsets")),
        has_supersets=store.mined.has_supersets and options.keeps("supersets"),
    )
    if options.support is None and not options.top:
        options = options.updated({"support": selection.min_count})
    known = SupportCache(mined.patterns)
    if not mined.has_subsets:
        unused = mined.patterns.sets.item_counts(len(mined.labels)) == 0
        may_be_side = (store.counts >= selection.min_count) & (store.sets.hits(unused) == 0)
        may_be_side &= store.sets.sizes() < mined.patterns.sets.sizes().max(initial=0)
        may_be_side[rows] = False
        rows = np.concatenate([rows, np.flatnonzero(may_be_side)])
        known = SupportCache(store.known.patterns.take(rows), store.has_subsets)
    customers = None if store.customers is None else customers_so_far(store)[rows]
    places, counts = bands_so_far(store)
    return Store(mined, options, store.origin, known, customers, BandCounts(places[rows], counts))


def excluding(loaded: Store, options: Options) -> Store:
    """A loaded store less the items that the options exclude, where that equals mining again."""
    old, mined = loaded.options, loaded.mined
    recipe = loaded.origin.recipe
    # Any later operation would have worked on other baskets.
    reshaped = any(not isinstance(done, _BEFORE_EXCLUDING) for done in recipe.operations)
    before, after = ({str(name) for name in o.exclude} for o in (old, options))
    if (
        options.best
        or reshaped
        or old.closed
        or old.maximal
        or old.top
        or not mined.exact
        or not before < after
    ):
        return loaded
    gone = mined.labels.mask([n for n in options.exclude if str(n) not in before], "--exclude")
    kept = loaded.sets.hits(gone) == 0
    new_ids = np.where(gone, -1, np.cumsum(~gone) - 1)
    known = loaded.known.patterns.take(kept)
    known = known._replace(sets=known.sets.recoded(new_ids))
    n_itemsets = kept[: mined.patterns.n].sum()
    mined = replace(
        mined,
        patterns=known.take(np.arange(n_itemsets)),
        labels=mined.labels.excluding(gone),
        item_counts=mined.item_counts[~gone],
        size_counts=None,  # the baskets' sizes without those items are not known
        item_bands=None,
        item_values=None if mined.item_values is None else mined.item_values[~gone],
    )
    customers = (
        None if loaded.customers is None else loaded.customers[kept[: len(loaded.customers)]]
    )
    options = replace(old, exclude=options.exclude)
    removal = Exclude(
        tuple(sorted(after - before)), loaded.mined.labels.subset(np.flatnonzero(gone))
    )
    origin = replace(
        loaded.origin, recipe=replace(recipe, operations=(*recipe.operations, removal))
    )
    return Store(mined, options, origin, SupportCache(known), customers)
