"""What a file of an earlier format lacks, worked out from its labels, options and notes."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

from fim_magics.arrays import Array
from fim_magics.data.baskets import Operation, Recipe
from fim_magics.data.labels import Folding, Item, Labels
from fim_magics.options.declarations import Options, Stage
from fim_magics.transform.bins import Bins, interval
from fim_magics.transform.names import MergeCase, Rename
from fim_magics.transform.reshaping import Absent, Exclude, MaxBasket, Transpose
from fim_magics.transform.taxonomy import UNSAVED

_INTERVAL = re.compile(r"(.+)=\[(-?[\d.]+), (-?[\d.]+)[\])]")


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


def with_unasked_cleaning(recipe: Recipe, notes: Sequence[str]) -> Recipe:
    """Before version 3, labels were cleaned with no flag. Only the notes tell how."""
    signs = {"quantities": "Took the quantity off", "totals": "that add up a basket"}
    steps = tuple(step for step, sign in signs.items() if any(sign in note for note in notes))
    options = replace(recipe.options, clean=steps or None, placeholders="drop")
    return replace(recipe, options=options)
