"""Thresholds as exact numbers, so that every comparison is decided from counts."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from numbers import Integral, Real

from fim_magics.errors import MiningError, brief

_NUMBER = re.compile(
    r"[+-]?(\d{1,40}\.?\d{0,40}|\.\d{1,40})(e[+-]?\d{1,2}|e-[12]\d\d)?|\d{1,20}/[1-9]\d{0,19}"
)


@dataclass(frozen=True, order=True)
class Ratio:
    """An inclusive bound on a quotient of counts. `text` is how it was written."""

    bound: Fraction
    text: str = field(compare=False)

    @classmethod
    def parse(cls, value: object, name: str, *, is_ceiling: bool = False) -> "Ratio":
        """Read `0.6`, `60%`, `2/3` or a Python number."""
        if isinstance(value, Ratio):
            return value
        if isinstance(value, str | Integral | Fraction | Decimal) and not isinstance(value, bool):
            text = str(value).strip()
            digits = text.removesuffix("%").strip().lower()
            if text.endswith("%") or digits.startswith("0,"):
                digits = digits.replace(",", ".")  # here a comma cannot group thousands
            if _NUMBER.fullmatch(digits):
                return cls(Fraction(digits) / (100 if text.endswith("%") else 1), text)
        elif isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value):
            # A quotient that rounds to the float passes it, so the bound is half a step beyond.
            number, outward = float(str(value)), math.inf if is_ceiling else -math.inf
            beyond = Fraction(math.nextafter(number, outward)) if number else Fraction(0)
            return cls((Fraction(number) + beyond) / 2, repr(number))
        raise MiningError(f"{name} takes a number such as 0.5 or 50%, not {brief(value)}.")

    @classmethod
    def parse_share(cls, value: object, name: str) -> "Ratio":
        """As `parse`, for a value that lies between 0 and 1."""
        ratio = cls.parse(value, name)
        if not 0 <= ratio.bound <= 1:
            raise MiningError(
                f"{name} must lie between 0 and 1 (100%), not {ratio}. Write it as 0.6 or 60%."
            )
        return ratio

    def least_count(self, total: int) -> int:
        """The smallest count that passes, out of `total`."""
        return math.ceil(self.bound * total)

    def small_terms(self, largest_total: int) -> tuple[int, int]:
        """(p, q) such that `count * q >= p * total` decides alike, up to the given total."""
        near = self.bound.limit_denominator(max(largest_total, 1))
        p, q = near.numerator, near.denominator
        if near >= self.bound:
            return p, q
        # Step to the next fraction of the Farey sequence.
        step = -pow(p, -1, q) % q
        next_q = step + (max(largest_total, 1) - step) // q * q
        return (1 + p * next_q) // q, next_q

    def __neg__(self) -> "Ratio":
        return Ratio(-self.bound, repr(-float(self)))

    def __float__(self) -> float:
        return float(Fraction(self.text)) if _NUMBER.fullmatch(self.text) else float(self.bound)

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Amount:
    """A number of baskets: a count, or a share of them all."""

    value: int | Ratio

    @classmethod
    def parse(cls, value: object, name: str) -> "Amount":
        """Read `3` or `1,000` as a count, and `0.03`, `1.0` or `3%` as a share."""
        if isinstance(value, Amount):
            return value
        if isinstance(value, str) and re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+", value.strip()):
            value = value.replace(",", "")
        ratio = Ratio.parse(value, name)
        if ratio.text.isdecimal() and ratio.bound >= 1:
            return cls(int(ratio.bound))
        if 0 < ratio.bound <= 1:
            return cls(ratio)
        raise MiningError(
            f"{name} cannot be {ratio}. Give a whole number of baskets (3), or a share above 0 "
            "and up to 100% (0.03 or 3%)."
        )

    def count(self, n_baskets: int) -> int:
        """The number of baskets meant; at least 1."""
        if isinstance(self.value, int):
            return self.value
        return max(1, self.value.least_count(n_baskets))

    def __str__(self) -> str:
        return str(self.value)


@dataclass(frozen=True)
class Support:
    """The least support of an itemset: one amount, or one for each size."""

    steps: tuple[tuple[int, Amount], ...]

    @classmethod
    def parse(cls, value: object, name: str = "--support") -> "Support":
        """Read an amount, `2:1%,3:0.5%` or a dict from size to amount."""
        if isinstance(value, Support):
            return value
        if isinstance(value, str) and ":" in value:
            steps = re.split(r"[,;]\s*(?=\d+\s*:)", value)
            pairs = [(size, amount) for size, _, amount in (s.partition(":") for s in steps)]
        elif isinstance(value, Mapping):
            pairs = [(str(size), amount) for size, amount in value.items()]
        else:
            return cls(((1, Amount.parse(value, name)),))
        by_size = {
            int(size): Amount.parse(amount, name)
            for size, amount in pairs
            if re.fullmatch(r"[1-9]\d{0,8}", size.strip())
        }
        if not pairs or len(by_size) < len(pairs):
            raise MiningError(
                f"{name} by size names each size once, as in 2:1%,3:0.5%, not {brief(value)}."
            )
        return cls(tuple(sorted(by_size.items())))

    @property
    def by_size(self) -> bool:
        return len(self.steps) > 1

    def min_count(self, n_baskets: int) -> int:
        """The lowest count that any size needs."""
        return min(amount.count(n_baskets) for _, amount in self.steps)

    def count_for(self, size: int, n_baskets: int) -> int:
        """The count a size needs: that of the nearest smaller size named, or else the first."""
        named = [amount for start, amount in self.steps if start <= size]
        return (named[-1] if named else self.steps[0][1]).count(n_baskets)

    def __str__(self) -> str:
        if self.by_size:
            return ",".join(f"{size}:{amount}" for size, amount in self.steps)
        return str(self.steps[0][1])
