"""What the questions share: the columns that they need, and the items that take part."""

import numpy as np

from fim_magics.arrays import Array
from fim_magics.data.baskets import Baskets
from fim_magics.data.labels import Labels
from fim_magics.errors import MiningError
from fim_magics.reading.arrow_text import encoded, numbers, whole

FORTNIGHT = 14
NO_DAY = np.iinfo(np.int64).min


def require(baskets: Baskets, purpose: str, *roles: str) -> None:
    if lacking := [role for role in roles if baskets.attribute(role) is None]:
        flags = " and ".join(f"--{role} COLUMN" for role in lacking)
        raise MiningError(f"{purpose} needs each basket's {' and '.join(lacking)}. Give {flags}.")


def customer_numbers(baskets: Baskets) -> Array:
    """-1 for a basket with no customer."""
    return encoded(whole(baskets.attribute("customer")))[0].astype(np.int64)


def day_numbers(baskets: Baskets) -> Array:
    """`NO_DAY` for a basket with no date."""
    return numbers(whole(baskets.attribute("date"))).astype("datetime64[D]").astype(np.int64)


def real_items(labels: Labels) -> Array:
    """A mask that leaves out each `not X`."""
    return ~np.isin(np.arange(len(labels)), [*labels.absences])


def are_related(labels: Labels, firsts: Array, seconds: Array) -> Array:
    """For each two items, whether one is an ancestor of the other."""
    if (ancestors := labels.ancestors) is None:
        return np.zeros(len(firsts), bool)
    is_above = (ancestors[firsts] == seconds[:, None]) | (ancestors[seconds] == firsts[:, None])
    return np.asarray(is_above.any(axis=1))


def label_places(labels: Labels, ids: Array) -> Array:
    """Numbers that order these ids by label, so that ties fall alike however the data was read."""
    distinct, places = np.unique(ids, return_inverse=True)
    return np.asarray(np.argsort(labels.order(distinct))[places])
