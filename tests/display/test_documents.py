"""The report, the workbook, and the choice of a format by its extension."""

import json
import random
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from helpers.explorer import ODD_NAMES, SHOP, Driver
from helpers.shops import planted

import fim_magics as fm
from fim_magics.display.documents import workbook

STARTS = {"html": b"<!do", "xlsx": b"PK\3\4", "csv": b'\xef\xbb\xbf"', "parquet": b"PAR1"}
STARTS["tsv"] = STARTS["csv"]


def by_explorer(path):
    ui = Driver(fm.mine("shop.csv").explore())
    ui["Save…"].click()
    ui.type("file", path)
    ui["Save"].click()


@pytest.mark.parametrize("extension", STARTS)
def test_every_way_to_save_follows_the_extension(extension, run):
    fm.mine("shop.csv").save(f"a.{extension}")
    run(f"%mine shop.csv --save b.{extension.upper()}")
    by_explorer(f"c.{extension}")
    saved = [path.read_bytes() for path in Path().glob("[abc].*")]
    assert [content[:4] for content in saved] == [STARTS[extension]] * 3
    assert extension != "tsv" or all(b'"antecedents"\t' in content for content in saved)


@pytest.mark.parametrize(
    "write",
    [
        lambda r, folder: r.rules.to_csv(folder / "a.xlsx"),
        lambda r, folder: r.itemsets.to_csv(folder / "a.parquet"),
        lambda r, folder: r.to_html(folder / "a.csv"),
        lambda r, folder: r.to_excel(folder / "a.xls"),
        lambda r, folder: r.save(folder / "a.json"),
        lambda r, folder: r.save(folder / "a.html.gz"),
    ],
)
def test_no_format_is_written_under_anothers_name(write, tmp_path):
    with pytest.raises(fm.MiningError, match="End the name in"):
        write(fm.mine(SHOP), tmp_path)
    assert not any(tmp_path.iterdir())


def test_the_workbook_has_real_numbers_and_filters(tmp_path):
    result = fm.mine(planted(), support=100)
    result.to_excel(tmp_path / "a.xlsx")
    book = openpyxl.load_workbook(tmp_path / "a.xlsx")
    assert book.sheetnames == ["Summary", "Highlights", "Families", "Rules", "Itemsets"]
    assert book["Highlights"].max_row == 1 + len(result.highlights) > 1
    sheet, measures = book["Rules"], ["count", "support", "confidence", "lift"]
    assert (sheet.freeze_panes, sheet.auto_filter.ref) == ("A2", sheet.dimensions)
    assert sheet["E2"].number_format == "0.00%"
    pd.testing.assert_frame_equal(
        pd.read_excel(tmp_path / "a.xlsx", "Rules")[measures], result.rules.to_pandas()[measures]
    )


def test_names_stay_text_in_the_workbook(tmp_path):
    names = [*ODD_NAMES[:10], "007", "{=A1}", "http://example.org", "<r>a & <b></r>", "1e5"]
    fm.mine([[name] for name in names], support=1).to_excel(tmp_path / "a.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "a.xlsx")["Itemsets"]["A"][1:]
    assert {(c.value, c.data_type, c.hyperlink) for c in cells} == {(n, "s", None) for n in names}


def test_a_refused_workbook_leaves_the_old_file(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "MOST_ROWS", 3)
    (path := tmp_path / "a.xlsx").write_text("old")
    with pytest.raises(fm.LimitError, match="a sheet of Excel holds 3"):
        fm.mine(SHOP, support=2).to_excel(path)
    assert [file.read_text(encoding="utf-8") for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(("padding", "n_items", "is_whole"), [(0, 60, True), (40, 30_000, False)])
def test_a_large_report_is_small_and_says_what_it_holds(padding, n_items, is_whole, tmp_path):
    names, chance = [f"{n} {'商' * padding}" for n in range(n_items)], random.Random(0)
    baskets = [chance.sample(names, 4) for _ in range(9000)]
    fm.mine(baskets, support=1, confidence=0, max_size=3).to_html(path := tmp_path / "a.html")
    assert path.stat().st_size < 3_000_000
    page = BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")
    for name, table in json.loads(page.find(id="data").string)["tables"].items():
        assert (len(table["rows"]) == 10_000) == is_whole
        assert f"holds the first {len(table['rows']):,} of" in page.find(id=name).get_text()


def test_a_loaded_or_empty_result_makes_both_documents(tmp_path):
    fm.mine(planted(), support=100).save(tmp_path / "a.parquet")
    for result, words in (
        (fm.load(tmp_path / "a.parquet"), "Highlights"),
        (fm.mine(SHOP, support=8), "0 itemsets"),
    ):
        result.to_html(tmp_path / "a.html"), result.to_excel(tmp_path / "a.xlsx")
        assert words in (tmp_path / "a.html").read_text(encoding="utf-8")
        assert len(pd.read_excel(tmp_path / "a.xlsx", "Itemsets")) == len(result.itemsets)
