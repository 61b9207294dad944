"""Which sections a result has, and on which page. Each is worked out when it is asked for."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from fim_magics.algorithms.task import EXERCISE_BASKETS
from fim_magics.analysis.bought_next import DAYS, bought_next
from fim_magics.analysis.bundles import bundles
from fim_magics.analysis.changes import changes
from fim_magics.analysis.families import families
from fim_magics.analysis.substitutes import substitutes
from fim_magics.analysis.together import together
from fim_magics.chance.judge import LEAST_COUNT, evidence, expectation_of
from fim_magics.chance.segments import has_segments, segments_or_months
from fim_magics.data.baskets import Baskets
from fim_magics.display.page import customers, patterns, segments
from fim_magics.display.page.model import Entry, Section
from fim_magics.display.page.subject import Subject
from fim_magics.display.view import View
from fim_magics.errors import LimitError
from fim_magics.options.declarations import Options
from fim_magics.runtime.run import Run

# Makes a section with up to so many entries.
Maker = Callable[[int], Section]
_FIRST = {"Families": 8, "Segments": 4, "Bundles": 5}
_USUAL, _OF_AN_ITEM = 10, 5
# Under this evidence, one of an item's few hundred partners would do as well by chance.
_THIN_EVIDENCE = 6


def page_names(view: View) -> list[str]:
    result, source = view.result, view.result.source
    has_customers = isinstance(source, Baskets) and source.attribute("customer") is not None
    parts = segments_or_months(result._selection.store)
    is_large = result.n_baskets > EXERCISE_BASKETS
    has = {
        "Outcome": result.options.outcome is not None,
        "Highlights": view.has_highlights,
        "Segments": has_segments(result._selection.store),
        "Changes": is_large
        and not has_segments(result._selection.store)
        and bool(parts and parts.names[1:]),
        "Customers": is_large and has_customers and not result.is_table,
    }
    return [name for name, is_there in has.items() if is_there]


def sections_of(
    view: View, page: str, run: Run, times: Mapping[str, int] | None = None
) -> list[Section]:
    """`times` says, by a section's name, how many times its usual length it is to have."""
    sections = []
    for name, make in _makers(view, page, Subject(view.result, run)):
        try:
            sections.append(make(_FIRST.get(name, _USUAL) * (times or {}).get(name, 1)))
        except LimitError as error:  # one finding that needs too much must not cost the page
            sections.append(Section(name, name, empty=str(error)))
    return sections


def _makers(view: View, page: str, subject: Subject) -> Iterator[tuple[str, Maker]]:
    result, store, run = view.result, subject.store, subject.run
    asked = store, result.options, run
    if page == "Outcome":
        yield page, lambda _: patterns.outcome_section(result.rule_list)
    if page == "Highlights":
        empty = view.caution() or "No pair that stands out passes these settings."
        yield page, lambda _: patterns.highlights_section(subject, result.highlights, empty)
        if subject.baskets and not subject.is_table:
            yield "Bundles", lambda n: patterns.bundles_section(subject, bundles(*asked), n)
        yield (
            "Families",
            lambda n: patterns.families_section(subject, [*families(store, run).values()], n),
        )
    if page in ("Segments", "Changes"):
        yield "Changes", lambda n: segments.changes_section(subject, changes(*asked), n)
    if page == "Segments":
        tables = {"highlight": result.highlights} if view.has_highlights else {}
        tables |= {"rule": view.rules} if view.rules else {}
        yield page, partial(segments.ties_section, subject, tables)
    if page == "Customers":
        yield (
            "Substitutes",
            lambda n: customers.substitutes_section(subject, substitutes(*asked), n),
        )
        if subject.baskets and subject.baskets.attribute("date") is not None:
            yield (
                "Bought next",
                lambda n: customers.next_section(subject, bought_next(store, DAYS, *asked[1:]), n),
            )


def item_sections(view: View, item: int, run: Run) -> list[Section]:
    """What the findings know of one item, whatever the thresholds and the item constraints."""
    subject = Subject(view.result, run)
    store, n = subject.store, _OF_AN_ITEM
    family = [ids for ids in families(store, run).values() if item in ids]
    sections = [replace(patterns.families_section(subject, family, 1), title="Its family")]
    if subject.baskets is None:
        return sections
    own = Options(contains=(subject.labels.objects[item],))
    leading = [bundle for bundle in bundles(store, Options(), run) if item in bundle.items]
    found = {
        "Its bundles": patterns.bundles_section(subject, leading or bundles(store, own, run), 3)
    }
    if subject.baskets.attribute("customer") is not None:
        instead = substitutes(store, own, run)
        found["Its substitutes"] = customers.substitutes_section(subject, instead, n)
        if subject.baskets.attribute("date") is not None:
            after = bought_next(store, DAYS, own, run)
            found["Before and after it"] = customers.next_section(subject, after, n)
    titled = [replace(own, title=title, empty="", more=0) for title, own in found.items()]
    likeliest, extra = (_partners(subject, item, by_extra) for by_extra in (False, True))
    partners = {"Likeliest with it": likeliest, "Most above chance": extra}
    if [own.words for own in likeliest] == [own.words for own in extra]:
        partners = {"Likeliest with it, and most above chance": extra}
    lists = [Section(title, title, entries) for title, entries in partners.items() if entries]
    lists[-1:] = [replace(own, key=patterns.bar_key(subject)) for own in lists[-1:]]
    return [*lists, titled[0], *sections, *titled[1:]]


def _partners(subject: Subject, item: int, by_extra: bool) -> list[Entry]:
    store, run, model = subject.store, subject.run, expectation_of(subject.store)
    asked, counts = np.array([item]), store.mined.item_counts
    offers = together(
        store.baskets(""), asked, _OF_AN_ITEM, Options(), run, model if by_extra else None
    )
    others, both = (own[0][offers.counts[0] > 0] for own in offers[:2])
    shown = asked.repeat(len(others))
    expected = model.expected(model.items(), shown, others, run)
    sure = evidence(both, counts[shown], counts[others], store.mined.n_baskets, expected, run)
    is_thin = (both < LEAST_COUNT) | (by_extra & (sure < _THIN_EVIDENCE))
    entries, a = [], int(counts[item])
    for other, n, chance, thin in zip(
        others.tolist(), both.tolist(), expected, is_thin, strict=True
    ):
        words = subject.rule_words([item], [other], n, a, chance)
        detail = partial(subject.detail, [item], [other], (n, a, int(counts[other])))
        entries.append(Entry(words, {}, (n / a, chance / a), detail, bool(thin)))
    return entries
