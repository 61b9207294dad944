from fractions import Fraction

import numpy as np
import pytest
from helpers import oracle
from helpers.mining import EIGHT, EXACT, basket_lists, counts_of, letters, mined, random_baskets
from hypothesis import given
from hypothesis import strategies as st

import fim_magics as fm
from fim_magics.options.thresholds import Amount, Ratio, Support
from fim_magics.search.searcher import Searcher


@pytest.mark.parametrize(
    ("written", "count"),
    [(3, 3), ("3", 3), (0.07, 7), ("0.07", 7), ("7%", 7), ("0,07", 7), ("6,5 %", 7), (1.0, 100),
     ("1.0", 100), (1, 1), ("1e-2", 1), ("1/3", 34), (1e-9, 1), (Fraction(7, 100), 7)],
)  # fmt: skip
def test_support_as_people_write_it(written, count):
    assert Amount.parse(written, "--support").count(100) == count


@pytest.mark.parametrize(
    "written", ["150%", 0, "0%", -1, 2.5, "1,0000", "abc", True, float("nan"), []]
)
def test_impossible_supports_are_refused(written):
    with pytest.raises(fm.MiningError, match="--support"):
        Support.parse(written)


@given(st.integers(1, 10**9), st.data())
def test_a_float_quotient_means_its_count(total, data):
    count = data.draw(st.integers(1, total))
    assert Amount.parse(count / total, "--support").count(total) == count


@given(st.floats(0, 1), st.integers(1, 40))
def test_small_terms_decide_as_the_float_does(threshold, largest):
    p, q = Ratio.parse(threshold, "x").small_terms(largest)
    for total in range(1, largest + 1):
        for count in range(total + 1):
            assert (count * q >= p * total) == (count / total >= threshold)


def test_support_by_size_falls_back_to_the_nearest_smaller_size():
    support = Support.parse("2:10%, 4:3")
    assert [support.count_for(size, 100) for size in range(1, 6)] == [10, 10, 10, 3, 3]


def test_the_automatic_support_gives_about_a_thousand_itemsets():
    for shape in [(5000, 300, 10), (800, 15, 40), (20_000, 5000, 6)]:
        result = fm.mine(random_baskets(0, *shape))
        assert 800 < sum(len(itemset) > 1 for itemset in counts_of(result)) < 1250


def test_the_automatic_support_is_never_under_two_baskets():
    assert fm.mine(letters(EIGHT)).min_count == fm.mine([["a", "b"]]).min_count == 2


@pytest.mark.parametrize("algorithm", EXACT)
@given(basket_lists, st.integers(1, 30), st.integers(1, 3), st.booleans())
def test_top_needs_no_support(algorithm, baskets, top, min_size, closed):
    options = {"top": top, "min_size": min_size, "closed": closed}
    assert mined(baskets, algorithm=algorithm, **options) == oracle.itemsets(baskets, **options)


def test_top_keeps_every_tie_and_resolves_to_a_count():
    result = fm.mine([list(range(16))] * 3 + [[0]], top=2)
    assert (len(result.itemsets), result.min_count) == (2**16 - 1, 3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"suport": 3}, "Did you mean 'support'"),
        ({"algorithm": "apriory"}, "Did you mean 'apriori'"),
        ({"buckets": 7}, "--buckets has no meaning for the algorithm auto"),
        ({"closed": True, "maximal": True}, "cannot be used together"),
        ({"support": "2:3,3:2", "top": 5}, "--top needs one support"),
        ({"min_size": 3, "max_size": 2}, "above --max-size"),
        ({"confidence": 60}, "60%"),
        ({"algorithm": "sample", "sample_baskets": 1, "seed": 7}, "--seed has no meaning"),
        ({"memory": "lots"}, "500MB"),
        ({"rhs": "aa"}, "Did you mean 'a'"),
        ({"algorithm": "toivonen", "sample_baskets": "1,9"}, "basket 9, and there are 8"),
    ],
)
def test_bad_options_are_refused_by_name(options, message):
    with pytest.raises(fm.MiningError, match=message):
        fm.mine(letters(EIGHT), **options)


@pytest.mark.parametrize("kind", [{}, {"closed": True}, {"maximal": True}], ids=str)
def test_the_automatic_support_of_dense_data_takes_few_trials(monkeypatch, kind):
    tried, find = [], Searcher.find
    monkeypatch.setattr(Searcher, "find", lambda *a, **k: tried.append(a[1].value) or find(*a, **k))
    result = fm.mine(np.random.default_rng(0).random((40, 4000)) < 0.5, **kind)
    assert len(tried) <= 5
    assert min(tried) > 0.8 * result.min_count
