"""Rules, witnesses and the handout, by hand on the nine baskets of Han, Kamber and Pei."""

import re
from itertools import combinations

import pytest
from helpers.mining import random_baskets

import fim_magics as fm
from fim_magics.algorithms.registry import ALGORITHMS
from fim_magics.display.explain.deck import slides_of, static_block
from fim_magics.display.static.markup import escaped
from fim_magics.display.static.verification import comparison_block

NINE = """T100: I1, I2, I5\nT200: I2, I4\nT300: I2, I3\nT400: I1, I2, I4\nT500: I1, I3
T600: I2, I3\nT700: I1, I3\nT800: I1, I2, I3, I5\nT900: I1, I2, I3"""


def explained(text=NINE, **options):
    options = {"support": 2, "confidence": "70%", "algorithm": "apriori"} | options
    return fm.mine(fm.parse_baskets(text), explain=True, **options)


def slide(trace, title):
    return next(own for own in slides_of(trace) if own.title == title)


def rows(slide):
    lines = slide.tables.text.replace("\xa0", " ").splitlines()[1:]
    return {first: rest for first, *rest in (re.split(r"  +", line) for line in lines)}


def test_each_split_has_its_counts_its_confidence_and_its_verdict():
    trace = explained().trace.about(["I5", "I1", "I2"])
    assert rows(slide(trace, "Rules: one item on the right")) == {
        "I2, I5 → I1": ["2", "2", "2/2 = 100%", "kept"],
        "I1, I5 → I2": ["2", "2", "2/2 = 100%", "kept"],
        "I1, I2 → I5": ["2", "4", "2/4 = 50%", "fails: under 70%"],
    }
    second = slide(trace, "Rules: 2 items on the right")
    assert {rule: cells[-1] for rule, cells in rows(second).items()} == {
        "I5 → I1, I2": "kept",
        "I2 → I1, I5": "skipped: I1, I2 → I5 failed",
        "I1 → I2, I5": "skipped: I1, I2 → I5 failed",
    }
    assert "can only fall" in second.words
    assert "gives 3 rules" in second.words


@pytest.mark.parametrize("seed", [0, 1, 3])
def test_the_kept_splits_are_the_results_rules(seed):
    result = fm.mine(random_baskets(seed, 16, 6, 6), support=2, confidence="60%", explain=True)
    lesson = result.trace.lesson
    splits = [split for itemset in lesson.offered for split in lesson.splits(itemset)]
    kept = {(frozenset(own.antecedent), frozenset(own.consequent)) for own in splits if own.is_kept}
    rules = result.rules.to_pandas()
    assert kept == set(zip(rules["antecedents"], rules["consequents"], strict=True))
    assert any(own.skipped_for for own in splits)


@pytest.mark.parametrize(
    ("itemset", "message"), [(["I4", "I5"], "not among the itemsets"), (["I1"], "2 to 7 items")]
)
def test_only_an_itemset_with_splits_can_be_picked(itemset, message):
    with pytest.raises(fm.MiningError, match=message):
        explained().trace.about(itemset)


@pytest.mark.parametrize("algorithm", ["apriori", "fpgrowth", "eclat", "son"])
def test_a_witness_is_named_for_each_set_that_goes(algorithm):
    closed = rows(slide(explained(closed=True, algorithm=algorithm).trace, "Keep the closed sets"))
    assert {itemset: cells[1] for itemset, cells in closed.items() if cells[1] != "closed"} == {
        "{I4}": "not closed: {I2, I4} has the same count",
        "{I5}": "not closed: {I2, I5} has the same count",
        "{I1, I5}": "not closed: {I1, I2, I5} has the same count",
        "{I2, I5}": "not closed: {I1, I2, I5} has the same count",
    }
    trace = explained(maximal=True, algorithm=algorithm).trace
    maximal = rows(slide(trace, "Keep the maximal sets"))
    kept = [itemset for itemset, cells in maximal.items() if cells[1] == "maximal"]
    assert kept == ["{I2, I4}", "{I1, I2, I3}", "{I1, I2, I5}"]
    assert maximal["{I3}"][1] == "not maximal: {I2, I3} is frequent too"


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_handout_has_every_step_with_its_picture_and_its_number(algorithm, tmp_path):
    result = explained(algorithm=algorithm)
    result.to_html(tmp_path / "handout.html")
    steps = (tmp_path / "handout.html").read_text("utf-8").split('<div class="step">')[1:]
    for number, (step, own) in enumerate(zip(steps, slides_of(result.trace), strict=True), 1):
        assert f">{number}. {escaped(own.title)}<" in step
        assert own.picture is None or own.picture.inline() in step
        assert own.tables.html in step
    assert "--save handout.html" in static_block(result.trace).html


def test_typed_ids_name_the_baskets():
    assert "T800" in slides_of(explained().trace)[0].picture.inline()
    assert "T100, T800" in str(explained(algorithm="eclat").trace)


def test_a_conditional_tree_says_that_it_reorders_its_items():
    text = "{a} {a} {a} {a} {a, b, c} {a, b, c} {b, c} {b}"
    words = slide(explained(text, algorithm="fpgrowth").trace, "The conditional tree of {c}").words
    assert "new order, by their counts in this base: b, a" in words


def test_items_that_every_set_must_hold_are_not_called_rare():
    trace = explained(contains=["I1", "I2"]).trace
    assert not re.search(r"\{I[12]\} +0\b", str(trace))
    assert "{I1, I2, I5}" in slide(trace, "The result").tables.text.replace("\xa0", " ")


def test_a_retry_draws_a_larger_sample():
    trace = explained(algorithm="toivonen", sample_baskets="2,3,5,6,7", sample_support=2).trace
    sizes = [step.totals["baskets"] for step in trace.steps if step.kind == "sample"]
    assert len(sizes) > 1
    assert sizes == sorted(set(sizes))


def lopsided(i, j):
    return (3 * i + j) % 11


@pytest.mark.parametrize("buckets", [None, 4])
def test_a_hash_gets_numbers_in_order_and_keeps_its_own_buckets(buckets):
    trace = explained(
        "1 2 10 11\n2 10 11\n1 2", algorithm="pcy", hash=lopsided, buckets=buckets
    ).trace
    (step,) = (own for own in trace.steps if own.kind == "buckets")
    pairs = list(combinations([1, 2, 10, 11], 2))
    assert step.totals["buckets"] == (buckets or 11)
    assert {
        tuple(map(int, pair)): own["bucket"] for pair, own in step.details["pairs"].items()
    } == {pair: lopsided(*pair) % (buckets or 11) for pair in pairs}
    assert "lopsided(i, j) = (3 * i + j) % 11" in str(trace)


def test_whole_numbers_sort_as_numbers_before_text():
    result = fm.mine(fm.parse_baskets("{b, 10, 7, 007, 2}"), support=1, min_size=5)
    assert result.itemsets.page(0, 1)[0]["itemsets"] == ("2", "007", "7", "10", "b")


def test_a_sample_of_every_basket_has_its_memory_and_says_so():
    comparison = fm.mine(fm.parse_baskets("{a, b} {a}"), support=1, compare=True).comparison
    toivonen = next(run for run in comparison.runs if run.algorithm == "toivonen")
    assert toivonen.took_all
    assert toivonen.counter_bytes > 0
    assert "Eclat" in comparison_block(comparison, timed=False).text.rpartition("Toivonen")[2]


def test_a_hash_compares_typed_digits_as_numbers():
    trace = explained("2 9 10\n2 9 10", algorithm="pcy", hash=lambda i, j: i * (i < j)).trace
    (step,) = (own for own in trace.steps if own.kind == "buckets")
    assert [own["bucket"] for own in step.details["pairs"].values()] == [2, 2, 9]
