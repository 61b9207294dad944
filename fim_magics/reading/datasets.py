"""A source with its reading: opened, but not yet read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from fim_magics.data.baskets import Baskets, Recipe
from fim_magics.errors import MiningError
from fim_magics.options.reading import Reading
from fim_magics.reading.arrow_text import Words
from fim_magics.reading.assembly import IN_SEVERAL_FILES, with_lost_baskets
from fim_magics.reading.blocks import BlockSource
from fim_magics.reading.chunks import PassSummary
from fim_magics.reading.files import File
from fim_magics.reading.formats.dask import DaskPartition
from fim_magics.reading.notes import (
    check_lengths,
    dropped_first,
    encoding_notes,
    label_notes,
    notes_of,
)
from fim_magics.reading.reader import Reader
from fim_magics.reading.text import Text

CELL = "the cell"
_ALL_SINGLE = (
    "The baskets hold one item each. Put commas or spaces between items, or check --basket, "
    "--item and --sep."
)


def _unchecked(dataset: "Dataset", summary: PassSummary, words: Words) -> None:
    """With no guess, there is nothing that all the rows could speak against."""


@dataclass(frozen=True)
class Dataset:
    """Several files have a reading each, and `reading` is then the first one's."""

    sources: Sequence[BlockSource]
    reading: Reading = field(default_factory=Reading)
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
    # Called once all the rows are read. It raises if they speak against the reading.
    check: Callable[["Dataset", PassSummary, Words], None] = _unchecked

    @property
    def description(self) -> str:
        first, n_more = self.sources[0], 0 if self.is_dask else len(self.sources) - 1
        name = first.name.removeprefix(CELL) + (f" and {n_more:,} more" if n_more else "")
        return " · ".join(filter(None, (name, first.how)))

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

    def without_guessed_roles(self) -> "Dataset":
        """For a stream, which keeps nothing about its baskets."""
        if not (roles := self.reading.guessed_roles):
            return self

        def bare(source: BlockSource) -> BlockSource:
            if not isinstance(source, Reader):
                return source
            return Reader(source.table, source.reading.without_guessed_roles(), source.origin)

        note = f"Left out the {' and the '.join(roles)} of each basket, as the data is streamed."
        return replace(
            self,
            sources=list(map(bare, self.sources)),
            reading=self.reading.without_guessed_roles(),
            remarks=(*self.remarks, note),
        )

    def _encodings(self, summary: PassSummary) -> list[str]:
        return sorted(filter(None, summary.encodings | {text.encoding for text in self.texts}))

    def recipe_after(self, summary: PassSummary) -> Recipe:
        """Only a whole pass shows the encoding. Text that is all ASCII shows none."""
        encodings = self._encodings(summary)
        if len(encodings) != 1 or not self.texts or self.sources[0].name == CELL:
            return self.recipe
        return replace(self.recipe, reading={"encoding": encodings[0], **self.recipe.reading})

    def notes_after(self, summary: PassSummary, words: Words) -> tuple[str, ...]:
        """All the notes of a whole pass. Data that gave no basket is refused."""
        check_lengths(words)
        readers, counted_notes = self.readers[:1], notes_of(with_lost_baskets(summary.noted))
        if not summary.n_baskets:
            misspelt = [sentence for reader in readers for sentence in reader.misspelt_values()]
            advice = (
                " ".join([*counted_notes, *misspelt])
                or "Give one basket a line, or a list of lists."
            )
            raise MiningError(f"{self.sources[0].name or 'The data'} holds no baskets. {advice}")
        unusual = [encoding for encoding in self._encodings(summary) if encoding != "utf-8"]
        notes = [*self.notes, *encoding_notes(unusual, words, (n for _, n in summary.names))]
        notes += [*counted_notes, *(note for r in readers for note in r.idle_tests(summary.noted))]
        if (
            readers
            and readers[0].plan.layout == "long"
            and summary.keys_start_again
            and not summary.noted[IN_SEVERAL_FILES]
        ):
            returns = summary.n_returns
            notes.append(
                f"A basket's key comes back further down {returns:,} times, and those rows were "
                "joined. If keys start anew each day or in each shop, add that column to --basket."
            )
        if 1 < summary.n_baskets == summary.n_entries:
            notes.append(_ALL_SINGLE)
        minds_case = self.reading.ignore_case is None and not self.is_written
        return dropped_first((*notes, *label_notes(words, minds_case and not self.reading.literal)))
