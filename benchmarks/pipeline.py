"""From an order file to a frame of rules: the online retail file, unzipped, at 0.5% and 0.5.

The peers get the same cleaning as ours, and both the usual reading and the fastest we could write.
"""

import gzip
import json
import sys
import warnings

import numpy as np

from benchmarks.datasets import SHARED, cached
from benchmarks.timing import best_time, in_own_process, table

KEY, ITEM = "InvoiceNo", "Description"
SUPPORT, CONFIDENCE = 0.005, 0.5 - 1e-9


def ours(path):
    import fim_magics as fm

    reading = {"basket": KEY, "item": ITEM, "keep_returns": True, "ignore_case": False}
    return fm.mine(path, support="0.5%", confidence=0.5, **reading).rules.to_pandas()


def matrix(path):
    import pandas as pd
    from scipy.sparse import csr_matrix

    rows = pd.read_csv(path, usecols=[KEY, ITEM], engine="pyarrow", dtype=str).dropna()
    baskets, (items, labels) = pd.factorize(rows[KEY])[0], pd.factorize(rows[ITEM].str.strip())
    return csr_matrix((np.ones(len(rows), bool), (baskets, items))), list(labels)


def rusket(path):
    import pandas as pd
    import rusket

    rows = pd.read_csv(path, usecols=[KEY, ITEM], dtype=str).dropna()
    held = rusket.from_transactions(rows.assign(**{ITEM: rows[ITEM].str.strip()}), KEY, ITEM)
    itemsets = rusket.fpgrowth(held, SUPPORT, use_colnames=True)
    return rusket.association_rules(itemsets, len(held), min_threshold=CONFIDENCE)


def rusket_tuned(path):
    import rusket

    held, labels = matrix(path)
    itemsets = rusket.fpgrowth(held, SUPPORT, use_colnames=True, column_names=labels)
    return rusket.association_rules(itemsets, held.shape[0], min_threshold=CONFIDENCE)


def mlxtend(path):
    import pandas as pd
    from mlxtend.frequent_patterns import association_rules, fpgrowth

    held, labels = matrix(path)
    itemsets = fpgrowth(pd.DataFrame(held.toarray(), columns=labels), SUPPORT, use_colnames=True)
    return association_rules(itemsets, held.shape[0], min_threshold=CONFIDENCE)


PIPELINES = {
    "ours": ours,
    "Arrow's reader, a SciPy matrix, rusket": rusket_tuned,
    "`pd.read_csv`, `rusket.from_transactions`, rusket": rusket,
    "Arrow's reader, a one-hot frame, mlxtend": mlxtend,
}


def measure(name, path):
    warnings.simplefilter("ignore")
    rules = PIPELINES[name](path)
    seconds = best_time(lambda: PIPELINES[name](path), budget=4)
    return {"seconds": seconds, "digest": [len(rules), round(rules["lift"].sum(), 3)]}


def main():
    packed = SHARED / "wild" / "online_retail.csv.gz"
    if not packed.exists():
        print("Skipped the order file, since ../shared/data is not here.\n")
        return
    path = cached(
        "online_retail.csv", lambda new: new.write_bytes(gzip.decompress(packed.read_bytes()))
    )
    found = {
        name: in_own_process("benchmarks.pipeline", {"name": name, "path": str(path)})
        for name in PIPELINES
    }
    base = found["ours"]
    assert all(each["digest"] == base["digest"] for each in found.values()), found
    print(f"### Order file to {base['digest'][0]:,} rules\n")
    rows = [
        (name, f"{each['seconds'] * 1000:,.0f}", f"{each['seconds'] / base['seconds']:.1f}×")
        for name, each in found.items()
    ]
    table(rows, ("pipeline", "ms", "ratio"))


if __name__ == "__main__":
    if len(sys.argv) > 1:
        print(json.dumps(measure(**json.loads(sys.argv[1]))))
    else:
        main()
