"""What differs between segments or months: the items that rose and fell, and then the ties."""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import islice

import numpy as np

from fim_magics.analysis.breakdown import Breakdown
from fim_magics.analysis.changes import Changes
from fim_magics.chance.judge import ALPHA
from fim_magics.chance.segments import NO_SEGMENT
from fim_magics.display.page.model import Entry, Medium, Section, Words
from fim_magics.display.page.patterns import bar_key
from fim_magics.display.page.subject import Items, Subject, about, share
from fim_magics.display.static import blocks
from fim_magics.display.static.blocks import Block
from fim_magics.display.static.markup import WHOLE
from fim_magics.errors import counted
from fim_magics.results.rules import Rules

# An item was off sale only if its usual rate would have given so many more baskets.
_FEWEST_MISSED = 3


def changes_section(subject: Subject, found: Changes, n: int) -> Section:
    entries = []
    for item, segment, count, expected, evidence in zip(
        *(own[:n].tolist() for own in found), strict=True
    ):
        name, longest = subject.segment_names[segment], max(count, expected)
        words: Words = [
            subject.names([item]),
            f" is {'more' if count > expected else 'less'} common in {name}: "
            f"{subject.counted(count)}, where {about(expected)} would be usual.",
            _time_on_sale(subject, item),
        ]
        facts = {"item": subject.text([item]), "segment": name, "count": count}
        facts |= {"expected": expected, "evidence": evidence}
        detail = partial(sales_block, subject, [item])
        entries.append(Entry(words, facts, (count / longest, expected / longest), detail))
    like = "rows" if subject.is_table else "baskets of like size"
    return Section(
        "Changes",
        f"Changes: what is up or down by {subject.across}",
        entries,
        f"The usual number is what as many {like} have in the rest of the data.",
        f"Nothing is up or down by {subject.across}, beyond chance.",
        len(found.items[n:]),
        "changes(k=…)",
        bar_key="Grey is the usual number.",
    )


def _time_on_sale(subject: Subject, item: int) -> str:
    """A product that came or went explains its own change."""
    found = subject.breakdown([], [item])
    if found is None or subject.store.baskets("changes()").attribute("by") is not None:
        return ""
    months = np.flatnonzero([name != NO_SEGMENT for name in found.names])
    sold = months[found.both[months] > 0]
    first, last = (subject.segment_names[at] for at in sold[[0, -1]])
    # Data often ends with a few hours of a month, which lack most items.
    rate = found.both[sold].sum() / found.left[sold].sum()
    is_new, is_gone = (
        rate * found.left[months[is_outside]].sum() >= _FEWEST_MISSED
        for is_outside in (months < sold[0], months > sold[-1])
    )
    if is_new and is_gone:
        return f" It sold only {f'in {first}' if first == last else f'from {first} to {last}'}."
    return (
        f" It first sold in {first}." if is_new else f" It last sold in {last}." if is_gone else ""
    )


def sales_block(subject: Subject, items: Items, medium: Medium, count: int | None = None) -> Block:
    """How many baskets hold some items, in all and by segment. Several need their `count`."""
    n = subject.store.mined.n_baskets
    count = int(subject.store.mined.item_counts[items[0]]) if count is None else count
    words: Words = [
        subject.names(items, WHOLE),
        f" {'is' if len(items) == 1 else 'are all'} in {subject.counted(count)}, {share(count, n)} "
        f"of all.{subject.buyers(items)}",
    ]
    return subject.opened(words, blocks.NOTHING, (), items, medium)


def ties_section(subject: Subject, tables: Mapping[str, Rules], n: int) -> Section:
    """`tables` has the rules to test, by what a row of each is called."""
    tested, untested, differing = [], [], dict[frozenset[int], tuple[Items, Items]]()
    for noun, rules in tables.items():
        q = rules.column("segment_q", ordered=False)
        n_untested = int(np.isnan(q).sum())
        tested += [counted(len(q) - n_untested, noun)] * (n_untested < len(q))
        untested += [counted(n_untested, noun)] * bool(n_untested)
        for left, right in _differing(subject, rules) if (q < ALPHA).any() else ():
            differing.setdefault(frozenset([*left, *right]), (left, right))
    rest = f" Untested, for too few {subject.unit}s in all but one: {' and '.join(untested)}."
    rest *= bool(untested)
    entries = [_tie(subject, *sides) for sides in islice(differing.values(), n)]
    empty = f"Of {' and '.join(tested)}, none differs beyond chance."
    return Section(
        "Segments",
        f"Segments: what goes together differently by {subject.across}",
        entries,
        f"Tested: {' and '.join(tested)}.{rest}",
        (empty if tested else "Nothing could be compared.") + rest,
        max(len(differing) - n, 0),
        "rules.sort('segment_q', ascending=True)",
        bar_key=bar_key(subject),
    )


def _differing(subject: Subject, rules: Rules) -> Iterator[tuple[Items, Items]]:
    leading = rules.one_way().sort("segment_q", ascending=True)
    n = int((leading.column("segment_q", ordered=False) < ALPHA).sum())
    for row in leading.page(0, n, "count"):
        yield subject.ids(row["antecedents"]), subject.ids(row["consequents"])


def _tie(subject: Subject, left: Items, right: Items) -> Entry:
    found = subject.breakdown(left, right)
    assert found is not None
    # How far each segment is from the usual tie, in standard errors; so a small one cannot lead.
    usual = found.expected * found.both.sum() / found.expected.sum()
    distance = np.where(found.is_tested, (found.both - usual) / np.sqrt(usual + 1), np.nan)
    distance = distance if found.is_tested.any() else found.both - usual
    most, least = (
        _in(subject, found, int(pick(distance))) for pick in (np.nanargmax, np.nanargmin)
    )
    verb = "comes" if len(left) == 1 else "come"
    words: Words = [
        subject.names(left),
        f" {verb} with ",
        subject.names(right),
        f", against chance, most in {most}, and least in {least}.",
    ]
    facts = {"if": subject.text(left), "then": subject.text(right)}

    def detail(medium: Medium) -> Block:
        return subject.segments_table(found, True, medium)

    return Entry(words, facts, detail=detail, is_open=True)


def _in(subject: Subject, found: Breakdown, at: int) -> str:
    a = found.left[at]
    return (
        f"{subject.segment_names[at]} ({share(found.both[at], a)} of {subject.counted(a)}, where "
        f"chance gives {share(found.expected[at], a)})"
    )
