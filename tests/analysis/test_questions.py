"""A made-up shop gives back what was planted, and one with nothing planted gives nothing."""

import random

import numpy as np
import pandas as pd
import pytest
from helpers.definitions import by_chance
from helpers.shops import planted, regulars, shuffled

import fim_magics as fm
from fim_magics.analysis.breakdown import breakdown

QUESTIONS = ("bundles", "changes", "substitutes", "bought_next")
KIT = frozenset(f"kit {n}" for n in range(5))
LINES = regulars()


@pytest.fixture(scope="module")
def shop():
    return fm.mine(LINES)


@pytest.mark.parametrize("seed", range(3))
def test_what_was_planted_comes_back_and_no_trap_does(seed):
    shop = fm.mine(regulars(seed))
    assert [*shop.bundles()["items"]] == [KIT]
    changes = shop.changes().set_index("item")
    assert changes.loc["cherries", "segment"] == "2023-07"
    assert not changes.index.str.contains("item|cola|kit").any()
    assert [{*pair} for pair in shop.substitutes()[["item", "other"]].to_numpy()] == [
        {"cola A", "cola B"}
    ]
    assert shop.bought_next()[["item", "then"]].to_numpy().tolist() == [["printer", "ink"]]


@pytest.mark.parametrize("seed", range(3))
def test_nothing_planted_gives_nothing(seed):
    shop = fm.mine(regulars(seed, planted=False))
    assert [len(getattr(shop, question)()) for question in QUESTIONS] == [0] * 4
    assert [*shop.bought_next()] == ["item", "then", "customers", "expected"]


def test_shuffled_baskets_have_no_bundle():
    assert len(fm.mine(planted()).bundles()) == 1
    assert fm.mine(shuffled(planted(), 20)).bundles().empty


def test_a_bundle_has_the_measures_of_its_weakest_member():
    baskets = planted()
    (row,) = fm.mine(baskets).bundles().to_dict("records")
    items = row["items"]
    rules = fm.mine(baskets, support=50, confidence=0, contains=items, max_size=4, max_rhs=1).rules
    (weakest,) = rules.sort("evidence", ascending=True).page(0, 1, ["count", "evidence"])
    chance = by_chance(baskets, set(weakest["antecedents"]), set(weakest["consequents"]))
    assert items == {"flour", "yeast", "salt", "oil"}
    assert (row["count"], row["evidence"]) == pytest.approx((weakest["count"], weakest["evidence"]))
    assert row["adjusted_lift"] == pytest.approx(row["count"] / chance)


def test_a_large_kit_is_one_row_and_leaves_room_for_a_small_one():
    dice, large, small = random.Random(0), [f"k{n}" for n in range(16)], ["a", "b", "c"]
    baskets = [[f"x{i}" for i in dice.sample(range(99), dice.randint(1, 30))] for _ in range(2000)]
    baskets = [b + large * (n % 20 == 0) + small * (n % 50 == 1) for n, b in enumerate(baskets)]
    assert sorted(fm.mine(baskets).bundles()["items"], key=len) == [set(small), set(large)]


def test_with_money_the_dearer_bundle_leads():
    baskets = planted(groups=["abc", "xyz"])
    lines = pd.DataFrame({"item": baskets}).rename_axis("order").explode("item")
    for dear in "ax":
        priced = lines.assign(price=np.where(lines["item"] == dear, 50, 1))
        assert dear in fm.mine(priced, value="price").bundles()["items"][0]


def test_the_counts_are_those_of_the_lines(shop):
    held = pd.crosstab([LINES["customer"], LINES["date"]], LINES["item"]).astype(bool)
    in_july = held.index.get_level_values("date").month == 7
    change = shop.changes().set_index("item").loc["cherries"]
    assert change["count"] == held["cherries"][in_july].sum()
    usual = held["cherries"][~in_july].groupby(held[~in_july].sum(axis=1).clip(upper=9)).mean()
    like_size = usual[held[in_july].sum(axis=1).clip(upper=9)].sum()
    assert change["expected"] == pytest.approx(like_size, rel=0.1)
    colas = held[["cola A", "cola B"]].groupby("customer").any()
    assert shop.substitutes().loc[0, ["count", "customers"]].tolist() == [
        0,
        colas.all(axis=1).sum(),
    ]
    firsts = LINES.groupby(["item", "customer"])["date"].min()
    waits = (firsts["ink"] - firsts["printer"]).dt.days
    assert shop.bought_next(days=9)["customers"][0] == waits.between(1, 9).sum()


def test_one_customer_s_binge_and_larger_baskets_are_no_change():
    lines = regulars(planted=False)
    binge = pd.DataFrame({"order": range(80), "customer": 7, "date": pd.Timestamp("2023-05-05")})
    assert (
        fm.mine(pd.concat([lines, binge.assign(item="item 50")]).astype({"order": str}))
        .changes()
        .empty
    )
    sizes = lines.groupby("order")["item"].transform("size")
    rng = np.random.default_rng(0)
    is_large = sizes.groupby(lines["order"]).transform(lambda own: own > rng.integers(0, 12))
    assert fm.mine(lines.assign(shop=is_large), by="shop").changes().empty


def test_the_item_constraints_apply_and_automatic_thresholds_do_not(shop):
    assert [*shop.at(rhs="cherries").changes()["item"]] == ["cherries"]
    assert len(shop.at(contains="kit 3").bundles()) == len(shop.at(lhs="cola B").substitutes()) == 1
    assert len(shop.at(lhs="printer", rhs="ink").bought_next()) == 1
    assert shop.at(lhs="ink").bought_next().empty
    assert shop.at(contains="ink").bundles().empty
    assert shop.at(support=5000).bundles().empty
    assert [*shop.at(exclude="kit 0").bundles()["items"]] == [KIT - {"kit 0"}]
    assert len(shop.changes(k=2)) == 2


def test_an_ancestor_or_an_absence_is_no_finding():
    shop = fm.mine(
        LINES, taxonomy={"cola A": "cola", "cola B": "cola", "kit 0": "kits"}, absent="cola A"
    )
    assert all(not {"kit 0", "kits"} <= items for items in shop.bundles()["items"])
    assert len(shop.substitutes()) == 1


@pytest.mark.parametrize(
    ("question", "off", "flag"),
    [
        ("changes", "date", "--date COLUMN or --by"),
        ("substitutes", "customer", "Give --customer"),
        ("bought_next", "date", "Give --date"),
    ],
)
def test_a_question_names_the_option_that_it_needs(question, off, flag):
    with pytest.raises(fm.MiningError, match=flag):
        getattr(fm.mine(LINES[:6000], **{off: False}), question)()


def test_substitutes_need_no_date():
    assert len(fm.mine(LINES.sort_values("date"), date=False).substitutes()) == 1


@pytest.mark.parametrize("question", QUESTIONS)
def test_what_a_result_cannot_do_is_refused_by_name(question, shop, tmp_path):
    shop.save(tmp_path / "shop.parquet")
    LINES.to_csv(tmp_path / "lines.csv", index=False)
    for other in (
        fm.load(tmp_path / "shop.parquet"),
        fm.mine(tmp_path / "lines.csv", memory="1MB", support=500),
    ):
        with pytest.raises(fm.MiningError, match=rf"{question}\(\) needs the baskets"):
            getattr(other, question)()


@pytest.mark.parametrize("question", QUESTIONS[1:])
def test_a_question_keeps_within_the_memory(question, shop):
    with pytest.raises(fm.LimitError, match="--memory"):
        getattr(fm.mine(shop.source, support=2000, memory="1MB"), question)()


@pytest.mark.parametrize("n_lines", [1, 2, 30])
def test_a_few_lines_or_missing_values_give_empty_answers(n_lines):
    lines = LINES[:n_lines].assign(customer=lambda rows: rows["customer"].where(rows.index > 9))
    shop = fm.mine(lines, basket="order", item="item", customer="customer", date="date")
    assert [len(getattr(shop, question)()) for question in QUESTIONS] == [0] * 4


def test_the_known_bundles_of_groceries(shared_data):
    found = fm.mine(shared_data / "wild" / "groceries.csv").bundles()["items"]
    assert [*map(min, found)] == ["bottled beer", "ham", "rolls/buns"]


@pytest.mark.parametrize("role", [{"date": "day"}, {"by": "day:month"}])
def test_a_date_column_may_be_empty(role):
    rows = pd.DataFrame({"order": np.arange(100) // 2, "item": [*"ab"] * 50, "day": pd.NaT})
    assert fm.mine(rows, basket="order", item="item", **role).changes().empty


def test_a_change_says_when_its_item_was_on_sale_and_opens_to_the_same_usual_count(tmp_path):
    days = pd.date_range("2024-01-01", "2024-03-31").repeat(6)
    second = np.where((days.month > 1) & (np.arange(len(days)) % 2 == 0), "scone", "bun")
    rows = pd.DataFrame({"order": range(len(days)), "date": days, "item": "tea"})
    result = fm.mine(pd.concat([rows, rows.assign(item=second)]))
    result.to_html(tmp_path / "report.html")
    report = (tmp_path / "report.html").read_text("utf-8")
    assert "0 baskets, where 93 would be usual. It first sold in Feb 2024." in report
    found = breakdown(result._selection.store, [], [result.labels.id_of("scone")])
    assert found.expected[0] == pytest.approx(93)


def test_a_few_hours_of_a_last_month_do_not_show_that_an_item_went_off_sale(tmp_path):
    days = pd.date_range("2024-01-01", "2024-04-01").repeat(6)[:-4]
    has_scone = np.arange(len(days)) % np.where(days.month == 2, 2, 12) == 0
    rows = pd.DataFrame({"order": range(len(days)), "date": days, "item": "tea"})
    second = np.where(has_scone & (days.month < 4), "scone", "bun")
    fm.mine(pd.concat([rows, rows.assign(item=second)])).to_html(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert " is more common in Feb 2024" in page
    assert "last sold" not in page


def test_bundles_keep_to_max_size_and_a_taxonomy_does_not_repeat_one():
    assert fm.mine(LINES, max_size=2).bundles().empty
    assert len(fm.mine(LINES, taxonomy={"kit 0": "k", "kit 1": "k"}).bundles()) == 1
