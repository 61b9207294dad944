"""The type of a NumPy array, and the limits that its 32-bit cells set."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]

# Counts, ids and positions are held as int32.
INT32_MAX = 2**31 - 1
# Stands for "no limit" on a number of sets, since no result can hold so many.
UNLIMITED = INT32_MAX + 1
