import math
import random
from fractions import Fraction

import pytest
from helpers import definitions as brute
from helpers.definitions import listed, listed_itemsets, listed_rules
from hypothesis import given
from hypothesis import strategies as st

import fim_magics as fm
from fim_magics import load, mine
from fim_magics.rules import generate as splits
from fim_magics.rules import redundancy as simpler
from fim_magics.store import growth
from fim_magics.store import subsets as lookups

WORKED = [list(basket) for basket in ["MNPXZ", "MAPXO", "DNPXZ", "MOCPZ", "MKIZO"]]
TAXONOMY = {"a": ["X", "Z"], "b": ["X", "Z"], "c": ["Y", "Z"], "d": ["Y", "Z"]}


def test_the_worked_example():
    rules = fm.mine(WORKED, support=0.5, confidence=0.5).rules
    rows = {(*r["antecedents"], *r["consequents"]): r for r in rules.page(0, 99)}
    names = ("confidence", "lift", "leverage", "conviction", "zhangs_metric")
    assert len(rows) == 10
    assert [rows["O", "M"][name] for name in names] == [1, 1.25, 0.12, math.inf, 0.5]
    assert [rows["P", "M"][name] for name in names] == [0.75, 0.9375, -0.04, 0.8, -0.25]


@given(brute.basket_lists(), st.integers(1, 3), st.fractions(0, 1, max_denominator=6))
@pytest.mark.usefixtures("both_ways")
def test_rules_are_all_the_splits_that_reach_the_confidence(baskets, support, confidence):
    options = {"support": support, "confidence": confidence}
    assert listed(fm.mine(baskets, **options).rules) == listed_rules(
        brute.rules(baskets, **options)
    )


@pytest.mark.parametrize("algorithm", brute.ALGORITHMS)
def test_options_alone_and_together_match_their_definitions(algorithm):
    rng, n_rules = random.Random(algorithm), 0
    for _ in range(50):
        baskets, options = brute.random_baskets(rng), brute.random_options(rng)
        result = fm.mine(baskets, algorithm=algorithm, jobs=rng.randint(1, 3), **options)
        assert listed(result.itemsets) == listed_itemsets(brute.itemsets(baskets, **options))
        assert listed(result.rules) == listed_rules(brute.rules(baskets, **options)), options
        n_rules += len(result.rules)
    assert n_rules > 500


@pytest.mark.parametrize("algorithm", brute.ALGORITHMS)
def test_options_match_their_definitions_with_a_taxonomy(algorithm):
    rng = random.Random(algorithm)
    ancestors = {k: set(v) for k, v in TAXONOMY.items()} | {"X": {"Z"}, "Y": {"Z"}}
    for _ in range(10):
        baskets = [[item for item in b if item not in "ef"] for b in brute.random_baskets(rng)]
        options = brute.random_options(rng, "abcdXYZ")
        extended = [set(b).union(*(ancestors.get(item, ()) for item in b)) for b in baskets]
        result = fm.mine(baskets, taxonomy=TAXONOMY, algorithm=algorithm, **options)
        assert listed(result.rules) == listed_rules(brute.rules(extended, ancestors, **options))


@pytest.mark.parametrize("many_asked", [1, 10**9])
def test_tiny_buffers_and_either_way_to_count_sides_change_nothing(many_asked, monkeypatch):
    monkeypatch.setattr(growth, "_MANY_ASKED", many_asked)
    monkeypatch.setattr(splits, "_FIRST_BATCH", 1)
    monkeypatch.setattr(splits, "_BATCH", 1)
    monkeypatch.setattr(simpler, "_PART", 7)
    monkeypatch.setattr(lookups, "_LEAST_ROOM", 2)
    rng = random.Random(1)
    for _ in range(25):
        baskets, options = brute.random_baskets(rng), brute.random_options(rng)
        rules = fm.mine(baskets, jobs=3, **options).rules
        assert listed(rules) == listed_rules(brute.rules(baskets, **options))


def test_filter_equals_mining_with_the_same_options():
    rng = random.Random(2)
    for _ in range(120):
        baskets, options = brute.random_baskets(rng), brute.random_options(rng)
        if "exclude" in options:  # filtering judges on the data as it was mined
            options = {k: v for k, v in options.items() if k not in ("closed", "maximal")}
            options.pop("significant", None), options.pop("best", None)
        of_itemsets = {k: options[k] for k in (*brute.ITEMSET_OPTIONS, "exclude") if k in options}
        whole = fm.mine(baskets, support=1, confidence=0)
        expected = listed_itemsets(brute.itemsets(baskets, **options))
        assert listed(whole.itemsets.filter(**of_itemsets)) == expected
        options.pop("top", None)
        assert listed(whole.rules.filter(**options)) == listed_rules(
            brute.rules(baskets, **options)
        )


def test_top_keeps_the_rules_of_the_most_frequent_itemsets():
    rules = fm.mine([["a", "b"]] * 3 + [["c", "d"]] * 2, support=1).rules
    assert {count for _, count in listed(rules.filter(top=1))} == {3}


@pytest.mark.parametrize("confidence", [0.8, "0.8", "80%", "4/5", Fraction(4, 5)])
def test_four_of_five_passes_80_percent(confidence):
    result = fm.mine([["a", "b"]] * 4 + [["a"], ["c"]], support=1, confidence=confidence)
    assert len(result.rules) == 2


@pytest.mark.parametrize(
    ("floor", "n_rules"),
    [("1.2", 2), (1.2, 2), ("1.2000000000000000001", 0), (math.nextafter(1.2, 2), 0)],
)
def test_lift_is_decided_from_counts(floor, n_rules):
    baskets = [["a", "b"]] * 4 + [["a"], ["c"]]
    assert len(fm.mine(baskets, support=1, lift=floor).rules) == n_rules


@pytest.mark.parametrize(
    ("n_alone", "confidence"), [(1, "50%"), (3, "40%"), (5, "20%"), (150, "1%"), (400, "0")]
)
def test_the_automatic_confidence_falls_only_as_far_as_it_must(n_alone, confidence):
    result = fm.mine([["a", "b"]] * 2 + [["a"], ["b"]] * n_alone, support=2)
    assert (str(result.confidence), len(result.rules)) == (confidence, 2)


def test_the_automatic_confidence_stays_when_nothing_helps():
    result = fm.mine([["a"], ["b"]], support=1)
    assert (float(result.confidence), len(result.rules)) == (0.5, 0)


def test_best_has_no_confidence_floor_unless_one_is_given():
    baskets = [["a", "b"]] * 2 + [["a"], ["b"]] * 4 + [["c", "d"]] * 90
    assert len(fm.mine(baskets, support=2, best=5).rules) == 2
    assert len(fm.mine(baskets, support=2, best=5, confidence=0.5).rules) == 1


@pytest.mark.parametrize("seed", range(4))
def test_independent_items_give_no_significant_rule(seed):
    rng = random.Random(seed)
    chances = [0.4] * 5 + [0.05] * 20 + [0.002] * 300
    baskets = [[i for i, p in enumerate(chances) if rng.random() < p] for _ in range(3000)]
    rules = fm.mine(baskets, support=2, confidence=0).rules
    assert len(rules) > 30_000
    assert len(rules.significant(0.05)) == 0
    planted = fm.mine(baskets + [[100, 200]] * 12, support=2, confidence=0, significant=0.05)
    assert {left | right for (left, right), _ in listed(planted.rules)} == {frozenset({100, 200})}


@pytest.mark.parametrize(("options", "n_rules"), [({"max_rhs": 1}, 100), ({"max_lhs": 2}, 5050)])
def test_a_closed_set_of_100_items_splits_within_its_bounds(options, n_rules):
    result = fm.mine([list(range(100))] * 2 + [[0]], support=2, closed=True, min_size=2, **options)
    assert len(result.rules) == n_rules
    assert len(result.rules.non_redundant()) == (0 if "max_rhs" in options else 100)
    assert len(result.itemsets.generators()) == 0


def test_groceries_agree_with_arules(shared_data):
    result = fm.mine(shared_data / "wild" / "groceries.csv", support=10, confidence=0.5)
    itemsets, single = result.itemsets, result.rules.filter(max_rhs=1)
    assert [len(itemsets), len(itemsets.closed()), len(itemsets.maximal())] == [13492, 13464, 7794]
    assert [len(result.rules), len(single), len(single.non_redundant())] == [5829, 5668, 5096]
    assert len(result.at(rhs="whole milk").rules) == 2679
    assert len(fm.mine(result.source, support=10, confidence=0.5, rhs="whole milk").rules) == 2679

    items = ["citrus fruit", "root vegetables", "other vegetables"]
    rule = single.filter(contains=items, rhs=items[2], max_size=3)
    expected = {
        "count": 102, "lift": 3.029608, "cosine": 0.177258, "imbalance_ratio": 0.875443,
        "odds_ratio": 6.182676, "phi": 0.133415, "chi_squared": 175.058, "fisher_p": 9.123466e-31,
    }  # fmt: skip
    found = {name: rule.column(name).item() for name in expected}
    assert found == pytest.approx(expected, rel=5e-6, abs=0)


@pytest.mark.parametrize("measure", ["confidence", "conviction", "leverage", "fisher_p", "count"])
def test_a_ceiling_keeps_the_rules_at_it_and_below(measure, tmp_path):
    baskets = [list(b) for b in ["MNPXZ", "MAPXO", "DNPXZ", "MOCPZ", "MKIZO", "PZ"]]
    result = mine(baskets, support=2, confidence=0)
    values = result.rules.column(measure)
    for ceiling in sorted(set(values.tolist()) - {float("inf")}):
        capped = result.at(max={measure: ceiling})
        assert list(capped.rules.column(measure)) == list(values[values <= ceiling])
    capped.save(tmp_path / "a.parquet")
    assert load(tmp_path / "a.parquet").options.max == capped.options.max


def test_a_ceiling_is_written_back_and_gets_advice(run):
    result = run("%mine shop.csv -s 2 --max fisher_p=1e-120 --min lift=1")
    assert "--min lift=1 --max fisher_p=1e-120" in result.explore().command
    assert result.advice().endswith("fisher_p=1e-120. --max fisher_p=0.5 gives some.")
