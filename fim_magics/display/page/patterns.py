"""The first page: the pairs and bundles that stand out, the families, and an outcome's rules."""

from collections.abc import Sequence
from functools import partial

from fim_magics.analysis.breakdown import rows_with
from fim_magics.analysis.bundles import Bundle
from fim_magics.arrays import Array
from fim_magics.data.labels import label_key
from fim_magics.display.page.model import Card, Entry, Medium, Section, Words
from fim_magics.display.page.subject import Items, Subject, about, share
from fim_magics.display.static.blocks import Block
from fim_magics.display.static.tables import written
from fim_magics.errors import counted
from fim_magics.results.rule_list import RuleList
from fim_magics.results.rules import Rules

_MEASURES = (
    "count", "antecedent count", "consequent count", "confidence", "lift", "adjusted_lift",
    "extra_revenue",
)  # fmt: skip


def bar_key(subject: Subject) -> str:
    key = "A bar is the share that also has the second. Its grey part is what chance gives"
    if subject.by_chance == "by chance":
        return f"{key}."
    return f"{key}, in baskets of like size, since a large basket holds a little of everything."


def highlights_section(subject: Subject, highlights: Rules, empty: str) -> Section:
    measures = [name for name in _MEASURES if name in highlights.available_measures]
    entries = []
    for row in highlights.page(0, len(highlights), measures):
        left, right = subject.ids(row.pop("antecedents")), subject.ids(row.pop("consequents"))
        counts = both, a, _ = row["count"], row["antecedent count"], row["consequent count"]
        expected = both / row.get("adjusted_lift", row["lift"])
        words = [*subject.rule_words(left, right, both, a, expected)]
        if (money := row.get("extra_revenue")) is not None:
            words.append(f" Past sales above chance: {written('extra_revenue', money)}.")
        facts = {"if": subject.text(left), "then": subject.text(right), **row}
        facts["customers"] = subject.customers([*left, *right])
        detail = partial(subject.detail, left, right, counts)
        entries.append(Entry(words, facts, (both / a, expected / a), detail))
    by_money = highlights.sorted_by[0] == "extra_revenue"
    title = "Highlights: " + ("by past sales above chance" if by_money else "the surest pairs")
    key = "The money is that of the second item, and no forecast." * by_money
    empty += " With --value, a pair must also meet twice as often as by chance." * by_money
    return Section("Highlights", title, entries, key, empty, bar_key=bar_key(subject))


def bundles_section(subject: Subject, found: Sequence[Bundle], n: int) -> Section:
    entries = []
    for bundle in found[:n]:
        items, both = _in_order(subject, bundle.items), bundle.n_baskets
        words: Words = [
            subject.names(items),
            f" are all in {subject.counted(both)}, where chance would give "
            f"{about(bundle.expected)}.{subject.buyers(items)}",
        ]
        facts = {"items": subject.text(items), "count": both, "customers": bundle.customers}
        facts |= {"adjusted_lift": both / bundle.expected, "evidence": bundle.evidence}
        rest = [item for item in items if item != bundle.weakest]
        a = len(rows_with(subject.store, rest))
        detail = partial(_of_weakest, subject, rest, bundle, a)
        entries.append(Entry(words, facts, (both / a, bundle.expected / a), detail))
    key = "Each item of a bundle comes with the rest more often than by chance."
    bar = "Each bar is for the weakest item, given the others."
    title = "Bundles: three or more that go together"
    return Section(
        "Bundles", title, entries, key, more=len(found[n:]), rest="bundles(k=…)", bar_key=bar
    )


def _in_order(subject: Subject, items: Items) -> list[int]:
    return sorted(items, key=lambda item: label_key(subject.labels.objects[item]))


def _of_weakest(subject: Subject, rest: Items, bundle: Bundle, a: int, medium: Medium) -> Block:
    c = int(subject.store.mined.item_counts[bundle.weakest])
    return subject.detail(rest, [bundle.weakest], (bundle.n_baskets, a, c), medium)


def families_section(subject: Subject, families: Sequence[Array], n: int) -> Section:
    cards, counts = [], subject.store.mined.item_counts
    for ids in families[:n]:
        names = subject.names(ids.tolist())
        members = list(zip(names, counts[ids].tolist(), strict=True))
        cards.append(Card(f"Around {names[0].text}", f"{subject.unit}s", members))
    linked = "conditions that hold together" if subject.is_table else "items bought with each other"
    more = len(families[n:])
    return Section("Families", f"Families: {linked}", more=more, rest="families()", cards=cards)


def outcome_section(rule_list: RuleList) -> Section:
    unit, outcome, base = (
        "row" if rule_list._is_of_table else "basket",
        rule_list.outcome,
        rule_list.base_rate,
    )
    entries = []
    for at, (conditions, rows, count) in enumerate(rule_list._entries()):
        lead = f"{'Or else, if' if at else 'If'} {' and '.join(conditions)}"
        lead = lead if conditions else "Otherwise" if at else "No rule explains it. In all"
        words: Words = [f"{lead}: {share(count, rows)} of {counted(rows, unit)} have {outcome}."]
        facts = {"conditions": " and ".join(conditions), "rows": rows, "count": count}
        entries.append(Entry(words, facts, (count / max(rows, 1), base)))
    (taken, right), n_cases = rule_list.unseen, sum(count for *_, count in rule_list._entries())
    key = f"Each {unit} takes the first rule that fits. The base rate is {share(base, 1)}."
    if taken:
        key += (
            f" On {unit}s that they were not fitted to (by cross-validation), the rules picked "
            f"{taken:,}, of which {share(right, taken)} had {outcome}, against that "
            f"{share(base, 1)}. They found {share(right, n_cases)} of all that have it."
        )
    return Section(
        "Outcome",
        f"Outcome: what explains {outcome}",
        entries,
        key,
        bar_key="Grey is the base rate.",
    )
