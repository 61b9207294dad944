"""The ordered rules that explain an outcome."""

from typing import TYPE_CHECKING, Any, cast

import numpy as np

from fim_magics.analysis.conditions import Condition, Records
from fim_magics.analysis.evaluate import prepared, row_for_row
from fim_magics.analysis.rule_search import Learnt, first_rules, learn
from fim_magics.data.baskets import Recipe
from fim_magics.errors import MiningError
from fim_magics.options.declarations import Options
from fim_magics.results.findings import frame_of
from fim_magics.runtime.run import Run
from fim_magics.showable import Showable
from fim_magics.store.store import Store

if TYPE_CHECKING:
    import pandas as pd


class RuleList(Showable):
    """Rules in order. A row takes the first that it meets, and the last is "otherwise"."""

    def __init__(self, learnt: Learnt, recipe: Recipe, options: Options) -> None:
        self._learnt, self._recipe, self._options = learnt, recipe, options

    @classmethod
    def of(cls, store: Store, options: Options, run: Run) -> "RuleList":
        if options.outcome is None:
            raise MiningError(
                "rule_list needs an outcome. Give --outcome COLUMN=VALUE, or an item."
            )
        if store.origin.source is None and store.origin.saved_rules is not None:
            stored = store.origin.saved_rules
            if list(map(str, options.exclude)) == stored["exclude"]:
                return cls(_restored(stored), store.origin.recipe, options)

        def learnt() -> Learnt:
            run.progress.report("Explaining the outcome")
            records = Records(store.baskets("--outcome"))
            labels = records.baskets.labels
            barred = labels.find(filter(labels.has, options.exclude), "--exclude")
            return learn(records, options.outcome, barred, run)

        return cls(store.derived.get("rule list", learnt), store.origin.recipe, options)

    def __len__(self) -> int:
        """How many rules there are, with "otherwise"."""
        return len(self._learnt.rows)

    @property
    def outcome(self) -> str:
        return str(self._learnt.outcome)

    @property
    def _is_of_table(self) -> bool:
        return bool(self._learnt.outcome.column)

    @property
    def base_rate(self) -> float:
        """The share of all rows that have the outcome."""
        return sum(self._learnt.counts) / sum(self._learnt.rows)

    @property
    def unseen(self) -> tuple[int, int]:
        """By cross-validation: the rows that a rule took, and how many of those had the outcome."""
        return self._learnt.unseen

    def _entries(self) -> list[tuple[tuple[str, ...], int, int]]:
        """Each rule's conditions, its rows, and how many of those have the outcome."""
        _, rules, rows, counts, _ = self._learnt
        return list(
            zip((tuple(map(str, rule)) for rule in (*rules, ())), rows, counts, strict=True)
        )

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each rule. The last has no `conditions`."""
        conditions, rows, counts = zip(*self._entries(), strict=True)
        columns = {"conditions": np.fromiter(conditions, object), "rows": rows, "count": counts}
        return frame_of(columns | {"share": self._shares()})

    def predict(self, rows: object, **options: object) -> "pd.DataFrame":
        """For each new row its `rule`, a position in `to_pandas()`, and that rule's `share`.

        A file or a frame is read as the mined data was, but for the `options` given.
        """
        uncut = {"bins": 0} if self._recipe.reading.get("numbers") else {}
        if self._is_of_table and _is_one_row(rows):
            rows = [dict(cast(Any, rows).items())]
        with Run(self._options) as run:
            recipe = row_for_row(self._recipe)
            baskets = prepared(rows, recipe, uncut | options, run, self._needed_columns())
        records = Records(baskets, self._recipe.reading)
        for column in {
            own.column for rule in self._learnt.rules for own in rule if own.sign in "≥<"
        }:
            records.require_numbers(column)
        firsts = first_rules(records, self._learnt.rules)
        frame = frame_of({"rule": firsts, "share": self._shares()[firsts]})
        index: Any = getattr(rows, "index", None)
        if self._is_of_table and hasattr(index, "__len__") and len(index) == len(frame):
            return frame.set_axis(index)
        return frame if baskets.keys is None else frame.set_axis(baskets.keys.to_pylist())

    def _needed_columns(self) -> set[str]:
        reading, options = self._recipe.reading, self._recipe.options
        conditions = [own for rule in self._learnt.rules for own in rule]
        if self._is_of_table and reading.get("header") is False:  # else the rest would shift
            return set(reading["columns"])
        if reading.get("layout") == "onehot" and not (options.names or options.taxonomy):
            return {own.value for own in conditions}
        return {own.column for own in conditions} - {""}

    def _shares(self) -> Any:
        return np.divide(self._learnt.counts, np.maximum(self._learnt.rows, 1))

    def _stored(self) -> dict[str, Any]:
        """As a saved result holds it."""
        return self._learnt._asdict() | {"exclude": list(map(str, self._options.exclude))}


def _is_one_row(rows: Any) -> bool:
    """A dict of cells, or a frame's row."""
    is_keyed = hasattr(rows, "items") and not hasattr(rows, "columns")
    return is_keyed and all(np.ndim(cell) == 0 for _, cell in rows.items())


def _restored(stored: dict[str, Any]) -> Learnt:
    rules = [tuple(Condition(*own) for own in rule) for rule in stored["rules"]]
    taken, right = stored["unseen"]
    return Learnt(
        Condition(*stored["outcome"]), rules, stored["rows"], stored["counts"], (taken, right)
    )
