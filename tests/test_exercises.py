"""A drawn exercise, pasted as a cell, shows its algorithm's point."""

import pytest

import fim_magics as fm
from fim_magics.algorithms.registry import ALGORITHMS


def steps_of(text, shell):
    line, cell = text.removeprefix("%%mine").split("\n", 1)
    shell.run_cell_magic("mine", f"{line} --static -o drawn", cell)
    result, kinds = shell.user_ns["drawn"], {}
    assert result.n_baskets == 8
    for step in result.trace.steps:
        kinds.setdefault(step.kind, []).append(step)
    return kinds


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_seed_always_gives_the_same_exercise_and_the_next_another(algorithm):
    first, again, second = (fm.exercise(algorithm, seed) for seed in (1, 1, 2))
    assert first == again != second


@pytest.mark.parametrize("seed", range(3))
def test_each_shows_its_point(seed, shell):
    def steps(algorithm, **options):
        return steps_of(fm.exercise(algorithm, seed, **options), shell)

    assert steps("apriori")["level"][2].details["pruned"]
    pairs = steps("pcy")["level"][1].totals
    assert pairs["joined"] > pairs["counted"] > pairs["kept"]
    trees = steps("fpgrowth")
    assert max(node["count"] for node in trees["tree"][0].details["nodes"]) > 1
    parents = [[node["parent"] for node in own.details["nodes"]] for own in trees["conditional"]]
    assert any(len(set(own)) < len(own) for own in parents)
    assert steps("son")["verify"][0].totals["removed"] > 0
    (border,) = steps("toivonen")["border"]
    assert border.details["border"]
    assert border.totals["success"]
    assert steps("toivonen", retry=True)["border"][0].details["missed"]


def test_what_has_no_meaning_is_refused():
    with pytest.raises(fm.MiningError, match="only for toivonen"):
        fm.exercise("pcy", retry=True)
    with pytest.raises(fm.MiningError, match="apriori"):
        fm.exercise("apriory")
