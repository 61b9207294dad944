"""Whatever the baskets, labels and options, the slides draw and say what the run found."""

import re
from base64 import b64decode
from xml.etree import ElementTree

import pytest
from helpers import oracle
from helpers.mining import EIGHT, basket_lists, letters
from hypothesis import given, settings
from hypothesis import strategies as st

import fim_magics as fm
from fim_magics.algorithms.registry import ALGORITHMS, algorithms_taking
from fim_magics.display.explain.deck import slides_of, static_block
from fim_magics.display.explain.widget import slide_html

NAMES = tuple(ALGORITHMS)
FEWER = settings(max_examples=settings().max_examples // 2)
TAGS = {
    *("div", "p", "b", "bdi", "span", "pre", "table", "thead", "tbody", "tr", "th", "td"),
    *("svg", "rect", "text", "tspan", "title", "path", "circle"),
}
AWKWARD = ["<script>alert(1)</script>", "$5 off $10", "\\(x\\)", "a, b & c", "שלום\x07", "长" * 500]


@st.composite
def jobs(draw, algorithm):
    baskets = draw(basket_lists)
    items = sorted({item for basket in baskets for item in basket})
    item = st.sampled_from(items)
    choices = {"max_size": st.integers(2, 3), "min_size": st.integers(1, 2)}
    if algorithm in algorithms_taking("hash"):
        choices["buckets"] = st.sampled_from([1, 3, 7, 1000])
    if algorithm in algorithms_taking("seed"):
        choices |= {"sample": st.integers(1, len(baskets)), "sample_support": st.integers(1, 3)}
    if algorithm == "son":
        choices["chunks"] = st.integers(1, 30)
    if algorithm == "fpgrowth":
        choices["order"] = st.permutations(items)
    narrowing = st.sampled_from([{}, {"closed": True}, {"maximal": True, "top": 2}, {"top": 3}])
    narrowing |= st.dictionaries(st.sampled_from(["contains", "lhs", "rhs"]), item, max_size=2)
    options = draw(st.fixed_dictionaries({"support": st.integers(1, 6)}, optional=choices))
    return baskets, options | draw(narrowing)


def parsed(html):
    return ElementTree.fromstring(f"<div>{html}</div>")


@pytest.mark.parametrize("algorithm", NAMES)
@FEWER
@given(data=st.data())
def test_every_trace_draws(algorithm, data):
    baskets, options = data.draw(jobs(algorithm))
    result = fm.mine(baskets, algorithm=algorithm, explain=True, **options)
    slides = slides_of(result.trace)
    for slide in slides:
        parsed(slide_html(slide))
        assert slide.words.endswith(".")
    kind = next((kind for kind in ("closed", "maximal") if kind in options), "frequent")
    last = [slide for slide in slides if not slide.title.startswith("Rules")][-1]
    assert f"the answer is {len(result.itemsets)} {kind} itemset" in last.words
    passes = re.findall(r"Pass (\d+)", " ".join(slide.title + slide.words for slide in slides))
    assert set(map(int, passes)) == set(range(1, result.passes + 1))


@pytest.mark.parametrize("algorithm", NAMES)
@FEWER
@given(baskets=basket_lists, support=st.integers(1, 6))
def test_every_count_and_verdict_on_show_is_true(algorithm, baskets, support):
    trace = fm.mine(baskets, support=support, algorithm=algorithm, explain=True).trace
    counts = oracle.frequent(baskets, 1)
    verdicts = r"^\{?([a-g, ]*[a-g])\}?  .*?(\d+) +(frequent|too rare|false positive)\b"
    shown = re.findall(verdicts, str(trace), re.M)
    for items, count, verdict in shown:
        assert int(count) == counts.get(frozenset(items.split(", ")), 0)
        assert (verdict == "frequent") == (int(count) >= support)
    assert shown or ALGORITHMS[algorithm].mines_parts


@pytest.mark.parametrize("algorithm", NAMES)
def test_labels_stay_text(algorithm):
    baskets = [AWKWARD[:4], AWKWARD[1:], AWKWARD, AWKWARD[::2]]
    trace = fm.mine(baskets, support=2, algorithm=algorithm, explain=True).trace
    static = static_block(trace).html
    for picture in re.findall(r'base64,(.*?)"', static):
        assert ElementTree.fromstring(b64decode(picture)).tag.endswith("svg")
    for html in (*map(slide_html, slides_of(trace)), re.sub("<img .*?>", "", static)):
        page = parsed(html)
        assert {element.tag.rpartition("}")[2] for element in page.iter()} <= TAGS
        # MathJax typesets what lies between two delimiters in one run of text.
        assert all(text in ("$", "\\") for text in page.itertext() if {"$", "\\"} & set(text))
        assert "长" * 41 not in html
    assert "$5 off $10" in str(trace)


@pytest.mark.parametrize("algorithm", NAMES)
@pytest.mark.parametrize(
    "baskets", [[[], []], [[10, 9, "x", (1, 2)], [9, 10, (1, 2)]], [list(range(26))] + [[1]] * 39]
)
def test_odd_baskets_draw(algorithm, baskets):
    result = fm.mine(baskets, support=2, algorithm=algorithm, explain=True)
    assert f"the answer is {len(result.itemsets)} frequent" in str(result.trace)
    for slide in slides_of(result.trace):
        parsed(slide_html(slide))


@pytest.mark.parametrize("algorithm", NAMES)
def test_an_item_with_its_ancestor_is_never_called_frequent(algorithm):
    taxonomy = {"a": "x", "b": "x", "c": "y"}
    result = fm.mine(
        letters(EIGHT), support=2, algorithm=algorithm, taxonomy=taxonomy, explain=True
    )
    text = str(result.trace)
    assert re.search(r"^\{c, x\}.* frequent", text, re.M)
    assert not re.search(r"^\{[ab], (\w, )*x.* frequent", text, re.M)


@pytest.mark.parametrize("algorithm", NAMES)
def test_the_worked_answer_is_the_same_on_any_machine_and_needs_no_inline_picture(algorithm):
    one, many = (
        static_block(
            fm.mine(letters(EIGHT), algorithm=algorithm, explain=True, jobs=jobs).trace
        ).html
        for jobs in (1, 7)
    )
    assert one == many
    assert "<table" in one
    assert not re.search("<svg|<style| id=", one)
