"""A new user's first cells: a whole IPython process with nothing compiled, against mlxtend's."""

import os
import subprocess
import sys
import tempfile
import time

from benchmarks.datasets import SHARED
from benchmarks.timing import table

BASKETS = ["mcb", "mpj", "mb", "cj", "mpb"]
TYPED = "\n".join(map(",".join, BASKETS))
MLXTEND = f"""
import pandas as pd
from mlxtend.frequent_patterns import apriori, association_rules
from mlxtend.preprocessing import TransactionEncoder
encoder = TransactionEncoder().fit({BASKETS})
frame = pd.DataFrame(encoder.transform({BASKETS}), columns=encoder.columns_)
association_rules(apriori(frame, 0.4, use_colnames=True))
"""
SHELL = "from IPython import InteractiveShell\nshell = InteractiveShell.instance()\n"
EXPLAINED = [f"-a {name} --explain" for name in ("apriori", "pcy", "fpgrowth", "son", "toivonen")]


def seconds(cells):
    """The best of three processes, each with an empty cache."""
    code = SHELL + "".join(f"shell.run_cell({cell!r}).raise_error()\n" for cell in cells)
    times = []
    for _ in range(3):
        with tempfile.TemporaryDirectory() as cache:
            fresh = os.environ | {"NUMBA_CACHE_DIR": cache, "FIM_MAGICS_COMPILE": "auto"}
            start = time.perf_counter()
            subprocess.run([sys.executable, "-c", code], env=fresh, check=True, capture_output=True)
            times.append(time.perf_counter() - start)
    return min(times)


def main():
    jobs = {
        "five typed baskets": [f"%%mine -s 2\n{TYPED}"],
        "seven such cells: five with `--explain`, `--closed`, `--non-redundant`": [
            f"%%mine -s 2 {flags}\n{TYPED}" for flags in (*EXPLAINED, "--closed", "--non-redundant")
        ],
    }
    for name in ("groceries.csv", "online_retail.csv.gz") if SHARED.is_dir() else ():
        jobs[f"{name}, to the explorer"] = [f'r = %mine "{SHARED / "wild" / name}"', "r.explore()"]
    peer = seconds([MLXTEND])
    rows = [("mlxtend, the five baskets", f"{peer:.1f} s", "")]
    for name, cells in jobs.items():
        own = seconds(["%load_ext fim_magics", *cells])
        rows.append((name, f"{own:.1f} s", f"{own / peer:.1f}×" * ("explorer" not in name)))
    table(rows, ("work", "time", "of mlxtend's time"))


if __name__ == "__main__":
    main()
