"""The form's state, without a browser."""

import pytest
from helpers.reading import write

import fim_magics as fm
from fim_magics.display.form.draft import Draft

VISITS = "customer,date,item\n" + "".join(
    f"{n % 5},2024-01-{1 + n // 5:02},{item}\n"
    for n in range(20)
    for item in ("tea", f"jam {n % 3}")
)


@pytest.fixture
def draft(tmp_path):
    with pytest.raises(fm.UnclearError) as question:
        fm.mine(write(tmp_path, VISITS))
    return Draft(*question.value.job, question.value.offers)


def test_it_opens_on_the_first_offer(draft):
    assert draft.roles == {0: "basket", 1: "basket", 2: "item"}
    assert draft.mined().n_baskets == 20


def test_a_role_changes_the_baskets_and_the_line(draft):
    draft.set_role(1, "")
    assert "date" not in str(draft.keywords["basket"])
    assert "--basket customer" in draft.line()
    assert len(draft.trial.baskets) == draft.mined().n_baskets == 5


def test_a_choice_that_fails_says_why_and_can_be_undone(draft):
    draft.set_role(2, "weight")
    assert draft.problem
    assert draft.trial is None
    draft.set_role(2, "item")
    assert not draft.problem


def test_a_further_question_replaces_the_first(tmp_path):
    rows = "".join(
        f"{1 + at // 2},{'abc'[at % 3]},{-1 if at % 7 == 6 else 1}\n" for at in range(200)
    )
    for name in ("jan.csv", "feb.csv"):
        (tmp_path / name).write_text("order,item,Kpl\n" + rows)
    with pytest.raises(fm.UnclearError, match="negative Kpl") as question:
        fm.mine(str(tmp_path / "*.csv"))
    draft = Draft(*question.value.job, question.value.offers)
    with pytest.raises(fm.MiningError, match="Choose above"):
        draft.mined()
    assert "in more than one file" in draft.cause
    assert draft.mined().n_baskets == 200
