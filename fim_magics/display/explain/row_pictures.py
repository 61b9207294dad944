"""Pictures made of rows: which baskets hold what, what fell into each bucket, and plain bars."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from fim_magics.algorithms.trace.recorder import Itemset
from fim_magics.display.explain.drawing import (
    ACTIVE,
    BAD,
    BLUE,
    GOOD,
    INK,
    PLAIN,
    UNUSED,
    Drawing,
    Look,
    apart,
    segment,
    text_width,
)
from fim_magics.display.explain.slide import braced

_ROW = 26
_BAR_ROOM = 420
_MOST_BUCKETS = 20


class Holding(NamedTuple):
    """One row of a grid: an item or a set, and the baskets that hold it."""

    label: str
    baskets: Collection[int]
    look: Look = PLAIN


def basket_grid(
    rows: Sequence[Holding], names: Sequence[str], chosen: Collection[int] | None = None
) -> Drawing:
    """A dot where a basket holds a row's items. Only the `chosen` baskets count, if given."""
    drawing = Drawing(
        "A grid with a column for each basket, and a dot where it holds a row's items"
    )
    left = max((text_width(row.label) for row in rows), default=0) + 18
    n_baskets, widest = len(names), max((text_width(name, 11) for name in names), default=0)
    left, pitch = max(left, 52), max(min(30, 480 // max(n_baskets, 1)), 15, round(widest) + 1)
    height = _ROW if len(rows) < 13 else 20
    right = left + pitch * n_baskets + 22
    drawing.text(left - 8, 10, "basket", UNUSED, "end", 11)
    drawing.text(right, 10, "count", UNUSED, size=11)
    for basket in range(1, n_baskets + 1):
        x = left + pitch * (basket - 1)
        if chosen is not None and basket in chosen:
            drawing.box(x + 1, 0, pitch - 2, 22 + height * len(rows), Look(BLUE, 0.14, 0))
        drawing.text(x + pitch / 2, 10, names[basket - 1], UNUSED, size=11 if pitch > 16 else 10)
    for at, (label, baskets, look) in enumerate(rows):
        y = 22 + height * (at + 0.5)
        counts = {basket for basket in baskets if chosen is None or basket in chosen}
        drawing.text(left - 8, y, label, look, "end")
        for basket in range(1, n_baskets + 1):
            x = left + pitch * (basket - 0.5)
            if basket in counts:
                drawing.dot(x, y, min(6, pitch / 3), look.colour, 0.7 if look == PLAIN else 1)
            else:
                drawing.dot(x, y, min(6, pitch / 3) if basket in baskets else 1.5, INK, 0.2)
        drawing.box(right - 14, y - height / 2 + 2, 28, height - 4, look)
        drawing.text(right, y, len(counts), look)
    return drawing


def bucket_bars(
    buckets: Mapping[int, Mapping[Itemset, int]], min_count: int, bits: Collection[int] | None
) -> Drawing:
    """Each bucket's pairs end to end. `bits`, once known, has the frequent buckets."""
    drawing = Drawing("A bar for each bucket, made of the pairs that hash to it")
    totals = {bucket: sum(pairs.values()) for bucket, pairs in buckets.items()}
    shown = sorted(sorted(totals, key=lambda bucket: -totals[bucket])[:_MOST_BUCKETS])
    longest = max([*totals.values(), min_count])
    pairs = [pair for bucket in shown for pair in buckets[bucket]]
    names = apart((item for pair in pairs for item in pair), 10)
    labels = {pair: _pair_lines([names[item] for item in pair]) for pair in pairs}
    widest = max((text_width(line, 12) for lines in labels.values() for line in lines), default=0)
    unit = min(max(36, widest + 10), _BAR_ROOM / longest)
    height = 34 if any(len(lines) > 1 for lines in labels.values()) else 22
    left = max(text_width(str(max(shown, default=0))) + 12, 48)
    right, bottom = left + unit * longest + 28, 22 + (height + 4) * len(shown)
    drawing.text(left - 8, 8, "bucket", UNUSED, "end", 11)
    drawing.text(right, 8, "count", UNUSED, size=11)
    if bits is not None:
        line = left + unit * min_count - 1
        drawing.lines(segment(line, 14, line, bottom + 2), opacity=0.45, width=1.5)
        drawing.text(line, bottom + 11, f"support {min_count}", size=11)
        drawing.text(right + 40, 8, "bit", UNUSED, size=11)
    for at, bucket in enumerate(shown):
        x, y = left, 22 + (height + 4) * (at + 0.5) - 2
        look = ACTIVE if bits is None else GOOD if bucket in bits else BAD
        drawing.text(left - 8, y, bucket, anchor="end")
        for pair, count in buckets[bucket].items():
            width, lines = max(unit * count - 2, 1), labels[pair]
            drawing.box(x, y - height / 2, width, height, look, f"{braced(pair)}: {count}")
            # Each label keeps to its first unit where it can, clear of the threshold's line.
            taken = max(unit - 2, *(text_width(text, 12) + 8 for text in lines))
            for row, text in enumerate(lines if taken <= width else ()):
                drawing.text(x + taken / 2, y + 14 * row - 7 * (len(lines) - 1), text, size=12)
            if count > 1 and taken + 24 <= width:
                drawing.text(x + taken + 6, y, f"×{count}", anchor="start", size=12)
            x += unit * count
        drawing.text(right, y, totals[bucket])
        if bits is not None:
            drawing.box(right + 28, y - 11, 24, 22, look)
            drawing.text(right + 40, y, int(bucket in bits), look)
    drawing.width = right + 52
    if len(totals) > len(shown):
        more = f"The {len(shown)} fullest of {len(totals):,} buckets in use"
        drawing.text(0, bottom + 28, more, UNUSED, "start", 12)
    return drawing


def bars(amounts: Sequence[tuple[str, int]]) -> Drawing:
    """The last amount is what the others come down to."""
    drawing = Drawing("A bar for each total")
    left = max(text_width(label) for label, _ in amounts) + 8
    most = max(max(amount for _, amount in amounts), 1)
    for at, (label, amount) in enumerate(amounts):
        y, length = 30 * at, max(300 * amount / most, 2 if amount else 0)
        drawing.text(left - 8, y + 11, label, anchor="end")
        drawing.box(left, y, length, 22, GOOD if at == len(amounts) - 1 else ACTIVE)
        drawing.text(left + length + 8, y + 11, f"{amount:,}", anchor="start")
    return drawing


def _pair_lines(texts: list[str]) -> list[str]:
    if all(len(text) == 1 and text.isalpha() for text in texts):
        return ["".join(texts)]
    return [",".join(texts)] if all(len(text) < 3 for text in texts) else texts
