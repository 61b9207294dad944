import pytest
from helpers.reading import read, sets

from fim_magics.api import parse_baskets
from fim_magics.errors import MiningError

ABC = [{"a", "b", "c"}, {"a", "b"}, {"c"}]
NOTATIONS = [
    "a, b, c\na, b\nc",
    "a;b;c\r\na;b\r\nc\r\n",
    "a\tb\tc\na\tb\nc",
    "a|b|c\na|b\nc",
    "  a  b c \n\n\na b\nc\n",
    "a,b,c,\na,,b,a\nc,",
    "# the shop\na, b, c  # Monday\n#\na, b\nc",
    "```text\na b c\na b\nc\n```",
    '"a", "b", "c"\n\'a\', “b”\nc',
    "t1: a b c\nt2: a b\nt3: c",
    "T100:a,b,c\nT200:a,b\nT300:c",
    "Basket 1: a, b, c\nBasket 2: a, b\nBasket 3: c",
    "ann: a, b, c\nbob: a, b\ncy: c",
    "TID Items\nT1 a,b,c\nT2 a,b\nT3 c",
    "TID\tItems\n1\ta, b, c\n2\ta, b\n3\tc",
    "T1 a b c\nT2 a b\nT3 c",
    "1. a, b, c\n2. a, b\n3. c",
    "- a, b, c\n- a, b\n- c",
    "| TID | Items |\n|---|---|\n| 1 | a, b, c |\n| 2 | a, b |\n| 3 | c |",
    "{a, b, c} {a, b}\n{c}",
    "{a b c}, {a b}, {c}.",
    "B1 ={a,b,c} B3 ={a,b}\nB2 = {c} # last",
    "TID Items\n1 {a, b, c}\n2 {a, b}\n3 {c}",
    "{{a, b, c}, {a, b}, {c}}",
    "{a,\n b, c}\n{a, b} {c}",
    '[["a", "b", "c"], ["a", "b"], ["c"]]',
    "data = [\n  ['a', 'b', 'c'],  #first, and it's [big]\n  ('a', 'b'),\n  {'c'},\n]",
    "[[a, b, c], [a, b], [c]]",
    "['a', 'b', 'c']\n['a', 'b']\n['c']",
    "[a, b, c]\n[a, b]\n[c]",
    "(a, b, c) (a, b) (c)",
    'd = {"t1": {"a", "b", "c"}, 2: set(["a", "b"]), "t3": frozenset({"c"})}',
    "id,items\n1,['a','b','c']\n2,['a','b']\n3,['c']",
    "order,item\n1,a\n1,b\n1,c\n2,a\n2,b\n3,c",
    "a,b,c\n1,1,1\n1,1,0\n0,0,1",
]


@pytest.mark.parametrize("text", NOTATIONS)
def test_every_notation_gives_the_same_baskets(text):
    assert sets(parse_baskets(text)) == ABC


@pytest.mark.parametrize("text", NOTATIONS)
def test_a_file_takes_the_notations_of_a_cell(tmp_path, text):
    assert sets(read(tmp_path, text, "baskets.txt")) == ABC


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("whole milk\nwhole milk, tea", [{"whole milk"}, {"whole milk", "tea"}]),
        ('"whole milk" tea\ntea', [{"whole milk", "tea"}, {"tea"}]),
        ('"a, b", c\nc, Bob\'s, 12" pizza', [{"a, b", "c"}, {"c", "Bob's", '12" pizza'}]),
        ("a, large; b\nb; c", [{"a, large", "b"}, {"b", "c"}]),
        ("007, 7, NA\n1.0, 7", [{"007", "7", "NA"}, {"1.0", "7"}]),
        ("[[007, 1.50], [2]]", [{"007", "1.50"}, {"2"}]),
        ("#tag, C#\n#tag", [{"#tag", "C#"}, {"#tag"}]),
        ("{a} {} {a}", [{"a"}, set(), {"a"}]),
        ("t1: a\nt2:", [{"a"}, set()]),
        ("{milk (1 l), tea} {tea}", [{"milk (1 l)", "tea"}, {"tea"}]),
        ("[sale] milk, tea\ntea", [{"[sale] milk", "tea"}, {"tea"}]),
        (
            "size: L, hue: red\nsize: S, hue: red",
            [{"size: L", "hue: red"}, {"size: S", "hue: red"}],
        ),
        ("10:30, 11:45\n11:45", [{"10:30", "11:45"}, {"11:45"}]),
        ("cafe\u0301, café\ncafé", [{"café"}, {"café"}]),
        (r"""[["it's", "a\"b", "x]"], ["\u00e9"]]""", [{"it's", 'a"b', "x]"}, {"é"}]),
        (r"[['a\d\n', 'b\\d']]", [{"a\\d", "b\\d"}]),
        ("[['a', None], ['None']]", [{"a"}, {"None"}]),
        ("book, movie\npen, ink", [{"book", "movie"}, {"pen", "ink"}]),
        ("item1, item2\nitem3, item4", [{"item1", "item2"}, {"item3", "item4"}]),
        ("I1,I2,I5\nI2,I4", [{"I1", "I2", "I5"}, {"I2", "I4"}]),
        ("1 2\n1 3\n2 3", [{"1", "2"}, {"1", "3"}, {"2", "3"}]),
        ("a b\nx y\nx y\nx y", [{"a", "b"}, *[{"x", "y"}] * 3]),
        ("rye bread\n\nmilk, tea\ntea, jam", [{"rye bread"}, {"milk", "tea"}, {"tea", "jam"}]),
        ("a a b\nb b a\nc c c", [{"a", "b"}, {"a", "b"}, {"c"}]),
        ("milk, bread", [{"milk", "bread"}]),
        ("ticket, book", [{"ticket", "book"}]),
    ],
)
def test_items_stay_as_typed(text, expected):
    assert sets(parse_baskets(text)) == expected


def test_labels_become_keys():
    assert parse_baskets("B1 = {a} B7 = {b}").keys.to_pylist() == ["B1", "B7"]
    assert parse_baskets("a\nb").keys is None


def test_a_given_separator_wins():
    assert sets(parse_baskets("a b\nc", sep=",")) == [{"a b"}, {"c"}]
    assert sets(parse_baskets("a,b c", sep="space")) == [{"a,b", "c"}]


def test_python_is_never_run(tmp_path):
    target = tmp_path / "made"
    with pytest.raises(MiningError):
        parse_baskets(f"[[open({str(target)!r}, 'w')]]")
    assert not target.exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{a, b}\n# note\n{a, c\n{d}", "{ on line 3 is never closed"),
        ("[['a'],\n ['b']", r"\[ on line 1 is never closed"),
        ("{a} b}", "Line 1 has a } that closes nothing"),
        ("{a, b}\nc, d", "Line 2 has 'c, d' outside any basket"),
        ('["milk", "egg"]', "one flat list"),
        ("{'t1': 'milk'}", "maps a key to one value"),
        ("[[['a']]]", "brackets of its own"),
        ("[['a']] * 3", "outside any basket"),
        ('a, b\nc, "d', "Line 2: The quote"),
        ("# nothing\n", "no baskets"),
        ("", "no baskets"),
        ("[" * 5000, "never closed"),
        ("a," + "x" * 20_000, "limit is 10,000"),
    ],
)
def test_a_mistake_is_named(text, message):
    with pytest.raises(MiningError, match=message):
        parse_baskets(text)


def test_a_huge_cell_is_refused():
    with pytest.raises(MiningError, match="Save it as a file"):
        parse_baskets("a b\n" * 9_000_000)


@pytest.mark.parametrize(
    "option", [{"encoding": "cp1252"}, {"sheet": "a"}, {"support": 2}, {"bins": 3}]
)
def test_an_option_with_no_meaning_is_refused_by_name(option):
    with pytest.raises(MiningError, match=f"--{next(iter(option))}"):
        parse_baskets("a b\nb", **option)
