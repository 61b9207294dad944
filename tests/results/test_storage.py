import datetime
import pickle
import random
from copy import deepcopy
from itertools import product
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest
from helpers import definitions as brute
from helpers.definitions import listed
from helpers.mining import EIGHT_BASKETS as BASKETS
from helpers.shops import receipts

import fim_magics as fm
from fim_magics.results import storage


@pytest.fixture
def path(tmp_path):
    return tmp_path / "result.parquet"


def reloaded(result, path):
    result.save(path)
    return fm.load(path)


def contents(result):
    facts = ("n_baskets", "n_items", "min_count", "confidence", "exact", "notes", "description")
    tables = (result.itemsets, result.rules, result.rules.non_redundant())
    return [getattr(result, fact) for fact in facts], [t.page(0, len(t)) for t in tables]


def test_nothing_is_lost_whatever_the_options(path):
    rng = random.Random(0)
    for trial in range(60):
        baskets, options = brute.random_baskets(rng), brute.random_options(rng)
        options["confidence"] = options["confidence"] if trial % 3 else None
        result = (
            fm.mine(baskets, support=1).at(**options) if trial % 2 else fm.mine(baskets, **options)
        )
        loaded = reloaded(result, path)
        assert contents(loaded) == contents(result), options
        assert contents(reloaded(loaded, path)) == contents(result), options
        assert loaded.recommend(["a", "b"]).equals(result.recommend(["a", "b"]))
        assert (loaded.algorithm, loaded.counters) == (result.algorithm, result.counters)


def test_a_loaded_result_equals_a_fresh_mine_or_refuses(path):
    rng, n_answers = random.Random(1), 0
    for _ in range(40):
        baskets, options = brute.random_baskets(rng), brute.random_options(rng, chance=0.05)
        loaded = reloaded(fm.mine(baskets, **options), path)
        for name, value in brute.random_options(rng, chance=0.3).items():
            try:
                fresh = contents(fm.mine(baskets, **options | {name: value}))
            except fm.MiningError:
                continue
            try:
                outcome = contents(loaded.at(**{name: value}))
            except fm.MiningError as error:
                outcome = fresh if "needs the baskets" in str(error) else error
            else:
                n_answers += 1
            assert outcome == fresh, (options, name, value)
    assert n_answers > 100


def test_a_loaded_result_excludes_and_takes_back(path):
    loaded = reloaded(fm.mine(BASKETS, support=2), path)
    without = loaded.at(exclude="a")
    assert contents(without) == contents(fm.mine(BASKETS, support=2, exclude="a"))
    assert contents(without.at(exclude=None)) == contents(loaded)


@pytest.mark.parametrize(
    ("use", "name"),
    [
        (lambda r: r.at(support=1), "--support"),
        (lambda r: r.at(algorithm="pcy"), "--algorithm"),
        (lambda r: r.at(check=True), "--check"),
        (lambda r: r.rules.baskets(0), r"baskets\(\)"),
    ],
)
def test_a_loaded_result_names_what_needs_the_data(use, name, path):
    with pytest.raises(fm.MiningError, match=f"{name} needs the baskets"):
        use(reloaded(fm.mine(BASKETS, support=2), path))


def test_itemsets_under_a_raised_support_are_not_saved(path):
    fm.mine(BASKETS, support=1).at(support=3).save(path)
    rows = pq.read_table(path).to_pandas()
    assert rows[rows["kind"] != "item"]["count"].min() == 3


@pytest.mark.parametrize(
    "labels",
    [
        ["007", "NA"],
        [7, 2**70],
        [1, "1"],
        [1, 2.5],
        [("a", 1), ("b", 2)],
        [datetime.date(2020, 1, 1), datetime.date(2021, 1, 1)],
        [datetime.date(2020, 1, 1), "tea", ("sold", datetime.datetime(2021, 1, 1, 9, 30))],
    ],
)
def test_labels_keep_their_types(labels, path):
    result = fm.mine([labels] * 2, support=2)
    assert repr(reloaded(result, path).itemsets.page(0, 3)) == repr(result.itemsets.page(0, 3))


def test_a_label_that_only_pickle_could_hold_is_refused(path):
    with pytest.raises(fm.MiningError, match="cannot be saved"):
        fm.mine([[object(), "a"]], support=1).save(path)
    assert not list(path.parent.iterdir())


def test_customers_and_ancestors_are_saved(path):
    rows = [(i, item, i // 3) for i, basket in enumerate(BASKETS) for item in basket]
    frame = pd.DataFrame(rows, columns=["order", "product", "buyer"])
    reading = {"basket": "order", "item": "product", "customer": "buyer"}
    result = fm.mine(frame, support=2, taxonomy={"d": "V", "e": "V"}, **reading)
    loaded = reloaded(result, path)
    assert contents(loaded) == contents(result)
    assert "customers" in loaded.rules.measures
    assert loaded.recommend("e").equals(result.recommend("e"))
    assert loaded.rules.evaluate(frame).equals(result.rules.evaluate(frame))


def test_a_version_1_file_still_loads():
    loaded = fm.load(Path(__file__).with_name("version_1.parquet"))
    options = {"support": 2, "confidence": "3/5", "closed": True}
    assert listed(loaded.itemsets) == brute.listed_itemsets(brute.itemsets(BASKETS, **options))
    assert listed(loaded.rules) == brute.listed_rules(brute.rules(BASKETS, **options))


def test_a_newer_file_says_so(path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(storage, "VERSION", 99)
        fm.mine(BASKETS).save(path)
    with pytest.raises(fm.MiningError, match=r"format version 99.*Upgrade"):
        fm.load(path)


def test_other_files_are_refused(path):
    with pytest.raises(fm.MiningError, match="No such file"):
        fm.load(path)
    pd.DataFrame({"a": [1]}).to_parquet(path)
    with pytest.raises(fm.MiningError, match="not a saved result"):
        fm.load(path)


def test_damage_anywhere_is_noticed_or_harmless(path):
    result = fm.mine(BASKETS, support=2)
    result.save(path)
    whole, expected, n_refused = path.read_bytes(), contents(result), 0
    flipped = [whole[:i] + bytes([whole[i] ^ 2]) + whole[i + 1 :] for i in range(0, len(whole), 11)]
    for damaged in [b"", whole[:-9], whole[9:], *flipped]:
        path.write_bytes(damaged)
        try:
            loaded = fm.load(path)
        except fm.MiningError:
            n_refused += 1
        else:
            assert contents(loaded) == expected
    assert n_refused > 50


def test_a_version_1_file_gets_back_its_items_and_its_recipe(path):
    shop = [["milk", "jam"]] * 2 + [["cheese", "jam", "bag"]] * 2 + [["tea"]]
    shop.append(["tea", "milk", "jam", "cheese", "soap"])
    parents = {"milk": "dairy", "cheese": "dairy"}
    fresh = fm.mine(
        shop, support=2, names={"milk": "Milk 1l"}, taxonomy=parents, absent="tea", exclude="bag",
        max_basket=3,
    )  # fmt: skip
    old = fm.load(Path(__file__).with_name("version_1_shaped.parquet"))
    for loaded in (old, reloaded(old, path)):
        assert contents(loaded)[1] == contents(fresh)[1]
        assert loaded.recommend([["milk"], ["tea"]]).equals(fresh.recommend([["milk"], ["tea"]]))
        assert loaded.rules.evaluate(shop, taxonomy=parents).equals(fresh.rules.evaluate(shop))
        with pytest.raises(fm.MiningError, match="Give evaluate"):
            loaded.rules.evaluate(shop)


def mined_as_the_saved_files():
    lines = receipts()[:2000].assign(code=lambda lines: lines["product"].map(str.upper) + "-1")
    return lines, fm.mine(
        lines, basket="order", item="code", names="product", customer="buyer",
        value=["quantity", "price"], where="shop = north", exclude="item 0", max_basket=12,
        taxonomy={"gin": "drinks", "tonic": "drinks"}, absent="item 1", support=8, closed=True,
    )  # fmt: skip


def test_a_version_2_file_opens_whole():
    lines, fresh = mined_as_the_saved_files()
    loaded = fm.load(Path(__file__).with_name("version_2.parquet"))
    assert {"customers", "extra_revenue"} <= set(loaded.rules.measures)
    ours, theirs = (r.rules.to_pandas().drop(columns="extra_revenue") for r in (loaded, fresh))
    pd.testing.assert_frame_equal(ours, theirs)
    assert loaded.rules.column("extra_revenue").sum() == pytest.approx(1220.2053225017753)
    assert contents(loaded)[1][0] == contents(fresh)[1][0]
    assert loaded.rules.evaluate(lines[500:]).equals(fresh.rules.evaluate(lines[500:]))


def test_a_version_3_file_opens_whole():
    lines, fresh = mined_as_the_saved_files()
    loaded = fm.load(Path(__file__).with_name("version_3.parquet"))
    ours, theirs = (r.rules.to_pandas(measures=["adjusted_lift"]) for r in (loaded, fresh))
    pd.testing.assert_frame_equal(ours, theirs)
    assert {"customers", "extra_revenue"} <= set(ours)
    assert (loaded.reading, loaded.notes) == (fresh.reading, fresh.notes)
    assert loaded.rules.evaluate(lines[500:]).equals(fresh.rules.evaluate(lines[500:]))


def test_a_version_3_file_keeps_its_rule_list():
    rule_list = fm.load(Path(__file__).with_name("version_3_outcome.parquet")).rule_list
    assert rule_list.to_pandas()["conditions"].tolist() == [("age≥62", "smokes=yes"), ()]
    new = pd.DataFrame({"age": [70, 30], "smokes": ["yes", "yes"]})
    assert rule_list.predict(new)["share"].tolist() == [1, 0]


def test_a_version_2_file_keeps_its_own_numbers_for_chance(path):
    """The sums are those that 0.2.0 gave. The file is filtered on `adjusted_lift`."""
    old = fm.load(Path(__file__).with_name("version_2_filtered.parquet"))
    for loaded in (old, reloaded(old, path)):
        sums = [loaded.rules.column(name).sum() for name in ("count", "adjusted_lift", "evidence")]
        assert sums == pytest.approx([4964, 212.46864304048506, 3702.7017840613116])
        firsts = [row["antecedents"] for row in loaded.highlights.page(0, 10)]
        assert firsts == [("salt",), ("tonic",), ("flour",)]
        assert sum("Mine the data again" in note for note in loaded.notes) == 1


def test_a_version_1_file_gets_back_its_intervals():
    people = pd.DataFrame({"age": [17, 20, 30, 40, 65, 90], "sex": list("mmffff")})
    loaded = fm.load(Path(__file__).with_name("version_1_table.parquet"))
    fresh = fm.mine(people, support=2)
    assert loaded.rules.evaluate(people[1:]).equals(fresh.rules.evaluate(people[1:]))


@pytest.mark.parametrize("write", [fm.Result.save, lambda result, to: result.rules.to_csv(to)])
def test_nothing_overwrites_a_file_that_was_mined(write, tmp_path):
    orders, parents, link = (tmp_path / name for name in ("orders.csv", "parents.csv", "link"))
    orders.write_text("a,b\na,b\nc\n")
    parents.write_text("item,parent\na,x\nc,x\n")
    link.hardlink_to(orders)
    with orders.open("rb") as file:
        sources = [str(tmp_path / "ord*"), fm.read_baskets(orders), file]
        for source, target in product(sources[:2], (orders, parents, link)):
            with pytest.raises(fm.MiningError, match="mined from it"):
                write(fm.mine(source, taxonomy=parents).at(support=1), target)
        with pytest.raises(fm.MiningError, match="mined from it"):
            write(fm.mine(sources[2]), orders)
    assert orders.read_text(encoding="utf-8") == "a,b\na,b\nc\n"


@pytest.mark.parametrize("duplicate", [deepcopy, lambda value: pickle.loads(pickle.dumps(value))])
@pytest.mark.parametrize("memory", [None, "512KB"])
def test_a_result_can_be_copied_and_mined_again(duplicate, memory, tmp_path):
    rows = "".join(f"{n // 3},i{n * n % 7}\n" for n in range(30_000))
    (tmp_path / "orders.csv").write_text("order,item\n" + rows)
    result = fm.mine(tmp_path / "orders.csv", support="20%", memory=memory, absent="i0")
    assert ("streamed" in result.description) == bool(memory)
    assert listed(duplicate(result.rules)) == listed(result.rules) != []
    assert contents(duplicate(result).at(support="5%")) == contents(result.at(support="5%"))
