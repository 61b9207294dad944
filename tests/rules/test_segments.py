import random

import numpy as np
import pandas as pd
import pytest
from helpers.shops import receipts
from scipy.stats import chi2, false_discovery_control

import fim_magics as fm

ORDERS = {"basket": "order", "item": "product", "support": 100, "confidence": 0, "max_size": 2}
LINES = receipts()


def differing(rules):
    rows = rules.page(0, len(rules), "segment_q")
    return {frozenset(r["antecedents"] + r["consequents"]) for r in rows if r["segment_q"] < 0.05}


@pytest.mark.parametrize("customer", [None, "buyer"])
def test_the_measures_are_as_defined(customer):
    rules = fm.mine(LINES, by="shop", customer=customer or False, **ORDERS | {"support": 400}).rules
    held = pd.crosstab(LINES["order"], LINES["product"]).astype(float)
    orders = LINES.groupby("order").first()
    table, p_values = rules.by_segment().set_index(["antecedents", "consequents", "segment"]), []
    rows = rules.page(0, len(rules), ["within_lift", "segment_q", "count"])
    for row in rows:
        (left,), (right,) = row["antecedents"], row["consequents"]
        logs, weights, chance = [], [], 0
        for shop, own in held.groupby(orders["shop"]):
            y, z, x = own[left], own[right], own[left] * own[right]
            lift = x.mean() / (y.mean() * z.mean())
            found = table.loc[frozenset([left]), frozenset([right]), shop]
            assert [*found] == pytest.approx([x.sum(), x.sum() / y.sum(), lift])
            influence = x / x.sum() - y / y.sum() - z / z.sum() + 1 / len(own)
            summed = influence.groupby(orders["buyer"]).sum() if customer else influence
            logs.append(np.log(lift)), weights.append(1 / (summed**2).sum())
            chance += x.sum() / lift
        assert row["within_lift"] == pytest.approx(row["count"] / chance)
        p_values.append(chi2.sf(weights @ (logs - np.average(logs, weights=weights)) ** 2, 1))
    assert len(rows) > 6
    assert [row["segment_q"] for row in rows] == pytest.approx(false_discovery_control(p_values))


@pytest.mark.parametrize("by", ["shop", "day:month"])
def test_a_planted_difference_is_found(by):
    assert differing(fm.mine(LINES, by=by, **ORDERS).rules) == {frozenset(["gin", "tonic"])}


def test_made_up_segments_of_customers_with_habits_do_not_differ():
    rng, rows = random.Random(0), []
    for buyer in range(400):
        habit, group = rng.sample(range(8), 3), rng.choice("AB")
        for visit in range(rng.choice([1, 5, 30])):
            rows += [
                (f"{buyer}-{visit}", f"p{i}", buyer, group) for i in habit if rng.random() < 0.9
            ]
    lines = pd.DataFrame(rows, columns=["order", "product", "buyer", "group"])
    assert differing(fm.mine(lines, by="group", customer=False, **ORDERS).rules)
    assert not differing(fm.mine(lines, by="group", **ORDERS).rules)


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
