"""The one way in which chunks become baskets, whether in memory, on disk or on a cluster."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from enum import IntEnum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fim_magics.arrays import Array
from fim_magics.data.baskets import Baskets, Lines, NoteCounts
from fim_magics.data.labels import Labels
from fim_magics.data.sets import Sets, joined_by_group, offsets_of
from fim_magics.errors import counted
from fim_magics.reading.arrow_text import Words, chained, codes_of, encoded, numbers, whole
from fim_magics.reading.attributes import first_of_each
from fim_magics.reading.chunks import Chunk, Vocabulary
from fim_magics.runtime.run import Run

# What a chunk knows of each row beside its key and items. It goes wherever the rows go.
ROW_FACTS = {"origin": pa.int32(), "loss": pa.int32()}
IN_SEVERAL_FILES = (
    "Found {basket keys} in more than one file, and joined those rows. "
    "If each file numbers its own baskets, add --per-file."
)
_BYTES_A_BASKET, _BYTES_AN_ITEM = 64, 16


class Loss(IntEnum):
    """Why a row lost its item. A basket that is left empty goes by the highest among its rows."""

    RETURN = 1
    PLACEHOLDER = 2
    EMPTY_BASKET = 3  # a placeholder, under `--placeholders empty`

    @property
    def mark(self) -> str:
        """Stands in the note on such rows, and counts the baskets that they leave empty."""
        return f"<{self.name}>"


def with_lost_baskets(noted: NoteCounts) -> NoteCounts:
    """The same counts, with each count of emptied baskets written into the note on their rows."""
    lost, written = {loss.mark: noted[loss.mark] for loss in Loss}, NoteCounts()
    for key in noted.keys() - lost.keys():
        sentence = key
        for mark, count in lost.items():
            sentence = sentence.replace(mark, counted(count, "basket"))
        written[sentence] = noted[key]
    return written


def assembled(
    chunks: Sequence[Chunk], vocabulary: Vocabulary, noted: NoteCounts, *, by_key: bool
) -> Baskets:
    """The baskets of these chunks. With `by_key`, rows that share a key are one basket."""
    sets = vocabulary.rows_of(chunks)
    keys = _whole_column([chunk.keys for chunk in chunks])
    tables = [chunk.attributes for chunk in chunks if chunk.attributes is not None]
    names = tables[0].column_names if tables and len(tables) == len(chunks) else []
    names = [name for name in names if all(name in table.column_names for table in tables)]
    columns = {name: chained([whole(table[name]) for table in tables]) for name in names}
    attributes = pa.table(columns) if columns else None
    if by_key and keys is not None:
        groups, keys = encoded(keys)
        sets, kept = joined_by_key(sets, groups, len(keys), row_facts(chunks), noted)
        attributes = first_of_each(columns, groups, len(keys)) if columns else None
        if not kept.all():
            keys = keys.filter(kept)
            attributes = None if attributes is None else attributes.filter(kept)
    lines = _lines_of(chunks, vocabulary.words)
    return Baskets(sets, Labels(vocabulary.words), keys=keys, attributes=attributes, lines=lines)


def _lines_of(chunks: Sequence[Chunk], known: Words) -> Lines | None:
    parts = [chunk.lines for chunk in chunks if chunk.lines is not None]
    if not parts or isinstance(known, list):
        return None
    ids = codes_of(pc.index_in(chained([part.words for part in parts]).cast(known.type), known))
    starts = offsets_of(np.array([len(part.words) for part in parts]))
    items = np.concatenate([ids[at + part.items] for at, part in zip(starts, parts, strict=False)])
    values, is_item = np.concatenate([part.values for part in parts]), items >= 0
    weights = [part.weights for part in parts if part.weights is not None]
    keys = chained([part.keys for part in parts])
    lines = Lines(
        Sets.of_rows(items[:, None]), values, keys, np.concatenate(weights) if weights else None
    )
    return lines if is_item.all() else lines.take(is_item)


def _whole_column(arrays: list[pa.Array | None]) -> pa.Array | None:
    return None if not arrays or any(array is None for array in arrays) else chained(arrays)


def row_facts(chunks: Sequence[Chunk]) -> dict[str, Array]:
    def column(name: str) -> Array:
        parts = (np.broadcast_to(getattr(chunk, name), chunk.rows.n) for chunk in chunks)
        return np.concatenate([np.zeros(0, np.int32), *parts], dtype=np.int32)

    return {name: column(name) for name in ROW_FACTS}


def joined_by_key(
    rows: Sets, groups: Array, n_keys: int, facts: Mapping[str, Array], noted: NoteCounts
) -> tuple[Sets, Array]:
    """The baskets, and which keys have one. `groups` has the number of each row's key."""
    if (origins := facts["origin"]).any():
        any_origin = np.empty(n_keys, origins.dtype)
        any_origin[groups] = origins
        noted[IN_SEVERAL_FILES] += len(np.unique(groups[origins != any_origin[groups]]))
    if n_keys < rows.n:
        rows = joined_by_group(rows, groups, n_keys, int(rows.items.max(initial=0)) + 1)
    losses, hit = np.zeros(n_keys, np.int32), np.flatnonzero(facts["loss"])
    if not len(hit):
        return rows, np.ones(n_keys, bool)
    np.maximum.at(losses, groups[hit], facts["loss"][hit])
    losses[rows.sizes() > 0] = 0
    noted.update({loss.mark: int((losses == loss).sum()) for loss in Loss})
    kept = (losses == 0) | (losses == Loss.EMPTY_BASKET)
    # The others are empty, so no item has to move.
    return Sets(np.append(0, rows.offsets[1:][kept]), rows.items), kept


def weighted(baskets: Baskets, run: Run) -> Baskets:
    """Each basket as many times as its `weight` says."""
    if (column := baskets.attribute("weight")) is None:
        return baskets
    weights, table = numbers(whole(column)), baskets.attributes
    size = _BYTES_A_BASKET + _BYTES_AN_ITEM * baskets.sets.sizes()
    run.require(float(weights.astype(float) @ size), "each basket as often as --weight says")
    rows = np.repeat(np.arange(len(weights)), weights)
    assert table is not None
    table = table.drop_columns("weight")
    return replace(
        baskets,
        sets=baskets.sets.take(rows),
        keys=None if baskets.keys is None else baskets.keys.take(rows),
        attributes=table.take(rows) if table.num_columns else None,
        lines=baskets.lines and baskets.lines.repeated(),
    )
