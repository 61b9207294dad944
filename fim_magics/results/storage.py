"""A result as one Parquet file: a row for each item, each itemset and each further counted set."""

import json
import zlib
from base64 import b64decode, b64encode
from typing import Any

import numpy as np
import pyarrow as pa

from fim_magics.arrays import Array
from fim_magics.data.bands import band_of
from fim_magics.data.baskets import Recipe
from fim_magics.data.labels import Labels
from fim_magics.data.sets import Patterns, Sets, offsets_of
from fim_magics.errors import MiningError, brief
from fim_magics.options.declarations import Options
from fim_magics.options.reading import Reading
from fim_magics.reading.notes import shareable_notes
from fim_magics.results import encoding
from fim_magics.results.encoding import label_of, stored_labels
from fim_magics.results.migration.recipe import migrated, with_unasked_cleaning
from fim_magics.results.migration.size_lift import NOTE, SavedJudge
from fim_magics.results.replacing import FilePath, path_of, reason_of, replacing
from fim_magics.runtime.garbage import collector_paused
from fim_magics.search.job import Mined
from fim_magics.store.attributes import customers_so_far
from fim_magics.store.bands import bands_so_far
from fim_magics.store.store import BandCounts, Origin, Store, SupportCache

VERSION = 3

_KEY = b"fim-magics"
_KINDS = ("item", "itemset", "side")
_FACTS = (
    "n_baskets", "min_count", "has_subsets", "has_supersets", "algorithm", "passes", "exact",
    "counters",
)  # fmt: skip


@collector_paused()
def write_store(store: Store, path: FilePath, rule_list: dict[str, Any] | None = None) -> None:
    import pyarrow.parquet as pq

    mined, ancestors, recipe = store.mined, store.mined.labels.ancestors, store.origin.recipe
    n_items, n_sets = len(mined.labels), store.sets.n
    if ancestors is None:
        ancestors = np.zeros((n_items, 0), np.int32)
    ancestry = Sets.of_padded(ancestors)
    sets = Sets.joined([ancestry, store.sets])
    labels, labels_are_literals = stored_labels(mined.labels)
    n_of_kind = [n_items, mined.patterns.n, n_sets - mined.patterns.n]
    kinds = np.repeat(np.arange(3, dtype=np.int8), n_of_kind)
    columns = {
        "kind": pa.DictionaryArray.from_arrays(kinds, _KINDS),
        "label": pa.concat_arrays([labels, pa.nulls(n_sets, labels.type)]),
        "items": pa.LargeListArray.from_arrays(*sets),
        "count": np.concatenate([mined.item_counts, store.counts]),
    }
    if store.customers is not None:
        customers = np.append(np.full(n_items, -1), customers_so_far(store))
        columns["customers"] = pa.array(customers, mask=customers < 0)
    if (item_bands := store.item_bands) is not None:
        places, counts = bands_so_far(store)
        values = np.append(item_bands, counts[places[places >= 0]])
        is_counted = np.append(np.ones(n_items, bool), places >= 0)
        offsets = offsets_of(is_counted * item_bands.shape[1])
        columns["bands"] = pa.LargeListArray.from_arrays(offsets, values)
    facts = {name: getattr(mined, name) for name in _FACTS} | {
        "counters": dict(mined.counters),
        "size_counts": _packed(store.size_counts),
        "item_values": _packed(store.item_values),
        "rule_list": rule_list,
        "version": VERSION,
        "rows": n_of_kind,
        "description": store.origin.description,
        "notes": shareable_notes(store.origin.notes),
        "has_taxonomy": mined.labels.ancestors is not None,
        "labels_are_literals": labels_are_literals,
        "folding": mined.labels.folding,
        "excluded": list(map(str, mined.labels.excluded)),
        "items": _packed(encoding.plain_items(mined.labels)),
        "options": encoding.plain_options(store.options),
        "recipe": {
            "options": encoding.plain_options(recipe.options),
            "operations": _packed(encoding.plain(recipe.operations)),
            "from_lists": recipe.from_lists,
            "reading": encoding.plain_options(Options().updated(recipe.reading)),
        },
    }
    header = json.dumps(facts, default=int).encode()
    table = pa.table(columns)
    metadata = {_KEY: header, _KEY + b".crc32": _checksum(header, table)}
    with replacing(path, recipe.files) as draft, draft.open("wb") as file:
        pq.write_table(
            table.replace_schema_metadata(metadata),
            file,
            compression="zstd",
            write_page_checksum=True,
        )


@collector_paused()
def read_store(path: FilePath) -> Store:
    import pyarrow.parquet as pq

    name = brief(str(path), 200)
    try:
        file = path_of(path).open("rb")
    except OSError as error:
        raise MiningError(f"Cannot open {name}: {reason_of(error)}. Check the path.") from None
    try:
        with file:
            parquet = pq.ParquetFile(file, page_checksum_verification=True)
            metadata = parquet.schema_arrow.metadata or {}
            if _KEY not in metadata:
                raise MiningError(f"{name} is not a saved result. To mine it, use mine().")
            facts = json.loads(metadata[_KEY])
            if facts["version"] > VERSION:
                raise MiningError(
                    f"{name} has format version {facts['version']}, and this fim-magics reads up "
                    f"to {VERSION}. Upgrade fim-magics."
                )
            table = parquet.read()
        _require(metadata[_KEY + b".crc32"] == _checksum(metadata[_KEY], table))
        return _store_of(table, facts)
    except (
        OSError,
        ValueError,
        LookupError,
        TypeError,
        SyntaxError,
        zlib.error,
        pa.ArrowException,
    ):
        raise MiningError(
            f"{name} is damaged, or is not a file that save() wrote. Save the result again."
        ) from None


def _store_of(table: pa.Table, facts: dict[str, Any]) -> Store:
    n_items, n_itemsets, n_sides = facts["rows"]
    _require(table.num_rows == n_items + n_itemsets + n_sides and min(facts["rows"]) >= 0)
    sets = _sets_of(table)
    counts = table["count"].to_numpy().astype(np.int64)
    ancestry, known = sets.between(0, n_items), sets.between(n_items, sets.n)
    # Kernels trust these.
    _require(bool(((sets.items >= 0) & (sets.items < n_items)).all()))
    _require(bool(((counts >= 0) & (counts <= facts["n_baskets"])).all() and known.sizes().all()))

    values = table["label"][:n_items].combine_chunks()
    if facts["labels_are_literals"]:
        values = list(map(label_of, values.to_pylist()))
    customers = None
    if "customers" in table.column_names:
        customers = table["customers"][n_items:].fill_null(-1).to_numpy().astype(np.int64)
    options = encoding.restored_options(facts["options"])
    labels = Labels(
        values, (), ancestry.padded() if facts["has_taxonomy"] else None, options.exclude
    )
    if facts["version"] == 1:
        labels, recipe = migrated(labels, counts, options, facts)
    else:
        items, stored = encoding.restored_items(_unpacked(facts["items"])), facts["recipe"]
        _require(len(items) in (0, n_items))
        labels = Labels(values, items, labels.ancestors, facts["excluded"], facts["folding"])
        operations = encoding.restored(_unpacked(stored["operations"]))
        reading = Reading.of(encoding.restored_options(stored.get("reading", {}))).keywords()
        given = encoding.restored_options(stored["options"])
        recipe = Recipe(given, operations, stored["from_lists"], reading=reading)
    if facts["version"] < 3:
        recipe = with_unasked_cleaning(recipe, facts["notes"])
    size_counts, notes = _array(facts, "size_counts", np.int64), tuple(facts["notes"])
    item_bands, bands = _bands_of(table, n_items, size_counts)
    if facts["version"] == 2:
        notes += (NOTE,)
    mined = Mined(
        patterns=Patterns(known.between(0, n_itemsets), counts[n_items : n_items + n_itemsets]),
        labels=labels,
        item_counts=counts[:n_items],
        trace=None,
        size_counts=size_counts,
        item_bands=item_bands,
        item_values=_array(facts, "item_values", np.float64),
        **{name: facts[name] for name in _FACTS},
    )
    _require(mined.item_values is None or len(mined.item_values) == n_items)
    origin = Origin(None, facts["description"], notes, recipe, SavedJudge, facts.get("rule_list"))
    cache = SupportCache(Patterns(known, counts[n_items:]))
    return Store(mined, options, origin, cache, customers, bands)


def _bands_of(
    table: pa.Table, n_items: int, size_counts: Array | None
) -> tuple[Array | None, BandCounts | None]:
    """The counts by band of the items, and of the further rows."""
    if "bands" not in table.column_names or size_counts is None:
        return None, None
    lists, n_bands = _sets_of(table, "bands"), int(band_of(np.array(len(size_counts) - 1))) + 1
    is_counted, counts = lists.sizes() > 0, lists.items.reshape(-1, n_bands)
    _require(bool(is_counted[:n_items].all()) and is_counted.sum() == len(counts))
    places = np.where(is_counted, np.cumsum(is_counted) - 1 - n_items, -1).astype(np.int32)
    return counts[:n_items], BandCounts(places[n_items:], counts[n_items:])


def _packed(value: Any) -> str:
    """Parquet does not compress its metadata, and a taxonomy can be large."""
    return b64encode(
        zlib.compress(json.dumps(value, default=np.ndarray.tolist).encode(), 1)
    ).decode()


def _unpacked(text: str) -> Any:
    return json.loads(zlib.decompress(b64decode(text)))


def _array(facts: dict[str, Any], name: str, dtype: type) -> Array | None:
    values = _unpacked(facts[name]) if name in facts else None
    return None if values is None else np.array(values, dtype)


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError("a damaged file")


def _sets_of(table: pa.Table, column: str = "items") -> Sets:
    lists = table[column].combine_chunks()
    return Sets.of_sizes(lists.value_lengths().to_numpy(), lists.flatten().to_numpy())


def _checksum(header: bytes, table: pa.Table) -> bytes:
    """Parquet's own checksums cover neither its metadata nor the headers of its pages."""
    checksum = zlib.crc32(header)
    for values in (*_sets_of(table), table["count"].to_numpy()):
        checksum = zlib.crc32(values.astype("<i8").data, checksum)
    for values in _sets_of(table, "bands") if "bands" in table.column_names else ():
        checksum = zlib.crc32(values.astype("<u4").data, checksum)
    return str(checksum).encode()
