import contextlib
import re
from pathlib import Path

import IPython
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from IPython.core.completer import provisionalcompleter

import fim_magics as fm
from fim_magics.magic.flags import FLAGS, SPELLINGS, meaning_of, usage_of
from fim_magics.options import ALGORITHMS, DECLARATIONS, flag_of

BODY = "a b\na b c\nb c\nd\n"


def counts(result):
    frame = result.itemsets.to_pandas()
    return {"+".join(sorted(s)): n for s, n in zip(frame["itemsets"], frame["count"], strict=True)}


@pytest.mark.parametrize(
    "cell",
    [
        f"%%mine -s 2\n{BODY}",
        f"%%mine\t--support 50%  # why?\n{BODY}",
        f"# about the shop\n\n%%mine -s 2\n{BODY}",
        f"%%mine -c 0.5 \\\n  -s 2\n{BODY}",
        f"%%mine -s 2\r\n{BODY.replace(chr(10), chr(13) + chr(10))}",
        "%%mine b.txt -s 2",
        "%%mine b.txt -s 2\n# nothing here\n",
        "%mine b.txt -s 2 # is it enough?",
        "%mine b.txt \\\n  -s 2 # is it enough?",
        "r = %mine b.txt -s 2 # is it enough?\nr",
        "n = 2\nrows = [l.split() for l in open('b.txt').readlines()]\n%mine $rows --support=$n",
        "def f(n):\n    r = %mine b.txt -s $n\n    return r\nf(2)",
        "%mine b.txt -s 2 -o kept\nkept",
        "%mine 1.txt 2.txt -s 2",
        "%mine {b}'s.txt -s 2",
    ],
)
def test_every_way_to_write_a_cell_gives_one_answer(run, shell, cell):
    shell.user_ns["b"] = "never expanded"
    files = {"b.txt": BODY, "{b}'s.txt": BODY, "1.txt": BODY[:10], "2.txt": BODY[10:]}
    for name, text in files.items():
        Path(name).write_text(text)
    assert counts(run(cell)) == {"a": 2, "b": 3, "c": 2, "a+b": 2, "b+c": 2}


def test_an_item_may_end_in_a_question_mark(run):
    run("rows = [['why?', 'a'], ['why?', 'a']]")
    assert counts(run("%mine $rows -s 2 --exclude why?")) == {"a": 2}


def test_other_cells_are_left_alone(run):
    assert run('text = """\n%mine what?\n"""\ntext') == "\n%mine what?\n"
    run("%%writefile notes.txt\n%mine what?")
    assert Path("notes.txt").read_text() == "%mine what?\n"


def test_a_terminal_waits_for_the_body(shell):
    assert shell.check_complete("%%mine -s 2")[0] == "incomplete"


def test_a_repeated_flag_merges_words_and_variables(run):
    run("unwanted = (item for item in ['jam', 'tea'])")
    assert counts(run('%mine shop.csv -s 1 --exclude $unwanted --exclude "whole milk"')) == {
        "bread": 3
    }


def test_a_price_or_a_quoted_dollar_is_text(run):
    run("rows = [['$5', '$x', 'a']]")
    assert counts(run('%mine $rows -s 1 --exclude $5 --exclude "$x"')) == {"a": 1}


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("%mine", "no baskets to mine"),
        ("%%mine -s 2", "no baskets to mine"),
        ("%mine absent.csv", "absent.csv"),
        ("%mine shop.csv -s 150%", "--support cannot be 150%"),
        ("%%mine shop.csv\na b", "Both 'shop.csv' and the cell's body"),
        ("%mine shop.csv --rhs whole milk", "'milk' is left over. --rhs takes one value"),
        ("%%mine --closed true\na b", "--closed takes no value"),
        ("%mine shop.csv support=2", "write --support 2"),
        ("open('my shop.csv', 'w').close()\n%mine my shop.csv", '"my shop.csv"'),
        ("orders = []\n%mine orders", r"write \$orders"),
        ("orders = []\n%mine {orders}", r"write \$orders"),
        ("orders = []\n%mine $order", "no variable 'order'. Did you mean 'orders'"),
        ("orders = []\n%mine $orders.items", r"not a plain \$variable"),
        ("orders = []\n%mine $orders shop.csv", "Only files can be mined together"),
        ("%mine shop.csv -o 2nd", "--output takes a variable's name"),
    ],
)
def test_a_mistake_fails_the_cell_with_no_traceback(run, capsys, cell, message):
    with pytest.raises(fm.MiningError, match=message):
        run(cell)
    assert len(capsys.readouterr().out.strip().splitlines()) <= 2


def test_a_failed_run_keeps_the_output_variable(run, shell):
    first = run("%mine shop.csv -s 2 -o kept")
    with pytest.raises(fm.MiningError):
        run("%mine absent.csv -o kept")
    assert shell.user_ns["kept"] is first


def test_help_lists_every_flag(run, capsys):
    assert run("%mine --help") is None
    shown = capsys.readouterr().out
    assert all(flag_of(name) in shown for name in DECLARATIONS)


def test_config_sets_a_default_that_the_line_overrides(run):
    run("%config MineMagics.support = 3")
    run("%reload_ext fim_magics")
    assert run("%mine shop.csv").min_count == 3
    assert run("%mine shop.csv -s 2").min_count == 2
    run("%config MineMagics.support = None")
    assert run("%mine shop.csv").options.support is None


def test_a_bad_default_is_refused_when_it_is_set(run, caplog):
    run("%config MineMagics.confidence = 0.8")
    run("%config MineMagics.confidence = 80")
    assert "must lie between 0 and 1" in caplog.text
    assert str(run("%mine shop.csv").options.confidence) == "0.8"


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_one_algorithms_default_does_not_break_the_others(run, algorithm):
    run("%config MineMagics.buckets = 7")
    run("%config MineMagics.chunks = 2")
    options = run(f"%mine shop.csv -s 2 -a {algorithm}").options
    assert options.buckets == (7 if algorithm in ("pcy", "multistage", "multihash") else None)
    assert options.chunks == (2 if algorithm == "son" else None)


def test_the_line_wins_over_a_default_that_clashes(run):
    run("%config MineMagics.closed = True")
    assert run("%mine shop.csv").options.closed
    assert not run("%mine shop.csv --maximal").options.closed
    assert not run("%mine shop.csv --no-closed").options.closed


def test_an_error_names_the_default_behind_it(run):
    run("%config MineMagics.exclude = 'coffee'")
    with pytest.raises(fm.MiningError, match=r"set by %config MineMagics\.exclude"):
        run("%mine shop.csv")


@pytest.mark.skipif(IPython.version_info < (8, 6), reason="it mixes in Python's names")
@pytest.mark.parametrize(
    ("start", "word", "expected"),
    [
        ("%mine shop.csv ", "--supp", "--support"),
        ("%%mine ", "--no-h", "--no-header"),
        ("%%mine -s 2 \\\n  ", "--clo", "--closed"),
        ("x = 1\nr = %mine shop.csv ", "--max-s", "--max-size"),
        ("%mine shop.csv -a ", "fp", "fpgrowth"),
        ("%mine shop.csv --layout=", "on", "onehot"),
        ("%mine shop.csv --min ", "lev", "leverage="),
        ("%mine ", "sho", "shop.csv"),
        ("%mine --closed ", "da", "data/"),
        ("%mine ", "data/m", '"data/my file.csv"'),
        ("%mine ", '"data/my f', '"data/my file.csv"'),
        ("%mine ", "$ord", "$orders"),
    ],
)
def test_tab_completes(shell, start, word, expected):
    Path("data").mkdir()
    Path("data/my file.csv").touch()
    shell.user_ns["orders"] = []
    text = start + word
    with provisionalcompleter():
        matches = list(shell.Completer.completions(text, len(text)))
    assert [text[: match.start] + match.text for match in matches] == [start + expected]


def test_python_still_completes(shell):
    shell.user_ns["orders"] = []
    with provisionalcompleter():
        assert "orders" in [match.text for match in shell.Completer.completions("x = orde", 8)]


# --cluster would dial the word after it, and --help returns nothing.
SAFE_FLAGS = sorted(flag for flag, name in SPELLINGS.items() if name not in ("cluster", "help"))
VALUES = [
    "0", "1", "2", "-1", "0.5", "50%", "1e99", "nan", "2:1,3:2", "jam", "bread", '"whole milk"',
    "b*", "lift=1", "pcy", "son", "lines", "table", "col1", "shop.csv", "$rows", "$nothing",
    "$unknown", '""', ",", "1MB",
]  # fmt: skip
NOISE = st.text(st.sampled_from("a1 \"'\\#$=-?{}%,;é\x00"), max_size=5)
FLAG_WORDS = st.sampled_from(SAFE_FLAGS).flatmap(
    lambda flag: (
        st.sampled_from(VALUES).map(f"{flag} {{}}".format)
        if FLAGS[SPELLINGS[flag]].metavar
        else st.just(flag)
    )
)


@settings(max_examples=400)
@given(
    source=st.sampled_from(["shop.csv", "shop.csv", "$rows", ""]),
    flags=st.lists(FLAG_WORDS, max_size=3),
    noise=st.just("") | NOISE,
)
def test_any_line_gives_a_result_or_a_mining_error(shell, source, flags, noise):
    shell.user_ns.update(rows=[["jam", "bread"], ["jam"]], nothing=None)
    line = " ".join([source, *flags, noise])
    with contextlib.suppress(fm.MiningError):
        result = shell.run_cell_magic("mine", line, "\n" if source else "jam, bread\njam\n")
        assert f"{result.n_baskets} basket" in repr(result).splitlines()[0]


def test_the_manual_lists_the_declared_options():
    manual = (Path(__file__).parents[2] / "docs/options.md").read_text(encoding="utf-8")
    listed = re.findall(r"^\| (`-.*) \|$", manual.partition("\n## Options")[2], re.M)
    assert listed == [f"`{usage_of(name)}` | {meaning_of(name)}" for name in FLAGS]
