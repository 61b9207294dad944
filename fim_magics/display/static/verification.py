"""The static forms of `--check` and `--compare`."""

from fim_magics.display.static import blocks
from fim_magics.display.static.blocks import Block
from fim_magics.runtime.machine import format_bytes
from fim_magics.verify.check import Check
from fim_magics.verify.compare import Comparison

_MOST_DIFFERENCES = 20
_KEY = (
    "Passes: how often the baskets are read. Candidates: the sets whose count is worked out. "
    "FP-Growth generates none beforehand, so its number is of the sets that it meets in its trees. "
    "Counter memory: the most that counters, tables, bitsets or the tree take at once."
)


def check_block(check: Check) -> Block:
    verdict = blocks.line(str(check), strong=True)
    if not check.differences:
        return verdict
    rows = [
        [
            blocks.cell(difference.pattern, 200),
            difference.what,
            *("absent" if v is None else str(v) for v in (difference.ours, difference.theirs)),
        ]
        for difference in check.differences[:_MOST_DIFFERENCES]
    ]
    parts = [verdict, blocks.table(["pattern", "what", "here", "mlxtend"], rows, n_left=2)]
    if len(check.differences) > len(rows):
        parts.append(blocks.line("The rest are in result.check.differences."))
    return blocks.stacked(parts)


def comparison_block(comparison: Comparison, timed: bool) -> Block:
    """Times differ from run to run, so a static output leaves them out."""
    ran = [run for run in comparison.runs if not run.error]
    differing = [run.algorithm for run in ran if not run.agrees]
    verdict = "The algorithms agree."
    if differing and comparison.agrees:
        verdict = "The exact algorithms agree. Sampling missed some itemsets, as it may."
    elif differing:
        verdict = f"These algorithms found different itemsets: {', '.join(differing)}."
    header = ["algorithm", "passes", "candidates", "counter memory", "itemsets", "agrees"]
    most = max((run.candidates or 0 for run in ran), default=0)
    rows = [
        [
            run.algorithm,
            f"{run.passes:,}",
            f"{run.candidates:,}",
            bytes_text(run.counter_bytes or 0),
            f"{run.n_itemsets:,}",
            "yes" if run.agrees else "no",
            seconds_text(run.seconds or 0)
            if timed
            else blocks.bar((run.candidates or 0) / (most or 1)),
        ]
        for run in ran
    ]
    table = blocks.table([*header, "time" if timed else ""], rows)
    failures = [
        blocks.line(f"{r.algorithm} stopped: {r.error}") for r in comparison.runs if r.error
    ]
    if took_all := [run.algorithm for run in ran if run.took_all]:
        words = (
            "No smaller sample would save work here, so {} took every basket and ran Eclat, or on "
            "dense data FP-Growth."
        )
        failures.append(blocks.line(words.format(" and ".join(took_all))))
    where = [] if timed else [blocks.line("The times are in result.comparison.to_pandas().")]
    return blocks.stacked(
        [blocks.line(verdict, strong=True), table, *failures, blocks.key(_KEY), *where]
    )


def bytes_text(size: float) -> str:
    return f"{size:.0f}B" if size < 1024 else format_bytes(size)


def seconds_text(seconds: float) -> str:
    return f"{seconds * 1000:.1f} ms" if seconds < 1 else f"{seconds:,.2f} s"
