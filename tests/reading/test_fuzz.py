"""Any input gives baskets or a MiningError, and what was written is what is read."""

import csv
import io
import json
import re

import numpy as np
import pandas as pd
import pyarrow as pa
from helpers.reading import sets
from hypothesis import assume, example, given
from hypothesis import strategies as st

from fim_magics import UnclearError
from fim_magics.api import parse_baskets, read_baskets
from fim_magics.data.labels import tidy, trimmed
from fim_magics.errors import MiningError
from fim_magics.reading.arrow_text import text_buffers
from fim_magics.reading.interning import interned

TOKENS = [
    *',,,;\t|   \n\n\n\r""\'{}[]():=#@%\\?-*ab01é\ufeff\0',
    *("order", "item", "id", "Item 1", "qty", "yes", "1.0", "2,5", "1/2/2024", "Total", "set("),
    *("sep=;\n", "@data\n", "@attribute a {t}\n", "@ITEM=1=x\n", "order,item\n", "# ", "t1: "),
]
TEXTS = st.lists(st.sampled_from(TOKENS), max_size=30).map("".join)
WORDS = st.sampled_from(
    [
        *("", "", "0", "1", "2", "2.5", "-1", "a", "b", "yes", "a,b", "['a']", "[]", "?", "a b"),
        *("id", "order", "item", "Item 1", "Item 2", "qty", "date", "customer"),
        *("2024-01-02", "é", '"', "T1"),
    ]
)
COLUMNS = st.sampled_from(["order", "item", "col1", "col2", "a", "0", "col2:"])
CHOICES = {
    "layout": st.sampled_from(["lines", "long", "onehot", "table", "list"]),
    "basket": COLUMNS,
    "item": COLUMNS,
    "columns": COLUMNS,
    "customer": COLUMNS,
    "names": COLUMNS,
    "header": st.booleans(),
    "sep": st.sampled_from([",", " ", ";", "]", "'"]),
    "ignore_case": st.just(True),
    "transpose": st.just(True),
    "where": st.tuples(COLUMNS, st.sampled_from("><="), WORDS).map(" ".join),
}
OPTIONS = st.sets(st.sampled_from(sorted(CHOICES)), max_size=2).flatmap(
    lambda names: st.fixed_dictionaries({name: CHOICES[name] for name in sorted(names)})
)
SCALARS = st.one_of(
    WORDS, st.none(), st.booleans(), st.integers(-1, 3), st.just(2**70), st.floats()
)


def tables(cells):
    return st.integers(1, 4).flatmap(
        lambda width: st.lists(
            st.lists(cells, min_size=width, max_size=width), min_size=1, max_size=7
        )
    )


def survives(read, source, options):
    try:
        baskets = read(source, **options)
    except UnclearError as error:
        assert 1 <= len(error.readings) <= 3  # noqa: PT017
        return
    except MiningError as error:
        assert 0 < str(error).count("\n") + 1 <= 2  # noqa: PT017
        return
    assert len(sets(baskets)) == len(baskets)
    assert len(set(baskets.labels.objects)) == baskets.n_items
    assert baskets.keys is None or len(baskets.keys) == len(baskets)
    assert not {"", None} & set(baskets.labels.objects)


def file(content, name="data.csv"):
    stream = io.BytesIO(content)
    stream.name = name
    return stream


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue().encode()


@given(TEXTS | st.text(max_size=30), OPTIONS)
def test_any_cell(text, options):
    survives(parse_baskets, text, options)


@given(
    TEXTS.map(str.encode) | st.binary(max_size=40),
    st.sampled_from(["a.csv", "a.json", "a.jsonl"]),
    OPTIONS,
)
def test_any_file(content, name, options):
    survives(read_baskets, file(content, name), options)


@given(
    tables(WORDS) | st.lists(st.lists(WORDS, max_size=4), max_size=7),
    st.sampled_from(",;\t "),
    OPTIONS,
)
@example([["order", "0"], ["0", ""]], ",", {"basket": "order"})
def test_any_table(rows, sep, options):
    survives(read_baskets, file(as_csv(rows, delimiter=sep)), options)


@given(
    st.recursive(
        SCALARS, lambda c: st.lists(c, max_size=3) | st.dictionaries(WORDS, c, max_size=3)
    ),
    OPTIONS,
)
@example({"": [], "id": [None, {"": None}]}, {})
def test_any_json_or_python_object(data, options):
    survives(read_baskets, file(json.dumps(data).encode(), "a.json"), options)
    survives(read_baskets, [data], options)


@given(
    tables(SCALARS | st.lists(WORDS, max_size=2)) | tables(st.integers(0, 2)),
    st.lists(WORDS, min_size=4),
    OPTIONS,
)
def test_any_frame(rows, names, options):
    survives(read_baskets, pd.DataFrame(rows, columns=names[: len(rows[0])]), options)


LABELS = st.text(",;\"' \n\r|#ab1é", min_size=1, max_size=5).filter(str.strip)


@given(
    st.lists(st.lists(LABELS, min_size=1, max_size=4), min_size=1, max_size=6),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_a_long_file_gives_back_any_labels(baskets, sep, quoting):
    rows = [(n, item) for n, basket in enumerate(baskets) for item in basket]
    assume(not any(item.strip().startswith("'") for _, item in rows))  # it may be the quote
    rows.append(rows[-1])  # with one row for each order, a cell is read as a list
    content = as_csv([("order", "item"), *rows], delimiter=sep, quoting=quoting)
    options = {"basket": "order", "item": "item", "encoding": "utf-8"}
    if re.search("[\r\n]", "".join(item for _, item in rows)):
        options |= {"sep": sep, "literal": True}  # or a label like further rows is refused
    found = read_baskets(file(content), **options)
    as_read = trimmed if "literal" in options else tidy
    assert sets(found) == [set(map(as_read, basket)) for basket in baskets]


@given(st.lists(st.lists(LABELS, max_size=4), min_size=1, max_size=6))
@example([["1", "1;1"]])
def test_a_python_literal_gives_back_any_labels(baskets):
    assert sets(parse_baskets(repr(baskets))) == [set(map(tidy, basket)) for basket in baskets]


@given(st.lists(st.text("ab\0", max_size=18)))
def test_interning_agrees_with_arrow(texts):
    values = pa.array(texts * 2, pa.string())
    assert (
        interned(*text_buffers(values))[0].tolist()
        == values.dictionary_encode().indices.to_pylist()
    )


def test_many_distinct_strings_outgrow_the_first_table():
    numbers = np.random.default_rng(0).integers(0, 200_000, (60_000, 3)) ** 2
    baskets = [[f" {n}" if n % 5 else str(n) for n in row] for row in numbers.tolist()] + [[]]
    assert sets(read_baskets(baskets)) == [set(map(str.strip, basket)) for basket in baskets]
    assert sets(read_baskets([*baskets, ["a\0b", 7]]))[-1] == {"a\0b", 7}


def test_a_key_that_is_always_true_makes_one_basket():
    frame = pd.DataFrame({"order": True, "item": ["a", "b", "c"]})
    assert sets(read_baskets(frame, basket="order", item="item")) == [{"a", "b", "c"}]
