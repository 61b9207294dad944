"""Open whatever the user gave as a source of baskets: in memory, or streamed."""

from dataclasses import replace
from functools import partial
from itertools import islice

from fim_magics.data.baskets import Baskets, Source
from fim_magics.errors import LimitError, MiningError
from fim_magics.options.declarations import Options
from fim_magics.reading.blocks import Ready, read_parallel
from fim_magics.reading.chunks import Vocabulary, assembled
from fim_magics.reading.datasets import Dataset, open_dataset
from fim_magics.reading.labelling import Labelling
from fim_magics.reading.scanner import Scanner, check_found, data_notes
from fim_magics.reading.steps import Census, applied_whole, template_of
from fim_magics.reading.stream import Stream
from fim_magics.reading.tables import COLUMN_OPTIONS, refuse_options
from fim_magics.runtime.machine import format_bytes
from fim_magics.runtime.run import Run

LEAST_MEMORY = 1 << 16
_NEVER_STREAM = ("fpgrowth", "eclat")
_NOT_FOR_BASKETS = (*sorted(COLUMN_OPTIONS), "layout", "sep", "header", "encoding", "sheet")
_QUICK_ITEMS = 1 << 22


def open_source(source: object, options: Options, run: Run, *, may_stream: bool = True) -> Source:
    """Baskets; or a stream, for files that would not fit in memory or that a cluster will read."""
    if isinstance(source, Baskets):
        refuse_options(options, _NOT_FOR_BASKETS, "baskets that have already been read")
        return _labelled(source, Labelling(Dataset(()), options, run), Census())
    dataset = open_dataset(source, options, run)
    labelling = Labelling(dataset, options, run)
    may_stream &= (
        bool(dataset.files) or dataset.is_dask
    ) and options.algorithm not in _NEVER_STREAM
    may_stream &= not any(isinstance(feed, Ready) for feed in dataset.feeds)
    if not may_stream or (options.cluster is None and _bytes_to_mine(dataset) <= run.memory):
        try:
            return loaded(dataset, labelling, options, run)
        except _TooLargeError as error:
            if not may_stream:  # otherwise the first rows were no guide to the rest
                raise LimitError(str(error)) from None
    return _streamed(dataset, labelling, options, run)


class _TooLargeError(LimitError):
    """The baskets outgrew the memory while they were read."""


def _bytes_to_mine(dataset: Dataset) -> int:
    """The baskets, their copy while they are joined, and a miner's own."""
    n_baskets, n_items = dataset.size()
    return 16 * n_items + (96 if dataset.by_key else 32) * n_baskets


def loaded(
    dataset: Dataset,
    labelling: Labelling,
    options: Options,
    run: Run,
    most_batches: int | None = None,
) -> Baskets:
    parts, held = [], 0
    for wave in islice(read_parallel(dataset.feeds, run, "Reading"), most_batches):
        parts += wave
        held += sum(part.nbytes for part in wave)
        if 2.5 * held > max(run.free, LEAST_MEMORY):
            needed = format_bytes(max(_bytes_to_mine(dataset), 3 * held))
            streaming = ", or mine the file with an algorithm that streams it, such as auto"
            raise _TooLargeError(
                f"Holding the baskets needs about {needed}, and --memory is "
                f"{format_bytes(run.memory)}. Raise it{streaming if dataset.files else ''}."
            )
    vocabulary, census = Vocabulary(), Census()
    census.note(parts)
    assemble = partial(assembled, parts, vocabulary, by_key=dataset.by_key, in_runs=dataset.in_runs)
    baskets = run.call(assemble) if held > _QUICK_ITEMS else assemble()
    (census.n_baskets, census.n_items), census.notes = baskets.estimate(), baskets.notes
    check_found(dataset, census, vocabulary.words)
    notes = data_notes(dataset, census, vocabulary.words, options.ignore_case)
    return _labelled(
        replace(baskets, description=dataset.description, notes=notes), labelling, census
    )


def _labelled(baskets: Baskets, labelling: Labelling, census: Census) -> Baskets:
    if not labelling.is_needed:
        return baskets
    census.counts = baskets.sets.item_counts(baskets.n_items)
    return applied_whole(labelling(template_of(baskets), census), baskets)


def _streamed(dataset: Dataset, labelling: Labelling, options: Options, run: Run) -> Stream:
    if run.memory < LEAST_MEMORY:
        raise LimitError(
            f"--memory {format_bytes(run.memory)} is too small to read a file in pieces. "
            "Give it 64MB or more."
        )
    if options.customer is not None:
        raise cannot_stream("--customer", options)
    stream = Stream(Scanner(dataset, options.ignore_case), [labelling] * labelling.is_needed)
    if options.cluster is None:
        stream.prepare(run)
    return stream


def cannot_stream(flag: str, options: Options) -> MiningError:
    way_out = "raise --memory" if options.cluster is None else "drop --cluster"
    return MiningError(
        f"{flag} needs the baskets in memory, and these are streamed. Remove it, or {way_out}."
    )
