import itertools
import sqlite3

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from helpers.reading import ITEMS, SHOP, notes, padded, sets
from scipy import sparse

from fim_magics.api import read_baskets
from fim_magics.errors import MiningError

ROWS = [(n, item) for n, basket in enumerate(SHOP) for item in basket]
LONG = pd.DataFrame(ROWS, columns=["order_id", "product"])
FLAGS = np.array([[item in basket for item in ITEMS] for basket in SHOP])
ONEHOT = pd.DataFrame(FLAGS, columns=ITEMS)


def refilled():
    basket = []
    for items in SHOP:
        basket[:] = items
        yield basket


SOURCES = {
    "lists": lambda: SHOP,
    "sets": lambda: tuple(map(frozenset, SHOP)),
    "dict": lambda: dict(enumerate(SHOP)),
    "generator": refilled,
    "groups": lambda: ((i for _, i in g) for _, g in itertools.groupby(ROWS, lambda row: row[0])),
    "arrays": lambda: [np.array(basket) for basket in SHOP],
    "padded lists": lambda: pd.DataFrame(padded(SHOP)).to_numpy().tolist(),
    "records": lambda: LONG.to_dict("records"),
    "long": lambda: LONG,
    "long categorical": lambda: LONG.astype("category"),
    "long nullable": lambda: LONG.convert_dtypes(),
    "long objects": lambda: LONG.astype(object),
    "long indexed": lambda: LONG.set_index("order_id"),
    "long unnamed": lambda: pd.DataFrame(ROWS),
    "series of items": lambda: LONG.set_index("order_id")["product"],
    "exploded": lambda: pd.Series(SHOP).explode(),
    "series of lists": lambda: LONG.groupby("order_id")["product"].apply(list),
    "series of text": lambda: pd.Series([",".join(basket) for basket in SHOP]),
    "column of sets": lambda: pd.DataFrame({"n": range(5), "b": list(map(frozenset, SHOP))}),
    "padded frame": lambda: pd.DataFrame(padded(SHOP)),
    "padded array": lambda: pd.DataFrame(padded(SHOP)).to_numpy(),
    "onehot": lambda: ONEHOT,
    "onehot ints": lambda: ONEHOT.astype("int8"),
    "onehot nan": lambda: ONEHOT.astype(float).replace(0, np.nan),
    "onehot nullable": lambda: ONEHOT.astype("boolean").mask(~ONEHOT),
    "onehot sparse": lambda: ONEHOT.astype(pd.SparseDtype(bool, False)),
    "onehot sparse nan": lambda: ONEHOT.astype(float).replace(0, np.nan).astype("Sparse[float]"),
    "onehot with id": lambda: ONEHOT.astype(int).reset_index(),
    "pivot": lambda: pd.crosstab(LONG["order_id"], LONG["product"]) * 4,
    "arrow": lambda: pa.Table.from_pandas(LONG).to_reader(4),
    "arrow lists": lambda: pa.array(SHOP),
    "polars": lambda: pl.from_pandas(LONG),
    "polars categorical": lambda: pl.from_pandas(LONG).cast({"product": pl.Categorical}).lazy(),
    "polars lists": lambda: pl.Series(SHOP),
    "polars onehot": lambda: pl.from_pandas(ONEHOT),
    "duckdb": lambda: duckdb.from_df(LONG),
}


@pytest.mark.parametrize("name", SOURCES)
def test_every_kind_of_object_gives_the_same_baskets(name):
    assert sets(read_baskets(SOURCES[name]())) == sets(SHOP)


@pytest.mark.parametrize(
    "make", [np.asarray, np.asfortranarray, lambda m: m * 1.0, sparse.csr_array, sparse.coo_matrix]
)
def test_a_matrix_has_column_numbers_for_items(make):
    assert sets(read_baskets(make(FLAGS))) == [set(map(ITEMS.index, basket)) for basket in SHOP]


@pytest.mark.parametrize("order", "CF")
def test_a_large_matrix_is_read_in_slices(order):
    flags = np.asarray(np.random.default_rng(0).random((9000, 1000)) < 0.002, order=order)
    assert sets(read_baskets(flags)) == [set(np.flatnonzero(row)) for row in flags]


def test_stored_zeros_and_negatives_are_absent():
    matrix = sparse.csr_array(([0, 2, -1], [0, 1, 2], [0, 3]), shape=(1, 3))
    baskets = read_baskets(matrix)
    assert sets(baskets) == [{1}]
    assert "1 value below zero" in notes(baskets)
    assert matrix.data.tolist() == [0, 2, -1]


def test_labels_keep_their_type():
    assert read_baskets([[1, "1", (2, 3), np.int64(1)], []]).to_lists() == [[1, "1", (2, 3)], []]
    assert sets(read_baskets(ONEHOT.set_axis([7, 8, 9, 10], axis=1)))[2] == {10}


def test_a_float_column_of_ids_gives_integers():
    frame = pd.DataFrame({"order": [1.0, 1.0, np.nan, 2.0], "item": [10.0, 11.0, 10.0, np.nan]})
    baskets = read_baskets(frame)
    assert repr(baskets.to_lists()) == "[[10, 11]]"
    assert baskets.keys.to_pylist() == [1]


def test_long_ids_are_exact_or_refused():
    frame = pd.DataFrame({"order": [2**62, 2**62 + 1], "item": ["a", "b"]})
    assert len(read_baskets(frame)) == 2
    with pytest.raises(MiningError, match="stored as a float"):
        read_baskets(frame.astype({"order": float}))


def test_a_mixed_column_becomes_text():
    frame = pd.DataFrame({"order": [1, 1, "C2"], "item": [85123, "85123A", 85123.0]})
    assert sets(read_baskets(frame)) == [{"85123", "85123A"}, {"85123"}]


def test_pairs_are_rows_when_the_options_say_so():
    assert sets(read_baskets(ROWS, layout="long")) == sets(SHOP)
    assert sets(read_baskets(LONG.to_dict("list"), basket="order_id")) == sets(SHOP)


def test_keys_come_from_an_index_or_a_dict():
    assert read_baskets(ONEHOT.set_axis(list("vwxyz"))).keys.to_pylist() == list("vwxyz")
    baskets = read_baskets({"a": ["x"], "b": None, "c": []})
    assert baskets.keys.to_pylist() == ["a", "c"]
    assert "Dropped 1 basket given as None" in notes(baskets)


def test_baskets_pass_through():
    baskets = read_baskets(SHOP)
    assert read_baskets(baskets).sets is baskets.sets
    assert repr(baskets) == "<Baskets: 5 baskets, 4 items>"


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (["milk", "egg"], {}, "Each basket must be a list of items, but one is 'milk'"),
        ([[["a"]]], {}, "cannot be an item"),
        ([], {}, "no baskets"),
        (3, {}, "Cannot read baskets from 3"),
        ("a, b\nc", {}, "parse_baskets"),
        (LONG[:0], {}, "no rows"),
        (np.zeros((2, 2, 2)), {}, "3 dimensions"),
        (SHOP, {"item": "a"}, "differ in length"),
        (SHOP, {"sep": ";"}, "--sep has no meaning"),
        (sparse.csr_array(FLAGS), {"item": "a"}, "--item has no meaning"),
        (read_baskets(SHOP), {"where": "a > 1"}, "--where has no meaning"),
    ],
)
def test_a_bad_source_is_named(source, options, message):
    with pytest.raises(MiningError, match=message):
        read_baskets(source, **options)


def test_an_endless_generator_meets_the_memory_limit():
    with pytest.raises(MiningError, match="--memory"):
        read_baskets(itertools.repeat(["a", "b"]), memory="4MB")


@pytest.mark.parametrize("odd", [None, "7", 7, 2.5, 2**70, (1, 2), "\ud800"])
@pytest.mark.parametrize("usual", [["a", " b"], [1, 2]])
def test_one_odd_item_among_very_many_keeps_its_type(usual, odd):
    found = read_baskets([usual] * 33_000 + [[odd]]).to_lists()
    assert found[0] == [item.strip() if isinstance(item, str) else item for item in usual]
    assert repr(found[-1]) == repr([odd] if odd else [])


def test_batches_of_different_types_keep_them():
    baskets = read_baskets([["1"]] * 2**17 + [[1]] * 2**17)
    assert baskets.labels.objects.tolist() == ["1", 1]


def test_intervals_uuids_and_bytes_become_text():
    frame = pd.DataFrame(
        {"age": pd.cut([1, 9, np.nan], [0, 5.5, 10.5]), "kind": [b"a", b"\xff", b"a"]}
    )
    assert sets(read_baskets(frame, layout="table"))[1:] == [
        {"age=(5.5, 10.5]", "kind=\\xff"},
        {"kind=a"},
    ]
    keys = pa.array([bytes(16)] * 2, pa.binary(16)).cast(pa.uuid())
    assert sets(read_baskets(pa.table({"order": keys, "item": ["a", "b"]}))) == [{"a", "b"}]


def test_a_pivot_of_quantities():
    rows = LONG.assign(n=3).pivot_table(index="order_id", columns="product", values=["n"])
    assert sets(read_baskets(rows)) == sets(SHOP)


@pytest.mark.parametrize(
    ("dtype", "least", "step"),
    [("int8", -100, 1), ("int64", -(2**63), 1), ("int64", 0, 10**12), ("uint64", 2**64 - 300, 1)],
)
def test_many_integer_ids_keep_their_values(dtype, least, step):
    draws = np.random.default_rng(0).integers(0, 200, 20_000).tolist()
    items = [least + step * draw for draw in draws]
    frame = pd.DataFrame({"order": np.arange(20_000) // 4, "item": np.array(items, dtype)})
    expected = [list(dict.fromkeys(items[at : at + 4])) for at in range(0, 20_000, 4)]
    assert read_baskets(frame, basket="order", item="item").to_lists() == expected


def test_integers_too_wide_for_arrow_become_text():
    wide = pl.Series([2**100, 2**100 + 1], dtype=pl.Int128)
    frame = pl.DataFrame({"order": [1, 1], "item": wide, "unused": wide})
    assert sets(read_baskets(frame, basket="order", item="item")) == [set(map(str, wide))]
    assert sets(read_baskets(pl.Series([[7]], dtype=pl.List(pl.Int128)))) == [{"7"}]


def test_dict_rows_that_lost_a_column_are_refused():
    database = sqlite3.connect(":memory:")
    database.row_factory = lambda cursor, row: dict(zip(["id", "name", "name"], row, strict=True))
    with pytest.raises(MiningError, match="two columns named 'name'"):
        read_baskets(database.execute("select 1 id, 'tea' name, 'Ann' name"))
