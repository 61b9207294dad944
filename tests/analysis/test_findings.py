"""Highlights, families, money, `together` and `score`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers.definitions import by_chance
from helpers.shops import independent, planted, receipts

import fim_magics as fm

ORDERS = {"basket": "order", "item": "product"}


def pairs(rules):
    return [{*row["antecedents"], *row["consequents"]} for row in rules.page(0, len(rules))]


def families(result):
    return sorted(map(sorted, result.families().groupby("family")["item"].agg(list)))


def test_planted_pairs_and_families_are_found_and_nothing_else():
    result = fm.mine(planted())
    baking = {"flour", "oil", "salt", "yeast"}
    assert len(result.highlights) == 3
    assert sorted(pair <= baking for pair in pairs(result.highlights)) == [False, True, True]
    assert {"gin", "tonic"} in pairs(result.highlights)
    assert families(result) == [sorted(baking), ["gin", "tonic"]]


def test_highlights_obey_what_was_given():
    result = fm.mine(planted())
    assert pairs(result.at(rhs="gin").highlights) == [{"gin", "tonic"}]
    assert {"gin", "tonic"} not in pairs(result.at(exclude="gin").highlights)
    assert not len(result.at(support=190).highlights)
    assert not len(result.at(confidence=0.99).highlights)


def test_a_stream_and_a_loaded_result_have_the_same_highlights(tmp_path):
    path = tmp_path / "baskets.csv"
    path.write_text("\n".join(map(",".join, planted() * 12)))
    whole = fm.mine(path, support=900, algorithm="apriori")
    streamed = fm.mine(path, support=900, algorithm="apriori", memory="1MB")
    assert not isinstance(streamed.source, fm.Baskets)
    whole.save(tmp_path / "shop.parquet")
    for other in (streamed, fm.load(tmp_path / "shop.parquet")):
        pd.testing.assert_frame_equal(
            *(r.highlights.to_pandas(measures="adjusted_lift") for r in (other, whole))
        )
        for name in ("together", "score"):
            with pytest.raises(fm.MiningError, match=rf"{name}\(\) needs"):
                getattr(other, name)()


def test_a_version_1_file_has_plain_evidence_and_refuses_adjusted_lift():
    rules = fm.load(Path(__file__).parents[1] / "results" / "version_1.parquet").rules
    both, lift = rules.column("count"), np.maximum(rules.column("lift"), 1)
    assert rules.column("evidence") == pytest.approx(both * (np.log(lift) - 1 + 1 / lift))
    with pytest.raises(fm.MiningError, match="adjusted_lift needs the sizes"):
        rules.column("adjusted_lift")


@pytest.mark.parametrize("form", ["frame", "commas", "decimal commas", "loaded"])
def test_extra_revenue_is_the_surplus_times_the_median_line(form, tmp_path):
    source = receipts().query("shop == 'north' and day < '2024-07'")
    if "commas" in form:
        style = {"sep": ";", "decimal": ","} if "decimal" in form else {}
        source.to_csv(source := tmp_path / "orders.csv", index=False, **style)
    result = fm.mine(source, value=["quantity", "price"], support=20, **ORDERS)
    if form == "loaded":
        result.save(tmp_path / "shop.parquet")
        result = fm.load(tmp_path / "shop.parquet")
    (row,) = result.highlights.page(0, 9, ["count", "lift", "adjusted_lift", "extra_revenue"])
    assert (row["antecedents"], row["consequents"]) == (("gin",), ("tonic",))
    chance = row["count"] / min(row["lift"], row["adjusted_lift"])
    assert row["extra_revenue"] == pytest.approx((row["count"] - chance) * 2 * 1.5)


def test_a_note_names_what_is_in_every_basket():
    assert "Every basket holds 'bag'" in fm.mine([[*b, "bag"] for b in planted()]).notes[-1]


@pytest.mark.usefixtures("both_ways")
def test_together_is_as_defined():
    baskets = independent(2, 200, 12)
    items = sorted(set().union(*baskets))
    held = np.array([[item in basket for item in items] for basket in baskets], float)
    weights = 1 / np.sqrt(np.maximum(held.sum(axis=1) - 1, 1))
    company = held.sum(axis=1) > 1
    totals, prior = weights @ held, 20 * weights[company].mean()
    usual = np.average(held[company], axis=0, weights=weights[company])
    scores = (held.T * weights @ held + prior * usual) / (totals[:, None] + prior)
    np.fill_diagonal(scores, 0)
    frame = fm.mine(baskets, support=50).together(k=3)
    assert [*frame] == ["item", "rank", "offer", "count", "score"]
    assert len(frame) == 3 * len(items)
    for row in frame.itertuples():
        own, offer = items.index(row.item), items.index(row.offer)
        assert row.score == pytest.approx(scores[own, offer])
        assert row.score == pytest.approx(np.sort(scores[own])[-row.rank])
        assert row.count == held[:, own] @ held[:, offer]


def test_what_was_bought_with_it_comes_first_and_what_is_bought_alone_never():
    baskets = [["petrol"]] * 300 + [["gin", "tonic"]] + [["milk", f"a{n}"] for n in range(300)]
    offers = fm.mine(baskets).together(k=2).groupby("item")["offer"].agg(list)
    assert offers["gin"] == ["tonic", "milk"]
    assert "petrol" not in offers.sum()


@pytest.mark.usefixtures("both_ways")
def test_together_by_extra_goes_by_the_baskets_above_chance():
    baskets = planted()[:400]
    frame = fm.mine(baskets, lhs="gin").together(k=3, by="extra")
    assert frame["offer"][0] == "tonic"
    assert frame["score"].is_monotonic_decreasing
    extra = [row.count - by_chance(baskets, {"gin"}, {row.offer}) for row in frame.itertuples()]
    assert [*frame["score"]] == pytest.approx(extra)


def test_offers_obey_the_item_constraints():
    result = fm.mine(planted(), support=100)

    def offers(**options):
        frame = result.at(**options).together()
        return set(zip(frame["item"], frame["offer"], strict=True))

    assert {offer for _, offer in offers(rhs=["gin", "oil"])} == {"gin", "oil"}
    assert {item for item, _ in offers(lhs="gin")} == {"gin"}
    assert {("gin", "tonic"), ("salt", "gin")} <= offers(contains="gin")
    assert all("gin" in pair for pair in offers(contains="gin"))
    assert offers(contains=["gin", "oil"]) == {("gin", "oil"), ("oil", "gin")}
    rates = result.at(rhs="tonic", support=None).score(k=1)["hit_rate"]
    assert rates[0] == rates[2] == pytest.approx(rates[1], rel=0.1)


def test_score_holds_out_the_latest_baskets():
    baskets = [["tea", "jam"]] * 20 + [["tea", "bun"]] * 80
    days = pd.date_range("2024-01-01", periods=100)[::-1]
    lines = pd.DataFrame({"order": range(100), "date": days, "item": baskets}).explode("item")
    dated, plain = (fm.mine(lines, **date).score(k=1) for date in ({}, {"date": False}))
    assert (dated["hit_rate"][2], dated["held_out"][2]) == (0, "the latest by date")
    assert (plain["hit_rate"][2], plain["held_out"][2]) == (1, "the last in row order")


def test_score_gives_the_rules_thresholds_that_cover_the_items_unless_some_were_given():
    automatic, given = (fm.mine(planted(), **own).score() for own in ({}, {"confidence": 0.6}))
    assert automatic["coverage"][1] > 0.99 > 0.5 > given["coverage"][1]


def test_only_offers_that_suit_the_item_are_above_chance():
    best_sellers, _, together = fm.mine(planted()).score(k=2, holdout="50%")["above_chance"]
    assert abs(best_sellers) < 0.03 < 0.06 < together


def test_score_refuses_a_table():
    table = pd.DataFrame({"sky": ["sun", "rain"] * 20, "play": ["out", "in"] * 20})
    with pytest.raises(fm.MiningError, match="table"):
        fm.mine(table, layout="table").score()


def test_score_is_as_defined_and_learns_from_the_earlier_baskets_alone():
    groups = [[f"{letter}{n}" for letter in "abc"] for n in range(25)]
    baskets = planted(0, groups)
    earlier, later = baskets[:-500], [b for b in baskets[-500:] if len(b) > 1]
    offers = fm.mine(earlier).together(k=2).groupby("item")["offer"].agg(set)
    hits = [np.mean([bool(offers[item] & set(b)) for item in b]) for b in later]
    scores = fm.mine(baskets).score(k=2, holdout=500).set_index("method")
    assert scores.loc["together", "hit_rate"] == pytest.approx(np.mean(hits))
    assert scores.loc["together", "verdict"] == "beats the best sellers"


def test_score_says_when_nothing_beats_the_best_sellers():
    assert fm.mine(independent(0)).score()["verdict"][0] == "nothing beats the best sellers"


def test_the_known_highlights_of_groceries(shared_data):
    highlights = fm.mine(shared_data / "wild" / "groceries.csv").highlights
    found = {
        (*row["antecedents"], *row["consequents"]): (row["count"], round(row["adjusted_lift"], 2))
        for row in highlights.page(0, 10, ["count", "adjusted_lift"])
    }
    assert next(iter(found)) == ("liquor", "bottled beer")
    assert found["liquor", "bottled beer"] == (46, 7.23)
    assert found["flour", "sugar"] == (49, 3.53)


@pytest.mark.parametrize("name", ["groceries.csv", "fruithut_original.txt", "online_retail.csv.gz"])
def test_highlights_last(shared_data, name):
    baskets = fm.read_baskets(shared_data / "wild" / name).to_lists()
    half = len(baskets) // 2
    tested = fm.mine(baskets[:half]).highlights.evaluate(baskets[half:])
    assert (tested["new confidence"] >= tested["confidence"] / 2).mean() >= 0.85
