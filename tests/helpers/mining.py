"""Shared by the tests of the algorithms and the search."""

import numpy as np
import pandas as pd
from hypothesis import strategies as st

import fim_magics as fm
from fim_magics.algorithms.registry import CHOICES

EXACT = [name for name in CHOICES if name != "sample"]
LESKOVEC = ["mcb", "mpj", "mb", "cj", "mpb", "mcbj", "cbj", "bc"]
EIGHT = ["abc", "abd", "ab", "acd", "bc", "ae", "abe", "cd"]

basket_lists = st.lists(
    st.sets(st.sampled_from("abcdefg")).map(sorted), min_size=1, max_size=24
).filter(any)


def letters(words):
    return [list(word) for word in words]


def counts_of(result):
    table = result.itemsets.to_arrow(ordered=False).to_pydict()
    found = dict(zip(map(frozenset, table["itemsets"]), table["count"], strict=True))
    assert len(found) == len(table["count"]), "an itemset came twice"
    return found


def mined(baskets, **options):
    return counts_of(fm.mine(baskets, **options))


def words(itemsets):
    return {"".join(sorted(itemset)) for itemset in itemsets}


def random_baskets(seed, n_baskets, n_items, size):
    """Items with skewed odds, so that some are common and many are rare."""
    random = np.random.default_rng(seed)
    odds = 1 / np.arange(2, n_items + 2)
    drawn = random.choice(n_items, (n_baskets, size), p=odds / odds.sum())
    return [sorted(set(row[: random.integers(size) + 1].tolist())) for row in drawn]


def orders(baskets, customers):
    rows = [(f"o{i}", item, customers[i]) for i, basket in enumerate(baskets) for item in basket]
    return pd.DataFrame(rows, columns=["order", "product", "buyer"])


def mine_orders(frame, **options):
    return fm.mine(frame, basket="order", item="product", customer="buyer", **options)


EIGHT_BASKETS = letters(EIGHT)
