"""Files larger than memory, PCY's reach, Dask workers and Spark. Each run has its own process."""

import json
import shutil
import sys
import time
from importlib.util import find_spec

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

import fim_magics as fm
from benchmarks.datasets import SHARED, cached, synthetic
from benchmarks.timing import PeakMemory, in_own_process, table


def as_text(offsets, items):
    lists = pa.LargeListArray.from_arrays(offsets, pa.array(items).cast(pa.string()))
    return ("\n".join(pc.binary_join(lists, " ").to_pylist()) + "\n").encode()


def text_file(name, blocks):
    def write(path):
        with path.open("wb") as file:
            file.writelines(blocks())

    return cached(name, write)


def many_frequent_items():
    """100,000 items, each in about 200 of 2 million baskets; 5,000 pairs go together."""
    random = np.random.default_rng(0)
    items = random.integers(100_000, size=(2_000_000, 10))
    items[::2, 1] = np.where(items[::2, 0] < 5000, items[::2, 0] + 5000, items[::2, 1])
    return [as_text(np.arange(len(items) + 1) * 10, items.ravel())]


def ours(path, workers=0, **options):
    warm_up = text_file("warm-up.dat", lambda: [as_text(*synthetic(60_000, 300, 6, 30))])
    if workers:
        from distributed import Client, LocalCluster

        local = LocalCluster(
            n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        )
        options["cluster"] = Client(local)
    fm.mine(warm_up, **options | {"support": "3%", "memory": "4MB"})
    memory, start = PeakMemory(), time.perf_counter()
    result = fm.mine(path, **options)
    n = len(result.itemsets.to_arrow(ordered=False))
    answer = {"seconds": time.perf_counter() - start, "megabytes": memory.megabytes()}
    if workers:
        options["cluster"].shutdown()
    frequent = int((result.item_counts >= result.min_count).sum())
    about = {"passes": result.passes, "algorithm": result.algorithm, "frequent": frequent}
    return answer | about | {"itemsets": n, "streamed": "streamed" in result.description}


def spark(path, support):
    from pyspark.ml.fpm import FPGrowth
    from pyspark.sql import SparkSession, functions

    builder = SparkSession.builder.master("local[*]").config("spark.driver.memory", "8g")
    for setting in ("spark.driver.host", "spark.driver.bindAddress"):
        builder = builder.config(setting, "127.0.0.1")
    session = builder.config("spark.ui.enabled", "false").getOrCreate()

    def mine(file, share):
        items = functions.split(functions.trim("value"), " ").alias("items")
        return (
            FPGrowth(minSupport=share)
            .fit(session.read.text(file).select(items))
            .freqItemsets.count()
        )

    mine(str(SHARED / "fimi" / "retail.dat"), 0.05)
    start = time.perf_counter()
    return {"itemsets": mine(path, support), "seconds": time.perf_counter() - start}


def run(tool, path, **options):
    return in_own_process("benchmarks.streaming", {"tool": tool, "path": str(path), **options})


def large_files():
    small = text_file("200MB.dat", lambda: [as_text(*synthetic(5_000_000))])
    large = text_file("2GB.dat", lambda: [small.read_bytes()] * 10)
    rows = []
    for algorithm in ("auto", "toivonen", "sample", "apriori", "pcy"):
        options = {"algorithm": algorithm, "support": "0.2%", "memory": "256MB"}
        short, long = run("ours", small, **options), run("ours", large, **options)
        assert long["streamed"]
        assert short["itemsets"] == long["itemsets"]
        cells = [f"{each['seconds']:.1f} s, {each['megabytes']:.0f} MB" for each in (short, long)]
        ratio = f"{long['seconds'] / short['seconds']:.1f}×"
        rows.append(
            (long["algorithm"] + " (auto)" * (algorithm == "auto"), long["passes"], *cells, ratio)
        )
    sizes = [f"{path.stat().st_size / 1e6:,.0f} MB file" for path in (small, large)]
    print(f"### `--memory 256MB`, support 0.2%, {long['itemsets']:,} itemsets\n")
    table(rows, ("algorithm", "passes", *sizes, "time"))


def pcy_reach():
    path = text_file("100k-items.dat", many_frequent_items)
    found = run("ours", path, algorithm="pcy", support=50, memory="1GB")
    triangle = 2 * found["frequent"] ** 2 / 1e9
    work = f"PCY, {found['frequent']:,} frequent items (a triangle of {triangle:.0f} GB)"
    return [(work, f"{found['seconds']:.1f} s, {found['megabytes']:.0f} MB", "1 GB")]


def retail_times_fifty():
    retail = SHARED / "fimi" / "retail.dat"
    if not retail.exists():
        return [("retail × 50", "skipped: ../shared/data is not here", "")]
    path = text_file("retail-50.dat", lambda: [retail.read_bytes()] * 50)
    son = run("ours", path, algorithm="son", support="0.1%", memory="256MB")
    one, two = (run("ours", path, workers=n, support="0.1%") for n in (1, 2))
    assert son["streamed"]
    assert son["itemsets"] == one["itemsets"] == two["itemsets"]
    gain = f"{one['seconds']:.1f} s, {two['seconds']:.1f} s: {one['seconds'] / two['seconds']:.2f}×"
    rows = [("retail × 50 at 0.1%, one Dask worker and two", gain, "1.6×")]
    versus = "skipped: needs pyspark and Java"
    if find_spec("pyspark") and shutil.which("java"):
        peer = run("spark", path, support=0.001)
        assert peer["itemsets"] == son["itemsets"]
        fast, slow = son["seconds"], peer["seconds"]
        versus = f"{fast:.1f} s, {slow:.0f} s: {slow / fast:.0f}×"
    return [*rows, ("retail × 50 at 0.1%, streamed SON and Spark MLlib", versus, "20×")]


if __name__ == "__main__":
    if len(sys.argv) > 1:
        request = json.loads(sys.argv[1])
        print(json.dumps({"ours": ours, "spark": spark}[request.pop("tool")](**request)))
    else:
        large_files()
        table(pcy_reach() + retail_times_fifty())
