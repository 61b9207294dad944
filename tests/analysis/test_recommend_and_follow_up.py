import random

import numpy as np
import pandas as pd
import pytest
from helpers import definitions as brute
from helpers import oracle
from helpers.definitions import listed
from helpers.mining import EIGHT_BASKETS as BASKETS
from helpers.mining import mine_orders, orders

import fim_magics as fm
from fim_magics.api import mine, read_baskets
from fim_magics.errors import MiningError


def recommended(baskets, rules, basket, k, by):
    counts = brute.Counter(oracle.frequent(baskets, 1))
    singles = {
        (left, frozenset([item])): brute.measured(counts, len(baskets), left, frozenset([item]))
        for left, right in rules
        for item in right - set(basket)
        if left <= set(basket)
    }
    ranked = sorted(singles.items(), key=lambda rule: (-rule[1][by], brute.natural_order(rule)))
    offers = {}
    for (left, right), values in ranked:
        offers.setdefault(right, (*right, left, right, float(values["confidence"])))
    return list(offers.values())[:k]


def offers_in(frame):
    columns = frame[["item", "antecedents", "consequents", "confidence"]]
    return list(columns.itertuples(index=False, name=None))


def test_recommendations_match_their_definition():
    rng, n_offers = random.Random(0), 0
    for _ in range(60):
        baskets, options = brute.random_baskets(rng), brute.random_options(rng, chance=0.07)
        result, rules = fm.mine(baskets, **options), brute.rules(baskets, **options)
        asked = [rng.sample(brute.ITEMS[:-1], rng.randint(0, 4)) for _ in range(4)]
        k, by = rng.choice([1, 2, 3, 99]), rng.choice(["confidence", "lift"])
        many = result.recommend(asked, k, by=by)
        for position, basket in enumerate(asked):
            expected = recommended(brute.without_excluded(baskets, options), rules, basket, k, by)
            assert offers_in(result.recommend(basket, k, by=by)) == expected
            assert offers_in(many[many["basket"] == position]) == expected
            n_offers += len(expected)
    assert n_offers > 150


def test_many_baskets_keep_their_names_and_may_hold_new_items():
    result = fm.mine(BASKETS, support=2)
    asked = {"ann": ["e", "new"], "bob": {"d"}}
    for baskets in (asked, pd.Series(asked), fm.read_baskets(asked)):
        frame = result.recommend(baskets, k=1)
        assert list(zip(frame["basket"], frame["item"], strict=True)) == [
            ("ann", "a"),
            ("bob", "c"),
        ]
    repeated = pd.Series([["e"], ["d"]], index=["ann", "ann"])
    assert list(result.recommend(repeated, k=1)["item"]) == ["a", "c"]


@pytest.mark.parametrize("basket", ["e", ["e", "e"], {"e"}, np.array(["e"]), pd.Series(["e"])])
def test_one_basket_in_any_form(basket):
    assert list(fm.mine(BASKETS, support=2).recommend(basket)["item"]) == ["a"]


@pytest.mark.parametrize(
    ("items", "message"),
    [
        (["A"], "Did you mean 'a'"),
        ([["A"], ["B"]], "Did you mean 'a'"),
        (["a", ["b"]], "list of items or a list of baskets"),
        ("absent.csv", "no file"),
    ],
)
def test_recommend_refuses_what_it_cannot_read(items, message):
    with pytest.raises(fm.MiningError, match=message):
        fm.mine(BASKETS, support=2).recommend(items)


def test_a_basket_holds_the_ancestors_of_its_items():
    baskets = [["rye", "jam"], ["wheat", "jam"], ["tea"]]
    result = fm.mine(baskets, support=2, taxonomy={"rye": "bread", "wheat": "bread"})
    assert offers_in(result.recommend("rye")) == [("jam", {"bread"}, {"jam"}, 1.0)]


def test_a_basket_holds_the_absences_and_is_never_offered_one():
    result = fm.mine([["x", "y"]] * 2 + [["x", "z"]] * 2, support=2, absent="y", confidence=0.9)
    assert list(result.recommend("x")["item"]) == ["z"]
    assert list(result.recommend(["z", "y"])["item"]) == ["x"]


def test_customers_match_their_definition():
    rng = random.Random(1)
    for trial in range(20):
        baskets = [b for b in brute.random_baskets(rng) if b] * (1 if trial else 300)
        buyers = [f"c{rng.randrange(2 + len(baskets) // 3)}" for _ in baskets]
        result = mine_orders(orders(baskets, buyers), support=2, closed=trial % 2, confidence=0.6)
        behind = {}
        for basket, buyer in set(zip(map(frozenset, baskets), buyers, strict=True)):
            for itemset in oracle.subsets(basket):
                behind.setdefault(itemset, set()).add(buyer)
        rules, itemsets = result.rules.to_pandas(), result.itemsets.to_pandas()
        wholes = map(frozenset.union, rules["antecedents"], rules["consequents"])
        assert list(rules["customers"]) == [len(behind[whole]) for whole in wholes]
        assert list(itemsets["customers"]) == [len(behind[s]) for s in itemsets["itemsets"]]
        assert len(result.at(min="customers=3").rules) == (rules["customers"] >= 3).sum()


def test_the_baskets_behind_a_rule():
    keyed = mine_orders(orders(BASKETS, "pppqqqrr"), support=2).rules.sort("count")
    assert keyed.baskets(0) == ["o0", "o1", "o2", "o6"]
    rules = fm.mine(BASKETS, support=2).rules
    for position, ((left, right), _) in enumerate(listed(rules)):
        holders = [i for i, basket in enumerate(BASKETS) if left | right <= set(basket)]
        assert rules.baskets(position) == rules.baskets(position - len(rules)) == holders


def test_the_graph_leads_from_items_through_rules_to_items():
    rules = fm.mine(BASKETS, support=1, confidence=0.5).rules
    graph = rules.to_networkx(measures="phi")
    assert graph.number_of_nodes() == len(rules) + 5
    for position, ((left, right), count) in enumerate(listed(rules)):
        node = ("rule", position)
        assert (set(graph.predecessors(node)), set(graph.successors(node))) == (left, right)
        assert graph.nodes[node]["count"] == count
        assert "phi" in graph.nodes[node]


def test_named_items_answer_to_their_ids_too(tmp_path):
    names = {"a": "apple", "e": "egg"}
    fm.mine(BASKETS, support=2, names=names).save(tmp_path / "r.parquet")
    loaded = fm.load(tmp_path / "r.parquet")
    assert list(loaded.recommend([["e"], ["egg"]])["item"]) == ["apple", "apple"]
    renamed = loaded.rules.evaluate(BASKETS, names={"a": "Äpfel", "e": "Eier"})
    assert renamed["new count"].equals(renamed["count"])


def test_a_streamed_file_gives_the_same_rules(tmp_path):
    rng = random.Random(3)
    baskets = [rng.sample(range(12), rng.randint(2, 8)) for _ in range(400)] * 500
    (tmp_path / "b.dat").write_text("".join(" ".join(map(str, b)) + "\n" for b in baskets))
    options = {"support": "8%", "maximal": True, "confidence": 0.4, "non_redundant": True}
    streamed = fm.mine(tmp_path / "b.dat", memory="16MB", **options)
    held = fm.mine(tmp_path / "b.dat", **options)
    assert not isinstance(streamed.source, fm.Baskets)
    assert listed(streamed.rules) == listed(held.rules) != []
    assert streamed.rules.baskets(0) == held.rules.baskets(0)


@pytest.mark.parametrize("loaded", [False, True])
def test_an_asked_basket_is_shaped_like_the_mined_ones(loaded, tmp_path):
    shop = [["Milk", "jam"]] * 2 + [["cheese", "jam", "bag"]] * 2 + [["tea"]] * 2
    parents = {"milk": "dairy", "cheese": "dairy", "yogurt": "dairy", "dairy": "fresh"}
    result = fm.mine(
        shop, support=2, ignore_case=True, taxonomy=parents, level=1, exclude="bag", absent="tea"
    )
    if loaded:
        result.save(tmp_path / "r.parquet")
        result = fm.load(tmp_path / "r.parquet")
    for basket in (["MILK"], ["yogurt", "bag"], ["dairy"]):
        assert list(result.recommend(basket)["item"]) == ["jam"]
    many = result.recommend([["milk", "JAM"], ["new"], ["Tea", "new"]])
    assert list(zip(many["basket"], many["item"], strict=True)) == [(1, "dairy"), (1, "jam")]
    with pytest.raises(fm.MiningError, match="'soap', which is not an item"):
        result.recommend(["milk", "soap"])


def test_a_number_is_offered_by_its_interval():
    people = pd.DataFrame({"age": [17, 20, 30, 40, 65, 90], "sex": list("mmffff")})
    assert list(fm.mine(people, support=2).recommend("age=21")["item"]) == ["sex=m"]


def test_an_item_that_starts_with_not_is_no_absence():
    result = fm.mine([["smoker", "cough"]] * 3 + [["not smoker", "sport"]] * 3, support=2)
    assert list(result.recommend([["cough"], ["sport"]])["item"]) == ["smoker", "not smoker"]


AGES = pd.DataFrame({"age": range(90), "retired": ["no"] * 60 + ["yes"] * 30})


@pytest.mark.parametrize("as_file", [False, True])
def test_new_rows_go_into_the_mined_intervals(tmp_path, as_file):
    new = pd.DataFrame({"age": [20, 70, 75, 80]})
    new.to_csv(path := tmp_path / "new.csv", index=False)
    offers = mine(AGES, layout="table", rhs="retired=yes").recommend(str(path) if as_file else new)
    assert list(offers["basket"]) == [1, 2, 3]


@pytest.mark.parametrize("bins", [None, 0])
def test_baskets_with_other_intervals_are_refused(bins):
    result = mine(AGES, layout="table", bins=bins)
    with pytest.raises(MiningError, match="differ from the mined ones in --bins"):
        result.recommend(read_baskets(AGES[50:], layout="table"))


def test_a_long_frame_is_read_as_the_mined_one_was():
    old = pd.DataFrame({"x": [1, 1, 2, 2], "y": ["gin", "tonic"] * 2})
    offers = mine(old, basket="x", item="y").recommend(pd.DataFrame({"y": ["gin"], "x": [7]}))
    assert (list(offers["basket"]), list(offers["item"])) == ([7], ["tonic"])
