"""The baskets that a key would make of a sample's rows, and how other columns behave in them."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np

from fim_magics.arrays import Array
from fim_magics.guess.sample import NEARLY_ALL, Sampled, numbered
from fim_magics.reading.dates import day_of

# With fewer repeats than this, rows may lie together by luck.
_SURE_REPEATS = 4
_ROWS_JUDGED, _CONSTANT = 200, 0.95


def heads_its_rows(key: Sampled, is_whole: bool) -> bool:
    """Whether a key stands once for each basket, with empty cells below it."""
    if not (key.is_unique and key.cells[0] and key.share_filled < 1):
        return False
    n_longer = sum(bool(above) and not cell for above, cell in pairwise(key.cells))
    if n_longer < max(2, len(key.filled) / 10):
        return False
    # A large, shuffled file with missing keys looks the same, but for their order.
    ranks = [(0 if key.kind == "text" else len(cell), cell.casefold()) for cell in key.filled]
    rising = sum(above < below for above, below in pairwise(ranks)) / (len(ranks) - 1)
    return (is_whole and len(key.cells) < _ROWS_JUDGED) or not 0.2 < rising < 0.8


class Grouping:
    """`codes` has each row's basket, or -1."""

    def __init__(self, key: Sequence[Sampled], is_whole: bool = False) -> None:
        self.key, codes = key, key[0].codes
        self.is_headed = heads_its_rows(key[0], is_whole)
        if self.is_headed:
            codes = np.maximum.accumulate(codes)  # each new key has the next code
        for column in key[1:]:
            pairs = np.unique(codes * len(column.cells) + column.codes, return_inverse=True)[1]
            codes = np.where(np.minimum(codes, column.codes) < 0, -1, pairs)
        self.codes: Array = codes
        sizes = np.bincount(codes[codes >= 0])
        self.sizes: Array = sizes[sizes > 0]
        self.n_baskets, self.n_rows = len(self.sizes), int(self.sizes.sum())
        self._repeats: dict[Sampled, float | None] = {}

    @property
    def n_later_rows(self) -> int:
        return self.n_rows - self.n_baskets

    @cached_property
    def follows(self) -> Array:
        """For each row but the first, whether it is in the basket of the row above."""
        return np.asarray((self.codes[1:] == self.codes[:-1]) & (self.codes[1:] >= 0))

    @property
    def n_returns(self) -> int:
        """How often a key comes back after others."""
        return self.n_later_rows - int(self.follows.sum())

    @cached_property
    def together(self) -> float:
        """From 0 to 1, how far a basket's rows are adjacent beyond chance.

        >>> Grouping([Sampled("aabbccdd")]).together, Grouping([Sampled("abcdabcd")]).together
        (1.0, 0.0)
        """
        later, adjacent = self.n_later_rows, int(self.follows.sum())
        chance = float(self.sizes @ (self.sizes - 1)) / max(self.n_rows, 1)
        if later <= chance:
            return 0.0
        return max(adjacent - chance, 0) / (later - chance) * min(later / _SURE_REPEATS, 1)

    def repeats(self, column: Sampled) -> float | None:
        """The share of a basket's later rows that repeat a value: 1 for its date, 0 for its items.

        None if no basket has two values to compare.

        >>> Grouping([Sampled(list("111"))]).repeats(Sampled(list("aab")))
        0.5
        """
        if column not in self._repeats:
            known = (self.codes >= 0) & (column.codes >= 0)
            baskets = self.codes[known]
            later = len(baskets) - int(np.count_nonzero(np.bincount(baskets)))
            pairs = np.sort(baskets * len(column.cells) + column.codes[known])
            self._repeats[column] = int((pairs[1:] == pairs[:-1]).sum()) / later if later else None
        return self._repeats[column]

    def is_constant(self, column: Sampled) -> bool:
        return (self.repeats(column) or 0) >= _CONSTANT

    def varies(self, column: Sampled) -> bool:
        return self.repeats(column) is not None and not self.is_constant(column)

    def is_steady(self, column: Sampled) -> bool:
        """Whether a column keeps its value while a basket's rows follow each other."""
        same = (column.codes[1:] == column.codes[:-1])[self.follows]
        return bool(len(same) and same.mean() >= NEARLY_ALL and len(column.values) > 1)

    def spans_days(self, column: Sampled) -> bool:
        """Whether a column of dates differs within many baskets, as a customer's visits do."""
        if column.kind != "date" or not self.varies(column):
            return False
        days = {value: day_of(value) for value in column.values} | {"": ""}
        repeats = self.repeats(Sampled([days[cell] for cell in column.cells]))
        return repeats is not None and repeats < NEARLY_ALL

    def is_numbered_by(self, column: Sampled) -> bool:
        """Whether a column counts the rows of each basket, as a line number does.

        >>> Grouping([Sampled("11222")]).is_numbered_by(Sampled("s1 s2 s1 s2 s3".split()))
        True
        """
        if column.kind not in ("integer", "code", "text") or not numbered(column.cells[0]):
            return False
        lines: dict[int, list[int]] = {}
        for basket, cell in zip(self.codes[:_ROWS_JUDGED].tolist(), column.cells, strict=False):
            lines.setdefault(basket, []).append((numbered(cell) or ("", -1))[1])
        groups = [numbers for numbers in lines.values() if len(numbers) > 1]
        steps = [b - a for numbers in groups for a, b in pairwise(numbers)]
        starts = [numbers[0] for numbers in groups]
        if len(groups) < 2 or max(steps.count(1), steps.count(10)) < NEARLY_ALL * len(steps):
            return False
        return column.is_unique or starts.count(min(starts)) >= NEARLY_ALL * len(starts)


def determines(first: Sampled, second: Sampled) -> bool:
    """Whether a value of one column nearly always comes with the same value of the other.

    >>> determines(Sampled("aabc"), Sampled("xxyy")), determines(Sampled("xxyy"), Sampled("aabc"))
    (True, False)
    """
    known = (first.codes >= 0) & (second.codes >= 0)
    pairs = np.unique(first.codes[known] * len(first.cells) + second.codes[known])
    return len(np.unique(pairs // len(first.cells))) >= NEARLY_ALL * len(pairs) > 0
