"""Reading, against Arrow and plain Python; and how it grows. `--large` adds a 2 GB stream."""

import gzip
import json
import shutil
import sys
import time

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute, csv

from benchmarks.chores import chores
from benchmarks.datasets import SHARED, cached, synthetic
from benchmarks.timing import PeakMemory, against, best_time, in_own_process, table
from fim_magics import api
from fim_magics.api import parse_baskets, read_baskets
from fim_magics.options.declarations import Options
from fim_magics.runtime.run import Run

FIVE_BASKETS = "milk, coke, beer\nmilk, pepsi, juice\nmilk, beer\ncoke, juice\nmilk, pepsi, beer"


def basket_file(copies=1):
    def write(path):
        offsets, items = synthetic(200_000)
        lists = pa.LargeListArray.from_arrays(offsets, pa.array(items).cast(pa.string()))
        text = (
            "\n".join(filter(None, compute.binary_join(lists, " ").to_pylist())) + "\n"
        ).encode()
        with path.open("wb") as file:
            file.writelines([text] * copies)

    return cached(f"baskets-x{copies}.dat", write)


def order_file(n_orders):
    def write(path):
        random = np.random.default_rng(0)
        orders = np.repeat(np.arange(n_orders) + 10**9, 1 + random.poisson(4, n_orders))
        products = (350_000 * random.random(len(orders)) ** 3).astype(np.int64)
        csv.write_csv(pa.table({"order_id": orders, "product_id": products}), path)

    return cached(f"orders-{n_orders}.csv", write)


def long_file(name, path, key, item):
    options = csv.ConvertOptions(
        include_columns=[key, item], column_types=dict.fromkeys((key, item), pa.string())
    )
    return against(
        name,
        lambda: read_baskets(path, basket=key, item=item),
        lambda: csv.read_csv(path, convert_options=options),
        "Arrow's read_csv",
        "2× or less",
    )


def lines_file(name, path):
    def split():
        with path.open() as file:
            return [line.split() for line in file]

    return against(name, lambda: read_baskets(path), split, "Python's split", "under 0.5×")


def real_files():
    if not SHARED.is_dir():
        print("Skipped the real files, since ../shared/data is not here.\n")
        return []

    def unzip(path):
        with gzip.open(SHARED / "wild/online_retail.csv.gz") as packed, path.open("wb") as file:
            shutil.copyfileobj(packed, file)

    return [
        long_file(
            "online retail, two columns",
            cached("online_retail.csv", unzip),
            "InvoiceNo",
            "Description",
        ),
        lines_file("retail.dat", SHARED / "fimi/retail.dat"),
    ]


def python_objects():
    lists = [line.split() for line in basket_file().read_text().splitlines()]
    flags = np.random.default_rng(0).integers(0, 200, (100_000, 1000), np.uint8) < 2
    frame = pd.DataFrame(flags, columns=[f"item {n}" for n in range(1000)])
    return [
        (
            "five typed baskets",
            f"{best_time(lambda: parse_baskets(FIVE_BASKETS), 50) * 1000:.1f} ms",
            "2 ms",
        ),
        (
            f"{sum(map(len, lists)):,} strings in lists",
            f"{best_time(lambda: read_baskets(lists)) * 1000:.0f} ms",
            "",
        ),
        against(
            "one-hot frame, 100,000 × 1,000",
            lambda: read_baskets(frame),
            lambda: np.flatnonzero(flags),
            "NumPy's flatnonzero",
            "",
        ),
    ]


def one_pass(path, memory):
    options = Options().updated({"memory": memory})
    with Run(options) as run:
        return sum(
            len(chunk.items) for chunk in api.read(path, options, run, may_stream=True).scan(run)
        )


def measured(path, memory, warm_up):
    """Runs in a process of its own."""
    one_pass(warm_up, "32MB")
    peak, start = PeakMemory(), time.perf_counter()
    n_items = one_pass(path, memory)
    return time.perf_counter() - start, peak.megabytes(), n_items


def growth(name, paths, memory, target):
    rows = []
    for path in paths:
        small = order_file(30_000) if path.suffix == ".csv" else basket_file()
        request = {"path": str(path), "memory": memory, "warm_up": str(small)}
        seconds, megabytes, n_items = in_own_process("benchmarks.reading", request)
        size = path.stat().st_size / 2**20
        work = f"{name}, {size:,.0f} MB, {n_items:,} items"
        rows.append(
            (work, f"{seconds:.2f} s, {size / seconds:.0f} MB/s, peak {megabytes:.0f} MB", target)
        )
    return rows


def main(large):
    orders = [order_file(300_000), order_file(3_000_000)]
    lines = [basket_file(26), *[basket_file(260)] * large]
    table(
        [
            *real_files(),
            long_file("300,000 orders", orders[0], "order_id", "product_id"),
            lines_file("200,000 basket lines", basket_file()),
            *python_objects(),
            *chores(),
            *growth("orders, whole", orders, None, "10× the rows, about 10× the cost"),
            *growth("orders, streamed in 256MB", orders[1:], "256MB", "peak about 128 MB"),
            *growth("basket lines, whole", lines[:1], None, ""),
            *growth(
                "basket lines, streamed in 256MB",
                lines,
                "256MB",
                "as fast as whole; peak under 128 MB",
            ),
        ]
    )


if __name__ == "__main__":
    if sys.argv[1:] and sys.argv[1].startswith("{"):
        print(json.dumps(measured(**json.loads(sys.argv[1]))))
    else:
        main("--large" in sys.argv)
