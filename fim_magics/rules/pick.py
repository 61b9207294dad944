"""Short lists of rules: one for each itemset, or the best few that share no item."""

import numpy as np

from fim_magics.arrays import Array
from fim_magics.data.sets import RuleRows
from fim_magics.options.declarations import Options
from fim_magics.rules.filter import measure_rules, rule_keys
from fim_magics.rules.measures import MEASURES
from fim_magics.runtime.run import Run
from fim_magics.store.order import window
from fim_magics.store.store import Store

_LOOKED_AT_ONCE = 4096


def picked(store: Store, rules: RuleRows, options: Options, named: Array, run: Run) -> RuleRows:
    if options.one_way:
        rules = one_way(store, rules, run)
    return best(store, rules, options.best, "evidence", named, run) if options.best else rules


def one_way(store: Store, rules: RuleRows, run: Run) -> RuleRows:
    """Of each itemset's rules the most confident, which has the rarest antecedent."""
    counts, least = store.counts[rules.antecedent], np.full(store.sets.n, 2**62)
    np.minimum.at(least, rules.whole, counts)
    rules = rules.take(counts == least[rules.whole])
    order = window(
        [lambda at: rules.whole[at], *rule_keys(store, rules, run)], rules.n, 0, rules.n, run
    )
    return rules.take(order[np.diff(rules.whole[order], prepend=-1) != 0])


def best(
    store: Store,
    rules: RuleRows,
    k: int,
    by: str,
    named: Array,
    run: Run,
    weights: Array | None = None,
) -> RuleRows:
    """Up to `k` rules with one-item consequents, which share no item that is not `named`.

    They go by a measure, times any `weights` of their itemsets.
    """
    rules = rules.take(store.sizes(rules.consequent) == 1)
    ranks = -measure_rules(store, rules, [MEASURES[by]], run)[by]
    ranks *= 1 if weights is None else weights[rules.whole]
    left, used = np.arange(rules.n), np.zeros(len(named), bool)
    chosen: dict[int, int] = {}  # by itemset, so that no rule comes with its mirror image
    while len(left) and len(chosen) < k:
        keys = [ranks[left].__getitem__, *rule_keys(store, rules.take(left), run)]
        first = window(keys, len(left), 0, min(len(left), _LOOKED_AT_ONCE), run)
        for position in left[first].tolist():
            items = store.sets.row(whole := int(rules.whole[position]))
            if len(chosen) < k and whole not in chosen and not used[items].any():
                used[items], chosen[whole] = ~named[items], position
        left = np.delete(left, first)
        left = left[store.sets.hits(used)[rules.whole[left]] == 0]
    return rules.take(np.array(list(chosen.values()), np.int64))
