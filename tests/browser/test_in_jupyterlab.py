"""The explorer as a person uses it. Each test reads the rows that are on the page."""

import json
import random
import re

import pytest
from display.driver import ODD_NAMES, SHOP

import fim_magics as fm

expect = pytest.importorskip("playwright.sync_api").expect

TEXTBOOK = "%%mine -s 3 -c 50% -o shop\n" + "\n".join(", ".join(basket) for basket in SHOP)
RANDOM = random.Random(1)
BASKETS = [RANDOM.sample([f"item {i}" for i in range(14)], 4) for _ in range(1200)]
# Counting its candidates takes long at a low support, and no time at a high one.
SLOW = """import numpy as np
matrix = np.random.default_rng(0).random((40_000, 60)) < np.r_[0.95, 0.95, [0.5] * 58]
dense = [np.flatnonzero(row) for row in matrix]"""


def rows(output):
    return output.locator(".fim-rows .fim-line")


def column(output, position):
    return rows(output).locator(f"xpath=./span[{position}]")


def button(output, name):
    return output.get_by_role("button", name=re.compile(f"^{re.escape(name)}")).first


def enter(output, name, text):
    box = output.locator(f".fim-{name} input")
    box.fill(text)
    box.press("Enter")


def drag(output, name, share, steps=8):
    track = output.locator(f".fim-{name} .noUi-base").bounding_box()
    output.locator(f".fim-{name} .noUi-handle").last.hover()
    mouse = output.page.mouse
    mouse.down()
    mouse.move(track["x"] + share * track["width"], track["y"] + 2, steps=steps)
    mouse.up()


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
    expect(output.locator(".fim-command")).to_have_text("%%mine -s 1 -c 50%")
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
    button(output, "›").click()
    expect(column(output, 1)).to_have_text(sides(rules, 15))

    button(output, "Save CSV").click()
    output.get_by_role("button", name="Save", exact=True).click()
    expect(output.locator(".fim-saved")).to_have_text(f"Saved {len(rules)} rules to rules.csv.")
    assert len((lab.folder / "rules.csv").read_text().splitlines()) == len(rules) + 1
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
    for width in (700, 1200):
        lab.page.set_viewport_size({"width": width, "height": 1200})
        lab.page.wait_for_function(
            "width => Math.abs(document.querySelector('.fim').offsetWidth - width + 150) < 100",
            arg=width,
        )
        headings = output.locator(".fim-header button").evaluate_all(edges)
        assert headings == rows(output).first.locator("xpath=./span").evaluate_all(edges)
        assert output.locator(".fim-table").evaluate("t => t.scrollWidth <= t.clientWidth")


def test_every_tab_opens(lab):
    output = lab.run(TEXTBOOK)
    rows(output).first.click()
    expect(output.get_by_text("3 of the 4 baskets with j also have c.")).to_be_visible()
    button(output, "Plots").click()
    expect(output.locator(".fim-plot svg")).to_contain_text("6 rules")
    for kind, text in [
        ("graph", "larger dot"), ("matrix", "larger square"), ("items", "commonest"),
        ("thresholds", "each support keeps"),
    ]:  # fmt: skip
        button(output, kind).click()
        expect(output.locator(".fim-plot svg")).to_contain_text(text)
    button(output, "Try a basket").click()
    enter(output, "pick-add", "c")
    expect(output.locator(".fim-advice td:first-child")).to_have_text(["b", "j"])
    button(output, "Data").click()
    expect(output.locator(".fim-report")).to_contain_text("Items in a basket: 2 to 4")
    button(output, "Itemsets").click()
    expect(column(output, 1)).to_have_text(["b", "c", "m", "j", "b, c", "b, m", "c, j"])


def test_the_learning_tabs_open(lab):
    output = lab.run(TEXTBOOK.replace("-o shop", "-a apriori --explain --compare"))
    button(output, "Next").click()
    expect(output).to_contain_text("Step 2 of")
    button(output, "Compare").click()
    expect(output.locator(".fim-report td:nth-child(5)")).to_have_text(["7"] * 9)


def test_a_drag_queues_no_stale_work(lab):
    output = lab.run(
        "import fim_magics as fm, time\n"
        f"view = fm.mine({SHOP}, support=3, confidence=0.0).explore()\n"
        "moves = []\n"
        "slider = view.children[2].children[5]\n"
        "slider.observe(lambda change: (moves.append(change.new), time.sleep(2)), 'value')\nview"
    )
    expect(rows(output)).to_have_count(6)
    drag(output, "confidence", 0.8, steps=40)
    expect(column(output, 1)).to_have_text(["c", "m"])
    assert lab.value("len(moves)") <= 8


def test_interrupt_ends_a_cell_and_leaves_no_bar(lab):
    lab.run(SLOW)
    output = lab.start("%mine $dense -s 100 -a apriori")
    expect(output.locator("progress")).to_be_visible()
    lab.command("notebook:interrupt-kernel")
    expect(output).to_contain_text("KeyboardInterrupt")
    expect(output.locator("progress")).to_have_count(0)
    assert "<progress" not in lab.saved()
    expect(rows(lab.run(TEXTBOOK))).to_have_count(6)


def test_interrupt_ends_a_slider_move_and_keeps_the_table(lab):
    lab.run(SLOW)
    output = lab.run("%mine $dense -s 80% -a apriori")
    expect(rows(output)).to_have_count(2)
    enter(output, "support-box", "100")
    expect(output.locator("progress")).to_be_visible()
    lab.command("notebook:interrupt-kernel")
    expect(output.get_by_role("alert")).to_contain_text("Interrupted")
    expect(output.locator(".fim-support-box input")).to_have_value("80%")
    expect(rows(output)).to_have_count(2)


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
    assert lab.page.locator(".jp-OutputArea :is(img, mjx-container)").count() == 0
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
