"""Files that look fine, and whose plainest reading gives wrong numbers."""

import json

import numpy as np
import pandas as pd
import pytest

import fim_magics as fm


def asked(source, **options):
    with pytest.raises(fm.UnclearError) as question:
        fm.read_baskets(source, **options)
    meanings = [offer.meaning for offer in question.value.offers]
    assert len(set(meanings)) == len(meanings)
    return question.value.readings


def orders(n, **columns):
    items = [["tea", "jam", "milk"][at % 3] for at in range(2 * n)]
    return pd.DataFrame({"order": 1 + np.arange(2 * n) // 2, "item": items, **columns})


@pytest.mark.parametrize("memory", [None, "1MB"])
def test_files_that_each_number_their_orders_are_asked_about(tmp_path, memory):
    for name, n in (("jan", 9000), ("feb", 7000)):
        orders(n).to_csv(tmp_path / f"{name}.csv", index=False)
    files = str(tmp_path / "*.csv")
    with pytest.raises(fm.UnclearError, match="7,000 values of order") as question:
        fm.mine(files, support=50, memory=memory)
    results = [fm.mine(files, support=50, memory=memory, **own) for own in question.value.readings]
    assert [result.n_baskets for result in results] == [16_000, 9000]
    assert fm.mine(files, **results[0].reading).n_baskets == 16_000


def test_returns_under_an_unknown_heading_are_asked_about():
    rows = orders(60, Kpl=[1, 2, 1, 1, 3, -1] * 20)
    dropped, kept = (fm.read_baskets(rows, **own) for own in asked(rows))
    assert [int(own.item_counts.sum()) for own in (dropped, kept)] == [100, 120]
    assert len(fm.read_baskets(orders(60, Kpl=[-40, 7, 1, 19, 33, -2] * 20))) == 60


def test_a_date_in_the_key_dates_the_basket():
    rows = orders(60, **{"Sold on": np.repeat(["2024-01-13", "2024-02-13"], 60)})
    assert "date Sold on" in fm.read_baskets(rows, basket=["order", "Sold on"]).description


@pytest.mark.parametrize("numbers", [None, "age"])
def test_the_numbers_of_a_table_keep_to_one_decimal_mark(tmp_path, numbers):
    path = tmp_path / "people.csv"
    path.write_text("age;income\n" + "30;800\n40;950\n30;1.200\n40;12.000\n" * 5)
    options = {"layout": "table", "bins": {"income": [1000]}, "numbers": numbers}
    point, comma = (fm.read_baskets(path, **options, **own) for own in asked(path, **options))
    assert [basket[1] for basket in comma.to_lists()[1:3]] == [
        "income=[800, 1000)",
        "income=[1000, 12000]",
    ]
    assert point.to_lists()[2][1] == "income=[1.2, 1000)"


@pytest.mark.parametrize("odd", [[["tea"], ["jam"]], [{"sku": "tea"}]])
def test_one_nested_basket_does_not_hide_the_others(tmp_path, odd):
    path = tmp_path / "a.json"
    path.write_text(json.dumps({f"t{n}": ["tea", "jam"] for n in range(5)} | {"t5": odd}))
    with pytest.raises(fm.MiningError):
        fm.read_baskets(path)
    path.write_text(json.dumps({"tags": ["shop"], "baskets": [["tea"], ["jam"], ["tea"]]}))
    assert len(fm.read_baskets(path)) == 3


def test_a_renamed_field_is_refused(tmp_path):
    records = [{"order": n, "items" if n < 900 else "goods": ["a", "b"]} for n in range(1000)]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, records)))
    with pytest.raises(fm.MiningError, match="'goods'"):
        fm.read_baskets(tmp_path / "a.jsonl")


@pytest.mark.parametrize(
    ("cells", "test", "n_kept"),
    [
        (["12", "A12", "12B"], "shop = 12", 1),
        (["12", "A12", "12B"], "shop != 12", 2),
        (["12 EUR", "13 EUR", "12 EUR"], "shop = 12", 2),
        (["10-11-12", "10-11-13", "x"], 'shop = "10-11-12"', 1),
    ],
)
def test_a_code_is_neither_a_number_nor_a_date(cells, test, n_kept):
    rows = orders(3, shop=np.repeat(cells, 2))
    assert len(fm.read_baskets(rows, basket="order", item="item", where=test)) == n_kept


def test_dropped_baskets_do_not_set_the_prices():
    large = pd.DataFrame({"order": 100 + np.arange(600) // 3, "item": ["tea", "jam", "milk"] * 200})
    rows = pd.concat([orders(30, price=2.0), large.assign(price=200.0)])
    result = fm.mine(rows, value="price", max_basket=2, support=2)
    assert result._selection.store.item_values.tolist() == [2, 2, 2]


def test_ancestors_do_not_hold_the_best_sellers_back():
    random, letters = np.random.default_rng(0), list("abcdefghijkl")
    baskets = [random.choice(letters, 2, replace=False).tolist() for _ in range(1500)]
    taxonomy = {own: [f"g{ord(own) % 3}", "all"] for own in letters}
    verdict = fm.mine(baskets, taxonomy=taxonomy).score(k=2)["verdict"][0]
    assert verdict == "nothing beats the best sellers"


def test_a_column_named_month_need_not_hold_iso_months():
    rows = orders(120, month=np.repeat(["Jan-24", "Feb-24"], 120))
    rows.loc[:119:2, "item"] = "scone"
    assert "more common in Jan-24" in str(fm.mine(rows, by="month"))


def test_new_rows_may_spell_yes_as_true_but_no_number_with_a_unit():
    rows = pd.DataFrame({"age": range(20, 80), "smokes": ["yes", "no"] * 30})
    rows = pd.concat([rows] * 10, ignore_index=True)
    rows["state"] = np.where((rows["age"] >= 62) & (rows["smokes"] == "yes"), "ill", "well")
    rule_list = fm.mine(rows, outcome="state=ill").rule_list
    assert rule_list.predict({"age": 70, "smokes": True})["rule"].tolist() == [0]
    with pytest.raises(fm.MiningError, match="70 years"):
        rule_list.predict({"age": "70 years", "smokes": "yes"})
