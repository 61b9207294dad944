"""The explorer as a person uses it. Each test reads the rows that are on the page."""

import json
import random

import pytest
from browser.controls import SLOW, TEXTBOOK, button, column, drag, enter, expect, rows
from browser.lab import screenshot
from helpers.explorer import ODD_NAMES, SHOP

import fim_magics as fm

RANDOM = random.Random(1)
BASKETS = [RANDOM.sample([f"item {i}" for i in range(14)], 4) for _ in range(1200)]


def sides(rules, start=0):
    return [", ".join(rule["antecedents"]) for rule in rules.page(start, start + 15)]


def mine_baskets(lab):
    (lab.folder / "baskets.csv").write_text("\n".join(map(",".join, BASKETS)))
    output = lab.run("%mine baskets.csv -s 60 -c 10%")
    return output, fm.mine(BASKETS, support=60, confidence="10%").rules


def test_both_sliders_update_both_tables(lab):
    output = lab.run(TEXTBOOK)
    expect(column(output, 1)).to_have_text(list("jccmbb"))
    drag(output, "confidence", 0.8)
    expect(column(output, 1)).to_have_text(["c", "m"])
    drag(output, "support", 0.8)
    expect(output.locator(".fim-support-box input")).to_have_value("5")
    expect(rows(output)).to_have_count(0)
    button(output, "Itemsets 3").click()
    expect(column(output, 1)).to_have_text(["b", "c", "m"])


def test_going_below_the_mined_support_mines_again(lab):
    output = lab.run(TEXTBOOK)
    drag(output, "support", 0)
    expect(output.locator(".fim-command code")).to_have_text("%%mine -s 1 -c 50% -o shop")
    expect(column(output, 1)).to_have_text(sides(fm.mine(SHOP, support=1, confidence=0.5).rules))


def test_a_refusal_shows_and_keeps_the_table(lab):
    output = lab.run(TEXTBOOK.replace("-o shop", "--limit 8"))
    enter(output, "support-box", "1")
    expect(output.get_by_role("alert")).to_contain_text("--limit")
    expect(output.locator(".fim-support-box input")).to_have_value("3")
    expect(column(output, 1)).to_have_text(list("jccmbb"))


def test_sort_page_filter_and_save(lab):
    output, rules = mine_baskets(lab)
    expect(column(output, 1)).to_have_text(sides(rules))
    button(output, "count").click()
    expect(column(output, 1)).to_have_text(sides(rules.sort("count")))
    button(output, "count").click()
    rules = rules.sort("count", ascending=True)
    expect(column(output, 1)).to_have_text(sides(rules))
    button(output, "next page").click()
    expect(column(output, 1)).to_have_text(sides(rules, 15))

    button(output, "Save…").click()
    enter(output, "file", "kept.csv")
    expect(output.locator(".fim-saved")).to_have_text(f"Saved {len(rules)} rules to kept.csv.")
    assert not (lab.folder / "rules.csv").exists()
    assert len((lab.folder / "kept.csv").read_text(encoding="utf-8").splitlines()) == len(rules) + 1
    output.get_by_role("button", name="Save", exact=True).click()
    expect(button(output, "Replace it")).to_be_visible()

    enter(output, "pick-then", "M 1")
    button(output, "item 12").click()
    expect(column(output, 2)).to_have_text(["item 12"] * len(rules.filter(rhs="item 12")))
    expect(button(output, "item 11")).to_be_hidden()
    button(output, "then: item 12").click()
    expect(button(output, "then: item 12")).to_be_hidden()
    expect(column(output, 1)).to_have_text(sides(rules))


def test_headings_line_up_with_their_columns_in_a_narrow_pane(lab):
    output, _ = mine_baskets(lab)
    expect(rows(output)).to_have_count(15)
    edges = "cells => cells.map(cell => Math.round(cell.getBoundingClientRect().right))"
    for width in (420, 700, 1200):
        lab.page.set_viewport_size({"width": width, "height": 1200})
        lab.page.wait_for_function(
            "width => Math.abs(document.querySelector('.fim').offsetWidth - width + 150) < 100",
            arg=width,
        )
        headings = output.locator(".fim-header > *").evaluate_all(edges)
        assert headings == rows(output).first.locator("xpath=./span").evaluate_all(edges)
        assert output.locator(".fim-table").evaluate("t => t.scrollWidth <= t.clientWidth")


def test_every_tab_opens(lab):
    output = lab.run(TEXTBOOK)
    rows(output).first.click()
    expect(output.get_by_text("Of the 4 baskets with j, 3 also have c.")).to_be_visible()
    button(output, "Plots").click()
    expect(output.locator(".fim-plot svg")).to_contain_text("6 rules")
    for kind, text in [
        ("graph", "colour of its own"), ("matrix", "a cell gives"), ("items", "commonest"),
        ("thresholds", "each support keeps"),
    ]:  # fmt: skip
        button(output, kind).click()
        expect(output.locator(".fim-plot svg")).to_contain_text(text)
    button(output, "Try a basket").click()
    enter(output, "pick-add", "c")
    expect(output.locator(".fim-advice tr + tr td:first-child")).to_have_text(["b", "j"])
    button(output, "Data").click()
    expect(output.locator(".fim-report").first).to_contain_text("Items in a basket: 2 to 4")
    button(output, "Itemsets").click()
    expect(column(output, 1)).to_have_text(["b", "c", "m", "j", "b, c", "b, m", "c, j"])


def test_the_learning_tabs_open(lab):
    output = lab.run(TEXTBOOK.replace("-o shop", "-a apriori --explain --compare"))
    button(output, "Next").click()
    expect(output.get_by_text("Step 2 of")).to_be_visible()
    button(output, "Compare").click()
    expect(output.locator(".fim-report tr + tr td:nth-child(5)")).to_have_text(["7"] * 9)


def test_a_drag_queues_no_stale_work(lab):
    output = lab.run(
        "import fim_magics as fm, time\n"
        f"view = fm.mine({SHOP}, support=3, confidence=0.0).explore()\n"
        "moves = []\n"
        "slider = view.children[3].children[5]\n"
        "slider.observe(lambda change: (moves.append(change.new), time.sleep(2)), 'value')\nview"
    )
    expect(rows(output)).to_have_count(6)
    drag(output, "confidence", 0.8, steps=40)
    expect(column(output, 1)).to_have_text(["c", "m"])
    assert lab.value("len(moves)") <= 8


def test_interrupt_ends_a_cell_in_one_line_and_leaves_no_bar(lab):
    lab.run(SLOW)
    output = lab.start("%mine $dense -s 100 -a apriori")
    expect(output.locator("progress")).to_be_visible()
    lab.interrupt()
    expect(output).to_have_text("KeyboardInterrupt: stopped.")
    assert [output.output_type for output in lab.saved_outputs(2)] == ["error"]
    expect(rows(lab.run(TEXTBOOK))).to_have_count(6)


SLOW_CHECK = "ready = [[n, n + 1] for n in range(2000)]\nchecked = %mine $ready -s 1 --check"


def test_a_finished_bar_leaves_no_output_and_takes_none_with_it(lab):
    output = lab.start(SLOW_CHECK)
    expect(output).to_contain_text("against mlxtend")
    lab.run("assert checked.check.agrees")
    assert lab.saved_outputs(1) == []
    lab.run(f"print('before')\n{SLOW_CHECK}\nprint('after')")
    shown = [output.get("text") or output.data["text/html"] for output in lab.saved_outputs(3)]
    assert list(filter(None, shown)) == ["before\n", "after\n"]


def test_the_bars_of_a_slow_first_view_leave_no_output(lab):
    lab.run("from fim_magics.runtime import progress\nprogress._DELAY_SECONDS = 0")
    lab.run(TEXTBOOK)
    lab.run("progress._DELAY_SECONDS = 0.5")
    assert len(lab.saved_outputs(2)) == 2


@pytest.mark.parametrize("how", ["Interrupt", "Stop"])
def test_one_stop_ends_a_slow_update_and_those_behind_it(lab, how):
    lab.run(SLOW)
    output = lab.run("%mine $dense -s 80% -a apriori")
    expect(rows(output)).to_have_count(2)
    enter(output, "support-box", "100")
    expect(output.locator("progress")).to_be_visible()
    enter(output, "support-box", "101")
    enter(output, "size-box", "2+")
    assert lab.value("1 + 1") == 2  # so the kernel has heard all three, and is free
    lab.interrupt() if how == "Interrupt" else button(output, "Stop").click()
    expect(output.get_by_role("alert")).to_contain_text("Stopped")
    expect(button(output, "Stop")).to_be_hidden()
    expect(output.locator(".fim-support-box input")).to_have_value("80%")
    expect(output.locator(".fim-size-box input")).to_have_value("")
    expect(rows(output)).to_have_count(2)


def test_a_new_value_overrides_a_slow_update(lab):
    lab.run(SLOW)
    output = lab.run("%mine $dense -s 80% -a apriori")
    enter(output, "support-box", "100")
    expect(button(output, "Stop")).to_be_visible()
    enter(output, "support-box", "93%")
    expect(output.locator(".fim-command code")).to_contain_text("-s 93%")
    expect(output.get_by_role("alert")).to_have_count(0)


@pytest.mark.parametrize("window", [720, 1000])
def test_the_explorer_works_in_a_pane_of_400_pixels(lab, window):
    output, rules = mine_baskets(lab)
    lab.command("application:toggle-left-area")
    try:
        lab.page.set_viewport_size({"width": window, "height": 1200})
        lab.page.add_style_tag(content=".jp-WindowedPanel-outer { max-width: 400px }")
        lab.page.wait_for_function("() => document.querySelector('.fim').offsetWidth < 400")
        widths = "parts => parts.map(part => part.getBoundingClientRect().width)"
        assert min(output.locator(".noUi-base").evaluate_all(widths)) >= 130
        assert min(output.locator(".fim-pickers input").evaluate_all(widths)) >= 130
        for part in (".fim", ".fim-table"):
            assert output.locator(part).evaluate("t => t.scrollWidth <= t.clientWidth")
        drag(output, "confidence", 0.26)
        expect(button(output, "Rules")).not_to_have_text(f"Rules {len(rules)}")
        screenshot(lab.page, f"narrow {window}")
    finally:
        lab.page.add_style_tag(content=".jp-WindowedPanel-outer { max-width: none }")
        lab.command("application:toggle-left-area")


def test_a_double_click_removes_one_chip(lab):
    output = lab.run(TEXTBOOK.replace("-o shop", "--exclude m --exclude c --exclude p"))
    chip = button(output, "without: m").bounding_box()
    lab.page.mouse.click(chip["x"] + 20, chip["y"] + 10)
    expect(output.locator(".fim-chosen button")).to_have_count(2)
    lab.page.mouse.down(click_count=2)
    lab.page.mouse.up(click_count=2)
    button(output, "Itemsets").click()
    expect(column(output, 1)).to_have_text(["b", "m", "j", "b, m"])
    expect(output.locator(".fim-chosen button")).to_have_text(["without: c ✕", "without: p ✕"])


@pytest.mark.parametrize(("box", "text"), [("support-box", "2"), ("pick-then", "b")])
def test_the_first_click_on_a_tab_counts_after_typing(lab, box, text):
    output = lab.run(TEXTBOOK)
    output.locator(f".fim-{box} input").fill(text)
    button(output, "Data").hover()
    lab.page.mouse.down()
    expect(button(output, "Rules")).not_to_have_text("Rules 6")
    lab.page.mouse.up()
    expect(output.locator(".fim-report")).to_be_visible()


def test_the_keyboard_sorts_and_slides_and_hears_real_values(lab):
    output, rules = mine_baskets(lab)
    button(output, "count").focus()
    for ascending in (False, True):
        lab.page.keyboard.press("Enter")
        expect(column(output, 1)).to_have_text(sides(rules.sort("count", ascending)))
    button(output, "last page").click()
    expect(output.locator(".fim-range")).to_contain_text(f"–{len(rules)} of")
    support = output.get_by_role("slider", name="support")
    expect(support).to_have_attribute("aria-valuetext", "60 baskets")
    support.press("ArrowRight")
    box = output.get_by_role("textbox", name="exact support")
    expect(box).not_to_have_value("60")
    expect(support).to_have_attribute("aria-valuetext", f"{box.input_value()} baskets")
    for name, value in [("confidence", "10%"), ("lift", "any"), ("least size", "1 item")]:
        expect(output.get_by_role("slider", name=name)).to_have_attribute("aria-valuetext", value)


@pytest.mark.parametrize("kind", ["scatter", "graph", "matrix"])
def test_pointing_at_a_plot_names_the_rule(lab, kind):
    output = lab.run(TEXTBOOK.replace("-o shop", "--lhs j"))
    button(output, "Plots").click()
    button(output, kind).click()
    expect(output.locator(".fim-plot svg")).to_contain_text("then" if kind != "scatter" else "1.")
    output.locator(".fim-mark").last.hover(force=True)
    tip = "j → c 3 baskets (37.5%) · confidence 75.0% · lift 1.20"
    expect(output.locator(".fim-tip")).to_have_text(tip)


def test_a_magic_above_the_last_line_shows(lab):
    lab.run(f"shop = {SHOP}")
    output = lab.run("%mine $shop -s 3 -c 80%\n%mine $shop -s 3 -c 50%\nprint('done')")
    expect(output.locator(".fim-tabs button:first-child")).to_have_text(["Rules 2", "Rules 6"])
    expect(output.locator(".fim-still:visible")).to_have_count(0)


def test_item_names_are_text(lab):
    lab.run(f"odd = [[name, 'z'] for name in {ODD_NAMES!r}]")
    static = lab.run("%mine $odd -s 1 --static")
    output = lab.run("%mine $odd -s 1")
    expect(rows(output)).to_have_count(len(ODD_NAMES))
    assert set(column(output, 1).all_inner_texts()) >= set(ODD_NAMES[:10])
    button(output, "Plots").click()
    button(output, "items").click()
    expect(output.locator(".fim-plot svg")).to_contain_text("$5 off $10")
    button(output, "Rules").click()
    enter(output, "pick-if", ODD_NAMES[0])
    expect(column(output, 1)).to_have_text([ODD_NAMES[0]])
    expect(static).to_contain_text("$5 off $10")
    assert lab.page.locator(".jp-OutputArea :is(img[onerror], mjx-container)").count() == 0
    assert lab.page.evaluate("window.hacked") is None


def test_running_again_frees_the_explorer_and_the_file_stays_small(lab):
    count = "len(__import__('ipywidgets').widgets.widget._instances)"
    lab.run("wide = [list(range(11))] * 2")
    output = lab.run("%mine $wide -s 2")
    expect(button(output, "Rules")).to_have_text("Rules 173,052")
    before = lab.value(count)
    for _ in range(3):
        lab.run_again(2)
    expect(rows(output)).to_have_count(15)
    assert lab.value(count) == before
    saved = lab.saved()
    assert len(saved) < 20_000
    assert "173,052 rules" in "".join(
        json.loads(saved)["cells"][2]["outputs"][-1]["data"]["text/html"]
    )


def test_tab_completes_a_flag(lab):
    cell = lab.add("")
    cell.locator(".cm-content").click()
    lab.page.keyboard.type("%mine --non-r", delay=30)
    expect(cell.locator(".jp-mod-completer-enabled")).to_be_visible()
    lab.page.keyboard.press("Tab")
    expect(lab.page.locator(".jp-Completer-item")).to_contain_text(["--non-redundant"])
    lab.page.keyboard.press("Enter")
    expect(cell.locator(".cm-content")).to_have_text("%mine --non-redundant")


def test_unclear_data_shows_its_rows_beside_each_reading(lab):
    items = ["whole milk", "<u>rye</u>", "tea", "$5 jam$", "eggs", "rice", "salt"]
    visits = [f"{n % 5 + 1800},2024-03-0{n % 3 + 1},{items[n % 7]}" for n in range(30)]

    (lab.folder / "visits.csv").write_text("\n".join(["Member,Date,Item", *visits]))
    output = lab.run("%mine visits.csv -s 2")
    expect(output.locator("table")).to_contain_text(["<u>rye</u>"])
    expect(output.locator("table")).to_have_count(1)
    expect(output).to_contain_text("%mine visits.csv -s 2 --basket Member --basket Date")
