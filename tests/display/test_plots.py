import random
from itertools import combinations

import numpy as np
import pytest
from bs4 import BeautifulSoup
from helpers.explorer import ODD_NAMES, SHOP, Driver
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.patches import FancyBboxPatch, PathPatch

import fim_magics as fm
from fim_magics.display.plots import KINDS
from fim_magics.display.plots.canvas import drawing, themed_svg


@pytest.fixture(scope="module")
def shop():
    return fm.mine(SHOP, support=3, confidence=0.5)


def test_items_are_those_of_the_table(shop):
    axes = shop.itemsets.plot("items").axes[0]
    assert [label.get_text() for label in axes.get_yticklabels()] == list("bcmj")
    assert [bar.get_width() * 8 for bar in axes.patches] == [6, 5, 5, 4]
    assert len(shop.rules.filter(confidence=0.8).plot("items").axes[0].patches) == 3


def tips(figure):
    svg = BeautifulSoup(themed_svg(figure), "html.parser")
    return {title.get_text() for title in svg.select(".fim-mark > title")}


def test_scatter_has_a_dot_for_each_support_and_confidence(shop):
    dots = shop.rules.plot().axes[0].collections[0].get_offsets().tolist()
    frame = shop.rules.to_pandas()[["support", "confidence"]].drop_duplicates()
    assert sorted(dots) == sorted(frame.to_numpy().tolist())


@pytest.mark.parametrize("kind", ["scatter", "graph", "matrix"])
def test_each_mark_names_its_rule_and_numbers(shop, kind):
    assert tips(shop.rules.filter(lhs="j").plot(kind)) == {
        "j → c\n3 baskets (37.5%) · confidence 75.0% · lift 1.20"
    }
    named = {tip.partition("\n")[0] for tip in tips(shop.rules.filter(max_rhs=1).plot(kind))}
    assert named >= {"j → c", "c → j"}
    assert len(named) == (4 if kind == "scatter" else 6)


def test_the_scatter_names_a_rule_that_stands_apart():
    rng = random.Random(0)
    baskets = [rng.sample(range(12), 4) for _ in range(400)] + [["odd", "one"]] * 30
    key = fm.mine(baskets, support=25, confidence=0.1).rules.plot().get_supxlabel().splitlines()
    assert "30 baskets (6.98%) · confidence 100% · lift 14.33 (highest lift)" in key[0]
    assert len(key) <= 5


def test_a_large_scatter_is_binned():
    rng = random.Random(0)
    baskets = [rng.sample(range(12), 7) for _ in range(200)]
    rules = fm.mine(baskets, support=3, confidence=0.1).rules
    figure = rules.plot("scatter")
    assert len(figure.axes[0].collections[0].get_offsets()) < 1400 < len(rules) / 10


def test_thresholds_count_the_itemsets_at_each_support(shop):
    curve = shop.itemsets.plot("thresholds").axes[0].lines[0]
    assert curve.get_xydata().tolist() == [[3, 7], [4, 6], [5, 3], [6, 1]]


def test_the_matrix_puts_each_rule_at_its_sides(shop):
    axes = shop.rules.plot("matrix").axes[0]
    lefts = [label.get_text() for label in axes.get_yticklabels()]
    rights = [label.get_text() for label in axes.get_xticklabels()]
    lefts_at = dict(zip(axes.get_yticks(), lefts, strict=True))
    cells = {
        lefts_at[text.get_position()[1]] + rights[text.get_position()[0]]: text.get_text()
        for text in axes.texts
    }
    assert cells == {
        "jc": "75.0%", "cj": "60.0%", "cb": "80.0%", "bc": "66.7%", "mb": "80.0%", "bm": "66.7%",
    }  # fmt: skip


@pytest.mark.parametrize("kind", ["graph", "matrix"])
@pytest.mark.parametrize(
    "stem", ["WHITE HANGING HEART T-LIGHT HOLDER", "mushroom marmalade", "苹果" * 9]
)
def test_labels_are_whole_and_do_not_overlap(stem, kind):
    rng = random.Random(0)
    baskets = [[f"{n} {stem}" for n in rng.sample(range(30), 5)] for _ in range(300)]
    figure = fm.mine(baskets, support=3, confidence=0.1).rules.plot(kind)
    axes = figure.axes[0]
    ticks = [*axes.get_xticklabels(), *axes.get_yticklabels()] if axes.axison else []
    with drawing():
        FigureCanvasAgg(figure).draw()
        boxes = [label.get_window_extent() for label in (*axes.texts, *ticks)]
    assert len(boxes) > 10
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))
    assert not any("…" in label.get_text() for label in (*axes.texts, *ticks))


def test_no_line_of_a_graph_passes_behind_a_box():
    rng = random.Random(0)
    baskets = [rng.sample(range(12), 6) for _ in range(100)]
    patches = fm.mine(baskets, support=5, confidence=0.5).rules.plot("graph").axes[0].patches
    boxes = [patch.get_bbox().padded(-1) for patch in patches if isinstance(patch, FancyBboxPatch)]
    curves = [
        curve for patch in patches if isinstance(patch, PathPatch)
        for curve, _ in patch.get_path().iter_bezier()
    ]  # fmt: skip
    points = np.concatenate([curve(np.linspace(0, 1, 30)) for curve in curves])
    assert len(curves) > len(boxes) > 5
    assert not any(box.count_contains(points) for box in boxes)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", KINDS)
def test_one_rule_or_odd_names_draw_without_a_warning(kind):
    rules = fm.mine([[name, "z"] for name in ODD_NAMES], support=1).rules
    assert rules.head(1).plot(kind)._repr_png_().startswith(b"\x89PNG")
    svg = BeautifulSoup(themed_svg(rules.plot(kind)), "html.parser")
    assert not svg.select("img, style")
    drawn = " ".join(text.get_text() for text in svg.select("text"))
    assert ("$5 off $10" in drawn) == (kind in ("items", "graph", "matrix"))


def test_a_plot_that_cannot_be_drawn_says_why(shop):
    with pytest.raises(fm.MiningError, match="Did you mean 'scatter'"):
        shop.rules.plot("scater")
    with pytest.raises(fm.MiningError, match="draws rules"):
        shop.itemsets.plot("graph")
    with pytest.raises(fm.MiningError, match="no rule to plot"):
        shop.at(confidence=1.0).rules.plot()


def test_a_plot_follows_the_filters_and_is_drawn_only_while_open(shop):
    ui = Driver(shop.explore())
    ui.pick("tabs", "Plots")
    plot = ui["plot"]
    ui["confidence"].value = 80
    assert "2 rules" in plot.value
    ui.pick("tabs", "Rules")
    ui["confidence"].value = 50
    assert "2 rules" in plot.value
    ui.pick("tabs", "Plots")
    assert "6 rules" in plot.value
