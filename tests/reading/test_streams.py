import gzip
import json
import pickle
import random
import resource
import tempfile

import dask.bag
import dask.dataframe
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from helpers.reading import bag, padded, scanned, sets, streamed, write
from hypothesis import given, settings
from hypothesis import strategies as st

from fim_magics.api import read_baskets, shape
from fim_magics.data.baskets import Baskets
from fim_magics.errors import MiningError
from fim_magics.options.declarations import Options
from fim_magics.reading import open_source
from fim_magics.reading import spill as partitions
from fim_magics.runtime.run import Run

ITEMS = ["tea", "Tea", "a, b", 'x"y', "é", *(f"i{n}" for n in range(9))]
SHAPINGS = [
    {},
    {"max_basket": 3},
    {"exclude": "i*", "max_basket": 2},
    {"ignore_case": True, "absent": "é"},
    {"names": {"i1": "one", "i2": "one"}},
    {"taxonomy": {"tea": "drink", "é": "drink", "drink": "all"}},
]


def made(seed, n=1200):
    chance = random.Random(seed)
    return [chance.sample(ITEMS, chance.randint(1, 5)) for _ in range(n)]


def long_frame(baskets, seed=None):
    frame = pd.Series(baskets, name="item").rename_axis("order").explode().reset_index()
    return frame if seed is None else frame.sample(frac=1, random_state=seed)


def saved(folder, baskets, layout):
    """The baskets in some layout, as a source."""
    path = folder / "data.csv"
    if layout in ("lines", "gzip", "utf-16"):
        text = pd.DataFrame(padded(baskets)).to_csv(header=False, index=False)
        data = text.encode("utf-16" if layout == "utf-16" else "utf-8")
        path.write_bytes(gzip.compress(data) if layout == "gzip" else data)
    elif layout in ("long", "shuffled"):
        long_frame(baskets, 1 if layout == "shuffled" else None).to_csv(path, index=False)
    elif layout == "onehot":
        pd.DataFrame([{item: int(item in b) for item in ITEMS} for b in baskets]).to_csv(path)
    elif layout == "list":
        pd.DataFrame({"items": baskets}).to_csv(path)
    elif layout == "jsonl":
        return write(folder, "".join(json.dumps(b) + "\n" for b in baskets), "data.jsonl")
    elif layout == "parquet":
        long_frame(baskets, 2).to_parquet(path, index=False, row_group_size=1000)
    else:
        rows = long_frame(baskets)
        for start in range(0, len(rows), 3000):
            rows[start : start + 3000].to_csv(folder / f"part{start}.csv", index=False)
        return str(folder / "part*.csv")
    return path


LAYOUTS = [
    "lines",
    "gzip",
    "utf-16",
    "long",
    "shuffled",
    "onehot",
    "list",
    "jsonl",
    "parquet",
    "glob",
]


@pytest.mark.parametrize("layout", LAYOUTS)
@settings(max_examples=3)
@given(st.integers(0, 99), st.integers(2**16, 75_000), st.sampled_from(SHAPINGS), st.integers(1, 3))
def test_streamed_equals_whole(tmp_path_factory, layout, seed, memory, shaping, jobs):
    baskets = made(seed)
    source = saved(tmp_path_factory.mktemp("data"), baskets, layout)
    whole = read_baskets(source, **shaping)
    assert shaping or bag(whole) == bag(baskets)
    stream, found = streamed(source, memory=memory, jobs=jobs, **shaping)
    assert bag(found) == bag(whole)
    assert stream.by_key or sets(found) == sets(whole)
    assert sorted(stream.notes) == sorted(whole.notes)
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
def test_reads_are_counted_and_scans_agree(tmp_path, layout, options, reads):
    stream, first = streamed(saved(tmp_path, made(0), layout), **options)
    with Run(Options().updated({"memory": "1MB"})) as run:
        assert scanned(stream, run) == first
    assert stream.reads == reads


@pytest.mark.parametrize("options", [{}, {"algorithm": "eclat", "memory": "70KB"}])
def test_a_file_is_held_whole_if_it_fits_or_the_algorithm_cannot_stream(tmp_path, options):
    checked = Options().updated(options)
    with Run(checked) as run:
        assert isinstance(open_source(saved(tmp_path, made(0), "lines"), checked, run), Baskets)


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
        streamed(saved(tmp_path, made(0), "long"), **options)


def test_too_many_labels_or_one_endless_basket_meet_the_memory_limit(tmp_path):
    with pytest.raises(MiningError, match="labels"):
        streamed(write(tmp_path, "".join(f"a{n} b{n} c\n" for n in range(9000))))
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
    assert stream.by_key
    assert not list(scratch.iterdir())

    def interrupt(*_):
        assert list(scratch.rglob("rows-*"))
        raise KeyboardInterrupt

    monkeypatch.setattr(partitions, "gathered", interrupt)
    with pytest.raises(KeyboardInterrupt):
        streamed(path)
    assert not list(scratch.iterdir())


def test_a_truncated_gzip_leaves_nothing_behind(tmp_path, scratch):
    text = long_frame(made(0, 9000)).to_csv(index=False)
    with pytest.raises(MiningError, match="cut short"):
        streamed(write(tmp_path, gzip.compress(text.encode())[:-99]))
    assert not list(scratch.iterdir())


def test_a_full_disk_is_named(tmp_path, scratch):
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


def elsewhere(work, pieces):
    return [pickle.loads(pickle.dumps(work(pickle.loads(pickle.dumps(piece))))) for piece in pieces]


@pytest.mark.parametrize("layout", LAYOUTS)
@settings(max_examples=3)
@given(st.integers(1, 9), st.sampled_from(SHAPINGS))
def test_pieces_read_elsewhere_equal_the_whole(tmp_path_factory, layout, n, shaping):
    source = saved(tmp_path_factory.mktemp("data"), made(n), layout)
    options = Options().updated({"cluster": "any", **shaping})
    with Run(options) as run:
        stream = shape(open_source(source, options, run), options, run)
    assert stream.reads == 0
    pieces = stream.pieces(n, elsewhere)
    assert len(pieces) > n // 2 or layout in ("gzip", "utf-16", "parquet")
    if stream.by_key:
        tables, surveys = zip(*elsewhere(lambda piece: piece.rows(), pieces), strict=True)
        rows = pa.concat_tables(tables)
        odd = pc.ends_with(rows["key"], "1")
        halves = [pieces[0].finish.of_rows(rows.filter(half)) for half in (odd, pc.invert(odd))]
        parts, dropped = zip(*halves, strict=True)
    else:
        parts, surveys, dropped = zip(*elsewhere(lambda piece: piece.read(), pieces), strict=True)
    whole = read_baskets(source, **shaping)
    assert bag([basket for part in parts for basket in part.to_lists()]) == bag(whole)
    stream.record(surveys, dropped, whole.estimate())
    assert set(stream.labels.texts) >= set(whole.labels.texts)
    assert layout == "glob" or sorted(stream.notes) == sorted(whole.notes)


@pytest.mark.parametrize("kind", ["bag", "long", "lists"])
@pytest.mark.parametrize("shaping", SHAPINGS[::3])
def test_each_dask_partition_is_a_piece(kind, shaping):
    baskets = made(0, 60)
    if kind == "bag":
        source = dask.bag.from_sequence([[]] * 20 + baskets, partition_size=20).filter(len)
    else:
        frame = long_frame(baskets, 1) if kind == "long" else pd.DataFrame({"items": baskets})
        parts = [frame[:0], frame[:40], frame[:0], frame[40:]]
        source = dask.dataframe.from_delayed(list(map(dask.delayed, parts)))

    def spread(work, pieces):
        bare = elsewhere(lambda piece: piece, [p.holding([None]) for p in pieces])
        values = dask.compute(*(piece.inputs for piece in pieces))
        return [work(piece.holding(held)) for piece, held in zip(bare, values, strict=True)]

    options = Options().updated({"cluster": "any", **shaping})
    with dask.config.set(scheduler="sync"), Run(options) as run:
        stream = shape(open_source(source, options, run), options, run)
        assert stream.estimate() == (0, 0)
        pieces = stream.pieces(2, spread)
        assert len(pieces) == source.npartitions
        if stream.by_key:
            rows = pa.concat_tables(rows for rows, _ in spread(lambda p: p.rows(), pieces))
            found = pieces[0].finish.of_rows(rows)[0].to_lists()
        else:
            found = [b for part, *_ in spread(lambda p: p.read(), pieces) for b in part.to_lists()]
        assert bag(found) == bag(scanned(stream, run)) == bag(read_baskets(baskets, **shaping))
