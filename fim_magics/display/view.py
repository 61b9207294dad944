"""What an explorer shows: the settings, their result, and a page of each table. No widget here."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

from fim_magics.display.static.tables import MANY_BASKETS, PAGE_ROWS, default_columns
from fim_magics.errors import LimitError
from fim_magics.guess.opening import with_line
from fim_magics.options.command_line import CommandLine, Variable
from fim_magics.options.declarations import Options, Stage
from fim_magics.results.result import TEXTBOOK_BASKETS, Result
from fim_magics.results.rules import Rules
from fim_magics.results.table import Table
from fim_magics.rules.measures import LEAST_FIRST
from fim_magics.runtime.notebook import current_shell

_ASKING = Stage.ITEMSETS | Stage.RULE_TESTS | Stage.PICK | Stage.REPORT
# A pasted line must not write over the file that the first one saved.
_UNSAVED = {"save": None}


@dataclass
class Listing:
    """How one table is laid out. It outlives a change of settings."""

    columns: list[str]
    order: tuple[str, bool] | None = None
    start: int = 0

    def sort_by(self, measure: str, table: Table) -> None:
        """Best first; or the other way, if it is sorted by this measure already."""
        current, ascending = self.order or table.sorted_by
        self.order = (measure, not ascending if measure == current else measure in LEAST_FIRST)
        self.start = 0

    def turn(self, pages: int, table: Table) -> None:
        last = max(len(table) - 1, 0) // PAGE_ROWS * PAGE_ROWS
        self.start = min(max(self.start + pages * PAGE_ROWS, 0), last)

    def toggle(self, measure: str) -> None:
        if measure not in self.columns:
            self.columns.append(measure)
        elif len(self.columns) > 1:
            self.columns.remove(measure)
            if self.order and self.order[0] == measure:
                self.order, self.start = None, 0


class View:
    """An explorer's state. `rules` is None while they are too many, and `no_rules` says why."""

    def __init__(self, result: Result) -> None:
        self.result = result
        self.rules, self.no_rules = result.rules_to_show()
        self.changes: dict[str, Any] = {}
        self._first = result
        self._listings: dict[str, Listing] = {}
        # The thresholds in the options that were only pinned, and that nobody asked for.
        self._automatic = frozenset[str]()
        self._highlights: Rules | None = None
        self.shows_highlights = False
        if result.n_baskets > TEXTBOOK_BASKETS and self._is_unasked():
            with suppress(LimitError):
                self.shows_highlights = len(self.highlights) > 0
        self._opened_on_highlights = self.shows_highlights
        self.has_highlights = self.shows_highlights or result.n_baskets >= MANY_BASKETS

    @property
    def highlights(self) -> Rules:
        if not self._automatic:
            return self.result.highlights
        if self._highlights is None:
            self._highlights = self.result.highlights_without(*self._automatic)
        return self._highlights

    @property
    def compares_highlights(self) -> bool:
        """Whether the segments cover the highlights, which automatic thresholds may leave out."""
        return self.result.has_segments and self._opened_on_highlights and self._is_unasked()

    def caution(self) -> str:
        """What to say above the rules, if nothing stands out."""
        result = self.result
        has_pairs = result.has_every_pair or result.options.keeps("subsets")
        with suppress(LimitError):
            if result.n_baskets >= MANY_BASKETS and has_pairs and not result.anything_stands_out:
                pair = "pair" if result.has_every_pair else "frequent pair"
                return (
                    f"Nothing stands out: no {pair} of items meets more often than chance would "
                    "explain."
                )
        return ""

    def _is_unasked(self) -> bool:
        return not self.result.options.without(*self._automatic).given(_ASKING)

    def change(self, **options: Any) -> None:
        pinned = self._pinned()
        changes = pinned | options
        if "support" in options and self.result.options.top:
            changes["top"] = None  # or the slider could never go below it
        result = self.result.at(**changes)
        self.rules, self.no_rules = result.rules_to_show()
        self.result, self._highlights = result, None
        self.changes |= changes
        self._automatic = self._automatic.union(pinned).difference(options)
        self.shows_highlights &= self._is_unasked()
        for listing in self._listings.values():
            listing.start = 0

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
        if name not in self._listings:
            self._listings[name] = Listing(default_columns(table))
        return self._listings[name]

    def command(self) -> str:
        """The line that reproduces the view, or else a call of `at` on the first result."""
        line, changes = self._first.options.line, self._changes_to_state()
        if line is not None and line.can_state(changes):
            return str(line.updated(changes | _UNSAVED))
        keywords = ", ".join(f"{name}={value!r}" for name, value in changes.items())
        return _variable_of(self._first) + (f".at({keywords})" if changes else "")

    def line(self) -> str:
        """A line for a reader elsewhere, who has none of the notebook's variables or folders."""
        if (line := self._first.options.line) is None:
            return str(CommandLine((Variable("data"),), self.result.options.given()).shareable())
        return str(line.updated(self._changes_to_state() | _UNSAVED).shareable())

    def _changes_to_state(self) -> dict[str, Any]:
        needs_highlights = self.shows_highlights or (self.compares_highlights and not self.changes)
        if needs_highlights and self._is_unasked():
            return {n: v for n, v in self.changes.items() if n not in self._automatic}
        return self.changes | self._pinned()

    def tables(self) -> dict[str, Table]:
        """The rules and the itemsets, in the order shown."""
        both = {"rules": self.result.rules, "itemsets": self.result.itemsets}
        return {name: self.arranged(name, table) for name, table in both.items()}

    def _pinned(self) -> dict[str, Any]:
        """The thresholds that were picked automatically, which must not move with a filter."""
        options, pinned = self.result.options, dict[str, Any]()
        if options.support is None and options.top is None:
            pinned["support"] = self.result.min_count
        if options.confidence is None:
            pinned["confidence"] = str(self.result.confidence)
        return pinned


def _variable_of(result: Result) -> str:
    """The name under which the notebook holds a result, or nothing."""
    variables = dict(getattr(current_shell(), "user_ns", {}))
    return next((n for n, v in variables.items() if v is result and not n.startswith("_")), "")
