"""The same baskets, written in each layout that can be streamed."""

import gzip

import numpy as np
import pandas as pd


def _lines(baskets):
    return "".join(" ".join(f"i{item}" for item in basket) + "\n" for basket in baskets)


def _long(baskets):
    rows = [(f"b{key}", f"i{item}") for key, basket in enumerate(baskets) for item in basket]
    return pd.DataFrame(rows, columns=["order", "product"]).sample(frac=1, random_state=0)


def write(folder, layout, baskets):
    """Returns the source and its reading options."""
    keyed = {"basket": "order", "item": "product"}
    if layout == "lines":
        (folder / "a.dat").write_text(_lines(baskets))
        return folder / "a.dat", {"layout": "lines"}
    if layout == "gzip":
        (folder / "a.dat.gz").write_bytes(gzip.compress(_lines(baskets).encode()))
        return folder / "a.dat.gz", {"layout": "lines"}
    if layout == "glob":
        for number, rows in enumerate(np.split(np.arange(len(baskets)), [len(baskets) // 2, -2])):
            (folder / f"part{number}.dat").write_text(_lines(baskets[row] for row in rows))
        return str(folder / "part*.dat"), {"layout": "lines"}
    if layout == "long":
        _long(baskets).to_csv(folder / "a.csv", index=False)
        return folder / "a.csv", keyed
    _long(baskets).to_parquet(folder / "a.parquet", row_group_size=5000)
    return folder / "a.parquet", keyed


LAYOUTS = ["lines", "gzip", "glob", "long", "parquet"]


def labelled(baskets):
    return [[f"i{item}" for item in basket] for basket in baskets]
