"""One pass over a source as a Dask graph: each task reads a partition and works on its baskets."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from fim_magics.dask_client import ClusterError, computed
from fim_magics.data.baskets import Baskets, Source
from fim_magics.errors import LimitError, MiningError
from fim_magics.reading.assembly import ROW_FACTS
from fim_magics.reading.partitions import Partition, Report
from fim_magics.reading.stream import Stream
from fim_magics.reading.text import Text
from fim_magics.runtime.run import Run

Work = Callable[[Baskets], Any]
_SUMMED_AT_ONCE = 8
_ROWS = pa.schema({"key": pa.string(), "item": pa.string()} | ROW_FACTS)


def spread(
    client: Any, source: Source, n_partitions: int, work: Work, summed: bool, phase: str, run: Run
) -> list[Any]:
    """What `work` gives for each partition; or, if `summed`, a list of just their sum."""
    from dask import delayed

    shared = delayed(work, traverse=False)
    if isinstance(source, Baskets):
        rows = (np.arange(first, len(source), n_partitions) for first in range(n_partitions))
        dealt = (Baskets(source.sets.take(row), source.labels) for row in rows if len(row))
        outcomes = [shared(delayed(part, traverse=False)) for part in dealt]
        return computed(client, _total(outcomes) if summed else outcomes, phase, run)
    assert isinstance(source, Stream)
    if source.awaits_labels:
        _read(client, source, n_partitions, delayed(len), False, "Reading labels", run)
    return _read(client, source, n_partitions, shared, summed, phase, run)


def _read(
    client: Any, stream: Stream, n: int, work: Any, summed: bool, phase: str, run: Run
) -> list[Any]:
    from dask import delayed

    partitions = stream.partitions(n)
    reports = []
    if stream.dataset.by_key:
        read = [delayed(_rows, nout=3)(_loaded(partition)) for partition in partitions]
        reports = [report for _, report, _ in read]
        finish = delayed(partitions[0].finish.of_rows, traverse=False)
        parts = _grouped_by_key([rows for rows, _, _ in read], max(n, len(partitions)))
        kind = delayed(_item_type)([kind for _, _, kind in read])
        done = [delayed(_work_on_rows, nout=2)(finish, part, kind, work) for part in parts]
    else:
        done = [delayed(_work_on_partition, nout=2)(_loaded(p), work) for p in partitions]
    reports += [report for _, report in done]
    outcomes = [outcome for outcome, _ in done]
    try:
        values = computed(
            client, [*reports, *(_total(outcomes) if summed else outcomes)], phase, run
        )
    except (LimitError, ClusterError):
        raise
    except MiningError:
        if not _find_row_starts(client, stream.dataset.texts, run):
            raise
        return _read(client, stream, n, work, summed, phase, run)
    run.reads += 1
    stream.record(values[: len(reports)])
    return values[len(reports) :]


def _find_row_starts(client: Any, texts: Sequence[Text], run: Run) -> bool:
    """Text is first cut at any line, which may be inside a cell. Returns whether there is news."""
    from dask import delayed

    texts = [text for text in texts if not text.row_starts]
    found = computed(client, [delayed(Text.surveyed)(t) for t in texts], "Finding the rows", run)
    for text, (encoding, starts) in zip(texts, found, strict=True):
        text.encoding, text.row_starts = encoding, starts
    run.reads += 1
    return any(text.row_starts for text in texts)


def _loaded(partition: Partition) -> Any:
    """The partition as a task, which depends on any parts of a Dask collection that it holds."""
    from dask import delayed

    bare = delayed(partition.holding([None] * len(partition.inputs)), traverse=False)
    return delayed(Partition.holding)(bare, partition.inputs)


def _rows(partition: Partition) -> tuple[Any, Any, Any]:
    """Items are shuffled as text, since an empty partition cannot tell their type."""
    rows, report = partition.rows()
    return _as_frame(rows.cast(_ROWS)), report, rows["item"].type


def _item_type(kinds: list[Any]) -> Any:
    return next((kind for kind in kinds if kind != pa.string()), pa.string())


def _as_frame(rows: pa.Table) -> Any:
    import pandas as pd

    return rows.to_pandas(types_mapper=pd.ArrowDtype)


def _grouped_by_key(frames: list[Any], n_parts: int) -> list[Any]:
    import dask.dataframe as dd

    rows = dd.from_delayed(frames, meta=_as_frame(_ROWS.empty_table()), verify_meta=False)
    return list(rows.shuffle("key", npartitions=n_parts).to_delayed())


def _work_on_partition(partition: Partition, work: Work) -> tuple[Any, Report]:
    baskets, report = partition.read()
    return work(baskets), report


def _work_on_rows(finish: Any, frame: Any, kind: Any, work: Work) -> tuple[Any, Report]:
    rows = pa.Table.from_pandas(frame, preserve_index=False)
    baskets, report = finish(rows.cast(_ROWS.set(1, pa.field("item", kind))))
    return work(baskets), report


def _total(tasks: list[Any]) -> list[Any]:
    from dask import delayed

    while len(tasks) > 1:
        starts = range(0, len(tasks), _SUMMED_AT_ONCE)
        tasks = [delayed(sum)(tasks[start : start + _SUMMED_AT_ONCE]) for start in starts]
    return tasks
