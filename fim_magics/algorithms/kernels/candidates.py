"""Apriori's candidates: join the sets that differ in their last item, then prune by subsets."""

from typing import Any

import numpy as np

from fim_magics.algorithms.kernels.ranking import Ranking
from fim_magics.algorithms.kernels.set_index import SetIndex, build_index, row_of
from fim_magics.algorithms.task import related
from fim_magics.arrays import Array
from fim_magics.compiler.intrinsics import atomic_load, unsigned
from fim_magics.compiler.kernels import inline, kernel, kernel_of
from fim_magics.data.sets import Sets, offsets_of
from fim_magics.runtime.run import Run

# A verdict on a joined set is one of these, or the position whose removal leaves a rare subset.
KEPT, RELATED = -1, -2
_WHAT = "the candidates"


class Join:
    """The next level from `level`: a matrix of two or more ranks a row, rising, in row order."""

    def __init__(self, level: Array, ranking: Ranking, run: Run) -> None:
        self._level, self._ranking, self._run = level, ranking, run
        partners = np.empty(len(level), np.int64)
        run.call(_count_partners, level, partners)
        self._starts = offsets_of(partners)
        self.n_joined = int(self._starts[-1])

    def verdicts(self, ancestors: Array | None) -> Array:
        level, run = self._level, self._run
        verdicts = run.empty(self.n_joined, np.int8, _WHAT)
        if self.n_joined:
            index = build_index(Sets.of_rows(level), self._ranking.n, run)

            def judge(start: int, end: int) -> None:
                start, end = np.searchsorted(self._starts, [start, end])
                n_first, prefix = self._ranking.n_first, np.empty(level.shape[1], np.int32)
                _judge(
                    level, self._starts, start, end, index, n_first, ancestors, prefix, verdicts,
                    run.stop,
                )  # fmt: skip

            run.map_ranges(judge, self.n_joined)
        return verdicts

    def rows(self, wanted: Array) -> tuple[Array, Array]:
        """The joined sets where the mask is true, in order; and the row that each one extends."""
        shape = (int(np.count_nonzero(wanted)), self._level.shape[1] + 1)
        self._run.require(shape[0] * (4 * shape[1] + 32), _WHAT)
        joined, parents = self._run.empty(shape, np.int32, _WHAT), np.empty(shape[0], np.int32)
        self._run.call(_join, self._level, self._starts, wanted, joined, parents)
        return joined, parents


@inline
def rare_subset(index: SetIndex, key: int, prefix: Array, size: int, has_anchor: bool) -> Any:
    """A position in the first `size` items of a set whose removal leaves a set not in the index.

    KEPT if there is none. `has_anchor` says whether the set keeps an anchor without its first item:
    a subset with none was never counted, so it says nothing.
    """
    for position in range(size - 1, -1 if has_anchor else 0, -1):
        if row_of(index, key ^ index.item_keys[unsigned(prefix[position])]) < 0:
            return position
    return KEPT


def unrelated(pairs: Array, ancestors: Array | None) -> Array:
    """A mask of the pairs in which neither item is the other's ancestor."""
    if ancestors is None:
        return np.ones(len(pairs), bool)
    firsts, seconds = pairs[:, :1], pairs[:, 1:]
    kin = (ancestors[pairs[:, 0]] == seconds) | (ancestors[pairs[:, 1]] == firsts)
    return np.asarray(~kin.any(axis=1))


@kernel
def _count_partners(level: Array, partners: Array) -> None:
    """How many later rows have each row's prefix."""
    run_length = 0
    for row in range(len(level) - 1, -1, -1):
        partners[row] = run_length
        run_length += 1
        for position in range(level.shape[1] - 1):
            if level[row - 1, position] != level[row, position]:
                run_length = 0


@kernel_of(lambda level, starts, *_: 4 * level.shape[1] * starts[-1])
def _judge(
    level: Array,
    starts: Array,
    first_row: int,
    end_row: int,
    index: SetIndex,
    n_first: int,
    ancestors: Any,
    prefix: Array,
    verdicts: Array,
    stop: Array,
) -> None:
    last = level.shape[1] - 1
    for row in range(first_row, end_row):
        if atomic_load(stop):
            return
        for position in range(last):
            prefix[position] = level[row, position]
        for at in range(starts[row], starts[row + 1]):
            item = level[unsigned(row + 1 + at - starts[row]), last]
            key = index.keys[row] ^ index.item_keys[unsigned(item)]
            verdict = rare_subset(index, key, prefix, last, level[row, 1] < n_first)
            verdicts[unsigned(at)] = (
                RELATED if related(ancestors, level[row, last], item) else verdict
            )


@kernel
def _join(level: Array, starts: Array, wanted: Array, joined: Array, parents: Array) -> None:
    size, n = level.shape[1], 0
    for row in range(len(level)):
        for at in range(starts[row], starts[row + 1]):
            if wanted[unsigned(at)]:
                for position in range(size):
                    joined[unsigned(n), position] = level[row, position]
                joined[unsigned(n), size] = level[unsigned(row + 1 + at - starts[row]), size - 1]
                parents[unsigned(n)] = row
                n += 1
