import io
import os
import shlex
import subprocess
import sys
import sysconfig
from contextlib import redirect_stderr, redirect_stdout
from itertools import chain
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import fim_magics as fm
from fim_magics.cli import main
from fim_magics.options.flags import SPELLINGS

COMMAND = Path(sysconfig.get_path("scripts"), "fim-magics")


@pytest.fixture(autouse=True)
def shop(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("my shop.csv").write_text("milk,$5 'off',--x\nmilk,$5 'off'\nmilk,jam,a #1\njam\n")


def test_the_installed_command_prints_the_text_form_and_saves():
    command = [COMMAND, "my shop.csv", "-s", "2"]
    done = subprocess.run([*command, "--save", "a.html", "--save=a.csv"], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    *text, first, second = done.stdout.decode().splitlines()
    assert text == str(fm.mine("my shop.csv", support=2)).splitlines()
    assert (first, second) == ("Saved a.html.", "Saved a.csv.")
    assert "fim-magics &#x27;my shop.csv&#x27; -s 2" in Path("a.html").read_text(encoding="utf-8")
    assert len(Path("a.csv").read_text(encoding="utf-8").splitlines()) == 3


@pytest.mark.parametrize("item", ["$5 'off'", "--x", "a #1"])
def test_an_argument_is_plain_text(item, capsys):
    assert main(["my shop.csv", "-s1", f"--contains={item}"]) == 0
    assert capsys.readouterr().out.strip() == str(fm.mine("my shop.csv", support=1, contains=item))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "Name a file"),
        (["absent.csv"], "absent.csv"),
        (["absent.csv", "--save", "a.pdf"], "End the name in .html"),
        (["my shop.csv", "--minsup", "2"], "Use --support"),
        (["my shop.csv", "-o", "a.html"], "--save"),
        (["my shop.csv", "--save", "my shop.csv"], "mined from it"),
    ],
)
def test_an_error_goes_to_standard_error(arguments, words, capsys):
    assert main(arguments) == 1
    out, err = capsys.readouterr()
    assert out == ""
    assert words in err


@pytest.mark.skipif(os.name == "nt", reason="the line is split as a POSIX shell would")
def test_an_offered_line_runs_in_a_shell(capsys):
    Path("Bob's $1.txt").write_text("ABC\nABD\nBCD\nACD\nAB\n")
    assert main(["Bob's $1.txt", "-s", "2"]) == 1
    program, *arguments = shlex.split(capsys.readouterr().err.splitlines()[1])
    assert (program, arguments[0]) == ("fim-magics", "Bob's $1.txt")
    assert main(arguments) == 0


def test_the_help_is_the_commands_own(capsys):
    assert main(["--help"]) == 0
    text = capsys.readouterr().out
    assert ("--save" in text, "%mine" in text, "--output" in text) == (True, False, False)


VALUES = [
    "2", "0", "-1", "50%", "0.5", "1e99", "milk", "m*", "", " ", "$x", "#", "--", "-", "a.html",
    "b.xlsx", "no/c.csv", "son", "pcy", "long", "col1", "col2", "col1:", "col1 = milk", "lift=1",
    "my shop.csv", "orders.csv", "*.csv", ".", "é\n", "\udcff", '"', "'", "“", "2MB", "order",
    "item", "day:month", "price", "1,2",
]  # fmt: skip
# An address would be dialled, and tests/cluster has those.
FLAGS = st.sampled_from(sorted(set(SPELLINGS) - {"--cluster"}))
WORDS = st.sampled_from(VALUES)
ARGUMENTS = st.one_of(
    st.tuples(FLAGS, WORDS), st.tuples(FLAGS), st.tuples(st.tuples(FLAGS, WORDS).map("=".join))
)


@given(st.sampled_from(["my shop.csv", "orders.csv"]), st.lists(ARGUMENTS, max_size=3))
def test_any_arguments_give_a_result_or_one_message(source, arguments):
    orders = "order,item,day,price\n1,milk,2024-01-05,2\n1,jam,2024-01-05,3\n2,milk,2024-02-01,2\n"
    Path("orders.csv").write_text(orders)
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        status = main([source, *chain.from_iterable(arguments)])
    if status:
        assert (status, out.getvalue(), err.getvalue()[:12]) == (1, "", "fim-magics: ")
    else:
        assert "itemset" in out.getvalue()
    assert Path("orders.csv").read_text(encoding="utf-8") == orders


def command(*arguments, **how):
    done = subprocess.run([COMMAND, *arguments], stderr=subprocess.PIPE, **how)
    return done.returncode, done.stderr.decode()


def test_a_dash_is_standard_input(monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"a,b\na,b\nc\n")))
    assert main(["-", "-s", "2"]) == 0
    assert "3 baskets · 3 items" in capsys.readouterr().out
    assert main(["-", "my shop.csv"]) == 1


def test_two_dashes_end_the_flags(capsys):
    Path("my shop.csv").rename("--closed")
    assert main(["-s", "2", "--save", "a.html", "--", "--closed"]) == 0
    assert capsys.readouterr().out.startswith("--closed · ")
    assert "fim-magics ./--closed -s 2<" in Path("a.html").read_text(encoding="utf-8")


def test_saving_says_when_it_replaced_a_file(capsys):
    for word in ("Saved", "Replaced"):
        main(["my shop.csv", "--save", "a.csv"])
        assert capsys.readouterr().out.endswith(f"{word} a.csv.\n")


@pytest.mark.skipif(sys.platform != "linux", reason="it needs any bytes as a name, and /dev/full")
class TestOnLinux:
    @pytest.mark.parametrize("extension", ["xlsx", "html", "csv", "csv.gz", "parquet"])
    def test_a_name_that_is_not_utf8(self, extension, capsys):
        folder = Path(os.fsdecode(b"caf\xe9"))
        folder.mkdir()
        source, target = Path("my shop.csv").rename(folder / f"{folder}.csv"), f"{folder}/r"
        assert main([str(source), "--save", f"{target}.{extension}"]) == 0
        assert Path(f"{target}.{extension}").stat().st_size

    def test_a_full_standard_output(self):
        with open("/dev/full", "w") as full:
            status, error = command("my shop.csv", stdout=full)
        assert (status, error.count("\n")) == (1, 1)
        assert "standard output: No space" in error

    def test_a_deleted_folder(self, tmp_path, monkeypatch, capsys):
        Path("gone").mkdir()
        monkeypatch.chdir("gone")
        (tmp_path / "gone").rmdir()
        shop = str(tmp_path / "my shop.csv")
        assert main([shop, "--names", "absent.csv"]) == main(["shop.csv"]) == 1
        assert capsys.readouterr().err.count("folder has been deleted") == 2
        assert main([shop, "--save", "a.html"]) == 1
        assert main([shop, "--save", str(tmp_path / "a.html")]) == 0
