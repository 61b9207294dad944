import json
import random

import pytest
from helpers.reading import ITEMS, SHOP, notes, read, sets

from fim_magics import UnclearError, mine
from fim_magics.api import read_baskets
from fim_magics.errors import MiningError

NUMBERED = list(enumerate(SHOP, 101))


def padded(basket):
    return [*basket, *[""] * (4 - len(basket))]


def onehot(yes, no, header=(), key=lambda n: []):
    rows = [[*key(n), *(yes if item in basket else no for item in ITEMS)] for n, basket in NUMBERED]
    return [[*header, *ITEMS], *rows]


def long(header, row):
    return [*[header] * bool(header), *(row(n, item) for n, basket in NUMBERED for item in basket)]


HEADS = [f"Item {n}" for n in range(1, 5)]
TABLES = {
    "ragged": SHOP,
    "padded": [padded(basket) for basket in SHOP],
    "numbered": [["id", *HEADS], *([n, *padded(basket)] for n, basket in NUMBERED)],
    "counted": [["Item(s)", *HEADS], *([len(basket), *padded(basket)] for basket in SHOP)],
    "bare counts": [[len(basket), *basket] for basket in SHOP],
    "bare ids": [[n, *basket] for n, basket in NUMBERED],
    "bare dates": [[f"2024-01-{n - 100:02}", *basket] for n, basket in NUMBERED],
    "short header": [["id", "items"], *([n, *basket] for n, basket in NUMBERED)],
    "pandas export": [["", 0, 1, 2, 3], *([n - 101, *padded(basket)] for n, basket in NUMBERED)],
    "quoted whole": [[",".join(basket)] for basket in SHOP],
    "quoted with header": [["Products"], *([",".join(basket)] for basket in SHOP)],
    "long": long(["order_id", "product"], lambda n, item: [n, item]),
    "long reversed": long(["Item", "Transaction"], lambda n, item: [item, n]),
    "long spaced ids": long(["InvoiceNo", "Description"], lambda n, item: [f"1 {n}", item]),
    "long grouped digits": long(["InvoiceNo", "Description"], lambda n, item: [f"1,{n}", item]),
    "onehot index last": [[*row, at - 1 if at else ""] for at, row in enumerate(onehot(1, 0))],
    "long bare": long([], lambda n, item: [n, item]),
    "long foreign": long(["zakaz", "tovar"], lambda n, item: [f"Z-{n}", item]),
    "long among others": long(
        ["Date", "InvoiceNo", "Description", "Quantity", "UnitPrice", "Country"],
        lambda n, item: ["2024-01-05 10:00", n, item, 2, "2.50", "France"],
    ),
    "long from R": long(["order", "item"], lambda n, item: [n * 10 + ITEMS.index(item), n, item]),
    "onehot": onehot(1, 0),
    "onehot floats": onehot("1.0", "0.0", [""], lambda n: [n - 101]),
    "onehot words": onehot("Yes", "no", ["Customer"], lambda n: [f"c{n}"]),
    "onehot truth": onehot("TRUE", "FALSE", ["Unnamed: 0"], lambda n: [n - 101]),
    "onehot blanks": onehot("x", "", ["TID"], lambda n: [n]),
    "onehot quantities": onehot(3, 0, ["InvoiceNo"], lambda n: [n]),
    "onehot dated": onehot(1, 0, ["id", "date"], lambda n: [n, "2024-01-05"]),
    "list commas": [["id", "items"], *([n, ", ".join(basket)] for n, basket in NUMBERED)],
    "list bars": [["movieId", "genres"], *([n, "|".join(basket)] for n, basket in NUMBERED)],
    "list python": [["n", "total", "bought"], *([n, 9.5, repr(basket)] for n, basket in NUMBERED)],
    "list json": [["order", "products"], *([n, json.dumps(basket)] for n, basket in NUMBERED)],
}


def as_text(rows, sep=",", end="\n", quote_all=False):
    def cell(value):
        text = str(value)
        special = quote_all or sep.strip(" ") in text or '"' in text
        return '"' + text.replace('"', '""') + '"' if special else text

    return "".join(sep.join(map(cell, row)) + end for row in rows)


SAVINGS = {
    "plain": as_text,
    "semicolons": lambda rows: as_text(rows, ";", "\r\n"),
    "tabs": lambda rows: as_text(rows, "\t"),
    "old mac": lambda rows: as_text(rows, end="\r"),
    "quote all": lambda rows: as_text(rows, quote_all=True),
    "spaces": lambda rows: as_text(rows, ", "),
    "trailing separator": lambda rows: as_text(rows, end=",\n"),
    "bom": lambda rows: as_text(rows).encode("utf-8-sig"),
    "utf-16": lambda rows: as_text(rows, "\t", "\r\n").encode("utf-16"),
    "sep line": lambda rows: "sep=;\n" + as_text(rows, ";"),
    "title": lambda rows: "Sales report,,\n,,\n" + as_text(rows),
    "comments": lambda rows: "# Exported: today, by hand\n" + as_text(rows) + "# the end\n",
    "empty rows": lambda rows: "\n" + as_text(rows[:3]) + "\n  \n" + as_text(rows[3:]) + ",,\n\n",
    "no last break": lambda rows: as_text(rows).rstrip(),
    "footer": lambda rows: as_text(rows) + "(5 rows)\n",
}


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("table", TABLES)
def test_each_layout_however_saved_is_read_with_no_options(tmp_path, table, saving):
    assert sets(read(tmp_path, SAVINGS[saving](TABLES[table]))) == sets(SHOP)


@pytest.mark.parametrize("table", ["long", "numbered", "onehot", "list commas"])
def test_a_repeated_header_is_counted_and_skipped(tmp_path, table):
    rows = TABLES[table]
    baskets = read(tmp_path, as_text([*rows[:3], rows[0], *rows[3:]]))
    assert sets(baskets) == sets(SHOP)
    assert "header where it came again, in 1 row" in notes(baskets)


@pytest.mark.parametrize("above", ["Orders\n", "Shop:,North\nBy:,Ann\n\n", "Details,,,Values,,\n"])
def test_titles_units_and_totals_are_no_data(tmp_path, above):
    header, *rows = TABLES["long among others"]
    units, total = ["", "", "", "pcs", "EUR", ""], ["Total", "", "", 24, 30, ""]
    baskets = read(tmp_path, above + as_text([header, units, *rows, total]))
    assert sets(baskets) == sets(SHOP)
    assert all(part in notes(baskets) for part in ("above the data", "units", "1 footer"))


def test_a_total_is_no_basket(tmp_path):
    rows = [*TABLES["onehot quantities"], ["Total", 12, 9, 6, 9]]
    assert sets(read(tmp_path, as_text(rows))) == sets(SHOP)


def test_long_rows_may_come_in_any_order_with_a_key_of_two_columns(tmp_path):
    rows = [[n % 2, f"2024-01-0{n - 100}", item] for n, basket in NUMBERED for item in basket]
    random.Random(0).shuffle(rows)
    text = as_text([["Member ID", "Date", "Item"], *rows])
    baskets = read(tmp_path, text, basket=[" member id", "DATE"], item="item")
    by_key = dict(zip(baskets.keys.to_pylist(), sets(baskets), strict=True))
    assert by_key == {f"{n % 2} · 2024-01-0{n - 100}": set(basket) for n, basket in NUMBERED}


def test_rows_with_no_key_or_item_are_counted(tmp_path):
    baskets = read(tmp_path, "order,item\n1,a\n,b\n2, \n3,NA\n3\n1,c\n")
    assert sets(baskets) == [{"a", "c"}, {"NA"}]
    assert "Dropped 1 row with no basket key" in notes(baskets)
    assert "Dropped 2 rows with no item" in notes(baskets)


def test_ids_stay_text(tmp_path):
    text = "order,item\n9007199254740993001,007\n9007199254740993002,7\n9007199254740993001,7\n"
    assert sets(read(tmp_path, text)) == [{"007", "7"}, {"7"}]


def test_ids_that_pandas_wrote_as_floats_are_one_item(tmp_path):
    assert sets(read(tmp_path, "0,1\n1,2.0\n2,\n2,1.0\n")) == [{"1", "2"}, {"2"}, {"1", "2"}]


def test_quoted_cells_may_hold_separators_quotes_and_line_breaks(tmp_path):
    text = 'order,note,item\r\n1,"x\r\n# y","a, ""b"""\r\n1,,12" pizza\r\n2,z,"a, ""b"""\r\n'
    assert sets(read(tmp_path, text, item="item")) == [{'a, "b"', '12" pizza'}, {'a, "b"'}]


WEATHER = "id,outlook,windy,play\n" + "".join(
    f"{n},{row}\n"
    for n, row in enumerate(["sunny,no,yes", "rain,?,no", "sunny,yes,", "rain,no,no"])
)


def test_a_table_gives_column_and_value(tmp_path):
    baskets = read(tmp_path, WEATHER)
    assert sets(baskets)[1:3] == [{"outlook=rain", "play=no"}, {"outlook=sunny", "windy=yes"}]


@pytest.mark.parametrize("columns", ["outlook:windy", ["WINDY", "outlook"], "outlook,windy"])
def test_columns_by_name_or_range(tmp_path, columns):
    baskets = read(tmp_path, WEATHER, layout="table", columns=columns)
    assert sets(baskets)[0] == {"outlook=sunny", "windy=no"}


def test_an_empty_list_is_a_basket_and_a_missing_one_is_not(tmp_path):
    baskets = read(tmp_path, "id,tags\n1,[]\n2,\n3,['a']\n")
    assert sets(baskets) == [set(), {"a"}]
    assert "Dropped 1 row with no item" in notes(baskets)


CODES = "".join(f"{'ab'[n % 2]},{'yn'[n % 3 > 0]},y,y\n" for n in range(20))
RATINGS = "".join(f"{n // 3}\t{n * 7 % 11 + 20}\t{n % 5 + 1}.5\n" for n in range(30))
PAIRS = "".join(f"{n // 3} {n * 7 % 11}\n" for n in range(30))
RESTARTS = "day,receipt,item\n" + "".join(
    f"2024-01-0{n // 10 + 1},{n // 2 % 5},i{n % 7}\n" for n in range(30)
)
CENSUS = "".join(f"{20 + n % 9},{'mf'[n % 2]},{25 + n % 4},{'abc'[n % 3]}\n" for n in range(30))
ROW_NUMBERS = "".join(f"{n}, {n % 7}" + ", 9" * (n % 2) + "\n" for n in range(1, 30))


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        (
            "user,date,item\n1,2024-01-01,a\n1,2024-01-02,b\n",
            "--basket user --basket date --item item",
        ),
        ("id,moods,places\n1,['a'],['x']\n2,['a'],['y']\n", "--layout list --item moods"),
        ("a,b,c,shop\n1,0,1,north\n0,1,1,north\n1,1,0,south\n", "--layout onehot --columns a:c"),
        ("1,0,1\n0,0,1\n1,1,0\n", "--layout onehot --no-header"),
        (CODES, "--layout table --no-header"),
        (RATINGS, "--basket col1 --item col2 --no-header"),
        (PAIRS, "--basket col1 --item col2 --no-header"),
        (RESTARTS, "--basket receipt --basket day --item item"),
        (CENSUS, "--layout table --no-header"),
        (ROW_NUMBERS, "--layout lines --columns col2:"),
    ],
)
def test_two_plausible_readings_are_refused_with_the_line_to_paste(tmp_path, text, flags):
    with pytest.raises(UnclearError) as refusal:
        read(tmp_path, text, "my data.csv")
    assert str(refusal.value).splitlines()[1] == f'  %mine "{tmp_path / "my data.csv"}" {flags}'


def test_keys_that_start_anew_far_down_the_file_are_asked_about(tmp_path):
    text = "receipt,item\n" + "".join(f"{n // 2 % 500},i{n % 7}\n" for n in range(2000))
    with pytest.raises(UnclearError, match="start again"):
        read(tmp_path, text)


def test_a_header_of_any_words_is_found_above_padded_baskets(tmp_path):
    rows = [["first", "second", "third", "fourth"], *TABLES["padded"] * 5]
    assert sets(read(tmp_path, as_text(rows))) == sets(SHOP * 5)


def test_numbers_may_head_quantities(tmp_path):
    text = "InvoiceNo,101,102,103\n" + "".join(f"{n},2,0,0\n{n + 50},0,12,1\n" for n in range(5))
    assert sets(read(tmp_path, text)) == [{"101"}, {"102", "103"}] * 5


def test_labels_with_commas_are_no_lists_even_where_keys_seem_unique(tmp_path):
    labels = [f"tea {n}" + ", large" * (n % 5 == 0) for n in range(50)]
    rows = [["order", "product"], *([n % 900, labels[n % 50]] for n in range(1800))]
    assert set(read(tmp_path, as_text(rows)).labels.texts) == set(labels)


def test_a_no_break_space_is_a_space(tmp_path):
    assert sets(read(tmp_path, "rye\xa0bread,tea\nrye bread\n")) == [
        {"rye bread", "tea"},
        {"rye bread"},
    ]


def test_a_range_with_no_end_takes_every_later_cell(tmp_path):
    baskets = read(tmp_path, ROW_NUMBERS * 20 + "1,2,3,4,5\n", layout="lines", columns="col2:")
    assert sets(baskets)[-1] == {"2", "3", "4", "5"}


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("order,item\n1,a\n", {"item": "iten"}, "Did you mean 'item'"),
        ("order,item,item\n1,a,b\n", {"item": "item"}, "2 columns have that name"),
        ("order,item\n1,a\n1,b\n2,a, large\n2,b\n", {}, "Line 4 of data.csv has 3 cells"),
        ("order,item\n5.36E+11,a\n5.36E+11,b\n", {"basket": "order"}, "spreadsheet has rounded"),
        ("a,b\n" + "1,0\n" * 500 + "1,maybe\n", {}, "The column b holds 'maybe'"),
        ("a,b\n1,0\n", {"layout": "onehot", "item": "a"}, "--item has no meaning"),
        ("order,item\n", {}, "no rows of data"),
        ("1 2 3:30:5 10 15\n", {}, "utility mining"),
        ("1 -1 2 -1 -2\n", {}, "sequences"),
    ],
)
def test_a_fault_in_a_table_is_named(tmp_path, text, options, message):
    with pytest.raises(MiningError, match=message):
        read(tmp_path, text, **options)


def test_the_real_files_give_their_numbers_and_no_others(shared_data):
    for entry in json.loads((shared_data / "expected.json").read_text(encoding="utf-8")):
        path, options = shared_data / entry["file"], entry["options"]
        entry |= entry.get("cleaned", {})
        baskets = read_baskets(path, **options)
        assert len(baskets) == entry["baskets"], path.name
        assert baskets.n_items == entry.get("items", baskets.n_items), path.name
        assert len(mine(baskets, support=entry["min_count"]).itemsets) == entry["itemsets"]
        if "retail" in path.name.lower():
            assert " by InvoiceNo" in read_baskets(path).description or not options
        elif options:
            try:
                unaided = read_baskets(path)
            except UnclearError as error:
                unaided = read_baskets(path, **error.readings[0])
            assert sets(unaided) == sets(baskets), path.name
