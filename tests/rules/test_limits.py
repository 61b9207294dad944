import _thread
import random
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers.definitions import listed

import fim_magics as fm

TWINS = [list(range(100))] * 2


@pytest.fixture(scope="module")
def dense():
    rng = random.Random(0)
    return fm.read_baskets([[i for i in range(11) if rng.random() < 0.7] for _ in range(200)])


def settings_named(error):
    named = re.findall(r"--(support|max-size|max-rhs) (\d+)", str(error.value))
    assert named
    return [{flag.replace("-", "_"): value} for flag, value in named]


def test_the_limit_is_inclusive_and_its_error_names_settings_that_fit(dense):
    result = fm.mine(dense, support=5, confidence=0.2)
    n_rules = len(result.rules)
    assert len(fm.mine(dense, support=5, confidence=0.2, limit=n_rules).rules) == n_rules
    for tight in (
        result.at(limit=n_rules - 1),
        fm.mine(dense, **result.options.given(), limit=9000),
    ):
        with pytest.raises(fm.LimitError, match="--limit") as error:
            _ = tight.rules
        for setting in settings_named(error):
            assert 0 < len(tight.at(**setting).rules) <= tight.options.limit


def test_the_memory_error_names_settings_that_fit(dense):
    result = fm.mine(dense, support=5, confidence=0).at(memory="1MB")
    with pytest.raises(fm.LimitError, match="--memory") as error:
        _ = result.rules
    for setting in settings_named(error):
        assert len(result.at(**setting).rules) > 0


@pytest.mark.parametrize("pruning", [{"lift": 1.5}, {"significant": 0.05}, {"best": 3}])
def test_the_limit_counts_only_the_rules_returned(dense, pruning):
    options = {"support": 5, "confidence": 0.2} | pruning
    expected = listed(fm.mine(dense, **options).rules)
    assert listed(fm.mine(dense, limit=max(3000, len(expected)), **options).rules) == expected


def test_asking_what_leads_to_an_item_fits_where_everything_does_not(dense):
    with pytest.raises(fm.LimitError):
        fm.mine(dense, support=1, limit=1500)
    assert len(fm.mine(dense, support=1, limit=1500, rhs=0).rules) > 500


def test_rules_within(dense):
    n_rules = len(fm.mine(dense, support=5).rules)
    result = fm.mine(dense, support=5)
    assert result.rules_within(n_rules - 1) is None
    assert result.rules_within(n_rules) is result.rules
    assert result.rules_within(n_rules - 1) is None


@pytest.mark.parametrize("more", [{}, {"lift": 1}, {"non_redundant": True}, {"lhs": 3}])
@pytest.mark.parametrize("others", [[], [[i] for i in range(100)] * 5])
def test_a_long_closed_set_is_refused_before_its_sides_are_counted(others, more):
    result = fm.mine(TWINS + others, support=2, closed=True, **more)
    assert result.rules_within(10**6) is None
    assert float(result.confidence) == 0.5
    with pytest.raises(fm.LimitError, match="--max-rhs 1 would fit"):
        _ = result.rules


def test_improvement_refuses_a_hopeless_antecedent():
    rules = fm.mine([*TWINS, list(range(99))], support=2, closed=True, rhs=99).rules
    with pytest.raises(fm.LimitError, match="--max-lhs"):
        rules.column("improvement")


def test_frozensets_count_against_memory(dense):
    with pytest.raises(fm.LimitError, match="to_arrow"):
        fm.mine(dense, support=1).at(memory="300KB").itemsets.to_pandas()


def test_an_interrupt_ends_endless_rule_making_and_spoils_nothing():
    # Three billion splits, none of which is kept.
    result = fm.mine([list(range(20))] * 2, support=2, confidence=1, min="leverage=0.1")
    timer = threading.Timer(0.3, _thread.interrupt_main)
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        _ = result.rules
    assert len(result.at(min=None, max_size=2).rules) == 380


def test_threads_can_share_a_result(dense):
    result = fm.mine(dense, support=20, maximal=True)
    floors = [0.9, 0.3, 0.6, 0.1]
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda c: listed(result.at(confidence=c).rules), floors))
    assert found == [
        listed(fm.mine(dense, support=20, maximal=True, confidence=c).rules) for c in floors
    ]


def test_too_many_to_try_is_not_called_too_many_rules():
    twins = [list(range(16))] * 2
    assert "No rule reaches a lift of 2" in str(fm.mine(twins, support=2, confidence=1, lift=2))
    hopeless = fm.mine(twins, support=2, confidence=1, min="leverage=0.1")
    assert "rules to try, and fewer may pass" in str(hopeless)
    assert len(hopeless.rules_within(0)) == 0
    assert "There are more than 1,000,000 rules." in str(fm.mine(twins, support=2))
