"""The static form of a result. It holds no timing or id, so a saved notebook compares equal."""

from fim_magics.algorithms.trace import Trace
from fim_magics.display import blocks
from fim_magics.display.blocks import Block
from fim_magics.display.learning import check_block, comparison_block
from fim_magics.display.markup import counted, percent
from fim_magics.display.profile import headline, notes_block
from fim_magics.display.tables import table_block
from fim_magics.display.view import View
from fim_magics.options.declarations import PATTERNS, THRESHOLDS
from fim_magics.results.result import Result
from fim_magics.results.table import Table

ALGORITHM_NAMES = {"fpgrowth": "FP-Growth", "pcy": "PCY", "son": "SON"}
_SHORT_TABLE = 30
INEXACT = "Mined from a sample, so some frequent itemsets may be missing. The counts are exact."


def result_headline(result: Result) -> str:
    algorithm = ALGORITHM_NAMES.get(result.algorithm, result.algorithm.capitalize())
    return headline(result.description, result.n_baskets, result.n_items, algorithm)


def notes_of(result: Result) -> list[str]:
    return [*[INEXACT] * (not result.exact), *result.notes]


def view_block(view: View, n_rows: int, on_top: Block = blocks.NOTHING) -> Block:
    """A result as its view arranges it: `n_rows` of each table, or all of a short one."""

    def page(name: str, table: Table) -> Block:
        listing = view.listing(name, table)
        is_short = len(table) <= _SHORT_TABLE and not listing.start
        shown = len(table) if is_short else n_rows
        return table_block(view.arranged(name, table), shown, listing.start, listing.columns)

    result = view.result
    top = [
        blocks.line(result_headline(result), strong=True),
        blocks.line(_settings(result)),
        notes_block(notes_of(result)),
    ]
    parts = [blocks.stacked(top), on_top, page("itemsets", result.itemsets)]
    if view.rules is None:
        parts.append(blocks.line(f"{view.no_rules} Raise a threshold, or ask for result.rules."))
    elif len(view.rules):
        parts.append(page("rules", view.rules))
    else:
        parts.append(blocks.line(result.advice()))
    if result.trace is not None:
        parts.append(steps_block(result.trace))
    if result.check is not None:
        parts.append(check_block(result.check))
    if result.comparison is not None:
        parts.append(comparison_block(result.comparison, timed=False))
    return blocks.sections(parts)


def steps_block(trace: Trace) -> Block:
    from fim_magics.display.steps import static_block

    return static_block(trace)


def lone_table_block(table: Table) -> Block:
    top = blocks.line(headline(table.description, table.n_baskets, len(table.labels)))
    return blocks.stacked(
        [top, table_block(table, len(table) if len(table) <= 2 * _SHORT_TABLE else 20)]
    )


def _settings(result: Result) -> str:
    options = result.options
    support = counted(result.min_count, "basket")
    if options.support and options.support.by_size:
        support = f"by size {options.support}"
    elif result.min_count <= result.n_baskets:
        support += f" ({percent(result.min_count / result.n_baskets)})"
    automatic = ", automatic"
    parts = [
        f"support {support}{automatic * (options.support is None and options.top is None)}",
        f"confidence {percent(float(result.confidence))}{automatic * (options.confidence is None)}",
    ]
    for name, value in options.given(THRESHOLDS, PATTERNS).items():
        if name == "min":
            parts += [f"{measure} {floor}" for measure, floor in value]
        elif name not in ("support", "confidence"):
            said = ", ".join(map(str, value)) if isinstance(value, tuple) else value
            parts.append(name.replace("_", " ") + ("" if value is True else f" {said}"))
    return " · ".join(parts)
