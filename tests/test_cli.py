import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import fim_magics as fm
from fim_magics.cli import main


@pytest.fixture(autouse=True)
def shop(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("my shop.csv").write_text("milk,$5 'off',--x\nmilk,$5 'off'\nmilk,jam,a #1\njam\n")


def test_the_installed_command_prints_the_text_form_and_saves():
    command = [Path(sys.executable).with_name("fim-magics"), "my shop.csv", "-s", "2"]
    done = subprocess.run([*command, "--save", "a.html", "--save=a.csv"], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    assert done.stdout.decode().strip() == str(fm.mine("my shop.csv", support=2))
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
