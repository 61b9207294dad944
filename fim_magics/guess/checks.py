"""Hold a guessed reading against all the rows. Most checks need only the labels and the summary."""

import re
from collections import Counter
from collections.abc import Sequence

from fim_magics.errors import brief, counted, some
from fim_magics.guess.doubts import Doubt, Keywords
from fim_magics.guess.grouping import Grouping
from fim_magics.guess.sample import TableSample
from fim_magics.reading.arrow_text import Words, as_list
from fim_magics.reading.assembly import IN_SEVERAL_FILES, Loss
from fim_magics.reading.chunks import PassSummary
from fim_magics.reading.cleaning import CLEANINGS
from fim_magics.reading.datasets import CELL, Dataset
from fim_magics.reading.items import CELL_BORDER, WIDE_SEPARATORS
from fim_magics.reading.notes import COMMENTS, NAMED_BUT_UNCODED, examples_in
from fim_magics.reading.reader import Reader
from fim_magics.reading.word_search import matching

_SEPARATORS = (",", ";", "\t", "|", *WIDE_SEPARATORS)
_MARKUP = re.compile(r"</?(?:t[dhr]|li|br|b|i|p|span|div)\b[^<>]*>|\\[a-z]{3,}\{|\\hline")
_LABELS_JUDGED, _ROWS_JUDGED = 200, 4000
# The shares from which the user is asked: of the baskets that placeholders alone would remove, of
# those that hold a word such as Total, and of the labels that a cleaning would change.
_LOST_BASKETS, _TOTALLED_BASKETS, _CHANGED_LABELS = 0.05, 0.5, 0.25
# The share of the baskets whose key may come back as a late correction.
_FEW_RETURNS = 0.01
_MANY_RETURNS = 50


def verify(dataset: Dataset, summary: PassSummary, words: Words) -> None:
    """Raise a doubt if the rows as a whole speak against what the sample suggested."""
    reading, name = dataset.reading, dataset.sources[0].name
    reader = dataset.readers[0] if dataset.readers else None
    layout = reader.plan.layout if reader else "lines" if reading.format == "typed" else ""
    if reader and "basket" in reading.guessed:
        _check_files(reader, summary)
    if reader and layout == "long":
        _check_long(reader, summary)
    if reading.literal:
        return
    if "sep" in reading.guessed and reading.item_sep != "":
        sep = None if reading.sep == CELL_BORDER or layout != "lines" else reading.sep
        if summary.n_baskets == summary.n_entries > 1 and are_letters(words):
            cause = "each basket has one item, whose letters may be the items"
            raise Doubt(name, cause, [{"sep": ""}, {"sep": reading.sep}], always_ask=True)
        if sep:
            _check_splitting(name, sep, words)
    if "notation" in reading.guessed and name != CELL:
        _check_comments(dataset, summary, words)
    if (
        reading.clean is None
        and layout in ("lines", "list", "long")
        and (reader or dataset.is_written)
    ):
        _check_cleaning(name, summary, words, is_listed=layout != "long")
    n_lost = summary.noted[Loss.PLACEHOLDER.mark]
    if reading.placeholders is None and n_lost > _LOST_BASKETS * (summary.n_baskets + n_lost):
        cause = (
            f"{counted(n_lost, 'basket')} with only a placeholder such as NONE may be empty ones"
        )
        readings = [{"placeholders": rule} for rule in ("empty", "drop", "keep")]
        raise Doubt(name, cause, readings, always_ask=True)


def _check_splitting(name: str, sep: str, words: Words) -> None:
    suspects = matching(words, f"[{''.join(_SEPARATORS)}\\[\\](){{}}<\\\\]|^and$")
    labels = set(map(str, as_list(words))) if suspects else set()
    for other in (other for other in _SEPARATORS if other != sep):
        joined = [label for label in suspects if joins_labels(label, other, labels)]
        if joined and len(joined) >= len(labels) // _LABELS_JUDGED:
            cause = f"{brief(joined[0])} is an item, and so are its parts on each side of {other!r}"
            readings = [{"sep": other}, {"sep": sep}]
            raise Doubt(name, cause, readings, is_settled=sep == " ", always_ask=True)
    if broken := broken_brackets(suspects) or list(filter(_MARKUP.search, suspects)):
        cause = f"{some(broken, 2)} would be items, which looks like a notation cut apart"
        raise Doubt(name, f"{cause}. If not, remove the marks", [{"sep": sep}], always_ask=True)
    if sep == " " and "and" in suspects and len(labels) < _LABELS_JUDGED:
        cause = "`and` would be an item"
        raise Doubt(name, cause, [{"sep": ",", "clean": "and"}, {"sep": " "}], always_ask=True)


def _check_comments(dataset: Dataset, summary: PassSummary, words: Words) -> None:
    """A line that starts with `# ` is no comment if it is made of items."""
    lines = list(filter(None, examples_in(summary.noted, COMMENTS)))
    labels, reading = set(map(str, as_list(words))) if lines else set(), dataset.reading
    sep = (reading.sep or "").strip(" ") or CELL_BORDER  # any remark has spaces
    for line in lines:
        if not labels.isdisjoint(map(str.strip, line.split(sep))):
            rest = [own for own in reading.notation or () if own != "comments"] or "none"
            readings: list[Keywords] = [{"notation": rest}, {"notation": reading.notation}]
            cause = f"{brief(line)} may be a comment, or data"
            raise Doubt(dataset.sources[0].name, cause, readings, always_ask=True)


def _check_cleaning(name: str, summary: PassSummary, words: Words, *, is_listed: bool) -> None:
    suggested = {}
    for step in ("quantities", "totals", "and")[: 3 if is_listed else 2]:
        changes = CLEANINGS[step].changes(words)
        if changes and _is_suggested(step, changes, summary, as_list(words)):
            suggested[step] = min(changes)
    if suggested:
        what = {"quantities": "hold a quantity", "totals": "be a sum", "and": "be two items"}
        cause = ", and ".join(
            f"{brief(label)} may {what[step]}" for step, label in suggested.items()
        )
        readings = [{"clean": ",".join(suggested)}, {"clean": "none"}]
        raise Doubt(name, cause, readings, always_ask=True)


def _is_suggested(
    step: str, changes: dict[str, list[str]], summary: PassSummary, labels: Sequence[object]
) -> bool:
    """A total is in most baskets. The other steps must make items recur that otherwise do not."""
    if step == "totals":
        held = max(summary.counts[labels.index(label)] for label in changes)
        return bool(held > max(_TOTALLED_BASKETS * summary.n_baskets, 1))
    uses = Counter(item for label in labels for item in changes.get(str(label), [label]))
    merging = [items for items in changes.values() if any(uses[item] > 1 for item in items)]
    is_sold_alone = not set(labels).isdisjoint(item for items in merging for item in items)
    return len(merging) >= _CHANGED_LABELS * len(labels) and (step != "and" or is_sold_alone)


def _check_files(reader: Reader, summary: PassSummary) -> None:
    """The parts of one export share a key at each cut. Monthly files may share them all."""
    n_shared = summary.noted[IN_SEVERAL_FILES]
    if n_shared > max(_FEW_RETURNS * summary.n_baskets, 2):
        key = reader.plan.key[0].name
        cause = f"{n_shared:,} values of {key} are in more than one file"
        readings: list[Keywords] = [{"basket": key, "per_file": True}, {"basket": key}]
        hints = [
            "each file numbers its own baskets",
            f"rows with one {key} are one basket, in any file",
        ]
        raise Doubt("these files", cause, readings, always_ask=True, hints=hints)


def _check_long(reader: Reader, summary: PassSummary) -> None:
    plan, guessed = reader.plan, reader.reading.guessed
    if plan.name and "names" in guessed and summary.noted[NAMED_BUT_UNCODED]:
        named = [{"item": plan.name.name}]
        raise Doubt(reader.name, "some rows have no code", named, is_settled=True)
    if "basket" in guessed and summary.n_returns > _FEW_RETURNS * summary.n_baskets:
        sample = TableSample.of(reader.table, _ROWS_JUDGED)
        key = sample.sampled[plan.key[0].index]
        others = [c for c in sample.sampled if c is not key and c.role not in ("item", "quantity")]
        baskets = Grouping([key])
        steady = list(filter(baskets.is_steady, others))
        if steady and baskets.n_returns > _MANY_RETURNS and all(map(baskets.is_constant, steady)):
            return  # the keys come back with the same date or buyer, so their rows are only mixed
        scopes = sorted(steady, key=lambda column: (column.kind != "date", len(column.values)))
        # Rows of orders that were rung up at once are mixed too, but keep to one day.
        dated = [Grouping([key, column]) for column in scopes[:1] if column.kind == "date"]
        if not (summary.keys_start_again or any(not own.n_returns for own in dated)):
            return
        readings: list[Keywords] = [{"basket": [key.name, scope.name]} for scope in scopes[:2]]
        cause = f"the values of {key.name} start again further down, perhaps for other baskets"
        raise Doubt(reader.name, cause, [*readings, {"basket": key.name}], always_ask=True)


def are_letters(words: Words) -> bool:
    """Whether labels look like baskets of letters run together.

    >>> are_letters(["ACD", "BCE", "ABCE"]), are_letters(["milk", "tea", "jam"])
    (True, False)
    """
    texts = [word for word in as_list(words[:_LABELS_JUDGED]) if isinstance(word, str)]
    if len(texts) < 2 or not all(t.isalpha() and len(set(t)) == len(t) for t in texts):
        return False
    letters = "".join(texts)
    is_ordered = all(list(text) == sorted(text) for text in texts)
    is_plain = letters.isupper() or is_ordered or len(texts) > 4
    return is_plain and len(set(letters)) <= 0.7 * len(letters)


def joins_labels(label: str, sep: str, labels: set[str]) -> bool:
    """Whether a label is other labels with a separator between them.

    >>> joins_labels("tea;jam", ";", {"tea", "jam"})
    True
    """
    parts = [part.strip() for part in label.split(sep)]
    return len(parts) > 1 and all(part in labels for part in parts)


def broken_brackets(labels: Sequence[str]) -> list[str]:
    """A label that opens a bracket and another that closes it, if there are such.

    >>> broken_brackets(["{tea", "milk (1 l)", "jam}"])
    ['{tea', 'jam}']
    """
    for opener, closer in ("{}", "[]", "()"):
        depths = {label: label.count(opener) - label.count(closer) for label in labels}
        ends = [pick(depths, key=depths.__getitem__) for pick in (max, min)] if depths else []
        if ends and depths[ends[0]] > 0 > depths[ends[1]]:
            return ends
    return []
