"""The stand-ins for mlxtend's functions, against mlxtend itself."""

import inspect

import mlxtend.frequent_patterns as theirs
import numpy as np
import pandas as pd
import pytest

import fim_magics as fm
from fim_magics import frequent_patterns as ours

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore::DeprecationWarning")
MINERS = ["apriori", "fpgrowth", "fpmax", "hmine"]
FLAGS = np.random.default_rng(0).random((97, 12)) < np.linspace(0, 0.7, 12)
FLAGS[:3] = False
ONEHOT = pd.DataFrame(FLAGS, columns=["id", "NA", "Milk", "milk", *"zyxwvuts"])


def supports(frame):
    return dict(zip(frame["itemsets"], frame["support"], strict=True))


def assert_same_rules(own, other):
    assert [*own] == [*other]
    own, other = (
        {(left, right): values for left, right, *values in frame.values.tolist()}
        for frame in (own, other)
    )
    assert own.keys() == other.keys()
    assert len(own) > 3
    np.testing.assert_allclose([*own.values()], [*map(other.get, own)], atol=1e-12)


@pytest.mark.parametrize("name", ours.__all__)
def test_the_parameters_are_mlxtends(name):
    own, other = ([*inspect.signature(getattr(m, name)).parameters] for m in (ours, theirs))
    assert own[: len(other)] == other


@pytest.mark.parametrize("name", MINERS)
@pytest.mark.parametrize("options", [{}, {"use_colnames": True}, {"max_len": 2}])
def test_each_miner_agrees(name, options):
    own, other = (getattr(m, name)(ONEHOT, 0.05, **options) for m in (ours, theirs))
    assert supports(own) == supports(other)


@pytest.mark.parametrize("name", MINERS)
@pytest.mark.parametrize("max_len", [0, np.inf])
def test_zero_and_infinity_mean_no_limit(name, max_len):
    miner = getattr(ours, name)
    assert miner(ONEHOT, 0.05, max_len=max_len).equals(miner(ONEHOT, 0.05))


@pytest.mark.parametrize("kind", [bool, int, float, object, "boolean", pd.SparseDtype(int, 0)])
def test_any_kind_of_column_gives_aprioris_frame(kind):
    pd.testing.assert_frame_equal(
        ours.fpgrowth(ONEHOT.astype(kind), 0.05, use_colnames=True),
        theirs.apriori(ONEHOT, 0.05, use_colnames=True),
    )


@pytest.mark.parametrize("frame", [pd.DataFrame([[]]), ONEHOT[:3], ONEHOT])
def test_nothing_frequent_is_an_empty_frame(frame):
    assert ours.apriori(frame, 1).shape == (0, 2)


@pytest.mark.parametrize(
    "options",
    [
        {"min_threshold": 0.701},
        {"metric": "lift", "min_threshold": 1.201, "return_metrics": ["lift", "support"]},
        {"metric": "leverage", "min_threshold": -0.01},
        {"metric": "conviction", "min_threshold": np.inf},
        {"support_only": True, "min_threshold": 0.2},
    ],
)
@pytest.mark.parametrize("power", [1, 0.9], ids=["counted", "made up"])
def test_the_rules_agree(options, power):
    frequent = theirs.apriori(ONEHOT, 0.05, use_colnames=True)
    frequent["support"] **= power
    assert_same_rules(*(m.association_rules(frequent, 97, **options) for m in (ours, theirs)))


@pytest.mark.parametrize("use_colnames", [False, True])
def test_a_filtered_or_reloaded_frame_gives_the_same_rules(use_colnames, tmp_path):
    frequent = theirs.apriori(ONEHOT, 0.05, use_colnames).query("support > 0.1")
    frequent.to_csv(tmp_path / "a.csv")
    frequent.assign(itemsets=frequent["itemsets"].map(list)).to_parquet(tmp_path / "a.parquet")
    expected = theirs.association_rules(frequent, 97, min_threshold=0.601)
    for frame in (
        pd.concat([frequent, frequent]).sample(frac=1, random_state=0),
        pd.read_csv(tmp_path / "a.csv"),
        pd.read_parquet(tmp_path / "a.parquet"),
    ):
        assert_same_rules(ours.association_rules(frame, min_threshold=0.601), expected)


def test_a_pattern_on_the_threshold_is_kept():
    frame = pd.DataFrame([[1, 1, 0]] * 7 + [[0, 0, 1]] * 18)
    assert frozenset([0, 1]) in supports(ours.fpgrowth(frame, 0.28))
    frame = pd.DataFrame([[1, 1, 0]] * 4 + [[1, 0, 0], [0, 0, 1]])
    assert [*ours.association_rules(ours.apriori(frame, 0.3))["confidence"]] == [0.8, 1]


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: ours.apriori(ONEHOT, 0), ValueError, "min_support"),
        (lambda: ours.apriori(ONEHOT * 2), ValueError, "Found value 2"),
        (lambda: ours.apriori(ONEHOT.where(ONEHOT)), ValueError, "NaN"),
        (lambda: ours.fpgrowth(ONEHOT, null_values=True), ValueError, "null_values"),
        (lambda: ours.association_rules(ours.apriori(ONEHOT, 1)), ValueError, "empty"),
        (lambda: ours.association_rules(ours.apriori(ONEHOT), metric="x"), ValueError, "metric"),
        (lambda: ours.association_rules(ours.fpmax(ONEHOT, 0.1)), KeyError, "support_only"),
        (lambda: fm.mine(ONEHOT, min_support=0.1), fm.MiningError, "Use support="),
        (lambda: fm.mine(ONEHOT, max_len=2), fm.MiningError, "Use max_size="),
        (lambda: fm.mine(ONEHOT, minlen=2), fm.MiningError, "Use min_size="),
    ],
)
def test_errors(call, error, words):
    with pytest.raises(error, match=words):
        call()


@pytest.mark.parametrize("supports", [(40, 50, 30), (40.5, 50.25, 30.1), (4e12, 5e12, 3e12)])
@pytest.mark.parametrize(("metric", "least"), [("confidence", 0.55), ("support", 30), ("lift", 0)])
def test_supports_may_be_counts_or_percentages(supports, metric, least):
    sets = pd.DataFrame({"support": supports, "itemsets": map(frozenset, ["a", "b", "ab"])})
    found, wanted = (
        module.association_rules(sets, metric=metric, min_threshold=least).sort_values("confidence")
        for module in (ours, theirs)
    )
    assert len(found) == 2
    for name in ("support", "confidence", "lift", "leverage"):
        assert list(found[name]) == pytest.approx(list(wanted[name]))
