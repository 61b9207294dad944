"""Chance is as defined, finds nothing in shuffled baskets, and survives streams and saving."""

import random

import numpy as np
import pandas as pd
import pytest
from helpers.definitions import by_chance
from helpers.reading import write
from helpers.shops import independent, planted, shuffled

import fim_magics as fm
from fim_magics.reading.datasets import Dataset

PAIRS = {"confidence": 0, "max_size": 2}


def measure(rules, left, right, name):
    return rules.filter(lhs=left, rhs=right).column(name).item()


@pytest.mark.usefixtures("both_ways")
def test_adjusted_lift_and_evidence_are_as_defined():
    baskets = independent(1, 300, 30)
    rules = fm.mine(baskets, support=8, confidence=0, max_size=3).rules
    rows = rules.page(0, len(rules), ["count", "adjusted_lift", "evidence"])[::3]
    assert sum(row["evidence"] > 0 for row in rows) > 10
    for row in rows:
        left, right, both = set(row["antecedents"]), set(row["consequents"]), row["count"]
        chance = by_chance(baskets, left, right)
        a, c = (sum(side <= basket for basket in baskets) for side in (left, right))
        seen, wanted = (
            np.array([x, a - x, c - x, len(baskets) - a - c + x]) for x in (both, chance)
        )
        evidence = seen[seen > 0] @ np.log((seen / wanted)[seen > 0]) if both > chance else 0
        assert row["adjusted_lift"] == pytest.approx(both / chance)
        assert row["evidence"] == pytest.approx(evidence, abs=1e-9)


@pytest.mark.parametrize(
    ("sizes", "n_items"),
    [([2, 3], 30), (range(2, 12), 40), ([2, 5, 20, 60], 150), ([2, 10, 100, 300], 600)],
)
def test_nothing_stands_out_in_shuffled_baskets(sizes, n_items):
    rng, popularity = np.random.default_rng(0), 1 / np.arange(3, n_items + 3) ** 0.7
    drawn = [
        rng.choice(n_items, size, replace=False, p=popularity / popularity.sum()).tolist()
        for size in rng.choice(sizes, 2000 if n_items > 99 else 12_000)
    ]
    result = fm.mine(shuffled(drawn, 8), support=30, **PAIRS)
    assert np.median(result.rules.column("adjusted_lift")) == pytest.approx(1, abs=0.05)
    assert not result.anything_stands_out


@pytest.mark.parametrize("seed", range(5))
def test_chance_never_exceeds_a_side(seed):
    dice, kit = random.Random(seed), list("abcde")
    baskets = [dice.sample(range(120), dice.choice([1, 2, 5, 9, 100])) for _ in range(300)]
    baskets = [[*map(str, b), *(i for i in kit if dice.random() < len(b) / 105)] for b in baskets]
    rules = fm.mine(baskets, support=5, confidence=0, exclude=[*map(str, range(seed, 120, 40))],
                    contains=kit[:3], max_size=4).rules  # fmt: skip
    both, a, c, lift = map(
        rules.column, ["count", "antecedent count", "consequent count", "adjusted_lift"]
    )
    assert len(both)
    assert (both / lift <= np.minimum(a, c) + 1e-9).all()


@pytest.mark.parametrize("kit", ["ab", "abcd"])
@pytest.mark.parametrize("n_baskets", [50, 120, 500])
def test_an_obvious_kit_stands_out_among_few_baskets(kit, n_baskets):
    dice = random.Random(0)
    baskets = [
        [f"x{i}" for i in dice.sample(range(15), dice.randint(1, 5))] for _ in range(n_baskets)
    ]
    baskets[::4] = [[*kit, *basket[: at % 3]] for at, basket in enumerate(baskets[::4])]
    found = fm.mine(baskets).highlights.page(0, 10)
    assert {item for row in found for item in row["antecedents"] + row["consequents"]} == set(kit)


def test_a_pair_may_be_the_only_basket_of_its_size():
    assert len(fm.mine([["a", "b"]] * 50 + [["c"]] * 50).highlights) == 1


@pytest.mark.parametrize("as_table", [False, True])
def test_a_set_menu_is_no_finding(as_table):
    menu = [[drink, cake] for drink in ("tea", "coffee") for cake in ("bun", "scone")] * 100
    table = pd.DataFrame([*menu, ["tea", None]], columns=["drink", "cake"])
    result = fm.mine(table, layout="table", **PAIRS) if as_table else fm.mine(menu, **PAIRS)
    assert not result.anything_stands_out
    assert result.rules.column("adjusted_lift") == pytest.approx([1] * 8)


def test_a_fee_on_large_baskets_is_no_finding():
    dice = random.Random(0)
    baskets = [dice.sample(range(80), dice.choice([2, 4, 8, 16, 30])) for _ in range(3000)]
    result = fm.mine(
        [[*map(str, b), *["fee"] * (len(b) == 30)] for b in baskets], support=50, **PAIRS
    )
    assert measure(result.rules, "1", "fee", "lift") > 2
    assert measure(result.rules, "1", "fee", "adjusted_lift") == pytest.approx(1, abs=0.05)
    assert not result.anything_stands_out


def test_highlights_rest_on_several_customers_and_go_by_them():
    dice = random.Random(0)
    rows = [(n % 200, [f"x{i}" for i in dice.sample(range(40), 4)]) for n in range(2000)]
    for pair, n_baskets, n_buyers in [("ab", 90, 3), ("cd", 50, 4), ("ef", 30, 30)]:
        rows += [(n % n_buyers, [*pair, f"x{n % 40}"]) for n in range(n_baskets)]
    sales = pd.DataFrame(rows, columns=["customer", "item"]).rename_axis("order").explode("item")

    def firsts(rules):
        return "".join(min(row["antecedents"] + row["consequents"]) for row in rules.page(0, 10))

    assert sorted(firsts(fm.mine(sales, customer=False).highlights)) == [*"ace"]
    assert firsts(fm.mine(sales).highlights) == "ec"
    assert firsts(fm.mine(sales).highlights.sort("evidence")) == "ce"


def test_a_stream_counts_longer_sides_only_when_asked(tmp_path, monkeypatch):
    path = write(tmp_path, "\n".join(map(",".join, planted())))
    options = {"support": 60, "confidence": 0.3}
    whole = fm.mine(path, **options).rules.column("evidence")
    monkeypatch.setattr(Dataset, "bytes_to_mine", lambda _: 2**60)
    result, passes = fm.mine(path, **options), []
    scan = type(result.source).scan
    monkeypatch.setattr(type(result.source), "scan", lambda *args: passes.append(1) or scan(*args))
    assert "rules" in str(result)
    assert len(result.rules.filter(max_size=2).column("evidence"))
    assert not passes
    assert result.rules.column("evidence").tolist() == whole.tolist()
    assert len(result.rules.best(3)) == 3
    assert len(passes) == 1


@pytest.mark.parametrize("options", [{}, {"closed": True}, {"min": "adjusted_lift=1.3"}], ids=str)
def test_a_saved_result_keeps_the_counts_by_size(options, tmp_path):
    result = fm.mine(planted(), support=60, confidence=0.3, **options)
    result.save(tmp_path / "once.parquet")
    fm.load(tmp_path / "once.parquet").save(tmp_path / "twice.parquet")
    loaded = fm.load(tmp_path / "twice.parquet")
    assert loaded.rules.column("evidence").tolist() == result.rules.column("evidence").tolist()
    assert loaded.highlights.page(0, 10) == result.highlights.page(0, 10)
