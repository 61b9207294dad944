"""Read a taxonomy, from a dict or a table, into each item's lines of ancestors."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from fim_magics.errors import MiningError, brief, did_you_mean
from fim_magics.options.declarations import Options
from fim_magics.reading.arrow_text import folded
from fim_magics.reading.infer.preview import Column
from fim_magics.reading.notes import some
from fim_magics.reading.side_tables import Key, SideTable, key_maker

# An item's ancestors, the nearest first; "" where a level is blank.
Lineage = tuple[str, ...]

_DEEPEST = 64
_MOST_UNNAMED_LEVELS = 3


class Hierarchy(NamedTuple):
    """`levels` names the places in a line. A dict has none: there, an ancestor may be an item."""

    lines: dict[str, list[Lineage]]
    levels: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    item_level: str = ""

    def position(self, level: object) -> int:
        """The place of a level in a line; -1 for the items themselves."""
        depth = max((len(line) for lines in self.lines.values() for line in lines), default=0)
        names = self.levels or tuple(str(number + 1) for number in range(depth))
        wanted = folded(level)
        for at, name in enumerate((self.item_level or "0", *names), -1):
            if wanted in (folded(name), f"level {at + 1}"):
                return at
        raise MiningError(
            f"--level names {brief(level)}, which is not a level.{did_you_mean(wanted, names)} "
            f"The levels are {some(names, 12)}."
        )


def from_mapping(mapping: Mapping[Any, Any], items: Iterable[str], key: Key) -> Hierarchy:
    """A value is a parent, a list of ancestors with the nearest first, or a set of parents."""
    text = key_maker(False)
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
    lines = {item: _followed(item, given, key, ()) for item in items if item in given}
    return Hierarchy(lines)


def _followed(
    item: str, given: Mapping[str, list[Lineage]], key: Key, below: Lineage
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


def from_table(lookup: SideTable, items: set[str], options: Options, key: Key) -> Hierarchy:
    leaves, table = lookup.keyed(items, key)
    others = [
        c
        for c in table.columns
        if c is not leaves and c.filled and not (c.unnamed and c.index == 0)
    ]
    notes: tuple[str, ...] = ()
    if options.levels:
        levels = [c for c in table.find_all(options.levels, "--levels") if c is not leaves]
        if _runs_downward(levels):
            notes = (
                f"--levels lists the nearest ancestor first, but {levels[0].name} "
                "looks like the broadest.",
            )
    elif len(others) == 1 and "parent" in others[0].name.lower():
        parents: dict[str, set[str]] = {}
        for child, parent in zip(leaves.cells, others[0].cells, strict=True):
            parents.setdefault(child, set()).add(parent)
        return from_mapping(parents, items, key)
    elif len(others) <= _MOST_UNNAMED_LEVELS:
        levels = others[::-1] if _runs_downward(others) else others
    elif options.level is not None:
        levels = [c for c in [table.find(options.level, "--level")] if c is not leaves]
    else:
        raise MiningError(
            f"The taxonomy has the columns {some((c.name for c in others), 12)}. Name its levels "
            "with --levels, the nearest to the items first."
        )
    if not levels and options.level is None:
        raise MiningError(f"The taxonomy has no level above {leaves.name}. Check --levels.")
    lines: dict[str, list[Lineage]] = {}
    for leaf, *line in dict.fromkeys(zip(leaves.cells, *(c.cells for c in levels), strict=True)):
        if any(line) and key(leaf) in items:
            lines.setdefault(key(leaf), []).append(tuple(line))
    return Hierarchy(lines, tuple(column.name for column in levels), notes, leaves.name)


def _runs_downward(levels: Sequence[Column]) -> bool:
    """Whether each level has more values than the one before, and nearly all lie within one."""
    return len(levels) > 1 and all(
        len(broad.values)
        < len(narrow.values)
        >= 0.6 * len(set(zip(broad.cells, narrow.cells, strict=True)))
        for broad, narrow in pairwise(levels)
    )
