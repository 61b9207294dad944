"""Itemsets by brute force, straight from their definitions."""

from collections import Counter
from itertools import combinations


def subsets(items, least=1):
    items = list(items)
    return (frozenset(c) for k in range(least, len(items) + 1) for c in combinations(items, k))


def frequent(baskets, min_count):
    counts = Counter(subset for basket in baskets for subset in subsets(set(basket)))
    return {itemset: count for itemset, count in counts.items() if count >= min_count}


def itemsets(
    baskets,
    support=1,
    closed=False,
    maximal=False,
    min_size=1,
    max_size=None,
    max_lhs=None,
    max_rhs=None,
    contains=(),
    lhs=(),
    rhs=(),
    top=None,
    ancestors=None,
):
    """`support` is a count or a dict of counts by size; `ancestors` maps an item to a set."""
    by_size = support if isinstance(support, dict) else {1: support}
    found = frequent(baskets, min(by_size.values()))
    if ancestors:
        found = {s: n for s, n in found.items() if not any(s & ancestors.get(i, set()) for i in s)}
    if closed or maximal:
        covered = {
            s - {item}
            for s, n in found.items()
            for item in s
            if maximal or found.get(s - {item}) == n
        }
        found = {s: n for s, n in found.items() if s not in covered}

    def forms_a_rule(itemset):
        return any(
            len(right) <= (max_rhs or len(itemset))
            and 0 < len(itemset - right) <= (max_lhs or len(itemset))
            and (not rhs or right <= set(rhs))
            and (not lhs or (itemset - right) & set(lhs))
            for right in subsets(itemset)
        )

    def is_wanted(itemset, count):
        size = len(itemset)
        return (
            count >= by_size[max((k for k in by_size if k <= size), default=min(by_size))]
            and min_size <= size <= (max_size or size)
            and not (max_lhs and max_rhs and size > max_lhs + max_rhs)
            and set(contains) <= itemset
            and (not (lhs or rhs) or forms_a_rule(itemset))
        )

    found = {s: n for s, n in found.items() if is_wanted(s, n)}
    if top and len(found) > top:
        cut = sorted(found.values())[-top]
        found = {s: n for s, n in found.items() if n >= cut}
    return found
