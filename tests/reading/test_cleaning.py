import re

import numpy as np
import pandas as pd
import pytest
from helpers.reading import notes, read, sets, write

from fim_magics.api import parse_baskets, read_baskets
from fim_magics.errors import MiningError

ORDERS = """Invoice;Item;Quantity;Unit Price;Date;Country;Gift
1;a;6;2,55;1/12/2010 08:26;United Kingdom;yes
1;b;1;1.200,00;1/12/2010 08:26;United Kingdom;no
C2;c;-1;0,50;2/12/2010 09:00;France;no
3;d;n/a;10;13/12/2010 17:00;France;yes
3;e;2;;13/12/2010 23:59;;no
"""


def items(baskets):
    return "".join(sorted(baskets.labels.texts))


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ("Quantity > 0", "abe"),
        ("quantity>=2", "ae"),
        ("Quantity != 1", "acde"),
        (["Quantity > 0", "Quantity < 6"], "be"),
        ("Unit Price > 2.5", "abd"),
        ("`Unit Price` <= 2,55", "ac"),
        ("Unit Price = 1200", "b"),
        ("Country = france", "cd"),
        ("Country != 'United Kingdom'", "cde"),
        ('Country == ""', "e"),
        ("Invoice != C*", "abde"),
        ("Invoice = 3", "de"),
        ("Gift = true", "ad"),
        ("Date >= 2010-12-02", "cde"),
        ("Date <= 2010-12-13", "abcde"),
        ("Date < 2010-12-13 18:00", "abcd"),
        ("Date = 2 Dec 2010", "c"),
    ],
)
def test_where(tmp_path, where, kept):
    assert items(read(tmp_path, ORDERS, where=where, keep_returns=True)) == kept


def test_where_counts_what_it_drops(tmp_path):
    found = notes(read(tmp_path, ORDERS, where="Quantity > 0"))
    assert "Dropped 2 rows by --where 'Quantity > 0'" in found
    assert "1 row with no number in Quantity" in found
    assert "negative" not in found


def test_where_on_typed_columns():
    frame = pd.DataFrame(
        {
            "order": [1, 1, 2],
            "item": list("abc"),
            "price": pd.array([0.1, 1.234, None], "Float32"),
            "day": pd.to_datetime(["2024-01-31", "2024-02-01", None]).tz_localize("UTC"),
        }
    )
    assert items(read_baskets(frame, where="price <= 0.1")) == "a"
    assert items(read_baskets(frame, where="price < 2")) == "ab"
    assert items(read_baskets(frame, where="day > 2024-01-31")) == "b"


@pytest.mark.parametrize(("late", "kept"), [("25/01/2024", "a"), ("01/25/2024", "b")])
def test_a_date_far_down_the_file_settles_day_and_month(tmp_path, late, kept):
    text = "order,item,date\n" + "1,a,01/03/2024\n1,b,03/01/2024\n" * 50_000 + f"2,c,{late}\n"
    assert items(read(tmp_path, text, basket="order", where="date >= 2024-02-01")) == kept


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("Quantiy > 0", "Did you mean 'Quantity'"),
        ("Quantity", "takes a column"),
        ("Quantity => 1", "takes a column"),
        ("Quantity > 0 and Country = France", "one test"),
        ("Quantity > __import__('os')", "cannot compare"),
        ("Country > 5", "cannot compare"),
        ("Date > 01/02/2010", "Write 2010-01-02 or 2010-02-01"),
        ("Quantity > 1,000", "two ways"),
        ("Quantity > 99", "no baskets. Dropped 5 rows"),
    ],
)
def test_a_bad_test_is_named(tmp_path, where, message):
    with pytest.raises(MiningError, match=message):
        read(tmp_path, ORDERS, where=where)


def test_dates_that_never_show_their_order_are_refused(tmp_path):
    with pytest.raises(MiningError, match="column date, '01/03/2024' can be read in two ways"):
        read(tmp_path, "order,item,date\n1,a,01/03/2024\n", where="date > 2024-02-01")


def test_returns_are_dropped_and_counted_unless_they_are_asked_for(tmp_path):
    baskets = read(tmp_path, ORDERS)
    assert items(baskets) == "abde"
    assert notes(baskets).startswith("Dropped 1 row with a negative Quantity")
    assert items(read(tmp_path, ORDERS, keep_returns=True)) == "abcde"
    assert items(read(tmp_path, ORDERS, where="Quantity < 0")) == "c"


CODED = "order,sku,name\n1,1,tea\n1,2,jam\n2,1,TEA?\n3,1,tea\n3,3,jam\n3,4,\n"
NAMED = [{"tea", "jam (2)"}, {"tea"}, {"tea", "jam (3)", "4"}]


def test_names_from_a_column_a_mapping_a_frame_or_a_file(tmp_path):
    frame = pd.DataFrame(
        {"aisle": [1, 1, 1], "product name": ["tea", "jam", "jam"], "id": [1, 2, 3]}
    )
    for names in (
        "name",
        {1: "tea", 2: "jam", "3": "jam"},
        frame,
        frame.set_index("id")["product name"],
        write(tmp_path, frame.to_csv(index=False), "names.csv"),
        write(tmp_path, "1\ttea\n2\tjam\n3\tjam\n", "bare.tsv"),
    ):
        baskets = read(tmp_path, CODED, item="sku", names=names)
        assert sets(baskets) == NAMED
        assert "no name for 1 item" in notes(baskets)


def test_a_named_item_answers_to_its_id_too(tmp_path):
    assert sets(read(tmp_path, CODED, names="name", exclude=["1", "jam*"])) == [set(), set(), {"4"}]


@pytest.mark.parametrize(
    ("names", "message"),
    [("nmae", "Did you mean 'name'"), ({"x": "y"}, "none of the items"), (5, "takes a dict")],
)
def test_bad_names_are_named(tmp_path, names, message):
    with pytest.raises(MiningError, match=message):
        read(tmp_path, CODED, item="sku", names=names)


def test_case_is_merged_into_the_commonest_spelling():
    text = "Milk, tea\nmilk, MILK\nmilk"
    merged = parse_baskets(text)
    assert sets(merged) == [{"milk", "tea"}, {"milk"}, {"milk"}]
    assert "Merged 2 spellings" in notes(merged)
    assert parse_baskets(text, ignore_case=False).n_items == 4


def test_single_letters_keep_their_case():
    assert sets(parse_baskets("a, A\nb, a")) == [{"a", "A"}, {"a", "b"}]


def test_each_basket_keeps_its_first_customer(tmp_path):
    text = "order,item,buyer\n1,a,\n1,b,7.0\n2,a,8\n3,a,7\n4,a,\n5,a,\n2,b,9\n"
    baskets = read(tmp_path, text, customer="buyer")
    assert baskets.attribute("customer").to_pylist() == ["7", "8", "7", None, None]
    assert "more than one customer in 1 basket" in notes(baskets)
    assert "no customer for 2 baskets" in notes(baskets)


@pytest.mark.parametrize("as_text", [False, True])
@pytest.mark.parametrize("sign", ["<", "<=", "==", "!=", ">=", ">"])
def test_where_agrees_with_pandas_at_the_edges(tmp_path, sign, as_text):
    frame = pd.DataFrame({"order": 1, "item": list("abcde"), "big": 2**53 + pd.RangeIndex(5)})
    frame["price"] = [0.1, 0.3, 0.1 + 0.2, None, -0.3]
    edge = pd.Timestamp("2024-02-01")
    frame["time"] = edge + pd.to_timedelta([-1, 0, 1, None, 86400], "s")
    source = write(tmp_path, frame.to_csv(index=False)) if as_text else frame
    for test in (f"big {sign} {2**53 + 1}", f"price {sign} 0.3", f"time {sign} '2024-02-01 00:00'"):
        found = read_baskets(source, basket="order", item="item", where=test)
        assert items(found) == "".join(frame.query(re.sub("'.*'", "@edge", test))["item"]), test


@pytest.mark.parametrize("as_text", [False, True])
@pytest.mark.parametrize("bins", [None, 1, 7, "skewed=0,0.5,99", "normal=-9,0.25"])
def test_a_large_table_is_cut_as_a_small_one_is(tmp_path, monkeypatch, bins, as_text):
    chance = np.random.default_rng(0)
    frame = pd.DataFrame({"normal": chance.normal(size=6000), "kind": ["a", "b", "c"] * 2000})
    frame["skewed"] = np.where(frame.index < 500, chance.random(6000).round(3), 0)
    frame["whole"] = pd.Series(chance.integers(0, 900, 6000)).where(frame.index % 9 > 0)
    source = write(tmp_path, frame.to_csv(index=False)) if as_text else frame
    large = read_baskets(source, layout="table", bins=bins)
    monkeypatch.setattr("fim_magics.transform.bins._MANY_ROWS", 10**9)
    small = read_baskets(source, layout="table", bins=bins)
    assert (sets(large), large.notes) == (sets(small), small.notes)
