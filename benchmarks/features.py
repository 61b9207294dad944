"""Each feature for an order export, from the file, in every way that it can be asked for.

The usual export has half a million rows, and the large one ten times as many.
"""

import contextlib
import io
import os
import shlex
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
from IPython import InteractiveShell
from pyarrow import csv

import fim_magics as fm
from benchmarks.datasets import cached, synthetic
from benchmarks.timing import best_time, table
from fim_magics.display.explorer.saver import Saver
from fim_magics.display.form.draft import Draft
from fim_magics.display.form.widget import Form
from fim_magics.display.widgets.kit import Kit
from fim_magics.options.command_line import flags_text
from fim_magics.options.declarations import Options

N_ORDERS = {"usual": 50_000, "large": 500_000}
TABLES = {"support": "0.1%", "confidence": "30%"}
# The options, and any file to save.
FEATURES = {
    "every finding": ({}, ""),
    "`--outcome`": ({"outcome": "Product no. 7"}, ""),
    "`--value`": ({"value": ["Quantity", "Price"]}, ""),
    "`--by Country`": (TABLES | {"by": "Country"}, ""),
    "`--by Date:month --customer`": (TABLES | {"by": "Date:month", "customer": "Customer"}, ""),
    "`--one-way`": (TABLES | {"one_way": True}, ""),
    "`--best 10`": ({"best": 10}, ""),
    "report": (TABLES, "report.html"),
    "workbook": (TABLES, "book.xlsx"),
}
METHODS = ("together", "score", "bundles", "changes", "substitutes", "bought_next")


def export(n_orders):
    def write(path):
        random, (offsets, items) = np.random.default_rng(1), synthetic(n_orders, 5000, seed=11)
        orders = np.repeat(np.arange(n_orders), np.diff(offsets))
        buyers = (n_orders / 8 * random.random(n_orders) ** 2).astype(int)[orders]
        minutes = np.datetime64("2025-01-01T00:00:00") + 60 * (orders * 525_600 // n_orders)
        columns = {
            "Invoice": orders + 100_000,
            "Product": pa.array([f"Product no. {n}" for n in range(5000)]).take(items),
            "Quantity": random.geometric(0.4, len(items)) * np.where(orders % 97, 1, -1),
            "Date": minutes,
            "Price": (1 + items % 190 / 10).round(2),
            "Customer": buyers + 7000,
            "Country": pa.array([f"Country {n}" for n in range(20)]).take(buyers % 20),
        }
        csv.write_csv(pa.table(columns), path, csv.WriteOptions(quoting_style="none"))

    return cached(f"export-{n_orders}.csv", write)


def by_api(path, options, target):
    result = fm.mine(path, **options)
    return result.save(target) if target else str(result)


def by_magic(path, options, target):
    shell = InteractiveShell.instance()
    fm.load_ipython_extension(shell)
    with contextlib.redirect_stdout(io.StringIO()):
        line = flags_text(options | {"save": target or None})
        shell.run_cell(f'%mine "{path}" {line}').raise_error()


def by_explorer(path, options, target):
    explorer = fm.mine(path, **options).explore()
    for tab in explorer._builders.keys() & ({"Segments"} if options else {"Changes", "Customers"}):
        explorer._act(partial(explorer._open_tab, tab), None)
    if target:
        Saver(explorer._kit, explorer._view, target, None)._write(Path(target), Path(target).suffix)
    explorer.close()


def by_command(path, options, target):
    line = shlex.split(flags_text(options | {"save": target or None}))
    command = [Path(sys.executable).with_name("fim-magics"), path, *line]
    as_installed = os.environ | {"FIM_MAGICS_COMPILE": "auto"}
    subprocess.run(command, env=as_installed, check=True, stdout=subprocess.DEVNULL)


def open_form(path):
    form = Form(Kit(lambda action, _: action()), Draft(path, Options()), print)
    form.draw()


WAYS = {"API": by_api, "magic": by_magic, "explorer": by_explorer, "command": by_command}


def seconds(work):
    """At each size. A first call compiles."""
    paths = list(map(export, N_ORDERS.values()))
    work(paths[0])
    return " / ".join(f"{best_time(lambda path=path: work(path), 2, 2):.1f}" for path in paths)


def main():
    rows = [("reading alone", seconds(fm.read_baskets), "", "", "")]
    for name, (options, target) in FEATURES.items():
        cells = (
            seconds(lambda path, way=way, job=(options, target): way(path, *job))
            for way in WAYS.values()
        )
        rows.append((name, *cells))
    for name in METHODS:
        own = seconds(lambda path, name=name: getattr(fm.mine(path, **TABLES), name)())
        rows.append((f"`{name}()`", own, "", "", ""))
    rows.append(("opening the form", "", "", seconds(open_form), ""))
    table(rows, ("seconds, usual / large", *WAYS))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        main()
