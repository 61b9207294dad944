"""Passes over files, giving baskets as they are read, before any step."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from fim_magics.data.baskets import Baskets
from fim_magics.data.labels import Labels
from fim_magics.data.sets import Sets
from fim_magics.errors import MiningError
from fim_magics.reading.arrow_text import Words, chained
from fim_magics.reading.blocks import read_parallel
from fim_magics.reading.chunks import Chunk, Vocabulary, recurring_note
from fim_magics.reading.datasets import Dataset
from fim_magics.reading.notes import check_lengths, encoding_notes, label_notes, tally_notes
from fim_magics.reading.spill import Grouped, keyed_batch
from fim_magics.reading.steps import Census
from fim_magics.runtime.run import Run

_ALL_SINGLE = (
    "The baskets hold one item each. Put commas or spaces between items, or check --basket, "
    "--item and --sep."
)


def data_notes(
    dataset: Dataset, census: Census, words: Words, ignore_case: bool
) -> tuple[str, ...]:
    return (
        *dataset.notes,
        *encoding_notes(dataset.encodings, words),
        *tally_notes(census.tally),
        *(note for reader in dataset.readers[:1] for note in reader.idle_tests(census.tally)),
        *census.notes,
        *[_ALL_SINGLE] * (1 < census.n_baskets == census.n_items),
        *label_notes(words, ignore_case),
    )


def check_found(dataset: Dataset, census: Census, words: Words) -> None:
    """Refuse data that gave no basket, saying where its rows went."""
    check_lengths(words)
    if not census.n_baskets:
        name = dataset.feeds[0].name or "The data"
        misspelt = dataset.readers[0].misspelt_values() if dataset.readers else []
        advice = " ".join([*tally_notes(census.tally), *misspelt])
        advice = advice or "Give one basket a line, or a list of lists."
        raise MiningError(f"{name} holds no baskets. {advice}")


class Scanner:
    """`census` is that of the first whole pass. `reads` counts passes over the user's files."""

    def __init__(self, dataset: Dataset, ignore_case: bool) -> None:
        self.dataset = dataset
        self.vocabulary = Vocabulary()
        self.census: Census | None = None
        self.reads = 0
        self._ignore_case = ignore_case
        self._grouped: Grouped | None = None
        self._grouping_census = Census()
        self._template = Baskets(Sets.of_lists([]), Labels([]), dataset.description, dataset.notes)

    @property
    def template(self) -> Baskets:
        """No baskets, but the labels met so far and the notes."""
        words, known = self.vocabulary.words, self._template
        if len(words) != known.n_items:
            self._template = Baskets(known.sets, Labels(words), known.description, known.notes)
        return self._template

    def settle(self, census: Census) -> None:
        """Take the census of a whole pass."""
        words = self.vocabulary.words
        check_found(self.dataset, census, words)
        notes = data_notes(self.dataset, census, words, self._ignore_case)
        self._template = Baskets(Sets.of_lists([]), Labels(words), self.dataset.description, notes)
        self.census = census

    def check_unchanged(self) -> None:
        for file in self.dataset.files:
            file.check_unchanged()

    def chunks(self, run: Run) -> Iterator[Sets]:
        self.check_unchanged()
        census = Census()
        if self.dataset.by_key:
            chunks: Iterator[Sets] = iter(self._grouping(run))
            census = replace(self._grouping_census)
        else:
            chunks = (rows for rows, _ in self._read(run, census))
        for sets in chunks:
            if self.census is None:
                census.count(sets, len(self.vocabulary.words))
            yield sets
        if self.census is None:
            self.settle(census)

    def _read(self, run: Run, census: Census) -> Iterator[tuple[Sets, list[Chunk]]]:
        for parts in read_parallel(self.dataset.feeds, run, "Reading"):
            rows = self.vocabulary.rows_of(parts)
            words = self.vocabulary.words
            # Arrow's hash table of the words is built beside them, and their copy.
            run.require(3 * getattr(words, "nbytes", 0) + 64 * len(words), "the items' labels")
            census.note(parts)
            yield rows, parts
        self.check_unchanged()
        self.reads += 1
        run.reads += 1

    def _grouping(self, run: Run) -> Grouped:
        if self._grouped is None:
            census = Census()
            batches = (_keyed(rows, parts) for rows, parts in self._read(run, census))
            n_baskets, n_items = self.dataset.size()
            self._grouped = Grouped(batches, 32 * n_baskets + 4 * n_items, run)
            census.notes = recurring_note(self._grouped.n_recurring)
            self._grouping_census = census
        return self._grouped


def _keyed(rows: Sets, parts: Sequence[Chunk]) -> pa.Table:
    origins = np.repeat([part.origin for part in parts], [part.rows.n for part in parts])
    return keyed_batch(rows, chained([part.keys for part in parts]), origins)
