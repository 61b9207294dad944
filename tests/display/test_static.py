import io
import math
import re
import sys

import pytest
from bs4 import BeautifulSoup
from helpers.explorer import ODD_NAMES, SHOP

import fim_magics as fm
from fim_magics.algorithms.registry import CHOICES
from fim_magics.display.static.markup import number, percent
from fim_magics.display.static.verification import check_block
from fim_magics.verify.check import Check, Difference


def html_of(shown):
    return BeautifulSoup(shown._repr_mimebundle_()["text/html"], "html.parser")


def test_a_result_reads_as_text():
    lines = str(fm.mine(SHOP, support=3, confidence=0.8, algorithm="pcy")).splitlines()
    assert lines[0].endswith("8 baskets · 5 items · PCY")
    assert lines[1] == "support 3 baskets (37.5%) · confidence 80.0%"
    assert lines[-4:] == [
        "2 rules",
        "if  then  count  support  confidence  lift",
        "c   b         4    50.0%       80.0%  1.07",
        "m   b         4    50.0%       80.0%  1.07",
    ]


def test_automatic_thresholds_and_filters_are_named():
    settings = str(fm.mine(SHOP, closed=True, rhs="b")).splitlines()[1]
    assert settings.count("automatic") == 2
    assert settings.endswith("closed · rhs b")


def test_every_output_starts_with_how_the_data_was_read():
    baskets = fm.parse_baskets("a, b\na, b, c")
    result = fm.mine(baskets, support=1)
    for shown in (baskets, result, result.itemsets, result.rules):
        assert str(shown).startswith(f"{baskets.description} · 2 baskets · 3 items")
        assert html_of(shown).div.div.get_text() == str(shown).splitlines()[0]


@pytest.mark.parametrize("options", [{}, {"compare": True}, {"check": True}, {"explain": True}])
def test_two_runs_give_the_same_output(options):
    first, second = (fm.mine(SHOP, support=2, **options)._repr_mimebundle_() for _ in range(2))
    assert first == second


def test_a_large_result_shows_only_its_first_rows():
    result = fm.mine([list(range(10))] * 2, support=2)
    assert "57,002 rules, the first 10 by lift" in str(result)
    assert len(html_of(result).select("tr + tr")) == 20
    assert len(html_of(result.rules.head(50)).select("tr + tr")) == 50


def test_an_empty_result_says_what_would_fill_it():
    result = fm.mine(SHOP, support=100)
    assert str(result).endswith(result.advice())


def test_odd_names_stay_text():
    baskets = fm.read_baskets([[name, "z\x1b[2J"] for name in ODD_NAMES])
    for shown in (baskets, fm.mine(baskets, support=1)):
        page = html_of(shown)
        assert not page.select("img")
        assert "$5 off $10" in page.get_text()
        assert not any(text.count("$") > 1 or "\\(" in text for text in page.strings)
        assert "\x1b" not in str(shown)


def test_the_profile_of_baskets():
    sizes = [1] * 50 + [2] * 30 + [3] * 19 + [400]
    text = str(fm.read_baskets([list(range(size)) for size in sizes]))
    assert "1 to 400, median 1.5" in text
    assert re.search(r"^1 +50  █{20}\n2 +30  █{12}\n", text, re.M)
    assert re.search(r"^12–400 +1 ", text, re.M)
    assert re.search(r"^0 +100 +100%", text, re.M)
    assert re.search(r"^#100 +0, 1, 2, 3 and 396 more +400$", text, re.M)


def test_a_failed_check_lists_the_differences():
    differences = (Difference("a, b", "count", 3, 4), Difference("c", "itemset", None, 2))
    check = Check(
        declined="", n_itemsets=7, n_rules=6, measures=(), unchecked=(), differences=differences
    )
    rows = [line.split() for line in check_block(check).text.splitlines()[-2:]]
    assert rows == [["a,", "b", "count", "3", "4"], ["c", "itemset", "absent", "2"]]


def test_numbers_are_short_and_never_mislead():
    shares = [percent(share) for share in (0, 1, 0.99999, 0.586, 0.01037, 0.0000123)]
    assert shares == ["0%", "100%", "99.9%", "58.6%", "1.04%", "0.00123%"]
    numbers = [number(value) for value in (3.0296, -0.04, 9.12e-31, math.inf, 12345.6, 0)]
    assert numbers == ["3.03", "−0.040", "9.1e-31", "∞", "12,346", "0.00"]


def every_static_form():
    names = [[name, "z"] for name in ODD_NAMES]
    yield from (fm.read_baskets(names), fm.mine(names, support=1, compare=True, check=True))
    for algorithm in CHOICES:
        yield fm.mine(SHOP, support=3, algorithm=algorithm, explain=True)


def test_a_sanitised_export_prints_no_tag():
    from nbconvert.filters import clean_html

    for shown in every_static_form():
        page, exported = html_of(shown), BeautifulSoup(clean_html(html_of(shown)), "html.parser")
        for hidden in exported.select(".lm-mod-hidden"):
            hidden.decompose()
        assert exported.get_text().split() == page.get_text().split()


@pytest.mark.parametrize("encoding", ["cp932", "cp1252", "ascii"])
def test_everything_prints_on_a_console_that_lacks_our_signs(monkeypatch, run, encoding):
    console = io.TextIOWrapper(io.BytesIO(), encoding)
    monkeypatch.setattr(sys, "stdout", console)
    print(*every_static_form(), fm.MiningError("a → b …"))
    run("%mine --help")
    console.seek(0)
    escapes = set(re.findall(r"\\(?:x..|u....|U........)", console.read()))
    # Only the users' own letters are left to be escaped.
    assert escapes <= {ascii(char)[1:-1] for char in "".join(ODD_NAMES)}


def test_a_measure_with_a_floor_gets_a_column_under_any_spelling():
    assert "chi squared" in str(fm.mine([["a", "b"], ["a", "b"], ["c"]], min="chi2=0.1").rules)
