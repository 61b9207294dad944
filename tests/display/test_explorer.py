import csv
import random

import pytest
from helpers.explorer import ODD_NAMES, SHOP, Driver
from hypothesis import given, settings
from hypothesis import strategies as st

import fim_magics as fm


def explore(baskets=SHOP, **options):
    return Driver(fm.mine(baskets, **({"support": 3, "confidence": 0.5} | options)).explore())


def many_baskets(n=1200):
    rng = random.Random(1)
    return [rng.sample([f"item {i}" for i in range(14)], 4) for _ in range(n)]


def test_it_opens_on_the_rules_with_live_counts():
    ui = explore()
    assert ui.labels("tabs")[:2] == ["Rules 6", "Itemsets 7"]
    assert ui.rows()[0] == ["j", "c", "3", "37.5%", "75.0%", "1.20"]
    ui["confidence"].value = 80
    assert ui.labels("tabs")[0] == "Rules 2"
    assert [row[:2] for row in ui.rows()] == [["c", "b"], ["m", "b"]]


def test_python_sets_and_reads_the_view():
    ui = explore()
    ui.explorer.support, ui.explorer.confidence = "25%", 1.0
    assert (ui.explorer.support, ui.explorer.confidence) == (2, 1.0)
    assert (ui["support-box"].value, ui["confidence"].value) == ("25%", 100)
    fresh = fm.mine(SHOP, support=2, confidence=1.0)
    assert ui.explorer.rules.to_pandas().equals(fresh.rules.to_pandas())
    assert ui.explorer.itemsets.to_pandas().equals(fresh.itemsets.to_pandas())
    with pytest.raises(fm.MiningError):
        ui.explorer.support = "150%"
    assert ui.explorer.support == 2


def test_a_refusal_keeps_the_last_good_table():
    ui = explore(limit=8)
    before = ui.rows()
    ui["support"].value = 0
    assert "--limit" in ui.status()
    assert (ui.rows(), ui["support-box"].value, ui["support"].value) == (before, "3", 2)
    ui.type("support-box", "4")
    assert ui.status() == ""


@pytest.mark.parametrize("box", ["support-box", "confidence-box", "lift-box", "size-box", "if"])
def test_nonsense_in_a_box_gets_a_message(box):
    ui = explore()
    before = ui[box].value
    ui.type(box, "lots")
    assert "'lots'" in ui.status()
    assert ui[box].value == before


def test_an_interrupt_keeps_the_last_good_table(monkeypatch):
    ui = explore()

    def interrupted(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(fm.Result, "at", interrupted)
    ui.type("support-box", "1")
    assert "Stopped" in ui.status()
    assert len(ui.rows()) == 6


def test_a_change_that_cannot_be_drawn_is_undone(monkeypatch):
    ui = explore(confidence=None)
    before, page = (ui.rows(), ui.command(), ui.labels("tabs")), fm.Rules.page

    def interrupted_once(*_):
        monkeypatch.setattr(fm.Rules, "page", page)
        raise KeyboardInterrupt

    monkeypatch.setattr(fm.Rules, "page", interrupted_once)
    ui.type("support-box", "1")
    assert (ui.rows(), ui.command(), ui.labels("tabs")) == before
    assert ui.explorer.support == 3


def test_sorting_and_paging():
    ui = explore(many_baskets(), support=60, confidence=0.1)
    assert ui["previous"].disabled
    ui.pick("header", "count")
    ui.pick("header", "count")
    assert "count\N{NO-BREAK SPACE}▲" in ui.labels("header")
    counts = []
    while not ui["next"].disabled:
        counts += [int(row[2]) for row in ui.rows()]
        ui["next"].click()
    counts += [int(row[2]) for row in ui.rows()]
    assert counts == sorted(ui.explorer.rules.column("count")) != []
    assert counts == list(ui.explorer.rules.to_pandas()["count"])
    ui["first"].click()
    assert ui["range"].value.startswith("1–15 of")
    ui["last"].click()
    assert [int(row[2]) for row in ui.rows()] == counts[-len(ui.rows()) :]
    ui["confidence"].value = 20
    assert ui["range"].value.startswith("1–15 of")


@pytest.mark.parametrize("tab", ["Rules", "Itemsets"])
def test_every_measure_is_a_column_that_explains_itself(tab):
    ui = explore()
    ui.pick("tabs", tab)
    ui["Columns"].click()
    for button in ui["columns"].children:
        if not button.description.startswith("✓"):
            button.click()
    measures = getattr(ui.explorer, tab.lower()).available_measures
    assert ui.status() == ""
    assert len(ui.rows()[0]) == len(ui["header"].children) > len(measures)
    assert all(button.tooltip for button in ui["header"].children[-len(measures) :])


def test_a_rule_opens_to_a_sentence_and_its_counts():
    detail = explore().soup("rows").select_one(".fim-detail")
    assert detail.get_text().startswith("Of the 4 baskets with j, 3 also have c.")
    assert [td.get_text() for td in detail.select("tr + tr td")] == [
        *("if", "3", "1", "4"), *("not if", "2", "2", "4"), *("all", "5", "3", "8"),
    ]  # fmt: skip


def test_a_thin_rule_is_marked_only_on_large_data():
    rare = [["x", "y"]] * 9 + [["p", "q"]] * 10
    marked = [row[0] for row in explore(rare + [["z"]] * 1000).rows() if "▵" in row[2]]
    assert marked == ["x", "y"]
    assert "▵" not in explore(rare)["rows"].value


def test_a_picker_finds_one_item_among_70000():
    baskets = [[f"product {i}"] for i in range(70_000)] + [["tea", "Product 7 XL"]] * 2
    ui = explore(baskets, support=2)
    assert len(ui["then"].options) <= 300
    ui.type("then", "DUCT 7")
    assert ui.labels("suggestions")[0] == "Product 7 XL"
    ui.pick("suggestions", "Product 7 XL")
    assert [row[:2] for row in ui.rows()] == [["tea", "Product 7 XL"]]
    ui.pick("chosen", "then: Product 7 XL")
    assert len(ui.rows()) == 2


def test_a_picker_takes_words_in_any_order_several_names_and_near_ones():
    ui = explore([["GREEN  REGENCY TEACUP", "curd", "yogurt", "salt, fine"]] * 3)
    ui.pick("tabs", "Try")
    for text in ("teacup green", "GREEN REGENCY TEACUP", "curd, yogurt", "salt, fine"):
        ui.type("add", text)
        assert ui.status() == ""
    assert ui.labels("basket") == ["GREEN  REGENCY TEACUP ✕", "curd ✕", "yogurt ✕", "salt, fine ✕"]
    ui.type("then", "yoghurt")
    ui.pick("suggestions", "yogurt")
    assert ui.explorer.result.options.rhs == ("yogurt",)
    assert len(ui.explorer.result.at(rhs="GREEN REGENCY TEACUP").rules)


def test_the_support_slider_takes_over_from_top():
    ui = explore(support=None, top=2)
    ui.type("support-box", "3")
    assert len(ui.explorer.itemsets) == 7


def test_a_support_by_size_turns_the_slider_off():
    ui = explore(support="1:5,2:3")
    assert ui["support"].disabled
    ui.type("support-box", "3")
    assert not ui["support"].disabled


def test_too_many_rules_wait_for_a_button(monkeypatch):
    monkeypatch.setattr("fim_magics.results.result.MOST_RULES_UNASKED", 5)
    ui = explore()
    assert len(ui.rows()) == 7
    ui.pick("tabs", "Rules")
    assert "more than 5 rules" in ui["rows"].value
    ui["Make the rules"].click()
    assert len(ui.rows()) == 6


def test_an_empty_table_says_what_would_fill_it():
    ui = explore()
    ui["confidence"].value = 100
    assert ui.soup("rows").get_text() == ui.explorer.result.advice() != ""


def test_try_a_basket():
    ui = explore()
    ui.pick("tabs", "Try")
    ui.type("add", "c")
    rows = [[td.get_text() for td in tr] for tr in ui.soup("advice").select("tr + tr")]
    assert rows == [["b", "c", "4", "80.0%", "1.07"], ["j", "c", "3", "60.0%", "1.20"]]
    ui.type("add", "m")
    ui.type("without", "m")
    assert (ui.status(), len(ui.soup("advice").select("tr + tr"))) == ("", 2)
    ui.pick("basket", "c")
    assert "Add an item" in ui["advice"].value


def test_customers_are_a_column_when_known():
    import pandas as pd

    orders = pd.DataFrame({"o": [1, 1, 2, 2, 3, 3], "i": list("ababab"), "c": list("xxxxyy")})
    ui = explore(orders, basket="o", item="i", customer="c")
    assert ui.labels("header")[-1] == "customers"
    assert ui.rows()[0][-1] == "2"


def test_save_writes_every_row_and_asks_before_replacing(tmp_path):
    ui = explore(many_baskets(), support=60, confidence=0.1)
    path = tmp_path / "rules.csv"
    path.write_text("mine")
    ui["Save…"].click()
    ui.type("file", str(path))
    ui["Save"].click()
    assert path.read_text(encoding="utf-8") == "mine"
    ui["Replace it"].click()
    assert len(path.read_text(encoding="utf-8").splitlines()) - 1 == len(ui.explorer.rules) > 15
    ui.type("file", str(tmp_path / "absent" / "rules.csv"))
    ui["Save"].click()
    assert "absent" in ui["saved"].value
    ui.type("file", str(tmp_path / "more.csv"))
    ui["Save"].click()
    assert "Saved" in ui["saved"].value
    ui["confidence"].value = 20
    assert "Saved" not in ui["saved"].value
    ui.pick("tabs", "Plots")
    ui.type("file", str(tmp_path / "plot.png"))
    ui["Save"].click()
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_odd_names_stay_text(tmp_path):
    ui = explore([[name, "z"] for name in ODD_NAMES], support=1)
    assert not ui.soup("rows").select("img")
    assert {row[0] for row in ui.rows()} >= set(ODD_NAMES[:10])
    ui.type("if", ODD_NAMES[0])
    assert not ui.soup("command").select("img")
    ui.pick("chosen", "if")
    ui["Save…"].click()
    ui.type("file", str(tmp_path / "odd.csv"))
    ui["Save"].click()
    cells = [c for row in csv.reader((tmp_path / "odd.csv").open(encoding="utf-8")) for c in row]
    assert any("=1+1" in cell for cell in cells)
    assert not any(cell.startswith("=") for cell in cells)


def test_a_loaded_result_is_explored_without_its_data(tmp_path):
    fm.mine(SHOP, support=2, confidence=0.5).save(tmp_path / "shop.fim")
    ui = Driver(fm.load(tmp_path / "shop.fim").explore())
    ui["support"].value = 1
    assert (ui.explorer.support, len(ui.rows())) == (3, 6)
    ui["support"].value = 0
    assert (ui.explorer.support, ui.status()) == (2, "")
    ui.type("support-box", "1")
    assert ui.status()
    ui.open_every_tab()
    assert "not saved" in ui["report"].value


def test_a_streamed_result_is_explored(tmp_path):
    path = tmp_path / "big.txt"
    path.write_text("".join(" ".join(basket) + "\n" for basket in SHOP) * 60_000)
    ui = explore(path, support="30%", algorithm="son", memory="4MB")
    assert not isinstance(ui.explorer.result.source, fm.Baskets)
    ui.type("support-box", "25%")
    assert len(ui.explorer.itemsets) == len(fm.mine(SHOP, support=2).itemsets)
    ui.open_every_tab()
    assert "not in memory" in ui["report"].value


def test_compare_opens_on_a_table_and_a_chart():
    report = explore(compare=True).soup("report")
    assert "The algorithms agree." in report.get_text()
    assert "toivonen" in report.table.get_text()
    assert "toivonen" in report.svg.get_text()


def test_explain_opens_on_steps_that_follow_the_support():
    ui = explore(algorithm="apriori", explain=True)
    assert ui["on"].description == "Steps"
    before = ui["slide"].value
    ui.type("support-box", "2")
    assert ui["slide"].value != before


def test_check_gives_its_verdict_on_top():
    ui = explore(check=True)
    assert f"✓ {ui.explorer.result.check}" in ui.soup("head").get_text()


MOVES = st.one_of(
    st.tuples(st.just("support"), st.integers(0, 5)),
    st.tuples(st.just("confidence"), st.sampled_from([0, 50, 60, 75, 80, 100])),
    st.tuples(st.just("lift"), st.integers(0, 4)),
    st.tuples(st.just("size"), st.sampled_from([(1, 2), (2, 2), (2, 3), (1, 1)])),
    st.tuples(st.just("size-box"), st.sampled_from(["", "2+", "1-3"])),
    st.tuples(st.sampled_from(["if", "then", "without"]), st.sampled_from(list("mcbjp"))),
    st.tuples(st.just("family"), st.sampled_from(["all", "closed", "maximal"])),
    st.tuples(st.sampled_from(["hide redundant", "significant at 0.05"]), st.booleans()),
)


@settings(max_examples=40)
@given(
    flags=st.sampled_from(["", "-s 3 -c 0.5", "--top 5", "-s 2 --maximal", "-s 25% --rhs b"]),
    moves=st.lists(MOVES, max_size=5),
)
def test_the_view_equals_a_fresh_run_of_its_line(run, flags, moves):
    run(f"baskets = {SHOP}")
    ui = Driver(run(f"%mine $baskets {flags}").explore())
    for name, value in moves:
        ui[name].value = value
        assert "Error" not in ui.status()
    fresh = run(ui.command())
    assert ui.explorer.itemsets.to_pandas().equals(fresh.itemsets.to_pandas())
    assert ui.explorer.rules.to_pandas().equals(fresh.rules.to_pandas())


@pytest.mark.parametrize("name", [*ODD_NAMES, "why?", "two\nlines", 7])
def test_the_line_reproduces_any_name(run, shell, name):
    shell.user_ns["baskets"] = [[name, "z"], ["y", "z"]]
    explorer = run("%mine $baskets -s 1 -o result").explore()
    explorer.set(rhs=[name])
    assert list(run(explorer.command).rules.to_pandas()["consequents"]) == [frozenset([name])]


@pytest.mark.parametrize(
    "options",
    [
        {"confidence": 2 / 3},
        {"support": 5 / 8, "closed": False},
        {"support": {1: 5, 2: 3}},
        {"min": {"lift": 1.1}},
        {"rhs": ("b", "c")},
        {"exclude": None},
        {"exclude": []},
    ],
)
def test_the_line_reproduces_any_change_made_from_python(run, options):
    run(f"baskets = {SHOP}\n%config MineMagics.exclude = 'j'")
    explorer = run("%mine $baskets -s 2 -c 0.1 --closed -o result").explore()
    explorer.set(**options)
    fresh = run(explorer.command)
    assert fresh.itemsets.to_pandas().equals(explorer.itemsets.to_pandas())
    assert fresh.rules.to_pandas().equals(explorer.rules.to_pandas())


DAIRY = [["butter", "butter milk", "jam", "tea"]] * 3


def test_a_late_click_on_a_chip_removes_no_other():
    ui = explore(exclude=["m", "c", "p"])
    first, second, _ = ui["chosen"].children
    for chip in (first, first, second):
        chip.click()
    assert ui.labels("chosen") == ["without: p ✕"]

    ui.pick("tabs", "Try")
    for item in "bjm":
        ui.type("add", item)
    chip = ui["basket"].children[0]
    chip.click()
    chip.click()
    assert ui.labels("basket") == ["j ✕", "m ✕"]


@pytest.mark.parametrize("excluded", ["butter", "b*r"])
@pytest.mark.parametrize("box", ["if", "then", "without", "add"])
def test_an_excluded_item_is_neither_misspelt_nor_another(box, excluded):
    ui = explore(DAIRY, exclude=excluded)
    ui.pick("tabs", "Try")
    ui.type(box, "Butter")
    assert ui.status() == "'butter' is chosen under “without”. Remove it there first."
    assert ui.labels("chosen") == [f"without: {excluded} ✕"]
    assert ui.labels("basket") == []


def test_a_chosen_item_cannot_be_excluded():
    ui = explore(DAIRY, rhs="jam")
    ui.type("without", "jam")
    assert ui.status() == "'jam' is chosen under “then”. Remove it there first."


def test_long_names_that_differ_late_look_different():
    names = [f"{'very ' * 14}long {colour} {'tail ' * 20}end" for colour in ("red", "blue")]
    ui = explore([[name, "z"] for name in names], support=1)
    shown = sorted(row[0] for row in ui.rows() if row[1] == "z")
    assert [("blue" in name, len(name) <= 60) for name in shown] == [(True, True), (False, True)]
    assert {b.get_text() for b in ui.soup("rows").select(".fim-detail b:has([dir])")} == {
        *names,
        "z",
    }
    assert all(name in str(ui.explorer.result) for name in shown)
    ui.type("if", "very")
    assert set(ui.labels("suggestions")) == {*names, "✕"}
    ui.pick("suggestions", names[1])
    assert ui.labels("chosen") == [f"if: {names[1]} ✕"]


def test_a_count_may_group_its_thousands():
    ui = explore(SHOP * 300)
    ui.type("support-box", "1,000")
    assert ui.explorer.support == 1000


@pytest.mark.parametrize("size", ["2-999", "999+"])
def test_a_huge_size_does_not_stretch_the_slider(size):
    ui = explore()
    ui.type("size-box", size)
    assert ui["size"].max <= 3
    ui.type("size-box", "")
    assert (ui["size"].max, ui["size"].value) == (2, (1, 2))


@pytest.mark.parametrize("cell", ["%mine shop.csv -o shop", "shop = %mine shop.csv\nshop"])
def test_the_line_keeps_the_variable_fresh(run, shell, cell):
    explorer = run(cell).explore()
    explorer.support = 1
    run(explorer.command)
    assert shell.user_ns["shop"].min_count == 1


def test_a_python_result_is_named_as_the_notebook_holds_it(run, shell):
    run(f"import fim_magics as fm\nweek = fm.mine({SHOP}, support=3, confidence=0.5)")
    explorer = shell.user_ns["week"].explore()
    explorer.support = 4
    assert explorer.command == "week.at(support=4)"
    run("del week")
    assert explorer.command == ".at(support=4)"
