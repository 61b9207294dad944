import pytest
from hypothesis import given
from hypothesis import strategies as st

from fim_magics.errors import MiningError
from fim_magics.magic.parser import join_continued, parse_line
from fim_magics.options.command_line import quoted


def texts(line):
    parsed = parse_line(line)
    values = {name: [word.text for word in words] for name, words in parsed.values.items()}
    return [word.text for word in parsed.sources], values | parsed.switches


@pytest.mark.parametrize(
    ("line", "sources", "flags"),
    [
        ("a.csv -s 3", ["a.csv"], {"support": ["3"]}),
        ("-s3 -c=0.5 --lift=2", [], {"support": ["3"], "confidence": ["0.5"], "lift": ["2"]}),
        ("--max_size 2", [], {"max_size": ["2"]}),
        (r"C:\new\data.csv", [r"C:\new\data.csv"], {}),
        (r'"C:\my data\" --closed', ["C:\\my data\\"], {"closed": True}),
        ("Bob's.csv Ann's.csv", ["Bob's.csv", "Ann's.csv"], {}),
        ("'Bob's shop.csv'", ["Bob's shop.csv"], {}),
        ('--sep=";"', [], {"sep": [";"]}),
        ("--sep ;", [], {"sep": [";"]}),
        ("--sep==", [], {"sep": ["="]}),
        ('--sep " "', [], {"sep": [" "]}),
        ("--rhs {milk}", [], {"rhs": ["{milk}"]}),
        ('--rhs "a, b" --rhs c', [], {"rhs": ["a, b", "c"]}),
        ('--rhs class="very good"', [], {"rhs": ["class=very good"]}),
        ('--rhs "5"" pipe"', [], {"rhs": ['5" pipe']}),
        ("--rhs “whole milk”", [], {"rhs": ["whole milk"]}),
        ("--where \"Land == 'New Zealand'\"", [], {"where": ["Land == 'New Zealand'"]}),
        ("--lift -1", [], {"lift": ["-1"]}),
        ('--rhs "--closed"', [], {"rhs": ["--closed"]}),
        ("a#1.csv --rhs #2 # it's \"open --closed", ["a#1.csv"], {"rhs": ["#2"]}),
        ('a.csv #note="open', ["a.csv"], {}),
        ("--no-header", [], {"header": False}),
        ("\t-s\N{NO-BREAK SPACE}3 ", [], {"support": ["3"]}),
    ],
)
def test_a_line_is_plain_text(line, sources, flags):
    assert texts(line) == (sources, flags)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--minsup 3", "no flag '--minsup'. Use --support"),
        ("--max_len=3", "no flag '--max_len'. Use --max-size"),
        ("--suport 3", "no flag '--suport'. Did you mean '--support'"),
        ("-support 3", "Did you mean '--support'"),
        ("—support 3", "Did you mean '--support'"),
        ("--min_support 3", "Use --support"),
        ("--confidense 0.5", "'--confidence'"),
        ("-s", "-s needs a value: --support AMOUNT"),
        ("-s --closed", "needs a value"),
        ("-s -c 0.5", "needs a value"),
        ("--sep # hash", "put it in quotes"),
        ("--support= 3", "needs a value"),
        ("-s 2 --support 3", "--support is given twice"),
        ("--closed=yes", "takes no value"),
        ('--rhs "whole milk', "is not closed"),
    ],
)
def test_a_slip_gets_a_short_message(line, message):
    with pytest.raises(MiningError, match=message) as caught:
        parse_line(line)
    assert len(str(caught.value)) < 160


@given(st.text(st.sampled_from("a \"'\\#$=-?“”’{é"), min_size=1) | st.text(min_size=1))
def test_quoting_gives_any_text_back(text):
    (word,) = parse_line(f"--rhs {quoted(text)} --closed").values["rhs"]
    assert word.value({}) == text


def test_a_backslash_continues_the_line_but_not_a_comment():
    assert join_continued("-s 2 \\", "-c 1\\\n--closed\na b\n") == ("-s 2  -c 1 --closed", "a b\n")
    assert join_continued("-s 2 # C:\\", "a b\n") == ("-s 2 # C:\\", "a b\n")
    assert join_continued("-s 2 \\", "") == ("-s 2  ", "")
