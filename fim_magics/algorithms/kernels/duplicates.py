"""Merge the baskets that hold the same frequent items. Dense data has many such."""

from typing import NamedTuple

import numpy as np

from fim_magics.algorithms.kernels.ranking import Ranking
from fim_magics.arrays import Array
from fim_magics.compiler.intrinsics import MIXER, unsigned, wrapped
from fim_magics.compiler.kernels import kernel
from fim_magics.data.sets import Sets, taken
from fim_magics.runtime.run import Run

_FEWEST_BASKETS, _MOST_ITEMS = 1 << 12, 255
_WHAT = "the distinct baskets"


class Merged(NamedTuple):
    """Baskets, and how many each stands for. There are no `weights` if merging cannot pay."""

    baskets: Sets
    weights: Array | None = None


def merged(baskets: Sets, ranking: Ranking, run: Run) -> Merged:
    """Each thread merges its own share, so a basket may still come once from each."""
    if baskets.n < _FEWEST_BASKETS or ranking.n > _MOST_ITEMS or 64 * baskets.n > run.free // 2:
        return Merged(baskets)
    n_words = ranking.n // 64 + 1
    bits = np.zeros((n_words, len(ranking.ranks)), np.int64)
    ranks = np.arange(ranking.n)
    bits[ranks >> 6, ranking.ids] = 1 << (ranks & 63)

    def merge(share: int) -> tuple[Array, Array]:
        start, end = baskets.n * share // run.jobs, baskets.n * (share + 1) // run.jobs
        masks = run.empty((end - start + 1, n_words), np.int64, _WHAT)
        table = run.zeros(2 << (end - start).bit_length(), np.int32, _WHAT)
        rows, weights = (run.zeros(end - start, np.int64, _WHAT) for _ in range(2))
        n = _merge_equal(baskets, start, bits, masks, table, rows, weights)
        return rows[:n], weights[:n]

    rows, weights = map(np.concatenate, zip(*run.map(merge, range(run.jobs)), strict=True))
    pays = 5 * len(rows) < 4 * baskets.n
    return Merged(taken(baskets, rows, run), weights) if pays else Merged(baskets)


@kernel
def _merge_equal(
    baskets: Sets, start: int, bits: Array, masks: Array, table: Array, rows: Array, weights: Array
) -> int:
    """A basket becomes a mask with a bit for each frequent item. `table` hashes those masks."""
    n = 0
    for row in range(start, start + len(rows)):
        key = 0
        for word in range(len(bits)):
            mask = 0
            for at in range(baskets.offsets[row], baskets.offsets[row + 1]):
                mask |= bits[word, unsigned(baskets.items[unsigned(at)])]
            masks[n, word], key = mask, wrapped((key ^ mask ^ mask >> 31) * MIXER)
        slot = key >> 32 & (len(table) - 1)
        while table[unsigned(slot)] != 0:
            unlike = 0
            for word in range(len(bits)):
                unlike |= masks[n, word] ^ masks[unsigned(table[unsigned(slot)] - 1), word]
            if unlike == 0:
                break
            slot = (slot + 1) & (len(table) - 1)
        if table[unsigned(slot)] == 0:
            table[unsigned(slot)], rows[n] = n + 1, row
            n += 1
        weights[unsigned(table[unsigned(slot)] - 1)] += 1
    return n
