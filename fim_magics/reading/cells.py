"""Read or test every cell of an Arrow column at once."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fim_magics.arrays import Array
from fim_magics.reading.arrow_text import (
    clean_codes,
    edge_bytes,
    encoded,
    is_text,
    looked_up,
    numbers,
    plain,
    text_buffers,
)
from fim_magics.reading.values import DATABASE_NULLS, NULLS


def differs_from_above(column: pa.Array) -> Array:
    """For each cell after the first."""
    if pa.types.is_dictionary(column.type) or pa.types.is_nested(column.type):
        codes, _ = encoded(column)
        return np.asarray(codes[1:] != codes[:-1])
    differs = pc.not_equal(column[1:], column[: max(len(column) - 1, 0)])
    return numbers(differs.fill_null(True) if differs.null_count else differs)


def holds_any(column: pa.Array, texts: Sequence[str]) -> Array:
    """Which cells hold one of some texts in lower case, whatever their case and outer spaces."""
    codes, words = encoded(column)
    starts = np.zeros(256, bool)
    starts[[9, 32, 0xEF, *(case[:1].encode()[0] for t in texts for case in (t, t.upper()))]] = True
    same = starts.take(edge_bytes(words)[0])
    if same.any():
        trimmed = pc.utf8_lower(pc.utf8_trim(words.filter(same), " \t\ufeff"))
        same[same] = numbers(pc.is_in(trimmed, pa.array(texts, pa.string())))
    return looked_up(same, codes, False) if same.any() else np.zeros(len(codes), bool)


def as_floats(column: pa.Array) -> Array | None:
    """Numbers, or text in the form that programs write, all at once. NaN marks an empty cell.

    None if that takes more than a cast.
    """
    column = plain(column)
    if is_text(column):
        column = pc.if_else(pc.equal(pc.binary_length(column), 0), None, column)
    elif not (pa.types.is_integer(column.type) or column.type == pa.float64()):
        return None
    try:
        values = numbers(column.cast(pa.float64(), safe=False))
    except pa.ArrowInvalid:
        return None
    return None if np.isinf(values).any() else values


def has_point(column: pa.Array) -> bool:
    """Whether any cell of some text holds a full stop."""
    cells = column.dictionary if pa.types.is_dictionary(column.type) else column
    starts, data = text_buffers(cells.cast(pa.string()))
    return bool((data[starts[0] : starts[-1]] == ord(".")).any())


def as_moments(column: pa.Array) -> Array | None:
    """Timestamps or ISO dates as their clocks show them, and NaT for a null. None for others."""
    column = plain(column)
    if not (is_text(column) or pa.types.is_timestamp(column.type) or pa.types.is_date(column.type)):
        return None
    try:
        if is_text(column):  # Arrow is slow to fail on many cells, so try a few first
            column[:100].cast(pa.timestamp("us"))
        local = pc.local_timestamp(column) if getattr(column.type, "tz", None) else column
        return numbers(local.cast(pa.timestamp("us"), safe=False))
    except pa.ArrowInvalid:
        return None


def is_negative(column: pa.Array) -> Array:
    if column.type != pa.string():
        codes, words = encoded(column)
        return looked_up(is_negative(words.cast(pa.string())), codes, False)
    first, last = edge_bytes(column)
    signed = (first < ord("0")) | (first > ord("9")) | (last == ord("-"))
    if signed.any():
        found = pc.match_substring_regex(column.filter(signed), r"^\s*[-−(].*[1-9]|[1-9].*-$")
        signed[signed] = numbers(found.fill_null(False))
    return np.asarray(signed)


def without_placeholders(keys: pa.Array, *, any_kind: bool) -> pa.Array:
    """Null where a key says that it is missing. Among names, `NA` and the like may be real."""
    if not is_text(keys):
        return keys
    nulls = sorted(NULLS if any_kind else DATABASE_NULLS)
    missing = pc.is_in(keys, pa.array(nulls, keys.type))
    return pc.if_else(missing, None, keys) if missing.true_count else keys


def name_counts(
    items: Array, words: pa.Array, column: pa.Array, kept: Array
) -> Counter[tuple[Any, str]]:
    codes, names = clean_codes(column)
    kept = kept & (codes >= 0)
    pairs, counts = np.unique(
        items[kept].astype(np.int64) * len(names) + codes[kept], return_counts=True
    )
    item_at, name_at = np.divmod(pairs, max(len(names), 1))
    found = zip(
        words.take(item_at).to_pylist(), map(str, names.take(name_at).to_pylist()), strict=True
    )
    return Counter(dict(zip(found, counts.tolist(), strict=True)))
