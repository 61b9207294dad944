import csv
import inspect
import random
import subprocess
import sys

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow.parquet as pq
import pytest
from helpers import definitions as brute
from helpers.definitions import listed
from helpers.mining import EIGHT_BASKETS as BASKETS

import fim_magics as fm
from fim_magics.options.declarations import DECLARATIONS
from fim_magics.results import export
from fim_magics.store import order


@pytest.fixture(params=["itemsets", "rules"])
def table(request):
    return getattr(fm.mine(BASKETS, support=1, confidence=0.3), request.param)


def item_columns(table):
    return ["itemsets"] if isinstance(table, fm.Itemsets) else ["antecedents", "consequents"]


def test_mine_declares_every_option():
    parameters = inspect.signature(fm.mine).parameters
    assert list(parameters) == ["source", *DECLARATIONS]
    assert parameters["support"].kind is inspect.Parameter.KEYWORD_ONLY
    assert DECLARATIONS["lift"].help in fm.mine.__doc__


def test_importing_the_package_loads_no_heavy_library():
    code = "import sys, fim_magics; print({'numba', 'pandas', 'IPython'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_frames_have_mlxtends_columns():
    result = fm.mine(BASKETS, support=2)
    assert list(result.itemsets.to_pandas()) == ["support", "itemsets", "count"]
    assert list(result.rules.to_pandas(measures=["Phi", "lift"])) == [
        "antecedents", "consequents", "antecedent support", "consequent support", "support",
        "confidence", "lift", "leverage", "conviction", "zhangs_metric", "jaccard", "certainty",
        "kulczynski", "interest", "count", "phi",
    ]  # fmt: skip


def test_any_page_of_any_sort_is_a_slice_of_the_whole_order(monkeypatch):
    monkeypatch.setattr(order, "_FEW", 0)
    rng = random.Random(0)
    for _ in range(40):
        baskets = brute.random_baskets(rng)
        result = fm.mine(baskets, support=1, confidence="1/2")
        name, sign = rng.choice(brute.RATIONAL), rng.choice([1, -1])
        rules = brute.rules(baskets, support=1, confidence="1/2")
        expected = sorted(rules, key=lambda rule: sign * rules[rule][name])
        start = rng.randint(0, len(rules))
        page = result.rules.sort(name, ascending=sign > 0).page(start, start + 7)
        found = [(frozenset(r["antecedents"]), frozenset(r["consequents"])) for r in page]
        assert found == expected[start : start + 7]

        by_size = sorted(listed(result.itemsets), key=lambda pair: sign * len(pair[0]))
        assert listed(result.itemsets.sort("size", sign > 0).head(9)) == by_size[:9]


def test_the_order_does_not_depend_on_how_items_were_met():
    baskets = [[10, 9, "x", 2.5]] * 2
    forwards, backwards = (fm.mine([b[::way] for b in baskets]).rules for way in (1, -1))
    assert forwards.page(0, 99) == backwards.page(0, 99)
    assert forwards.page(0, 1)[0]["consequents"] == (9,)


@pytest.mark.parametrize("ordered", [True, False])
def test_arrow_works_in_pandas_polars_duckdb_and_parquet(table, ordered, tmp_path):
    arrow, frame = table.to_arrow(ordered=ordered), table.to_pandas(ordered=ordered)
    arrow.validate(full=True)
    assert arrow.column_names == list(frame)
    assert np.array_equal(arrow["support"], frame["support"])
    pq.write_table(arrow, tmp_path / "t.parquet")
    for name in item_columns(table):
        copies = [
            arrow[name].to_pylist(),
            arrow.to_pandas()[name],
            pl.from_arrow(arrow)[name].to_list(),
            [row[0] for row in duckdb.sql(f"select {name} from arrow").fetchall()],
            pq.read_table(tmp_path / "t.parquet")[name].to_pylist(),
            pd.read_parquet(tmp_path / "t.parquet")[name],
        ]
        for copy in copies:
            assert list(map(frozenset, copy)) == list(frame[name])


def test_number_labels_keep_their_type_in_every_library():
    arrow = fm.mine([[7, 30]] * 2).itemsets.to_arrow()
    expected = [[7], [30], [7, 30]]
    assert arrow["itemsets"].to_pylist() == expected
    assert pl.from_arrow(arrow)["itemsets"].to_list() == expected
    assert [row[1] for row in duckdb.sql("from arrow").fetchall()] == expected


def test_unordered_itemsets_share_their_memory_with_arrow():
    itemsets = fm.mine(BASKETS, support=1).itemsets
    arrow, (sets, counts) = itemsets.to_arrow(ordered=False), itemsets.patterns
    lists = arrow["itemsets"].chunk(0)
    arrays = [lists, lists.values.indices, arrow["count"].chunk(0)]
    assert [a.buffers()[1].address for a in arrays] == [a.ctypes.data for a in (*sets, counts)]


def test_changing_a_frame_leaves_the_result_alone(table):
    before, frame = listed(table), table.to_pandas(ordered=False)
    frame.loc[:, "count"] = 0
    assert listed(table) == before
    with pytest.raises(ValueError, match="read-only"):
        table.column("count")[0] = 0


def test_an_empty_table_exports_its_columns(table, tmp_path):
    for empty in (
        table.head(0),
        getattr(fm.mine(BASKETS, support=99), type(table).__name__.lower()),
    ):
        empty.to_csv(tmp_path / "t.csv")
        frames = [empty.to_pandas(), empty.to_arrow().to_pandas(), pd.read_csv(tmp_path / "t.csv")]
        assert [(len(f), list(f)) for f in frames] == [(0, list(table.to_pandas()))] * 3
        assert empty.sort("support").filter(support=2, closed=True).page(0, 5) == []


@pytest.mark.parametrize("name", ["t.csv", "t.csv.gz"])
def test_csv_holds_every_row_in_order(table, name, tmp_path, monkeypatch):
    monkeypatch.setattr("fim_magics.results.export._CHUNK", 4)
    table = table.sort("support", ascending=True)
    table.to_csv(tmp_path / name, measures="size")
    frame = table.to_pandas(measures="size")
    for column in item_columns(table):
        frame[column] = [", ".join(sorted(items)) for items in frame[column]]
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / name), frame, check_dtype=False)


@pytest.mark.parametrize(
    ("label", "cell"),
    [
        ("=1+1", "'=1+1"),
        ("+x", "'+x"),
        ("-x", "'-x"),
        ("@x", "'@x"),
        ("\tx", "'\tx"),
        (" =x", "' =x"),
        ("=f(a,b)", '\'"=f(a,b)"'),
        ("a=b", "a=b"),
        ("é, 5\n", '"é, 5\n"'),
    ],
)
def test_csv_cells_are_never_formulas(label, cell, tmp_path):
    baskets = fm.read_baskets([["x"]])
    baskets = fm.Baskets(baskets.sets, type(baskets.labels)([label]))
    fm.mine(baskets, support=1).itemsets.to_csv(tmp_path / "t.csv")
    with open(tmp_path / "t.csv", encoding="utf-8-sig", newline="") as file:
        assert [row["itemsets"] for row in csv.DictReader(file)] == [cell]


def test_a_failed_write_keeps_the_old_file(table, tmp_path, monkeypatch):
    def fill_the_disk(*_):
        raise OSError(28, "full")

    (tmp_path / "t.csv").write_text("old")
    monkeypatch.setattr(export, "csv_cells", fill_the_disk)
    with pytest.raises(fm.MiningError, match="No space left"):
        table.to_csv(tmp_path / "t.csv")
    assert [(p.name, p.read_text(encoding="utf-8")) for p in tmp_path.iterdir()] == [
        ("t.csv", "old")
    ]


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda r: r.itemsets.filter(confidence=0.5), "cannot be filtered by --confidence"),
        (lambda r: r.rules.filter(algorithm="pcy"), "cannot be filtered by --algorithm"),
        (lambda r: r.rules.filter(rhs="aa"), "not an item"),
        (lambda r: r.itemsets.sort("lift"), "lift is a measure of rules"),
        (lambda r: r.rules.sort("lfit"), "Did you mean 'lift'"),
        (lambda r: r.rules.sort("customers"), "needs --customer"),
        (lambda r: r.at(min="customers=2"), "needs --customer"),
        (lambda r: r.rules.head(-1), "whole number"),
        (lambda r: r.rules.best(0), "whole number"),
        (lambda r: r.rules.baskets(99), "position of one of the 8 rules"),
        (lambda r: r.rules.to_csv("no/such/folder/t.csv"), "No such file"),
        (lambda r: r.rules.to_csv("."), "not a file"),
        (lambda r: r.save(None), "Give the path"),
    ],
)
def test_misuse_gets_a_clear_error(misuse, message):
    with pytest.raises(fm.MiningError, match=message):
        misuse(fm.mine(BASKETS, support=2))


def test_item_mask_marks_the_items_in_the_rows(table):
    table = table.filter(exclude=["a", "e"])
    assert sorted(table.labels.objects[table._item_mask()]) == ["b", "c", "d"]


@pytest.mark.usefixtures("both_ways")
@pytest.mark.parametrize("n_items", [12, 3000])
def test_many_tied_itemsets_come_in_the_natural_order(n_items):
    random = np.random.default_rng(0)
    baskets = [random.choice(n_items, 10, replace=False).tolist() for _ in range(3)]
    itemsets = fm.mine(baskets, support=1).itemsets
    rows = [
        (-r["count"], len(r["itemsets"]), r["itemsets"]) for r in itemsets.to_arrow().to_pylist()
    ]
    assert rows == sorted((count, size, sorted(items)) for count, size, items in rows)
    assert [list(row["itemsets"]) for row in itemsets.page(700, 710)] == [
        r[2] for r in rows[700:710]
    ]


def test_a_frame_can_keep_arrow_s_columns():
    result = fm.mine(BASKETS, support=2)
    for table in (result.itemsets, result.rules):
        frame = table.to_pandas(dtype_backend="pyarrow")
        assert frame.to_dict("records") == table.to_arrow().to_pylist()
        assert all(str(kind).endswith("[pyarrow]") for kind in frame.dtypes)


@pytest.mark.parametrize("ordered", [True, False])
def test_a_column_has_the_order_of_an_export(table, ordered):
    for own in (table, table.sort("count", ascending=True)):
        frame = own.to_pandas(ordered=ordered)
        assert list(own.column("support", ordered)) == list(frame["support"])
