"""The notation of typed baskets: what its grammar writes is read, and no damage to that crashes."""

import re

import pytest
from helpers.reading import sets
from hypothesis import given
from hypothesis import strategies as st

from fim_magics import MiningError, UnclearError, parse_baskets

SHELVES = st.sampled_from(
    [
        list("abcdef"),
        list("ABCDEF"),
        [f"I{n}" for n in range(1, 7)],
        ["milk", "bread", "eggs", "jam", "tea", "butter"],
        ["whole milk", "rye bread", "eggs", "7 up", "oat bar", "crème"],
    ]
)
LABELS = ["", "T{n}: ", "T{n}00 = ", "{n}. ", "({n}) ", "Basket {n} -> ", "t{n}\t", "{n}: "]
BRACKETS = ["%s", "{%s}", "[%s]", "<%s>"]


def table(rows, start="", between=" | ", end=""):
    return [start + between.join(row) + end for row in rows]


def numbered(lists):
    return [(f"T{n}", items) for n, items in enumerate(lists, 1)]


# Each takes the baskets as lists with commas.
WHOLE_FORMS = [
    lambda lists: table([("TID", "Items"), ("---", "---"), *numbered(lists)], "| ", " | ", " |"),
    lambda lists: table([("TID", "Items"), *numbered(lists)], between="\t"),
    lambda lists: [cell for row in [("TID", "Items"), *numbered(lists)] for cell in row],
    lambda lists: [
        r"\begin{tabular}{|c|l|}", r"TID & Items \\ \hline",
        *table(numbered(lists), "", " & ", r" \\"), r"\end{tabular}",
    ],
    lambda lists: [rf"$T_{{{n}}} = \{{{items}\}}$" for n, items in enumerate(lists, 1)],
    lambda lists: [" ".join(f"B{n} = {{{items}}}" for n, items in enumerate(lists, 1))],
    lambda lists: [f"data = {[items.split(', ') for items in lists]}"],
    lambda lists: [repr(dict(numbered(items.split(", ") for items in lists)))],
    lambda lists: [
        "list(" + ", ".join(f"c({str(items.split(', '))[1:-1]})" for items in lists) + ")"
    ],
    lambda lists: [f"[{n}] {{{items}}}" for n, items in enumerate(lists, 1)],
    lambda lists: [
        "<table>", "<tr><th>TID</th><th>Items</th></tr>",
        *table(numbered(lists), "<tr><td>", "</td><td>", "</td></tr>"), "</table>",
    ],
    lambda lists: [re.sub(", (?!.*,)", " and ", ": ".join(row) + ".") for row in numbered(lists)],
]  # fmt: skip
WRAPPINGS = [
    lambda lines: lines,
    lambda lines: ["```", *lines, "```"],
    lambda lines: ["# Exercise 6.1", "", *lines, ""],
    lambda lines: [f"  {line} " for line in lines],
]


@st.composite
def exercises(draw):
    """Some baskets, and one of the ways to write them."""
    shelf = draw(SHELVES)
    more = st.lists(st.sampled_from(shelf), min_size=1, max_size=4, unique=True)
    baskets = [shelf[:3], shelf[1:5], [shelf[0], shelf[2]], *draw(st.lists(more, max_size=6))]
    lists = [", ".join(basket) for basket in baskets]
    if draw(st.booleans()):
        lines = draw(st.sampled_from(WHOLE_FORMS))(lists)
    else:
        start = draw(st.sampled_from(["", "- ", "• "])) + draw(st.sampled_from(LABELS))
        brackets, sep = draw(st.sampled_from(BRACKETS)), draw(st.sampled_from([", ", ","]))
        lines = [
            start.format(n=n) + brackets % items.replace(", ", sep)
            for n, items in enumerate(lists, 1)
        ]
    newline = draw(st.sampled_from(["\n", "\r\n"]))
    return list(map(set, baskets)), newline.join(draw(st.sampled_from(WRAPPINGS))(lines))


@given(exercises())
def test_what_the_grammar_writes_is_read(exercise):
    baskets, text = exercise
    assert sets(parse_baskets(text, clean="and" if " and " in text else None)) == baskets


@pytest.mark.parametrize(
    "text",
    [
        "milk, bread, eggs\nbread, eggs, jam, tea\nmilk, eggs",
        "A D F\nA B D G H\nA C F G H\nA C E F H\nA B C",
        "D,E,F,A\nC,E,B,D\nF\nC\nC,B,G,D,E",
        "a,b,e\na,b,c,d,f\nf",
        "I5 I2\nI2 I4 I7 I1 I5\nI1\nI4 I3 I5\nI2",
        "1,2,3,4\n1,2,3,4,5\n1\n1,2,3,4,5\n2",
    ],
)
def test_plain_baskets_that_chance_makes_look_like_a_table(text):
    assert sets(parse_baskets(text)) == [set(re.findall(r"\w+", row)) for row in text.split("\n")]


DAMAGE = st.sampled_from([*"{}[]()<>|&$\\*`\"',:=\n\t ", "", "", "<td>", " and ", "c(", "\\\\"])


def answered(text, reading):
    """Text that is damaged in two ways may raise a second question."""
    try:
        return parse_baskets(text, **reading)
    except UnclearError as error:
        return parse_baskets(text, **reading | error.readings[0])


@given(exercises(), st.lists(st.tuples(st.floats(0, 1), st.integers(0, 3), DAMAGE), max_size=4))
def test_a_damaged_exercise_gives_baskets_or_a_short_error(exercise, edits):
    _, text = exercise
    for place, n_lost, mark in edits:
        at = int(place * len(text))
        text = text[:at] + mark + text[at + n_lost :]
    try:
        assert all(map(str.strip, parse_baskets(text).labels.texts))
    except UnclearError as error:
        for reading in error.readings:
            assert len(answered(text, reading))
    except MiningError as error:
        if len(str(error)) > 400:
            pytest.fail(str(error))
