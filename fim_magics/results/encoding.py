"""Options, items and recipes as JSON, for a saved result; and what version 1 files lack of them."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass, replace
from decimal import Decimal
from fractions import Fraction
from typing import Any

import pyarrow as pa

from fim_magics.data.baskets import Operation, Recipe
from fim_magics.data.labels import Folding, Item, Labels
from fim_magics.options.declarations import DECLARATIONS, Options, Stage
from fim_magics.options.thresholds import Amount, Ratio, Support
from fim_magics.runtime.compile import Array
from fim_magics.transform.bins import Bins, interval
from fim_magics.transform.hierarchy import Hierarchy, Lineage
from fim_magics.transform.names import MergeCase, Rename
from fim_magics.transform.recipe import ORDER
from fim_magics.transform.reshaping import Absent, Exclude, MaxBasket, Transpose
from fim_magics.transform.taxonomy import UNSAVED

# These classes' names and fields are part of the file format.
_RECORDS: dict[str, Any] = {kind.__name__: kind for kind in ORDER}
_INTERVAL = re.compile(r"(.+)=\[(-?[\d.]+), (-?[\d.]+)[\])]")


def plain_options(options: Options) -> dict[str, Any]:
    """All but those that concern one machine or one run, or that hold a frame or a function."""
    stored = {}
    for name, value in options.given().items():
        declared = DECLARATIONS[name]
        if not declared.stage & (Stage.RUN | Stage.REPORT) and not isinstance(value, Mapping):
            with suppress(TypeError):
                stored[name] = plain(tuple(map(str, value)) if declared.names_items else value)
    return stored


def restored_options(stored: Mapping[str, Any]) -> Options:
    return Options().updated({name: restored(value) for name, value in stored.items()})


def plain_items(labels: Labels) -> list[Any]:
    """Kinds, ids and columns. An id that JSON cannot hold becomes text, which still finds it."""

    def plain_id(own: Any) -> Any:
        if isinstance(own, tuple):
            return list(map(plain_id, own))
        return own if isinstance(own, str | int | float) else str(own)

    kinds, ids, columns = zip(*labels.described, strict=True) if labels.described else ((), (), ())
    return [kinds, list(map(plain_id, ids)), columns]


def restored_items(stored: list[Any]) -> list[Item]:
    kinds, ids, columns = stored
    return list(map(Item, kinds, map(restored, ids), columns))


def plain(value: Any) -> Any:
    match value:
        case None | str() | int() | float():
            return value
        case tuple() | list():
            return [plain(member) for member in value]
        case Ratio(bound, text):
            return {"ratio": [str(bound), text]}
        case Amount(amount):
            return {"amount": plain(amount)}
        case Support(steps):
            return {"support": plain(steps)}
        case pa.Array():
            return {"texts": value.to_pylist()}
        case Mapping():
            return {"mapping": {key: plain(member) for key, member in value.items()}}
        case Hierarchy(given, folding, levels):
            groups: dict[tuple[Lineage, ...], list[str]] = {}
            for key, lineages in given.items():
                groups.setdefault(tuple(lineages), []).append(key)
            return {"hierarchy": [list(groups.items()), folding, levels]}
        case Labels():
            items = plain_items(value.relabelled(value.objects.tolist(), value.items))
            return {"labels": [value.texts.tolist(), items, value.folding]}
    if is_dataclass(value) and type(value).__name__ in _RECORDS:
        members = {field.name: plain(getattr(value, field.name)) for field in fields(value)}
        return {"record": [type(value).__name__, members]}
    raise TypeError


def restored(value: Any) -> Any:
    match value:
        case str() | int():
            return value
        case list():
            return tuple(map(restored, value))
        case {"ratio": [bound, text]}:
            return Ratio(Fraction(bound), text)
        case {"amount": amount}:
            return Amount(restored(amount))
        case {"support": steps}:
            return Support(restored(steps))
        case {"texts": texts}:
            return pa.array(texts, pa.string())
        case {"mapping": members}:
            return {key: restored(member) for key, member in members.items()}
        case {"hierarchy": [groups, folding, levels]}:
            shared = [(restored(lineages), keys) for lineages, keys in groups]
            given = {key: lineages for lineages, keys in shared for key in keys}
            return Hierarchy(given, folding, tuple(levels))
        case {"labels": [texts, items, folding]}:
            return Labels(texts, restored_items(items), folding=folding)
        case {"record": [name, members]}:
            return _RECORDS[name](**{key: restored(member) for key, member in members.items()})
    return value


def migrated(
    labels: Labels, counts: Array, options: Options, facts: Mapping[str, Any]
) -> tuple[Labels, Recipe]:
    """The items and the recipe of a version 1 file, as far as its labels and options tell them."""
    texts, aliases = labels.texts.tolist(), facts["aliases"]
    has_taxonomy = facts["has_taxonomy"] or options.level is not None
    kind: Any = "unknown" if has_taxonomy else "plain"
    items = [Item(kind, own) for own in aliases or labels.objects]
    folding: Folding = "all" if options.ignore_case else "none"
    operations: list[Operation] = []

    lower_edges: dict[str, dict[int, str]] = {}
    if any("into intervals" in note for note in facts["notes"]):
        for at, found in enumerate(map(_INTERVAL.fullmatch, texts)):
            if found:
                lower_edges.setdefault(found[1], {})[at] = found[2]
    edges = {column: sorted(own.values(), key=Decimal)[1:] for column, own in lower_edges.items()}
    for column, own in lower_edges.items():
        for at, edge in own.items():
            items[at] = interval(column, edge if edge in edges[column] else "")
    if edges:
        operations.append(Bins({column: tuple(own) for column, own in edges.items()}, (*edges,)))
    if options.ignore_case:
        operations.append(MergeCase("all", {}))
    if aliases:
        keys = map(str.casefold if options.ignore_case else str, aliases)
        operations.append(Rename.of(dict(zip(keys, texts, strict=True)), folding))
    excluded = Labels(list(map(str, options.exclude)), folding=folding)
    removal = [Exclude(tuple(excluded.texts), excluded)] if options.exclude else []
    operations += removal
    if options.max_basket:
        operations.append(MaxBasket(options.max_basket))
    if has_taxonomy:
        operations += [UNSAVED, *removal]

    # Absences came last, and each is in just the baskets that lack its item.
    denied = []
    for at in reversed(range(len(texts))):
        own_id = labels.id_of(texts[at][4:]) if texts[at].startswith("not ") else -1
        if own_id < 0 or counts[at] + counts[own_id] != facts["n_baskets"]:
            break
        items[at] = items[own_id].absence()
        denied.append(own_id)
    labels = replace(labels, described=items, folding=folding)
    if denied:
        operations.append(Absent(Labels([texts[i] for i in denied], [items[i] for i in denied])))
    if options.transpose:
        operations += [Transpose(), *removal]
    # Version 1 was written when returns were kept.
    reading = replace(options.only(Stage.READ | Stage.TRANSFORM), keep_returns=True)
    return labels, Recipe(reading, tuple(operations))
