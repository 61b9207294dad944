"""What a result opens on, and the tabs of its findings."""

import pytest
from bs4 import BeautifulSoup
from helpers.explorer import ODD_NAMES, SHOP, Driver
from helpers.shops import independent, planted, receipts

import fim_magics as fm

BASKETS = planted()


def open_tab(driver):
    return next(b.description for b in driver["tabs"].children if "fim-on" in b._dom_classes)


def test_with_no_threshold_the_highlights_come_first():
    result = fm.mine(BASKETS)
    n_gin, n_tonic = (sum(item in b for b in BASKETS) for item in ("gin", "tonic"))
    both = sum("gin" in b and "tonic" in b for b in BASKETS)
    sentence = (
        f"Of {min(n_gin, n_tonic)} baskets with {'gin' if n_gin < n_tonic else 'tonic'}, {both} ("
    )
    text = str(result)
    assert text.index(sentence) < text.index("Families") < text.index("itemsets")
    driver = Driver(result.explore())
    assert open_tab(driver) == "Highlights"
    assert sentence in driver.soup("report").get_text()


@pytest.mark.parametrize("options", [{"support": 50}, {"closed": True}, {"rhs": "gin"}])
def test_a_threshold_or_a_pattern_option_opens_the_rules(options):
    result = fm.mine(BASKETS, **options)
    assert "Highlights" not in str(result)
    assert open_tab(Driver(result.explore())).startswith("Rules")


def test_a_slider_shows_the_rules_but_an_exclusion_keeps_the_highlights():
    driver = Driver(explorer := fm.mine(BASKETS).explore())
    explorer.set(exclude="gin")
    assert open_tab(driver) == "Highlights"
    assert explorer.command == ".at(exclude='gin')"
    assert "tonic" not in driver.soup("report").get_text()
    driver["confidence"].value = 99
    assert open_tab(driver).startswith("Rules")
    driver.pick("tabs", "Highlights")
    assert "No pair that stands out passes" in driver.soup("report").get_text()


def test_a_textbook_has_no_highlights():
    result = fm.mine(SHOP)
    assert "Highlights" not in Driver(result.explore()).labels("tabs")
    assert "stands out" not in str(result)


def test_noise_is_called_noise_and_its_lift_is_explained():
    result = fm.mine(independent(0))
    assert "Nothing stands out" in str(result)
    driver = Driver(result.explore())
    assert "Nothing stands out" in driver["caution"].value
    assert "adjusted lift" in driver.labels("header")
    assert "Large baskets" in driver.soup("rows").select_one(".fim-detail").get_text()
    assert "Nothing stands out" not in str(fm.mine(BASKETS, support=50))


def test_try_a_basket_falls_back_on_together():
    driver = Driver(fm.mine(BASKETS, support=50, confidence=1.0).explore())
    driver.pick("tabs", "Try a basket")
    driver.type("pick-add", "gin")
    assert "No rule fits" in driver.soup("advice").get_text()
    assert [cell.get_text() for cell in driver.soup("advice").select("td")[4:6]] == ["tonic", "gin"]


@pytest.mark.parametrize(("by", "n_lines", "n_tables"), [("shop", 0, 1), ("day:month", 2, 0)])
def test_segments_are_lines_for_time_and_bars_otherwise(by, n_lines, n_tables):
    options = {"support": 100, "confidence": 0, "max_size": 2}
    result = fm.mine(receipts(), basket="order", item="product", by=by, **options)
    driver = Driver(result.explore())
    driver.pick("tabs", "Segments")
    page = driver.soup("report")
    assert "If gin, then tonic" in page.get_text()
    assert (len(page.select("img")), len(page.select("table"))) == (n_lines, n_tables)
    assert "If gin, then tonic" in str(result)


def test_a_highlight_is_compared_between_segments_whatever_the_automatic_confidence():
    result = fm.mine(receipts(), basket="order", item="product", by="shop")
    rules = result.rules.page(0, len(result.rules))
    assert {"gin", "tonic"} not in [{*row["antecedents"], *row["consequents"]} for row in rules]
    driver = Driver(result.explore())
    driver.pick("tabs", "Segments")
    for shown in (str(result), driver.soup("report").get_text()):
        assert "for 1 of 1 highlight" in shown
        assert "If gin, then tonic" in shown
    assert "confidence" not in driver.explorer.command


def test_names_stay_text_on_the_first_page():
    names = [*ODD_NAMES[:3], "{0} {x}"]
    html = fm.mine(planted(0, [names[:2], names[2:]]))._repr_mimebundle_()["text/html"]
    page = BeautifulSoup(html, "html.parser")
    assert {tag.name for tag in page.find_all()} <= {"div", "span", "b", "table", "tr", "td"}
    assert all(name in page.get_text().split("Families")[0] for name in names)
