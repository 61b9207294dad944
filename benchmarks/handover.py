"""mlxtend's own calls, from a one-hot frame to rules; and the report and the workbook."""

import tempfile
from pathlib import Path
from statistics import geometric_mean

import mlxtend.frequent_patterns
import numpy as np

import fim_magics as fm
from benchmarks import datasets
from benchmarks.contestant import as_frame
from benchmarks.rules import CASES, HAIR, of_frame, require_equal, timed
from benchmarks.timing import best_time, table
from fim_magics import frequent_patterns


def script(module, frame, count, confidence):
    frequent = module.fpgrowth(frame, (count - 0.5) / len(frame), use_colnames=True)
    return module.association_rules(frequent, len(frame), min_threshold=float(confidence) - HAIR)


def main():
    rows, ratios, here = [], [], datasets.available()
    # The one-hot frame of journey would take 10 GB.
    for name, confidence, count, _ in (c for c in CASES if c[0] in here and c[0] != "journey"):
        job = as_frame(*datasets.load(name)), count, confidence
        ours = script(frequent_patterns, *job)
        own = best_time(lambda job=job: script(frequent_patterns, *job), 3)
        peer, theirs = timed(lambda job=job: script(mlxtend.frequent_patterns, *job))
        require_equal(of_frame(ours), of_frame(theirs), "mlxtend")
        ratios.append(peer / own)
        rows.append((name, f"{len(ours):,}", f"{own:.2f}", f"{peer:.1f}", f"{peer / own:.0f}×"))
    rows.append(("geometric mean", "", "", "", f"{geometric_mean(ratios):.0f}×"))
    table(rows, ("data", "rules", "ours (s)", "mlxtend (s)", "ratio"))

    result = fm.mine(datasets.as_baskets(*datasets.load("journey")), support=40, confidence=0.1)
    with tempfile.TemporaryDirectory() as folder:
        size, rows = f"{len(result.rules):,} rules and {len(result.itemsets):,} itemsets", []
        for path in (Path(folder, name) for name in ("report.html", "workbook.xlsx")):
            result.highlights.head(1)
            seconds, _ = timed(lambda path=path: result.save(path))
            megabytes = path.stat().st_size / 1e6
            rows.append((f"{path.stem} of {size}", f"{seconds:.1f} s, {megabytes:.1f} MB"))
    table(rows, ("work", "measured"))


if __name__ == "__main__":
    with np.errstate(invalid="ignore"):  # mlxtend divides 0 by 0
        main()
