"""All the rules of a selection: filtered from those made before, or made within the limits."""

from collections.abc import Iterator
from dataclasses import replace
from math import comb, inf
from typing import NamedTuple

import numpy as np

from fim_magics.data.named import NamedItems
from fim_magics.data.sets import RuleRows
from fim_magics.errors import LimitError, counted
from fim_magics.options.declarations import Options, Stage
from fim_magics.options.thresholds import Ratio
from fim_magics.rules.filter import passing
from fim_magics.rules.generate import RuleForm, TooManyRules, splits
from fim_magics.rules.pick import picked
from fim_magics.runtime.machine import format_bytes
from fim_magics.runtime.run import Run
from fim_magics.store.growth import growing
from fim_magics.store.selection import Selection, narrows
from fim_magics.store.store import MadeRules

# The most rules to try when nobody is waiting for the rules themselves.
UNASKED_EFFORT = 20_000_000
NO_FLOOR = Ratio.parse("0", "")

_AUTOMATIC = [Ratio.parse(f"{percent}%", "") for percent in (50, 40, 30, 20, 10, 5, 2, 1)]
_BYTES_PER_RULE = 24  # three int32, held twice while the batches are joined
_REMEMBERED = 3


def confidence_of(selection: Selection, run: Run) -> Ratio:
    """The confidence given; or else 50%, lowered step by step if only that gives a rule."""
    if selection.options.confidence is not None:
        return selection.options.confidence
    if selection.options.best:
        return NO_FLOOR
    for confidence in (*_AUTOMATIC, NO_FLOOR):
        options = replace(selection.options, confidence=confidence)
        try:
            with growing(selection.store):
                if any(batch.n for batch in batches(selection, options, UNASKED_EFFORT, run)):
                    return confidence
        except (TooManyRules, LimitError):
            return _AUTOMATIC[0] if options.given(Stage.FILTER) else confidence
    return _AUTOMATIC[0]


def find_rules(
    selection: Selection, options: Options, run: Run, most: int | None = None, effort: float = inf
) -> RuleRows:
    """The rules for options with a settled confidence.

    Given `most`, raises TooManyRules with its cause: there are more, or over `effort` to try.
    """
    store, tests = selection.store, tests_of(options)
    returned = _Cap.of_result(run.limit if most is None else min(run.limit, most), run)
    held = _Cap.of_memory(run)
    fitting = min(returned.n, held.n)
    if not options.given(Stage.PICK):  # every rule that is held is returned
        held = _tighter(returned, held)
    tried = _Cap.of_effort(effort)
    if not options.given(Stage.FILTER):  # every rule that is tried is held
        tried = _tighter(held, tried)
    try:
        rules = _gathered(selection, tests, held, tried, run)
        rules = picked(
            store, rules, options, NamedItems.of(store.mined.labels, options).either, run
        )
        returned.check(rules.n)
        return rules
    except TooManyRules as error:
        cause = str(error)
    except LimitError as error:  # the rules' sides did not fit, and they take far more room
        cause, fitting = str(error), min(returned.n, _Cap.of_memory(run).n // 64)
    if most is not None:
        raise TooManyRules(cause)
    raise LimitError(f"{cause} {_what_fits(selection, tests, int(fitting))}")


class _Cap(NamedTuple):
    """The most rules that may be tried, held or returned, and what to say of more."""

    n: float
    cause: str

    @classmethod
    def of_result(cls, n: int, run: Run) -> "_Cap":
        which = ", which is --limit" if n == run.limit else ""
        return cls(n, f"There are more than {counted(n, 'rule')}{which}.")

    @classmethod
    def of_memory(cls, run: Run) -> "_Cap":
        cause = f"The rules need more than --memory, which is {format_bytes(run.memory)}."
        return cls(run.free // _BYTES_PER_RULE, cause)

    @classmethod
    def of_effort(cls, n: float) -> "_Cap":
        return cls(n, f"There are more than {n:,} rules to try, and fewer may pass.")

    def check(self, n_rules: int) -> None:
        if n_rules > self.n:
            raise TooManyRules(self.cause)


def _tighter(first: _Cap, second: _Cap) -> _Cap:
    return first if first.n <= second.n else second


def _gathered(selection: Selection, tests: Options, held: _Cap, tried: _Cap, run: Run) -> RuleRows:
    """All the rules that pass the tests."""
    parts, n_rules = [], 0
    with growing(selection.store):
        try:
            for batch in batches(selection, tests, tried.n, run):
                parts.append(batch)
                if (n_rules := n_rules + batch.n) > held.n:
                    break
        except TooManyRules:
            raise TooManyRules(tried.cause) from None
        held.check(n_rules)
        rules = parts[0] if len(parts) == 1 else RuleRows.joined(parts)
        _remember(selection, tests, rules)
    return rules


def tests_of(options: Options) -> Options:
    """What each rule must pass before any short list is picked."""
    return replace(options, max_rhs=1) if options.best else options


def batches(selection: Selection, options: Options, effort: float, run: Run) -> Iterator[RuleRows]:
    """The rules that pass the options' tests, a batch at a time."""
    store = selection.store
    if made := _narrowest_made(selection, options):
        rules = made.rules
        if selection.chosen is not None and selection.chosen is not made.chosen:
            rules = rules.take(selection.chosen.take(rules.whole))
        changed = options.differing(made.options, Stage.RULE_TESTS)
        yield passing(store, rules, Options(**{n: getattr(options, n) for n in changed}), run)
        return
    rows = selection.rows
    if options.lift and options.lift.bound > 1:  # a rule's lift is at most 1 / its support
        rows = rows[store.counts[rows] <= store.mined.n_baskets // options.lift.bound]
    for batch in splits(store, rows, RuleForm.of(store, options), effort, run) if len(rows) else ():
        yield passing(store, batch, options.only(Stage.FILTER), run)


def _narrowest_made(selection: Selection, options: Options) -> MadeRules | None:
    """The fewest rules made before that are sure to include all that the options give."""

    def includes(made: MadeRules) -> bool:
        changed = options.differing(made.options, Stage.RULE_TESTS)
        if not all(narrows(selection.store, name, made.options, options) for name in changed):
            return False
        return made.chosen is None or (
            selection.chosen is not None and not (selection.chosen > made.chosen).any()
        )

    return min(filter(includes, selection.store.made), key=lambda made: made.rules.n, default=None)


def _remember(selection: Selection, options: Options, rules: RuleRows) -> None:
    """Keep rules that were slow to get, so that a tighter threshold has only to filter them."""
    made = _narrowest_made(selection, options)
    if made is None or options.without("lift").differing(
        made.options.without("lift"), Stage.FILTER
    ):
        recent = [*selection.store.made, MadeRules(selection.chosen, options, rules)]
        selection.store.made = recent[-_REMEMBERED:]


def _what_fits(selection: Selection, options: Options, most: int) -> str:
    """Settings under which even every split of every itemset stays within `most` rules."""
    store = selection.store
    sizes, counts = store.sizes(selection.rows), store.counts[selection.rows]
    n_of_size = np.bincount(sizes)
    splits_of = np.array([float(_n_splits(size, options)) for size in range(len(n_of_size))])
    settings = []
    by_count = np.argsort(-counts)
    too_many = np.flatnonzero(np.cumsum(splits_of[sizes[by_count]]) > most)
    if len(too_many) and not (options.maximal or options.top):
        support = counts[by_count[too_many[0]]] + 1
        if (sizes[counts >= support] > 1).any():
            settings.append(f"--support {support}")
    pinned = "" if options.support and not options.top else f" with --support {selection.min_count}"
    max_size = int(np.count_nonzero(np.cumsum(splits_of * n_of_size) <= most)) - 1
    if n_of_size[2 : max_size + 1].any() and max_size < len(n_of_size) - 1 and not options.top:
        settings.append(f"--max-size {max_size}{pinned}")
    if options.max_rhs != 1 and sizes[sizes > 1].sum() <= most:
        settings.append(f"--max-rhs 1{pinned}")
    if not settings:
        return "Raise that setting, --support or --confidence."
    return f"{' or '.join(settings)} would fit, and a higher --confidence may."


def _n_splits(size: int, options: Options) -> int:
    """The most rules that one itemset can give, or a number beyond any limit."""
    fewest = max(1, size - (options.max_lhs or size))
    moved = range(fewest, min(size - 1, options.max_rhs or size) + 1)[:64]
    return min(sum(comb(size, min(n, size - n, 64)) for n in moved), 2**62)
