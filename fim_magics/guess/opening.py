"""Open whatever the user gave, with the reading that is guessed for it."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from fim_magics.data.baskets import Baskets, Recipe
from fim_magics.errors import MiningError, counted, some
from fim_magics.guess.checks import verify
from fim_magics.guess.doubts import Doubt
from fim_magics.guess.formats import as_typed, has_typed_marks, with_format, with_syntax
from fim_magics.guess.layout import is_clear, judged, offers, with_layout
from fim_magics.guess.like import like
from fim_magics.guess.objects import dask_sources, object_source
from fim_magics.options.command_line import CommandLine
from fim_magics.options.declarations import Options, Stage
from fim_magics.options.reading import Reading
from fim_magics.reading.blocks import BlockSource, Ready
from fim_magics.reading.datasets import CELL, Dataset
from fim_magics.reading.files import File, find_files, is_path, members, names_files
from fim_magics.reading.formats import excel
from fim_magics.reading.formats.delimited import TextTable
from fim_magics.reading.formats.markup import lines_of
from fim_magics.reading.formats.probe import Content, Probe
from fim_magics.reading.formats.registry import open_file
from fim_magics.reading.formats.typed import CellText
from fim_magics.reading.objects import OpenedByUser, has_columns, is_listed, object_table
from fim_magics.reading.reader import Reader
from fim_magics.reading.tables import RowTable, needs_table, refuse_options
from fim_magics.runtime.run import Run

LARGEST_CELL = 1 << 25
_MOST_PATHS_ON_A_LINE = 5
# A sheet with no more rows than this holds notes, unless the largest is hardly longer.
_ROWS_OF_NOTES = 5
_OF_TABLES = ("footer", "floats", "apostrophes")


class Files(NamedTuple):
    """Files, or a cell's text. A question may open them many times, and they are probed once."""

    probes: list[Probe]
    paths: tuple[Path, ...] = ()
    skipped: tuple[str, ...] = ()


def probed(source: Any, options: Options, run: Run) -> Any:
    """The source as `Files`, if it is text or files."""
    skipped: list[str] = []
    if isinstance(source, CellText):
        return Files([Probe(_cell_file(source.text, options), "utf-8", run)])
    if isinstance(source, OpenedByUser):
        files, paths = members(source.file, skipped), [source.path]
    elif not isinstance(source, Files) and names_files(source):
        files = find_files(source, skipped)
        paths = [file.path for file in files]
    else:
        return source
    probes = [Probe(file, options.encoding, run) for file in files]
    return Files(probes, tuple(dict.fromkeys(filter(None, paths))), tuple(skipped))


def _cell_file(body: str, options: Options) -> File:
    refuse_options(options, Stage.FILE, "a cell", ("sep", "header", "format", "skip", "notation"))
    if len(body) > LARGEST_CELL:
        raise MiningError(
            f"The cell holds {len(body):,} characters, and the limit is {LARGEST_CELL:,}. "
            "Save it as a file, and mine that."
        )
    if not any(map(str.strip, lines_of(body, has_comments=not options.literal))):
        raise MiningError("The cell holds no baskets. Type one basket a line.")
    return File(CELL, content=body.encode(errors="replace"))


def with_line(source: Any, options: Options) -> Options:
    """For a call from Python, add the line that would do the same, so that one can be offered."""
    if isinstance(source, CellText):
        return replace(options, line=options.line or CommandLine((), options.given()))
    paths = ([source] if is_path(source) else source) if names_files(source) else []
    if options.line or not 0 < len(paths) <= _MOST_PATHS_ON_A_LINE:
        return options
    return replace(options, line=CommandLine(tuple(map(os.fsdecode, paths)), options.given()))


def open_dataset(
    source: Any, options: Options, run: Run, earlier: Mapping[str, Any] | None = None
) -> Dataset:
    """A table that has the columns of an `earlier` reading is read as that one was."""
    if isinstance(source, Baskets):
        allowed = ["keep_returns", "literal", "guess"]
        refuse_options(options, Stage.READ, "baskets that have already been read", allowed)
        return Dataset((), Reading.of(options), baskets=source)
    given, source = Reading.of(options), probed(source, options, run)
    if isinstance(source, Files):
        dataset = _of_files(source, given, earlier or {})
    elif hasattr(source, "__dask_graph__"):
        dataset = Dataset(*dask_sources(source, given, options.cluster, run))
    else:
        one, reading = object_source(source, given, run, earlier or {})
        dataset = Dataset([one], reading)
    recipe = Recipe(
        Options(**options.given(Stage.READ | Stage.LABEL)),
        from_lists=not isinstance(source, Files) and is_listed(source),
        files=source.paths if isinstance(source, Files) else (),
        reading=_shared_keywords(dataset),
    )
    dataset = replace(dataset, recipe=recipe)
    return replace(dataset, check=verify) if given.may_guess else dataset


def _shared_keywords(dataset: Dataset) -> dict[str, Any]:
    """Files that were read in different ways leave those ways to be guessed again."""
    keywords = dataset.reading.keywords()
    readings = {id(reader.reading): reader.reading for reader in dataset.readers}.values()
    differing = {
        n for own in readings for n in own.differing(dataset.reading, Stage.FILE | Stage.LAYOUT)
    }
    if differing or not keywords:
        return {name: value for name, value in keywords.items() if name not in differing}
    return keywords | {"guess": False}


def _of_files(files: Files, given: Reading, earlier: Mapping[str, Any]) -> Dataset:
    sources: list[BlockSource] = []
    contents, empty, readings = list[Content](), list[str](), list[Reading]()
    for probe in files.probes:
        first = sources[0] if sources and isinstance(sources[0], Reader) else None
        if (
            first
            and isinstance(first.table, TextTable)
            and (alike := first.table.with_same_header(probe.file))
        ):
            sources.append(first.over(alike, len(sources)))
            contents.append(Content(alike, alike.text))
            continue
        content, reading = _opened(probe, given, first, earlier)
        contents.append(content)
        if isinstance(content.data, Ready):
            sources.append(content.data)
        elif content.data.preview.rows:
            sources.append(Reader(content.data, reading, len(sources)))
        else:
            empty.append(content.data.name)
            continue
        readings.append(reading)
    if not sources:
        raise MiningError(f"{empty[0]} has no rows of data. Check that it is all there.")
    if len({source.by_key for source in sources}) > 1 and len({type(own) for own in sources}) > 1:
        raise MiningError(
            f"The files {some(f.name for f in sources)} differ in layout. Mine each alone."
        )
    remarks = [note for content in contents for note in content.notes]
    if skipped := files.skipped:
        remarks.insert(0, f"Skipped {counted(len(skipped), 'file')} as no data: {some(skipped)}.")
    if empty:
        remarks.append(f"Found no rows of data in {some(empty)}.")
    on_disk = [probe.file for probe in files.probes if probe.file.path]
    return Dataset(
        sources,
        readings[0],
        on_disk if len(on_disk) == len(files.probes) else (),
        [content.text for content in contents if content.text],
        {item: name for content in contents for item, name in content.names.items()},
        tuple(dict.fromkeys(remarks)),
        is_written=True,
    )


def opened_table(probe: Probe, given: Reading) -> tuple[Content, Reading]:
    """A file's content, and its reading as far as the rows."""
    reading = with_format(probe, given)
    if reading.format == "excel" and reading.sheet is None and reading.may_guess:
        reading = reading.completed(sheet=_only_sheet(probe, reading))
    reading = with_syntax(probe, reading)
    return open_file(probe, reading), reading


def table_of(source: Any, options: Options) -> RowTable | None:
    """A probed source's first table, whatever its layout; None if it has no columns."""
    if not isinstance(source, Files):
        return object_table(source, has_columns(options))
    # Asking for a layout with columns keeps a table from being read as typed baskets.
    data = opened_table(source.probes[0], replace(Reading.of(options), layout="long"))[0].data
    return None if isinstance(data, Ready) else data


def _opened(
    probe: Probe, given: Reading, first: Reader | None, earlier: Mapping[str, Any]
) -> tuple[Content, Reading]:
    """A further file is read as the `first` was, though its columns may be in another order."""
    content, reading = opened_table(probe, given)
    if first and (lent := _lent(first, content, reading)):
        content, reading = opened_table(probe, given.completed(**lent))
    table = content.data
    if isinstance(table, Ready) or not table.preview.rows:
        return content, reading
    if first:
        reading = reading.completed(layout=first.plan.layout, basket=first.reading.basket or None)
    reading = with_layout(
        table, like(first.reading.keywords() if first else earlier, table, reading)
    )
    is_plain = reading.layout == "lines" and not (reading.header or reading.skip or reading.columns)
    may_be_typed = "format" in reading.guessed and reading.format == "csv" and not reading.literal
    if is_plain and may_be_typed and not needs_table(reading, "lines") and has_typed_marks(probe):
        markup = [own for own in reading.notation or () if own not in _OF_TABLES]
        reading = as_typed(probe, given.completed(format="typed"), markup)
        content = open_file(probe, reading)
    return content, reading


def _lent(first: Reader, content: Content, reading: Reading) -> dict[str, Any]:
    """A short file may show too little to be judged by itself."""
    if not (
        isinstance(content.data, TextTable) and reading.format == first.reading.format == "csv"
    ):
        return {}
    lent: dict[str, Any] = {}
    if reading.sep == " " != first.reading.sep and first.plan.layout == "lines":
        lent["sep"] = first.reading.sep
    rows = content.data.preview.rows
    if rows and not reading.header and set(first.table.preview.header or ()) & set(rows[0]):
        lent["header"] = True
    return lent


def _only_sheet(probe: Probe, reading: Reading) -> str | None:
    """The sheet that holds the data. Of several, the best readings over them all are offered."""
    if not excel.has_several_sheets(probe):
        return None
    largest, *others = sorted(excel.visible_sheets(probe), key=lambda sheet: -sheet.height)
    rivals = [
        sheet
        for sheet in others
        if sheet.height > _ROWS_OF_NOTES or (sheet.width > 1 and 2 * sheet.height > largest.height)
    ]
    names: Sequence[str] = [sheet.name for sheet in (largest, *rivals)]
    if not rivals:
        return names[0]
    scored = [own for name in names for own in _scored_offers(probe, replace(reading, sheet=name))]
    readings = [keywords for _, keywords in sorted(scored, key=lambda own: -own[0])]
    cause = f"it has data on several sheets: {some(names, 12)}"
    raise Doubt(probe.file.name, cause, readings or [{"sheet": names[0]}], always_ask=True)


def _scored_offers(probe: Probe, reading: Reading) -> list[tuple[float, dict[str, Any]]]:
    sheet = {"sheet": reading.sheet}
    try:
        reading = with_syntax(probe, reading)
        table = open_file(probe, reading).data
        assert not isinstance(table, Ready)
        choices, proposals = judged(table, reading) if table.preview.rows else (None, [])
    except MiningError:  # the user's flags do not fit this sheet
        return []
    if choices is None or is_clear(proposals):
        return [(own.score, sheet) for own in proposals[:1]]
    keywords = offers(choices, proposals)
    return [(own.score, sheet | more) for own, more in zip(proposals, keywords, strict=False)]
