"""Baskets of like size: each size up to 8 is a band, and from there each band is 30% wider."""

import numpy as np

from fim_magics.arrays import Array
from fim_magics.compiler.intrinsics import unsigned
from fim_magics.compiler.kernels import kernel
from fim_magics.data.sets import Sets, summed

# The largest size in each band. Saved results have a column for each, so these must not move.
_LARGEST = np.append(np.arange(8), 8 * 1.3 ** np.arange(80)).astype(np.int64)


def band_of(sizes: Array) -> Array:
    """Each size's band.

    >>> band_of(np.array([0, 8, 9, 10, 11, 200])).tolist()
    [0, 8, 9, 9, 10, 21]
    """
    return np.searchsorted(_LARGEST, sizes)


def items_by_band(
    baskets: Sets, n_items: int, so_far: Array | None = None, bands: Array | None = None
) -> Array:
    """How many baskets hold each item, with a column for each band up to the largest basket's.

    They are added to any counts `so_far`, in place if those have the rows and columns. `bands`
    may group the baskets in another way.
    """
    bands = band_of(baskets.sizes()) if bands is None else np.require(bands, np.int64, ["C", "W"])
    shape = n_items, int(bands.max(initial=0)) + 1
    counts = np.zeros(shape, np.int32) if so_far is None else so_far
    if np.less(counts.shape, shape).any():
        counts = summed([counts, np.zeros(shape, np.int32)])
    _count(baskets, bands, counts)
    return counts


@kernel
def _count(baskets: Sets, bands: Array, counts: Array) -> None:
    for row in range(len(bands)):
        band = unsigned(bands[row])
        for at in range(baskets.offsets[row], baskets.offsets[row + 1]):
            counts[unsigned(baskets.items[unsigned(at)]), band] += 1
