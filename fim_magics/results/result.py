"""The outcome of `mine`: itemsets, rules on first use, and the same data at other settings."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from math import inf
from typing import TYPE_CHECKING, Any

import numpy as np

from fim_magics import showable
from fim_magics.algorithms.task import EXERCISE_BASKETS
from fim_magics.algorithms.trace.recorder import Trace
from fim_magics.analysis.conditions import Records
from fim_magics.chance.segments import has_segments, segments_of
from fim_magics.data.baskets import Source
from fim_magics.errors import LimitError, MiningError, some
from fim_magics.options.declarations import Options, Stage, flag_of
from fim_magics.options.thresholds import Ratio
from fim_magics.reading.files import is_path
from fim_magics.results.formats import WRITTEN, format_of
from fim_magics.results.itemsets import Itemsets
from fim_magics.results.lesson import RuleLesson
from fim_magics.results.questions import Questions
from fim_magics.results.replacing import FilePath
from fim_magics.results.rules import Rules
from fim_magics.results.storage import write_store
from fim_magics.rules.advice import advice_for
from fim_magics.rules.filter import bounds_of, require_measure
from fim_magics.rules.find import UNASKED_EFFORT, confidence_of, find_rules
from fim_magics.rules.generate import TooManyRules
from fim_magics.runtime.run import Run
from fim_magics.store.attributes import customers_of
from fim_magics.store.bands import learn_bands
from fim_magics.store.selection import Selection, excluding, obstacles, store_of
from fim_magics.store.store import Store
from fim_magics.verify import check as checking
from fim_magics.verify.compare import Comparison, compare

if TYPE_CHECKING:
    import pandas as pd

# Saving makes up to so many rules, to find the counts that a loaded result will need.
_MOST_RULES_TO_PREPARE = 5_000_000
MOST_RULES_UNASKED = 1_000_000
# Mines the baskets as they were read, under new options; or these baskets, if already shaped.
Remine = Callable[[Options, Run, Source | None], "Result"]


class Result(Questions):
    """What `mine` found, and how."""

    def __init__(self, selection: Selection, start: Remine | Store) -> None:
        """`start` is what other settings start from: a way to mine again, or what was loaded."""
        self._selection, self._start = selection, start
        self.itemsets = Itemsets(selection)
        self._rules: Rules | None = None
        self._too_many = ""
        if len(self.itemsets) > selection.options.limit:
            raise LimitError(
                f"There are {len(self.itemsets):,} itemsets, and --limit is "
                f"{selection.options.limit:,}. Raise it, or --support."
            )
        for bound in bounds_of(selection.options):
            require_measure(selection.store, bound.measure)
        if has_segments(selection.store):
            segments_of(selection.store, "--by")  # refuses too many
        if (outcome := selection.options.outcome) is not None and self.source is not None:
            store = selection.store
            store.derived.get(
                "outcome", lambda: Records(store.baskets("--outcome")).outcome(outcome)
            )

    @property
    def source(self) -> Source | None:
        """The baskets that were mined; None for a loaded result."""
        return self._selection.store.origin.source

    @property
    def notes(self) -> tuple[str, ...]:
        """What reading and shaping dropped or found odd."""
        notes, everywhere = self._selection.store.origin.notes, self.item_counts == self.n_baskets
        if self.n_baskets <= EXERCISE_BASKETS or not everywhere.any():
            return notes
        names = sorted(map(str, self.labels.take(np.flatnonzero(everywhere))))
        them = "it" if len(names) == 1 else "them"
        return (
            *notes,
            f"Every {'row' if self.is_table else 'basket'} holds {some(names)}, so no rule about "
            f"{them} says anything. --exclude removes {them}.",
        )

    @property
    def reading(self) -> dict[str, Any]:
        """The keywords that read other data in the same way, with no guess about its baskets."""
        return dict(self._selection.store.origin.recipe.reading)

    @property
    def _unread_source(self) -> object:
        """The text, files or frame that the baskets were read from, for the form; or None."""
        return getattr(self._start, "source", None)

    @property
    def algorithm(self) -> str:
        """The algorithm that ran."""
        return self._selection.store.mined.algorithm

    @property
    def passes(self) -> int:
        """How many times the algorithm read the data."""
        return self._selection.store.mined.passes

    @property
    def exact(self) -> bool:
        """False if itemsets may be missing, as under `sample`."""
        return self._selection.store.mined.exact

    @property
    def counters(self) -> dict[str, int]:
        """The algorithm's own counts of its work, such as `candidates` and `counter_bytes`."""
        return dict(self._selection.store.mined.counters)

    @cached_property
    def trace(self) -> Trace | None:
        """The algorithm's steps, with `explain`."""
        trace = self._selection.store.mined.trace
        return trace and replace(trace, lesson=RuleLesson(self.itemsets, self.confidence))

    @cached_property
    def confidence(self) -> Ratio:
        """The least confidence of a rule, given or automatic. `float()` and `str()` read it."""
        with Run(self.options) as run:
            return confidence_of(self._selection, run)

    @property
    def rules(self) -> Rules:
        """The rules, which are made on first use."""
        return self._made_rules()

    def rules_within(self, n: int) -> Rules | None:
        """The rules; or None, found out without making them all, if there are more than `n`."""
        try:
            return self._made_rules(n) if len(self._made_rules(n)) <= n else None
        except TooManyRules:
            return None

    def _rules_to_show(self) -> tuple[Rules | None, str]:
        """The rules, if made or cheap enough to make unasked; or else None, and why not."""
        if self._rules is None and not self._too_many:
            try:
                self._made_rules(MOST_RULES_UNASKED, UNASKED_EFFORT)
            except TooManyRules as error:
                self._too_many = str(error)
        return self._rules, self._too_many if self._rules is None else ""

    def advice(self) -> str:
        """If there is no rule, a sentence on the setting that would give something."""
        return self._advice

    def at(self, **options: object) -> "Result":
        """The result of mining the same baskets with some options changed; None resets one."""
        new, store = self.options.updated(options), self._selection.store
        if rereading := new.differing(self.options, Stage.READ | Stage.LABEL):
            raise MiningError(
                f"{flag_of(rereading[0])} changes how the data is read. Give it to mine()."
            )
        refuse_impossible(new)
        with Run(new) as run:
            if isinstance(self._start, Store):
                if new.check or new.compare:
                    store.origin.data("--check" if new.check else "--compare")
                store = excluding(self._start, new) if obstacles(store, new) else store
                if flags := obstacles(store, new):
                    store.origin.data(f"This setting of {', '.join(flags)}")
            # A file that is named again may have been edited.
            elif new.differing(store.options, Stage.SHAPE) or is_path(options.get("taxonomy")):
                return self._start(new, run, None)
            elif obstacles(store, new):
                return self._start(new, run, self.source)
            return Result(Selection.of(store, new, run), self._start)

    def recommend(self, items: object, k: int = 5, *, by: str = "confidence") -> "pd.DataFrame":
        """Up to `k` items to add to a basket, or to each of many: see `Rules.recommend`."""
        return self.rules.recommend(items, k, by=by)

    def explore(self) -> Any:
        """A widget with sliders, tables and plots."""
        return showable.explore(self)

    @cached_property
    def check(self) -> checking.Check | None:
        """With `check`, how the result compares with mlxtend's."""
        if not self.options.check:
            return None
        unpruned = dict.fromkeys(checking.unchecked(self.options)) | {"confidence": self.confidence}
        source = self._selection.store.origin.data("--check")
        return checking.check(
            source, self.itemsets, lambda: self.at(**unpruned).rules, self.confidence
        )

    @cached_property
    def comparison(self) -> Comparison | None:
        """With `compare`, every algorithm's work on this data."""
        if not self.options.compare:
            return None
        return compare(self._selection)

    def to_html(self, path: FilePath) -> None:
        """Write a report: one page, with sortable tables and sliders, that works offline."""
        self._hand_over(path, ".html")

    def to_excel(self, path: FilePath) -> None:
        """Write a workbook with sheets for the summary, highlights, rules and itemsets."""
        self._hand_over(path, ".xlsx")

    def save(self, path: FilePath) -> None:
        """Write the format that the extension names.

        `.html` is the report, `.xlsx` the workbook, and `.csv` or `.tsv` the rules. `.parquet`,
        or a name of no format, is the result without its baskets, which `load` reopens.
        """
        match format_of(path, WRITTEN, ".parquet"):
            case ".parquet":
                self._save_store(path)
            case ".csv" | ".tsv":
                self.rules.to_csv(path)
            case document:
                self._hand_over(path, document)

    def _hand_over(self, path: FilePath, kind: str) -> None:
        showable.write_document(self, path, format_of(path, (kind,), kind))

    def _save_store(self, path: FilePath) -> None:
        for bound in bounds_of(self.options):
            if bound.measure.needs == "segments":  # the file could not be loaded
                raise MiningError(
                    f"A saved result has no segments, so it cannot keep {flag_of(bound.option)} "
                    f"{bound.measure.name}. Remove that, or save a report, a workbook or a .csv "
                    "file."
                )
        store = store_of(self._selection)
        self._count_ahead(store)
        write_store(store, path, None if self.options.outcome is None else self.rule_list._stored())

    def _count_ahead(self, store: Store) -> None:
        """Add every count that a loaded result will look up, since it will have no baskets."""
        if not store.has_subsets:
            self._count_sides_of_rules(store)
        with Run(self.options) as run:
            if "customers" in self.itemsets.measures:
                customers_of(store, np.arange(store.mined.patterns.n), run)
                with suppress(MiningError):  # a result that was itself loaded may lack these
                    customers_of(store, np.arange(store.sets.n), run)
            if store.item_bands is not None and self.source is not None:
                sizes = store.sets.sizes()
                sides = (sizes > 1) & (sizes < store.mined.patterns.sets.sizes().max(initial=0))
                learn_bands(store, np.flatnonzero(sides), run)

    def _count_sides_of_rules(self, store: Store) -> None:
        """Rehearse making, pruning and recommending. The store keeps each set that they count."""
        rehearsal = Result(Selection.whole(store), store)
        most = max(_MOST_RULES_TO_PREPARE, len(self._rules or ()))
        with suppress(MiningError, TooManyRules):  # the itemsets are still worth saving
            rules = rehearsal._made_rules(most, max(most, UNASKED_EFFORT))
            rules.non_redundant()
            rules._one_item_each()

    @cached_property
    def _advice(self) -> str:
        try:
            if len(self._made_rules(0, UNASKED_EFFORT)):
                return ""
        except TooManyRules:
            return ""
        with Run(self.options) as run:
            options = replace(self.options, confidence=self.confidence)
            return advice_for(self._selection, options, run)

    def _made_rules(self, most: int | None = None, effort: float = inf) -> Rules:
        if self._rules is None:
            options = replace(self.options, confidence=self.confidence)
            with Run(options) as run:
                rules = find_rules(self._selection, options, run, most, effort)
            self._rules = Rules(self._selection, rules)
        return self._rules


def refuse_impossible(options: Options) -> None:
    """Refuse before any mining what would otherwise fail only once rules are made."""
    bounds_of(options)
    if options.check:
        checking.require_mlxtend()
