"""What a result opens on, the tabs of its findings, and that those equal a fresh run."""

import random
import re

import openpyxl
import pytest
from bs4 import BeautifulSoup
from helpers.explorer import ODD_NAMES, SHOP, Driver
from helpers.shops import independent, planted, receipts, regulars

import fim_magics as fm

BASKETS = planted()


@pytest.fixture(scope="module")
def shop():
    return fm.mine(regulars())


def open_tab(driver):
    return next(b.description for b in driver["tabs"].children if "fim-on" in b._dom_classes)


def test_with_no_threshold_the_highlights_come_first():
    result = fm.mine(BASKETS)
    counts = {item: sum(item in basket for basket in BASKETS) for item in ("gin", "tonic")}
    first, second = sorted(counts, key=counts.get)
    both = sum("gin" in b and "tonic" in b for b in BASKETS)
    sentence = (
        f"{first} comes with {second} in {both / counts[first]:.0%} of its {counts[first]} "
        "baskets, against"
    )
    text = str(result)
    assert (
        text.index(sentence)
        < text.index("Bundles")
        < text.index("Families")
        < text.index("itemsets")
    )
    driver = Driver(result.explore())
    assert open_tab(driver) == "Highlights"
    assert sentence in driver.page().get_text()
    assert "Its grey part is what chance gives" in driver.page().get_text()


@pytest.mark.parametrize("options", [{"support": 50}, {"closed": True}, {"rhs": "gin"}])
def test_a_threshold_or_a_pattern_option_opens_the_rules(options):
    result = fm.mine(BASKETS, **options)
    assert "Highlights" not in str(result)
    assert open_tab(Driver(result.explore())).startswith("Rules")


def test_a_slider_that_comes_back_and_an_emptied_box_are_automatic_again():
    ui = Driver(fm.mine(BASKETS).explore())
    before, notch = str(ui.page()), ui["confidence"].value
    ui["confidence"].value = 99
    assert "No pair that stands out passes" in ui.page().get_text()
    ui["confidence"].value = notch
    assert (str(ui.page()), ui.explorer.command) == (before, "")
    ui.type("support-box", "190")
    ui.type("support-box", "")
    assert (str(ui.page()), ui["support-note"].value) == (before, "baskets, automatic")
    ui.type("without", "gin")
    ui["lift"].value = 4
    ui["Reset"].click()
    assert (str(ui.page()), ui.explorer.command, ui["Reset"].disabled) == (before, "", True)


def some_move(dice):
    item = dice.choice(["gin", "tonic", "item 0", "item 5"])
    return dice.choice(
        [
            ("support", dice.randrange(20, 70)), ("support-box", dice.choice(["", "90", "4%"])),
            ("confidence", dice.choice([20, 49, 50, 70])),
            ("confidence-box", dice.choice(["", "30"])),
            ("lift", dice.randrange(6)), ("size-box", dice.choice(["", "2+", "1-2"])),
            ("if", item), ("then", item), ("without", item),
            ("hide redundant", dice.random() < 0.5),
            ("family", dice.choice(["all", "closed", "maximal"])),
        ]
    )  # fmt: skip


@pytest.mark.parametrize("seed", range(8))
def test_every_tab_equals_that_of_a_fresh_run_of_the_line(seed, run, shell):
    dice, shell.user_ns["lines"] = random.Random(seed), receipts()[:5000]
    ui = Driver(run(f"%mine $lines {dice.choice(['', '--by shop', '-s 60'])}").explore())
    for _ in range(4):
        name, value = some_move(dice)
        ui.pick("tabs", dice.choice(["Highlights", "Rules", "Itemsets"]))
        ui[name].value = value
        assert "Error" not in ui.status()
    fresh = Driver(run(ui.command()).explore())
    assert ui.labels("tabs") == fresh.labels("tabs")
    assert ui["support-note"].value == fresh["support-note"].value
    # The Data tab tells the algorithm's work, and a filter saves that.
    for tab in set(ui.labels("tabs")) - {"Data", "Plots"}:
        ui.pick("tabs", tab), fresh.pick("tabs", tab)
        assert str(ui.page()) == str(fresh.page()), tab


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
    assert "Adjusted lift: Times more often" in driver.soup("key").get_text()
    assert "Nothing stands out" not in str(fm.mine(BASKETS, support=50))


def test_each_finding_is_on_the_page_in_the_report_and_in_the_workbook(shop, tmp_path):
    shop.to_html(tmp_path / "a.html"), shop.to_excel(tmp_path / "a.xlsx")
    report = BeautifulSoup((tmp_path / "a.html").read_text(encoding="utf-8"), "html.parser")
    book, ui = openpyxl.load_workbook(tmp_path / "a.xlsx"), Driver(shop.explore())
    for tab, sheet, words in [
        ("Highlights", "Bundles", "kit 0, kit 1, kit 2, kit 3, kit 4 are all in"),
        ("Changes", "Changes", "cherries is more common in Jul 2023"),
        ("Customers", "Substitutes", "customers buy both, but never together"),
        ("Customers", "Bought next", "printer, then ink"),
    ]:
        ui.pick("tabs", tab)
        cells = " ".join(cell.value for cell in book[sheet]["A"])
        for shown in (ui.page().get_text(), str(shop), report.get_text(), cells):
            assert words in shown
    assert all(report.select_one(link["href"]) for link in report.select("nav a"))


def test_a_tab_is_worked_out_when_it_is_opened():
    result = fm.mine(regulars(n_customers=60))
    ui, done = Driver(result.explore()), result._selection.store.derived.values
    assert not {"changes", "substitutes"} & set(done)
    ui.pick("tabs", "Customers")
    assert "substitutes" in done


def test_a_finding_opens_to_its_counts_and_its_months(shop):
    ui, lines = Driver(shop.explore()), regulars()
    detail = ui.page().select_one(".fim-finding .fim-detail")
    counts, months = (
        [[td.get_text() for td in tr] for tr in t.select("tr + tr")] for t in detail.select("table")
    )
    first, second = (
        set(lines["order"][lines["item"] == b.get_text()]) for b in detail.select("b [dir]")
    )
    assert counts[0][1:] == [f"{n:,}" for n in map(len, (first & second, first - second, first))]
    assert [row[0] for row in months[:2]] == ["Jan 2023", "Feb 2023"]
    assert sum(int(row[2]) for row in months) == len(first & second)
    ui.pick("tabs", "Itemsets")
    assert "Jan 2023" in ui.soup("rows").select_one(".fim-detail").get_text()


def test_a_name_opens_its_item_s_page_and_that_leads_to_its_rules(shop):
    ui = Driver(shop.explore())
    ui.pick("tabs", "Customers")
    ui.click_item("cola A")
    assert open_tab(ui) == "Try a basket"
    for words in ("cola A is in", "Jul 2023", "Likeliest with it", "Its substitutes", "▵"):
        assert words in ui.page().get_text()
    ui.pick("tabs", "Highlights")
    ui.click_item("kit 2")
    assert all(words in ui.page().get_text() for words in ("Its bundles", "Its family"))
    ui["confidence"].value = 100
    ui.pick("tabs", "Customers")
    ui.click_item("printer")
    assert "printer, then ink" in ui.page().get_text()
    ui["Show its rules"].click()
    assert open_tab(ui).startswith("Rules")
    assert ui.rows()
    assert all("printer" in " ".join(row[:2]) for row in ui.rows())


def test_all_the_families_can_be_browsed():
    groups = [(f"a{n}", f"b{n}") for n in range(11)]
    ui = Driver(fm.mine(planted(0, groups)).explore())
    assert len(ui.page().select(".fim-card")) == 8
    ui["More families (3 left)"].click()
    cards = ui.page().select(".fim-card")
    assert len(cards) == 11
    assert all(
        card.get_text().startswith("Around ") and "baskets" in card.get_text() for card in cards
    )


@pytest.mark.parametrize(
    ("by", "most", "least"),
    [("shop", "north", "south"), ("day:quarter", "2024-Q[12]", "2024-Q[34]")],
)
def test_segments_lead_with_the_changes_and_say_what_differs(by, most, least, tmp_path):
    result = fm.mine(receipts(), by=by)
    rules = result.rules.page(0, len(result.rules))
    assert {"gin", "tonic"} not in [{*row["antecedents"], *row["consequents"]} for row in rules]
    ui = Driver(result.explore())
    ui.pick("tabs", "Segments")
    for shown in (str(result), ui.page().get_text()):
        tie = re.search(
            rf"gin comes with tonic, against chance, most in {most} .*, and least in {least} ",
            shown,
        )
        assert shown.index("Changes") < tie.start()
    result.to_excel(tmp_path / "a.xlsx")
    assert openpyxl.load_workbook(tmp_path / "a.xlsx")["Segments"]["A2"].value == "gin"


def test_small_segments_are_folded_and_long_names_stay_apart():
    lines, start = receipts(), "the branch of our shop in the far"
    shops = (f"{start} " + lines["shop"]).where(lines["order"] != "o7", "kiosk")
    ui = Driver(fm.mine(lines.assign(shop=shops), by="shop").explore())
    ui.pick("tabs", "Segments")
    table = ui.page().select(".fim-segments")[-1]
    assert [row.td.get_text()[-5:] for row in table.select("tr + tr")] == ["north", "south"]
    assert "Too few baskets to judge: kiosk." in table.get_text()


def test_a_loaded_result_has_the_pages_that_it_can(shop, tmp_path):
    shop.save(tmp_path / "shop.parquet")
    ui = Driver(fm.load(tmp_path / "shop.parquet").explore())
    ui.open_every_tab()
    ui.pick("tabs", "Highlights")
    ui.click_item("kit 2")
    assert (ui.status(), "Its family" in ui.page().get_text()) == ("", True)


def test_names_stay_text_on_the_first_page():
    names = [*ODD_NAMES[:3], "{0} {x}"]
    html = fm.mine(planted(0, [names[:2], names[2:]]))._repr_mimebundle_()["text/html"]
    page = BeautifulSoup(html, "html.parser")
    assert {tag.name for tag in page.find_all()} <= {"div", "span", "b", "table", "tr", "td"}
    assert all(name in page.get_text().split("Families")[0] for name in names)
