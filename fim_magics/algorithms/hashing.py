"""The hash functions of PCY's tables: the user's, a textbook's, or scrambled ones."""

from collections.abc import Callable
from itertools import combinations
from numbers import Integral
from typing import Any

import numpy as np

from fim_magics.algorithms.kernels.buckets import LARGEST_HASHED, Hashes
from fim_magics.algorithms.scanner import Scanner
from fim_magics.algorithms.sizing import n_buckets_for
from fim_magics.algorithms.task import FEW_ITEMS, Task
from fim_magics.data.sets import Sets
from fim_magics.errors import MiningError, brief
from fim_magics.options.declarations import Options
from fim_magics.options.parsers import several

_MOST_CUSTOM_ITEMS = 2000
# For few items, which are numbered from 1 in label order: a function for each table.
_BY_HAND: dict[str, Callable[[int, int], int]] = {
    "10 × i + j": lambda i, j: 10 * i + j,
    "i × j + i + j": lambda i, j: i * j + i + j,
}


def hash_functions(
    chunk: Sets, scanner: Scanner, task: Task, n_functions: int, n_at_once: int
) -> Hashes:
    """`chunk` is the first of the baskets. One `--buckets` serves every table."""
    if task.options.buckets:
        given: Any = several(task.options.buckets, "--buckets")
    else:
        sizes = chunk.sizes()
        given = [n_buckets_for(sizes[sizes <= LARGEST_HASHED], chunk.n, scanner, task, n_at_once)]
    hashes, labels = Hashes.of([*given, *given][:n_functions]), scanner.source.labels
    own = _own_functions(task.options)[:n_functions]
    if own and len(labels) > _MOST_CUSTOM_ITEMS:
        raise MiningError(
            f"--hash is called for every pair, so it takes up to {_MOST_CUSTOM_ITEMS:,} items, "
            f"not {len(labels):,}. Remove it to use the built-in hash."
        )
    n_listed = n_functions if len(labels) <= FEW_ITEMS and not scanner.streamed else len(own)
    if not n_listed:
        return hashes
    listed = np.zeros((n_listed, len(labels), len(labels)), np.int32)
    numbered = enumerate(labels.order(np.arange(len(labels))).tolist(), 1)
    for (i, first), (j, second) in combinations(numbered, 2):
        values = [_value(f, labels.objects[first], labels.objects[second]) for f in own]
        values += [function(i, j) for function in _BY_HAND.values()][len(own) : n_listed]
        for table, value in enumerate(values):
            bucket = value % int(hashes.n_buckets[table])
            listed[table, first, second] = listed[table, second, first] = bucket
    return hashes._replace(listed=listed)


def stated(options: Options, table: int) -> str:
    """The built-in function that a table has for few items; empty if it has the user's."""
    return "" if table < len(_own_functions(options)) else list(_BY_HAND)[table]


def _own_functions(options: Options) -> tuple[Any, ...]:
    return several(options.hash, "--hash") if options.hash else ()


def _value(function: Callable[[Any, Any], int], first: object, second: object) -> int:
    """Items that are typed as digits are text, and an exercise's function may want numbers."""
    pair = (first, second)
    try:
        return _called(function, *pair)
    except MiningError:
        if not all(isinstance(item, str) and item.isdecimal() for item in pair):
            raise
    return _called(function, *(int(str(item)) for item in pair))


def _called(function: Callable[[Any, Any], int], first: object, second: object) -> int:
    try:
        value = function(first, second)
    except Exception as error:
        raise MiningError(
            f"{_call(first, second)} raised {type(error).__name__}: {error}. Mend the function."
        ) from error
    if not isinstance(value, Integral):
        raise MiningError(
            f"{_call(first, second)} gave {brief(value)}. It must give a whole number."
        )
    return int(value)


def _call(first: object, second: object) -> str:
    return f"--hash({brief(first)}, {brief(second)})"
