"""Measure rules on baskets that they were not mined from."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from fim_magics.algorithms.kernels.counting import count_sets
from fim_magics.data.baskets import Baskets
from fim_magics.data.labels import Labels
from fim_magics.data.patterns import Patterns
from fim_magics.data.sets import Sets
from fim_magics.errors import MiningError, brief
from fim_magics.options.declarations import READING, SHAPING, flag_of
from fim_magics.reading import open_source
from fim_magics.rules.filter import measure_rules
from fim_magics.rules.measures import Measure
from fim_magics.runtime.compile import Array
from fim_magics.runtime.run import Run
from fim_magics.store.selection import Selection, in_groups, only
from fim_magics.store.store import Origin, RuleRows, Store, SupportCache
from fim_magics.transform.recipe import shape

_INTERVAL = re.compile(r".+=[\[(].+, .+[\])]")


def measure_elsewhere(
    selection: Selection,
    rules: RuleRows,
    baskets: object,
    keywords: Mapping[str, object],
    measures: Sequence[Measure],
    run: Run,
) -> dict[str, Array]:
    """Each measure on the other baskets; NaN where it divides by a side that never occurs there."""
    source = _opened(selection, baskets, keywords, run)
    rows, positions = np.unique(np.concatenate(rules), return_inverse=True)
    sets = selection.store.sets.take(rows)
    new_ids = _matched(selection, sets, source.labels)

    # Items that the other baskets lack get ids of their own, which no basket holds.
    lacking = new_ids < 0
    new_ids[lacking] = len(source.labels) + np.arange(lacking.sum())
    source = replace(source, labels=Labels(range(len(source.labels) + lacking.sum())))
    sets = sets.recoded(new_ids)
    patterns = Patterns(sets, count_sets(source, sets, run) if sets.n else np.zeros(0, np.int64))
    mined = replace(
        selection.store.mined,
        patterns=patterns,
        labels=source.labels,
        n_baskets=len(source),
        has_subsets=False,
    )
    store = Store(mined, selection.options, Origin.of(source), SupportCache(patterns))
    rules = RuleRows(*positions.astype(np.int32).reshape(3, -1))
    occurs = patterns.counts[rules.antecedent] > 0
    both_occur = occurs & (patterns.counts[rules.consequent] > 0)

    columns: dict[str, Array] = {}
    for measure in measures:
        if measure.kind == "count" or measure.name.endswith(("support", "coverage")):
            columns |= measure_rules(store, rules, [measure], run)
        else:
            defined = occurs if measure.name == "confidence" else both_occur
            columns[measure.name] = np.full(rules.n, np.nan)
            (values,) = measure_rules(store, rules.take(defined), [measure], run).values()
            columns[measure.name][defined] = values
    return columns


def _opened(
    selection: Selection, baskets: object, keywords: Mapping[str, object], run: Run
) -> Baskets:
    inherited = in_groups(READING, SHAPING)
    if isinstance(baskets, Baskets | list | tuple | dict):
        inherited = in_groups(SHAPING)
    if isinstance(baskets, Baskets):
        is_shaped = baskets.ancestors is not None
        inherited = () if is_shaped else tuple(name for name in inherited if name != "bins")
    options = only(selection.options, inherited).updated(keywords)
    for name in keywords:
        if name not in (*in_groups(READING, SHAPING), "exclude"):
            raise MiningError(f"{flag_of(name)} has no meaning for evaluate(). Remove it.")
    options = replace(options, algorithm="eclat")  # one that never streams
    source = shape(open_source(baskets, options, run), options, run)
    assert isinstance(source, Baskets)
    if selection.store.origin.ancestors is not None and source.ancestors is None:
        raise MiningError("These rules were mined with a taxonomy. Give evaluate() that taxonomy=.")
    return source


def _matched(selection: Selection, sets: Sets, others: Labels) -> Array:
    """For each of the rules' items, its id among the other labels, or -1."""
    labels = selection.store.mined.labels
    fold = str.casefold if selection.options.ignore_case else str
    # With --names, an id is surer than the name that each data set chose for it.
    own_names = labels.aliases if labels.aliases and others.aliases else labels.objects
    other_names = others.aliases if labels.aliases and others.aliases else others.objects
    by_text = {fold(str(name)): item for item, name in enumerate(other_names)}
    by_name = {name: item for item, name in enumerate(other_names)}
    used = np.flatnonzero(sets.item_counts(len(labels)))
    new_ids = np.zeros(len(labels), np.int32)
    new_ids[used] = [
        by_name.get(own_names[item], by_text.get(fold(str(own_names[item])), -1))
        for item in used.tolist()
    ]
    lacking = labels.take(np.flatnonzero(new_ids < 0))
    if lacking and len(lacking) == len(used):
        raise MiningError(
            f"The other baskets hold none of the rules' items, such as {brief(lacking[0])}. "
            "Check that they are read in the same way."
        )
    for label in lacking:
        if _INTERVAL.fullmatch(str(label)):
            raise MiningError(
                f"The other baskets were cut into other intervals than {brief(label)}. "
                "Mine and evaluate with the same edges in --bins."
            )
    return new_ids
