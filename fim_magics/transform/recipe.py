"""The order of shaping: exclude, max-basket, taxonomy, absent, transpose."""

from fim_magics.data.baskets import Baskets, Source
from fim_magics.errors import MiningError
from fim_magics.options.declarations import Options, flag_of
from fim_magics.reading.notes import Tally
from fim_magics.reading.open import cannot_stream
from fim_magics.reading.steps import Recoding, Transform, applied_whole, template_of
from fim_magics.reading.stream import Stream
from fim_magics.runtime.run import Run
from fim_magics.transform.reshaping import AddAbsences, DropLarge, swapped
from fim_magics.transform.taxonomy import Taxonomy


def shape(source: Source, options: Options, run: Run) -> Source:
    for name in ("levels", "level"):
        if options.taxonomy is None and getattr(options, name) not in (None, ()):
            raise MiningError(f"{flag_of(name)} needs a --taxonomy. Give one, or remove it.")
    taxonomy = None if options.taxonomy is None else Taxonomy(options, run)
    by_labels = bool(options.exclude or options.absent or taxonomy)
    if not (by_labels or options.max_basket or options.transpose):
        return source
    if isinstance(source, Baskets):
        return _shaped_whole(source, taxonomy, options, run)
    assert isinstance(source, Stream)
    if options.transpose:
        raise cannot_stream("--transpose", options)
    if not by_labels:
        return source.then(None, [DropLarge(options.max_basket or 0)])
    stream = source.then(lambda template, _: _steps(template, taxonomy, options, options.exclude))
    if options.cluster is None:
        stream.prepare(run)
    return stream


def _steps(
    template: Baskets, taxonomy: Taxonomy | None, options: Options, exclude: tuple[object, ...]
) -> list[Transform]:
    steps: list[Transform] = []

    def add(step: Transform) -> None:
        nonlocal template
        steps.append(step)
        template = step(template, Tally())

    def drop(names: list[object]) -> None:
        if names:
            add(Recoding.excluding(template, names))

    # A name that is no item of the data may be that of an ancestor or an absence.
    later = [
        name for name in exclude if (taxonomy or options.absent) and not template.labels.has(name)
    ]
    drop([name for name in exclude if name not in later])
    if options.max_basket:
        add(DropLarge(options.max_basket))
    if taxonomy:
        add(taxonomy.recoding(template))
    if options.absent:
        add(AddAbsences.planned(template, options.absent))
    drop(later)
    return steps


def _shaped_whole(
    baskets: Baskets, taxonomy: Taxonomy | None, options: Options, run: Run
) -> Baskets:
    # With --transpose, a name that is no item of the data may be a basket's key.
    keys = [name for name in options.exclude if options.transpose and not baskets.labels.has(name)]
    exclude = tuple(name for name in options.exclude if name not in keys)
    steps = _steps(template_of(baskets), taxonomy, options, exclude)
    added = sum(len(step.items) for step in steps if isinstance(step, AddAbsences))
    run.require(12 * added * len(baskets), "the items of --absent")
    shaped = run.call(applied_whole, steps, baskets)
    if not len(shaped) and len(baskets):
        raise MiningError(f"--max-basket {options.max_basket} drops every basket. Raise it.")
    if len(shaped) < len(baskets) or options.transpose:
        held = shaped.sets.item_counts(shaped.n_items) > 0
        shaped = Recoding.keeping(shaped, held)(shaped, Tally())
    if options.transpose:
        shaped = swapped(shaped, run)
    if keys:
        shaped = Recoding.excluding(shaped, keys)(shaped, Tally())
    return shaped
