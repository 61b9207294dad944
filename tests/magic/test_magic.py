import re
from collections import Counter
from pathlib import Path

import IPython
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from IPython.core.completer import provisionalcompleter

import fim_magics as fm
from fim_magics.algorithms.registry import CHOICES
from fim_magics.options.declarations import DECLARATIONS, flag_of
from fim_magics.options.flags import FLAGS, SPELLINGS, meaning_of, usage_of

BODY = "a b\na b c\nb c\nd\n"


SALES = "%mine data/sales.csv"
AS_TABLE = f"{SALES} --layout table"


@pytest.fixture(autouse=True)
def sales(shell):
    rows = [f"{n // 2},{['tea pot', 'jam'][n % 2]},{n - 1},Spain" for n in range(1000)]
    Path("data").mkdir()
    Path("data/sales.csv").write_text(
        "\n".join(["Invoice,Item,Quantity,Country", *rows, "500,bread,1,France"])
    )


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
    assert Path("notes.txt").read_text(encoding="utf-8") == "%mine what?\n"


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
        ("%mine shop.csv --rhs milk", "Did you mean 'whole milk'"),
        ("%mine shop.csv --rhs jam --exclude j*", "'jam', which --exclude removes"),
        ("%mine data/sale.csv", "Did you mean 'data.+sales.csv'"),
        ("%mine dta/sales.csv", "Did you mean 'data.+sales.csv'"),
        (f"{AS_TABLE} --rhs country", r"every value of that column, write Country=\*"),
        (f'{SALES} --where "Country = Frnace"', "No row has 'Frnace' in Country.*mean 'France'"),
        (f"{SALES} --where Quantity > 0", 'needs quotes: --where "Quantity > 0"$'),
        ("%mine --where Country =New Zealand data/sales.csv", '"Country =New Zealand"$'),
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


@pytest.mark.parametrize("algorithm", CHOICES)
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
        ("%mine ", "data/my", '"data/my file.csv"'),
        ("%mine ", '"data/my f', '"data/my file.csv"'),
        ("%mine ", "$ord", "$orders"),
        (f"{SALES} --basket ", "in", "Invoice"),
        ("%mine $frame --item ", "w", '"what sold"'),
        (f"{SALES} --rhs ", "t", '"tea pot"'),
        ("%mine shop.csv --rhs ", "mil", '"whole milk"'),
        (f"{SALES} --rhs ", "lamb", "lamb"),
        ("%mine absent.csv --basket ", "", ""),
        ("%mine shop.csv -s ", "", ""),
    ],
)
def test_tab_completes(shell, start, word, expected):
    Path("data/my file.csv").touch()
    shell.user_ns.update(
        orders=[], frame=pd.DataFrame({"who": [1], "what sold": ["a"]}).iloc[:, 1:]
    )
    text = start + word
    with provisionalcompleter():
        matches = list(shell.Completer.completions(text, len(text)))
    assert [text[: match.start] + match.text for match in matches] == [start + expected]


@pytest.mark.skipif(IPython.version_info < (8, 6), reason="it mixes in Python's names")
def test_tab_completes_sheets_periods_and_ranges_and_reads_a_workbook_once(shell, monkeypatch):
    def offers(line):
        with provisionalcompleter():
            return [match.text for match in shell.Completer.completions(line, len(line))]

    lines = pd.DataFrame(
        {"Order": [1, 1], "Date": "2024-01-02", "Item": ["whipped/sour cream", "x"]}
    )
    lines.to_excel("book.xlsx", sheet_name="All sales", index=False)
    assert offers("%mine book.xlsx --sheet ") == ['"All sales"']
    assert offers("%mine book.xlsx --by Date:q") == ["Date:quarter"]
    assert offers("%mine book.xlsx --columns Order:") == ["Order:Date", "Order:Item"]
    assert offers('%mine book.xlsx --rhs "sour cr') == ['"whipped/sour cream"']
    monkeypatch.setattr("fim_magics.magic.completion._names", pytest.fail)
    # JupyterLab would offer `confidence` too, and put either in place of just the `c`.
    assert offers('%mine book.xlsx --confidence 1 --rhs "sour c') == ['"sour c']


@pytest.mark.skipif(IPython.version_info < (8, 6), reason="it shows a completer only one line")
def test_tab_offers_the_items_below_and_spends_no_iterator(shell):
    def offers(before, after=""):
        with provisionalcompleter():
            return [
                match.text for match in shell.Completer.completions(before + after, len(before))
            ]

    assert offers("%%mine --lhs ", " -s 2\nif, else\nelse, or") == ["else", "if", "or"]
    shell.user_ns["once"] = iter([["a"]])
    assert offers("%mine $once --lhs ") == [""]
    assert list(shell.user_ns["once"]) == [["a"]]


def test_tab_offers_columns_on_any_version(shell):
    text = f"{SALES} --basket In"
    with provisionalcompleter():
        assert "Invoice" in [match.text for match in shell.Completer.completions(text, len(text))]


@pytest.mark.parametrize(
    "cell", [SALES, "import pandas\ndf = pandas.read_csv('data/sales.csv')\n%mine $df"]
)
def test_returns_are_dropped_from_a_file_and_from_its_frame(run, cell):
    result = run(cell)
    assert counts(result)["tea pot"] == 499 == counts(run(f"{cell} --keep-returns"))["tea pot"] - 1
    assert "--keep-returns" in result.notes[0]


@pytest.mark.parametrize("source", ["bits.csv", "$bits"])
def test_a_question_offers_the_whole_line(run, shell, source):
    Path("bits.csv").write_text("1,0,1\n0,0,1\n1,1,0\n")
    shell.user_ns["bits"] = Path("bits.csv")
    with pytest.raises(fm.UnclearError) as question:
        run(f"%mine {source} -s 1 -o shop")
    line = str(question.value).splitlines()[1].strip()
    assert line.startswith(f"%mine {source} -s 1 ")
    run(line)
    assert shell.user_ns["shop"].n_baskets == 3


def test_a_misspelt_value_to_drop_gets_a_note(run):
    assert "no row. Did you mean 'Spain'?" in str(run(f'{SALES} --where "Country != Spian"'))
    assert "no row" not in str(run(f'{SALES} --where "Country != Spain"'))


def test_one_item_on_both_sides_is_told_so(run):
    assert "both name only 'jam'" in run("%mine shop.csv --lhs jam --rhs j*").advice()
    assert len(run("%mine shop.csv --lhs jam --lhs bread --rhs jam").rules) == 1


@pytest.mark.parametrize(
    ("cell", "times"),
    [
        ("%mine shop.csv\n1", 1),
        ("1\n%mine shop.csv", 1),
        ("for n in (1, 2):\n    %mine shop.csv -s $n", 2),
        ("%mine shop.csv -o kept\n1", 0),
        ("kept = %mine shop.csv\n1", 0),
    ],
)
def test_a_result_that_is_not_stored_is_shown(run, capsys, cell, times):
    run(cell)
    assert capsys.readouterr().out.count("shop.csv") == times


def test_an_interrupt_is_one_line(shell, monkeypatch, capsys):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("fim_magics.magic.magics.run_job", interrupted)
    assert not shell.run_cell("%mine shop.csv").success
    assert capsys.readouterr().out.strip() == "KeyboardInterrupt: stopped."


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


def test_any_line_gives_a_result_or_a_mining_error(shell):
    shell.user_ns.update(rows=[["jam", "bread"], ["jam"]], nothing=None)
    outcomes = Counter()

    @settings(max_examples=600)
    @given(
        source=st.sampled_from(["shop.csv", "shop.csv", "$rows", ""]),
        flags=st.lists(FLAG_WORDS, max_size=3),
        noise=st.just("") | NOISE,
    )
    def run_line(source, flags, noise):
        line = " ".join([source, *flags, noise])
        try:
            result = shell.run_cell_magic("mine", line, "\n" if source else "jam, bread\njam\n")
            unit = "row" if result.is_table else "basket"
            assert f"{result.n_baskets} {unit}" in repr(result).splitlines()[0]
        except fm.MiningError:
            outcomes["refused"] += 1
        else:
            outcomes["mined with flags" if flags else "mined"] += 1

    run_line()
    assert min(outcomes[outcome] for outcome in ("refused", "mined", "mined with flags")) >= 10


def test_the_manual_lists_the_declared_options():
    manual = (Path(__file__).parents[2] / "docs/options.md").read_text(encoding="utf-8")
    listed = re.findall(r"^\| (`-.*) \|$", manual.partition("\n## Options")[2], re.M)
    assert listed == [f"`{usage_of(name)}` | {meaning_of(name)}" for name in FLAGS]
