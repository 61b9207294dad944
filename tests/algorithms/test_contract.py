"""One contract for every algorithm: against brute force, mlxtend and published answers."""

import json
from functools import cache

import pandas as pd
import pytest
from helpers import oracle
from helpers.mining import (
    EIGHT,
    EXACT,
    LESKOVEC,
    basket_lists,
    counts_of,
    letters,
    mined,
    random_baskets,
)
from hypothesis import assume, given
from hypothesis import strategies as st
from mlxtend.frequent_patterns import fpgrowth
from mlxtend.preprocessing import TransactionEncoder

import fim_magics as fm
from fim_magics.search import equal_items

every_algorithm = pytest.mark.parametrize("algorithm", EXACT)
KINDS = [{}, {"closed": True}, {"maximal": True}]


@every_algorithm
@given(basket_lists, st.integers(1, 6), st.sampled_from(KINDS), st.sampled_from([1, 3]))
@pytest.mark.usefixtures("both_ways")
def test_equals_brute_force(algorithm, baskets, support, kind, jobs):
    found = mined(baskets, support=support, algorithm=algorithm, jobs=jobs, **kind)
    assert found == oracle.itemsets(baskets, support, **kind)


@every_algorithm
@given(basket_lists, st.data())
@pytest.mark.usefixtures("both_ways")
def test_constraints_equal_brute_force(algorithm, baskets, data):
    items = st.lists(st.sampled_from(sorted(set().union(*baskets))), min_size=1, max_size=3)
    sizes = st.integers(1, 4)
    optional = {"contains": items, "lhs": items, "rhs": items, "top": st.integers(1, 12)}
    optional |= dict.fromkeys(["min_size", "max_size", "max_lhs", "max_rhs"], sizes)
    names = data.draw(st.lists(st.sampled_from(sorted(optional)), max_size=4, unique=True))
    options = {name: data.draw(optional[name]) for name in names}
    options |= data.draw(st.sampled_from(KINDS)) | {"support": data.draw(sizes)}
    assume(options.get("min_size", 1) <= options.get("max_size", 9))
    assert mined(baskets, algorithm=algorithm, **options) == oracle.itemsets(baskets, **options)


@every_algorithm
@given(
    basket_lists, st.dictionaries(st.integers(1, 4), st.integers(1, 5), min_size=2), st.booleans()
)
@pytest.mark.usefixtures("both_ways")
def test_support_by_size(algorithm, baskets, support, closed):
    found = mined(baskets, algorithm=algorithm, support=support, closed=closed)
    assert found == oracle.itemsets(baskets, support, closed=closed)


@pytest.mark.parametrize("algorithm", ["toivonen", "sample"])
@given(basket_lists, st.integers(1, 6), st.integers(1, 12), st.integers(1, 4), st.integers(0, 9))
@pytest.mark.usefixtures("both_ways")
def test_a_poor_sample_never_gives_a_wrong_itemset(algorithm, baskets, support, size, low, seed):
    options = {"sample": size, "sample_support": low, "seed": seed}
    found = mined(baskets, support=support, algorithm=algorithm, **options)
    truth = oracle.frequent(baskets, support)
    assert found == truth if algorithm == "toivonen" else found.items() <= truth.items()


@given(basket_lists, st.integers(1, 6), st.integers(1, 30))
@pytest.mark.usefixtures("both_ways")
def test_son_with_any_number_of_chunks(baskets, support, chunks):
    found = mined(baskets, support=support, algorithm="son", chunks=chunks)
    assert found == oracle.frequent(baskets, support)


@cache
def mlxtend_case(seed, n_baskets, n_items, size, count):
    baskets = random_baskets(seed, n_baskets, n_items, size)
    encoder = TransactionEncoder().fit(baskets)
    frame = pd.DataFrame(encoder.transform(baskets), columns=list(map(str, encoder.columns_)))
    table = fpgrowth(frame, (count - 0.5) / n_baskets, use_colnames=True)
    sets = (frozenset(map(int, itemset)) for itemset in table["itemsets"])
    return baskets, dict(zip(sets, (table["support"] * n_baskets).round(), strict=True))


@every_algorithm
@pytest.mark.parametrize(
    "shape", [(1, 3000, 400, 20, 8), (2, 1500, 20, 30, 120)], ids=["sparse", "dense"]
)
@pytest.mark.usefixtures("compiled")
def test_equals_mlxtend(algorithm, shape):
    baskets, expected = mlxtend_case(*shape)
    assert len(expected) > 2000
    assert mined(baskets, support=shape[-1], algorithm=algorithm) == expected


@pytest.mark.parametrize("algorithm", ["eclat", "fpgrowth"])
@pytest.mark.parametrize("kind", KINDS, ids=str)
@pytest.mark.usefixtures("compiled")
def test_working_arrays_that_must_grow_change_nothing(algorithm, kind):
    baskets = random_baskets(3, 4000, 150, 24)
    tight = mined(baskets, support=12, algorithm=algorithm, memory="12MB", jobs=8, **kind)
    assert tight == mined(baskets, support=12, algorithm="apriori", **kind)


@every_algorithm
@pytest.mark.usefixtures("both_ways")
def test_textbook_answers(algorithm):
    found = mined(letters(LESKOVEC), support=3, algorithm=algorithm)
    expected = {"m": 5, "c": 5, "b": 6, "j": 4, "mb": 4, "bc": 4, "cj": 3}
    assert found == {frozenset(word): count for word, count in expected.items()}
    sizes = [len(mined(letters(EIGHT), support=2, algorithm=algorithm, **kind)) for kind in KINDS]
    assert sizes == [11, 10, 6]


@every_algorithm
@pytest.mark.usefixtures("both_ways")
def test_the_boundary_is_inclusive(algorithm):
    baskets = letters(["ab"] * 7 + ["c"] * 18)
    for support in (0.28, "0.28", "28%", 7):
        assert mined(baskets, support=support, algorithm=algorithm)[frozenset("ab")] == 7
    assert frozenset("ab") not in mined(baskets, support="0.2800001", algorithm=algorithm)


@every_algorithm
@pytest.mark.usefixtures("both_ways")
def test_empty_baskets_count_and_an_item_in_every_basket_is_kept(algorithm):
    assert mined([[], ["a"], [], []], support=0.5, algorithm=algorithm) == {}
    assert mined([["a"], ["a", "b"]], support=1.0, algorithm=algorithm) == {frozenset("a"): 2}


@pytest.mark.parametrize("number", range(5))
@pytest.mark.usefixtures("compiled")
def test_fimi_files(shared_data, number):
    case = json.loads((shared_data / "expected.json").read_text(encoding="utf-8"))[number]
    baskets = fm.read_baskets(shared_data / case["file"])
    checksums = set()
    for algorithm in EXACT:
        itemsets = fm.mine(baskets, support=case["min_count"], algorithm=algorithm).itemsets
        assert len(itemsets) == case["itemsets"], algorithm
        checksums.add(int(itemsets.column("count").sum()))
    assert len(checksums) == 1
    for algorithm in ("eclat", "fpgrowth"):
        for kind in ("closed", "maximal"):
            result = fm.mine(
                baskets, support=case["min_count"], algorithm=algorithm, **{kind: True}
            )
            assert len(result.itemsets) == case[kind], (algorithm, kind)


@every_algorithm
@pytest.mark.usefixtures("compiled")
def test_groceries(shared_data, algorithm):
    path = shared_data / "wild" / "groceries.csv"
    result = fm.mine(path, support=10, confidence=0.5, algorithm=algorithm)
    assert (len(result.itemsets), len(result.rules)) == (13_492, 5_829)


@pytest.mark.usefixtures("both_ways")
@given(basket_lists.filter(lambda baskets: len(baskets) > 5), st.integers(4, 9))
def test_son_has_two_chunks_by_default(baskets, support):
    result = fm.mine(baskets, support=support, algorithm="son")
    assert result.counters["chunks"] == 2
    assert counts_of(result) == oracle.frequent(baskets, support)


@pytest.mark.usefixtures("both_ways")
@pytest.mark.parametrize("kind", KINDS, ids=str)
@pytest.mark.parametrize("n_items", [9, 70])
def test_equal_baskets_are_merged_for_the_tree(kind, n_items):
    baskets = fm.read_baskets(random_baskets(0, 150, n_items, 6) * 30)
    found = mined(baskets, support=30, algorithm="fpgrowth", jobs=3, **kind)
    assert found == mined(baskets, support=30, algorithm="eclat", **kind)


@pytest.mark.parametrize("algorithm", ["eclat", "fpgrowth"])
@given(basket_lists, st.integers(1, 4), st.sampled_from(KINDS[1:]), st.data())
def test_equal_items_change_no_closed_set(monkeypatch, algorithm, baskets, support, kind, data):
    monkeypatch.setattr(equal_items, "_LARGE_BASKET", 0)
    baskets = [[*basket, *(item.upper() for item in basket if item in "ab")] for basket in baskets]
    item = st.lists(st.sampled_from(sorted(set().union(*baskets))), min_size=1, max_size=2)
    optional = {"min_size": st.integers(2, 4), "rhs": item, "contains": item}
    options = data.draw(st.fixed_dictionaries({}, optional=optional)) | kind | {"support": support}
    assert mined(baskets, algorithm=algorithm, **options) == oracle.itemsets(baskets, **options)
