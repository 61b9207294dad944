"""Each name runs that algorithm: its counters and steps are its own."""

import pytest
from helpers.mining import (
    EIGHT,
    EXACT,
    basket_lists,
    counts_of,
    letters,
    mined,
    random_baskets,
    words,
)
from hypothesis import given
from hypothesis import strategies as st

import fim_magics as fm
from fim_magics.algorithms import chunking, eclat


def explained(algorithm, baskets=EIGHT, support=3, **options):
    return fm.mine(letters(baskets), support=support, algorithm=algorithm, explain=True, **options)


def steps(result, kind):
    return [step for step in result.trace.steps if step.kind == kind]


def product(first, second):
    return (ord(first) - 96) * (ord(second) - 96)


def test_apriori_joins_prunes_and_counts_level_by_level():
    result = explained("apriori", support=2)
    _, pairs, triples = steps(result, "level")
    assert (pairs.totals["counted"], pairs.totals["kept"]) == (10, 6)
    assert words(triples.details["joined"]) == {"abc", "abd", "abe", "acd", "ace", "ade"}
    assert words(triples.details["counts"]) == {"abc", "acd"}
    assert triples.details["pruned"]["a", "b", "d"] == ("b", "d")
    assert (result.passes, result.counters["candidates"]) == (3, 17)


def test_apriori_keeps_rare_pairs_as_triples():
    ring = [[item, (item + 1) % 300] for item in range(300)] * 2
    stores = [
        steps(fm.mine(baskets, support=2, algorithm="apriori", explain=True), "level")[1].totals
        for baskets in (ring, letters(EIGHT))
    ]
    assert [totals["store"] for totals in stores] == ["triples", "triangle"]
    assert stores[0]["kept"] == 300


def test_pcy_counts_only_pairs_in_frequent_buckets():
    result = explained("pcy", buckets=5, hash=product)
    assert steps(result, "buckets")[0].details["counts"] == dict(enumerate([3, 2, 6, 3, 2]))
    assert words(steps(result, "level")[1].details["counts"]) == {"ab", "ac", "bd", "cd"}
    assert (result.passes, result.counters["frequent_buckets"]) == (2, 3)


def test_more_tables_leave_fewer_candidates():
    baskets = fm.read_baskets(random_baskets(0, 4000, 500, 8))
    options = {"support": 20, "max_size": 2}
    plain = fm.mine(baskets, algorithm="apriori", **options)
    pcy, stage, both = (
        fm.mine(baskets, algorithm=name, buckets=2000, **options)
        for name in ("pcy", "multistage", "multihash")
    )
    assert [result.passes for result in (plain, pcy, stage, both)] == [2, 2, 3, 2]
    assert [result.counters["hash_tables"] for result in (pcy, stage, both)] == [1, 2, 2]
    assert plain.counters["candidates"] > pcy.counters["candidates"]
    assert pcy.counters["candidates"] > max(r.counters["candidates"] for r in (stage, both))


@pytest.mark.parametrize("algorithm", ["pcy", "multistage", "multihash"])
def test_pairs_of_a_basket_too_large_to_hash_still_count(algorithm):
    baskets = [list(range(5000)), [1, 2], [1, 2], [3, 4]]
    found = mined(baskets, support=3, algorithm=algorithm, buckets=1000)
    assert found == {frozenset(items): 3 for items in ([1], [2], [1, 2])}


@pytest.mark.parametrize(
    ("function", "message"), [(lambda a, b: a * b, "raised TypeError"), (max, "whole number")]
)
def test_a_faulty_hash_function_is_named(function, message):
    with pytest.raises(fm.MiningError, match=message):
        explained("pcy", hash=function)


@pytest.mark.parametrize("function", [lambda i, j: i * j, lambda i, j: int(i) * int(j)])
def test_a_hash_function_may_take_typed_digits_as_numbers(function):
    typed = fm.parse_baskets("{1,2,3} {1,2,4} {1,2} {1,3,4} {2,3} {1,5} {1,2,5} {3,4}")
    result = fm.mine(typed, support=3, algorithm="pcy", buckets=5, hash=function, explain=True)
    assert steps(result, "buckets")[0].details["counts"] == dict(enumerate([3, 2, 6, 3, 2]))
    assert set(steps(result, "result")[0].totals) == {"itemsets", "passes", "exact"}


def test_fpgrowth_builds_the_tree_of_the_paper():
    han = ["facdgimp", "abcflmo", "bfhjo", "bcksp", "afcelpmn"]
    result = explained("fpgrowth", han, order=list("fcabmp"))
    assert steps(result, "item_order")[0].details["order"] == list("fcabmp")
    assert (result.passes, result.counters["tree_nodes"]) == (2, 11)
    conditional = {step.details["suffix"]: step.details for step in steps(result, "conditional")}
    assert sorted(conditional["p",]["base"]) == [(tuple("cb"), 1), (tuple("fcam"), 2)]
    assert [(node["item"], node["count"]) for node in conditional["p",]["nodes"]] == [("c", 3)]


def test_eclat_intersects_basket_sets():
    result = explained("eclat", support=2)
    tried = [row for step in steps(result, "intersect") for row in step.details["tried"]]
    assert all(row["count"] == len(row["baskets"]) for row in tried)
    assert result.counters["intersections"] > 0
    assert "tree_nodes" not in result.counters


def test_son_removes_false_positives_in_its_second_pass():
    result = explained("son", chunks=2)
    assert [step.totals["local_count"] for step in steps(result, "chunk")] == [2, 2]
    counts = steps(result, "verify")[0].details["counts"]
    assert words(s for s, count in counts.items() if count < 3) == {"e", "ac", "ad", "ae"}
    assert (result.passes, result.counters["false_positives"]) == (2, 4)


def test_son_chunks_do_not_depend_on_jobs():
    baskets = random_baskets(0, 2000, 50, 8)
    one, many = (fm.mine(baskets, support=40, algorithm="son", jobs=n).counters for n in (1, 5))
    assert one == many
    assert one["chunks"] > 1


def test_toivonen_succeeds_when_no_border_set_is_frequent():
    result = explained("toivonen", sample_baskets=[1, 2, 4, 5], sample_support=2)
    (border,) = steps(result, "border")
    assert words(border.details["border"]) == {"e", "bd", "cd", "abc"}
    assert (border.totals["success"], result.counters["border"]) == (True, 4)


def test_toivonen_goes_again_when_one_is():
    result = explained("toivonen", sample_baskets="1,2,3,7", sample_support=2)
    first, *_, last = steps(result, "border")
    assert words(first.details["missed"]) == {"c", "d"}
    assert last.totals["success"]
    assert result.counters["tries"] > 1


def test_toivonen_succeeds_on_a_small_sample_of_real_data(shared_data):
    baskets = fm.read_baskets(shared_data / "fimi" / "retail.dat")
    result = fm.mine(baskets, support="2%", algorithm="toivonen")
    assert result.counters["tries"] == 1
    assert result.counters["sample_baskets"] <= 0.2 * len(baskets)
    assert counts_of(result) == mined(baskets, support="2%")


def test_sample_may_miss_sets_and_says_so():
    result = explained("sample", sample_baskets="1,2,3,7", sample_support=2)
    assert words(counts_of(result)) == {"a", "b", "ab"}
    assert not result.exact


@pytest.mark.parametrize("algorithm", EXACT)
@pytest.mark.parametrize("options", [{}, {"closed": True}, {"rhs": "b", "min_size": 2}], ids=str)
def test_explaining_changes_no_answer(algorithm, options):
    result = explained(algorithm, support=2, **options)
    assert counts_of(result) == mined(letters(EIGHT), support=2, **options)
    assert fm.mine(letters(EIGHT), algorithm=algorithm).trace is None


@pytest.mark.parametrize("algorithm", EXACT)
def test_large_data_is_explained_by_totals(algorithm):
    result = fm.mine(random_baskets(0, 500, 40, 6), support=9, algorithm=algorithm, explain=True)
    assert len(result.trace.steps) > 2
    assert not any(step.details for step in result.trace.steps)


def test_a_chunk_that_finds_too_much_to_show_is_explained_by_totals():
    result = explained("son", ["abcdefghijklm", "ab", "ab"], support=3, chunks=3)
    assert steps(result, "chunk")[0].totals["found"] == 2**13 - 1
    assert not any(step.details for step in result.trace.steps)


def sets_on_show(trace):
    """The sets whose counts the steps give; under Toivonen, once for each try."""
    shown = []
    for step in trace.steps:
        details = step.details
        if step.kind in ("level", "verify", "border", "item_order"):
            shown += [*details["counts"], *details.get("border", ())]
        elif step.kind == "basket_sets":
            shown += trace.steps[0].details["items"]
        elif step.kind == "intersect":
            shown += details["tried"]
        elif step.kind == "conditional":
            shown += {item for path, _ in details["base"] for item in path}
    return shown


@pytest.mark.parametrize("algorithm", EXACT)
@given(basket_lists, st.integers(1, 5))
def test_candidates_are_the_sets_that_the_steps_count(algorithm, baskets, support):
    result = explained(algorithm, baskets, support)
    plain = fm.mine(baskets, support=support, algorithm=algorithm)
    assert result.counters["candidates"] == plain.counters["candidates"]
    if result.counters.get("sample_baskets") != len(baskets):
        assert result.counters["candidates"] == len(sets_on_show(result.trace))


@pytest.mark.parametrize("algorithm", ["pcy", "multistage", "multihash"])
def test_one_bucket_saves_nothing(algorithm):
    baskets = fm.read_baskets(random_baskets(0, 2000, 500, 6))
    hashed = fm.mine(baskets, support=5, algorithm=algorithm, buckets=1).counters
    plain = fm.mine(baskets, support=5, algorithm="apriori").counters
    assert (hashed["candidates"], hashed["pruned"]) == (plain["candidates"], plain["pruned"])


@pytest.mark.parametrize("algorithm", ["apriori", "pcy"])
def test_a_runaway_is_foreseen_with_no_other_search(monkeypatch, algorithm):
    monkeypatch.setattr(eclat, "search", None)
    monkeypatch.setattr("fim_magics.search.job.advised", lambda error, *_: error)
    with pytest.raises(fm.LimitError, match="more than 50,000,000"):
        fm.mine([range(100)] * 2, support=2, algorithm=algorithm)


@pytest.mark.parametrize("name", ["groceries.csv", "store_data.csv"])
@pytest.mark.parametrize("support", ["0.5%", "2%", "10%"])
def test_toivonen_really_samples(shared_data, name, support):
    baskets = fm.read_baskets(shared_data / "wild" / name)
    expected, n_quick = mined(baskets, support=support), 0
    for seed in range(20):
        result = fm.mine(baskets, support=support, algorithm="toivonen", seed=seed, explain=True)
        sizes = [step.totals["baskets"] / len(baskets) for step in steps(result, "sample")]
        assert counts_of(result) == expected
        assert sizes[0] <= 0.5
        n_quick += len(sizes) <= 2 and sizes[-1] <= 0.6
    assert n_quick >= 18


@pytest.mark.parametrize("algorithm", ["toivonen", "sample"])
def test_a_count_too_small_to_sample_is_said_to_take_all_the_baskets(algorithm):
    baskets = random_baskets(0, 500, 40, 6)
    result = fm.mine(baskets, support=3, algorithm=algorithm)
    assert str(result).splitlines()[0].endswith(", on all the baskets")
    assert result.exact
    assert counts_of(result) == mined(baskets, support=3)


def test_son_reports_a_cut_that_it_gave_up(monkeypatch):
    monkeypatch.setattr(chunking, "_TOLERATED", 3)
    result = explained("son")
    assert (result.counters["abandoned_cuts"], result.counters["chunks"]) == (1, 1)
    assert "SON, in one chunk" in str(result)
    assert "The interleaved chunks were given up" in str(result)
