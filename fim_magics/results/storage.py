"""A result as one Parquet file: a row for each item, each itemset and each further counted set."""

import ast
import json
import zlib
from contextlib import suppress
from fractions import Fraction
from typing import Any

import numpy as np
import pyarrow as pa

from fim_magics.data.labels import Labels
from fim_magics.data.patterns import Patterns
from fim_magics.data.sets import Sets
from fim_magics.errors import MiningError, brief
from fim_magics.options.declarations import LEARNING, RESOURCES, Options
from fim_magics.options.thresholds import Amount, Ratio, Support
from fim_magics.results.export import FilePath, path_of, reason_of, replacing
from fim_magics.search.job import Mined
from fim_magics.store.selection import in_groups
from fim_magics.store.store import Origin, Store, SupportCache

VERSION = 1

_KEY = b"fim-magics"
_KINDS = ("item", "itemset", "side")
_FACTS = (
    "n_baskets", "min_count", "has_subsets", "has_supersets", "algorithm", "passes", "exact",
    "counters",
)  # fmt: skip


def write_store(store: Store, path: FilePath) -> None:
    import pyarrow.parquet as pq

    mined, ancestors = store.mined, store.origin.ancestors
    n_items, n_sets = len(mined.labels), store.sets.n
    if ancestors is None:
        ancestors = np.zeros((n_items, 0), np.int32)
    ancestry = Sets.of_sizes((ancestors >= 0).sum(axis=1), ancestors[ancestors >= 0])
    sets = Sets.joined([ancestry, store.sets])
    labels, labels_are_literals = _stored_labels(mined.labels)
    n_of_kind = [n_items, mined.patterns.n, n_sets - mined.patterns.n]
    kinds = np.repeat(np.arange(3, dtype=np.int8), n_of_kind)
    columns = {
        "kind": pa.DictionaryArray.from_arrays(kinds, _KINDS),
        "label": pa.concat_arrays([labels, pa.nulls(n_sets, labels.type)]),
        "items": pa.LargeListArray.from_arrays(*sets),
        "count": np.concatenate([mined.item_counts, store.counts]),
    }
    if store.customers is not None:
        columns["customers"] = pa.array(
            np.pad(store.customers, (n_items, n_of_kind[2])), mask=kinds != 1
        )
    facts = {name: getattr(mined, name) for name in _FACTS} | {
        "version": VERSION,
        "rows": n_of_kind,
        "description": store.origin.description,
        "notes": store.origin.notes,
        "has_taxonomy": store.origin.ancestors is not None,
        "labels_are_literals": labels_are_literals,
        "aliases": list(mined.labels.aliases),
        "options": _stored_options(store.options),
    }
    header = json.dumps(facts, default=int).encode()
    table = pa.table(columns)
    metadata = {_KEY: header, _KEY + b".crc32": _checksum(header, table)}
    with replacing(path) as draft:
        pq.write_table(
            table.replace_schema_metadata(metadata),
            draft,
            compression="zstd",
            write_page_checksum=True,
        )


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
    except (OSError, ValueError, LookupError, TypeError, SyntaxError, pa.ArrowException):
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

    labels = table["label"][:n_items].combine_chunks()
    if facts["labels_are_literals"]:
        labels = [ast.literal_eval(literal) for literal in labels.to_pylist()]
    ancestors = None
    if facts["has_taxonomy"]:
        ancestors = np.full((n_items, ancestry.sizes().max(initial=0)), -1, np.int32)
        ancestors[np.arange(ancestors.shape[1]) < ancestry.sizes()[:, None]] = ancestry.items
    customers = None
    if "customers" in table.column_names:
        customers = table["customers"][n_items : n_items + n_itemsets].to_numpy().astype(np.int64)
    options = Options().updated({k: _restored(v) for k, v in facts["options"].items()})
    mined = Mined(
        patterns=Patterns(known.between(0, n_itemsets), counts[n_items : n_items + n_itemsets]),
        labels=Labels(labels, facts["aliases"], options.exclude),
        item_counts=counts[:n_items],
        trace=None,
        **{name: facts[name] for name in _FACTS},
    )
    origin = Origin(None, facts["description"], tuple(facts["notes"]), ancestors)
    return Store(mined, options, origin, SupportCache(Patterns(known, counts[n_items:])), customers)


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError("a damaged file")


def _sets_of(table: pa.Table) -> Sets:
    lists = table["items"].combine_chunks()
    return Sets.of_sizes(lists.value_lengths().to_numpy(), lists.flatten().to_numpy())


def _checksum(header: bytes, table: pa.Table) -> bytes:
    """Parquet's own checksums cover neither its metadata nor the headers of its pages."""
    checksum = zlib.crc32(header)
    for values in (*_sets_of(table), table["count"].to_numpy()):
        checksum = zlib.crc32(values.astype("<i8").data, checksum)
    return str(checksum).encode()


def _stored_labels(labels: Labels) -> tuple[pa.Array, bool]:
    """The labels in one Arrow type if that keeps them as they are, or else as Python literals."""
    objects = [v.item() if isinstance(v, np.number | np.bool_) else v for v in labels.objects]
    with suppress(pa.ArrowException, OverflowError, TypeError, ValueError):
        typed = pa.array(objects) if objects else pa.array([], pa.string())
        if not pa.types.is_nested(typed.type) and all(
            isinstance(old, type(new)) and old == new
            for old, new in zip(objects, typed.to_pylist(), strict=True)
        ):
            return typed, False
    for label in objects:
        with suppress(ValueError, SyntaxError):
            if type(label) in (str, int) or ast.literal_eval(repr(label)) == label:
                continue
        raise MiningError(
            f"The item {brief(label)} cannot be saved. Use text, numbers, dates or tuples as items."
        )
    return pa.array([repr(label) for label in objects]), True


def _stored_options(options: Options) -> dict[str, Any]:
    """All but those that concern one machine or one run, or that hold a frame or a function."""
    stored = {}
    for name, value in options.given().items():
        if name == "limit" or name not in in_groups(RESOURCES, LEARNING):
            names_items = name in ("contains", "exclude", "lhs", "rhs", "absent", "order")
            with suppress(TypeError):
                stored[name] = _plain(tuple(map(str, value)) if names_items else value)
    return stored


def _plain(value: object) -> Any:
    match value:
        case Ratio(bound, text):
            return {"ratio": [str(bound), text]}
        case Amount(amount):
            return {"amount": _plain(amount)}
        case Support(steps):
            return {"support": _plain(steps)}
        case tuple() | list():
            return [_plain(member) for member in value]
        case str() | int() | float():
            return value
    raise TypeError


def _restored(value: Any) -> Any:
    match value:
        case {"ratio": [bound, text]}:
            return Ratio(Fraction(bound), text)
        case {"amount": amount}:
            return Amount(_restored(amount))
        case {"support": steps}:
            return Support(_restored(steps))
        case list():
            return tuple(map(_restored, value))
    return value
