"""Any two options work together, or are refused."""

import os
import random
from itertools import combinations

import pytest

import fim_magics as fm
from fim_magics.algorithms.registry import ALGORITHMS, algorithms_taking
from fim_magics.options.declarations import DECLARATIONS

BASKETS = ["mcb", "mpj", "mb", "cj", "mpb", "mcbj", "cbj", "bc", "mcb", "mBj"]
PARENTS = {"m": "soft", "c": "soft", "p": "soft", "j": "soft", "b": "hard"}

VALUES = {
    "per_file": [True],
    "support": [3, "2:30%,3:20%"], "confidence": ["70%"], "lift": [1.1], "min": ["leverage=0.01"],
    "max": ["fisher_p=0.5"],
    "top": [5], "algorithm": tuple(ALGORITHMS), "buckets": [3], "hash": [lambda a, b: len(a + b)],
    "order": ["j"], "chunks": [3], "sample": ["50%"], "sample_baskets": ["1,2,4"],
    "sample_support": [2], "seed": [7], "closed": [True], "maximal": [True], "min_size": [2],
    "max_size": [1, 2], "max_lhs": [1], "max_rhs": [1], "contains": ["b"], "exclude": ["j"],
    "lhs": ["m"], "rhs": ["b"], "non_redundant": [True], "significant": [0.05], "best": [2],
    "layout": ["long", "table"], "basket": ["customer"], "item": ["name"], "columns": ["product"],
    "sep": [","], "header": [True, False], "encoding": ["latin-1"], "sheet": ["Sales"],
    "ignore_case": [True], "where": ["quantity > 1"], "names": [{"m": "milk"}],
    "customer": ["customer"], "taxonomy": [PARENTS], "levels": ["aisle"], "level": [1],
    "bins": [2], "absent": ["p"], "transpose": [True], "max_basket": [3], "jobs": [1],
    "memory": ["64MB"], "limit": [8], "explain": [True], "compare": [True], "check": [True],
    "keep_returns": [True], "name_columns": ["id,name"], "one_way": [True], "value": ["quantity"],
    "by": ["customer"], "format": ["csv"], "skip": [0], "notation": ["comments"], "id": ["order"],
    "item_sep": ["|"], "mark": ["m"], "blank": ["c"], "numbers": ["quantity"],
    "quantity": ["quantity"], "fill": ["customer"], "weight": ["customer", False],
    "date": ["order", False], "date_format": ["%Y"], "decimal": [","], "literal": [True],
    "clean": ["quantities"], "placeholders": ["keep"], "guess": [False], "outcome": ["m"],
}  # fmt: skip


@pytest.fixture(scope="module")
def orders(tmp_path_factory):
    rows = [
        f"{1000 + number},{number % 4 + 50},{item},{item * 3},{1 + (number + at) % 3}\n"
        for number, basket in enumerate(BASKETS)
        for at, item in enumerate(basket)
    ]
    path = tmp_path_factory.mktemp("pairs") / "orders.csv"
    path.write_text("order,customer,product,name,quantity\n" + "".join(rows))
    return path


def every_pair():
    """An option that belongs to some algorithms comes with one of them."""
    chance = random.Random(0)
    for names in combinations(VALUES, 2):
        options = {name: chance.choice(VALUES[name]) for name in names}
        needed = min((algorithms_taking(name) for name in names), key=len)
        yield ({} if "auto" in needed else {"algorithm": chance.choice(needed)}) | options


def works(orders, options):
    try:
        result = fm.mine(orders, **options)
        shown = result._repr_mimebundle_()
    except fm.MiningError as refusal:
        if "--" not in str(refusal):
            pytest.fail(f"With {options}, the refusal names no option: {refusal}")
        return False
    assert f"{result.n_baskets:,} {'row' if result.is_table else 'basket'}" in shown["text/plain"]
    assert "orders.csv" in shown["text/html"]
    assert result.check is None or result.check.agrees or not result.exact
    assert result.comparison is None or result.comparison.agrees
    return True


def test_every_option_has_a_value_here():
    assert set(DECLARATIONS) - set(VALUES) == {"cluster"}  # see tests/cluster


def test_a_comparison_says_why_sampling_differs():
    result = fm.mine(
        [set(b) for b in BASKETS], support=3, compare=True, algorithm="sample", sample_baskets="8"
    )
    assert "The exact algorithms agree. Sampling missed" in str(result)


def test_a_pair_works_or_is_refused(orders):
    pairs, n_working = list(every_pair()), 0
    n_pairs = len(pairs) if "FIM_TEST_PAIRS" in os.environ else 300
    for options in random.Random(0).sample(pairs, n_pairs):
        try:
            n_working += works(orders, options)
        except Exception as error:
            error.add_note(f"with {options}")
            raise
    assert n_pairs / 2 < n_working < n_pairs
