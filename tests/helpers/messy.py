"""Baskets with awkward labels, saved in each layout that can be streamed."""

import gzip
import json
import random

import pandas as pd
from helpers.reading import padded, write

ITEMS = ["tea", "Jam", "a, b", 'x"y', "é", *(f"i{n}" for n in range(9))]
SHAPINGS = [
    {},
    {"max_basket": 3},
    {"exclude": "i*", "max_basket": 2},
    {"ignore_case": True, "absent": "é"},
    {"names": {"i1": "one", "i2": "one"}},
    {"taxonomy": {"tea": "drink", "é": "drink", "drink": "all"}},
]


def made(seed, n=1200):
    chance = random.Random(seed)
    return [chance.sample(ITEMS, chance.randint(1, 5)) for _ in range(n)]


def with_case_variants(baskets):
    return [["Tea" if item == "Jam" else item for item in basket] for basket in baskets]


def long_frame(baskets, seed=None):
    frame = pd.Series(baskets, name="item").rename_axis("order").explode().reset_index()
    return frame if seed is None else frame.sample(frac=1, random_state=seed)


def saved(folder, baskets, layout):
    """The baskets in some layout, as a source."""
    path = folder / "data.csv"
    if layout in ("lines", "gzip", "utf-16"):
        text = pd.DataFrame(padded(baskets)).to_csv(header=False, index=False)
        data = text.encode("utf-16" if layout == "utf-16" else "utf-8")
        path.write_bytes(gzip.compress(data) if layout == "gzip" else data)
    elif layout in ("long", "shuffled"):
        long_frame(baskets, 1 if layout == "shuffled" else None).to_csv(path, index=False)
    elif layout == "onehot":
        items = dict.fromkeys(item for basket in baskets for item in basket)
        pd.DataFrame([{item: int(item in b) for item in items} for b in baskets]).to_csv(path)
    elif layout == "list":
        pd.DataFrame({"items": baskets}).to_csv(path)
    elif layout == "jsonl":
        return write(folder, "".join(json.dumps(b) + "\n" for b in baskets), "data.jsonl")
    elif layout == "parquet":
        long_frame(baskets, 2).to_parquet(path, index=False, row_group_size=1000)
    else:
        rows = long_frame(baskets)
        for start in range(0, len(rows), 3000):
            rows[start : start + 3000].to_csv(folder / f"part{start}.csv", index=False)
        return str(folder / "part*.csv")
    return path


LAYOUTS = [
    "lines",
    "gzip",
    "utf-16",
    "long",
    "shuffled",
    "onehot",
    "list",
    "jsonl",
    "parquet",
    "glob",
]
