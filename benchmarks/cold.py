"""New processes: a lecture's first cells against mlxtend, and an order file against rusket."""

import compileall
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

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
EXPLAINED = [f"-a {name} --explain" for name in ("apriori", "pcy", "fpgrowth", "son", "toivonen")]
ORDERS = str(SHARED / "wild" / "online_retail.csv.gz")
RUSKET = f"""
import pandas as pd, rusket
rows = pd.read_csv({ORDERS!r}, usecols=["InvoiceNo", "Description"], dtype=str).dropna()
held = rusket.from_transactions(rows, "InvoiceNo", "Description")
itemsets = rusket.fpgrowth(held, 0.01, use_colnames=True)
rusket.association_rules(itemsets, len(held), min_threshold=0.5)
"""
IMPORT, LOAD = "import fim_magics as fm\n", "%load_ext fim_magics"
RULES = f"fm.mine({ORDERS!r}, support=0.01, confidence=0.5).rules.to_pandas()"
PAGE = f"str(fm.mine({ORDERS!r}))"
PAUSE = 20


def in_shell(*cells):
    shell = "from IPython import InteractiveShell\nshell = InteractiveShell.instance()\n"
    return shell + "".join(f"shell.run_cell({cell!r}).raise_error()\n" for cell in cells)


def after_pause(first, *cells):
    """Code that prints how long the cells take, some time after the first."""
    start = f"import time\ntime.sleep({PAUSE})\nstart = time.perf_counter()\n"
    runs = "".join(f"shell.run_cell({cell!r}).raise_error()\n" for cell in cells)
    return f"{in_shell(first)}{start}{runs}print('seconds', time.perf_counter() - start)"


def seconds(code, cache=None, repeats=3):
    """The best of some processes. Without a `cache`, each starts with nothing compiled."""
    times = []
    for _ in range(repeats):
        with tempfile.TemporaryDirectory() as empty:
            fresh = os.environ | {"NUMBA_CACHE_DIR": cache or empty, "FIM_MAGICS_COMPILE": "auto"}
            start = time.perf_counter()
            printed = subprocess.check_output(
                [sys.executable, "-Wignore", "-c", code], env=fresh, text=True
            )
            _, has_own, own = printed.rpartition("seconds ")
            times.append(float(own) if has_own else time.perf_counter() - start)
    return min(times)


def lecture():
    jobs = {
        "five typed baskets": [f"%%mine -s 2\n{TYPED}"],
        "seven such cells: five with `--explain`, `--closed`, `--non-redundant`": [
            f"%%mine -s 2 {flags}\n{TYPED}" for flags in (*EXPLAINED, "--closed", "--non-redundant")
        ],
    }
    peer = seconds(in_shell(MLXTEND))
    for name, cells in jobs.items():
        yield name, seconds(in_shell(LOAD, *cells)), peer, "mlxtend, one cell", ""


def order_file():
    peer, name = seconds(RUSKET, repeats=5), "`read_csv`, rusket"
    with tempfile.TemporaryDirectory() as cache:
        seconds("from fim_magics.cli import main; main(['--warm-up'])", cache, 1)
        yield "kernels cached, to rules", seconds(IMPORT + RULES, cache, 5), peer, name, "1.1×"
        yield "kernels cached, to the first page", seconds(IMPORT + PAGE, cache), peer, name, ""
    yield "first ever, to rules", seconds(IMPORT + RULES, repeats=2), peer, name, "0.33×"
    yield "first ever, to the first page", seconds(IMPORT + PAGE, repeats=1), peer, name, ""
    for goal, cells, target in (
        ("rules", [f'r = %mine "{ORDERS}" -s 1% -c 50%', "len(r.rules.to_pandas())"], "2×"),
        ("the first page", [f'%mine "{ORDERS}"'], ""),
    ):
        own = seconds(after_pause(LOAD, *cells), repeats=1)
        yield f"first ever, {PAUSE} s after `%load_ext`, to {goal}", own, peer, name, target


def main():
    compileall.compile_dir(Path(__file__).parents[1] / "fim_magics", quiet=1)  # as pip does
    rows = [
        (work, f"{own:.1f} s", f"{peer:.1f} s, {name}", f"{peer / own:.2f}×", target)
        for work, own, peer, name, target in (
            *lecture(),
            *(order_file() if SHARED.is_dir() else ()),
        )
    ]
    table(rows, ("work", "ours", "peer", "ratio", "target"))


if __name__ == "__main__":
    main()
