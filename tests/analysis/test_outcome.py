"""`--outcome`: a short list of rules, which holds on other rows and survives saving."""

import numpy as np
import pandas as pd
import pytest
from helpers.reading import write
from helpers.shops import planted

import fim_magics as fm


def patients(seed=0, n=2000):
    """Ill are the smokers of 60 or more, and those with the gene; but for one in fifty."""
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame(
        {
            "age": rng.integers(20, 70, n) // 5 * 5,
            "smokes": rng.choice(["yes", "no"], n),
            "gene": rng.choice(["a", "b", "c", "x"], n, p=[0.4, 0.3, 0.25, 0.05]),
            "weight": rng.normal(70, 9, n).round(1),
        }
    )
    is_ill = ((rows["age"] >= 60) & (rows["smokes"] == "yes")) | (rows["gene"] == "x")
    return rows.assign(state=np.where(is_ill ^ (rng.random(n) < 0.02), "ill", "well"))


ROWS = patients()


def conditions(rule_list):
    return [set(rule) for rule in rule_list.to_pandas()["conditions"]]


@pytest.mark.parametrize("outcome", ["state=ill", "state", "State = ILL"])
def test_the_planted_rules_come_back(outcome):
    rule_list = fm.mine(ROWS, outcome=outcome).rule_list
    assert conditions(rule_list) == [{"age≥60", "smokes=yes"}, {"gene=x"}, set()]
    frame, first = rule_list.to_pandas(), (ROWS["age"] >= 60) & (ROWS["smokes"] == "yes")
    assert [*frame] == ["conditions", "rows", "count", "share"]
    assert frame["rows"].sum() == len(ROWS)
    assert frame.loc[0, ["rows", "count"]].tolist() == [
        first.sum(),
        (ROWS["state"][first] == "ill").sum(),
    ]


def test_new_rows_get_their_rule_and_its_share():
    rule_list, new = (
        fm.mine(ROWS, outcome="state").rule_list,
        patients(1, 200).set_axis(range(500, 700)),
    )
    found = rule_list.predict(new.drop(columns="state"))
    is_first = (new["age"] >= 60) & (new["smokes"] == "yes")
    assert [*found["rule"]] == [*np.select([is_first, new["gene"] == "x"], [0, 1], 2)]
    assert [*found["share"]] == [*rule_list.to_pandas()["share"][found["rule"]]]
    assert [*found.index] == [*new.index]
    one = pd.DataFrame({"age": [61.5], "smokes": ["yes"], "gene": [None]})
    assert [*rule_list.predict(one)["rule"]] == [0]
    with pytest.raises(fm.MiningError, match="gene"):
        rule_list.predict(new.drop(columns="gene"))


def test_a_shuffled_outcome_gives_no_rule():
    for seed in range(10):
        rows = ROWS.assign(state=np.random.default_rng(seed).permutation(ROWS["state"]))
        rule_list = fm.mine(rows, outcome="state").rule_list
        assert conditions(rule_list) == [set()]
    assert "No rule explains it" in str(rule_list)


def test_the_page_opens_on_the_list_and_says_how_it_did_on_other_rows():
    result = fm.mine(ROWS, outcome="state")
    (taken, right), text = result.rule_list.unseen, str(result)
    assert 0.93 < right / taken < 1
    assert (
        text.index("what explains state=ill")
        < text.index("cross-validation")
        < text.index("itemsets")
    )
    assert f"picked {taken}" in text
    assert "basket" not in text


def test_a_table_s_page_speaks_of_rows_and_mentions_the_outcome():
    text = str(fm.mine(ROWS))
    assert "2,000 rows" in text
    assert "--outcome" in text
    assert not any(word in text for word in ("basket", "bought", "buy"))


def test_an_interval_of_one_value_reads_as_that_value():
    books = pd.DataFrame({"art": [0] * 6000 + [1, 2, 3, 4] * 500, "size": np.arange(8000) / 7})
    labels = set(fm.read_baskets(books, layout="table").labels.texts)
    assert {label for label in labels if label.startswith("art")} <= {
        "art=0",
        "art=[1, 4]",
        "art=[0, 4]",
    }
    assert sum(label.startswith("size=[") for label in labels) == 3
    cut = fm.read_baskets(books, layout="table", bins="art=1,2").labels.texts
    assert {"art=0", "art=1", "art=[2, 4]"} <= set(cut)


def test_an_item_can_be_the_outcome():
    rule_list = fm.mine(planted(), outcome="tonic").rule_list
    assert conditions(rule_list)[0] == {"gin"}
    assert [*rule_list.predict([["gin", "new"], ["item 1"]])["rule"]] == [0, len(rule_list) - 1]


def test_an_excluded_column_and_a_missing_outcome_take_no_part():
    rows = ROWS.assign(state=ROWS["state"].where(ROWS.index >= 100))
    rule_list = fm.mine(rows, outcome="state", exclude="age=*").rule_list
    assert not any("age" in own for rule in conditions(rule_list) for own in rule)
    assert rule_list.to_pandas()["rows"].sum() == len(ROWS) - 100


def test_only_readings_that_keep_the_column_are_taken(tmp_path):
    path = write(tmp_path, ROWS[["state", "smokes", "gene"]].to_csv(index=False, header=False))
    assert not fm.mine(path).is_table
    assert conditions(fm.mine(path, outcome="col1=ill").rule_list)[0] == {"col3=x"}


def test_the_list_survives_saving(tmp_path):
    result = fm.mine(ROWS, outcome="state")
    result.save(tmp_path / "once.parquet")
    fm.load(tmp_path / "once.parquet").save(tmp_path / "twice.parquet")
    loaded = fm.load(tmp_path / "twice.parquet")
    assert str(loaded.rule_list) == str(result.rule_list)
    assert loaded.rule_list.predict(patients(1)).equals(result.rule_list.predict(patients(1)))


@pytest.mark.parametrize(
    ("outcome", "cause"),
    [
        ("gene", "one value of gene"),
        ("state=il", "one value of state"),
        ("stat", "not an item"),
        (None, "Give --outcome"),
    ],
)
def test_a_mistake_is_named(outcome, cause):
    with pytest.raises(fm.MiningError, match=cause):
        _ = fm.mine(ROWS, layout="table", outcome=outcome).rule_list


def test_two_rules_explain_the_mushrooms(shared_data):
    result = fm.mine(shared_data / "corpus" / "agaricus-lepiota.data.gz", outcome="col1=p")
    assert result.rule_list.to_pandas()[["rows", "count"]].to_numpy().tolist() == [
        [3796] * 2,
        [72] * 2,
        [4256, 48],
    ]
