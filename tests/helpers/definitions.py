"""Rules and their measures by brute force, on fractions, from the textbook definitions."""

import math
from collections import Counter
from fractions import Fraction
from functools import cache

from helpers import oracle
from hypothesis import strategies as st

import fim_magics as fm

ITEMS = "abcdefg"
ALGORITHMS = (
    "auto", "apriori", "pcy", "multistage", "multihash", "fpgrowth", "eclat", "son", "toivonen",
)  # fmt: skip
ITEMSET_OPTIONS = (
    "support", "closed", "maximal", "min_size", "max_size", "max_lhs", "max_rhs", "contains", "lhs",
    "rhs", "top",
)  # fmt: skip
RATIONAL = (
    "support", "count", "confidence", "lift", "leverage", "conviction", "zhangs_metric", "jaccard",
    "certainty", "kulczynski", "interest", "coverage", "added_value", "all_confidence",
    "max_confidence", "imbalance_ratio", "odds_ratio", "relative_risk", "kappa", "yules_q", "gini",
    "laplace", "extra_baskets", "chi_squared", "improvement", "size",
)  # fmt: skip


def over(top, bottom, undefined=0):
    return Fraction(top) / bottom if bottom else math.inf if top else undefined


@cache
def measures(n, a, c, both):
    cells = {(1, 1): both, (1, 0): a - both, (0, 1): c - both, (0, 0): n - a - c + both}
    p = {cell: Fraction(count, n) for cell, count in cells.items()}
    pa, pc, pac = Fraction(a, n), Fraction(c, n), p[1, 1]
    chance = {(i, j): (pa if i else 1 - pa) * (pc if j else 1 - pc) for i, j in cells}
    info = {cell: p[cell] * math.log(p[cell] / chance[cell]) if p[cell] else 0 for cell in cells}
    entropy = min(-sum(x * math.log(x) for x in (q, 1 - q) if x) for q in (pa, pc))
    confidence, back, leverage = pac / pa, pac / pc, pac - pa * pc
    odds = over(p[1, 1] * p[0, 0], p[1, 0] * p[0, 1], 1)
    by_chance = chance[1, 1] + chance[0, 0]
    purity = sum(over(p[i, 1] ** 2 + p[i, 0] ** 2, p[i, 1] + p[i, 0]) for i in (0, 1))
    spread = pa * pc * (1 - pa) * (1 - pc)
    tail = sum(math.comb(c, x) * math.comb(n - c, a - x) for x in range(both, min(a, c) + 1))
    return {
        "count": both,
        "antecedent count": a,
        "consequent count": c,
        "support": pac,
        "antecedent support": pa,
        "consequent support": pc,
        "confidence": confidence,
        "lift": confidence / pc,
        "leverage": leverage,
        "conviction": over(1 - pc, 1 - confidence, math.inf),
        "zhangs_metric": over(leverage, max(pac * (1 - pa), pa * (pc - pac))),
        "jaccard": pac / (pa + pc - pac),
        "certainty": over(confidence - pc, 1 - pc),
        "kulczynski": (confidence + back) / 2,
        "interest": abs(confidence - pc),
        "coverage": pa,
        "added_value": confidence - pc,
        "cosine": math.sqrt(confidence * back),
        "all_confidence": min(confidence, back),
        "max_confidence": max(confidence, back),
        "imbalance_ratio": abs(pa - pc) / (pa + pc - pac),
        "odds_ratio": odds,
        "relative_risk": over(confidence, p[0, 1] / (1 - pa)) if a < n else 1,
        "phi": leverage / math.sqrt(spread) if spread else 0,
        "kappa": over(p[1, 1] + p[0, 0] - by_chance, 1 - by_chance),
        "yules_q": 1 if odds == math.inf else Fraction(odds - 1) / (odds + 1),
        "gini": purity - pc**2 - (1 - pc) ** 2,
        "j_measure": info[1, 1] + info[1, 0],
        "mutual_information": sum(info.values()) / entropy if entropy else 0,
        "laplace": Fraction(both + 1, a + 2),
        "extra_baskets": leverage * n,
        "chi_squared": n * sum(over((p[x] - chance[x]) ** 2, chance[x]) for x in cells),
        "fisher_p": Fraction(tail, math.comb(n, a)),
    }


def measured(counts, n, left, right):
    values = measures(n, counts[left], counts[right], counts[left | right])
    simpler = [Fraction(counts[s | right], counts[s]) for s in oracle.subsets(left) if s != left]
    improvement = values["confidence"] - max(simpler, default=0)
    return values | {"improvement": improvement, "size": len(left | right)}


def without_excluded(baskets, options):
    return [set(basket) - set(options.get("exclude", ())) for basket in baskets]


def itemsets(baskets, ancestors=None, **options):
    wanted = {name: options[name] for name in ITEMSET_OPTIONS if name in options}
    return oracle.itemsets(without_excluded(baskets, options), ancestors=ancestors, **wanted)


def rules(baskets, ancestors=None, **options):
    """{(antecedent, consequent): measures}, in the order of the table."""
    baskets = without_excluded(baskets, options)
    counts, m = Counter(oracle.frequent(baskets, 1)), len(set().union(*baskets))
    floors = {name: options.get(name, 0) for name in ("confidence", "lift")}
    floors = [*floors.items(), *options.get("min", {}).items()]
    found = {}
    for whole in itemsets(baskets, ancestors, **options):
        k = len(whole)
        for right in oracle.subsets(whole):
            left = whole - right
            if not (
                0 < len(left) <= options.get("max_lhs", k)
                and len(right) <= (1 if "best" in options else options.get("max_rhs", k))
                and left & set(options.get("lhs", whole))
                and right <= set(options.get("rhs", whole))
            ):
                continue
            values = measured(counts, len(baskets), left, right)
            tests = 2 ** (k - 1) * math.comb(m, k) * (2**k - 2)
            if (
                all(values[name] >= Fraction(floor) for name, floor in floors)
                and (values["improvement"] > 0 or not options.get("non_redundant"))
                and values["fisher_p"] * tests <= Fraction(options.get("significant", tests))
            ):
                found[left, right] = values
    ordered = dict(sorted(found.items(), key=natural_order))
    return short_list(ordered, baskets, options) if "best" in options else ordered


def natural_order(rule):
    (left, right), values = rule
    return -values["lift"], -values["confidence"], -values["count"], sorted(left), sorted(right)


def short_list(ordered, baskets, options):
    """`evidence` is the product's own, which test_expectation holds against its definition."""
    every = fm.mine(baskets, support=1, confidence=0, max_rhs=1).rules
    evidence = {
        (frozenset(row["antecedents"]), frozenset(row["consequents"])): row["evidence"]
        for row in every.page(0, len(every), "evidence")
    }
    named = {item for name in ("lhs", "rhs", "contains") for item in options.get(name, ())}
    picked, used = {}, set()
    for left, right in sorted(ordered, key=lambda rule: -evidence[rule]):
        whole = left | right
        is_new = not whole & used and all(whole != a | c for a, c in picked)
        if len(picked) < options["best"] and is_new:
            picked[left, right] = True
            used |= whole - named
    return {rule: values for rule, values in ordered.items() if rule in picked}


def listed(table):
    """A table's rows in order: (itemset, count), or ((antecedent, consequent), count)."""
    return [
        (frozenset(row["itemsets"]), row["count"])
        if "itemsets" in row
        else ((frozenset(row["antecedents"]), frozenset(row["consequents"])), row["count"])
        for row in table.page(0, len(table), "count")
    ]


def listed_rules(found):
    return [(rule, values["count"]) for rule, values in found.items()]


def listed_itemsets(found):
    return sorted(found.items(), key=lambda pair: (-pair[1], len(pair[0]), sorted(pair[0])))


@st.composite
def basket_lists(draw):
    """Small data in which every item occurs. Repeats make ties, and rules that are significant."""
    basket = st.lists(st.booleans(), min_size=len(ITEMS), max_size=len(ITEMS)).map(
        lambda holds: [item for item, held in zip(ITEMS, holds, strict=True) if held]
    )
    kinds = draw(st.lists(st.tuples(basket, st.sampled_from([1, 1, 1, 2, 3, 9])), max_size=8))
    baskets = [basket for basket, times in kinds for _ in range(times)]
    return baskets + [[item] for item in ITEMS if not any(item in b for b in baskets)]


def random_baskets(rng):
    density = rng.choice([0.3, 0.5, 0.7])
    kinds = [[item for item in ITEMS if rng.random() < density] for _ in range(rng.randint(3, 9))]
    baskets = [basket for basket in kinds for _ in range(rng.choice([1, 1, 1, 2, 3, 9]))]
    return baskets + [[item] for item in ITEMS if not any(item in b for b in baskets)]


def random_options(rng, items=ITEMS[:-1], chance=0.14):
    """Options that do not clash. Only the last item is ever excluded, and no other names it."""
    fractions = ["0", "1/4", "1/3", "1/2", "2/3", "3/4", "1"]
    possible = {
        "lift": rng.choice(["1", "5/4", "3/2", "2"]),
        "min": {rng.choice(RATIONAL): rng.choice(fractions)},
        "min_size": rng.randint(2, 3),
        "max_size": rng.randint(3, 5),
        "max_lhs": rng.randint(1, 3),
        "max_rhs": rng.randint(1, 2),
        "contains": rng.sample(items, rng.randint(1, 2)),
        "lhs": rng.sample(items, rng.randint(1, 3)),
        "rhs": rng.sample(items, rng.randint(1, 4)),
        "exclude": [ITEMS[-1]],
        "non_redundant": True,
        "significant": rng.choice(["1/20", "1"]),
        "best": rng.randint(1, 3),
        "top": rng.randint(3, 40),
    }
    options = {name: value for name, value in possible.items() if rng.random() < chance}
    options |= rng.choice([{}, {}, {}, {"closed": True}, {"maximal": True}])
    options |= {"support": rng.randint(1, 3), "confidence": rng.choice(fractions)}
    if rng.random() < chance and not {"top", "maximal"} & options.keys():
        options["support"] = {2: rng.randint(1, 4), 3: rng.randint(1, 4)}
    return options


def by_chance(baskets, left, right):
    """E, for baskets of several sizes, with no band whose baskets are all alike."""
    bands, total = {}, 0
    for basket in map(set, baskets):
        size = len(basket)
        band = size if size <= 8 else 8 + math.ceil(math.log(size / 8, 1.3))
        bands.setdefault(band, []).append(basket)
    for own in bands.values():
        shares = {i: sum(i in basket for basket in own) / len(own) for i in set().union(*own)}
        variety = max(sum(share * (1 - share) for share in shares.values()), 1)
        u, v = (sum(1 - shares.get(item, 0) for item in side) for side in (left, right))
        room = 1 - u * v / variety if len(left | right) == 2 else math.exp(-u * v / variety)
        a, c = (sum(side <= basket for basket in own) for side in (left, right))
        if max(map(len, own)) >= len(left | right):
            total += max(room * a * c / len(own), a + c - len(own))
    return total
