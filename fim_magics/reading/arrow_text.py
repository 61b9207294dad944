"""Arrow columns of cells, and the clean distinct words that they hold."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fim_magics.arrays import INT32_MAX, Array
from fim_magics.data.labels import tidy, trimmed
from fim_magics.data.sets import offsets_of
from fim_magics.errors import MiningError, brief
from fim_magics.reading.interning import interned, interned_integers
from fim_magics.reading.values import cell_text

# Python objects stay in a list, which keeps their types.
Words: TypeAlias = pa.Array | list[Any]

# Fewer cells than this are not worth compiling a kernel for.
_MANY = 1 << 14
_WHITESPACE = " \t\n\r\x0b\x0c\x1c\x1d\x1e\x1f"
_EXACT_FLOATS = {32: 2**24, 64: 2**53}


def folded(name: object) -> str:
    """A column's name as it is compared: whatever its case and outer spaces."""
    return tidy(str(name)).casefold()


def is_text(values: pa.Array) -> bool:
    kind = values.type
    return bool(kind == pa.string() or kind == pa.large_string())


def is_list(values: pa.Array) -> bool:
    return isinstance(values.type, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def numbers(values: pa.Array) -> Array:
    """An Arrow array with no nulls, in NumPy."""
    return np.asarray(values.to_numpy(zero_copy_only=False))


def codes_of(indices: pa.Array) -> Array:
    """Positions in a dictionary as writable int32, with -1 for a null."""
    indices = indices.cast(pa.int32())
    return np.array(numbers(indices.fill_null(-1) if indices.null_count else indices))


def encoded(values: pa.Array) -> tuple[Array, pa.Array]:
    """Each cell's position among the words (-1 for a null), and the words as they stand."""
    if not pa.types.is_dictionary(values.type):
        if pa.types.is_nested(values.type):
            raise MiningError(
                f"A cell holds {brief(values[0].as_py() if len(values) else values.type)}, where "
                "one value was expected. For a column of lists, use --layout list."
            )
        if values.type == pa.bool_() and values.true_count and values.false_count:
            return codes_of(values), pa.array([False, True])
        if values.type == pa.large_string() and len(values) >= _MANY and values.nbytes <= INT32_MAX:
            values = values.cast(pa.string())
        if values.type == pa.string() and len(values) >= _MANY:
            return _interned_text(values)
        is_whole = pa.types.is_integer(values.type) and not values.null_count
        if is_whole and len(values) >= _MANY and (found := interned_integers(numbers(values))):
            return found[0], values.take(found[1])
        values = pc.dictionary_encode(values)
    return codes_of(values.indices), values.dictionary


def _interned_text(values: pa.Array) -> tuple[Array, pa.Array]:
    known = values.drop_null() if values.null_count else values
    codes, firsts = interned(*text_buffers(known))
    if values.null_count:
        found, codes = codes, np.full(len(values), -1, np.int32)
        codes[numbers(values.is_valid())] = found
    return codes, known.take(firsts)


def text_buffers(values: pa.Array) -> tuple[Array, Array]:
    """Where each cell of a `string` array starts, and the bytes."""
    _, offsets, data = values.buffers()
    starts = np.frombuffer(offsets, np.int32, len(values) + 1, 4 * values.offset)
    return starts, np.frombuffer(data or b"", np.uint8)


def edge_bytes(values: pa.Array) -> tuple[Array, Array]:
    """The first and last byte of each cell of a `string` array; any byte, for an empty one."""
    starts, data = text_buffers(values)
    data = data if len(data) else np.zeros(1, np.uint8)
    return data.take(starts[:-1], mode="clip"), data.take(starts[1:] - 1, mode="clip")


def cleaned(words: pa.Array, *, ids: bool = True) -> pa.Array:
    """Words as labels: text trimmed, whole floats as integers, and null where a cell is empty.

    Words that are `ids` are refused if a float has cost them digits.
    """
    if pa.types.is_floating(words.type):
        return _without_floats(words, ids)
    if not is_text(words):
        return words
    words = words if words.type == pa.string() else words.cast(pa.string())
    if not len(words):
        return words
    starts, data = text_buffers(words)
    text = data[starts[0] : starts[-1]]
    odd_bytes = starts[0] + np.flatnonzero(text > 127)
    if len(odd_bytes):  # only these few words are worth a Python object each
        odd = np.zeros(len(words), bool)
        odd[np.searchsorted(starts, odd_bytes, "right") - 1] = True
        mended = [word and trimmed(word) for word in words.filter(odd).to_pylist()]
        words = pc.replace_with_mask(words, pa.array(odd), pa.array(mended, pa.string()))
    elif min(edge.min() for edge in edge_bytes(words)) > ord(" ") and np.diff(starts).all():
        return words
    words = pc.ascii_trim(words, _WHITESPACE)
    return pc.if_else(pc.equal(pc.binary_length(words), 0), None, words)


def _without_floats(words: pa.Array, ids: bool) -> pa.Array:
    exact = _EXACT_FLOATS[words.type.bit_width]
    values = words.cast(pa.float64()).to_numpy(zero_copy_only=False)
    missing = np.isnan(values)
    known = values[~missing]
    inexact = bool(len(known)) and np.abs(known).max() >= exact
    if not np.all(np.isfinite(known) & (known == np.floor(known))) or (inexact and not ids):
        return pa.array(values, mask=missing).cast(words.type)
    if inexact:
        raise MiningError(
            f"The id {known[np.abs(known).argmax()]:.0f} is stored as a float, which cannot hold "
            "all its digits. Load that column as text or as integers."
        )
    return pa.array(np.where(missing, 0, values).astype(np.int64), mask=missing)


def distinct(words: Words, *, unique: bool = False) -> tuple[Array, Words]:
    """The clean distinct words, and where each given word is among them (-1 if it is empty).

    `unique` says that no two of the given words are equal as they stand.
    """
    if not isinstance(words, list):
        clean = cleaned(words)
        if unique and clean is words and not words.null_count:
            return np.arange(len(words), dtype=np.int32), words
        return encoded(clean)
    ids: dict[Any, int] = {}
    labels = [trimmed(word) or None if isinstance(word, str) else _label(word) for word in words]
    new_ids = [-1 if label is None else ids.setdefault(label, len(ids)) for label in labels]
    return np.array(new_ids, np.int32), list(ids)


def _label(word: Any) -> Any:
    if type(word).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(word, np.number | np.bool):
        word = word.item()
    if isinstance(word, float):
        return None if word != word else int(word) if word.is_integer() else word
    return word


def looked_up(table: Array, codes: Array, missing: object) -> Array:
    """`table[codes]`, with `missing` where a code is -1."""
    return np.append(table, np.array([missing], table.dtype)).take(codes)


def clean_codes(values: pa.Array) -> tuple[Array, pa.Array]:
    """Each cell's position among the clean distinct words, or -1 if it is empty."""
    codes, words = encoded(values)
    new_ids, words = distinct(words)
    return looked_up(new_ids, codes, -1), words


def texts_by_code(column: pa.Array) -> tuple[Array, list[str]]:
    """As `clean_codes`, with the words as text."""
    codes, words = encoded(column)
    new_ids, words = clean_codes(words.cast(pa.string()))
    return looked_up(new_ids, codes, -1), words.to_pylist()


def plain(values: pa.Array) -> pa.Array:
    return values.dictionary_decode() if pa.types.is_dictionary(values.type) else values


def as_list(words: Words) -> list[Any]:
    return words if isinstance(words, list) else list(words.to_pylist())


def chained(arrays: Sequence[pa.Array]) -> pa.Array:
    """Arrays end to end; as text where their types differ."""
    if not arrays:
        return pa.array([], pa.string())
    kinds = {array.type for array in arrays if array.null_count < len(array)}
    kind = kinds.pop() if len(kinds) == 1 else pa.string()
    return pa.concat_arrays(
        [a.cast(kind) if a.null_count < len(a) else pa.nulls(len(a), kind) for a in arrays]
    )


def whole(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """A column as one array, of a type that every Arrow function takes."""
    if isinstance(column, pa.ChunkedArray):
        if column.num_chunks > 1 and pa.types.is_dictionary(column.type):
            return chained([plain(whole(chunk)) for chunk in column.chunks])
        column = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    if isinstance(column, pa.BooleanArray | pa.IntegerArray | pa.StringArray):
        return column
    if pa.types.is_dictionary(column.type):
        return pa.DictionaryArray.from_arrays(column.indices, whole(column.dictionary))
    if is_list(column) and not pa.types.is_primitive(column.type.value_type):
        sizes = numbers(pc.list_value_length(column).fill_null(0))
        values = plain(whole(column.flatten()))
        return pa.LargeListArray.from_arrays(offsets_of(sizes), values, mask=column.is_null())
    if isinstance(column.type, pa.BaseExtensionType) or "binary" in str(column.type)[:20]:
        return pa.array(
            [None if cell is None else cell_text(cell) for cell in column.to_pylist()], pa.string()
        )
    if column.type == pa.float16():
        return column.cast(pa.float32())
    void = pa.types.is_null(column.type) or column.type == pa.string_view()
    return column.cast(pa.string()) if void else column


def unnested(keys: pa.Array) -> pa.Array:
    """Keys that are lists or records, as text: Arrow cannot join every such array to another."""
    if not pa.types.is_nested(keys.type):
        return keys
    return pa.array([None if key is None else str(key) for key in keys.to_pylist()], pa.string())


def without_point(ids: pa.Array) -> pa.Array:
    """`17850.0` is how pandas writes an id from a column with gaps."""
    if is_text(ids) and pc.any(pc.ends_with(ids, ".0")).as_py():
        return pc.replace_substring_regex(ids, r"^(\d+)\.0$", r"\1")
    return ids


def as_text(column: pa.Array) -> pa.Array:
    """Each cell as clean text; empty for a null or a nested value."""
    if pa.types.is_nested(column.type):
        return pa.repeat("", len(column))
    texts = without_point(cleaned(plain(column), ids=False)).cast(pa.string()).fill_null("")
    return pc.replace_substring(texts, "\xa0", " ")


def texts_of(column: pa.Array) -> list[str]:
    return as_list(as_text(column))
