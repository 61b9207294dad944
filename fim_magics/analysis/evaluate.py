"""Measure rules on baskets that they were not mined from."""

import io
from collections.abc import Mapping, Sequence, Set
from dataclasses import replace

import numpy as np

from fim_magics.algorithms.kernels.counting import count_sets
from fim_magics.arrays import Array
from fim_magics.data.baskets import Baskets, Recipe
from fim_magics.data.sets import Patterns, RuleRows, as_sets
from fim_magics.errors import MiningError, brief, some
from fim_magics.guess.asking import until_clear
from fim_magics.guess.opening import open_dataset
from fim_magics.guess.roles import with_checked_roles
from fim_magics.options.declarations import Options, Stage, flag_of, names_in
from fim_magics.reading.blocks import Ready
from fim_magics.reading.datasets import Dataset
from fim_magics.reading.files import names_files
from fim_magics.reading.objects import is_listed
from fim_magics.reading.open import read_whole
from fim_magics.reading.where import overridden
from fim_magics.rules.filter import measure_rules
from fim_magics.rules.measures import Measure
from fim_magics.runtime.run import Run
from fim_magics.store.store import Origin, Store, SupportCache
from fim_magics.transform.recipe import revised
from fim_magics.transform.reshaping import MaxBasket


def measure_elsewhere(
    store: Store,
    rules: RuleRows,
    baskets: object,
    keywords: Mapping[str, object],
    measures: Sequence[Measure],
    run: Run,
) -> dict[str, Array]:
    """Each measure on the other baskets; NaN where it divides by a side that never occurs there."""
    source, labels = prepared(baskets, store.origin.recipe, keywords, run), store.mined.labels
    rows, positions = np.unique(np.concatenate(rules), return_inverse=True)
    sets, ids = store.sets.take(rows), labels.ids_of(source.labels)
    used = np.flatnonzero(sets.item_counts(len(labels)))
    if len(used) and not np.isin(used, ids).any():
        raise MiningError(
            f"The other baskets hold none of the rules' items, such as "
            f"{brief(labels.objects[used[0]])}. Check that they are read in the same way."
        )
    source = replace(source, sets=as_sets(source.sets, ids), labels=labels, lines=None)
    patterns = Patterns(sets, count_sets(source, sets, run) if sets.n else np.zeros(0, np.int64))
    mined = replace(store.mined, patterns=patterns, n_baskets=len(source), has_subsets=False)
    mined = replace(mined, item_counts=source.item_counts, item_values=store.item_values)
    mined = replace(mined, size_counts=None, item_bands=None)
    store = Store(mined, store.options, Origin.of(source), SupportCache(patterns))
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


def row_for_row(recipe: Recipe) -> Recipe:
    """For baskets that each want an answer: none is repeated, and none loses its place."""
    options = replace(recipe.options.without(*names_in(Stage.ATTRIBUTE)), weight=False)
    if "basket" not in recipe.reading:  # else --where picks a basket's rows
        options = options.without("where")
    operations = tuple(own for own in recipe.operations if not isinstance(own, MaxBasket))
    return replace(recipe, options=options, operations=operations)


def prepared(
    source: object,
    recipe: Recipe,
    keywords: Mapping[str, object],
    run: Run,
    needed: Set[str] = frozenset(),
) -> Baskets:
    """The other baskets, read and transformed by the recipe but for the `keywords`.

    Where each column gives items, the `needed` ones must be there.
    """
    # Money stays as it was in the mined data.
    options = recipe.options.without("value", "guess", "outcome")
    if recipe.is_table:
        options = options.without("columns", "numbers")  # the reading has them, and some may lack
    if not (names_files(source) or isinstance(source, io.IOBase)):
        options = options.without(*names_in(Stage.FILE))
    if isinstance(source, Baskets) or (is_listed(source) and not recipe.from_lists):
        options = options.without(*names_in(Stage.READ))
    tests, options = options.where, options.updated(keywords)
    for name in keywords:
        if name not in names_in(Stage.READ | Stage.TRANSFORM):
            raise MiningError(f"{flag_of(name)} has no meaning for evaluate(). Remove it.")
    if options.where:
        options = replace(options, where=tuple(overridden(tests, options.where)))
    done = source.recipe if isinstance(source, Baskets) else Recipe()

    def read(source: object, options: Options) -> Baskets:
        dataset = open_dataset(source, options, run, recipe.reading)
        if needed and (recipe.is_table or dataset.reading.layout == "onehot"):
            _require_columns(dataset, needed)
        schedule = revised(replace(recipe, options=options), keywords, done, dataset, run)
        return with_checked_roles(read_whole(dataset, schedule, run), dataset)

    return until_clear(source, options, run, read, recipe.reading)


def _require_columns(dataset: Dataset, needed: Set[str]) -> None:
    tables = [[column.name for column in reader.plan.items] for reader in dataset.readers]
    matrices = [own.ready.words for own in dataset.sources if isinstance(own, Ready)]
    for names in (*tables, *matrices):
        if lacking := sorted(needed - set(map(str, names))):
            raise MiningError(f"The rules need {some(lacking)}, which these rows lack.")
