from itertools import combinations
from math import comb

import numpy as np
import pytest
from helpers.shops import independent, planted, shuffled

import fim_magics as fm


def expected_counts(baskets):
    """The definition, with a number for every item and every basket."""
    items = sorted(set().union(*baskets))
    held = np.array([[item in basket for item in items] for basket in baskets])
    sizes, w, z = held.sum(axis=1), np.ones(len(items)), np.ones(len(baskets))
    for _ in range(2000):
        w *= held.sum(axis=0) / (z[:, None] / (1 + np.outer(z, w))).sum(axis=0) / w
        z *= sizes / (w / (1 + np.outer(z, w))).sum(axis=1) / z
    chances = np.outer(z, w) / (1 + np.outer(z, w))

    def expected(some):
        every = sum(chances[:, c].prod(axis=1) for c in combinations(range(len(items)), len(some)))
        kappa = np.array([comb(size, len(some)) for size in sizes]) / every
        return (kappa * chances[:, [items.index(item) for item in some]].prod(axis=1)).sum()

    return expected


@pytest.mark.usefixtures("both_ways")
def test_adjusted_lift_and_evidence_are_as_defined():
    baskets = [basket for basket in independent(1, 300, 7) if len(basket) < 7]
    expected, n = expected_counts(baskets), len(baskets)
    rules = fm.mine(baskets, support=3, confidence=0, max_size=3).rules
    rows = rules.page(0, len(rules), ["lift", "count", "adjusted_lift", "evidence"])
    assert sum(row["evidence"] > 0 for row in rows) > 20
    for row in rows:
        left, right, both = row["antecedents"], row["consequents"], row["count"]
        size_lift = n * expected(left + right) / (expected(left) * expected(right))
        chance = both / row["lift"] * max(size_lift, 1)
        evidence = both * np.log(both / chance) - (both - chance) if both > chance else 0
        assert row["adjusted_lift"] == pytest.approx(row["lift"] / size_lift, rel=1e-4)
        assert row["evidence"] == pytest.approx(evidence, abs=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_shuffling_leaves_lift_high_but_nothing_that_stands_out(seed):
    result = fm.mine(shuffled(planted(seed), 20, seed), support=20, confidence=0, max_size=2)
    assert np.median(result.rules.column("lift")) > 1.4
    assert np.median(result.rules.column("adjusted_lift")) == pytest.approx(1, abs=0.05)
    assert not result.anything_stands_out


def test_best_goes_by_evidence_and_a_named_item_is_no_overlap():
    baskets = [*planted(), ["candles", "mustard"], ["candles", "mustard"]]
    rules = fm.mine(baskets, support=2, confidence=0, max_size=2).rules
    assert rules.page(0, 1)[0]["antecedents"] == ("candles",)
    assert rules.best(1).column("evidence") == [rules.column("evidence").max()]
    assert rules.best(3).column("count").min() > 100
    to_salt = rules.filter(rhs="salt").best(3).page(0, 3)
    assert {row["antecedents"][0] for row in to_salt} == {"flour", "yeast", "oil"}


def test_one_way_keeps_the_most_confident_rule_of_each_itemset():
    result = fm.mine(planted(), support=80, confidence=0)
    every, kept = result.rules.to_pandas(), result.at(one_way=True).rules.to_pandas()

    def most_confident(frame):
        wholes = [a | c for a, c in zip(frame["antecedents"], frame["consequents"], strict=True)]
        return frame.groupby(wholes, sort=False)["confidence"].max().to_dict()

    assert most_confident(kept) == most_confident(every)
    assert len(kept) == len(most_confident(kept)) == len(result.rules.one_way())
