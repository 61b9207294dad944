"""The examples in the docs give the output shown, and their links lead somewhere."""

import doctest
import re
from pathlib import Path

import pytest

import fim_magics as fm

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    """Each example's code, and the output below it, if there is one."""
    pattern = r"^```python\n(.*?)^```\n(?:\n```text\n(.*?)^```)?"
    return re.findall(pattern, page.read_text(encoding="utf-8"), re.S | re.M)


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_examples_print_what_the_page_shows(page, run, capsys):
    for code, shown in examples(page):
        str(run(code))
        printed = capsys.readouterr().out
        # A result that is a cell's value is displayed after whatever the cell printed.
        assert not shown or doctest.OutputChecker().check_output(
            shown, printed.partition("Out[")[0], doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
        ), printed


@pytest.mark.parametrize("kind", [fm.Result, fm.Itemsets, fm.Rules, fm.RuleList])
def test_the_manual_has_every_public_member(kind):
    named = set(re.findall(r"`(\w+)", (ROOT / "docs/python-api.md").read_text(encoding="utf-8")))
    assert {name for name in dir(kind) if not name.startswith("_")} - named <= {"of"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(
        r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")
    ):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in {re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings}


def test_the_readme_has_the_figures_of_the_benchmarks():
    readme, page = (
        (ROOT / name).read_text(encoding="utf-8") for name in ("README.md", "benchmarks/RESULTS.md")
    )
    figures = re.findall(r"\| ([\d.]+×)", readme.partition("## Speed")[2])
    means = re.findall(r"[\d.]+×", "".join(re.findall(r"^\| geometric mean.*", page, re.M)))
    assert figures
    assert set(figures) <= set(means)
