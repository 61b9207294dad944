"""SON and Toivonen give the same whether they work on bitsets or on trees."""

import numpy as np
import pytest

import fim_magics as fm
from fim_magics.algorithms import fastest

VARIANTS = [
    {},
    {"max_size": 3},
    {"contains": 4},
    {"lhs": [0, 5]},
    {"taxonomy": {1: "kind", 2: "kind"}},
    {"memory": "1MB", "jobs": 1},
]


def dense(seed, n=1500):
    random = np.random.default_rng(seed)
    odds = random.uniform(0.1, 0.95, 14)
    return [np.flatnonzero(row).tolist() for row in random.random((n, 14)) < odds]


def outcome(result):
    rows = result.itemsets.page(0, len(result.itemsets), "count")
    return rows, result.passes, {**result.counters, "counter_bytes": 0}


@pytest.mark.parametrize("variant", VARIANTS, ids=str)
@pytest.mark.parametrize("method", [{"algorithm": "son"}, {"algorithm": "toivonen", "sample": 700}])
def test_trees_change_neither_the_answer_nor_the_algorithms_own_numbers(
    monkeypatch, compiled, method, variant
):
    jobs = [(dense(seed), {"support": "10%", **method, **variant}) for seed in range(3)]
    by_bitsets = [outcome(fm.mine(baskets, **options)) for baskets, options in jobs]
    monkeypatch.setattr(fastest, "for_a_tree", lambda sets, *_: lambda: fastest.Merged(sets))
    assert [outcome(fm.mine(baskets, **options)) for baskets, options in jobs] == by_bitsets


def test_auto_takes_a_tree_only_where_the_baskets_repeat_themselves(compiled):
    varied = (np.random.default_rng(0).random((30_000, 30)) < 0.6).astype(bool)
    assert fm.mine(varied, support="40%").algorithm == "eclat"
    assert fm.mine(np.tile(varied[:100], (300, 1)), support="40%").algorithm == "fpgrowth"


def test_a_search_stops_at_its_limit_though_no_one_item_has_many_sets(monkeypatch):
    searches, init = [], fastest.Search.__init__
    monkeypatch.setattr(fastest.Search, "__init__", lambda *a: (searches.append(a[0]), init(*a))[1])
    pairs = [[2 * n, 2 * n + 1] for n in range(500)] * 2
    with pytest.raises(fm.LimitError):
        fm.mine(pairs, support=2, limit=30, jobs=1, algorithm="eclat")
    assert searches[0]._goal.found[0] < 40


@pytest.mark.parametrize("by_tree", [False, True])
@pytest.mark.parametrize("algorithm", ["son", "toivonen"])
def test_branches_below_perfect_extensions_are_copied_in_full(
    monkeypatch, both_ways, algorithm, by_tree
):
    random = np.random.default_rng(0)
    held = random.random((300, 5)) < 0.6
    # Some columns repeat others, and some hold wherever either of two others does.
    baskets = np.column_stack([held, held[:, :2], held[:, 0] | held[:, 3], held.any(axis=1)])
    if by_tree:
        monkeypatch.setattr(fastest, "for_a_tree", lambda sets, *_: lambda: fastest.Merged(sets))
    found, wanted = (fm.mine(baskets, support=40, algorithm=own) for own in (algorithm, "apriori"))
    assert outcome(found)[0] == outcome(wanted)[0]
