import random

import numpy as np
import pandas as pd
import pytest
from helpers import definitions as brute
from helpers import oracle
from helpers.mining import EIGHT_BASKETS as BASKETS
from helpers.mining import mine_orders, orders

import fim_magics as fm


def test_evaluate_matches_its_definition():
    rng = random.Random(2)
    names = ["count", "support", "confidence", "lift", "conviction", "improvement", "fisher_p"]
    for _ in range(25):
        rules = fm.mine(brute.random_baskets(rng), support=2, confidence=0.7).rules.head(40)
        others = [[i for i in reversed(b) if i != "a"] + ["z"] for b in brute.random_baskets(rng)]
        counts = brute.Counter(oracle.frequent(others, 1))
        frame = rules.evaluate(others, measures=names)
        assert list(frame["lift"]) == list(rules.to_pandas()["lift"])
        for row in frame.to_dict("records"):
            left, right = row["antecedents"], row["consequents"]
            expected = [0, 0, 0 if counts[left] else np.nan, *[np.nan] * 4]
            if counts[left] and counts[right]:
                values = brute.measured(counts, len(others), left, right)
                expected = [float(values[name]) for name in names]
            assert [row[f"new {n}"] for n in names] == pytest.approx(expected, nan_ok=True)


def test_evaluate_reads_and_shapes_the_other_data_alike():
    frame = orders(BASKETS, "pppqqqrr")
    rules = mine_orders(frame, support=2, taxonomy={"a": "V", "e": "V"}, absent="d").rules
    same = rules.evaluate(frame[::-1], measures="customers")
    assert list(same)[2:6] == ["count", "new count", "support", "new support"]
    assert same["new lift"].equals(same["lift"])
    assert same["new customers"].equals(same["customers"])
    assert rules.evaluate(BASKETS)["new count"].equals(same["count"])
    renamed = frame.rename(columns={"product": "sku"})
    assert rules.evaluate(renamed, item="sku")["new count"].equals(same["count"])


def test_evaluate_refuses_data_that_cannot_be_compared():
    rules = fm.mine(BASKETS, support=2).rules
    with pytest.raises(fm.MiningError, match="none of the rules' items"):
        rules.evaluate([["A", "B"]])
    with pytest.raises(fm.MiningError, match="--support has no meaning"):
        rules.evaluate(BASKETS, support=2)


SHOP = [["milk", "jam"]] * 2 + [["cheese", "jam"]] * 2 + [["tea"]]
WORDS = ["milk", "Milk", "cheese", "dairy", "jam", "tea", "bag", 7]
TABLE = pd.DataFrame(
    [("milk", "other", "fresh"), ("cheese", "cheese", "fresh"), ("jam", "other", "sweet")],
    columns=["item", "kind", "area"],
)
SHAPINGS = {
    "ignore_case": [True],
    "names": [{"milk": "Milk 1l", "cheese": "jam", 7: "seven"}, {"tea": "same", "bag": "same"}],
    "exclude": ["bag", "cheese", "dairy", "fresh", "m*", ["tea", "sweet"], "same*"],
    "max_basket": [2, 3, 4],
    "taxonomy": [{"milk": "dairy", "cheese": "dairy", "dairy": "fresh", "tea": "tea"}, TABLE],
    "level": [1, "level 1", "level 2"],
    "absent": ["tea", "dairy", "jam,bag", 7],
    "transpose": [True],
}


def is_unchanged(rules, baskets):
    frame = rules.evaluate(baskets)
    return frame["count"].equals(frame["new count"]) and frame["lift"].equals(frame["new lift"])


def test_evaluating_the_mined_data_changes_nothing(tmp_path):
    rng, n_checked = random.Random(4), 0
    for _ in range(250):
        baskets = [rng.sample(WORDS, rng.randint(1, 4)) for _ in range(9)]
        options = {
            name: rng.choice(values) for name, values in SHAPINGS.items() if rng.random() < 0.4
        }
        early = {name: value for name, value in options.items() if rng.random() < 0.3}
        late = {name: value for name, value in options.items() if name not in early}
        try:
            read = fm.read_baskets(baskets, **early)
            result = fm.mine(read, support=2, confidence=0.3, max_size=3, **late)
        except fm.MiningError:
            continue
        result.save(tmp_path / "r.parquet")
        for rules in (result.rules, fm.load(tmp_path / "r.parquet").rules):
            for same in (
                baskets,
                baskets[::-1] if "transpose" not in options else read,
                read,
                result.source,
            ):
                assert is_unchanged(rules, same), (baskets, early, late)
        n_checked += len(result.rules) > 0
    assert n_checked > 100


@pytest.mark.parametrize(
    "options",
    [
        {"basket": "col1", "item": "col2"},
        {"basket": "col1", "item": "col2", "where": "col3 > 0", "max_basket": 2},
    ],
)
def test_rows_given_as_lists_are_read_as_rows_again(options):
    rows = [
        (n, item, len(item) - 3) for n, basket in enumerate(SHOP * 2) for item in [*basket, "water"]
    ]
    rules = fm.mine(rows, support=2, **options).rules
    assert len(rules)
    assert is_unchanged(rules, rows)


def test_another_period_may_lack_items_and_have_new_ones():
    parents = {"milk": "dairy", "cheese": "dairy", "yogurt": "dairy"}
    rules = fm.mine(SHOP, support=2, absent="tea", exclude="milk*", taxonomy=parents).rules
    frame = rules.evaluate([["yogurt", "jam"], ["milk", "milkshake", "jam"]])
    counts = dict(
        zip(
            map(frozenset.union, frame["antecedents"], frame["consequents"]),
            frame["new count"],
            strict=True,
        )
    )
    assert counts[frozenset(["jam", "not tea"])] == 2
    assert counts[frozenset(["jam", "dairy"])] == 1


def test_other_numbers_fall_into_the_mined_intervals():
    people = pd.DataFrame({"age": [17, 20, 30, 40, 65, 90], "sex": list("mmffff")})
    others = pd.DataFrame({"age": [5, 29, 30, 99], "sex": list("mmmf")})
    rules = fm.mine(people, support=2).rules
    assert list(rules.filter(lhs="sex=m").evaluate(others)["new count"]) == [2]
    assert list(rules.filter(lhs="age=[65, 90]").evaluate(others)["new count"]) == [1]
    with pytest.raises(fm.MiningError, match="differ from the mined ones in --bins"):
        rules.evaluate(fm.read_baskets(others))


def test_a_new_test_replaces_only_those_on_its_column():
    frame = pd.DataFrame(
        [
            (f"{year}-{n}", item, year, 1 if n else -1)
            for year in (1, 2)
            for n in range(2 + year)
            for item in "ab"
        ],
        columns=["order", "item", "Year", "Quantity"],
    )
    rules = fm.mine(frame, support=2, where=["Quantity > 0", "Year = 1"]).rules
    counts = [rules.evaluate(frame, where=where)["new count"][0] for where in ("year=2", None)]
    assert counts == [3, 5]  # with no test, the returns still go
