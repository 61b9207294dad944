"""Wide tables, filters, intervals and side tables, each against the obvious pandas code."""

import json

import numpy as np
import pandas as pd

from benchmarks.datasets import cached
from benchmarks.timing import against
from fim_magics import read_baskets

N_ROWS, N_PRODUCTS = 1_000_000, 100_000
KEYED = {"basket": "order", "item": "item"}
random = np.random.default_rng(0)


def chore(name, source, by_hand, **options):
    return against(name, lambda: read_baskets(source, **options), by_hand, "pandas", "2× or less")


def coded(frame):
    return pd.factorize(frame["order"]), pd.factorize(frame["item"])


def keys_as_items(n):
    records = [{f"i{k}": 1 for k in random.integers(0, n // 2, 5)} for _ in range(n)]
    path = cached(f"keys-{n}.json", lambda path: path.write_text(json.dumps(records)))

    def by_hand():
        return pd.factorize(pd.Series(map(list, json.loads(path.read_text()))).explode())

    return chore(f"JSON whose keys are items, {n:,} records", path, by_hand)


def wide_tables(width):
    names = [f"part {n} x" for n in range(width)]
    flags = pd.DataFrame(random.random((2000, width)) < 0.01, columns=names)
    levels = pd.DataFrame(random.choice(["low", "mid", "high"], (500, width)), columns=names)
    parquet = cached(f"onehot-{width}.parquet", flags.to_parquet)
    text = cached(f"table-{width}.csv", lambda path: levels.to_csv(path, index=False))
    yield chore(
        f"one-hot Parquet, 2,000 × {width:,}",
        parquet,
        lambda: pd.read_parquet(parquet).to_numpy().nonzero(),
    )
    yield chore(
        f"table CSV, 500 × {width:,}",
        text,
        lambda: [pd.factorize(column) for _, column in pd.read_csv(text).items()],
        layout="table",
    )


def small_files(orders):
    def write(folder):
        folder.mkdir()
        for n in range(600):
            orders[200 * n : 200 * (n + 1)].to_csv(folder / f"{n}.csv", index=False)

    folder = cached("600-files", write)
    return chore(
        "600 files of 200 rows",
        folder,
        lambda: coded(pd.concat(map(pd.read_csv, folder.iterdir()))),
    )


def chores():
    keys = np.arange(N_ROWS) // 8
    orders = pd.DataFrame(
        {
            "order": keys,
            "item": random.integers(0, N_PRODUCTS, N_ROWS),
            "price": (100 * random.random(N_ROWS)).round(2),
            "time": pd.Timestamp("2024-01-01") + pd.to_timedelta(20 * keys, "s"),
        }
    )
    numbers = pd.DataFrame(random.normal(size=(200_000, 4)), columns=list("abcd"))
    names = pd.Series([f"product {n}" for n in range(N_PRODUCTS)], name="name").rename_axis("id")
    parents = pd.Series([f"aisle {n % 500}" for n in range(N_PRODUCTS)], name="parent")

    def looked_up(series):
        return orders.assign(item=orders["item"].map(series))

    yield from map(keys_as_items, (2000, 20_000))
    yield from (row for width in (500, 5000) for row in wide_tables(width))
    yield chore(
        "intervals, 200,000 × 4",
        numbers,
        lambda: [pd.qcut(column, 3) for _, column in numbers.items()],
        layout="table",
    )
    yield chore(
        "`--where` on numbers, a million rows",
        orders,
        lambda: coded(orders[orders["price"] > 50]),
        **KEYED,
        where="price > 50",
    )
    yield chore(
        "`--where` on timestamps, a million rows",
        orders,
        lambda: coded(orders[orders["time"] >= "2024-01-15"]),
        **KEYED,
        where="time >= 2024-01-15",
    )
    yield chore(
        "`--names`, 100,000 products",
        orders,
        lambda: coded(looked_up(names)),
        **KEYED,
        names=names.reset_index(),
    )
    yield chore(
        "`--taxonomy`, 100,000 products",
        orders,
        lambda: coded(pd.concat([orders, looked_up(parents)]).drop_duplicates(["order", "item"])),
        **KEYED,
        taxonomy=parents.rename_axis("item").reset_index(),
    )
    yield small_files(orders)
