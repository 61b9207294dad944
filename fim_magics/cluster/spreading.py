"""One pass over a source as a Dask graph: each task reads a piece and works on its baskets."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa

from fim_magics.data.baskets import Baskets, Source
from fim_magics.reading.partitions import Partition
from fim_magics.reading.stream import Stream
from fim_magics.runtime.dask_client import computed
from fim_magics.runtime.run import Run

Work = Callable[[Baskets], Any]
_SUMMED_AT_ONCE = 8
_ROWS = pa.schema({"key": pa.string(), "item": pa.string()})


def spread(
    client: Any, source: Source, n_pieces: int, work: Work, summed: bool, phase: str, run: Run
) -> list[Any]:
    """What `work` gives for each piece; or, if `summed`, a list of just their sum."""
    from dask import delayed

    shared = delayed(work, traverse=False)
    if isinstance(source, Baskets):
        rows = (np.arange(first, len(source), n_pieces) for first in range(n_pieces))
        dealt = (Baskets(source.sets.take(row), source.labels) for row in rows if len(row))
        outcomes = [shared(delayed(part, traverse=False)) for part in dealt]
        return computed(client, _total(outcomes) if summed else outcomes, phase, run)
    assert isinstance(source, Stream)

    def survey_all(survey: Callable[[Partition], Any], pieces: Any) -> list[Any]:
        run.reads += 1
        return computed(
            client, [delayed(survey)(_loaded(p)) for p in pieces], "Reading labels", run
        )

    pieces = source.pieces(n_pieces, survey_all)
    if source.by_key:
        read = [delayed(_rows, nout=3)(_loaded(piece)) for piece in pieces]
        finish = delayed(pieces[0].finish.of_rows, traverse=False)
        parts = _grouped_by_key([rows for rows, _, _ in read], max(n_pieces, len(pieces)))
        kind = delayed(_item_type)([kind for _, _, kind in read])
        done = [delayed(_work_on_rows, nout=2)(finish, part, kind, shared) for part in parts]
        surveys = [survey for _, survey, _ in read]
    else:
        both = [delayed(_work_on_piece, nout=3)(_loaded(piece), shared) for piece in pieces]
        done, surveys = [(a, b) for a, b, _ in both], [survey for _, _, survey in both]
    outcomes, reports = [outcome for outcome, _ in done], [report for _, report in done]
    tasks = [*surveys, *reports, *(_total(outcomes) if summed else outcomes)]
    values = computed(client, tasks, phase, run)
    dropped, sizes = zip(*values[len(surveys) : len(surveys) + len(reports)], strict=True)
    n_baskets, n_entries = np.sum(sizes, axis=0).tolist()
    run.reads += 1
    source.record(values[: len(surveys)], dropped, (n_baskets, n_entries))
    return values[len(surveys) + len(reports) :]


def _loaded(piece: Partition) -> Any:
    """The piece as a task, which depends on the partitions of a Dask collection that it holds."""
    from dask import delayed

    bare = delayed(piece.holding([None] * len(piece.inputs)), traverse=False)
    return delayed(Partition.holding)(bare, piece.inputs)


def _rows(piece: Partition) -> tuple[Any, Any, Any]:
    """Items are shuffled as text, since an empty piece cannot tell their type."""
    rows, survey = piece.rows()
    return _as_frame(rows.cast(_ROWS)), survey, rows["item"].type


def _item_type(kinds: list[Any]) -> Any:
    return next((kind for kind in kinds if kind != pa.string()), pa.string())


def _as_frame(rows: pa.Table) -> Any:
    import pandas as pd

    return rows.to_pandas(types_mapper=pd.ArrowDtype)


def _grouped_by_key(frames: list[Any], n_parts: int) -> list[Any]:
    import dask.dataframe as dd

    rows = dd.from_delayed(frames, meta=_as_frame(_ROWS.empty_table()), verify_meta=False)
    return list(rows.shuffle("key", npartitions=n_parts).to_delayed())


def _work_on_piece(piece: Partition, work: Work) -> tuple[Any, Any, Any]:
    baskets, survey, dropped = piece.read()
    return work(baskets), (dropped, baskets.estimate()), survey


def _work_on_rows(finish: Any, frame: Any, kind: Any, work: Work) -> tuple[Any, Any]:
    rows = pa.Table.from_pandas(frame, preserve_index=False)
    baskets, dropped = finish(rows.cast(pa.schema({"key": pa.string(), "item": kind})))
    return work(baskets), (dropped, baskets.estimate())


def _total(tasks: list[Any]) -> list[Any]:
    from dask import delayed

    while len(tasks) > 1:
        starts = range(0, len(tasks), _SUMMED_AT_ONCE)
        tasks = [delayed(sum)(tasks[start : start + _SUMMED_AT_ONCE]) for start in starts]
    return tasks
