import random
import re

import pytest
from helpers import definitions as brute
from helpers import oracle
from helpers.definitions import listed
from helpers.mining import EIGHT_BASKETS as BASKETS

import fim_magics as fm
from fim_magics.rules import find as rule_search


def contents(result):
    return (
        listed(result.itemsets),
        listed(result.rules),
        result.min_count,
        result.confidence,
        result.n_items,
    )


@pytest.mark.parametrize("algorithm", ["auto", "apriori", "sample"])
def test_a_walk_through_settings_always_equals_a_fresh_mine(algorithm):
    rng = random.Random(algorithm)
    for _ in range(25):
        baskets, options = brute.random_baskets(rng), brute.random_options(rng, chance=0.07)
        result = fm.mine(baskets, algorithm=algorithm, **options)
        for _ in range(8):
            other = brute.random_options(rng, chance=0.3)
            names = rng.sample(sorted({*options, *other}), 2)
            changes = {name: other.get(name) if rng.random() < 0.85 else None for name in names}
            try:
                fresh = fm.mine(baskets, algorithm=algorithm, **options | changes)
            except fm.MiningError as clash:
                with pytest.raises(fm.MiningError, match=re.escape(str(clash))):
                    result.at(**changes)
                continue
            result, options = result.at(**changes), options | changes
            assert contents(result) == contents(fresh), options


@pytest.mark.parametrize(
    "changes",
    [
        {"support": 3},
        {"confidence": 0.9},
        {"lift": 1.1},
        {"closed": True},
        {"maximal": True, "support": 3},
        {"rhs": "a", "max_size": 2},
        {"non_redundant": True},
    ],
)
def test_tighter_settings_neither_mine_nor_split_again(changes, monkeypatch):
    result = fm.mine(BASKETS, support=2, confidence=0.3)
    expected = contents(fm.mine(BASKETS, **{"support": 2, "confidence": 0.3} | changes))
    assert len(result.rules) == 12
    monkeypatch.setattr("fim_magics.store.growth.search", None)
    monkeypatch.setattr(rule_search, "splits", None)
    assert contents(result.at(**changes)) == expected


def test_at_refuses_what_changes_the_reading():
    with pytest.raises(fm.MiningError, match="--sep changes how the data is read"):
        fm.mine(BASKETS).at(sep=";")


def test_a_one_shot_source_can_be_mined_again():
    result = fm.mine(iter(BASKETS), support=3, exclude="a")
    assert len(result.at(support=2, exclude=None).itemsets) == 11


def test_the_worked_example_of_closed_and_maximal_sets():
    itemsets = fm.mine(BASKETS, support=2).itemsets
    assert [len(itemsets), len(itemsets.closed()), len(itemsets.maximal())] == [11, 10, 6]


def test_closed_maximal_and_generators_are_judged_on_the_data():
    rng = random.Random(5)
    for _ in range(100):
        baskets, options = brute.random_baskets(rng), brute.random_options(rng, chance=0.2)
        options |= {"support": rng.randint(1, 3)}
        if "maximal" in options:
            options.pop("top", None)
        if rng.random() < 0.5:
            result = fm.mine(baskets, **options)
        else:
            result = fm.mine(baskets, support=1).at(**options)
        baskets = brute.without_excluded(baskets, options)
        table = result.itemsets.filter(max_size=4).head(30)
        counts = oracle.frequent(baskets, result.min_count) | {frozenset(): len(baskets)}

        flaws = {
            "closed": lambda s, n, t, m: t > s and m == n,
            "maximal": lambda s, n, t, m: t > s,
            "generators": lambda s, n, t, m: t < s and m == n,
        }
        for kind, is_flaw in flaws.items():
            kept = [r for r in listed(table) if not any(is_flaw(*r, *t) for t in counts.items())]
            assert listed(getattr(table, kind)()) == kept


def test_maximal_needs_one_support():
    with pytest.raises(fm.MiningError, match="one support for all sizes"):
        fm.mine(BASKETS, support="1:3,2:2").itemsets.maximal()


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"support": 7}, "--support 4 gives some"),
        ({"support": 5}, "--support 4 gives some"),
        ({"support": 3, "contains": "e"}, "--support 2 gives some"),
        ({"support": 3, "confidence": 0.9}, "--confidence 80% gives some"),
        ({"support": 3, "lift": 2}, "--lift 1.06 gives some"),
        ({"support": 3, "min": "jaccard=0.9"}, "--min jaccard=0.571 gives some"),
    ],
)
def test_the_advice_for_an_empty_result_works(options, advice):
    result = fm.mine(BASKETS, **options)
    assert len(result.rules) == 0
    assert advice in result.advice()
    flag, value = advice.split()[:2]
    advised = result.at(**{flag[2:]: value})
    assert len(advised.rules) > 0
    assert advised.advice() == ""


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"max_size": 1}, "Raise --max-size"),
        ({"min_size": 4}, "No basket holds"),
        ({"top": 1}, "Raise --top"),
        ({"significant": 0.05}, "--significant removes every rule"),
        ({"lift": 50, "significant": 0.05}, "--lift, --significant"),
    ],
)
def test_advice_names_the_option_at_fault(options, advice):
    assert advice in fm.mine(BASKETS, support=2, **options).advice()


def test_a_count_above_all_baskets_may_have_meant_a_percentage():
    assert "write 60%" in fm.mine(BASKETS, support=60).advice()


def test_several_items_in_one_value_are_told_to_repeat_the_flag():
    with pytest.raises(fm.MiningError, match="repeat --rhs"):
        fm.mine([["a", "b"]], rhs="a, b")


def test_an_edited_taxonomy_is_a_change_only_once_it_is_given(tmp_path):
    parents, path = {"a": "vowel"}, tmp_path / "parents.csv"
    path.write_text("item,parent\na,vowel\nz,last\n")
    results = [fm.mine(BASKETS, support=2, taxonomy=given) for given in (parents, path)]
    unedited = contents(fm.mine(BASKETS, support=2, taxonomy=parents, exclude="b"))
    parents["e"] = "vowel"
    path.write_text("item,parent\na,vowel\ne,vowel\n")
    fresh = contents(fm.mine(BASKETS, support=2, taxonomy=parents))
    assert contents(results[0].at(taxonomy=parents)) == fresh != contents(results[0])
    assert contents(results[1].at(taxonomy=path)) == fresh
    assert contents(results[0].at(exclude="b")) == unedited


def test_the_same_dict_of_names_is_no_change():
    names = {"a": "apple"}
    assert fm.mine(BASKETS, support=2, names=names).at(names=names, support=3).min_count == 3
