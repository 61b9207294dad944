"""`--where`: a column, a comparison and a value. Nothing is evaluated as code."""

import operator
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from fnmatch import fnmatchcase
from typing import Any

import numpy as np
import pyarrow as pa

from fim_magics.arrays import Array
from fim_magics.data.baskets import NoteCounts
from fim_magics.data.labels import tidy
from fim_magics.errors import MiningError, brief, did_you_mean, some
from fim_magics.options.reading import Reading
from fim_magics.reading.arrow_text import looked_up, texts_by_code
from fim_magics.reading.cells import as_moments
from fim_magics.reading.conventions import DATES, NUMBERS, Values
from fim_magics.reading.dates import formats_of, parse_date, parts_of
from fim_magics.reading.preview import Column, Preview, squeezed
from fim_magics.reading.values import FLAGS, NO, UNKNOWN, YES, is_number, parse_number, unit_letters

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

    `values` reads the column as numbers or dates; None for a test of text. A date with no time
    stands for its whole day or month, which is then the `unit`.
    """

    written: str
    text: str
    column: Column
    compare: Callable[[Any, Any], bool]
    value: Any
    values: Values | None = None
    unit: str = "us"

    @property
    def dropped(self) -> str:
        """The sentence under which the rows that fail are counted."""
        return f"Dropped {{rows}} by --where {brief(self.written)}."

    @property
    def names_text(self) -> bool:
        return self.values is None and isinstance(self.value, str)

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

    def passes(self, column: pa.Array, noted: NoteCounts) -> Array:
        passed: Any
        if self.values is None:
            codes, texts = texts_by_code(column)
            passed = [self._text_passes(text) for text in texts]
            return looked_up(np.array(passed, bool), codes, self._text_passes(""))
        if self.values.kind is DATES and (moments := as_moments(column)) is not None:
            moments = moments.astype(f"datetime64[{self.unit}]")
            passed, unsure = self.compare(moments, self.value), np.isnat(moments)
        elif (
            self.values.kind is NUMBERS and (floats := self.values.plain_floats(column)) is not None
        ):
            # Numbers that round to the same float may still differ.
            unsure = np.isnan(floats) | (floats == float(self.value))
            passed = self.compare(floats, float(self.value))
        else:
            return self._each_passes(column, self.values, noted)
        if unsure.any():
            passed[unsure] = self._each_passes(column.filter(unsure), self.values, noted)
        return np.asarray(passed)

    def _each_passes(self, column: pa.Array, reader: Values, noted: NoteCounts) -> Array:
        """Read each distinct cell as a person might have written it."""
        codes, values = reader.distinct(column, self._holds)
        lenient = self.compare is operator.ne
        if reader.kind is NUMBERS and self.compare in (operator.eq, operator.ne):
            # Letters are a unit if the whole column has them. Otherwise `A12` is a code.
            usual = {unit_letters(own) for own in self.column.values if own.lower() not in UNKNOWN}
            units = {"", *(usual if len(usual) == 1 else ())}
            texts = zip(texts_by_code(column)[1], values, strict=True)
            values = [value if unit_letters(text) in units else None for text, value in texts]
        passed = [lenient if value is None else self._holds(value) for value in values]
        if self.compare not in (operator.eq, operator.ne):
            unread = looked_up(np.array([value is None for value in values], bool), codes, True)
            reason = f"Found {{rows}} with no {reader.kind.noun} in {self.column.name}."
            noted[reason] += int(unread.sum())
        return looked_up(np.array(passed, bool), codes, lenient)

    def _holds(self, value: Any) -> bool:
        if isinstance(value, datetime):
            value = np.datetime64(value).astype(self.value.dtype)
        return bool(self.compare(value, self.value))

    def _text_passes(self, text: str) -> bool:
        if isinstance(self.value, bool):
            return self.compare(text.lower() in (YES if self.value else NO), True)
        if self.compare not in (operator.eq, operator.ne):
            return bool(text) and self.compare(text.casefold(), self.value)
        text = tidy(text).casefold()
        matches = text == self.value or (
            "*" in self.value and fnmatchcase(text, re.sub(r"[?[]", r"[\g<0>]", self.value))
        )
        return self.compare(matches, True)


def parse_test(written: object, preview: Preview, reading: Reading) -> Test:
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
    value, cells = _bare(value), [own for own in column.values if own.lower() not in UNKNOWN]
    is_ordered = test.compare not in (operator.eq, operator.ne)
    is_flag = all(cell.lower() in FLAGS for cell in cells)
    if is_flag and value.lower() in ("true", "false") and not is_ordered:
        return replace(test, value=value.lower() == "true")
    may_be_text = is_quoted and not is_ordered
    if formats_of(value) and not is_number(value) and not (may_be_text and _moments(value)[1:]):
        test = _of_dates(test, Values.of(column, DATES, reading))
    elif is_number(value) and not may_be_text:
        test = _of_numbers(test, Values.of(column, NUMBERS, reading))
    if test.values is None:
        is_amiss = is_ordered and all(is_number(cell) or formats_of(cell) for cell in cells)
    else:
        needs_them = is_ordered or test.values.kind is DATES
        is_amiss = needs_them and not any(map(test.values.is_readable, cells))
    if cells and is_amiss:
        raise MiningError(
            f"--where cannot compare {brief(value)} with {column.name}, which holds "
            f"{some(column.values)}. Give a value of that kind."
        )
    return test


def _moments(text: str) -> list[datetime]:
    return sorted({own for format in formats_of(text) if (own := parse_date(text, format))})


def _of_dates(test: Test, values: Values) -> Test:
    formats, moments = formats_of(test.text), _moments(test.text)
    if len(moments) != 1:
        raise _two_ways(test, [f"{moment:%Y-%m-%d}" for moment in moments] or ["2024-02-01"])
    unit = "us" if ":" in test.text else "D" if "d" in parts_of(formats[0]) else "M"
    value = np.datetime64(moments[0]).astype(f"datetime64[{unit}]")
    return replace(test, value=value, values=values, unit=unit)


def _of_numbers(test: Test, values: Values) -> Test:
    plain, other = parse_number(test.text), parse_number(test.text, ",")
    if plain is not None and other is not None and plain != other and "," in test.text:
        raise _two_ways(test, [f"{plain.normalize():f}", str(other)])
    return replace(test, value=other if plain is None else plain, values=values)


def _two_ways(test: Test, forms: Sequence[str]) -> MiningError:
    return MiningError(
        f"--where: {brief(test.text)} can be read in two ways. Write {' or '.join(forms)}."
    )


def overridden(tests: Sequence[object], later: Sequence[object]) -> list[object]:
    """The tests, with those on the columns of the `later` ones replaced by them."""

    def column(test: object) -> str:
        return squeezed(_bare(_SIGN.split(str(test))[0]))

    replaced = set(map(column, later))
    return [*(test for test in tests if column(test) not in replaced), *later]


def _bare(text: str) -> str:
    text = text.strip()
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'`" else text


def _malformed(written: object) -> MiningError:
    return MiningError(
        '--where takes a column, one of = != < <= > >=, and a value, as in "Quantity > 0"; '
        f"not {brief(written)}."
    )
