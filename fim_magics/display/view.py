"""What an explorer shows: the settings, their result, and a page of each table. No widget here."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

from fim_magics.algorithms.task import EXERCISE_BASKETS
from fim_magics.analysis.highlights import has_every_pair
from fim_magics.display.static.tables import MANY_BASKETS, PAGE_ROWS, default_columns
from fim_magics.errors import LimitError, MiningError
from fim_magics.guess.opening import with_line
from fim_magics.jupyter import current_shell
from fim_magics.options.command_line import CommandLine, Variable
from fim_magics.options.declarations import Options, Stage
from fim_magics.results.result import Result
from fim_magics.results.table import Table
from fim_magics.rules.measures import LEAST_FIRST

_NARROWING = Stage.ITEMSETS | Stage.RULE_TESTS | Stage.PICK
# A pasted line must not write over the file that the first one saved.
_UNSAVED = {"save": None}


@dataclass
class Listing:
    """How one table is laid out. It outlives a change of settings."""

    columns: list[str]
    order: tuple[str, bool] | None = None
    start: int = 0
    # Whether the user chose the columns. Until then, they follow the table.
    is_chosen: bool = False

    def sort_by(self, measure: str, table: Table) -> None:
        """Best first; or the other way, if it is sorted by this measure already."""
        current, ascending = self.order or table.sorted_by
        self.order = (measure, not ascending if measure == current else measure in LEAST_FIRST)
        self.start = 0

    def turn(self, pages: int, table: Table) -> None:
        last = max(len(table) - 1, 0) // PAGE_ROWS * PAGE_ROWS
        self.start = min(max(self.start + pages * PAGE_ROWS, 0), last)

    def toggle(self, measure: str) -> None:
        self.is_chosen = True
        if measure not in self.columns:
            self.columns.append(measure)
        elif len(self.columns) > 1:
            self.columns.remove(measure)
            if self.order and self.order[0] == measure:
                self.order, self.start = None, 0


class View:
    """An explorer's state: the options that were given, and how its tables are laid out.

    `rules` is None while they are too many, and `no_rules` says why.
    """

    def __init__(self, result: Result) -> None:
        self._first = result
        self._listings: dict[str, Listing] = {}
        self._explained: Sequence[object] = ()
        self._show(result, {})

    def _show(self, result: Result, changes: dict[str, Any]) -> None:
        self.rules, self.no_rules = result._rules_to_show()
        self.result, self.changes = result, changes
        self._laid_out: set[str] = set()
        self.trace = result.trace
        if self._explained and self.trace:
            with suppress(MiningError):  # it may be frequent no more
                self.explain(self._explained)
        for listing in self._listings.values():
            listing.start = 0

    @property
    def has_highlights(self) -> bool:
        """An exercise has none, and a small shop has them only if something stands out."""
        result = self.result
        with suppress(LimitError):
            is_small = EXERCISE_BASKETS < result.n_baskets < MANY_BASKETS
            return result.anything_stands_out if is_small else result.n_baskets >= MANY_BASKETS
        return False

    def first_page(self) -> str:
        """The page of findings that the result opens on; empty if it opens on its tables."""
        if self.result.options.outcome is not None:
            return "Outcome"
        is_unasked = not self.result.options.given(_NARROWING | Stage.REPORT)
        with suppress(LimitError):
            if is_unasked and self.has_highlights and len(self.result.highlights):
                return "Highlights"
        return ""

    def caution(self) -> str:
        """What to say above the rules, if nothing stands out."""
        result = self.result
        has_all = has_every_pair(result._selection.store)
        has_pairs = has_all or result.options.keeps("subsets")
        with suppress(LimitError):
            if result.n_baskets >= MANY_BASKETS and has_pairs and not result.anything_stands_out:
                pair = "pair" if has_all else "frequent pair"
                items = "conditions" if result.is_table else "items"
                return f"Nothing stands out: no {pair} of {items} meets more often than by chance."
        return ""

    def change(self, **options: Any) -> None:
        if options.get("support") is not None and self.result.options.top:
            options["top"] = None  # or the slider could never go below it
        result = self.result.at(**options)
        changed = result.options.differing(self._first.options, Stage.ANY)
        self._show(result, {n: v for n, v in (self.changes | options).items() if n in changed})

    def explain(self, itemset: Sequence[object]) -> None:
        """Have the steps end with this itemset's rules."""
        self.trace, self._explained = self.trace and self.trace.about(itemset), itemset

    def reset(self) -> None:
        """Go back to the options that the first result had."""
        self._listings = {}
        self._show(self._first, {})

    def narrow_to(self, item: object) -> None:
        """Show one item's rules. Automatic thresholds fall until there are some."""
        cleared = {} if self.result.source is None else self.result.options.given(_NARROWING)
        self.change(**dict.fromkeys(cleared) | {"contains": [item]})

    @contextmanager
    def undone_on_failure(self) -> Iterator[None]:
        before = vars(self) | {"changes": dict(self.changes), "_listings": deepcopy(self._listings)}
        try:
            yield
        except BaseException:
            vars(self).update(before)
            raise

    def job(self) -> tuple[object, Options] | None:
        """The source and the options that the first result came from, if it can be read anew."""
        source = self._first._unread_source
        if source is None:
            return None
        options = with_line(source, self._first.options)
        return source, replace(options, line=options.line and options.line.updated(_UNSAVED))

    def make_rules(self) -> None:
        self.rules, self.no_rules = self.result.rules, ""

    def table(self, name: str) -> Table | None:
        """The "rules" or the "itemsets", in the order shown."""
        table = self.rules if name == "rules" else self.result.itemsets
        return None if table is None else self.arranged(name, table)

    def arranged(self, name: str, table: Table) -> Table:
        order = self.listing(name, table).order
        return table if order is None else table.sort(*order)

    def listing(self, name: str, table: Table) -> Listing:
        listing = self._listings.setdefault(name, Listing([]))
        if not listing.is_chosen and name not in self._laid_out:
            listing.columns = default_columns(table)
            listing.columns += [
                m for m, _ in filter(None, [listing.order]) if m not in listing.columns
            ]
            self._laid_out = self._laid_out | {name}
        return listing

    def command(self) -> str:
        """The line that reproduces the view, or else a call of `at` on the first result."""
        line, changes = self._first.options.line, self.changes
        if line is not None and line.can_state(changes):
            return str(line.updated(changes | _UNSAVED))
        keywords = ", ".join(f"{name}={value!r}" for name, value in changes.items())
        return _variable_of(self._first) + (f".at({keywords})" if changes else "")

    def line(self) -> str:
        """A line for a reader elsewhere, who has none of the notebook's variables or folders."""
        if (line := self._first.options.line) is None:
            return str(CommandLine((Variable("data"),), self.result.options.given()).shareable())
        return str(line.updated(self.changes | _UNSAVED).shareable())

    def tables(self) -> dict[str, Table]:
        """The rules and the itemsets, in the order shown."""
        both = {"rules": self.result.rules, "itemsets": self.result.itemsets}
        return {name: self.arranged(name, table) for name, table in both.items()}


def _variable_of(result: Result) -> str:
    """The name under which the notebook holds a result, or nothing."""
    variables = dict(getattr(current_shell(), "user_ns", {}))
    return next((n for n, v in variables.items() if v is result and not n.startswith("_")), "")
