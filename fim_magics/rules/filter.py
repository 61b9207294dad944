"""Measure rules, and keep those that pass the options."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from fim_magics.arrays import Array
from fim_magics.chance.judge import judge_of
from fim_magics.chance.segments import SegmentCounts, has_segments
from fim_magics.data.named import NamedItems
from fim_magics.data.sets import RuleRows
from fim_magics.errors import MiningError
from fim_magics.options.declarations import Options
from fim_magics.options.thresholds import Ratio
from fim_magics.rules.fisher import log_fisher_p, log_significance_bars
from fim_magics.rules.measures import MEASURES, Contingency, Measure, measure_named
from fim_magics.rules.redundancy import best_simpler, non_redundant_mask
from fim_magics.runtime.run import Run
from fim_magics.store.attributes import customers_of, has_customers
from fim_magics.store.order import Key, label_ranks
from fim_magics.store.store import Store

# A formula's intermediate arrays stay in the processor's cache.
_BLOCK = 1 << 14
_OF_ALL_RULES = (
    "segment_q depends on all the rules of a result, so it can only be a column or an order. "
    "Use rules.sort('segment_q', ascending=True)."
)


class Bound(NamedTuple):
    """A threshold on one measure, and the option that gives it."""

    option: str
    measure: Measure
    limit: Ratio
    is_ceiling: bool = False

    def as_floor(self) -> tuple[Measure, Ratio]:
        if self.is_ceiling:
            return self.measure.negated(), -self.limit
        return self.measure, self.limit


def lacking(store: Store, measure: Measure) -> str:
    """Why a measure cannot be had for this data; empty if it can."""
    if measure.needs == "customers" and not has_customers(store):
        option = "--customer"
    elif measure.needs == "values" and not store.has_values:
        option = "--value"
    elif measure.needs in ("segments", "all rules") and not has_segments(store):
        if store.origin.source is None:
            return f"The measure {measure.name} needs the baskets, and a loaded result has none."
        option = "--by"
    elif measure.needs == "sizes" and store.origin.source is None and store.size_counts is None:
        return (
            f"The measure {measure.name} needs the sizes of the baskets, and this loaded result "
            "lacks them. Mine the data again."
        )
    else:
        return ""
    return f"The measure {measure.name} needs {option} COLUMN when the data is read."


def require_measure(store: Store, measure: Measure) -> Measure:
    if reason := lacking(store, measure):
        raise MiningError(reason)
    return measure


def measure_rules(
    store: Store, rules: RuleRows, measures: Sequence[Measure], run: Run
) -> dict[str, Array]:
    """A column for each measure."""
    for measure in measures:
        require_measure(store, measure)
    columns = {
        m.name: run.empty(rules.n, np.int64 if m.kind == "count" else float, "the measures")
        for m in measures
    }
    for needs in {measure.needs for measure in measures}:

        def fill(block: slice, counts: Contingency, needs: str = needs) -> None:
            for measure in measures:
                if measure.needs == needs:
                    columns[measure.name][block] = measure.values(counts)

        _in_blocks(store, rules, needs, fill, run)
    return columns


def rule_keys(store: Store, rules: RuleRows, run: Run) -> list[Key]:
    """The natural order of rules."""

    def falling(name: str) -> Key:
        return lambda at: -measure_rules(store, rules.take(at), [MEASURES[name]], run)[name]

    return [
        *map(falling, ("lift", "confidence", "count")),
        lambda at: label_ranks(store, rules.antecedent[at], run),
        lambda at: label_ranks(store, rules.consequent[at], run),
    ]


def passing(store: Store, rules: RuleRows, options: Options, run: Run) -> RuleRows:
    """The rules that pass every threshold and constraint of the options; cheap tests first."""
    labels = store.mined.labels
    if options.max_lhs:
        rules = rules.take(store.sizes(rules.antecedent) <= options.max_lhs)
    if options.max_rhs:
        rules = rules.take(store.sizes(rules.consequent) <= options.max_rhs)
    if options.lhs:
        fits = NamedItems.of(labels, options).are_antecedents(store.sets)
        rules = rules.take(fits[rules.antecedent])
    if options.rhs:
        fits = NamedItems.of(labels, options).are_consequents(store.sets)
        rules = rules.take(fits[rules.consequent])
    for bound in bounds_of(options):
        rules = rules.take(_within(store, rules, bound, run))
    if options.significant is not None:
        rules = rules.take(_significant(store, rules, float(options.significant), run))
    if options.non_redundant and rules.n:
        rules = rules.take(non_redundant_mask(store, rules, run))
    return rules


def bounds_of(options: Options) -> list[Bound]:
    """Every threshold on a measure, the cheap ones first."""
    bounds = [
        Bound(name, MEASURES[name], limit)
        for name in ("confidence", "lift")
        if (limit := getattr(options, name)) is not None
    ]
    bounds += [Bound("min", measure_named(name), limit) for name, limit in options.min]
    bounds += [Bound("max", measure_named(name), limit, True) for name, limit in options.max]
    if any(bound.measure.needs == "all rules" for bound in bounds):
        raise MiningError(_OF_ALL_RULES)
    return sorted(bounds, key=lambda bound: bound.measure.needs)


def _within(store: Store, rules: RuleRows, bound: Bound, run: Run) -> Array:
    passed, (measure, floor) = np.empty(rules.n, bool), bound.as_floor()

    def decide(block: slice, counts: Contingency) -> None:
        passed[block] = measure.reaches(counts, floor)

    _in_blocks(store, rules, require_measure(store, measure).needs, decide, run)
    return passed


def _significant(store: Store, rules: RuleRows, alpha: float, run: Run) -> Array:
    longest = int(store.sizes(rules.whole).max(initial=0))
    bars = log_significance_bars(alpha, longest, int(np.count_nonzero(store.mined.item_counts)))
    passed = np.empty(rules.n, bool)

    def decide(block: slice, t: Contingency) -> None:
        passed[block] = log_fisher_p(t.both, t.a, t.c, t.n) <= bars[t.extra[0].astype(int)]

    _in_blocks(store, rules, "size", decide, run)
    return passed


def _in_blocks(
    store: Store, rules: RuleRows, needs: str, work: Callable[[slice, Contingency], None], run: Run
) -> None:
    if not rules.n:
        return
    extra = _extra(store, rules, needs, run)
    counts = store.counts

    def work_through(start: int, end: int) -> None:
        for first in range(start, end, _BLOCK):
            if run.stop[0]:
                return
            block = slice(first, min(first + _BLOCK, end))
            both, a, c = (counts.take(rows[block]) for rows in rules)
            work(block, Contingency(both, a, c, store.mined.n_baskets, extra[:, block]).as_floats())

    run.map_ranges(work_through, rules.n)


def _extra(store: Store, rules: RuleRows, needs: str, run: Run) -> Array:
    match needs:
        case "size":
            return store.sizes(rules.whole)[None]
        case "customers":
            return customers_of(store, rules.whole, run)[None]
        case "simpler":
            return best_simpler(store, rules, run)
        case "sizes" | "any sizes":
            return np.array(judge_of(store, run).of_rules(store, rules, run))
        case "values":
            values, sides = store.item_values, store.sets.take(rules.consequent)
            assert values is not None
            money = np.add.reduceat(values[sides.items], sides.offsets[:-1])
            return np.array([judge_of(store, run).of_rules(store, rules, run).expected, money])
        case "segments":
            return SegmentCounts(store, rules, "within_lift", run).if_independent()[None]
        case "all rules":
            raise MiningError(_OF_ALL_RULES)
    return np.empty((0, rules.n))
