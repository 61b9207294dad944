import random

import numpy as np
import pandas as pd
import pytest
from helpers.definitions import by_chance
from helpers.shops import planted, receipts, shuffled
from scipy.stats import chi2, false_discovery_control

import fim_magics as fm

ORDERS = {"basket": "order", "item": "product", "support": 100, "confidence": 0, "max_size": 2}
LINES = receipts()


def differing(rules):
    rows = rules.page(0, len(rules), "segment_q")
    return {frozenset(r["antecedents"] + r["consequents"]) for r in rows if r["segment_q"] < 0.05}


@pytest.mark.parametrize("customer", [None, "buyer"])
def test_the_measures_are_as_defined(customer):
    rules = fm.mine(LINES, by="shop", customer=customer or False, **ORDERS | {"support": 450}).rules
    orders = LINES.groupby("order").agg({"product": set, "shop": "first", "buyer": "first"})
    table, p_values = rules.by_segment().set_index(["antecedents", "consequents", "segment"]), []
    rows = rules.page(0, len(rules), ["within_lift", "segment_q", "count"])
    for row in rows:
        left, right = frozenset(row["antecedents"]), frozenset(row["consequents"])
        ties, weights, chance = [], [], 0
        for shop, own in orders.groupby("shop"):
            y, z = (own["product"].map(side.issubset) for side in (left, right))
            both, a, c, n = (y & z).sum(), y.sum(), z.sum(), len(own)
            assert [*table.loc[left, right, shop]] == pytest.approx(
                [both, both / a, both * n / a / c]
            )
            seen, wanted = (
                np.array([x, a - x, c - x, n - a - c + x]) + 0.5
                for x in (both, by_chance(own["product"], left, right))
            )
            k = (y & z).groupby(own["buyer"]).sum() if customer else y & z
            ties.append(np.log(seen / wanted) @ [1, -1, -1, 1])
            weights.append(k.sum() / (k**2).sum() / (1 / seen).sum())
            chance += a * c / n
        assert row["within_lift"] == pytest.approx(row["count"] / chance)
        p_values.append(chi2.sf(weights @ (ties - np.average(ties, weights=weights)) ** 2, 1))
    assert len(rows) > 6
    assert [row["segment_q"] for row in rows] == pytest.approx(false_discovery_control(p_values))


@pytest.mark.parametrize("by", ["shop", "day:month"])
def test_a_planted_difference_is_found(by):
    assert differing(fm.mine(LINES, by=by, **ORDERS).rules) == {frozenset(["gin", "tonic"])}


def as_lines(baskets, **columns):
    frame = pd.DataFrame({"order": range(len(baskets)), "product": baskets, **columns})
    return frame.explode("product", ignore_index=True)


def with_habits(seed):
    rng, baskets, buyers, groups = random.Random(seed), [], [], []
    for buyer in range(400):
        habit, group = rng.sample(range(8), 3), rng.choice("AB")
        for _ in range(rng.choice([1, 5, 30])):
            baskets.append([f"p{i}" for i in habit if rng.random() < 0.9] or ["p0"])
            buyers.append(buyer), groups.append(group)
    return as_lines(baskets, buyer=buyers, group=groups)


def test_made_up_segments_of_customers_with_habits_seldom_differ():
    assert differing(fm.mine(with_habits(0), by="group", customer=False, **ORDERS).rules)
    runs = (fm.mine(with_habits(seed), by="group", **ORDERS) for seed in range(100))
    assert sum(bool(differing(result.rules)) for result in runs) <= 5


def test_items_shuffled_within_segments_of_other_sizes_seldom_differ():
    north = [basket for basket in planted() if len(basket) < 6][:1000]
    south, n_flagged = planted(1)[:1000], 0
    for seed in range(20):
        baskets = shuffled(north, 6, seed) + shuffled(south, 6, seed)
        lines = as_lines(baskets, shop=["N"] * 1000 + ["S"] * 1000)
        n_flagged += bool(differing(fm.mine(lines, by="shop", **ORDERS | {"support": 30}).rules))
    assert n_flagged <= 1


def shop_of(both, a, c, n):
    """Baskets of ten items, so that their size has nothing to do with a or b."""
    starts = [["a", "b"]] * both + [["a"]] * (a - both) + [["b"]] * (c - both)
    starts += [[]] * (n - len(starts))
    dice = random.Random(n)
    return [start + [f"x{i}" for i in dice.sample(range(60), 10 - len(start))] for start in starts]


def two_shops(north, south):
    lines = as_lines(shop_of(*north) + shop_of(*south), shop=["N"] * north[3] + ["S"] * south[3])
    return fm.mine(lines, by="shop", contains=["a", "b"], **ORDERS)


def test_the_tie_is_compared_and_not_the_lift():
    assert differing(two_shops((300, 400, 400, 1000), (0, 400, 400, 1000)).rules)
    assert not differing(two_shops((750, 1000, 1000, 2000), (31, 200, 200, 8000)).rules)


def test_a_rule_that_only_one_segment_can_test_says_so():
    result = two_shops((300, 400, 400, 1000), (0, 9, 400, 1000))
    assert np.isnan(result.rules.sort("segment_q").column("segment_q")).all()
    assert "Nothing could be compared. Untested" in str(result)


@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%d/%m/%Y %H:%M", "%m/%d/%Y", "%d.%m.%Y"])
def test_any_spelling_of_a_date_gives_the_same_segments(spelling, tmp_path):
    dated = LINES.assign(day=pd.to_datetime(LINES["day"]))
    dated.to_csv(tmp_path / "orders.csv", index=False, date_format=spelling)
    one, other = (
        fm.mine(source, by="day:month", **ORDERS).rules.head(3).by_segment()
        for source in (dated, tmp_path / "orders.csv")
    )
    assert [*one["segment"][:12]] == [f"2024-{month:02}" for month in range(1, 13)]
    pd.testing.assert_frame_equal(one, other)


@pytest.mark.parametrize(
    ("written", "period"),
    [
        (lambda at: at.dt.strftime("%Y%m%d"), "month"),
        (lambda at: (at - pd.Timestamp("1899-12-30")).dt.days, "weekday"),
        (lambda at: (at - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1), "hour"),
        (lambda at: (at - pd.Timestamp(0)) // pd.Timedelta(seconds=1), "hour"),
        (lambda at: (at - pd.Timestamp(0)) // pd.Timedelta(milliseconds=1), "year"),
    ],
)
def test_a_date_that_is_a_number_gives_the_same_segments(written, period, tmp_path):
    moments = pd.to_datetime(LINES["day"]) + pd.to_timedelta(LINES["buyer"] % 24, "h")
    numbered = LINES.assign(day=written(moments))
    numbered.to_csv(tmp_path / "orders.csv", index=False)
    expected, *found = (
        fm.mine(source, by=f"day:{period}", **ORDERS).rules.head(3).by_segment()
        for source in (LINES.assign(day=moments), numbered, tmp_path / "orders.csv")
    )
    assert all(map(expected.equals, found))


def test_by_changes_no_rule():
    pd.testing.assert_frame_equal(
        *(fm.mine(LINES, by=by, **ORDERS).rules.to_pandas() for by in (None, "day:weekday"))
    )


def test_a_basket_in_two_segments_is_named():
    lines = pd.concat([LINES, LINES[LINES["order"] == "o7"].assign(shop="east")])
    with pytest.raises(fm.MiningError, match="'o7' lies in two segments"):
        fm.mine(lines, by="shop", **ORDERS)


@pytest.mark.parametrize("option", [{"by": "shop"}, {"value": "price"}])
def test_a_stream_refuses_by_name(option, tmp_path):
    pd.concat(LINES.assign(order=LINES["order"] + f"-{n}") for n in range(3)).to_csv(
        tmp_path / "orders.csv", index=False
    )
    with pytest.raises(fm.MiningError, match=f"--{next(iter(option))}"):
        fm.mine(tmp_path / "orders.csv", memory="512KB", **ORDERS | option)


def test_without_by_the_segments_are_refused():
    with pytest.raises(fm.MiningError, match="needs --by"):
        fm.mine(LINES, **ORDERS).rules.by_segment()


def test_a_result_that_could_not_be_loaded_is_not_saved(tmp_path):
    result = fm.mine(LINES, by="shop", min={"within_lift": 1.2}, **ORDERS)
    with pytest.raises(fm.MiningError, match="cannot keep --min within_lift"):
        result.save(tmp_path / "shop.parquet")
