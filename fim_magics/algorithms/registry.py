"""The algorithms by name, and the one that `auto` stands for."""

from collections.abc import Callable

from fim_magics.algorithms import apriori, eclat, fpgrowth, pcy, son, toivonen
from fim_magics.algorithms import sample as sampling
from fim_magics.algorithms.scanner import Scanner
from fim_magics.algorithms.task import Task
from fim_magics.data.patterns import Patterns

ALGORITHMS: dict[str, Callable[[Scanner, Task], Patterns]] = {
    "apriori": apriori.mine,
    "pcy": pcy.mine,
    "multistage": pcy.multistage,
    "multihash": pcy.multihash,
    "fpgrowth": fpgrowth.mine,
    "eclat": eclat.mine,
    "son": son.mine,
    "toivonen": toivonen.mine,
    "sample": sampling.mine,
}
DEPTH_FIRST = ("fpgrowth", "eclat")

_LONG_COLUMN = 15_000
_DENSE = 0.05


def fastest(scanner: Scanner, task: Task) -> str:
    """The fastest exact algorithm for this data and memory."""
    n_baskets, n_entries = scanner.source.estimate()
    if scanner.streamed:
        n_chunks = max(1, (8 * n_baskets + 4 * n_entries) / son.chunk_bytes(scanner.run))
        return "son" if task.support.count(n_baskets) / n_chunks >= son.SOUND_LOCAL_COUNT else "pcy"
    if n_baskets < _LONG_COLUMN:
        return "eclat"
    if not scanner.counted:
        scanner.count_items()
    frequent = scanner.item_counts[scanner.item_counts >= task.support.count(n_baskets)]
    # Bitsets grow with the baskets, whereas a tree of dense baskets nearly stops growing.
    dense = len(frequent) and frequent.mean() >= max(_LONG_COLUMN, _DENSE * n_baskets)
    return "fpgrowth" if dense else "eclat"
