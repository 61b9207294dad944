"""Match baskets against the antecedents of rules, and offer the best consequents."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from fim_magics.algorithms.ordering import lexical_order, sorted_within
from fim_magics.baskets import Baskets
from fim_magics.errors import MiningError, brief
from fim_magics.labels import Labels
from fim_magics.results.order import by_label
from fim_magics.results.store import RuleRows, Store
from fim_magics.results.work import each
from fim_magics.runtime.compile import Array, kernel, step
from fim_magics.runtime.intrinsics import ix, peek
from fim_magics.runtime.run import Run
from fim_magics.sets import Sets, offsets_of

_HELD, _BARRED = 1, 2


class _Tree(NamedTuple):
    """A prefix tree of antecedents, rarest item first, with its nodes in preorder.

    An offer is one item of one rule's consequent, numbered from best to worst.
    """

    item: Array
    subtree_end: Array
    root_of: Array
    # The offers of the antecedent that ends at each node, best first.
    offers: Sets
    offered_item: Array


class Recommender:
    """An index over rules that come best first."""

    def __init__(self, store: Store, rules: RuleRows, run: Run) -> None:
        run.progress.report("Indexing the rules")
        run.require(96 * rules.n, "an index of the rules")
        labels, item_counts = store.mined.labels, store.mined.item_counts
        spellings = (labels.aliases, labels.texts, labels.objects)
        self.ids = {name: item for names in spellings for item, name in enumerate(names)}
        self._rules = rules
        self._implied = _implied(store.origin.ancestors, len(labels))
        self._denied = _denied(store, self.ids)

        consequents, old_ids = by_label(store.sets.take(rules.consequent), labels, run)
        self._rule_of = np.repeat(np.arange(rules.n), consequents.sizes())
        rows, antecedent_of = run.call(lambda: np.unique(rules.antecedent, return_inverse=True))
        by_rarity = np.argsort(item_counts).astype(np.int32)
        paths = sorted_within(store.sets.take(rows).recoded(np.argsort(by_rarity)))
        order = lexical_order(paths, run)
        paths = paths.take(order)

        item, subtree_end, open_nodes = np.empty((3, len(paths.items) + 1), np.int32)
        root_of, node_of = np.full(len(labels), -1, np.int32), np.empty(paths.n, np.int64)
        paths = Sets(paths.offsets, by_rarity[paths.items])
        n_nodes = _plant(paths, item, subtree_end, open_nodes, root_of, node_of)
        offer_nodes = node_of[np.argsort(order)][antecedent_of[self._rule_of]]
        offers = Sets(
            offsets_of(np.bincount(offer_nodes, minlength=n_nodes)),
            run.call(np.sort, offer_nodes << 32 | np.arange(len(offer_nodes))).astype(np.int32),
        )
        item, subtree_end = item[:n_nodes].copy(), subtree_end[:n_nodes].copy()
        self._tree = _Tree(item, subtree_end, root_of, offers, old_ids[consequents.items])
        self._n_offered = len(old_ids)

    def offers(self, baskets: Sets, k: int, run: Run) -> tuple[Array, Array, RuleRows]:
        """For every recommendation, in order: its basket's position, its item and its rule."""
        best = run.empty((baskets.n, min(k, self._n_offered + 1)), np.int32, "the recommendations")
        n_items = len(self._tree.root_of)

        def work(positions: Array) -> None:
            marks, held = np.zeros(n_items, np.uint8), np.empty(n_items, np.int32)
            _recommend(
                self._tree, self._implied, self._denied, baskets, positions, marks, held, best,
                run.stop,
            )  # fmt: skip

        run.progress.report("Recommending")
        jobs = min(run.jobs, baskets.n)
        shares = [np.arange(first, baskets.n, jobs) for first in range(jobs)]
        each(work, shares, (baskets.n - 1) * self._rules.n, run)
        offers = best[best >= 0]
        owners = np.nonzero(best >= 0)[0]
        return owners, self._tree.offered_item[offers], self._rules.take(self._rule_of[offers])


def _implied(ancestors: Array | None, n_items: int) -> Sets:
    """For each item, what a basket that holds it holds: itself and its ancestors."""
    columns = [np.arange(n_items)[:, None], *([] if ancestors is None else [ancestors])]
    implied = np.hstack(columns)
    return Sets.of_sizes((implied >= 0).sum(axis=1), implied[implied >= 0])


def _denied(store: Store, ids: Mapping[Any, int]) -> Array:
    """A row (`not X`, X) for each item that `absent` added."""
    counts = store.mined.item_counts
    pairs = [
        (item, ids[text[4:]])
        for item, text in enumerate(store.mined.labels.texts)
        if text.startswith("not ") and text[4:] in ids
        if counts[item] + counts[ids[text[4:]]] == store.mined.n_baskets
    ]
    return np.array(pairs, np.int32).reshape(-1, 2)


def baskets_of(items: object, ids: Mapping[Any, int], labels: Labels) -> tuple[Sets, Array | None]:
    """One basket, or many and the name of each. Among many, unknown items are passed over."""
    if isinstance(items, Baskets):
        new_ids = np.array([_id_of(label, ids) for label in items.labels.objects], np.int32)
        sets, sample = items.sets.recoded(new_ids), items.labels.objects
        names = np.arange(len(items)) if items.keys is None else np.asarray(items.keys)
    else:
        if hasattr(items, "columns"):
            raise MiningError("recommend() takes baskets, not a frame. Use read_baskets first.")
        keyed = list(items.items()) if hasattr(items, "items") else []
        members = [member for _, member in keyed] or _listed(items, ids)
        if all(_is_item(member, ids) for member in members):
            return Sets.of_lists([labels.find(members, "recommend()").tolist()]), None
        if any(_is_item(member, ids) for member in members):
            raise MiningError(
                f"recommend() takes a list of items or a list of baskets, not {brief(members)}."
            )
        members = [list(member) for member in members]
        sample = np.fromiter((label for member in members for label in member), object)
        found = np.array([_id_of(label, ids) for label in sample], np.int32)
        sets = Sets.of_sizes(np.array([len(m) for m in members]), np.arange(len(found)))
        sets = sets.recoded(found)
        names = np.fromiter((key for key, _ in keyed), object) if keyed else np.arange(len(members))
    if len(sample) and not len(sets.items):
        labels.find(sample[:1], "recommend()")  # none is known: say so, with near matches
    return sets, names


def _is_item(value: object, ids: Mapping[Any, int]) -> bool:
    is_collection = isinstance(value, Iterable) and not isinstance(value, str | bytes)
    return not is_collection or (isinstance(value, tuple | frozenset) and _id_of(value, ids) >= 0)


def _listed(items: Any, ids: Mapping[Any, int]) -> list[Any]:
    return [items] if _is_item(items, ids) else list(items)


def _id_of(label: object, ids: Mapping[Any, int]) -> int:
    try:
        return ids[label]
    except (KeyError, TypeError):
        return ids.get(str(label).strip(), -1)


@kernel
def _plant(
    paths: Sets, item: Array, subtree_end: Array, open_nodes: Array, root_of: Array, node_of: Array
) -> int:
    """Build the tree from distinct paths in lexical order. Returns the number of nodes."""
    n_nodes = depth = 0
    for path in range(len(node_of)):
        start = paths.offsets[path]
        size, shared = paths.offsets[path + 1] - start, 0
        while shared < min(depth, size) and item[open_nodes[shared]] == paths.items[start + shared]:
            shared += 1
        for depth in range(shared, size):
            item[n_nodes], open_nodes[depth] = paths.items[start + depth], n_nodes
            n_nodes += 1
        depth = size
        for level in range(depth):
            subtree_end[open_nodes[level]] = n_nodes
        root_of[paths.items[start]], node_of[path] = open_nodes[0], n_nodes - 1
    return n_nodes


@step
def _consider(tree: _Tree, node: int, marks: Array, best: Array, n_best: int) -> int:
    """Merge a node's offers into the best so far, one for each item. Returns how many there are."""
    for at in range(tree.offers.offsets[node], tree.offers.offsets[node + 1]):
        offer = tree.offers.items[ix(at)]
        if n_best == len(best) and offer > best[n_best - 1]:
            break
        item = tree.offered_item[ix(offer)]
        if marks[ix(item)]:
            continue
        hole = 0
        while hole < n_best and tree.offered_item[ix(best[hole])] != item:
            hole += 1
        if hole == n_best:
            n_best = min(n_best + 1, len(best))
            hole = n_best - 1
        elif best[hole] < offer:
            continue
        while hole > 0 and best[hole - 1] > offer:
            best[hole] = best[hole - 1]
            hole -= 1
        best[hole] = offer
    return n_best


@kernel
def _recommend(
    tree: _Tree,
    implied: Sets,
    denied: Array,
    baskets: Sets,
    positions: Array,
    marks: Array,
    held: Array,
    best: Array,
    stop: Array,
) -> None:
    for basket in positions:
        if peek(stop):
            return
        n_held = n_best = 0
        for given in baskets.items[baskets.offsets[basket] : baskets.offsets[basket + 1]]:
            for item in implied.items[implied.offsets[given] : implied.offsets[given + 1]]:
                if not marks[item]:
                    marks[item], held[n_held] = _HELD, item
                    n_held += 1
        for pair in range(len(denied)):
            item = denied[pair, 0]
            if not marks[item]:
                marks[item], held[n_held] = _BARRED if marks[denied[pair, 1]] else _HELD, item
                n_held += 1

        for item in held[:n_held]:
            node = np.int64(tree.root_of[item])
            end = tree.subtree_end[node] if node >= 0 else node
            while node < end:
                if marks[ix(tree.item[ix(node)])] == _HELD:
                    n_best = _consider(tree, node, marks, best[basket], n_best)  # type: ignore[arg-type]
                    node += 1
                else:
                    node = tree.subtree_end[ix(node)]

        for place in range(n_best, best.shape[1]):
            best[basket, place] = -1
        for item in held[:n_held]:
            marks[item] = 0
