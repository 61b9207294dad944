"""One round of the explorer in Notebook 7 and in Voilà."""

from browser.controls import SLOW, TEXTBOOK, button, column, drag, enter, expect, rows
from browser.lab import Lab, new_page, screenshot, write_notebook
from browser.server import running_server

CELLS = ("%load_ext fim_magics", TEXTBOOK, f"{SLOW}\n%mine $dense -s 80% -a apriori")


def drive(output, slow):
    expect(rows(output)).to_have_count(6)
    expect(output.locator(".fim-still")).to_be_hidden()
    drag(output, "confidence", 0.8)
    expect(column(output, 1)).to_have_text(["c", "m"])
    enter(output, "pick-if", "m")
    expect(column(output, 1)).to_have_text(["m"])
    button(output, "if: m").click()
    button(output, "Plots").click()
    expect(output.locator(".fim-plot svg")).to_contain_text("2 rules")
    expect(output.get_by_role("slider", name="support")).to_be_visible()
    enter(slow, "support-box", "100")
    button(slow, "Stop").click()
    expect(slow.get_by_role("alert")).to_contain_text("Stopped")
    expect(output.locator(".fim-unsaved")).to_be_hidden()


def test_notebook_7(chromium, tmp_path):
    with running_server("notebook", tmp_path) as server:
        lab = Lab(chromium, server, "shop.ipynb", route="notebooks")
        drive(*list(map(lab.run, CELLS))[1:])
        screenshot(lab.page, "notebook 7")
        assert "2 rules" in lab.saved_outputs(2)[1].data["text/plain"]
        lab.close()


def test_voila(chromium, tmp_path):
    with running_server("voila", tmp_path) as server:
        write_notebook(server.folder / "shop.ipynb", *CELLS)
        page = new_page(chromium)
        page.goto(server.url("voila/render/shop.ipynb"))
        outputs = page.locator(".jp-Cell").filter(has=page.locator(".fim"))
        drive(outputs.nth(0), outputs.nth(1))
        screenshot(page, "voila")
        page.close()
