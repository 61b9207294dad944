from helpers.shops import planted

import fim_magics as fm


def test_best_goes_by_evidence_and_a_named_item_is_no_overlap():
    baskets = [*planted(), ["candles", "mustard"], ["candles", "mustard"]]
    rules = fm.mine(baskets, support=2, confidence=0, max_size=2).rules
    assert rules.page(0, 1)[0]["antecedents"] == ("candles",)
    assert rules.best(1).column("evidence") == [rules.column("evidence").max()]
    assert rules.best(3).column("count").min() > 100
    to_salt = rules.filter(rhs="salt").best(3).page(0, 3)
    assert {row["antecedents"][0] for row in to_salt} == {"flour", "yeast", "oil"}


def test_one_way_keeps_the_most_confident_rule_of_each_itemset():
    result = fm.mine(planted(), support=80, confidence=0)
    every, kept = result.rules.to_pandas(), result.at(one_way=True).rules.to_pandas()

    def most_confident(frame):
        wholes = [a | c for a, c in zip(frame["antecedents"], frame["consequents"], strict=True)]
        return frame.groupby(wholes, sort=False)["confidence"].max().to_dict()

    assert most_confident(kept) == most_confident(every)
    assert len(kept) == len(most_confident(kept)) == len(result.rules.one_way())
