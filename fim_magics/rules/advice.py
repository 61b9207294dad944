"""For an empty result, the setting that would give something."""

import math
from contextlib import suppress
from dataclasses import replace
from decimal import ROUND_FLOOR, Context, Decimal

from fim_magics.errors import MiningError, brief
from fim_magics.options.declarations import DECLARATIONS, Options, Stage, flag_of
from fim_magics.rules.filter import Bound, bounds_of, measure_rules
from fim_magics.rules.find import NO_FLOOR, UNASKED_EFFORT, batches, tests_of
from fim_magics.rules.generate import TooManyRules
from fim_magics.rules.measures import MEASURES, Measure, measure_named
from fim_magics.runtime.run import Run
from fim_magics.store.growth import growing, search_again
from fim_magics.store.selection import Selection


def advice_for(selection: Selection, options: Options, run: Run) -> str:
    """Why there is no rule under these options, whose confidence is settled, and what to set."""
    if selection.options.max_size == 1:
        return "A rule needs two items. Raise --max-size."
    labels = selection.store.mined.labels
    sides = {*labels.find(options.lhs, "--lhs"), *labels.find(options.rhs, "--rhs")}
    if options.lhs and options.rhs and len(sides) == 1:
        return (
            f"--lhs and --rhs both name only {brief(labels.objects[sides.pop()])}, and no rule has "
            "an item on both sides. Remove one."
        )
    if selection.store.sizes(selection.rows).max(initial=0) < 2:
        if selection.options.top and len(selection.rows):
            return "The most frequent itemsets are single items. Raise --top, or add --min-size 2."
        return _about_support(selection, run)
    tests = tests_of(options)
    for bound in (bounds := bounds_of(tests)):
        if best := _highest(selection, _relaxed(tests, bound), bound.as_floor()[0], run):
            return _about_bound(bound, best)
    for name in tests.without(*(bound.option for bound in bounds)).given(Stage.FILTER):
        if _highest(selection, tests.without(name), MEASURES["count"], run):
            return f"{flag_of(name)} removes every rule. Leave it out to see them."
    flags = map(flag_of, selection.options.given(Stage.RULE_TESTS))
    return f"No rule passes all of {', '.join(flags) or 'the constraints'}. Relax more than one."


def _relaxed(tests: Options, bound: Bound) -> Options:
    if not DECLARATIONS[bound.option].names_measures:
        is_confidence = bound.option == "confidence"
        return replace(tests, confidence=NO_FLOOR) if is_confidence else tests.without(bound.option)
    others = (own for own in getattr(tests, bound.option) if measure_named(own[0]) != bound.measure)
    return tests.updated({bound.option: list(others)})


def _about_bound(bound: Bound, best: str) -> str:
    name, flag = bound.measure.name.replace(" ", "_"), flag_of(bound.option)
    if not DECLARATIONS[bound.option].names_measures:
        return f"No rule reaches a {name} of {bound.limit}. {flag} {best} gives some."
    if bound.is_ceiling:  # `best` is a floor on the negated measure
        best = best[1:] if best[0] == "-" else f"-{best}"
    verb = "stays within" if bound.is_ceiling else "reaches"
    return f"No rule {verb} {name}={bound.limit}. {flag} {name}={best} gives some."


def _about_support(selection: Selection, run: Run) -> str:
    lacking = "itemset of two or more items" if len(selection.rows) else "itemset"
    constraints = selection.options.only(Stage.CONSTRAIN)
    flags = ", ".join(map(flag_of, constraints.given()))
    lacking += f" that fits {flags}" if flags else ""
    cause = f"No {lacking} is in {selection.min_count:,} or more baskets."
    if selection.options.support and selection.store.mined.n_baskets < selection.min_count <= 100:
        cause += f" For a percentage, write {selection.min_count}%."
    with suppress(MiningError):
        for least in (max(2, constraints.min_size), constraints.min_size):
            options = constraints.updated(
                {"top": 1, "support": 1, "min_size": least, "limit": 1_000_000}
            )
            counts = search_again(selection.store, options, run, "Advice").patterns.counts
            if len(counts) and counts.max() < selection.min_count:
                return f"{cause} --support {counts.max()} gives some."
            if len(counts) or len(selection.rows):
                break
        if not len(counts):
            return f"No basket holds an {lacking}, so no support gives one."
        kinds = map(flag_of, selection.options.without("support").given(Stage.FREQUENT))
        return f"The options leave no {lacking}. Change {' or '.join(kinds) or '--support'}."
    return f"{cause} Lower --support."


def _highest(selection: Selection, options: Options, measure: Measure, run: Run) -> str:
    """A floor, in three digits, that the best of the rules tried would pass; empty if none."""
    highest = -math.inf
    with suppress(TooManyRules, MiningError), growing(selection.store):
        for batch in batches(selection, options, UNASKED_EFFORT, run):
            values = measure_rules(selection.store, batch, [measure], run)[measure.name]
            highest = max(highest, float(values.astype(float).max(initial=-math.inf)))
    if not math.isfinite(highest):
        return "" if highest < 0 else "1"
    floor = Context(3, ROUND_FLOOR).create_decimal(Decimal(repr(highest))).normalize()
    if floor.adjusted() < -6:  # as a p-value may be
        return f"{floor:e}"
    return f"{floor.scaleb(2):f}%" if measure.name == "confidence" else f"{floor:f}"
