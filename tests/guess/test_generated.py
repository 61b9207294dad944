"""Generated exports are never misread and seldom asked about. A reading needs no second guess."""

import csv
import io
import json
import random
import unicodedata
from collections import Counter
from pathlib import Path

import pytest
from helpers.exports import export, verdict
from helpers.reading import sets, write

from fim_magics import UnclearError, read_baskets
from fim_magics.guess import formats, layout

DATA = Path(__file__).parents[3] / "shared/data"
CORPUS = json.loads((DATA / "corpus.json").read_text("utf-8")) if DATA.exists() else []


def first_reading(source):
    try:
        return read_baskets(source), False
    except UnclearError as question:
        return read_baskets(source, **question.readings[0]), True


def test_none_is_misread_and_few_are_asked_about():
    made = (export(random.Random(seed)) for seed in range(1000, 1200))
    verdicts = Counter(verdict(text, baskets) for baskets, text in made)
    assert not verdicts[4]
    assert verdicts[0] >= 170
    assert verdicts[0] + verdicts[1] >= 196


def read_again(path, baskets, monkeypatch):
    for module, name in [(layout, "judged"), (formats, "separator_of"), (formats, "notation_of")]:
        monkeypatch.setattr(module, name, lambda *_, name=name, **__: pytest.fail(f"{name} ran"))
    return read_baskets(path, **baskets.reading)


@pytest.mark.parametrize("seed", range(60))
def test_a_reading_gives_the_same_baskets_with_no_guess(seed, tmp_path, monkeypatch):
    path = write(tmp_path, export(random.Random(seed))[1])
    baskets, _ = first_reading(path)
    again = read_again(path, baskets, monkeypatch)
    assert (again.to_lists(), again.reading) == (baskets.to_lists(), baskets.reading)


@pytest.mark.parametrize("entry", CORPUS, ids=lambda entry: entry["file"])
def test_a_public_file_is_read_right_or_offered_first(entry):
    baskets, was_asked = first_reading(DATA / entry["file"])
    right = [(entry["baskets"], entry["items"]), entry.get("also", (0, 0))]
    assert any(
        len(baskets) == pytest.approx(n, rel=0.005) and baskets.n_items == m for n, m in right
    )
    assert not (was_asked and entry.get("unasked"))


PARTS = [
    "tea", "Tea", "and", "# 2", "x2", "2 x", "NONE", "nan", "Total", "Inc.", "__a__", "**b**", "-",
    "T1:", "{", "}", "[a]", '"', "'", ",", ";", "|", "\t", "\n", "\xa0", "007", "1.0",
    "é", "牛", "<b>",
]  # fmt: skip


@pytest.mark.parametrize("seed", range(100))
def test_literal_labels_come_back_unchanged(seed, tmp_path):
    dice, text = random.Random(seed), io.StringIO()
    joined = (
        dice.choice(["", " "]).join(dice.choices(PARTS, k=dice.randint(1, 3))) for _ in "x" * 12
    )
    shelf = sorted({unicodedata.normalize("NFC", label).strip() for label in joined} - {""})
    baskets = [dice.sample(shelf, dice.randint(1, 4)) for _ in range(dice.choice([3, 30]))]
    csv.writer(text).writerows(baskets)
    path = write(tmp_path, text.getvalue())
    found = read_baskets(path, literal=True, layout="lines", sep=",", header=False)
    assert sets(found) == sets(baskets)
