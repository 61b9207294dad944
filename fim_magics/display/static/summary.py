"""The static form of a result. It holds no timing or id, so a saved notebook compares equal."""

from collections.abc import Iterable

from fim_magics.algorithms.registry import ALGORITHMS
from fim_magics.algorithms.trace.recorder import Trace
from fim_magics.display.page.model import section_block
from fim_magics.display.page.pages import page_names, sections_of
from fim_magics.display.static import blocks
from fim_magics.display.static.blocks import Block
from fim_magics.display.static.markup import percent
from fim_magics.display.static.profile import headline, notes_block
from fim_magics.display.static.tables import table_block
from fim_magics.display.static.verification import check_block, comparison_block
from fim_magics.display.view import View
from fim_magics.errors import counted
from fim_magics.options.declarations import DECLARATIONS, Stage
from fim_magics.results.result import Result
from fim_magics.results.table import Table
from fim_magics.runtime.run import Run

_SHORT_TABLE = 30
INEXACT = "Mined from a sample, so some frequent itemsets may be missing. The counts are exact."


def result_headline(result: Result) -> str:
    algorithm = ALGORITHMS[result.algorithm].title
    if ALGORITHMS[result.algorithm].mines_parts:
        if result.counters.get("sample_baskets") == result.n_baskets:
            algorithm += ", on all the baskets"
        elif result.counters.get("chunks") == 1:
            algorithm += ", in one chunk"
    return headline(result, result.n_baskets, algorithm)


def notes_of(result: Result) -> list[str]:
    return [*result.notes] if result.exact else [INEXACT, *result.notes]


def hint_of(result: Result) -> str:
    is_due = result.is_table and result.options.outcome is None and result.source is not None
    return "To explain one column with a few rules, add --outcome COLUMN=VALUE." * is_due


def view_block(view: View, n_rows: int, on_top: Block) -> Block:
    """A result as its view arranges it: any findings, then `n_rows` of each table."""

    def page(name: str, table: Table) -> Block:
        listing = view.listing(name, table)
        is_short = len(table) <= _SHORT_TABLE and not listing.start
        shown = len(table) if is_short else n_rows
        return table_block(view.arranged(name, table), shown, listing.start, listing.columns)

    result = view.result
    title, notes = blocks.line(result_headline(result), strong=True), notes_block(notes_of(result))
    notes = blocks.stacked([notes, blocks.line(hint_of(result))])
    settings = blocks.line(settings_text(result))
    if view.first_page():  # the thresholds concern the tables alone
        parts = [blocks.stacked([title, notes]), on_top, settings]
    else:
        parts = [blocks.stacked([title, settings, notes]), on_top]
    parts += [page("itemsets", result.itemsets), blocks.line(view.caution())]
    if view.rules is None:
        parts.append(blocks.line(f"{view.no_rules} Raise a threshold, or ask for result.rules."))
    elif len(view.rules):
        parts.append(page("rules", view.rules))
    else:
        parts.append(blocks.line(result.advice()))
    if view.trace is not None:
        parts.append(steps_block(view.trace))
    if result.check is not None:
        parts.append(check_block(result.check))
    if result.comparison is not None:
        parts.append(comparison_block(result.comparison, timed=False))
    return blocks.sections(parts)


def findings_block(view: View, pages: Iterable[str]) -> Block:
    with Run(view.result.options) as run:
        sections = (own for page in pages for own in sections_of(view, page, run))
        return blocks.sections(map(section_block, sections))


def static_pages(view: View) -> list[str]:
    """With no tabs to open, a result that opens on its highlights shows every finding."""
    first, pages = view.first_page(), page_names(view)
    return pages if first == "Highlights" else [own for own in pages if own in (first, "Segments")]


def steps_block(trace: Trace) -> Block:
    from fim_magics.display.explain.deck import static_block

    return static_block(trace)


def lone_table_block(table: Table) -> Block:
    top = blocks.line(headline(table, table.n_baskets))
    return blocks.stacked(
        [top, table_block(table, len(table) if len(table) <= 2 * _SHORT_TABLE else 20)]
    )


def settings_text(result: Result) -> str:
    options = result.options
    support = counted(result.min_count, "row" if result.is_table else "basket")
    if options.support and options.support.by_size:
        support = f"by size {options.support}"
    elif result.min_count <= result.n_baskets:
        support += f" ({percent(result.min_count / result.n_baskets)})"
    parts = [f"support {support}", f"confidence {percent(float(result.confidence))}"]
    if options.support is None and options.top is None:
        parts[0] += ", automatic"
    if options.confidence is None:
        parts[1] += ", automatic"
    given = options.given(Stage.ITEMSETS | Stage.RULE_TESTS | Stage.PICK)
    if options.exclude:
        given["exclude"] = options.exclude
    for name, value in given.items():
        if name not in ("support", "confidence"):
            said = ", ".join(map(str, DECLARATIONS[name].write(value)))
            parts.append(name.replace("_", " ") + ("" if value is True else f" {said}"))
    return " · ".join(parts)
