"""What nbval does not see: the exercises, their solutions, and what is stored in the files."""

import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

FOLDER = Path(__file__).parents[2] / "notebooks"
NOTEBOOKS = sorted(FOLDER.glob("*.ipynb"))
*TUTORIALS, CHECKED = NOTEBOOKS

OFF_BY_ONE = """
from fim_magics.algorithms import son

def miscount(scanner, task, mine=son.mine):
    patterns = mine(scanner, task)
    patterns.counts[patterns.counts.argmin()] += 1
    return patterns

son.mine = miscount
"""


def named(path):
    return path.stem


@pytest.fixture
def exercises(monkeypatch):
    monkeypatch.syspath_prepend(FOLDER)
    return __import__("exercises")


@pytest.mark.parametrize("path", TUTORIALS, ids=named)
def test_each_solution_is_marked_right(path, exercises, run, capsys):
    cells, solved = nbformat.read(path, 4).cells, []
    for cell, following in zip(cells, [*cells[1:], None], strict=True):
        if cell.source.startswith("answer = ..."):
            solution = re.search(r"```python\n(.*)```", following.source, re.S)[1]
            capsys.readouterr()
            run(cell.source.replace("answer = ...", solution))
            assert capsys.readouterr().out == "✓ Right.\n", solution
            solved += re.findall(r'check\("(.*)"', cell.source)
        elif cell.cell_type == "code":
            run(cell.source)
    assert solved == [name for name in exercises.ANSWERS if name[0] == path.name[1]]


@pytest.mark.parametrize(
    ("exercise", "right", "wrong"),
    [
        ("1.1", [11, 11.0, "11"], [10, "eleven", None, [11]]),
        ("1.2", [0.5, "1/2", "50%"], ["1/3", "1/0"]),
        ("2.2", [0.83, 5 / 6], [0.8, 83, float("nan")]),
        ("3.1", [["D", "c", "ba"], [{"a", "b"}, "c", "d"]], [{"ab", "c"}, "abcd", 3]),
        ("5.3", [[3, 1]], [{3}, {1, 3, 5}]),
    ],
)
def test_a_wrong_answer_gets_the_hint(exercise, right, wrong, exercises, capsys):
    for answer in (*right, *wrong):
        exercises.check(exercise, answer)
    hint = f"✗ Not yet. {exercises.ANSWERS[exercise][1]}"
    assert capsys.readouterr().out.splitlines() == ["✓ Right."] * len(right) + [hint] * len(wrong)


@pytest.mark.parametrize("path", NOTEBOOKS, ids=named)
def test_a_notebook_reads_with_no_kernel(path):
    notebook, text = nbformat.read(path, 4), path.read_text(encoding="utf-8")
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    # nbval compares nothing in a cell that was never run.
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    assert not re.search(r"widget-state|site-packages|NBVAL_|\"stderr\"", text)
    assert str(FOLDER.parent) not in text
    assert all((FOLDER / name).exists() for name in re.findall(r"\]\(([\w-]+\.ipynb)\)", text))


def test_the_check_against_mlxtend_fails_when_a_count_is_off_by_one(tmp_path):
    notebook = nbformat.read(CHECKED, 4)
    notebook.cells[0] = nbformat.v4.new_code_cell(OFF_BY_ONE)
    nbformat.write(notebook, tmp_path / CHECKED.name)
    # The lax mode compares no outputs, so only an assertion can fail.
    command = [sys.executable, "-m", "pytest", "--nbval-lax", "--nbval-current-env", "-q"]
    report = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert re.search(r"\b1 failed, \d+ passed", report), report
    assert 'assert_same_as_mlxtend(result, "son")' in report
    assert "a count differs" in report
