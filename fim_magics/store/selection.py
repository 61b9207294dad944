"""The itemsets of a store that some options ask for, where filtering equals mining again."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from fim_magics.algorithms.kernels.lattice import closed_mask, maximal_mask
from fim_magics.algorithms.kernels.set_index import rows_of
from fim_magics.errors import MiningError
from fim_magics.options.declarations import (
    ALGORITHM,
    DECLARATIONS,
    DEFAULTS,
    SHAPING,
    Options,
    flag_of,
)
from fim_magics.options.thresholds import Support
from fim_magics.runtime.compile import Array
from fim_magics.runtime.run import Run
from fim_magics.search import search
from fim_magics.search.constraints import wanted
from fim_magics.store.attributes import customers_of, has_customers
from fim_magics.store.store import Store, SupportCache


def in_groups(*groups: str) -> tuple[str, ...]:
    return tuple(name for name, declared in DECLARATIONS.items() if declared.group in groups)


CONSTRAINTS = ("min_size", "max_size", "max_lhs", "max_rhs", "contains", "lhs", "rhs")
ITEMSET_OPTIONS = ("support", "top", "closed", "maximal", *CONSTRAINTS)
DATA_OPTIONS = ("exclude", *in_groups(SHAPING))
METHOD_OPTIONS = (*in_groups(ALGORITHM), "explain")


def differing(old: Options, new: Options, names: tuple[str, ...]) -> list[str]:
    return [name for name in names if not _same(getattr(old, name), getattr(new, name))]


def _same(old: Any, new: Any) -> bool:
    # A frame or an array has no plain equality.
    return old is new or (type(old) is type(new) and bool(old.__hash__) and bool(old == new))


def only(options: Options, names: tuple[str, ...] | list[str]) -> Options:
    """These options, with every other at its default."""
    return Options(**{name: getattr(options, name) for name in names})


def without(options: Options, *names: str) -> Options:
    return replace(options, **{name: DEFAULTS[name] for name in names})


@dataclass(frozen=True, eq=False)
class Selection:
    """`chosen` is a mask over the store's itemsets, or None for them all."""

    store: Store
    options: Options
    min_count: int
    chosen: Array | None = None

    @classmethod
    def of(cls, store: Store, options: Options, run: Run) -> "Selection":
        """The selection for options that meet no `obstacles`."""
        mined = store.mined
        if not differing(store.options, options, ITEMSET_OPTIONS):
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
        if (support and support.by_size) or differing(Options(), options, CONSTRAINTS):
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
        options = only(store.options, (*CONSTRAINTS, "cluster")).updated(
            {"support": min_count, kind: True, "limit": DEFAULTS["limit"]}
        )
        found = search(store.origin.data(f"Finding the {kind} itemsets"), options, run)
        rows = rows_of(store.index(run), store.sets, found.patterns.sets, run)
        mask[rows[(rows >= 0) & (rows < len(mask))]] = True
        return mask


def obstacles(store: Store, new: Options) -> list[str]:
    """The flags for whose sake the data must be mined again, rather than the store filtered."""
    old, mined = store.options, store.mined
    names = differing(old, new, DATA_OPTIONS + METHOD_OPTIONS)
    changed = differing(old, new, ITEMSET_OPTIONS)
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
        if name in CONSTRAINTS and not _narrows(store, name, new):
            names.append(name)
    return [flag_of(name) for name in dict.fromkeys(names)]


def _reaches_down_to(store: Store, support: Support) -> bool:
    n, old = store.mined.n_baskets, store.options.support or support
    return support.min_count(n) >= store.mined.min_count and all(
        support.count_for(size, n) >= old.count_for(size, n)
        for size, _ in ((1, None), *support.steps, *old.steps)
    )


def _narrows(store: Store, name: str, new: Options) -> bool:
    was, now = getattr(store.options, name), getattr(new, name)
    if name == "min_size":
        return bool(now >= was)
    if not was or not now:
        return not was
    if name.startswith("max_"):
        return bool(now <= was)
    before, after = (set(store.mined.labels.find(n, flag_of(name))) for n in (was, now))
    return after >= before if name == "contains" else after <= before


_LOSE_SUBSETS = {"closed", "maximal", "min_size", "contains", "lhs", "rhs"}
_LOSE_SUPERSETS = {"closed", "maximal", "max_size", "max_lhs", "max_rhs", "lhs", "rhs"}


def store_of(selection: Selection, run: Run) -> Store:
    """A store of just the selection's itemsets, as if its options had been mined."""
    store, options = selection.store, selection.options
    given, is_whole = set(options.given()), selection.chosen is None
    by_size = options.support is not None and options.support.by_size
    mined = replace(
        store.mined,
        patterns=store.mined.patterns if is_whole else store.mined.patterns.take(selection.rows),
        min_count=selection.min_count,
        has_subsets=store.mined.has_subsets
        and (is_whole or not (by_size or given & _LOSE_SUBSETS)),
        has_supersets=store.mined.has_supersets and not (by_size or given & _LOSE_SUPERSETS),
    )
    if options.support is None and not options.top:
        options = options.updated({"support": selection.min_count})
    customers = customers_of(store, selection.rows, run) if has_customers(store) else None
    return Store(
        mined, options, store.origin, SupportCache(mined.patterns), customers, lender=store
    )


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
    return Store(mined, options, loaded.origin, SupportCache(known), customers)
