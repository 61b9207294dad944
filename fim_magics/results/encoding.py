"""Labels, options, items and recipes in the plain forms that a saved result holds."""

import ast
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass
from datetime import date, datetime
from fractions import Fraction
from typing import Any

import numpy as np
import pyarrow as pa

from fim_magics.data.labels import Item, Labels
from fim_magics.errors import MiningError, brief
from fim_magics.options.command_line import shareable
from fim_magics.options.declarations import DECLARATIONS, Options, Stage
from fim_magics.options.thresholds import Amount, Ratio, Support
from fim_magics.transform.hierarchy import Hierarchy, Lineage
from fim_magics.transform.recipe import ORDER

# These classes' names and fields are part of the file format.
_RECORDS: dict[str, Any] = {kind.__name__: kind for kind in ORDER}


def plain_options(options: Options) -> dict[str, Any]:
    """All but those that concern one machine or one run, or that hold a frame or a function."""
    stored = {}
    for name, value in options.given().items():
        declared = DECLARATIONS[name]
        if not declared.stage & (Stage.RUN | Stage.REPORT) and not isinstance(value, Mapping):
            own = shareable(name, value)
            if declared.names_items:
                own = tuple(map(str, value)) if declared.repeats else str(value)
            with suppress(TypeError):
                stored[name] = plain(own)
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


def stored_labels(labels: Labels) -> tuple[pa.Array, bool]:
    """The labels in one Arrow type if that keeps them as they are, or else as Python literals."""
    objects = [v.item() if isinstance(v, np.number | np.bool_) else v for v in labels.objects]
    with suppress(pa.ArrowException, OverflowError, TypeError, ValueError):
        typed = pa.array(objects) if objects else pa.array([], pa.string())
        if not pa.types.is_nested(typed.type) and all(
            isinstance(old, type(new)) and old == new
            for old, new in zip(objects, typed.to_pylist(), strict=True)
        ):
            return typed, False
    literals = [repr(_without_dates(label)) for label in objects]
    for label, literal in zip(objects, literals, strict=True):
        with suppress(ValueError, SyntaxError):
            if type(label) in (str, int) or label_of(literal) == label:
                continue
        raise MiningError(
            f"The item {brief(label)} cannot be saved. Use text, numbers, dates or tuples as items."
        )
    return pa.array(literals), True


def _without_dates(label: object) -> object:
    """A date has no literal, so a dict stands for it. No label can be one."""
    if isinstance(label, date):
        return {"datetime" if isinstance(label, datetime) else "date": label.isoformat()}
    return tuple(map(_without_dates, label)) if type(label) is tuple else label


def label_of(literal: str) -> object:
    def with_dates(value: object) -> object:
        match value:
            case {"date": str(text)}:
                return date.fromisoformat(text)
            case {"datetime": str(text)}:
                return datetime.fromisoformat(text)
        return tuple(map(with_dates, value)) if isinstance(value, tuple) else value

    return with_dates(ast.literal_eval(literal))
