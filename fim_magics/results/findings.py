"""The frames of the findings."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from fim_magics.analysis.bought_next import Next
from fim_magics.analysis.bundles import Bundle
from fim_magics.analysis.changes import Changes
from fim_magics.analysis.substitutes import Substitutes
from fim_magics.analysis.together import Offers
from fim_magics.arrays import Array
from fim_magics.chance.segments import SegmentCounts
from fim_magics.data.labels import Labels

if TYPE_CHECKING:
    import pandas as pd


def families_frame(families: Mapping[str, Array], labels: Labels) -> "pd.DataFrame":
    ids = np.concatenate([np.zeros(0, np.int32), *families.values()])
    names = [name for name, own in families.items() for _ in own]
    return frame_of({"item": labels.take(ids), "family": names})


def together_frame(asked: Array, offers: Offers, labels: Labels) -> "pd.DataFrame":
    rows, places = np.nonzero(offers.items >= 0)
    items, offered = asked[rows], offers.items[rows, places]
    columns = {"item": labels.objects[items], "rank": places + 1, "offer": labels.objects[offered]}
    columns |= {"count": offers.counts[rows, places], "score": offers.scores[rows, places]}
    ids = [i.id if i.kind == "plain" else None for i in labels.described]
    if any(
        own is not None and own != label for own, label in zip(ids, labels.objects, strict=False)
    ):
        codes = np.fromiter(ids, object, len(ids))
        columns |= {"item_id": codes[items], "offer_id": codes[offered]}
    return frame_of(columns)


def segments_frame(sides: Mapping[str, Array], counts: SegmentCounts) -> "pd.DataFrame":
    """`sides` has each rule's frozensets. A measure is NaN where a side is not in the segment."""
    (both, a, c), names = counts.tables(), counts.segments.names
    columns: dict[str, Any] = {name: np.repeat(sets, len(names)) for name, sets in sides.items()}
    columns |= {"segment": names * len(both), "count": both.ravel().astype(np.int64)}
    n = counts.segments.sizes
    with np.errstate(invalid="ignore"):
        columns |= {"confidence": (both / a).ravel(), "lift": (both * n / (a * c)).ravel()}
    return frame_of(columns)


def frame_of(columns: Mapping[str, Any]) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame({name: _column(own) for name, own in columns.items()}, copy=False)


def _column(values: Any) -> "pd.Series":
    """Labels get the type that they share. Only Python's own text can hold half a character."""
    import pandas as pd

    try:
        return pd.Series(values, copy=False).infer_objects()
    except UnicodeEncodeError:
        return pd.Series(values, dtype=object)


def bundles_frame(found: Sequence[Bundle], labels: Labels) -> "pd.DataFrame":
    members = (frozenset(labels.take(np.array(own.items))) for own in found)
    counts, expected, evidence = np.array([own[1:4] for own in found]).reshape(-1, 3).T
    columns = {"items": np.fromiter(members, object, len(found)), "count": counts.astype(np.int64)}
    return frame_of(columns | {"adjusted_lift": counts / expected, "evidence": evidence})


def changes_frame(found: Changes, names: Sequence[object], labels: Labels) -> "pd.DataFrame":
    columns = {"item": labels.take(found.items), "segment": [names[at] for at in found.segments]}
    numbers = {"count": found.counts, "expected": found.expected, "evidence": found.evidence}
    return frame_of(columns | numbers)


def substitutes_frame(found: Substitutes, labels: Labels) -> "pd.DataFrame":
    columns = {"item": labels.take(found.items[:, 0]), "other": labels.take(found.items[:, 1])}
    numbers = {"count": found.counts, "expected": found.expected, "customers": found.customers}
    return frame_of(columns | numbers)


def next_frame(found: Next, labels: Labels) -> "pd.DataFrame":
    columns = {"item": labels.take(found.items[:, 0]), "then": labels.take(found.items[:, 1])}
    return frame_of(columns | {"customers": found.customers, "expected": found.expected})
