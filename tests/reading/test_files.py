import bz2
import gzip
import io
import json
import lzma
import sys
import zipfile

import openpyxl
import pyarrow as pa
import pytest
from helpers.reading import SHOP, notes, read, sets, write
from pyarrow import parquet

from fim_magics.api import read_baskets
from fim_magics.errors import MiningError
from fim_magics.reading import chunks as parts

LINES = "".join(",".join(basket) + "\n" for basket in SHOP).encode()
ROWS = [(n, item) for n, basket in enumerate(SHOP, 1) for item in basket]
RECORDS = [{"order": n, "item": item} for n, item in ROWS]


def zipped(**members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name.replace("_", "."), data)
    return content.getvalue()


@pytest.mark.parametrize(
    "pack",
    [gzip.compress, bz2.compress, lzma.compress, lambda data: zipped(a_csv=data, README_md="hi")],
)
def test_compression_is_told_by_content(tmp_path, pack):
    assert sets(read(tmp_path, pack(LINES))) == sets(SHOP)


@pytest.mark.parametrize(
    ("encoding", "label"),
    [
        ("cp1252", "crème brûlée"),
        ("cp1252", "GIFT VOUCHER £10"),
        ("cp1252", "café"),
        ("utf-16", "茶"),
        ("gb18030", "柑橘类水果"),
        ("cp1251", "молоко"),
        ("cp1254", "süt şeker yoğurt çay ıspanak"),  # noqa: RUF001
        ("cp1250", "żółty ser śmietankowy"),
        ("cp949", "바나나 우유"),
        ("cp874", "ขนมปังไข่ไก่"),
    ],
)
@pytest.mark.parametrize("plain_lines", [0, 200_000])
def test_an_encoding_is_found_wherever_its_first_sign_is(tmp_path, encoding, label, plain_lines):
    baskets = read(tmp_path, ("tea,jam\n" * plain_lines + f"{label},tea\ntea\n").encode(encoding))
    assert set(baskets.labels.texts) - {"jam"} == {label, "tea"}
    assert f"as in {label!r}" in notes(baskets)


def test_the_example_of_an_encoding_may_be_the_name_of_a_code(tmp_path):
    rows = "order,sku,name\n1,A1,crème brûlée\n1,B2,tea\n2,A1,crème brûlée\n"
    baskets = read(tmp_path, rows.encode("cp1252"), basket="order", item="sku", names="name")
    assert "as in 'crème brûlée'" in notes(baskets)


def test_bytes_of_another_encoding_are_refused_with_their_line(tmp_path):
    content = "é,tea\n".encode() * 300_000 + "é\n".encode("cp1252")
    with pytest.raises(MiningError, match="not valid utf-8 on line 300,001"):
        read(tmp_path, content)


@pytest.mark.parametrize("later", ["", '9,"b, c"\n'])
def test_an_unclosed_quote_deep_in_a_large_file_loses_no_rows(tmp_path, later):
    rows = [f"{n // 3},item {n % 7}\n" for n in range(300_000)]
    rows[200_000], rows[200_050] = '5,"broken\n', later
    with pytest.raises(MiningError, match="quote on line 200,002 "):
        read(tmp_path, "order,item\n" + "".join(rows))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no rows of data"),
        (b"\n \n", "no rows of data"),
        (bytes(range(256)) * 9, "binary data"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(50), "binary data"),
        (gzip.compress(LINES * 9000)[:-40], "cut short"),
        (bz2.compress(LINES * 9000)[:-20], "cut short"),
        (zipped(a_csv=LINES)[:-30], "cut short"),
        (zipped(a_csv=LINES, b_png=b"x"), "Unzip it"),
        (b"PAR1\x15\x04 and no more", "not a whole Parquet"),
        (b"\xd0\xcf\x11\xe0 and no more", "as a workbook"),
    ],
    ids=range(10),
)
def test_a_bad_file_is_named(tmp_path, content, message):
    with pytest.raises(MiningError, match=message):
        read(tmp_path, content)


@pytest.mark.parametrize("start", [b"", LINES * 2000], ids=["first", "later"])
def test_a_huge_line_is_refused(tmp_path, start):
    with pytest.raises(MiningError, match=r"Line (1|10,001) .* longer than 16MB"):
        read(tmp_path, start + b"a," * 10_000_000, memory="4GB")


def test_a_compression_bomb_is_refused_before_it_is_unpacked(tmp_path):
    with pytest.raises(MiningError, match="compression bomb"):
        read(tmp_path, gzip.compress(b"a b\n" * 2**22) * 500)


def test_a_missing_file_gets_near_names(tmp_path):
    write(tmp_path, LINES, "orders.csv")
    with pytest.raises(MiningError, match=r"Did you mean '.+orders\.csv'"):
        read_baskets(tmp_path / "order.csv")


def test_home_spaces_and_brackets_in_a_path(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    write(tmp_path, LINES, "my shop [1].csv")
    assert sets(read_baskets("~/my shop [1].csv")) == sets(SHOP)


def test_open_files():
    assert sets(read_baskets(io.BytesIO(LINES))) == sets(SHOP)
    assert sets(read_baskets(io.StringIO(LINES.decode()))) == sets(SHOP)


def test_several_files_may_differ_in_dialect_and_column_order(tmp_path):
    paths = [
        write(tmp_path, "order,item\n1,a\n1,b\n2,a\n", "a.csv"),
        write(tmp_path, "ITEM;Order\nc;2\nc;3\n", "b.csv"),
        write(tmp_path, "order,item\n", "c.csv"),
    ]
    for source in (paths, str(tmp_path / "*.csv"), tmp_path):
        baskets = read_baskets(source)
        assert sets(baskets) == [{"a", "b"}, {"a", "c"}, {"c"}]
        assert "1 basket key in more than one file" in notes(baskets)
        assert "no rows of data in 'c.csv'" in notes(baskets)


def test_a_short_later_file_takes_the_separator_of_the_first(tmp_path):
    paths = [write(tmp_path, LINES, "a.csv"), write(tmp_path, "whole milk\n", "b.csv")]
    assert sets(read_baskets(paths)) == sets([*SHOP, ["whole milk"]])


def test_spmf_shows_names(tmp_path):
    text = "@CONVERTED_FROM_TEXT\n@ITEM=1=whole milk, 1 l\n@ITEM=2=tea\n1 2\n% note\n2 3\n"
    assert sets(read(tmp_path, text)) == [{"whole milk, 1 l", "tea"}, {"tea", "3"}]


ARFF = "% shop\n@relation r\n@attribute 'whole milk' {t}\n@ATTRIBUTE size {'x, l', s}\n@data\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (ARFF + "t,'x, l'\n% c\n?, s\n", [{"whole milk=t", "size=x, l"}, {"size=s"}]),
        (ARFF + "{0 t, 1 'x, l'}\n{}\n", [{"whole milk", "size=x, l"}] * 2),
        ("@attribute a {0,1}\n@attribute b {0,1}\n@data\n1,0\n1,1\n", [{"a"}, {"a", "b"}]),
    ],
)
def test_arff(tmp_path, text, expected):
    assert sets(read(tmp_path, text, "shop.arff")) == expected


@pytest.mark.parametrize(
    "data",
    [
        SHOP,
        {f"t{n}": basket for n, basket in enumerate(SHOP)},
        {"version": 1, "baskets": SHOP},
        RECORDS,
        {"order": [n for n, _ in ROWS], "item": [item for _, item in ROWS]},
        {name: dict(enumerate(r[name] for r in RECORDS)) for name in ("order", "item")},
        {"columns": ["order", "item"], "data": ROWS},
        [{"id": n, "items": basket} for n, basket in enumerate(SHOP)],
        [{"id": n, "lines": [{"sku": item} for item in basket]} for n, basket in enumerate(SHOP)],
        [dict.fromkeys(basket, True) for basket in SHOP],
    ],
)
def test_json(tmp_path, data):
    assert sets(read(tmp_path, json.dumps(data, indent=1), "a.json")) == sets(SHOP)
    if isinstance(data, list):
        lines = "".join(json.dumps(entry) + "\n" for entry in data)
        assert sets(read(tmp_path, lines, "a.jsonl")) == sets(SHOP)
        assert sets(read(tmp_path, lines, "a.json")) == sets(SHOP)


def test_json_keeps_long_ids_and_names_a_bad_line(tmp_path):
    assert sets(read(tmp_path, f"[[{2**70 + 1}, 2]]", "a.json")) == [{str(2**70 + 1), "2"}]
    with pytest.raises(MiningError, match=r"Line 3 .* not valid JSON"):
        read(tmp_path, '["a"]\n["b"]\n["c"\n', "a.jsonl")


def test_parquet(tmp_path):
    for table in (pa.Table.from_pylist(RECORDS), pa.table({"bought": SHOP})):
        parquet.write_table(table, tmp_path / "a.parquet", row_group_size=3)
        assert sets(read_baskets(tmp_path / "a.parquet")) == sets(SHOP)


def workbook(tmp_path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    return book, tmp_path / "a.xlsx"


def test_excel_finds_the_sheet_and_the_header(tmp_path):
    rows = [["Sales"], [], [None, "Order", "Item"], *([None, *row] for row in ROWS)]
    baskets = read_baskets(workbook(tmp_path, Notes=[["By Ann"]], Data=rows)[1])
    assert sets(baskets) == sets(SHOP)
    assert baskets.keys.to_pylist() == ["1", "2", "3", "4", "5"]
    assert baskets.description.startswith("a.xlsx, sheet Data")


def test_excel_with_two_sheets_of_data_asks_which(tmp_path):
    _, path = workbook(tmp_path, May=SHOP, June=SHOP[:4])
    with pytest.raises(MiningError, match="--sheet May"):
        read_baskets(path)
    with pytest.raises(MiningError, match="Did you mean 'June'"):
        read_baskets(path, sheet="Jun")
    assert sets(read_baskets(path, sheet="june")) == sets(SHOP[:4])


def test_excel_repeats_a_merged_key(tmp_path):
    book, path = workbook(tmp_path, A=[["order", "item"], [1, "a"], [None, "b"], [2, "a"]])
    book["A"].merge_cells("A2:A3")
    book.save(path)
    assert sets(read_baskets(path)) == [{"a", "b"}, {"a"}]


def test_a_missing_extra_comes_with_its_command(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    with pytest.raises(MiningError, match=r"pip install python-calamine"):
        read_baskets(workbook(tmp_path, A=SHOP)[1])


@pytest.mark.parametrize("n_single", [600, 30_000])
@pytest.mark.parametrize(("single", "sep"), [("whole milk", ","), ("milk", ";"), ("1", " ")])
def test_a_file_sorted_by_size_shows_its_separator_late(tmp_path, single, sep, n_single):
    baskets = read(tmp_path, f"{single}\n" * n_single + f"{single}{sep}2\n" * 300)
    assert set(baskets.labels.texts) == {single, "2"}


def test_a_row_between_two_stray_quotes_is_refused(tmp_path):
    with pytest.raises(MiningError, match="quote on line 3"):
        read(tmp_path, 'order,note,item\n1,x,a\n2,"x,b\n3,y,c\n4,12",d\n', item="item")


def test_numbers_may_be_set_apart_by_tabs_and_spaces_alike(tmp_path):
    assert sets(read(tmp_path, "1 2\t3\n2\t3\n1 3\n1\n"))[0] == {"1", "2", "3"}


def test_words_keep_their_ids_when_added_a_few_at_a_time(tmp_path, monkeypatch):
    monkeypatch.setattr(parts, "_WORDS_AT_ONCE", 1)
    baskets = [[f"a{n}", f"b{n // 3}", "c"][: 2 + n % 2] for n in range(20)]
    paths = [write(tmp_path, ",".join(b) + "\n", f"{n:02}.csv") for n, b in enumerate(baskets)]
    assert sets(read_baskets(paths)) == sets(baskets)


@pytest.mark.parametrize("days", [1e10, -1e12])
def test_a_duration_out_of_range_is_named(tmp_path, days):
    book, path = workbook(tmp_path, A=[["order", "item", "wait"], [1, "a", days]])
    book["A"]["C2"].number_format = "[h]:mm:ss"
    book.save(path)
    with pytest.raises(MiningError, match="far out of range"):
        read_baskets(path)


def test_opendocument(tmp_path):
    rows = "".join(
        "<table:table-row>"
        + "".join(
            f'<table:table-cell office:value-type="string" office:string-value="{cell}"/>'
            for cell in row
        )
        + "</table:table-row>"
        for row in [("order", "item"), *ROWS]
    )
    with zipfile.ZipFile(path := tmp_path / "a.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f'<table:table table:name="A">{rows}</table:table>')
    assert sets(read_baskets(path)) == sets(SHOP)
