"""Open whatever the user gave: a cell, files, a frame or a Python collection."""

import io
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from fim_magics.data.baskets import Baskets, Recipe
from fim_magics.errors import MiningError, brief, some
from fim_magics.options.command_line import CommandLine
from fim_magics.options.declarations import Options, Stage
from fim_magics.reading.arrow_text import Words
from fim_magics.reading.blocks import BlockSource, Ready
from fim_magics.reading.chunks import Census
from fim_magics.reading.files import File, find_files, is_path, members, names_files
from fim_magics.reading.formats import frames
from fim_magics.reading.formats.dask import DaskPartition, dask_partitions
from fim_magics.reading.formats.delimited import TextTable
from fim_magics.reading.formats.notation import (
    CellText,
    has_typed_marks,
    is_notation,
    typed_source,
    without_comments,
)
from fim_magics.reading.formats.probe import Content
from fim_magics.reading.formats.python import collection_chunk
from fim_magics.reading.formats.registry import open_file
from fim_magics.reading.infer.preview import is_all_flags
from fim_magics.reading.notes import check_lengths, encoding_notes, label_notes, tally_notes
from fim_magics.reading.reader import Reader
from fim_magics.reading.tables import RowTable, needs_table, refuse_options, refuse_table_options
from fim_magics.reading.text import Text
from fim_magics.runtime.run import Run

LARGEST_CELL = 1 << 25
_MOST_PATHS_ON_A_LINE = 5
_CELL_HEAD = 1 << 16
_ALL_SINGLE = (
    "The baskets hold one item each. Put commas or spaces between items, or check --basket, "
    "--item and --sep."
)


@dataclass(frozen=True)
class Dataset:
    """What the user gave, opened and understood, but not yet read."""

    sources: Sequence[BlockSource]
    # Only if all are on disk, and so can be read again.
    files: Sequence[File] = ()
    texts: Sequence[Text] = ()
    # The names that the files declare for their items.
    names: dict[str, str] = field(default_factory=dict)
    remarks: tuple[str, ...] = ()
    recipe: Recipe = field(default_factory=Recipe)
    # In place of any source: baskets that have been read already.
    baskets: Baskets | None = None

    @property
    def description(self) -> str:
        first = self.sources[0]
        more = (
            f" and {len(self.sources) - 1:,} more"
            if len(self.sources) > 1 and not self.is_dask
            else ""
        )
        return " · ".join(filter(None, (first.name + more, first.how)))

    @property
    def notes(self) -> tuple[str, ...]:
        return (
            *self.remarks,
            *dict.fromkeys(note for source in self.sources for note in source.notes),
        )

    @property
    def readers(self) -> list[Reader]:
        return [source for source in self.sources if isinstance(source, Reader)]

    @property
    def by_key(self) -> bool:
        return any(source.by_key for source in self.sources)

    @property
    def is_dask(self) -> bool:
        return any(isinstance(source, DaskPartition) for source in self.sources[:1])

    def size(self) -> tuple[int, int]:
        sizes = [source.size() for source in self.sources]
        return sum(baskets for baskets, _ in sizes), sum(items for _, items in sizes)

    def bytes_to_mine(self) -> int:
        """The baskets, their copy while they are joined, and a miner's own."""
        n_baskets, n_entries = self.size()
        return 16 * n_entries + (96 if self.by_key else 32) * n_baskets

    def check_unchanged(self) -> None:
        for file in self.files:
            file.check_unchanged()

    def notes_after(self, census: Census, words: Words) -> tuple[str, ...]:
        """All the notes of a whole pass. Data that gave no basket is refused."""
        check_lengths(words)
        readers, dropped = self.readers[:1], tally_notes(census.tally)
        if not census.n_baskets:
            misspelt = [sentence for reader in readers for sentence in reader.misspelt_values()]
            advice = (
                " ".join([*dropped, *misspelt]) or "Give one basket a line, or a list of lists."
            )
            raise MiningError(f"{self.sources[0].name or 'The data'} holds no baskets. {advice}")
        encodings = census.encodings | {text.encoding for text in self.texts}
        notes = [*self.notes, *encoding_notes(sorted(filter(None, encodings - {"utf-8"})), words)]
        notes += [*dropped, *(note for r in readers for note in r.idle_tests(census.tally))]
        returns = census.n_runs - census.n_baskets
        if readers and readers[0].plan.in_runs and returns > 2 + census.n_baskets / 5:
            notes.append(
                f"A basket's key comes back further down {returns:,} times, and those rows were "
                "joined. If keys start anew each day or in each shop, add that column to --basket."
            )
        if 1 < census.n_baskets == census.n_entries:
            notes.append(_ALL_SINGLE)
        return (*notes, *label_notes(words, self.recipe.options.ignore_case))


def open_dataset(source: Any, options: Options, run: Run) -> Dataset:
    if isinstance(source, Baskets):
        refuse_options(options, Stage.READ, "baskets that have already been read")
        return Dataset((), baskets=source)
    paths = []
    if isinstance(source, CellText):
        dataset = Dataset([_cell_source(source.text, options, run)])
    elif names_files(source):
        files = find_files(source)
        dataset, paths = _of_files(files, options, run), [file.path for file in files]
    elif isinstance(source, io.IOBase):
        dataset = _of_files(members(file_of(source)), options, run)
        name: Any = getattr(source, "name", None)
        paths = [Path(name).absolute()] if is_path(name) else []
    else:
        refuse_options(options, Stage.FILE, "data that is not a file or a cell")
        if options.cluster is not None and hasattr(source, "__dask_graph__"):
            dataset = Dataset(dask_partitions(source, options, run))
        else:
            dataset = Dataset([_object_source(source, options, run)])
    read = Options(**options.given(Stage.READ | Stage.LABEL))
    recipe = Recipe(read, (), is_listed(source), tuple(dict.fromkeys(filter(None, paths))))
    return replace(dataset, recipe=recipe)


def is_listed(source: object) -> bool:
    """Whether a source is a plain Python collection, which is baskets unless options say more."""
    if not isinstance(source, list | tuple | dict) or isinstance(source, CellText):
        return False
    return not names_files(source) and not _holds_records(source)


def _holds_records(source: object) -> bool:
    return isinstance(source, list) and bool(source) and isinstance(source[0], Mapping)


def with_line(source: Any, options: Options) -> Options:
    """For a call from Python, add the line that would do the same, so that one can be offered."""
    if isinstance(source, CellText):
        return replace(options, line=options.line or CommandLine((), options.given()))
    paths = ([source] if is_path(source) else source) if names_files(source) else []
    if options.line or not 0 < len(paths) <= _MOST_PATHS_ON_A_LINE:
        return options
    return replace(options, line=CommandLine(tuple(map(os.fsdecode, paths)), options.given()))


def file_of(stream: Any) -> File:
    content = stream.read()
    name = os.path.basename(str(getattr(stream, "name", "the open file")))
    return File(name, content=content if isinstance(content, bytes) else content.encode())


def _of_files(files: list[File], given: Options, run: Run) -> Dataset:
    sources: list[BlockSource] = []
    contents, empty = [], []
    for file in files:
        first = sources[0] if sources and isinstance(sources[0], Reader) else None
        content, options = _open_like(file, first, given, run)
        if isinstance(content.data, Ready):
            sources.append(content.data)
        elif content.data.preview.rows:
            reader = Reader(content.data, _declared(content, options), len(sources))
            sources.append(_retyped(reader, content, options, run) or reader)
        else:
            empty.append(content.data.name)
        contents.append(content)
    if not sources:
        raise MiningError(f"{empty[0]} has no rows of data. Check that it was saved in full.")
    if len({isinstance(source, Ready) for source in sources}) > 1 and any(
        source.by_key for source in sources
    ):
        raise MiningError(
            f"The files {some(f.name for f in sources)} differ in layout. Mine each alone."
        )
    return Dataset(
        sources,
        files if all(file.path for file in files) else (),
        [content.text for content in contents if content.text],
        {item: name for content in contents for item, name in content.names.items()},
        (f"Found no rows of data in {some(empty)}.",) if empty else (),
    )


def _open_like(
    file: File, first: Reader | None, given: Options, run: Run
) -> tuple[Content, Options]:
    """A further file is read as the first was, though its columns may be in another order."""
    if first is None:
        return open_file(file, given, run), given
    plan, table = first.plan, first.table
    options = replace(given, layout=plan.layout)
    if plan.by_key:
        options = replace(options, basket=tuple(column.name for column in plan.key))
    if plan.layout in ("long", "list"):
        options = replace(options, item=plan.items[0].name, columns=())
    content = open_file(file, given, run)
    other = content.data
    if isinstance(table, TextTable) and isinstance(other, TextTable):
        # A short file may show too little to be judged by itself.
        changes: dict[str, Any] = {}
        if other.preview.sep == " " != table.preview.sep and plan.layout == "lines":
            changes["sep"] = table.preview.sep
        if table.heading.has_header and not other.heading.has_header:
            known = set(table.preview.header or ()) & set(
                other.preview.rows[0] if other.preview.rows else ()
            )
            changes |= {"header": True} if known else {}
        if changes:
            content = open_file(file, replace(given, **changes), run)
    return content, options


def _declared(content: Content, options: Options) -> Options:
    """The options, with the layout that the file's format implies unless they imply another."""
    if options.layout or options.basket or options.item is not None:
        return options
    if content.layout == "table" and not isinstance(content.data, Ready):
        return replace(
            options, layout="onehot" if is_all_flags(content.data.preview.columns) else "table"
        )
    return replace(options, layout=content.layout)


def _is_plain_lines(reader: Reader) -> bool:
    plan = reader.plan
    return plan.layout == "lines" and not (reader.table.preview.header or plan.key or plan.notes)


def _retyped(reader: Reader, content: Content, options: Options, run: Run) -> Ready | None:
    """A short file of lines is read as a cell would be, if it has marks that CSV does not."""
    text = content.text
    if text and not content.layout and _is_plain_lines(reader) and text.size() <= _CELL_HEAD:
        typed = without_comments(text.whole(run.free))
        if has_typed_marks(typed) and not (needs_table(options, "lines") or reader.notes):
            return typed_source(reader.name, typed, options, run)
    return None


def _cell_source(body: str, options: Options, run: Run) -> BlockSource:
    refuse_options(options, Stage.FILE, "a cell", but=("sep", "header"))
    if len(body) > LARGEST_CELL:
        raise MiningError(
            f"The cell holds {len(body):,} characters, and the limit is {LARGEST_CELL:,}. "
            "Save it as a file, and mine that."
        )
    content = body.encode(errors="replace")
    text = without_comments(content.decode())
    tabular = needs_table(options, "lines") or bool(options.header)
    if not tabular and (options.layout or is_notation(text[:_CELL_HEAD])):
        return typed_source("", text, options, run)
    complete = len(body) <= _CELL_HEAD
    head = content.decode() if complete else body[: body.rfind("\n", 0, _CELL_HEAD) + 1]
    table = TextTable(Text(File("the cell", content=content), "utf-8"), head, complete, options)
    if table.preview.rows:
        reader = Reader(table, options)
        if tabular or not _is_plain_lines(reader):
            reader.name = ""
            return reader
    elif tabular:
        raise MiningError("The cell has no rows of data. Type them below the header.")
    return typed_source("", text, options, run)


def _object_source(source: Any, options: Options, run: Run) -> BlockSource:
    if hasattr(source, "__dask_graph__"):
        source = run.call(source.compute)
    elif frames.comes_from(source, "polars", "LazyFrame"):
        source = run.call(source.collect)
    if chunk := frames.onehot_chunk(source, options, run):
        kind = "DataFrame" if frames.comes_from(source, "pandas") else "Matrix"
        return Ready(kind, "one-hot, a column per item", chunk)
    if frames.comes_from(source, "scipy"):
        refuse_table_options(options, "onehot", "a sparse matrix")
        raise MiningError("This sparse array is not a matrix. Give one with a row for each basket.")
    if _is_series_of_lists(source) and not needs_table(options, "list"):
        chunk = collection_chunk(source.tolist(), run, frames.series_keys(source))
        return Ready("Series", "a list for each basket", chunk)
    if table := object_table(
        source, needs_table(options, "lines") and needs_table(options, "list")
    ):
        if not table.preview.rows or not table.preview.columns:
            raise MiningError(f"The {table.name} has no rows of data. Check what made it.")
        return Reader(table, options)
    if not isinstance(source, Iterable) or isinstance(source, bytes):
        raise MiningError(
            f"Cannot read baskets from {brief(source)}. Give a file's name, a frame, or a list "
            "of baskets."
        )
    return Ready("", "a Python collection for each basket", collection_chunk(source, run))


def _is_series_of_lists(source: Any) -> bool:
    if not frames.comes_from(source, "pandas", "Series") or source.dtype != object:
        return False
    cells = source.iloc[:100].tolist()
    return any(isinstance(cell, list | tuple | set | frozenset | np.ndarray) for cell in cells)


def object_table(source: Any, has_columns: bool) -> RowTable | None:
    """A Python object as a table; plain collections only if they are known to have columns."""
    if frames.comes_from(source, "pandas", "DataFrame"):
        return frames.frame_table(source)
    if frames.comes_from(source, "pandas", "Series"):
        return frames.series_table(source)
    if hasattr(source, "__arrow_c_stream__") or hasattr(source, "__arrow_c_array__"):
        return frames.stream_table(source)
    if isinstance(source, np.ndarray) and (source.ndim > 1 or source.dtype.names):
        return frames.array_table(source)
    if (_holds_records(source) or has_columns) and isinstance(source, Iterable):
        return frames.array_table(source if isinstance(source, Mapping) else list(source))
    return None
