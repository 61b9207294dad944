import random
from itertools import combinations

import pytest
from bs4 import BeautifulSoup
from display.driver import ODD_NAMES, SHOP, Driver
from matplotlib.backends.backend_agg import FigureCanvasAgg

import fim_magics as fm
from fim_magics.display.plots.canvas import drawing, themed_svg
from fim_magics.display.plots.kinds import KINDS


@pytest.fixture(scope="module")
def shop():
    return fm.mine(SHOP, support=3, confidence=0.5)


def test_items_are_those_of_the_table(shop):
    axes = shop.itemsets.plot("items").axes[0]
    assert [label.get_text() for label in axes.get_yticklabels()] == list("bcmj")
    assert [bar.get_width() * 8 for bar in axes.patches] == [6, 5, 5, 4]
    assert len(shop.rules.filter(confidence=0.8).plot("items").axes[0].patches) == 3


def test_scatter_has_a_dot_a_rule(shop):
    dots = shop.rules.plot().axes[0].collections[0].get_offsets().tolist()
    frame = shop.rules.to_pandas()
    assert sorted(dots) == sorted(frame[["support", "confidence"]].to_numpy().tolist())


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
    cells = {lefts[int(y)] + rights[int(x)] for x, y in axes.collections[0].get_offsets()}
    assert cells == {"jc", "cj", "cb", "bc", "mb", "bm"}


@pytest.mark.parametrize(
    "stem", ["WHITE HANGING HEART T-LIGHT HOLDER", "mushroom marmalade", "苹果" * 9]
)
def test_the_labels_of_a_graph_do_not_overlap(stem):
    rng = random.Random(0)
    baskets = [[f"{n} {stem}" for n in rng.sample(range(30), 5)] for _ in range(300)]
    figure = fm.mine(baskets, support=3, confidence=0.1).rules.plot("graph")
    with drawing():
        FigureCanvasAgg(figure).draw()
        labels = [t for t in figure.axes[0].texts if t.get_text() and t.get_alpha() != 0]
        boxes = [label.get_window_extent() for label in labels]
    assert len(boxes) > 10
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", KINDS)
def test_one_rule_or_odd_names_draw_without_a_warning(kind):
    rules = fm.mine([[name, "z"] for name in ODD_NAMES], support=1).rules
    assert rules.head(1).plot(kind)._repr_png_().startswith(b"\x89PNG")
    svg = BeautifulSoup(themed_svg(rules.plot(kind)), "html.parser")
    assert not svg.select("img, style")
    assert ("$5 off $10" in svg.get_text()) == (kind in ("items", "graph", "matrix"))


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
