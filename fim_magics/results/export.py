"""Itemsets as Arrow lists, as frozensets and as CSV."""

import codecs
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from fim_magics.arrays import Array
from fim_magics.data.labels import Labels
from fim_magics.data.sets import Sets
from fim_magics.errors import LimitError
from fim_magics.results.formats import COMPRESSIONS, format_of
from fim_magics.results.replacing import FilePath, replacing
from fim_magics.runtime.garbage import collector_paused
from fim_magics.runtime.run import Run

_CHUNK = 1 << 16
# As numbers, as cells and as a line, with room for the buffers that grow.
_BYTES_A_CSV_ROW = 4096


def arrow_of(values: Array) -> pa.Array:
    """A view of contiguous numbers. `pa.array` would import pandas to look at them."""
    kind = pa.from_numpy_dtype(values.dtype)
    return pa.Array.from_buffers(kind, len(values), [None, pa.py_buffer(values)])


def label_lists(sets: Sets, labels: Labels) -> pa.Array:
    """The sets as lists of dictionary-encoded labels, over the same memory."""
    items = pa.DictionaryArray.from_arrays(arrow_of(sets.items), labels.arrow, safe=False)
    buffers = [None, pa.py_buffer(sets.offsets)]
    return pa.Array.from_buffers(pa.large_list(items.type), sets.n, buffers, children=[items])


def frozensets(sets: Sets, labels: Labels, run: Run) -> Array:
    """An object array with a frozenset of labels for each set."""
    sizes = sets.sizes()
    try:
        run.require(int(np.where(sizes < 5, 216, 640 + 32 * sizes).sum()), "so many frozensets")
    except LimitError as error:
        raise LimitError(f"{error} Use to_arrow(), or head(n) first.") from None
    made = np.empty(sets.n, object)
    with collector_paused():
        for first in range(0, sets.n, _CHUNK):
            run.progress.report("Making frozensets", first / sets.n)
            chunk = sizes[first : first + _CHUNK]
            for size in np.flatnonzero(np.bincount(chunk)).tolist():
                rows = first + np.flatnonzero(chunk == size)
                members = labels.objects[sets.items[sets.offsets[rows] + np.arange(size)[:, None]]]
                made[rows] = np.fromiter(
                    map(frozenset, zip(*members.tolist(), strict=True)), object, len(rows)
                )
    return made


def csv_labels(labels: Labels) -> Labels:
    """Labels to be joined by commas: as text, and in quotes where they hold a comma or a quote."""
    quoted = [
        '"' + text.replace('"', '""') + '"' if "," in text or '"' in text else text
        for text in labels.arrow_texts.to_pylist()
    ]
    return Labels(pa.array(quoted, pa.large_string()))


def csv_cells(sets: Sets, labels: Labels) -> pa.Array:
    """A cell for each set. One that a spreadsheet would run as a formula gets a leading quote."""
    import pyarrow.compute as pc

    words = pa.LargeListArray.from_arrays(sets.offsets, labels.arrow.take(sets.items))
    cells = pc.binary_join(words, pa.scalar(", ", pa.large_string()))
    return pc.replace_substring_regex(cells, r'^([\t\r\n]|[\s"]*[=+\-@＝＋－＠])', r"'\1")  # noqa: RUF001


def write_csv(
    path: FilePath, inputs: Sequence[Path], batch: Callable[[slice], pa.Table], n: int, run: Run
) -> None:
    """`batch` gives some of the `n` rows. Each thread makes a batch, and its text."""
    from pyarrow import csv

    separator = "\t" if format_of(path, (".csv", ".tsv"), ".csv") == ".tsv" else ","

    def as_text(start: int) -> pa.Buffer:
        text, rows = pa.BufferOutputStream(), batch(slice(start, start + step))
        csv.write_csv(rows, text, csv.WriteOptions(include_header=start == 0, delimiter=separator))
        return text.getvalue()

    step = min(max(run.free // (_BYTES_A_CSV_ROW * run.jobs), 256), _CHUNK)
    starts = range(0, max(n, 1), step)
    # Python opens the file, since Arrow refuses a path that is not UTF-8.
    with (
        replacing(path, inputs) as draft,
        pa.output_stream(
            draft.open("wb"), compression=COMPRESSIONS.get(draft.suffix.lower())
        ) as file,
    ):
        file.write(codecs.BOM_UTF8)  # or Excel reads accents in a local code page
        for at in range(0, len(starts), run.jobs):
            run.progress.report("Writing CSV", at / len(starts))
            for text in run.map(as_text, starts[at : at + run.jobs]):
                file.write(text)
