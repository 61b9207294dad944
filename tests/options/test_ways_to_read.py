"""Whole, streamed and on a cluster, a pair of options gives one answer or is refused by name."""

import os
import random
from itertools import product

import pytest
from distributed import Client, LocalCluster
from helpers.shops import receipts

import fim_magics as fm
from fim_magics.options.declarations import flag_of
from fim_magics.reading.datasets import Dataset

N_PAIRS = int(os.environ.get("FIM_TEST_PAIRS", 16))

FINDINGS = [
    {"one_way": True}, {"best": 4}, {"keep_returns": True}, {"ignore_case": False},
    {"value": ["quantity", "price"]}, {"by": "shop"}, {"by": "day:month"},
    {"min": "evidence=1"}, {"min": "adjusted_lift=1.05"}, {"sep": ","},
    {"names": "names.csv", "name_columns": "id,label"},
]  # fmt: skip
OTHERS = [
    {}, {"closed": True}, {"maximal": True}, {"top": 30}, {"support": "2:3%,3:2%"}, {"lift": 1.1},
    {"min_size": 2}, {"max_size": 2}, {"max_rhs": 1}, {"contains": "gin"}, {"rhs": "tonic"},
    {"lhs": "gin"}, {"exclude": "item 0"}, {"non_redundant": True}, {"significant": 0.05},
    {"where": "shop = north"}, {"customer": "buyer"}, {"max_basket": 6}, {"absent": "gin"},
    {"taxonomy": {"gin": "drinks", "tonic": "drinks"}}, {"transpose": True, "support": 12},
    {"algorithm": "son"}, {"algorithm": "pcy"}, {"algorithm": "toivonen"}, {"explain": True},
    {"check": True}, {"support": None},
]  # fmt: skip
PAIRS = random.Random(0).sample(list(product(FINDINGS, OTHERS)), len(FINDINGS) * len(OTHERS))


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(n_workers=2, processes=False, dashboard_address=None) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, lines = tmp_path_factory.mktemp("ways"), receipts()[:6000].copy()
    lines.loc[::40, "quantity"] = -1
    lines.loc[::25, "product"] = lines["product"][::25].str.upper()
    lines.to_csv(folder / "orders.csv", index=False)
    (folder / "names.csv").write_text("id,label,note\nitem 2,two,x\nitem 3,three,y\n")
    return folder


def outcome(options):
    """The tables, having shown and saved the result in every form; or else the refusal."""
    try:
        result = fm.mine("orders.csv", **{"support": "3%", "confidence": 0.3} | options)
        assert f"{result.n_baskets:,} baskets" in str(result)
        for name in ("report.html", "book.xlsx", "rules.csv", "result.parquet"):
            result.save(name)
    except fm.MiningError as refusal:
        return str(refusal)
    loaded = fm.load("result.parquet")
    assert loaded.rules.page(0, 500) == result.rules.page(0, 500)
    assert result.check is None or result.check.agrees
    for method in (result.families, result.together, result.score):
        try:
            assert len(method().columns) > 1
        except fm.MiningError as refusal:
            if f"{method.__name__}()" not in str(refusal):
                pytest.fail(f"The refusal does not name {method.__name__}(): {refusal}")
    notes = [note for note in result.notes if "as the data is streamed" not in note]
    return notes, result.itemsets.page(0, 500), result.rules.page(0, 500)


@pytest.mark.parametrize(("finding", "other"), PAIRS[:N_PAIRS], ids=str)
def test_one_answer_or_a_refusal_by_name(finding, other, folder, client, monkeypatch):
    monkeypatch.chdir(folder)
    options = finding | other
    whole, clustered = outcome(options), outcome(options | {"cluster": client})
    monkeypatch.setattr(Dataset, "bytes_to_mine", lambda _: 2**60)
    for found in (whole, clustered, outcome(options)):
        if isinstance(found, str):
            assert any(flag_of(name) in found for name in (*options, "cluster")), found
        else:
            assert found == whole
