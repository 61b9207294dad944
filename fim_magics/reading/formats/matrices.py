"""One-hot matrices, dense or sparse, as chunks."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fim_magics.arrays import Array
from fim_magics.data.sets import Sets, as_sets, transposed
from fim_magics.reading.arrow_text import distinct
from fim_magics.reading.chunks import Chunk
from fim_magics.reading.layouts import negatives_noted
from fim_magics.runtime.run import Run

# NumPy looks at each cell twice, so it is given no more than the cache holds.
_CACHED_CELLS = 1 << 19
_TASK_CELLS = 1 << 22


def dense_chunk(values: Array, labels: Sequence[Any], run: Run) -> Chunk:
    by_column = values.flags.f_contiguous and not values.flags.c_contiguous
    lines = values.T if by_column else values
    step = _TASK_CELLS // max(lines.shape[1], 1) + 1
    slices = [lines[start : start + step] for start in range(0, len(lines), step)]
    found = run.map(_marked, slices) if len(slices) > 1 else [_marked(lines)]
    sets = Sets.joined([sets for sets, _ in found])
    sets = transposed(sets, len(values)) if by_column else sets
    return _labelled(sets, labels, sum(negatives for _, negatives in found))


def _marked(lines: Array) -> tuple[Sets, int]:
    """Where each line is above zero, and how many cells are below it."""
    width = lines.shape[1]
    step = _CACHED_CELLS // max(width, 1) + 1
    sizes, items, negatives = [np.empty(0, np.int64)], [np.empty(0, np.int32)], 0
    for start in range(0, len(lines), step):
        cells = lines[start : start + step]
        if cells.dtype.kind in "if" and not cells.min(initial=0) >= 0:
            negatives += int(np.count_nonzero(cells < 0))
        places = np.flatnonzero(cells if cells.dtype == bool else cells > 0)
        starts = np.arange(len(cells) + 1) * width
        sizes.append(np.diff(np.searchsorted(places, starts)))
        items.append((places - np.repeat(starts[:-1], sizes[-1])).astype(np.int32))
    return Sets.of_sizes(np.concatenate(sizes), np.concatenate(items)), negatives


def sparse_chunk(matrix: Any, labels: Sequence[Any]) -> Chunk:
    rows = matrix.tocsr(copy=True)
    rows.sum_duplicates()
    negatives = int(np.count_nonzero(rows.data < 0))
    rows.data = rows.data > 0
    rows.eliminate_zeros()
    return _labelled(Sets.of_sizes(np.diff(rows.indptr), rows.indices), labels, negatives)


def _labelled(sets: Sets, labels: Sequence[Any], negatives: int) -> Chunk:
    new_ids, words = distinct(list(labels))
    chunk = Chunk(sets if len(words) == len(labels) else as_sets(sets, new_ids), words)
    return replace(chunk.pruned(), noted=negatives_noted(negatives))
