"""Open whatever the user gave: a cell, files, a frame or a Python collection."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from fim_magics.data.baskets import Baskets, Recipe
from fim_magics.errors import MiningError, counted, some
from fim_magics.options.command_line import CommandLine
from fim_magics.options.declarations import Options, Stage
from fim_magics.reading.arrow_text import Words
from fim_magics.reading.blocks import BlockSource, Ready
from fim_magics.reading.chunks import Census
from fim_magics.reading.files import File, find_files, is_path, members, names_files
from fim_magics.reading.formats.dask import DaskPartition, dask_partitions
from fim_magics.reading.formats.delimited import TextTable
from fim_magics.reading.formats.notation import CellText, has_typed_marks, typed_source
from fim_magics.reading.formats.probe import Content
from fim_magics.reading.formats.registry import open_file
from fim_magics.reading.formats.wrapping import without_comments
from fim_magics.reading.infer.checks import keys_start_again
from fim_magics.reading.infer.preview import is_all_flags
from fim_magics.reading.notes import check_lengths, encoding_notes, label_notes, tally_notes
from fim_magics.reading.objects import OpenedByUser, is_listed, object_source
from fim_magics.reading.reader import Reader
from fim_magics.reading.tables import needs_table, refuse_options
from fim_magics.reading.text import Text
from fim_magics.runtime.run import Run

LARGEST_CELL = 1 << 25
_MOST_PATHS_ON_A_LINE = 5
_LARGEST_TYPED_FILE = 1 << 16
CELL = "the cell"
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
    # Whether it is a file or a cell, as opposed to Python objects.
    is_written: bool = False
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
        return " · ".join(filter(None, (first.name.removeprefix(CELL) + more, first.how)))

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
        unusual, names = sorted(filter(None, encodings - {"utf-8"})), (n for _, n in census.names)
        notes = [*self.notes, *encoding_notes(unusual, words, names)]
        notes += [*dropped, *(note for r in readers for note in r.idle_tests(census.tally))]
        if readers and (returns := keys_start_again(readers[0].plan, census)):
            notes.append(
                f"A basket's key comes back further down {returns:,} times, and those rows were "
                "joined. If keys start anew each day or in each shop, add that column to --basket."
            )
        if 1 < census.n_baskets == census.n_entries:
            notes.append(_ALL_SINGLE)
        return (
            *notes,
            *label_notes(words, self.recipe.options.ignore_case is None and not self.is_written),
        )


def open_dataset(source: Any, options: Options, run: Run) -> Dataset:
    if isinstance(source, Baskets):
        refuse_options(options, Stage.READ, "baskets that have already been read", ["keep_returns"])
        return Dataset((), baskets=source)
    paths: list[Path | None] = []
    skipped: list[str] = []
    if isinstance(source, CellText):
        dataset = _of_cell(source.text, options, run)
    elif isinstance(source, OpenedByUser):
        dataset, paths = _of_files(members(source.file, skipped), options, run), [source.path]
    elif names_files(source):
        files = find_files(source, skipped)
        dataset, paths = _of_files(files, options, run), [file.path for file in files]
    elif hasattr(source, "__dask_graph__"):
        refuse_options(options, Stage.FILE, "a Dask collection")
        dataset = Dataset(dask_partitions(source, options, run))
    else:
        dataset = Dataset([object_source(source, options, run)])
    if skipped:
        note = f"Skipped {counted(len(skipped), 'file')} as no data: {some(skipped)}."
        dataset = replace(dataset, remarks=(note, *dataset.remarks))
    read = Options(**options.given(Stage.READ | Stage.LABEL))
    recipe = Recipe(read, (), is_listed(source), tuple(dict.fromkeys(filter(None, paths))))
    return replace(dataset, recipe=recipe)


def with_line(source: Any, options: Options) -> Options:
    """For a call from Python, add the line that would do the same, so that one can be offered."""
    if isinstance(source, CellText):
        return replace(options, line=options.line or CommandLine((), options.given()))
    paths = ([source] if is_path(source) else source) if names_files(source) else []
    if options.line or not 0 < len(paths) <= _MOST_PATHS_ON_A_LINE:
        return options
    return replace(options, line=CommandLine(tuple(map(os.fsdecode, paths)), options.given()))


def _of_cell(body: str, options: Options, run: Run) -> Dataset:
    refuse_options(options, Stage.FILE, "a cell", but=("sep", "header"))
    if len(body) > LARGEST_CELL:
        raise MiningError(
            f"The cell holds {len(body):,} characters, and the limit is {LARGEST_CELL:,}. "
            "Save it as a file, and mine that."
        )
    if not without_comments(body).strip():
        raise MiningError("The cell holds no baskets. Type one basket a line.")
    cell = File(CELL, content=body.encode(errors="replace"))
    return _of_files([cell], replace(options, encoding="utf-8"), run)


def _of_files(files: list[File], given: Options, run: Run) -> Dataset:
    sources: list[BlockSource] = []
    contents, empty = [], []
    for file in files:
        first = sources[0] if sources and isinstance(sources[0], Reader) else None
        if first and (twin := first.for_twin(file, len(sources))):
            sources.append(twin)
            contents.append(Content(twin.table, getattr(twin.table, "text", None)))
            continue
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
        raise MiningError(f"{empty[0]} has no rows of data. Check that it is all there.")
    is_mixed = len({isinstance(source, Ready) for source in sources}) > 1
    if is_mixed and any(source.by_key for source in sources):
        raise MiningError(
            f"The files {some(f.name for f in sources)} differ in layout. Mine each alone."
        )
    remarks = [note for content in contents for note in content.notes]
    if empty:
        remarks.append(f"Found no rows of data in {some(empty)}.")
    return Dataset(
        sources,
        files if all(file.path for file in files) else (),
        [content.text for content in contents if content.text],
        {item: name for content in contents for item, name in content.names.items()},
        tuple(dict.fromkeys(remarks)),
        is_written=True,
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
        names = plan.name.name if plan.name else given.names
        options = replace(options, item=plan.items[0].name, columns=(), names=names)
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


def _retyped(reader: Reader, content: Content, options: Options, run: Run) -> Ready | None:
    """Split plain lines as typed baskets: in a cell, or if they have marks that CSV lacks."""
    table, plan = reader.table, reader.plan
    is_plain = plan.layout == "lines" and not (table.preview.header or plan.key or reader.notes)
    if (
        not (isinstance(table, TextTable) and is_plain)
        or content.layout
        or needs_table(options, "lines")
    ):
        return None
    if table.name == CELL or table.text.size() <= _LARGEST_TYPED_FILE:
        typed = without_comments(table.text.whole(run.free))
        if table.name == CELL or has_typed_marks(typed):
            return typed_source(table.name, typed, options, run)
    return None
