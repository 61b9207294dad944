"""The hash functions of PCY's tables: the user's, a textbook's, or scrambled ones."""

import ast
import inspect
import re
import textwrap
from collections.abc import Callable
from contextlib import suppress
from itertools import combinations, starmap
from numbers import Integral
from typing import Any

import numpy as np

from fim_magics.algorithms.kernels.buckets import LARGEST_HASHED, Hashes
from fim_magics.algorithms.scanner import Scanner
from fim_magics.algorithms.sizing import n_buckets_for
from fim_magics.algorithms.task import FEW_ITEMS, Task
from fim_magics.data.labels import Labels
from fim_magics.data.sets import Sets
from fim_magics.errors import MiningError, brief
from fim_magics.options.declarations import Options
from fim_magics.options.parsers import several

_MOST_CUSTOM_ITEMS, _MOST_OWN_BUCKETS = 2000, 1000
# For few items, which are numbered from 1 in label order: a function for each table.
_BY_HAND: dict[str, Callable[[int, int], int]] = {
    "10 × i + j": lambda i, j: 10 * i + j,
    "i × j + i + j": lambda i, j: i * j + i + j,
}


def hash_functions(
    chunk: Sets, scanner: Scanner, task: Task, n_functions: int, n_at_once: int
) -> Hashes:
    """`chunk` is the first of the baskets. One `--buckets` serves every table."""
    labels, own = scanner.source.labels, _own_functions(task.options)[:n_functions]
    if own and len(labels) > _MOST_CUSTOM_ITEMS:
        raise MiningError(
            f"--hash is called for every pair, so it takes up to {_MOST_CUSTOM_ITEMS:,} items, "
            f"not {len(labels):,}. Remove it to use the built-in hash."
        )
    n_listed = n_functions if len(labels) <= FEW_ITEMS and not scanner.streamed else len(own)
    ids = labels.order(np.arange(len(labels) if n_listed else 0))
    items, numbers = labels.take(ids), range(1, len(ids) + 1)
    values = [[_value(f, *pair) for pair in combinations(items, 2)] for f in own]
    by_hand = list(_BY_HAND.values())[len(own) : n_listed]
    values += [list(starmap(f, combinations(numbers, 2))) for f in by_hand]
    if task.options.buckets:
        sizes: Any = [*several(task.options.buckets, "--buckets")] * 2
    else:
        hashed = chunk.sizes()[chunk.sizes() <= LARGEST_HASHED]
        usual = n_buckets_for(hashed, chunk.n, scanner, task, n_at_once)
        sizes = [_own_buckets(*table) or usual for table in zip(own, values, strict=False)]
        sizes += [usual] * 2
    hashes = Hashes.of(sizes[:n_functions])
    if not n_listed:
        return hashes
    listed = np.zeros((n_listed, len(labels), len(labels)), np.int32)
    firsts, seconds = (ids[side] for side in np.triu_indices(len(ids), 1))
    for table, found in enumerate(values):
        buckets = [value % int(hashes.n_buckets[table]) for value in found]
        listed[table, firsts, seconds] = listed[table, seconds, firsts] = buckets
    return hashes._replace(listed=listed)


def _own_buckets(function: Callable[..., int], values: list[int]) -> int:
    """Small values are bucket numbers already. A formula's last `% 11` counts any unused ones."""
    if not values or min(values) < 0 or max(values) >= _MOST_OWN_BUCKETS:
        return 0
    modulus = re.search(r"% (\d{1,3})$", formula_of(function))
    return max(max(values) + 1, int(modulus[1]) if modulus else 0)


def formula_of(function: Callable[..., int]) -> str:
    """A function of one expression, as in `f(i, j) = (i + j) % 11`; empty if it cannot be had."""
    try:
        tree = ast.parse(textwrap.dedent(inspect.getsource(function)).strip().rstrip(","))
    except (OSError, TypeError, SyntaxError):
        return ""
    found = [own for own in ast.walk(tree) if isinstance(own, ast.Lambda | ast.FunctionDef)]
    if len(found) != 1:
        return ""
    (node,), name = found, "h"
    body: Any = node.body
    if isinstance(node, ast.FunctionDef):
        statements, name = node.body[bool(ast.get_docstring(node)) :], node.name
        is_return = len(statements) == 1 and isinstance(statements[0], ast.Return)
        body = is_return and not node.decorator_list and getattr(statements[0], "value", None)
    arguments = ", ".join(own.arg for own in node.args.args)
    return f"{name}({arguments}) = {ast.unparse(body)}" if body else ""


def stated(options: Options, table: int, labels: Labels, n_buckets: int) -> dict[str, Any]:
    """For a slide, a table's `function` if it is built in, or else the user's `formula`."""
    own = _own_functions(options)
    if table >= len(own):
        return {"function": list(_BY_HAND)[table]}
    pairs = combinations(labels.take(labels.order(np.arange(len(labels)))), 2)
    is_reduced = any(not 0 <= _value(own[table], *pair) < n_buckets for pair in pairs)
    return {"function": "", "formula": formula_of(own[table]), "is_reduced": is_reduced}


def _own_functions(options: Options) -> tuple[Any, ...]:
    return several(options.hash, "--hash") if options.hash else ()


def _value(function: Callable[[Any, Any], int], first: object, second: object) -> int:
    """Typed digits are text, but an exercise means numbers. A function may still want the text."""
    if all(isinstance(item, str) and item.isdecimal() for item in (first, second)):
        with suppress(MiningError, ValueError):
            return _called(function, int(str(first)), int(str(second)))
    return _called(function, first, second)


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
