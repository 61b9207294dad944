"""Marks, headers, weights and sheets."""

import random

import pandas as pd
import pytest
from helpers.reading import ITEMS, SHOP, bag, offered, padded, read, sets, write

from fim_magics import MiningError, mine, read_baskets

dice = random.Random(0)
SHELF = ["tea", "jam", "ham", "rice", "salt", "eggs", "milk", "cola"]
SOME = [dice.sample(SHELF, dice.randint(1, 3)) for _ in range(300)]


def marked(yes, no):
    rows = [",".join(yes if item in basket else no for item in SHELF) for basket in SOME]
    return "\n".join([",".join(SHELF), *rows])


@pytest.mark.parametrize("marks", ["✓✗", "OX", "YX", "12", "1x", ("evet", "yok")])
def test_of_two_unknown_marks_the_rarer_is_offered_as_yes(tmp_path, marks):
    path = write(tmp_path, marked(*marks))
    found = read_baskets(path) if marks == "✓✗" else offered(read_baskets, path)[0]
    assert sets(found) == sets(read_baskets(path, mark=marks[0])) == sets(SOME)


def test_a_given_mark_is_not_overruled(tmp_path):
    found = read(tmp_path, marked("O", "X"), mark="X", blank="O")
    assert sets(found) == [set(SHELF) - set(basket) for basket in SOME]


@pytest.mark.parametrize(
    "flags", [{"header": True}, {"layout": "onehot"}, {"columns": "V1:V4"}], ids=str
)
def test_a_given_flag_does_not_fail_for_a_guess(tmp_path, flags):
    slots = pd.DataFrame(padded(SHOP * 2), columns=["V1", "V2", "V3", "V4"])
    table = slots.assign(**{item: [int(item in b) for b in SHOP * 2] for item in ITEMS})
    assert sets(read(tmp_path, table.to_csv(index=False), **flags)) == sets(SHOP * 2)


@pytest.mark.parametrize(
    "header", ["transactions,ID list", "Order,First Item,Second Item,Third Item,Fourth Item"]
)
def test_no_item_is_lost_below_an_odd_header(tmp_path, header):
    baskets = [["a1", "b1", "c1", "d1"], ["a1", "b1"], ["a2", "b1", "c1"], ["a2", "b2", "b1"]]
    rows = [",".join([f"T{n}00", *basket]) for n, basket in enumerate(baskets * 2, 1)]
    assert sets(read(tmp_path, "\n".join([header, *rows]), header=True)) == sets(baskets * 2)


def test_receipt_numbers_that_wrap_late_are_asked_about(tmp_path):
    days = pd.date_range("2024-01-01", periods=len(SOME) // 3).repeat(3)
    rows = [f"{days[n]:%F},{n % 280},{item}" for n, basket in enumerate(SOME) for item in basket]
    path = write(tmp_path, "\n".join(["Date,Receipt,Item", *rows]))
    assert bag(offered(read_baskets, path)[0]) == bag(SOME)


COUNTED = 'items,count\n"tea,jam",900\n"tea,bun",50\n"bun,milk",15\n'


def test_a_count_may_be_a_weight(tmp_path):
    path = write(tmp_path, COUNTED)
    assert [*map(len, offered(read_baskets, path))] == [965, 3]
    assert mine(path, weight="count", support=900).itemsets.column("count").tolist() == [
        950,
        900,
        900,
    ]


def test_value_counts_are_weights():
    counts = pd.Series([("tea", "jam")] * 9 + [("egg",)] * 2).value_counts()
    assert bag(offered(read_baskets, counts)[0]) == bag([["tea", "jam"]] * 9 + [["egg"]] * 2)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (COUNTED.replace("900", "9" * 13), "--memory"),
        (COUNTED.replace("900", "2.5"), "whole"),
        (COUNTED.replace("900", "-1"), "whole"),
        ("order,item,count\n1,tea,2\n1,jam,3\n2,tea,1\n", "two values of --weight"),
    ],
)
def test_a_weight_that_cannot_be_is_refused(tmp_path, text, cause):
    with pytest.raises(MiningError, match=cause):
        read(tmp_path, text, weight="count")


def test_the_best_readings_over_all_sheets_are_offered(tmp_path):
    lines = pd.DataFrame([(n, i) for n, b in enumerate(SOME) for i in b], columns=["order", "item"])
    with pd.ExcelWriter(tmp_path / "book.xlsx", engine="xlsxwriter") as book:
        status = pd.DataFrame({"order": range(300), "status": "paid"})
        status.to_excel(book, sheet_name="Status", index=False)
        lines.to_excel(book, sheet_name="Lines", index=False)
    first = offered(read_baskets, tmp_path / "book.xlsx")[0]
    assert (sets(first), first.reading["sheet"]) == (sets(SOME), "Lines")
