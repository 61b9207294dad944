"""Read a dataset as a source of baskets: into memory if it fits, or else as a stream."""

from fim_magics.data.baskets import Baskets, Source
from fim_magics.errors import LimitError, MiningError
from fim_magics.options.declarations import Options, Stage, flag_of
from fim_magics.reading.blocks import Ready
from fim_magics.reading.chunks import PassSummary
from fim_magics.reading.datasets import Dataset
from fim_magics.reading.stream import LEAST_MEMORY, Passes, Planner, Stream, TooLargeError
from fim_magics.runtime.machine import format_bytes
from fim_magics.runtime.run import Run, call_if_large


def read_whole(dataset: Dataset, planner: Planner, run: Run) -> Baskets:
    if dataset.baskets is not None:
        return planner(dataset.baskets, PassSummary())[0]
    baskets, summary = Passes(dataset).loaded(run)
    return call_if_large(summary.n_entries >> 4, run, planner, baskets, summary)[0]


def read_or_stream(dataset: Dataset, planner: Planner, options: Options, run: Run) -> Source:
    """Baskets; or a stream, for files that would not fit in memory or that a cluster will read."""
    is_read_at_once = any(isinstance(source, Ready) for source in dataset.sources)
    if is_read_at_once or not (dataset.files or dataset.is_dask):
        return read_whole(dataset, planner, run)
    if options.cluster is None and dataset.bytes_to_mine() <= run.memory:
        try:
            return read_whole(dataset, planner, run)
        except TooLargeError:
            pass  # the first rows were no guide to the rest
    if run.memory < LEAST_MEMORY:
        raise LimitError(
            f"--memory {format_bytes(run.memory)} is too small to read a file in pieces. "
            "Give it 64MB or more."
        )
    for name, value in options.given(Stage.ATTRIBUTE).items():
        if value is not False:
            raise cannot_stream(flag_of(name), options)
    return Stream(Passes(dataset.without_guessed_roles()), [planner])


def cannot_stream(flag: str, options: Options) -> MiningError:
    way_out = "raise --memory" if options.cluster is None else "drop --cluster"
    return MiningError(
        f"{flag} needs the baskets in memory, and these are streamed. Remove it, or {way_out}."
    )
