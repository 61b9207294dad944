"""The data that a page speaks of: its words, its items' names, and a pattern's details."""

from collections.abc import Sequence
from datetime import date
from functools import cached_property

import numpy as np

from fim_magics.analysis.breakdown import Breakdown, breakdown, customers_of
from fim_magics.chance.segments import segments_or_months
from fim_magics.data.baskets import Baskets
from fim_magics.display.page.model import Medium, Name, Words, bar_html, folded, words_block
from fim_magics.display.static import blocks
from fim_magics.display.static.blocks import Block
from fim_magics.display.static.markup import WHOLE, percent, plain, short_names, shortened
from fim_magics.errors import counted
from fim_magics.reading.dates import period_of
from fim_magics.results.table import MinedData
from fim_magics.runtime.run import Run

Items = Sequence[int]
_SEGMENTS_SHOWN, _SEGMENT_WIDTH, _UNTESTED_NAMED = 14, 32, 8


def share(part: float, whole: float) -> str:
    """A share as a sentence has it.

    >>> share(768, 1015), share(1, 300), share(999, 1000)
    ('76%', '0.3%', '99.9%')
    """
    value = part / whole if whole else 0
    if 0.0995 <= value < 0.995 or value in (0, 1):
        return f"{value:.0%}"
    return f"{value:.1%}" if 0.001 <= value < 0.0995 else percent(value)


def about(count: float) -> str:
    """A number of baskets that chance would give."""
    return f"{count:,.0f}" if count >= 1 else "under 1"


class Subject:
    """`unit` is what the page calls a basket."""

    def __init__(self, data: MinedData, run: Run) -> None:
        self.store, self.labels, self.run = data._selection.store, data.labels, run
        self.is_table, self.unit = data.is_table, "row" if data.is_table else "basket"
        source = self.store.origin.source
        self.baskets = source if isinstance(source, Baskets) else None

    def counted(self, n: int) -> str:
        return counted(int(n), self.unit)

    def ids(self, labels: Sequence[object]) -> list[int]:
        return list(map(self.labels.id_of, labels))

    def names(self, items: Items, width: int = 60) -> list[Name]:
        texts = short_names(self.labels.take(np.array(items, np.int64)), self.labels, width)
        return list(map(Name, map(int, items), texts))

    def text(self, items: Items) -> str:
        """For a cell of a workbook."""
        return words_block([self.names(items, WHOLE)], Medium.STATIC).text

    def customers(self, items: Items) -> int | None:
        """As the measure counts them: a basket with no customer is one of its own."""
        found = customers_of(self.store, items) if self.baskets else None
        return found and sum(found)

    def buyers(self, items: Items) -> str:
        """The customers behind a pattern, to follow a sentence."""
        if (found := customers_of(self.store, items) if self.baskets else None) is None:
            return ""
        unknown = f", and {self.counted(found[1])} with no customer" * bool(found[1])
        return f" From {counted(found[0], 'customer')}{unknown}."

    @property
    def by_chance(self) -> str:
        is_plain = self.is_table or self.store.item_bands is None
        return "by chance" if is_plain else "in baskets of like size"

    def rule_words(self, left: Items, right: Items, both: int, a: int, expected: float) -> Words:
        verb, its = ("comes", "its") if len(left) == 1 else ("come", "their")
        return [
            *(self.names(left), f" {verb} with ", self.names(right)),
            f" in {share(both, a)} of {its} {self.counted(a)}, against {share(expected, a)} "
            f"{self.by_chance}.{self.buyers([*left, *right])}",
        ]

    @cached_property
    def across(self) -> str:
        """What a segment is called: month, or the column of `--by`."""
        by = self.store.origin.recipe.options.by
        column, period = ("", "month") if by is None else period_of(by)
        return period or str(column)

    @cached_property
    def segment_names(self) -> list[str]:
        segments = segments_or_months(self.store)
        texts = [plain(name) for name in (segments.names if segments else ())]
        by = self.store.origin.recipe.options.by
        if by is None or period_of(by)[1] == "month":
            return [f"{date.fromisoformat(f'{t}-01'):%b %Y}" if "-" in t else t for t in texts]
        short = shortened(texts, _SEGMENT_WIDTH)
        return [short.get(text, text) for text in texts]

    def breakdown(self, left: Items, right: Items) -> Breakdown | None:
        found = breakdown(self.store, left, right) if self.baskets else None
        return found if found and len(found.names) > 1 else None

    def detail(
        self,
        left: Items,
        right: Items,
        counts: tuple[int, int, int],
        medium: Medium,
        more: str = "",
    ) -> Block:
        """A rule's four counts, from those of both sides and of each; and its segments."""
        (both, a, c), n = counts, self.store.mined.n_baskets
        words: Words = [
            *(f"Of the {self.counted(a)} with ", self.names(left, WHOLE)),
            *(f", {both:,} also {'has' if both == 1 else 'have'} ", self.names(right, WHOLE)),
            f". That is {share(both, a)}, against {share(c, n)} of all {self.unit}s.{more}",
        ]
        rows = {"if": (both, a - both, a), "not if": (c - both, n - a - c + both, n - a)}
        rows["all"] = c, n - c, n
        cells = [[name, *(f"{count:,}" for count in own)] for name, own in rows.items()]
        table = blocks.table([f"{self.unit}s", "then", "not then", "all"], cells)
        return self.opened(words, table, left, right, medium)

    def opened(self, words: Words, more: Block, left: Items, right: Items, medium: Medium) -> Block:
        sentence = words_block(words, medium)
        first = blocks.stacked([Block(sentence.text, f"<div>{sentence.html}</div>"), more])
        parts = [first, self.segments_table(self.breakdown(left, right), bool(left), medium)]
        html = "".join(f"<div>{part.html}</div>" for part in parts if part.text)
        return Block(blocks.stacked(parts).text, f'<div class="fim-detail">{html}</div>')

    def segments_table(self, found: Breakdown | None, is_rule: bool, medium: Medium) -> Block:
        """The segments with baskets enough to judge by, in their order. Any others get one line."""
        if found is None:
            return blocks.NOTHING
        shares, chances = (own / np.maximum(found.left, 1) for own in (found.both, found.expected))
        tested = np.flatnonzero(found.is_tested)
        scale = 1 if is_rule else np.maximum(shares, chances)[tested].max(initial=1e-9)
        largest = tested[np.argsort(-found.left[tested], kind="stable")]
        header = [
            self.across,
            *(["with first", "with both"] if is_rule else [f"{self.unit}s", "with it"]),
        ]

        def table(segments: Sequence[int]) -> Block:
            rows = [
                [
                    blocks.cell(self.segment_names[at]),
                    *(f"{own[at]:,}" for own in (found.left, found.both)),
                    *(share(own[at], 1) for own in (shares, chances)),
                    Block("", bar_html(shares[at] / scale, chances[at] / scale)),
                ]
                for at in sorted(segments)
            ]
            columns = [*header, "share", "chance" if is_rule else "usual", ""]
            return blocks.table(columns, rows) if rows else blocks.NOTHING

        parts, rest = (
            [table(largest[:_SEGMENTS_SHOWN].tolist())],
            largest[_SEGMENTS_SHOWN:].tolist(),
        )
        if rest and medium is Medium.STATIC:
            parts.append(blocks.key(f"And {len(rest):,} smaller ones, in rules.by_segment()."))
        elif rest:
            more = f"and {len(rest):,} smaller ones"
            parts.append(Block(more, folded(more, table(rest).html)))
        if few := [self.segment_names[at] for at in np.flatnonzero(~found.is_tested)]:
            others = f", and {len(few) - _UNTESTED_NAMED:,} more" * (len(few) > _UNTESTED_NAMED)
            named = ", ".join(few[:_UNTESTED_NAMED])
            parts.append(blocks.key(f"Too few {self.unit}s to judge: {named}{others}."))
        text, html = blocks.stacked(parts)
        return Block(text, f'<div class="fim-segments">{html}</div>')
