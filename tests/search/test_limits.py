"""Nothing is cut silently: a runaway is refused with a setting that fits, or interrupted."""

import _thread
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers.mining import EIGHT, EXACT, letters, mined, random_baskets

import fim_magics as fm
from fim_magics.algorithms.registry import CHOICES

TWINS = [list(range(100))] * 2


@pytest.mark.parametrize("algorithm", CHOICES)
def test_two_long_equal_baskets_are_refused(algorithm):
    with pytest.raises(
        fm.MiningError, match=r"more than 50,000,000 itemsets.*--max-size 3.*--closed"
    ):
        fm.mine(TWINS, support=2, algorithm=algorithm, memory="16GB")
    assert len(fm.mine(TWINS, support=2, algorithm=algorithm, max_size=2).itemsets) == 5050


@pytest.mark.parametrize("algorithm", ["auto", "eclat", "fpgrowth"])
@pytest.mark.parametrize("kind", ["closed", "maximal"])
def test_they_have_one_closed_set(algorithm, kind):
    options = {"support": 2, "algorithm": algorithm, kind: True}
    assert mined(TWINS, limit=1, **options) == {frozenset(range(100)): 2}
    assert mined(TWINS, max_size=10, **options) == {}


def test_max_size_prunes_a_closed_search_that_would_never_end():
    baskets = [[item for item in range(60) if item != missing] for missing in range(60)]
    assert len(mined(baskets, support=1, closed=True, max_size=2)) == 60 + 60 * 59 // 2


def test_large_sets_alone_are_found_without_listing_the_small():
    assert len(mined(TWINS, support=2, min_size=99)) == 101


@pytest.mark.parametrize("algorithm", EXACT)
@pytest.mark.parametrize(
    ("options", "n"), [({}, 11), ({"closed": True}, 10), ({"min_size": 2}, 6), ({"rhs": "d"}, 2)]
)
def test_the_limit_counts_what_is_returned(algorithm, options, n):
    options = options | {"support": 2, "algorithm": algorithm}
    assert len(mined(letters(EIGHT), limit=n, **options)) == n
    with pytest.raises(fm.MiningError, match=f"more than {n - 1} itemsets"):
        mined(letters(EIGHT), limit=n - 1, **options)


@pytest.mark.parametrize("algorithm", EXACT)
@pytest.mark.parametrize("bound", [{"limit": 500}, {"memory": "8MB"}], ids=str)
def test_the_suggested_support_fits(algorithm, bound):
    baskets = fm.read_baskets(random_baskets(0, 1500, 60, 40))
    with pytest.raises(fm.MiningError, match=f"--{next(iter(bound))}") as refusal:
        fm.mine(baskets, support=2, algorithm=algorithm, **bound)
    support = re.search(r"--support (\d+)", str(refusal.value))[1]
    assert len(fm.mine(baskets, support=support, algorithm=algorithm, **bound).itemsets) > 100


def test_a_memory_too_small_for_the_baskets_is_named():
    with pytest.raises(fm.MiningError, match="--memory is 16KB"):
        fm.mine(fm.read_baskets(random_baskets(0, 5000, 60, 10)), support=50, memory="16KB")


@pytest.mark.parametrize("algorithm", EXACT)
def test_what_leads_to_an_item_is_found_where_everything_is_too_much(algorithm):
    baskets = [*TWINS, [1, 2, 999], [1, 2, 999], [1, 999]]
    found = mined(baskets, support=2, rhs=999, algorithm=algorithm)
    assert found == {frozenset({1, 999}): 3, frozenset({2, 999}): 2, frozenset({1, 2, 999}): 2}


@pytest.mark.parametrize("algorithm", ["eclat", "fpgrowth"])
def test_an_interrupt_stops_the_kernels_and_mining_goes_on(algorithm):
    # No set of 40 items is frequent here, but the search would take years to learn that.
    matrix = np.random.default_rng(0).random((400, 120)) < 0.8
    endless = fm.read_baskets([np.flatnonzero(row).tolist() for row in matrix])
    expected = mined(letters(EIGHT), support=2, algorithm=algorithm)
    threading.Timer(0.3, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        fm.mine(endless, support=5, min_size=40, algorithm=algorithm, limit=2**31 - 1)
    assert mined(letters(EIGHT), support=2, algorithm=algorithm) == expected


def test_several_threads_can_mine_at_once():
    baskets = fm.read_baskets(random_baskets(0, 3000, 200, 12))
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda name: mined(baskets, support=10, algorithm=name), EXACT))
    assert len(found[0]) > 1000
    assert all(each == found[0] for each in found)


@pytest.mark.parametrize("kind", ["closed", "maximal"])
def test_two_huge_equal_baskets_fit_in_little_memory(kind):
    result = fm.mine([range(20_000)] * 2, support=2, memory="64MB", **{kind: True})
    assert result.itemsets.column("size").tolist() == [20_000]
