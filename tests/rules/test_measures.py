import math
import random
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from helpers import definitions as brute
from hypothesis import given, settings
from scipy.stats import hypergeom

import fim_magics as fm
from fim_magics.options.thresholds import Ratio
from fim_magics.rules.fisher import log_fisher_p
from fim_magics.rules.measures import MEASURES, Contingency, measure_named

FROM_COUNTS = [measure for measure in MEASURES.values() if not measure.needs]


def counts_of(n, tables):
    a, c, both = np.array(tables, float).T.copy()
    return Contingency(both, a, c, float(n), np.empty((0, len(a))))


def every_table(n):
    sides = range(1, n + 1)
    return [
        (a, c, x) for a in sides for c in sides for x in range(max(a + c - n, 0), min(a, c) + 1)
    ]


@pytest.mark.parametrize("n", [1, 2, 7])
def test_every_table_of_a_few_baskets_edge_cases_included(n):
    tables = every_table(n)
    expected = [brute.measures(n, *table) for table in tables]
    for measure in FROM_COUNTS:
        values = measure.values(counts_of(n, tables))
        wanted = [float(row[measure.name]) for row in expected]
        assert values == pytest.approx(wanted, abs=1e-12), measure.name


@given(brute.basket_lists())
@settings(max_examples=25)
@pytest.mark.usefixtures("both_ways")
def test_a_table_gives_every_measure(baskets):
    rules = fm.mine(baskets, support=2, confidence="1/3").rules
    expected = brute.rules(baskets, support=2, confidence="1/3")
    frame = rules.to_pandas(measures=rules.available_measures)
    # test_expectation has these two.
    for name in set(rules.available_measures) - {"adjusted_lift", "evidence"}:
        wanted = [float(values[name]) for values in expected.values()]
        assert np.allclose(frame[name], wanted, rtol=1e-9, atol=1e-12), name


@pytest.mark.parametrize("scale", [1, 10**3 + 1, 10**9 + 7])
def test_a_floor_at_the_exact_value_passes_and_one_just_above_does_not(scale):
    for table in random.Random(0).sample(every_table(9), 25):
        small = brute.measures(9, *table)
        counts = counts_of(9 * scale, [[scale * count for count in table]])
        for measure in FROM_COUNTS:
            grows = measure.kind == "count" or measure.name in ("extra_baskets", "chi_squared")
            value = small[measure.name] * (scale if grows else 1)
            if measure.rational and value != math.inf and measure.name != "laplace":
                floors = [
                    Ratio(Fraction(value) + step, "exact") for step in (0, Fraction(1, 10**40))
                ]
                assert [measure.reaches(counts, f)[0] for f in floors] == [True, False], measure


@pytest.mark.parametrize("name", ["cosine", "phi", "mutual_information"])
def test_a_perfect_rule_reaches_1(name):
    counts = counts_of(1_000_003, [(k, k, k) for k in range(1, 1_000_000, 9973)])
    assert MEASURES[name].reaches(counts, Ratio.parse("1", "")).all()


def test_fisher_matches_scipy_far_into_the_tail():
    n = 200_000
    tables = [(5000, 9000, x) for x in (1, 150, 224, 225, 226, 300, 4000, 5000)] + [(2, 2, 2)]
    t = counts_of(n, tables)
    expected = [hypergeom.logsf(x - 1, n, c, a) for a, c, x in tables]
    assert log_fisher_p(t.both, t.a, t.c, n) == pytest.approx(expected, rel=1e-7, abs=1e-8)


@pytest.mark.parametrize("spelling", ["Yule's Q", "yules-q", "YULES_Q"])
def test_a_measure_is_found_however_it_is_spelled(spelling):
    assert measure_named(spelling).name == "yules_q"


def test_an_unknown_measure_is_refused_before_reading():
    with pytest.raises(fm.MiningError, match=r"no measure 'intrest'.*'interest'"):
        fm.mine("absent.csv", min="intrest=0.5")


def test_the_manual_lists_every_measure_as_it_is_declared():
    page = (Path(__file__).parents[2] / "docs" / "measures.md").read_text(encoding="utf-8")
    for m in MEASURES.values():
        assert f"| `{m.name}` | {m.formula} | {m.help} |" in page.replace("\\|", "|")


def test_p_values_are_the_same_to_the_last_digit(monkeypatch):
    chance, found = random.Random(0), []
    sides = [(chance.randint(50, 4000), chance.randint(50, 4000)) for _ in range(300)]
    tables = [(a, c, chance.randint(1, min(a, c))) for a, c in sides]
    for policy in ("never", "always"):
        monkeypatch.setattr("fim_magics.compiler.kernels.POLICY", policy)
        for own in (tables, [(c, a, both) for a, c, both in tables]):
            counts = counts_of(9835, own)
            found.append(
                [[*MEASURES[m].values(counts)] for m in ("fisher_p", "mutual_information")]
            )
    assert found == found[:1] * 4
