"""Resolve a doubt: try its readings on the first rows, then take one or ask the user."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import islice, zip_longest
from typing import Any, NamedTuple, TypeVar

from fim_magics import showable
from fim_magics.data.baskets import Baskets, NoteCounts
from fim_magics.data.sets import transposed
from fim_magics.errors import LimitError, MiningError, brief, counted
from fim_magics.guess.conventions import convention_doubt
from fim_magics.guess.doubts import Doubt, Keywords
from fim_magics.guess.opening import open_dataset, probed, with_line
from fim_magics.options.command_line import flags_text, with_keywords
from fim_magics.options.declarations import Options
from fim_magics.options.layouts import LAYOUTS
from fim_magics.reading.assembly import assembled
from fim_magics.reading.chunks import Vocabulary
from fim_magics.reading.conventions import UnsettledError
from fim_magics.reading.datasets import Dataset
from fim_magics.reading.objects import rereadable
from fim_magics.runtime.run import Run

Outcome = TypeVar("Outcome")
Earlier = Mapping[str, Any] | None

_MOST_OFFERED, _MOST_TRIED, _MOST_REREADS = 3, 6, 6
_TRIAL_BYTES, _TRIAL_BLOCKS = 1 << 20, 2
_ITEMS_SHOWN = 6


class Trial(NamedTuple):
    """What a reading gives for the first rows, or with `is_whole` for them all."""

    keywords: Keywords
    dataset: Dataset
    baskets: Baskets
    is_whole: bool
    # The names of the items that have one.
    names: Mapping[Any, str]

    def meaning(self) -> str:
        """What a basket and an item are, and how many there are."""
        weights = self.baskets.attribute("weight")
        n_baskets = len(self.baskets) if weights is None else sum(filter(None, weights.to_pylist()))
        counts = f"{counted(n_baskets, 'basket')} of {counted(self.baskets.n_items, 'item')}"
        return f"{_in_words(self.dataset)}: {counts}{'' if self.is_whole else ' in the first rows'}"

    def first_baskets(self, n: int) -> list[str]:
        shown, baskets = [], self.baskets
        for row in range(min(len(baskets), n)):
            items = [self.names.get(own, own) for own in baskets.labels.take(baskets.sets.row(row))]
            texts = [brief(str(item), 30).strip("'") for item in items[:_ITEMS_SHOWN]]
            texts = [f'"{text}"' if "," in text else text for text in texts]
            shown.append("{" + ", ".join([*texts, "…"] if items[_ITEMS_SHOWN:] else texts) + "}")
        return shown

    def patterns(self) -> Counter[tuple[int, ...]]:
        """For each item, the baskets that hold it. Readings that agree on these mine alike."""
        holders = transposed(self.baskets.sets, len(self.baskets.labels))
        return Counter(map(tuple, holders.to_lists()))


def _in_words(dataset: Dataset) -> str:
    if not dataset.readers:
        return "a basket is a line or a list"
    plan = dataset.readers[0].plan
    basket = f"one {' and '.join(column.name for column in plan.key)}" if plan.by_key else "a row"
    item = LAYOUTS[plan.layout].item.format((plan.name or plan.items[0]).name)
    return f"a basket is {basket}, and an item is {item}"


class Offer(NamedTuple):
    """One reading that is put to the user: its keywords, its line, and what it gives in words."""

    keywords: Keywords
    line: str
    meaning: str
    example: str


class UnclearError(MiningError):
    """The data can be read in several ways. `readings` has their keywords, likeliest first."""

    def __init__(self, message: str, cause: str = "", offers: tuple[Offer, ...] = ()) -> None:
        super().__init__(message)
        self.cause, self.offers = cause, offers
        # For a notebook's form: the source and the options, if the job was to mine them.
        self.job: tuple[Any, Options] | None = None
        self._is_shown: bool | None = None

    @property
    def readings(self) -> list[Keywords]:
        return [offer.keywords for offer in self.offers]

    def __reduce__(self) -> tuple[Any, ...]:
        return UnclearError, (self.args[0], self.cause, self.offers)

    def _render_traceback_(self) -> list[str]:
        if self._is_shown is None:  # a kernel asks for the traceback twice
            self._is_shown = showable.show_form(self)
        return [f"UnclearError: {'The cell stopped to ask, above.' if self._is_shown else self}"]


def until_clear(
    source: Any,
    options: Options,
    run: Run,
    work: Callable[[Any, Options], Outcome],
    earlier: Earlier = None,
) -> Outcome:
    """Call `work(source, options)`, and again with another reading whenever a doubt settles."""
    options = with_line(source, options)
    source = probed(rereadable(source, options, run), options, run)
    for _ in range(_MOST_REREADS):
        try:
            return work(source, options)
        except (Doubt, UnsettledError) as error:
            doubt = _as_doubt(error, source, options, run, earlier)
            settled = _resolved(doubt, source, options, run, earlier)
            options = replace(with_keywords(options, settled), line=options.line)
    return work(source, options)


def _as_doubt(
    error: Doubt | UnsettledError, source: Any, options: Options, run: Run, earlier: Earlier
) -> Doubt:
    if isinstance(error, Doubt):
        return error
    dataset = open_dataset(source, options, run, earlier)
    return convention_doubt(error, dataset, getattr(options, error.option))


def _resolved(doubt: Doubt, source: Any, options: Options, run: Run, earlier: Earlier) -> Keywords:
    if doubt.is_settled and len(doubt.readings) == 1:
        return doubt.readings[0]
    found = list(islice(_trials(doubt, source, options, run, earlier), _MOST_OFFERED))
    first, *others = (trial for trial, _ in found)
    if doubt.is_settled and doubt.readings[0].items() <= first.keywords.items():
        return first.keywords
    if (
        others
        and not doubt.always_ask
        and all(own.patterns() == first.patterns() for own in others)
    ):
        return first.keywords
    offers = tuple(
        Offer(
            trial.keywords,
            str(with_keywords(options, trial.keywords).line or flags_text(trial.keywords)),
            hint or trial.meaning(),
            "" if hint else " ".join(trial.first_baskets(2)),
        )
        for trial, hint in found
    )
    lines = [f"{doubt} {'Run' if options.line else 'Add'} one of these:"]
    for offer in offers:
        lines += [f"  {offer.line}", *(f"      {own}" for own in offer[2:] if own)]
    raise UnclearError("\n".join(lines), str(doubt), offers) from None


def _trials(
    doubt: Doubt, source: Any, options: Options, run: Run, earlier: Earlier
) -> Iterator[tuple[Trial, str]]:
    """The readings that work, each with its hint. If none does, the likeliest one's error."""
    seen, errors = list[Keywords](), list[MiningError]()
    for keywords, hint in zip_longest(doubt.readings[:_MOST_TRIED], doubt.hints[:_MOST_TRIED]):
        try:
            trial = tried(keywords, source, options, run, earlier)
        except LimitError:
            raise
        except MiningError as error:
            errors.append(error)
            continue
        if trial.keywords not in seen:
            seen.append(trial.keywords)
            yield trial, hint
    if not seen:
        raise errors[0] from None


def tried(
    keywords: Keywords, source: Any, options: Options, run: Run, earlier: Earlier = None
) -> Trial:
    """If the keywords leave something else in doubt, its likeliest reading is added to them."""
    for _ in range(_MOST_REREADS):
        own = with_keywords(options, keywords)
        try:
            return _trial(keywords, open_dataset(source, own, run, earlier))
        except (Doubt, UnsettledError) as error:
            doubt = _as_doubt(error, source, own, run, earlier)
            if isinstance(error, UnsettledError) and doubt.hints:
                # A convention changes no basket, and gets a question of its own.
                bare = own.without("value", "by", "date", "where")
                bare = replace(bare, decimal=(".", *bare.decimal))
                return _trial(keywords, open_dataset(source, bare, run, earlier))
            keywords = keywords | doubt.readings[0]
    raise MiningError("This reading leaves too much in doubt. Name the --layout and the columns.")


def _trial(keywords: Keywords, dataset: Dataset) -> Trial:
    first = dataset.sources[0]
    blocks = list(islice(first.blocks(_TRIAL_BYTES), _TRIAL_BLOCKS + 1))
    chunks = list(map(first.chunk, blocks[:_TRIAL_BLOCKS]))
    baskets = assembled(chunks, Vocabulary(), NoteCounts(), by_key=first.by_key)
    if not len(baskets.sets.items):
        raise MiningError(
            f"{first.name or 'The data'} gives no item. Check --layout and the columns."
        )
    is_whole = len(blocks) == len(chunks) and len(dataset.sources) == 1
    names = {item: name for chunk in chunks for item, name in chunk.names}
    return Trial(keywords, dataset, baskets, is_whole, names)
