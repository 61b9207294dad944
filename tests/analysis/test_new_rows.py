"""`predict` gives each new row its own answer, or says what the rows lack."""

import numpy as np
import pandas as pd
import pytest

import fim_magics as fm


@pytest.fixture
def rows():
    random, n = np.random.default_rng(0), 600
    rows = pd.DataFrame({"age": random.integers(18, 90, n), "vip": random.random(n) < 0.4})
    rows["plan"] = random.choice(["Basic", "Pro", "Max"], n)
    return rows.assign(left=np.where(rows["vip"] & (rows["plan"] == "Pro"), "yes", "no"))


def flagged(rule_list, rows):
    return (rule_list.predict(rows)["share"] > 0.5).tolist()


def leavers(rows):
    return (rows["left"] == "yes").tolist()


@pytest.mark.parametrize("options", [{"where": "age > 50"}, {"weight": "n"}, {"by": "n"}])
def test_no_row_is_dropped_or_repeated_and_no_role_is_needed(rows, options):
    mined = rows.assign(n=1 + rows.index % 3)
    rule_list = fm.mine(mined, outcome="left", **options).rule_list
    assert flagged(rule_list, mined) == flagged(rule_list, rows) == leavers(rows)


def test_a_value_may_be_spelled_in_another_way(rows, tmp_path):
    rule_list = fm.mine(rows, outcome="left").rule_list
    rows.to_csv(tmp_path / "new.csv", index=False)
    lowered = rows.assign(plan=rows["plan"].str.lower(), vip=rows["vip"].astype(int))
    assert flagged(rule_list, tmp_path / "new.csv") == flagged(rule_list, lowered) == leavers(rows)


def test_one_row_may_be_a_dict_or_a_frames_row(rows):
    rule_list = fm.mine(rows, outcome="left").rule_list
    row = rows[rows["left"] == "yes"].iloc[0]
    assert flagged(rule_list, row) == flagged(rule_list, row.to_dict()) == [True]


def test_without_a_header_every_column_is_needed(rows, tmp_path):
    rows = rows[["left", "age", "vip", "plan"]]
    rows.to_csv(tmp_path / "all.csv", index=False, header=False)
    rows.iloc[:, 1:].to_csv(tmp_path / "fewer.csv", index=False, header=False)
    options = {"layout": "table", "header": False, "outcome": "col1"}
    rule_list = fm.mine(tmp_path / "all.csv", **options).rule_list
    assert flagged(rule_list, tmp_path / "all.csv") == leavers(rows)
    for other in (tmp_path / "fewer.csv", rows.set_axis(range(4), axis=1)):
        with pytest.raises(fm.MiningError, match="need 'col"):
            rule_list.predict(other)


def test_one_hot_rows_need_the_columns_that_are_tested(rows):
    marks = pd.get_dummies(rows.drop(columns="age"), columns=["plan"]).assign(left=leavers(rows))
    rule_list = fm.mine(marks, outcome="left").rule_list
    assert flagged(rule_list, marks) == leavers(rows)
    with pytest.raises(fm.MiningError, match="need 'vip', which these rows lack"):
        rule_list.predict(marks.drop(columns="vip"))


def test_a_cut_has_no_more_digits_than_it_needs():
    rows = pd.DataFrame({"debt": np.random.default_rng(0).random(500) * 3000, "town": "a"})
    rows["late"] = np.where(rows["debt"].rank() > 400, "yes", "no")
    (cut,), n_rows, n_late = fm.mine(rows, outcome="late").rule_list._entries()[0]
    assert n_rows == n_late == 100
    assert len(cut) <= len("debt≥2400.5")
