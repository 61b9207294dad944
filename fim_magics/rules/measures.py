"""Every measure, as one quotient over a rule's 2×2 table."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fim_magics.arrays import Array
from fim_magics.errors import MiningError, brief, did_you_mean
from fim_magics.options.thresholds import Ratio
from fim_magics.rules.fisher import log_fisher_p


@dataclass(frozen=True)
class Contingency:
    """Of `n` baskets, `a` hold the antecedent, `c` the consequent, and `both` the two.

    `extra` has the rows that a measure `needs` beyond those.
    """

    both: Array
    a: Array
    c: Array
    n: Any
    extra: Array

    @property
    def excess(self) -> Any:
        """n times the baskets beyond those that independence would give."""
        return self.n * self.both - self.a * self.c

    @property
    def agreeing(self) -> Any:
        return self.both * (self.n - self.a - self.c + self.both)

    @property
    def disagreeing(self) -> Any:
        return (self.a - self.both) * (self.c - self.both)

    @property
    def spread(self) -> Any:
        return (self.a * (self.n - self.a)) * (self.c * (self.n - self.c))

    def converted(self, convert: Callable[[Array], Array], n: float) -> "Contingency":
        return Contingency(
            convert(self.both), convert(self.a), convert(self.c), n, convert(self.extra)
        )

    def as_floats(self) -> "Contingency":
        return self.converted(lambda counts: counts.astype(float), float(self.n))


@dataclass(frozen=True)
class Measure:
    """A quotient of two `terms`. x/0 is infinite, and 0/0 is `undefined`."""

    name: str
    formula: str
    help: str
    terms: Callable[[Contingency], tuple[Any, Any]]
    kind: str = "number"
    undefined: float = 0.0
    # Whether both terms are whole numbers, so that a threshold can be decided exactly.
    rational: bool = True
    needs: str = ""

    def values(self, counts: Contingency) -> Array:
        """The measure of each rule, from counts held as floats."""
        with np.errstate(all="ignore"):
            values: Array = np.divide(*self.terms(counts))
        values[np.isnan(values)] = self.undefined
        return values

    def reaches(self, counts: Contingency, floor: Ratio) -> Array:
        """Which rules reach the floor. Floats decide, but for those too close to call."""
        values, bound = self.values(counts), float(floor)
        if not self.rational:
            return values >= bound
        margin = 1e-6 * max(1.0, abs(bound))
        passed = values >= bound - margin
        close = np.flatnonzero(passed & (values <= bound + margin))
        if len(close):
            passed[close] = self._reaches_exactly(
                counts.converted(lambda column: column[..., close], counts.n), floor
            )
        return passed

    def negated(self) -> "Measure":
        """The measure with its sign changed, whose floor is a ceiling on this one."""

        def terms(counts: Contingency) -> tuple[Any, Any]:
            top, bottom = self.terms(counts)
            return -top, bottom

        return replace(self, terms=terms, undefined=-self.undefined)

    def _reaches_exactly(self, counts: Contingency, floor: Ratio) -> Array:
        largest = 2 * int(max(np.abs(term).max() for term in self.terms(counts))) + 2
        p, q = floor.small_terms(largest)
        fits = max(largest * max(abs(p), q), counts.n**2) < 2**62
        top, bottom = self.terms(
            counts.converted(
                lambda column: column.astype(np.int64).astype(np.int64 if fits else object),
                int(counts.n),
            )
        )
        return np.where(bottom == 0, self.undefined >= floor.bound, top * q >= p * bottom)


def _information(cell: Any, row: Any, column: Any, n: float) -> Any:
    return np.where(cell > 0, cell * np.log(n * cell / (row * column)), 0)


def _j_measure(t: Contingency) -> Any:
    return _information(t.both, t.a, t.c, t.n) + _information(t.a - t.both, t.a, t.n - t.c, t.n)


def _mutual_information(t: Contingency) -> tuple[Any, Any]:
    def shared(t: Contingency) -> Any:
        return _j_measure(t) + _j_measure(replace(t, both=t.c - t.both, a=t.n - t.a))

    t = replace(t, a=np.minimum(t.a, t.c), c=np.maximum(t.a, t.c))  # so a mirror rounds alike
    entropies = [shared(replace(t, both=side, a=side, c=side)) for side in (t.a, t.c)]
    return np.clip(shared(t), 0, np.minimum(*entropies)), np.minimum(*entropies)


_TABLE = (
    Measure("count", "both", "Baskets that hold the whole pattern.",
            lambda t: (t.both, 1), "count"),
    Measure("antecedent count", "a", "Baskets that hold the antecedent.",
            lambda t: (t.a, 1), "count"),
    Measure("consequent count", "c", "Baskets that hold the consequent.",
            lambda t: (t.c, 1), "count"),
    Measure("size", "items in A ∪ C", "Items in the whole pattern.",
            lambda t: (t.extra[0], 1), "count", needs="size"),
    Measure("support", "P(A∪C)", "Share of baskets that hold the whole pattern.",
            lambda t: (t.both, t.n), "share"),
    Measure("antecedent support", "P(A)", "Share of baskets that hold the antecedent.",
            lambda t: (t.a, t.n), "share"),
    Measure("consequent support", "P(C)", "Share of baskets that hold the consequent.",
            lambda t: (t.c, t.n), "share"),
    Measure("confidence", "P(A∪C) / P(A)", "How often the consequent comes with the antecedent.",
            lambda t: (t.both, t.a), "share"),
    Measure("lift", "confidence / P(C)", "Times more often than by chance; 1 is independence.",
            lambda t: (t.both * t.n, t.a * t.c)),
    Measure("leverage", "P(A∪C) − P(A) P(C)", "Support beyond what chance would give.",
            lambda t: (t.excess, t.n * t.n)),
    Measure("conviction", "(1 − P(C)) / (1 − confidence)",
            "Times more often the rule would fail by chance; infinite if it never fails.",
            lambda t: (t.a * (t.n - t.c), t.n * (t.a - t.both)), undefined=np.inf),
    Measure("zhangs_metric", "leverage / max(P(A∪C) (1 − P(A)), P(A) (P(C) − P(A∪C)))",
            "From −1, the sides avoid each other, to 1, the consequent needs the antecedent.",
            lambda t: (t.excess, np.maximum(t.both * (t.n - t.a), t.a * (t.c - t.both)))),
    Measure("jaccard", "both / (a + c − both)", "Of the baskets with either side, those with both.",
            lambda t: (t.both, t.a + t.c - t.both)),
    Measure("certainty", "(confidence − P(C)) / (1 − P(C))",
            "How much of the doubt about the consequent the antecedent removes.",
            lambda t: (t.excess, t.a * (t.n - t.c))),
    Measure("kulczynski", "(both/a + both/c) / 2", "The mean confidence of the two directions.",
            lambda t: (t.both * (t.a + t.c), 2 * t.a * t.c)),
    Measure("interest", "|confidence − P(C)|",
            "How far the antecedent moves the chance of the consequent, up or down.",
            lambda t: (abs(t.excess), t.a * t.n)),
    Measure("coverage", "P(A)", "Share of baskets that the rule applies to.",
            lambda t: (t.a, t.n), "share"),
    Measure("added_value", "confidence − P(C)",
            "How far the antecedent raises the chance of the consequent.",
            lambda t: (t.excess, t.a * t.n)),
    Measure("cosine", "both / √(a c)", "The geometric mean confidence of the two directions.",
            lambda t: (t.both, np.sqrt(t.a * t.c)), rational=False),
    Measure("all_confidence", "both / max(a, c)", "The confidence of the weaker direction.",
            lambda t: (t.both, np.maximum(t.a, t.c)), "share"),
    Measure("max_confidence", "both / min(a, c)", "The confidence of the stronger direction.",
            lambda t: (t.both, np.minimum(t.a, t.c)), "share"),
    Measure("imbalance_ratio", "|a − c| / (a + c − both)",
            "From 0, the sides are equally common, towards 1, one is far rarer.",
            lambda t: (abs(t.a - t.c), t.a + t.c - t.both)),
    Measure("odds_ratio", "both × neither / ((a − both) (c − both))",
            "The odds of the consequent with the antecedent, over its odds without.",
            lambda t: (t.agreeing, t.disagreeing), undefined=1.0),
    Measure("relative_risk", "confidence / P(C | not A)",
            "The chance of the consequent with the antecedent, over its chance without.",
            lambda t: (t.both * (t.n - t.a), t.a * (t.c - t.both)), undefined=1.0),
    Measure("phi", "leverage / √(P(A) P(C) (1 − P(A)) (1 − P(C)))",
            "The correlation of the two sides, from −1 to 1.",
            lambda t: (t.excess, np.sqrt(t.spread)), rational=False),
    Measure("kappa", "2 leverage / (P(A) + P(C) − 2 P(A) P(C))",
            "Cohen's agreement of the two sides beyond chance.",
            lambda t: (2 * t.excess, t.a * (t.n - t.c) + t.c * (t.n - t.a))),
    Measure("yules_q", "(odds ratio − 1) / (odds ratio + 1)",
            "The odds ratio on a scale from −1 to 1.",
            lambda t: (t.excess, t.agreeing + t.disagreeing)),
    Measure("gini", "2 leverage² / (P(A) (1 − P(A)))",
            "How much the antecedent lowers the Gini impurity of the consequent.",
            lambda t: (2 * t.excess**2, t.n * t.n * t.a * (t.n - t.a))),
    Measure("j_measure", "P(A) × KL(P(C | A) ‖ P(C))",
            "What the antecedent's presence says about the consequent, in nats.",
            lambda t: (np.maximum(_j_measure(t), 0), t.n), rational=False),
    Measure("mutual_information", "I(A; C) / min(H(A), H(C))",
            "The information that the sides share, from 0 to 1.",
            _mutual_information, rational=False),
    Measure("laplace", "(both + 1) / (a + 2)", "Confidence, pulled towards 50% when a is small.",
            lambda t: (t.both + 1, t.a + 2), "share"),
    Measure("improvement", "confidence − the best confidence of a simpler rule",
            "What the rule gains over any with a smaller antecedent; 0 or less is redundant.",
            lambda t: (t.both * t.extra[1] - t.extra[0] * t.a, t.a * t.extra[1]), needs="simpler"),
    Measure("extra_baskets", "leverage × N", "Baskets beyond those that chance would give.",
            lambda t: (t.excess, t.n)),
    Measure("chi_squared", "N × phi²", "Pearson's test of independence; above 3.84 is p < 0.05.",
            lambda t: (t.n * t.excess**2, t.spread)),
    Measure("fisher_p", "P(both or more | independence)",
            "Fisher's one-sided test, not corrected for the number of rules.",
            lambda t: (np.exp(log_fisher_p(t.both, t.a, t.c, t.n)), 1), rational=False),
    Measure("customers", "distinct customers", "Customers with a basket that holds the pattern.",
            lambda t: (t.extra[0], 1), "count", needs="customers"),
    Measure("adjusted_lift", "both / E",
            "Times more often than by chance, among baskets of like size.",
            lambda t: (t.extra[1], 1), rational=False, needs="sizes"),
    Measure("evidence", "Σ O ln(O / X) over the table, where X has E for both",
            "How surely the count is above what chance gives among baskets of like size.",
            lambda t: (t.extra[2], 1), rational=False, needs="any sizes"),
    Measure("extra_revenue", "(both − E) × the consequent's median line values",
            "Past sales of the consequent above chance. It is no forecast.",
            lambda t: ((t.both - t.extra[0]) * t.extra[1], 1), "money", rational=False,
            needs="values"),
    Measure("within_lift", "Σ both / Σ (a c / N), over the segments",
            "The lift that mixing the segments does not explain.",
            lambda t: (t.both, t.extra[0]), rational=False, needs="segments"),
    Measure("segment_q", "q-value of Woolf's test, on the odds ratios beyond chance",
            "Under 0.05, the tie between the sides differs between the segments.",
            lambda t: (t.extra[0], 1), rational=False, needs="all rules"),
)  # fmt: skip

MEASURES = {measure.name: measure for measure in _TABLE}
LEAST_FIRST = ("fisher_p", "segment_q")
DEFAULT_RULE_MEASURES = (
    "antecedent support", "consequent support", "support", "confidence", "lift", "leverage",
    "conviction", "zhangs_metric", "jaccard", "certainty", "kulczynski", "interest", "count",
)  # fmt: skip


def _spelling(name: object) -> str:
    return re.sub(r"[-_ '’]", "", str(name)).lower()


_SPELLINGS = {_spelling(name): name for name in MEASURES} | {
    "chi2": "chi_squared",
    "fisher": "fisher_p",
    "imbalance": "imbalance_ratio",
    "zhang": "zhangs_metric",
}


def measure_named(name: object) -> Measure:
    """The measure of this name, whatever its case, spaces and underscores."""
    if _spelling(name) not in _SPELLINGS:
        advice = did_you_mean(str(name), MEASURES) or f" The measures are {', '.join(MEASURES)}."
        raise MiningError(f"There is no measure {brief(name)}.{advice}")
    return MEASURES[_SPELLINGS[_spelling(name)]]
