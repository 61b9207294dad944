"""Exports as shops, spreadsheets and databases write them, and exercises as books print them."""

import io
import random
from functools import partial

import pandas as pd
import pytest
from helpers.reading import bag, notes, offered, read, sets, streamed, write

from fim_magics import mine
from fim_magics.api import parse_baskets, read_baskets
from fim_magics.errors import MiningError

SHOPIFY = """Name,Email,Financial Status,Paid at,Lineitem quantity,Lineitem name,Lineitem sku
#1001,a@example.com,paid,2024-01-03 10:00:00,1,Tee,T1
#1001,,,,2,Mug,M1
#1002,b@example.com,refunded,2024-01-04 10:00:00,1,Mug,M1
#1002,,,,1,Cap,
#1003,a@example.com,paid,2024-01-05 10:00:00,1,Cap,
#1003,,,,1,Mug,M1
#1004,c@example.com,,,1,Tee,T1
#1004,,,,1,Cap,
"""
LINES = {"basket": "Name", "item": "Lineitem name"}
SHOP = [{"milk", "bread"}, {"milk", "tea"}, {"bread"}]


@pytest.mark.parametrize("as_frame", [False, True])
@pytest.mark.parametrize(
    ("test", "expected"),
    [
        ("Financial Status = paid", [{"Tee", "Mug"}, {"Cap", "Mug"}]),
        ("Financial Status != refunded", [{"Tee", "Mug"}, {"Cap", "Mug"}, {"Tee", "Cap"}]),
        ("Paid at > 2024-01-04", [{"Cap", "Mug"}]),
    ],
)
def test_a_cell_on_an_orders_first_row_speaks_for_the_order(tmp_path, as_frame, test, expected):
    source = pd.read_csv(io.StringIO(SHOPIFY)) if as_frame else write(tmp_path, SHOPIFY)
    baskets = read_baskets(source, where=test, **LINES)
    assert sets(baskets) == expected
    assert "Filled 3 cells" in notes(baskets)


def test_such_an_export_needs_no_options(tmp_path):
    assert sets(read(tmp_path, SHOPIFY)) == sets(read(tmp_path, SHOPIFY, **LINES))


def test_an_orders_cell_that_is_seldom_filled_speaks_for_it_too(tmp_path):
    text = SHOPIFY.replace("a@example.com", "").replace("c@example.com", "")
    assert sets(read(tmp_path, text, where="Email = b@*", **LINES)) == [{"Mug", "Cap"}]


def test_ages_that_count_up_are_no_row_numbers():
    frame = pd.DataFrame({"age": range(40), "smokes": ["often", "never"] * 20})
    assert any(item.startswith("age=") for item in sets(read_baskets(frame, layout="table"))[0])


def test_a_rows_own_empty_cell_stays_empty(tmp_path):
    baskets = read(tmp_path, SHOPIFY, where="Lineitem sku = M1", **LINES)
    assert sets(baskets) == [{"Mug"}] * 3


@pytest.mark.parametrize("repeated_key", [False, True])
def test_an_order_is_filled_across_blocks(tmp_path, repeated_key):
    orders = {n: [f"item {(n + k) % 50}" for k in range(1 + n % 7)] for n in range(1, 3000)}
    rows = [
        f"{n if repeated_key or not at else ''},{'' if at else 'ab'[n % 2]},{item}\n"
        for n, items in orders.items()
        for at, item in enumerate(items)
    ]
    path = write(tmp_path, "order,status,item\n" + "".join(rows))
    _, baskets = streamed(path, basket="order", item="item", where="status = a")
    assert bag(baskets) == bag([items for n, items in orders.items() if n % 2 == 0])


@pytest.mark.parametrize(
    "text",
    [
        "Order,Product,Qty\n1001,milk,1\n,bread,2\n1002,milk,1\n,tea,1\n1003,bread,1\n",
        "Count of Qty,Column Labels,,,\nRow Labels,bread,milk,tea,Grand Total\n"
        "1001,1,1,,2\n1002,,1,1,2\n1003,1,,,1\nGrand Total,2,2,1,5\n",
        "order,bread,milk,tea,All\n1,1,1,0,2\n2,0,1,1,2\n3,1,0,0,1\nAll,2,2,1,5\n",
        "order,item\n1,milk\n1,bread\nNULL,jam\n2,milk\n2,tea\n\\N,egg\nNA,ham\n3,bread\n",
        'order,items\n1,"milk\nbread"\n2,"milk\ntea"\n3,bread\n',
        "order,items\n1,milk + bread\n2,milk + tea\n3,bread\n",
        "TID Items\n1 milk, bread\n2 milk, tea\n3 bread",
        "100 milk, bread\n200 milk, tea\n300 bread",
        "1 & milk, bread \\\\\n2 & milk, tea \\\\\n3 & bread \\\\",
    ],
)
def test_what_is_no_item_or_basket_is_left_out(text):
    assert sets(parse_baskets(text)) == SHOP


def test_a_missing_customer_is_no_customer(tmp_path):
    text = "order,customer,item\n1,7,milk\n2,NULL,milk\n3,NULL,milk\n3,NULL,tea\n"
    null, blank = (
        mine(write(tmp_path, text.replace("NULL", mark)), customer="customer", support=1)
        for mark in ("NULL", "")
    )
    assert null.itemsets.page(0, 9) == blank.itemsets.page(0, 9)
    assert null.notes == blank.notes != ()


def test_quantities_are_not_taken_for_line_numbers():
    assert sets(parse_baskets("1 loaf, 6 eggs\n2 pears")) == [{"1 loaf", "6 eggs"}, {"2 pears"}]


@pytest.mark.parametrize("sep", [" ", ","])
def test_a_label_is_never_cut_at_its_own_separator(sep):
    text = "order item\n1 whole milk\n1 bread\n2 whole milk\n2 rye bread\n".replace(" ", sep)
    with pytest.raises(MiningError, match="has 3 cells"):
        parse_baskets(text)


def test_a_printed_frame_is_not_cut_at_its_spaces():
    rows = [(1, "whole milk", 1), (1, "bread", 2), (2, "tea", 1), (2, "whole milk", 3)]
    frame = pd.DataFrame(rows, columns=["order", "product", "qty"])
    for printed in (frame, frame[["order", "product"]]):
        found = parse_baskets(printed.to_string())
        assert sets(found) == [{"whole milk", "bread"}, {"tea", "whole milk"}]


@pytest.mark.parametrize("as_workbook", [False, True])
def test_a_pivot_tables_margins_are_no_basket_and_no_item(tmp_path, as_workbook):
    lines = [(100 + n, item) for n, basket in enumerate(SHOP * 3) for item in basket]
    frame = pd.DataFrame(lines, columns=["order", "item"])
    source = pd.crosstab(frame["order"], frame["item"], margins=True)
    if as_workbook:
        source.to_excel(tmp_path / "pivot.xlsx")
        source = tmp_path / "pivot.xlsx"
    assert sets(read_baskets(source)) == SHOP * 3


def test_a_rare_total_is_kept_with_a_note(tmp_path):
    text = "order,item\n1,milk\n1,Total\n2,tea\n2,jam\n3,tea"
    assert "Kept 'Total' as an item. If it is a sum, add --clean totals" in notes(
        read(tmp_path, text)
    )


@pytest.mark.parametrize("written", ["{n} x {item}", "{n}x {item}", "{item} x{n}", "{item} (×{n})"])
@pytest.mark.parametrize("line", ['{at},"{items}"', "{items}", "T{at}: {items}"])
def test_a_quantity_beside_an_item_is_no_part_of_it(tmp_path, written, line):
    lists = [
        ", ".join(written.format(n=1 + at % 3, item=item) for item in sorted(basket))
        for at, basket in enumerate(SHOP * 3)
    ]
    lines = [line.format(at=at, items=items) for at, items in enumerate(lists, 1)]
    text = "\n".join(["order,items"] * ('"' in line) + lines)
    for reader in (parse_baskets, partial(read, tmp_path)):
        baskets, as_typed = offered(reader, text)
        assert sets(baskets) == SHOP * 3
        assert f"Took the quantity off {3 * sum(map(len, SHOP))} items, such as '" in notes(baskets)
        assert sets(as_typed) == [set(items.split(", ")) for items in lists]


def test_the_size_of_a_bolt_is_no_quantity():
    text = "bolt 4 x 1, 2 x 4 plank\nbolt 4 x 20, 1 x 4 plank\nbolt 4, nut"
    assert sets(parse_baskets(text)) == [set(line.split(", ")) for line in text.splitlines()]


def test_the_total_of_each_receipt_is_no_item(tmp_path):
    rows = [
        f"{1000 + at},{item}"
        for at, basket in enumerate(SHOP * 3)
        for item in [*sorted(basket), "Subtotal", "TOTAL:"]
    ]
    baskets, whole = offered(partial(read, tmp_path), "\n".join(["receipt,item", *rows]))
    assert whole.n_items == baskets.n_items + 2
    assert sets(baskets) == SHOP * 3
    assert f"Dropped {6 * len(SHOP)} totals, such as 'Subtotal'. --clean none" in notes(baskets)


def test_missing_keys_in_a_shuffled_file_are_not_filled(tmp_path):
    keys = random.Random(0).sample(range(10**6), 600)
    rows = [f"{key},milk\n,lost\n" for key in keys] + [f"{key},tea\n" for key in keys]
    baskets = read(tmp_path, "order,item\n" + "".join(rows), basket="order", item="item")
    assert sets(baskets) == [{"milk", "tea"}] * 600
