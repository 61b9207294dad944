"""Match baskets against the antecedents of rules, and offer the best consequents."""

from typing import NamedTuple

import numpy as np

from fim_magics.algorithms.kernels.ordering import LOW_HALF
from fim_magics.algorithms.kernels.ranking import Ranking
from fim_magics.algorithms.kernels.trie import subtree_ends, trie_of
from fim_magics.arrays import Array
from fim_magics.compiler.intrinsics import atomic_load, unsigned
from fim_magics.compiler.kernels import inline, kernel, kernel_of
from fim_magics.data.sets import RuleRows, Sets, offsets_of
from fim_magics.runtime.run import Run, map_if_large
from fim_magics.store.store import Store

_HELD, _RULED_OUT = 1, 2
_SHARED_BIT = 62
_NO_OFFER = 2**63 - 1


class _Tree(NamedTuple):
    """A prefix tree of antecedents, rarest item first, with its nodes in preorder.

    An offer is an int64 with its rule's rank in the high half, and the rule's consequent in the
    low half. So the smaller offer is the better.
    """

    item: Array
    subtree_end: Array
    root_of: Array
    # The offers of the antecedent that ends at each node, best first.
    offer_starts: Array
    offers: Array
    # A bit for each item, shared by the least offered, and the bits on offer in each subtree.
    bit_of: Array
    subtree_bits: Array
    subtree_best: Array


class Recommender:
    """An index over rules with one-item consequents, which come best first."""

    def __init__(self, store: Store, rules: RuleRows, run: Run) -> None:
        run.progress.report("Indexing the rules")
        run.require(96 * rules.n, "an index of the rules")
        labels, item_counts = store.mined.labels, store.mined.item_counts
        self._absences = np.array(list(labels.absences), np.int32)
        offered = store.sets.items[store.sets.offsets[rules.consequent]]
        is_wanted = ~np.isin(offered, self._absences)
        self._rules, offered = rules.take(is_wanted), offered[is_wanted]
        rules = self._rules
        rows, antecedent_of = run.call(lambda: np.unique(rules.antecedent, return_inverse=True))
        trie, node_of = trie_of(store.sets.take(rows), Ranking.by_count(item_counts, 0), run)
        root_of, roots = np.full(len(labels), -1, np.int32), np.flatnonzero(trie.depths == 0)
        root_of[trie.items[roots]] = roots
        n_nodes, offer_nodes = trie.n, node_of.astype(np.int64)[antecedent_of]
        ranks = np.sort(offer_nodes << 32 | np.arange(rules.n)) & LOW_HALF
        n_offers = np.bincount(offered, minlength=len(labels))
        popularity = np.argsort(np.argsort(-n_offers))
        self._tree = _Tree(
            trie.items,
            subtree_ends(trie, run),
            root_of,
            offsets_of(np.bincount(offer_nodes, minlength=n_nodes)),
            ranks << 32 | offered[ranks],
            1 << np.minimum(popularity, _SHARED_BIT),
            np.zeros(n_nodes, np.int64),
            np.full(n_nodes, _NO_OFFER),
        )
        _summarise(self._tree)
        self._n_offered = int(np.count_nonzero(n_offers))

    def offers(self, baskets: Sets, k: int, run: Run) -> tuple[Array, Array, RuleRows]:
        """For every recommendation, in order: its basket's position, its item and its rule."""
        best = run.empty((baskets.n, min(k, self._n_offered + 1)), np.int64, "the recommendations")
        best[:] = _NO_OFFER
        n_items = len(self._tree.root_of)

        def work(positions: Array) -> None:
            marks, held = np.zeros(n_items, np.uint8), np.empty(n_items, np.int32)
            _recommend(
                self._tree,
                self._absences,
                baskets,
                positions,
                marks,
                held,
                best.ravel(),
                best.shape[1],
                run.stop,
            )

        run.progress.report("Recommending")
        jobs = min(run.jobs, baskets.n)
        shares = [np.arange(first, baskets.n, jobs) for first in range(jobs)]
        map_if_large(work, shares, (baskets.n - 1) * self._rules.n, run)
        offers, owners = best[best < _NO_OFFER], np.nonzero(best < _NO_OFFER)[0]
        return owners, offers & LOW_HALF, self._rules.take(offers >> 32)


@kernel
def _summarise(tree: _Tree) -> None:
    for node in range(len(tree.item) - 1, -1, -1):
        for offer in tree.offers[tree.offer_starts[node] : tree.offer_starts[node + 1]]:
            tree.subtree_bits[node] |= tree.bit_of[offer & LOW_HALF]
            tree.subtree_best[node] = min(tree.subtree_best[node], offer)
        child = node + 1
        while child < tree.subtree_end[node]:
            tree.subtree_bits[node] |= tree.subtree_bits[child]
            tree.subtree_best[node] = min(tree.subtree_best[node], tree.subtree_best[child])
            child = tree.subtree_end[child]


@inline
def _may_improve(best: Array, bit_of: Array, held_bits: int, bits: int, offer: int) -> bool:
    """Whether a subtree with these bits and this best offer could change the best so far."""
    place, settled = 0, held_bits
    while place < len(best) and best[unsigned(place)] < offer:
        settled |= bit_of[unsigned(best[unsigned(place)] & LOW_HALF)]
        place += 1
    return place < len(best) and bits & (~settled | 1 << _SHARED_BIT) != 0


@inline
def _admit(best: Array, offer: int) -> None:
    """Put an offer among the best, unless they have a better one of its item."""
    hole = 0
    while hole < len(best) - 1 and (best[unsigned(hole)] ^ offer) & LOW_HALF:
        hole += 1
    if offer < best[unsigned(hole)]:
        while hole > 0 and best[unsigned(hole - 1)] > offer:
            best[unsigned(hole)] = best[unsigned(hole - 1)]
            hole -= 1
        best[unsigned(hole)] = offer


@kernel_of(lambda tree, _, __, positions, *___: len(positions) * (20 + len(tree.item)))
def _recommend(
    tree: _Tree,
    absences: Array,
    baskets: Sets,
    positions: Array,
    marks: Array,
    held: Array,
    best: Array,
    k: int,
    stop: Array,
) -> None:
    for basket in positions:
        if atomic_load(stop):
            return
        n_held = 0
        for item in baskets.items[baskets.offsets[basket] : baskets.offsets[basket + 1]]:
            marks[item], held[n_held] = _HELD, item
            n_held += 1
        for item in absences:  # the basket lists those that it does not have
            if marks[item]:
                marks[item] = _RULED_OUT
            else:
                marks[item], held[n_held] = _HELD, item
                n_held += 1
        held_bits, own = 0, best[basket * k : (basket + 1) * k]
        for item in held[:n_held]:
            held_bits |= tree.bit_of[item]
        for item in held[:n_held]:
            node = tree.root_of[item] + 0
            end = tree.subtree_end[node] if node >= 0 else node
            while node < end:
                if marks[unsigned(tree.item[unsigned(node)])] != _HELD or not _may_improve(
                    own, tree.bit_of, held_bits, tree.subtree_bits[unsigned(node)],
                    tree.subtree_best[unsigned(node)],
                ):  # fmt: skip
                    node = tree.subtree_end[unsigned(node)]
                    continue
                for at in range(
                    tree.offer_starts[unsigned(node)], tree.offer_starts[unsigned(node + 1)]
                ):
                    offer = tree.offers[unsigned(at)]
                    if offer > own[unsigned(len(own) - 1)]:
                        break
                    if not marks[unsigned(offer & LOW_HALF)]:
                        _admit(own, offer)
                node += 1

        for item in held[:n_held]:
            marks[item] = 0
