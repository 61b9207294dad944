"""SON on a real cluster: worker processes on loopback."""

import _thread
import copy
import io
import os
import random
import socket
import threading
import time

import dask.bag
import dask.dataframe
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from helpers import messy
from helpers.layouts import LAYOUTS, labelled, write
from helpers.mining import counts_of, mined, random_baskets

import fim_magics as fm

BASKETS = random_baskets(6, 20_000, 80, 7)
NAMED = labelled(BASKETS)
EXTRAS = [{}, {"closed": True}, {"rhs": "i3"}, {"contains": ["i0", "i2"]}, {"exclude": "i1"},
          {"max_basket": 4}, {"taxonomy": {"i1": "x", "i2": "x"}}]  # fmt: skip


@pytest.fixture(scope="module")
def cluster():
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster:
        yield cluster


@pytest.fixture(scope="module")
def client(cluster):
    with Client(cluster, set_as_default=False) as client:
        yield client


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return {layout: write(tmp_path_factory.mktemp(layout), layout, BASKETS) for layout in LAYOUTS}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("draw", range(3))
def test_clustered_equals_in_memory(client, files, layout, draw):
    # Dask's threads use the global random state, which Hypothesis would take for a fault.
    choose = random.Random(f"{layout}{draw}").choice
    memory, support = choose(["2MB", "4MB", None]), choose([300, "2%"])
    extra = EXTRAS[(3 * LAYOUTS.index(layout) + draw) % len(EXTRAS)]
    source, reading = files[layout]
    result = fm.mine(source, cluster=client, memory=memory, support=support, **reading, **extra)
    assert result.algorithm == "son"
    assert counts_of(result) == mined(NAMED, support=support, **extra)


@pytest.mark.parametrize("layout", ["lines", "long"])
def test_the_workers_do_the_reading(client, files, layout, monkeypatch):
    monkeypatch.delattr("fim_magics.reading.stream.Stream.scan")
    source, reading = files[layout]
    options = {"support": "1%", "maximal": True, "confidence": 0.2}
    result = fm.mine(source, cluster=client.scheduler.address, **reading, **options)
    assert (result.passes, result.n_baskets) == (2, len(BASKETS))
    assert result.counters["chunks"] > 1
    assert result.rules.to_pandas().equals(fm.mine(NAMED, **options).rules.to_pandas())


def test_bags_frames_and_loaded_baskets(client):
    expected = mined(NAMED, support=200)
    bag = dask.bag.from_sequence(NAMED, npartitions=5)
    rows = pd.DataFrame({"product": NAMED}).explode("product").rename_axis("order").reset_index()
    frame = dask.dataframe.from_pandas(
        rows.sample(frac=1, random_state=0), npartitions=3, sort=False
    )
    assert mined(bag, support=200, cluster=client) == expected
    assert mined(frame, support="1%", cluster=client, basket="order", item="product") == expected
    assert mined(NAMED, support=200, cluster=client) == expected


def test_the_automatic_support_is_the_same(client, files):
    assert fm.mine(files["lines"][0], cluster=client).min_count == fm.mine(NAMED).min_count


def test_a_tiny_piece_does_not_blow_up(client):
    parts = [NAMED[:10_000], NAMED[10_000:], [[f"rare{item}" for item in range(60)]]]
    bag = dask.bag.from_delayed([dask.delayed(part, traverse=False) for part in parts])
    assert mined(bag, support=200, cluster=client) == mined(NAMED, support=200)


def test_a_worker_may_die(client, tmp_path):
    marker = str(tmp_path / "died")

    def die_once(partition):
        if not os.path.exists(marker):
            open(marker, "w").close()
            os._exit(1)
        return partition

    bag = dask.bag.from_sequence(NAMED, npartitions=6).map_partitions(die_once)
    assert mined(bag, support="1%", cluster=client) == mined(NAMED, support="1%")
    assert os.path.exists(marker)


def test_an_interrupt_cancels_the_tasks(client, tmp_path):
    def slowly(partition):
        (tmp_path / str(time.time())).touch()
        time.sleep(0.3)
        return partition

    def interrupt_once_started():
        while not any(tmp_path.iterdir()):
            time.sleep(0.05)
        _thread.interrupt_main()

    bag = dask.bag.from_sequence(NAMED, npartitions=100).map_partitions(slowly)
    threading.Thread(target=interrupt_once_started, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        fm.mine(bag, support="1%", cluster=client)
    assert mined(NAMED, support=200, cluster=client) == mined(NAMED, support=200)
    assert len(list(tmp_path.iterdir())) < 50


def test_an_unreachable_scheduler_is_named(monkeypatch):
    monkeypatch.setattr("fim_magics.dask_client._CONNECT_SECONDS", 0.3)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(fm.MiningError, match=f"No Dask scheduler answers at '{address}'"):
            fm.mine(NAMED, cluster=address)
    with pytest.raises(fm.MiningError, match="takes a Dask client"):
        fm.mine(NAMED, cluster=3)


def test_numbers_stay_numbers_beside_an_empty_partition(client):
    rows = pd.DataFrame({"order": [1, 1, 2, 2, 3, 3], "product": [7, 8, 7, 8, 9, 7]})
    frame = dask.dataframe.from_pandas(rows, npartitions=3)
    found = mined(
        frame[frame["order"] != 3], support=2, cluster=client, basket="order", item="product"
    )
    assert found == {frozenset(items): 2 for items in ([7], [8], [7, 8])}


def outcome(result):
    """What must not depend on the way of reading. An offered line names that way."""
    notes = [note.partition("%mine")[0] for note in result.notes]
    return result.n_baskets, result.n_items, notes, counts_of(result)


def three_ways(source, client, **options):
    ways = ({}, {"memory": "1MB", "algorithm": "pcy"}, {"cluster": client})
    whole, *others = [fm.mine(source, **options | way) for way in ways]
    assert ["streamed" in result.description for result in (whole, *others)] == [False, True, True]
    assert outcome(others[0]) == outcome(whole)
    assert outcome(others[1]) == outcome(whole)
    return whole


@pytest.mark.parametrize("layout", messy.LAYOUTS)
@pytest.mark.parametrize("draw", range(2))
def test_whole_streamed_and_clustered_reads_are_equal(client, tmp_path, layout, draw):
    number = 2 * messy.LAYOUTS.index(layout) + draw
    baskets = [
        *messy.made(number, 16_000),
        [*messy.ITEMS[:5], "only here"][: 5 + (layout != "onehot")],
    ]
    shaping = messy.SHAPINGS[(number + number // 6) % len(messy.SHAPINGS)]
    source = messy.saved(tmp_path, messy.with_case_variants(baskets), layout)
    three_ways(source, client, support=200, **shaping)


ORDERS = [f"{n // 3},item {n * n % 11},{1 - 2 * (n % 50 == 0)},x" for n in range(60_000)]


@pytest.mark.parametrize(
    ("ending", "encoding", "note"),
    [
        (
            [f'{n},a,1,"two\nlines, {"long " * 9}\n"' for n in range(9000)],
            "utf-8",
            "negative Quantity",
        ),
        ([f"{n},crème brûlée pâtissière,1,x" for n in range(900)], "cp1252", "crème brûlée"),
    ],
    ids=["late cells of two lines", "late encoding"],
)
def test_what_shows_only_late_in_a_file_is_read_alike(client, tmp_path, ending, encoding, note):
    path = tmp_path / "orders.csv"
    path.write_text("\n".join(["Order,Item,Quantity,Status", *ORDERS, *ending]), encoding)
    assert note in " ".join(three_ways(path, client, support=200, basket="Order").notes)


def test_keys_that_start_again_are_asked_about(client, tmp_path):
    path = tmp_path / "orders.csv"
    path.write_text("\n".join(["Order,Item,Quantity,Status", *ORDERS, *ORDERS[:30_000]]))
    with pytest.raises(fm.UnclearError, match="start again"):
        fm.mine(path, support=200, cluster=client)


def test_a_stray_quote_is_still_refused(client, tmp_path):
    path = tmp_path / "orders.csv"
    path.write_text("\n".join(["Order,Item,Quantity,Status", *ORDERS, '1,"a,1,x', *ORDERS]))
    with pytest.raises(fm.MiningError, match="quote on line 60,002"):
        fm.mine(path, support=200, cluster=client)


ROWS = pd.DataFrame({"order": [1, 1, 2, 2, 3, 3], "product": list("ababca")})


def test_a_frame_works_with_any_way_to_name_its_cluster(cluster, client):
    expected = mined(ROWS, support=2)
    frame = dask.dataframe.from_pandas(ROWS, npartitions=2)
    for source in (frame, client.persist(frame)):
        for named in (client, cluster, cluster.scheduler_address):
            assert mined(source, support=2, cluster=named) == expected


def test_groupby_may_leave_a_partition_empty(client):
    frame = dask.dataframe.from_pandas(ROWS.astype({"product": object}), npartitions=6)
    with dask.config.set({"dataframe.convert-string": False}):
        lists = frame.groupby("order")["product"].apply(list, meta=("product", object))
        for source in (lists, lists.reset_index(), lists.to_frame()):
            assert mined(source, support=2, cluster=client) == mined(ROWS, support=2)


def test_a_copy_reaches_the_cluster_by_its_address(client, files):
    result = fm.mine(files["lines"][0], cluster=client, support=400)
    assert counts_of(copy.deepcopy(result).at(support=200)) == mined(NAMED, support=200)


def test_a_frame_whose_orders_may_span_partitions_is_refused(client):
    export = "order,status,item\n1,paid,a\n1,,b\n2,paid,a\n2,,b\n3,void,c\n3,,a\n"
    frame = dask.dataframe.from_pandas(pd.read_csv(io.StringIO(export)), npartitions=1)
    with pytest.raises(fm.MiningError, match="only on each basket's first row"):
        fm.mine(frame, cluster=client, where="status = paid")
