"""Read a taxonomy, from a dict or a table, into each item's lineages of ancestors."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import log
from typing import Any

from fim_magics.data.labels import Folding
from fim_magics.errors import MiningError, brief, some
from fim_magics.guess.sample import TableSample
from fim_magics.guess.side_tables import Key, key_maker
from fim_magics.options.declarations import Options
from fim_magics.reading.arrow_text import folded
from fim_magics.reading.preview import Column

# An item's ancestors, the nearest first; "" where a level is blank.
Lineage = tuple[str, ...]

_DEEPEST = 64
_MOST_UNNAMED_LEVELS = 3


# Words that head a taxonomy's columns, from the narrowest level to the broadest.
_LEVEL_WORDS = (
    "sub|type|segment", "categor|commodit|class|aisle|famil|group", "department|dept", "division"
)  # fmt: skip
# A column is taken for a level's parent if that level tells this share of its information. In the
# Complete Journey products, type tells 0.97 of category, and 0.35 of brand.
_PARENT_SHARE = 0.75


@dataclass(frozen=True)
class Hierarchy:
    """A whole taxonomy: the lineages of each item, by its key."""

    given: Mapping[str, Sequence[Lineage]]
    folding: Folding
    # The names of a lineage's places. A dict has none: there, an ancestor may be an item too.
    levels: tuple[str, ...] = ()

    def lineages(self, item: str) -> Sequence[Lineage]:
        if self.levels or item not in self.given:
            return self.given.get(item, ())
        return _followed(item, self.given, key_maker(self.folding), ())


def from_mapping(mapping: Mapping[Any, Any], folding: Folding) -> Hierarchy:
    """A value is a parent, a list of ancestors with the nearest first, or a set of parents."""
    text, key = key_maker("none"), key_maker(folding)
    given: dict[str, list[Lineage]] = {}
    for item, value in mapping.items():
        if isinstance(value, Mapping):
            raise MiningError(
                f"--taxonomy maps {brief(item)} to a dict. Map each item to its parent, or to a "
                "list of its ancestors."
            )
        paths = value if isinstance(value, set | frozenset) else [value]
        for path in paths:
            steps = path if isinstance(path, Iterable) and not isinstance(path, str) else [path]
            if line := tuple(filter(None, map(text, steps))):
                given.setdefault(key(item), []).append(line)
    return Hierarchy(given, folding)


def _followed(
    item: str, given: Mapping[str, Sequence[Lineage]], key: Key, below: Lineage
) -> list[Lineage]:
    """An item's lines, each carried on through the entry of its last ancestor."""
    if item in below or len(below) > _DEEPEST:
        chain = " → ".join((*below, item)[-6:])
        raise MiningError(f"--taxonomy has a cycle, or over {_DEEPEST} levels: {chain}. Mend it.")
    lines = []
    for line in sorted(given[item]):
        top = key(line[-1])
        # A category may be named like an item of its own, and that entry is the item's.
        if top in given and not any(top in map(key, own) for own in given[top]):
            lines += [line + more for more in _followed(top, given, key, (*below, item))]
        else:
            lines.append(line)
    if len(lines) > 1000:
        raise MiningError(f"--taxonomy gives {brief(item)} over 1,000 lines of ancestors. Mend it.")
    return lines


def from_table(
    leaves: Column, table: TableSample, options: Options, folding: Folding, notes: list[str]
) -> Hierarchy:
    """`leaves` is the table's column of items."""
    others = [
        c for c in table.sampled if c is not leaves and c.filled and (c.index or not c.unnamed)
    ]
    if options.levels:
        levels = [c for c in table.find_all(options.levels, "--levels") if c is not leaves]
        if _runs_downward(levels):
            notes.append(
                f"--levels lists the nearest ancestor first, but {levels[0].name} looks like the "
                "broadest."
            )
    elif len(others) == 1 and "parent" in others[0].name.lower():
        parents: dict[str, set[str]] = {}
        for child, parent in zip(leaves.cells, others[0].cells, strict=True):
            parents.setdefault(child, set()).add(parent)
        return from_mapping(parents, folding)
    else:
        levels = _inferred_levels(others, table, options.level)
    if not levels and options.level is None:
        raise MiningError(f"The taxonomy has no level above {leaves.name}. Check --levels.")
    given: dict[str, list[Lineage]] = {}
    key = key_maker(folding)
    for leaf, *line in dict.fromkeys(zip(leaves.cells, *(c.cells for c in levels), strict=True)):
        if any(line):
            given.setdefault(key(leaf), []).append(tuple(line))
    return Hierarchy(given, folding, tuple(column.name for column in levels))


def _inferred_levels(columns: Sequence[Column], table: TableSample, level: object) -> list[Column]:
    if len(columns) <= _MOST_UNNAMED_LEVELS:
        if len({_breadth(column) for column in columns} - {0}) == len(columns):
            return sorted(columns, key=_breadth)
        levels = columns[::-1] if _runs_downward(columns) else columns
        is_last = bool(levels) and level is not None and folded(levels[-1].name) == folded(level)
        parents = _above(levels[-1], levels[:-1]) if is_last else []
        return [*(column for column in levels if column not in parents), *parents]
    if level is None:
        raise MiningError(
            f"The taxonomy has the columns {some((c.name for c in columns), 12)}. Name its levels "
            "with --levels, the nearest to the items first."
        )
    named = table.find(level, "--level")
    return [named, *_above(named, columns)] if named in columns else []


def _above(level: Column, columns: Sequence[Column]) -> list[Column]:
    """The columns that hold a level's ancestors, the nearest first: by name, or else by values."""
    if broader := [column for column in columns if _breadth(column) > _breadth(level) > 0]:
        return sorted(broader, key=_breadth)
    own, told = _entropy(level.cells), {}
    for column in columns:
        if 1 < len(column.values) < len(level.values):
            whole = _entropy(column.cells)
            shared = own + whole - _entropy(zip(level.cells, column.cells, strict=True))
            if shared >= _PARENT_SHARE * whole:
                told[column] = shared
    parent = max(told, key=told.__getitem__, default=None)
    return [] if parent is None else [parent, *_above(parent, columns)]


def _breadth(column: Column) -> int:
    """How broad a level its name says that it is; 0 if it does not say."""
    name = column.name.lower()
    return next((at for at, words in enumerate(_LEVEL_WORDS, 1) if re.search(words, name)), 0)


def _entropy(values: Iterable[object]) -> float:
    counts = Counter(values)
    return log(counts.total()) - sum(n * log(n) for n in counts.values()) / counts.total()


def _runs_downward(levels: Sequence[Column]) -> bool:
    """Whether each level has more values than the one before, and nearly all lie within one."""
    return len(levels) > 1 and all(
        len(broad.values)
        < len(narrow.values)
        >= 0.6 * len(set(zip(broad.cells, narrow.cells, strict=True)))
        for broad, narrow in pairwise(levels)
    )
