"""Whatever the user gave, as feeds of parts."""

import io
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from fim_magics.errors import MiningError, brief
from fim_magics.options.command_line import CommandLine
from fim_magics.options.declarations import Options
from fim_magics.reading.blocks import BlockSource, Ready
from fim_magics.reading.files import File, find_files, is_path, members, names_files
from fim_magics.reading.formats import frames
from fim_magics.reading.formats.dask import DaskPartition, dask_partitions
from fim_magics.reading.formats.delimited import TextTable
from fim_magics.reading.formats.notation import CellText, is_notation, without_comments
from fim_magics.reading.formats.python import collection_part
from fim_magics.reading.formats.registry import Content, open_file, typed_feed
from fim_magics.reading.infer.preview import is_all_flags
from fim_magics.reading.notes import some
from fim_magics.reading.reader import Reader
from fim_magics.reading.tables import RowTable, needs_table, refuse_options, refuse_table_options
from fim_magics.reading.text import Text
from fim_magics.runtime.run import Run

LARGEST_CELL = 1 << 25
_MOST_PATHS_ON_A_LINE = 5
_CELL_HEAD = 1 << 16
_NOT_FOR_OBJECTS = ("sep", "header", "encoding", "sheet")


@dataclass(frozen=True)
class Dataset:
    """`names` are those that the files give their items. Only `files` on disk can be streamed."""

    feeds: Sequence[BlockSource]
    files: Sequence[File] = ()
    texts: Sequence[Text] = ()
    names: dict[str, str] = field(default_factory=dict)
    remarks: tuple[str, ...] = ()

    @property
    def description(self) -> str:
        first = self.feeds[0]
        more = (
            f" and {len(self.feeds) - 1:,} more" if len(self.feeds) > 1 and not self.is_dask else ""
        )
        return " · ".join(filter(None, (first.name + more, first.how)))

    @property
    def notes(self) -> tuple[str, ...]:
        return (*self.remarks, *dict.fromkeys(note for feed in self.feeds for note in feed.notes))

    @property
    def readers(self) -> list[Reader]:
        return [feed for feed in self.feeds if isinstance(feed, Reader)]

    @property
    def by_key(self) -> bool:
        return any(feed.by_key for feed in self.feeds)

    @property
    def is_dask(self) -> bool:
        return isinstance(self.feeds[0], DaskPartition)

    @property
    def in_runs(self) -> bool:
        return isinstance(self.feeds[0], Reader) and self.feeds[0].plan.in_runs

    @property
    def encodings(self) -> list[str]:
        """Those other than UTF-8, as far as the files have been read."""
        return sorted({text.encoding or "utf-8" for text in self.texts} - {"utf-8"})

    def size(self) -> tuple[int, int]:
        sizes = [feed.size() for feed in self.feeds]
        return sum(baskets for baskets, _ in sizes), sum(items for _, items in sizes)


def open_dataset(source: Any, options: Options, run: Run) -> Dataset:
    if isinstance(source, CellText):
        return Dataset([_cell_feed(source.text, _with_line(options, ()), run)])
    if names_files(source):
        paths = tuple(map(os.fsdecode, [source] if is_path(source) else source))
        if len(paths) <= _MOST_PATHS_ON_A_LINE:
            options = _with_line(options, paths)
        return _of_files(find_files(source), options, run)
    if isinstance(source, io.IOBase):
        return _of_files(members(file_of(source)), options, run)
    refuse_options(options, _NOT_FOR_OBJECTS, "data that is not a file or a cell")
    if options.cluster is not None and hasattr(source, "__dask_graph__"):
        return Dataset(dask_partitions(source, options, run))
    return Dataset([_object_feed(source, options, run)])


def _with_line(options: Options, paths: tuple[str, ...]) -> Options:
    """For a call from Python, add the line that would do the same, so that one can be offered."""
    return replace(options, line=options.line or CommandLine(paths, options.given()))


def file_of(stream: Any) -> File:
    content = stream.read()
    name = os.path.basename(str(getattr(stream, "name", "the open file")))
    return File(name, content=content if isinstance(content, bytes) else content.encode())


def _of_files(files: list[File], given: Options, run: Run) -> Dataset:
    feeds: list[BlockSource] = []
    contents, empty = [], []
    for file in files:
        first = feeds[0] if feeds and isinstance(feeds[0], Reader) else None
        content, options = _open_like(file, first, given, run)
        if isinstance(content.data, Ready):
            feeds.append(content.data)
        elif content.data.preview.rows:
            feeds.append(Reader(content.data, _declared(content, options), len(feeds)))
        else:
            empty.append(content.data.name)
        contents.append(content)
    if not feeds:
        raise MiningError(f"{empty[0]} has no rows of data. Check that it was saved in full.")
    if len({isinstance(feed, Ready) for feed in feeds}) > 1 and any(feed.by_key for feed in feeds):
        raise MiningError(
            f"The files {some(f.name for f in feeds)} differ in layout. Mine each alone."
        )
    return Dataset(
        feeds,
        files if all(file.path for file in files) else (),
        [content.text for content in contents if content.text],
        {item: name for content in contents for item, name in content.names.items()},
        (f"Found no rows of data in {some(empty)}.",) * bool(empty),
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


def _cell_feed(body: str, options: Options, run: Run) -> BlockSource:
    refuse_options(options, ("encoding", "sheet"), "a cell")
    if len(body) > LARGEST_CELL:
        raise MiningError(
            f"The cell holds {len(body):,} characters, and the limit is {LARGEST_CELL:,}. "
            "Save it as a file, and mine that."
        )
    content = body.encode(errors="replace")
    text = without_comments(content.decode())
    tabular = needs_table(options, "lines") or bool(options.header)
    if not tabular and (options.layout or is_notation(text[:_CELL_HEAD])):
        return typed_feed("", text, options, run)
    complete = len(body) <= _CELL_HEAD
    head = content.decode() if complete else body[: body.rfind("\n", 0, _CELL_HEAD) + 1]
    table = TextTable(Text(File("the cell", content=content), "utf-8"), head, complete, options)
    if table.preview.rows:
        reader = Reader(table, options)
        plan = reader.plan
        if tabular or table.preview.header or plan.layout != "lines" or plan.key or plan.notes:
            reader.name = ""
            return reader
    elif tabular:
        raise MiningError("The cell has no rows of data. Type them below the header.")
    return typed_feed("", text, options, run)


def _object_feed(source: Any, options: Options, run: Run) -> BlockSource:
    if hasattr(source, "__dask_graph__"):
        source = run.call(source.compute)
    elif frames.comes_from(source, "polars", "LazyFrame"):
        source = run.call(source.collect)
    if part := frames.onehot_part(source, options, run):
        kind = "DataFrame" if frames.comes_from(source, "pandas") else "Matrix"
        return Ready(kind, "one-hot, a column per item", part)
    if frames.comes_from(source, "scipy"):
        refuse_table_options(options, "onehot", "a sparse matrix")
        raise MiningError("This sparse array is not a matrix. Give one with a row for each basket.")
    if _is_series_of_lists(source) and not needs_table(options, "list"):
        part = collection_part(source.tolist(), run, frames.series_keys(source))
        return Ready("Series", "a list for each basket", part)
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
    return Ready("", "a Python collection for each basket", collection_part(source, run))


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
    records = isinstance(source, list) and bool(source) and isinstance(source[0], Mapping)
    if (records or has_columns) and isinstance(source, Iterable):
        return frames.array_table(source if isinstance(source, Mapping) else list(source))
    return None
