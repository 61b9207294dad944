"""`--where`: a column, a comparison and a value. Nothing is evaluated as code."""

import operator
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Any

import numpy as np
import pyarrow as pa

from fim_magics.data.baskets import Tally
from fim_magics.data.labels import tidy
from fim_magics.errors import MiningError, brief, did_you_mean, some
from fim_magics.reading.arrow_text import looked_up, texts_by_code
from fim_magics.reading.cells import as_floats, as_moments
from fim_magics.reading.infer.preview import Column, Preview, squeezed
from fim_magics.reading.values import (
    NO,
    UNKNOWN,
    YES,
    convention,
    parse_date,
    parse_number,
    parsed_alike,
)
from fim_magics.runtime.compile import Array

_COMPARISONS = {
    "=": operator.eq, "==": operator.eq, "!=": operator.ne, "<>": operator.ne, "≠": operator.ne,
    "<": operator.lt, "<=": operator.le, "≤": operator.le,
    ">": operator.gt, ">=": operator.ge, "≥": operator.ge,
}  # fmt: skip
_MOST_VALUES_COMPARED = 50_000
_SIGN = re.compile(r"[=!<>≠≤≥]+")
_JOINED = re.compile(r"\s(and|or|&&?|\|\|?)\s.*[=<>]", re.I)


@dataclass(frozen=True)
class Test:
    """One test as it was `written`, with its value as `text`.

    `parse` reads a cell as a number or a date; None for a test of text.
    `other_way` is whether the column has decimal commas, or the day first; None if not known.
    """

    written: str
    text: str
    column: Column
    compare: Callable[[Any, Any], bool]
    value: Any
    parse: Callable[[str, bool], Any] | None = None
    other_way: bool | None = None
    whole_day: bool = False

    @property
    def dropped(self) -> str:
        """The sentence under which the rows that fail are tallied."""
        return f"Dropped {{rows}} by --where {brief(self.written)}."

    @property
    def names_text(self) -> bool:
        return self.parse is None and isinstance(self.value, str)

    def misspelling(self, columns: Iterable[pa.Array]) -> str:
        """If no cell of the column has this test's text, a sentence that offers what it has."""
        if not self.names_text:
            return ""
        seen: dict[str, None] = {}
        for column in columns:
            texts = texts_by_code(column)[1]
            if any(map(self._text_passes, texts)):
                return ""
            if len(seen) < _MOST_VALUES_COMPARED:
                seen |= dict.fromkeys(texts)
        advice = did_you_mean(self.text, seen) or f" It holds {some(seen)}."
        return f"No row has {brief(self.text)} in {self.column.name}.{advice}"

    @property
    def is_undecided(self) -> bool:
        """Whether the preview has cells that pass or fail by the way in which they are read."""
        parse, texts = self.parse, self.column.values
        if parse is None or self.other_way is not None:
            return False
        return any(parse(text, False) != parse(text, True) for text in texts)

    def decided_by(self, columns: Iterable[pa.Array]) -> "Test":
        """This test, having looked through the column for a cell that shows how it is written."""
        assert self.parse is not None
        texts = (text for column in columns for text in texts_by_code(column)[1])
        return replace(self, other_way=convention(texts, self.parse))

    def passes(self, column: pa.Array, tally: Tally) -> Array:
        passed: Any
        if self.parse is parse_date and (moments := as_moments(column)) is not None:
            moments = moments.astype("datetime64[D]") if self.whole_day else moments
            passed, unsure = self.compare(moments, np.datetime64(self.value)), np.isnat(moments)
        elif self._has_plain_numbers(column) and (floats := as_floats(column)) is not None:
            # Numbers that round to the same float may still differ.
            unsure = np.isnan(floats) | (floats == float(self.value))
            passed = self.compare(floats, float(self.value))
        else:
            return self._each_passes(column, tally)
        if unsure.any():
            passed[unsure] = self._each_passes(column.filter(unsure), tally)
        return np.asarray(passed)

    def _has_plain_numbers(self, column: pa.Array) -> bool:
        """Whether no point in the column can mark thousands."""
        is_plain = self.other_way is False or pa.types.is_integer(column.type)
        return self.parse is parse_number and is_plain

    def _each_passes(self, column: pa.Array, tally: Tally) -> Array:
        """Read each distinct cell as a person might have written it."""
        codes, texts = texts_by_code(column)
        if self.parse is None:
            passed = [self._text_passes(text) for text in texts]
            return looked_up(np.array(passed, bool), codes, self._text_passes(""))
        place = f"--where {brief(self.written)}: in the column {self.column.name}"
        values = parsed_alike(texts, self.parse, self.other_way, place, self._holds)
        lenient = self.compare is operator.ne
        passed = [lenient if value is None else self._holds(value) for value in values]
        if self.compare not in (operator.eq, operator.ne):
            unread = looked_up(np.array([value is None for value in values], bool), codes, True)
            kind = "date" if self.parse is parse_date else "number"
            tally[f"Found {{rows}} with no {kind} in {self.column.name}."] += int(unread.sum())
        return looked_up(np.array(passed, bool), codes, lenient)

    def _holds(self, value: Any) -> bool:
        return self.compare(value.date() if self.whole_day else value, self.value)

    def _text_passes(self, text: str) -> bool:
        if isinstance(self.value, bool):
            return self.compare(text.lower() in (YES if self.value else NO), True)
        if self.compare not in (operator.eq, operator.ne):
            return bool(text) and self.compare(text.casefold(), self.value)
        text = text.casefold()
        matches = text == self.value or (
            "*" in self.value and fnmatchcase(text, re.sub(r"[?[]", r"[\g<0>]", self.value))
        )
        return self.compare(matches, True)


def parse_test(written: object, preview: Preview) -> Test:
    signs = list(_SIGN.finditer(written)) if isinstance(written, str) else []
    if not isinstance(written, str) or not signs or not written[: signs[-1].start()].strip():
        raise _malformed(written)
    sign = next((s for s in signs if preview.has(_bare(written[: s.start()]))), signs[0])
    value = tidy(written[sign.end() :])
    is_quoted = value != _bare(value) and not _JOINED.search(value)
    if sign[0] not in _COMPARISONS or not value:
        raise _malformed(written)
    if not is_quoted and _JOINED.search(value):
        raise MiningError(f"--where takes one test, not {brief(written)}. Give --where for each.")
    column = preview.find(_bare(written[: sign.start()]), "--where")
    test = Test(written, _bare(value), column, _COMPARISONS[sign[0]], _bare(value).casefold())
    value = _bare(value)
    if column.is_flag and value.lower() in ("true", "false") and sign[0][0] in "=!":
        return replace(test, value=value.lower() == "true")
    ordered = test.compare not in (operator.eq, operator.ne)
    for parse in (parse_date, parse_number):
        readings = {parse(value, way) for way in (False, True)} - {None}
        if readings and (ordered or not is_quoted or parse is parse_date):
            return _typed(test, value, parse, preview)
    if ordered and column.kind in ("integer", "decimal", "date"):
        raise _mismatch(test, value)
    return test


def overridden(tests: Sequence[object], later: Sequence[object]) -> list[object]:
    """The tests, with those on the columns of the `later` ones replaced by them."""

    def column(test: object) -> str:
        return squeezed(_bare(_SIGN.split(str(test))[0]))

    replaced = set(map(column, later))
    return [*(test for test in tests if column(test) not in replaced), *later]


def _typed(test: Test, written: str, parse: Callable[[str, bool], Any], preview: Preview) -> Test:
    plain, other = parse(written, False), parse(written, True)
    if None not in (plain, other) and plain != other and (parse is parse_date or "," in written):
        form = (
            f"{plain:%Y-%m-%d} or {other:%Y-%m-%d}"
            if parse is parse_date
            else f"{plain.normalize():f} or {other}"
        )
        raise MiningError(f"--where: {brief(written)} can be read in two ways. Write {form}.")
    value = other if plain is None else plain
    texts = [text for text in test.column.values if text.lower() not in UNKNOWN]
    readable = any(parse(text, way) is not None for text in texts for way in (False, True))
    if (
        texts
        and not readable
        and (parse is parse_date or test.compare not in (operator.eq, operator.ne))
    ):
        raise _mismatch(test, written)
    way = convention(texts, parse)
    if way is None and parse is parse_number and preview.sep not in (";", "\t", "|"):
        way = False if any("." in text for text in texts) or not preview.sep else None
    whole_day = parse is parse_date and ":" not in written
    value = value.date() if whole_day else value
    return replace(test, value=value, parse=parse, other_way=way, whole_day=whole_day)


def _bare(text: str) -> str:
    text = text.strip()
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'`" else text


def _malformed(written: object) -> MiningError:
    return MiningError(
        '--where takes a column, one of = != < <= > >=, and a value, as in "Quantity > 0"; '
        f"not {brief(written)}."
    )


def _mismatch(test: Test, value: str) -> MiningError:
    return MiningError(
        f"--where cannot compare {brief(value)} with {test.column.name}, which holds "
        f"{some(test.column.values)}. Give a value of that kind."
    )
