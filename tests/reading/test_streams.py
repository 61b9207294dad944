import gzip
import random
import tempfile

import pytest
from helpers.messy import LAYOUTS, SHAPINGS, long_frame, made, saved, with_case_variants
from helpers.mining import counts_of, mined
from helpers.reading import bag, sets, streamed, write
from hypothesis import given, settings
from hypothesis import strategies as st

from fim_magics.api import mine, read_baskets
from fim_magics.data.baskets import Baskets
from fim_magics.errors import MiningError
from fim_magics.options.declarations import Options
from fim_magics.reading import spill
from fim_magics.runtime.run import Run


@pytest.mark.parametrize("layout", LAYOUTS)
@settings(max_examples=3)
@given(st.integers(0, 99), st.integers(2**16, 75_000), st.sampled_from(SHAPINGS), st.integers(1, 3))
def test_streamed_equals_whole(tmp_path_factory, layout, seed, memory, shaping, jobs):
    baskets = with_case_variants(made(seed))
    source = saved(tmp_path_factory.mktemp("data"), baskets, layout)
    whole = read_baskets(source, **shaping)
    assert bag(read_baskets(source, ignore_case=False)) == bag(baskets)
    stream, found = streamed(source, memory=memory, jobs=jobs, **shaping)
    assert bag(found) == bag(whole)
    assert stream.dataset.by_key or sets(found) == sets(whole)
    assert stream.notes == whole.notes
    assert stream.estimate() == whole.estimate()


def test_a_streamed_table_gets_the_same_intervals(tmp_path):
    chance = random.Random(0)
    rows = "".join(f"{chance.randint(18, 90)},{chance.choice('abc')}\n" for _ in range(5000))
    path = write(tmp_path, "age,kind\n" + rows)
    assert sets(streamed(path)[1]) == sets(read_baskets(path))


def test_line_breaks_in_quotes_survive_any_cut(tmp_path):
    path = write(
        tmp_path,
        "order,note,item\n" + "".join(f'{n},"a\n""b"",\n",i{n % 5}\n' for n in range(4000)),
    )
    assert bag(streamed(path, item="item")[1]) == bag([[f"i{n % 5}"] for n in range(4000)])


@pytest.mark.parametrize(
    ("layout", "options", "reads"),
    [("lines", {}, 2), ("lines", {"exclude": "tea"}, 3), ("long", {}, 1)],
)
def test_passes_count_the_reads_of_the_file(tmp_path, layout, options, reads):
    source = saved(tmp_path, made(0, 5000), layout)
    result = mine(source, memory="256KB", algorithm="pcy", max_size=2, support="10%", **options)
    assert "streamed" in result.description
    assert result.passes == reads


@pytest.mark.parametrize("options", [{}, {"algorithm": "eclat", "memory": "2MB"}])
def test_a_file_is_held_whole_if_it_fits_or_the_algorithm_cannot_stream(tmp_path, options):
    path = saved(tmp_path, made(0) * 25, "lines")
    assert isinstance(mine(path, support="30%", **options).source, Baskets)
    assert not isinstance(mine(path, support="30%", memory="2MB").source, Baskets)


def test_a_file_that_swells_after_its_first_rows_is_streamed_after_all(tmp_path):
    path = write(tmp_path, ("x" * 200 + ",y\n") * 500 + "a,b\n" * 50_000)
    assert len(streamed(path, memory="512KB")[1]) == 50_500


@pytest.mark.parametrize("layout", ["lines", "long", "parquet"])
def test_a_file_that_changed_since_the_last_pass_is_noticed(tmp_path, layout):
    stream, _ = streamed(saved(tmp_path, made(0), layout))
    saved(tmp_path, made(1), layout)
    with Run(Options()) as run, pytest.raises(MiningError, match="has changed"):
        next(stream.scan(run))


def test_new_permissions_do_not_make_a_changed_file(tmp_path):
    path = saved(tmp_path, made(0), "lines")
    stream, baskets = streamed(path)
    path.chmod(0o400)
    with Run(Options()) as run:
        assert sum(chunk.n for chunk in stream.scan(run)) == len(baskets)


def test_a_file_that_changes_during_a_pass_is_noticed(tmp_path):
    path = saved(tmp_path, made(0), "lines")
    stream, _ = streamed(path)
    with Run(Options().updated({"memory": "64KB"})) as run:
        chunks = stream.scan(run)
        next(chunks)
        with path.open("a") as file:
            file.write("tea\n")
        with pytest.raises(MiningError, match="has changed"):
            list(chunks)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"memory": "1KB"}, "too small"),
        ({"transpose": True}, "--transpose needs the baskets in memory"),
        ({"customer": "order", "basket": "order"}, "--customer needs the baskets in memory"),
        ({"algorithm": "fpgrowth"}, "algorithm that streams"),
    ],
)
def test_what_cannot_stream_is_refused_by_name(tmp_path, options, message):
    with pytest.raises(MiningError, match=message):
        mine(saved(tmp_path, made(0), "long"), **{"memory": "64KB"} | options)


def test_too_many_labels_or_one_endless_basket_meet_the_memory_limit(tmp_path):
    with pytest.raises(MiningError, match="labels"):
        streamed(write(tmp_path, "".join(f"c a{n} b{n}\n" for n in range(9000))))
    rows = "".join(f"{n % 2},i{n % 5}\n" for n in range(9000))
    with pytest.raises(MiningError, match="One basket has too many rows"):
        streamed(write(tmp_path, "order,item\n" + rows))


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    (tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "scratch"))
    return tmp_path / "scratch"


def test_nothing_is_left_behind(tmp_path, scratch, monkeypatch):
    path = saved(tmp_path, made(0), "shuffled")
    stream, _ = streamed(path)
    assert stream.dataset.by_key
    assert not list(scratch.iterdir())

    def interrupt(*_):
        assert list(scratch.rglob("rows-*"))
        raise KeyboardInterrupt

    monkeypatch.setattr(spill, "joined_by_key", interrupt)
    with pytest.raises(KeyboardInterrupt):
        streamed(path)
    assert not list(scratch.iterdir())


def test_a_truncated_gzip_leaves_nothing_behind(tmp_path, scratch):
    text = long_frame(made(0, 9000)).to_csv(index=False)
    with pytest.raises(MiningError, match="cut short"):
        streamed(write(tmp_path, gzip.compress(text.encode())[:-99]))
    assert not list(scratch.iterdir())


def test_a_full_disk_is_named(tmp_path, scratch):
    resource = pytest.importorskip("resource")
    path = saved(tmp_path, made(0), "shuffled")
    streamed(path)  # compiles, which also writes files
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4096, limits[1]))
    try:
        with pytest.raises(MiningError, match="Cannot write the temporary files"):
            streamed(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not list(scratch.iterdir())


@pytest.mark.parametrize("algorithm", ["auto", "son", "toivonen", "pcy"])
def test_spellings_that_a_stream_meets_late_are_merged(tmp_path, algorithm):
    path = write(tmp_path, "tea,jam\nmilk\n" * 30_000 + "TEA,Jam\n" * 500)
    result = mine(path, memory="512KB", algorithm=algorithm, support=100)
    assert "streamed" in result.description
    assert counts_of(result) == mined([["tea", "jam"]] * 30_500 + [["milk"]] * 30_000, support=100)
