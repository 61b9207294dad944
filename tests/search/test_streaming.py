"""A file that is mined pass by pass gives what it gives in memory."""

import errno
import tempfile

import pytest
from helpers.layouts import LAYOUTS, labelled, write
from helpers.mining import counts_of, mined, random_baskets
from hypothesis import given, settings
from hypothesis import strategies as st

import fim_magics as fm
from fim_magics.algorithms import chunking
from fim_magics.data.sets import Sets
from fim_magics.reading import stream

STREAMING = ["auto", "apriori", "pcy", "multistage", "multihash", "son", "toivonen"]
BASKETS = random_baskets(5, 40_000, 80, 7)
EXTRAS = [{}, {"closed": True}, {"maximal": True}, {"rhs": "i3"}, {"contains": ["i0", "i2"]},
          {"max_size": 2}, {"exclude": "i1"}, {"top": 40},
          {"taxonomy": {"i1": "x", "i2": "x"}}]  # fmt: skip


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return {layout: write(tmp_path_factory.mktemp(layout), layout, BASKETS) for layout in LAYOUTS}


@pytest.fixture(scope="module")
def loaded():
    return fm.read_baskets(labelled(BASKETS))


@pytest.fixture
def reads(monkeypatch):
    """An entry for each time that a file is read through."""
    calls, read_parallel = [], stream.read_parallel
    monkeypatch.setattr(stream, "read_parallel", lambda *a: calls.append(a) or read_parallel(*a))
    return calls


def streamed(file, memory="2MB", **options):
    result = fm.mine(file[0], memory=memory, **file[1], **options)
    assert "streamed" in result.description
    return result


@pytest.mark.parametrize("algorithm", STREAMING)
@settings(max_examples=10)
@given(
    st.sampled_from(LAYOUTS),
    st.integers(1_500_000, 2_500_000),
    st.sampled_from([600, "1%", "3%"]),
    st.sampled_from(EXTRAS),
)
def test_streamed_equals_in_memory(files, loaded, algorithm, layout, memory, support, extra):
    result = streamed(files[layout], memory, algorithm=algorithm, support=support, **extra)
    assert counts_of(result) == mined(loaded, support=support, **extra)


def test_the_automatic_support_is_the_same(files, loaded):
    assert streamed(files["lines"]).min_count == fm.mine(loaded).min_count


@pytest.mark.parametrize(
    ("algorithm", "passes"),
    [("son", 2), ("toivonen", 2), ("sample", 2), ("pcy", 2), ("apriori", 2), ("multistage", 3)],
)
@pytest.mark.parametrize("support", [2000, "5%"])
def test_passes_are_the_reads_of_the_file(files, reads, algorithm, passes, support):
    result = streamed(files["lines"], algorithm=algorithm, support=support, max_size=2)
    assert result.passes == len(reads) == passes


def test_rules_whose_sides_need_another_pass(files, loaded):
    options = {"support": "1%", "confidence": 0.2, "maximal": True}
    rules = streamed(files["gzip"], **options).rules.to_pandas()
    assert len(rules) > 10
    assert rules.equals(fm.mine(loaded, **options).rules.to_pandas())


@pytest.fixture
def sorted_file(tmp_path):
    """One shop's baskets come together, and look frequent in their chunk alone."""
    baskets = [*BASKETS[:20_000], *[list(range(100, 130))] * 100, *BASKETS[20_000:]]
    return write(tmp_path, "lines", baskets), labelled(baskets)


def test_son_deals_out_a_sorted_file(sorted_file):
    file, baskets = sorted_file
    result = streamed(file, algorithm="son", support="1%", explain=True)
    assert counts_of(result) == mined(baskets, support="1%")
    assert {step.totals["cut"] for step in result.trace.steps if step.kind == "chunk"} == {
        "interleaved"
    }


def test_a_full_disk_is_named(sorted_file, monkeypatch):
    def full():
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(tempfile, "TemporaryFile", full)
    with pytest.raises(fm.MiningError, match="No space left on device"):
        streamed(sorted_file[0], algorithm="son", support="1%")


def test_toivonen_samples_the_whole_file(tmp_path):
    file = write(tmp_path, "lines", [[1, 2, 3]] * 60_000 + [[4, 5, 6]] * 20_000)
    result = streamed(file, algorithm="toivonen", support="20%")
    assert (len(result.itemsets), result.counters["tries"]) == (14, 1)
    assert result.counters["sample_baskets"] < 16_000


@given(st.lists(st.integers(1, 30), min_size=1, max_size=12), st.integers(100, 900))
def test_son_never_ends_on_a_tiny_chunk(sizes, room):
    parts = [Sets.of_lists([[0]] * size) for size in sizes]
    chunks = list(chunking._joined_up_to(parts, room))
    assert sum(chunk.n for chunk in chunks) == sum(sizes)
    assert len(chunks) == 1 or chunks[-1].nbytes + 8 * len(parts) >= room // 2


def test_a_read_for_the_labels_counts_too(files, reads):
    result = streamed(files["lines"], algorithm="son", support="5%", exclude="i1")
    assert result.passes == len(reads) == 3
    assert result.at(support="4%").passes == 2


@pytest.mark.parametrize("options", [{}, {"support": 9}, {"support": 9, "algorithm": "toivonen"}])
def test_a_stream_with_no_basket_left_is_refused(tmp_path, options):
    with pytest.raises(fm.MiningError, match="No basket is left"):
        streamed(write(tmp_path, "lines", [[1, 2, 3]] * 80_000), max_basket=2, **options)


def test_a_stream_is_never_loaded_past_the_memory(tmp_path):
    result = streamed(write(tmp_path, "lines", [[1, 2, 3]] * 200_000), support="50%")
    with pytest.raises(fm.MiningError, match="Holding all the baskets"):
        result.at(algorithm="eclat")
