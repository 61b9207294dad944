"""Us against PyFIM, rusket and mlxtend: each in its own process, in turn, with equal results.

python -m benchmarks.mining [--sections auto named ...] [--data retail chess ...] [--plot FILE]
"""

import argparse
import os
from functools import cache
from statistics import geometric_mean
from typing import NamedTuple

from benchmarks import datasets
from benchmarks.datasets import DATASETS, FIMI
from benchmarks.timing import in_own_process, table

CORES = len(os.sched_getaffinity(0))
METHODS = {"PyFIM": ("fpgrowth", "eclat"), "rusket": ("fpgrowth", "eclat")}
PATIENCE = 90
# The targets for the ratio.
_UNSORTED, _SORTED = "8× in the mean, and 4× on each set", "3× in the mean, and 1.5× on each set"
_BY_PARTS = "2× in the mean, and 0.8× on each set"
_checksums, _unequal = {}, []


class Score(NamedTuple):
    method: str
    seconds: float
    megabytes: float
    facts: dict | None = None

    def __str__(self):
        return f"{self.seconds * 1000:,.0f}" if self.seconds < PATIENCE else f"> {PATIENCE} s"


def score(tool, method, data, kind="", form="loaded", jobs=CORES, patience=PATIENCE, count=None):
    return _score(tool, method, data, kind, form, jobs, patience, count or DATASETS[data].count)


@cache
def _score(tool, method, data, kind, form, jobs, patience, count):
    """A run that is too slow, or whose result differs from ours, scores the whole patience."""
    request = {"tool": tool, "method": method, "data": data, "count": count, "kind": kind}
    request |= {"form": form, "jobs": jobs, "patience": patience}
    answer = in_own_process("benchmarks.contestant", request, RAYON_NUM_THREADS=str(jobs))
    if answer and answer["checksum"] != _checksums.setdefault(
        (data, count, kind), answer["checksum"]
    ):
        if tool == "ours":
            raise AssertionError(f"our results differ: {request}")
        _unequal.append(f"{tool} {method} on {data} {kind}".strip())
        answer = None
    if answer is None:
        return Score(method, PATIENCE, float("inf"))
    return Score(method, answer["seconds"], answer["megabytes"], answer["facts"])


def scores(tool, data, kind="", form="loaded", jobs=CORES):
    """Each method of a peer. One that is far behind its first is stopped early."""
    first, *others = METHODS[tool]
    found = [score(tool, first, data, kind, form, jobs)]
    patience = min(round(3 * found[0].seconds + 0.5, 1), PATIENCE)
    return found + [score(tool, method, data, kind, form, jobs, patience) for method in others]


def best(*args):
    return min(scores(*args), key=lambda found: found.seconds)


def with_method(found):
    return f"{found} {found.method}"


def report(title, header, rows, target=""):
    """A ratio is a float; the last row has each ratio column's geometric mean."""
    if not rows:
        return
    print(f"### {title}\n" + f"\nTarget: {target}.\n" * bool(target))
    columns = list(zip(*rows, strict=True))[1:]
    means = [geometric_mean(c) if isinstance(c[0], float) else "" for c in columns]
    rows = [(name + " (held out)" * DATASETS[name].held_out, *cells) for name, *cells in rows]
    rows.append(("geometric mean", *means))
    table([[f"{c:.1f}×" if isinstance(c, float) else c for c in row] for row in rows], header)


def fastest_peer(name):
    return min((best(tool, name) for tool in METHODS), key=lambda found: found.seconds)


def defaults(names):
    rows = []
    for name in names:
        times, peer = score("ours", "auto", name, form="exports").facts, fastest_peer(name)
        arrow, wrapped, frame, alone = (f"{1000 * seconds:,.0f}" for seconds in times.values())
        ratio, of_frozensets = peer.seconds / times["arrow"], times["pandas"] / times["frozensets"]
        rows.append((name, peer, arrow, ratio, wrapped, frame, alone, of_frozensets))
    header = ("data", "fastest peer", "`to_arrow()`", "ratio", '`dtype_backend="pyarrow"`')
    header += ("`to_pandas()`", "its frozensets alone", "of their time")
    report(f"The default, sorted exports, {CORES} threads (ms)", header, rows, _SORTED)


def auto(names):
    for jobs in dict.fromkeys([CORES, 1]):
        rows = []
        for name in names:
            ours = score("ours", "auto", name, jobs=jobs)
            peers = [best("PyFIM", name), best("rusket", name, "", "loaded", jobs)]
            ratio = min(peer.seconds for peer in peers) / ours.seconds
            sizes = (
                f"{DATASETS[name].count:,}",
                f"{_checksums[name, DATASETS[name].count, ''][0]:,}",
            )
            rows.append((name, *sizes, ours, *map(with_method, peers), ratio))
        header = ("data", "count", "itemsets", "ours", "PyFIM", "rusket", "ratio")
        report(
            f"All itemsets, unsorted, {jobs} thread{'s' * (jobs > 1)} (ms)",
            header,
            rows,
            _UNSORTED * (jobs == CORES),
        )


def memory(names):
    rows = []
    for name in names:
        ours = score("ours", "auto", name, jobs=CORES).megabytes
        peers = [min(found.megabytes for found in scores(tool, name)) for tool in METHODS]
        rows.append((name, *(f"{size:,.0f}" for size in (ours, *peers)), min(peers) / ours))
    report("Peak memory, input included (MB)", ("data", "ours", "PyFIM", "rusket", "ratio"), rows)


def named(names):
    rows = []
    for name in names:
        tree, levels = score("ours", "fpgrowth", name), score("ours", "apriori", name)
        peer_tree = min((scores(tool, name)[0] for tool in METHODS), key=lambda s: s.seconds)
        peer_levels = score("PyFIM", "apriori", name)
        rows.append((
            name, score("ours", "eclat", name), tree, peer_tree, peer_tree.seconds / tree.seconds,
            levels, peer_levels, peer_levels.seconds / levels.seconds,
        ))  # fmt: skip
    header = ("data", "eclat", "fpgrowth", "best peer's", "ratio", "apriori", "PyFIM's", "ratio")
    report("FP-Growth and Apriori (ms)", header, rows)


def passes(names):
    rows = []
    for name in names:
        levels, pcy, son, toivonen = (
            score("ours", method, name) for method in ("apriori", "pcy", "son", "toivonen")
        )
        peer, sample = fastest_peer(name), toivonen.facts
        share = f"{sample['sample_baskets'] / sample['baskets']:.0%}"
        rows.append((
            name, pcy, pcy.seconds / levels.seconds,
            son, son.facts["chunks"], peer.seconds / son.seconds,
            toivonen, share, sample["tries"], peer.seconds / toivonen.seconds,
        ))  # fmt: skip
    header = ("data", "pcy", "of our Apriori's time", "son", "chunks", "ratio")
    header += ("toivonen", "sample", "tries", "ratio")
    report("PCY, SON and Toivonen in memory (ms)", header, rows, _BY_PARTS)


def condensed(names):
    rows = []
    for name in names:
        row = [name]
        for kind in ("closed", "maximal"):
            ours, peer = score("ours", "auto", name, kind), best("PyFIM", name, kind)
            row += [ours, with_method(peer), peer.seconds / ours.seconds]
        rows.append(row)
    header = ("data", "closed", "PyFIM", "ratio", "maximal", "PyFIM", "ratio")
    report("Closed and maximal itemsets (ms)", header, rows)


def strings(names):
    rows = []
    for name in (name for name in names if name in FIMI or name == "journey"):
        ours = score("ours", "auto", name, form="strings")
        peers = [best(tool, name, "", "strings") for tool in METHODS]
        rows.append((name, ours, *peers, min(peer.seconds for peer in peers) / ours.seconds))
    report(
        "From a list of lists of strings (ms)", ("data", "ours", "PyFIM", "rusket", "ratio"), rows
    )


def mlxtend(names):
    rows = []
    for name in (name for name in names if name in FIMI):
        frame, peer = score("ours", "auto", name, form="frame"), score("mlxtend", "fpgrowth", name)
        rows.append((name, peer, frame, peer.seconds / frame.seconds))
    header = ("data", "mlxtend", "ours", "ratio")
    report("Against mlxtend's FP-Growth, from a one-hot frame to frozensets (ms)", header, rows)


def plot(names, path):
    import matplotlib.pyplot as plt

    figure, axes = plt.subplots(figsize=(7.5, 0.42 * len(names) + 1.2), layout="constrained")
    series = {"fim-magics": [score("ours", "auto", name, jobs=CORES) for name in names]}
    series |= {tool: [best(tool, name) for name in names] for tool in METHODS}
    for (label, found), marker in zip(series.items(), "osD", strict=True):
        axes.scatter([1000 * s.seconds for s in found], names, label=label, marker=marker, zorder=2)
    axes.set(xscale="log", xlabel=f"milliseconds to all itemsets, {CORES} cores (lower is better)")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.invert_yaxis()
    axes.grid(color="0.9")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    figure.savefig(path, dpi=110)


SECTIONS = {
    f.__name__: f for f in (defaults, auto, memory, named, passes, condensed, strings, mlxtend)
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sections", nargs="+", choices=SECTIONS, default=SECTIONS)
    parser.add_argument("--data", nargs="+", choices=DATASETS)
    parser.add_argument("--plot")
    args = parser.parse_args()
    names = args.data or datasets.available()
    for name in names:
        datasets.load(name)
    for section in args.sections:
        SECTIONS[section](names)
    if args.plot:
        plot(names, args.plot)
    print(f"Results that differ from ours, and so do not count: {', '.join(_unequal) or 'none'}.\n")


if __name__ == "__main__":
    main()
