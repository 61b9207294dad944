"""What customers' histories show: what they buy in place of an item, and what after it."""

from fim_magics.analysis.bought_next import DAYS, Next
from fim_magics.analysis.substitutes import Substitutes
from fim_magics.display.page.model import Entry, Section, Words
from fim_magics.display.page.subject import Subject, about
from fim_magics.errors import counted

_FEW_CUSTOMERS = 10


def substitutes_section(subject: Subject, found: Substitutes, n: int) -> Section:
    entries = []
    for (item, other), count, expected, customers, _ in zip(
        *(own[:n].tolist() for own in found), strict=True
    ):
        together = f"together in only {subject.counted(count)}" if count else "never together"
        words: Words = [
            *(subject.names([item]), " or ", subject.names([other])),
            f": {counted(customers, 'customer')} buy both, but {together}, where chance would give "
            f"{about(expected)} {subject.unit}s.",
        ]
        facts = {"item": subject.text([item]), "other": subject.text([other]), "count": count}
        facts |= {"expected": expected, "customers": customers}
        entries.append(
            Entry(words, facts, (count / expected, 1), is_thin=customers < _FEW_CUSTOMERS)
        )
    return Section(
        "Substitutes",
        "Substitutes: one or the other",
        entries,
        "The same people buy both, but seldom at once. Chance is what those customers' own "
        "purchases would give.",
        "No two items stand out as substitutes.",
        len(found.counts[n:]),
        "substitutes(k=…)",
        bar_key="A whole bar is what chance gives, and its filled part is what happened.",
    )


def next_section(subject: Subject, found: Next, n: int) -> Section:
    entries = []
    for (item, then), customers, expected, _ in zip(
        *(own[:n].tolist() for own in found), strict=True
    ):
        words: Words = [
            *(subject.names([item]), ", then ", subject.names([then])),
            f": {counted(customers, 'customer')}, where chance would give {about(expected)}.",
        ]
        facts = {"item": subject.text([item]), "then": subject.text([then])}
        facts |= {"customers": customers, "expected": expected}
        is_thin = customers < _FEW_CUSTOMERS
        entries.append(Entry(words, facts, (1, expected / customers), is_thin=is_thin))
    return Section(
        "Bought next",
        "Bought next: one and then the other",
        entries,
        f"These customers first bought the second item within {DAYS} days after they first bought "
        "the other.",
        "No item stands out as following another.",
        len(found.customers[n:]),
        "bought_next(k=…)",
        bar_key="Grey is what chance gives.",
    )
