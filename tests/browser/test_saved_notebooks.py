"""What a notebook shows once its kernel is gone: reopened, exported, reloaded or rearranged."""

import nbformat
import pytest
from browser.controls import TEXTBOOK, button, enter, expect, rows
from browser.lab import Lab, new_page, screenshot, write_notebook

STEPS = "shop.at(algorithm='fpgrowth', explain=True).trace"
SAVE_STATE = "@jupyter-widgets/jupyterlab-manager:saveWidgetState"
LAST_LINE = "%%mine -s 3 -c 80% -o shop"


@pytest.fixture(scope="module")
def saved(chromium, server):
    """Notebooks whose kernel was shut down, by how each was saved."""
    lab = Lab(chromium, server, "first.ipynb")
    lab.run("%load_ext fim_magics")
    output = lab.run(TEXTBOOK)
    lab.run(STEPS)
    enter(output, "confidence-box", "80%")
    button(output, "Plots").click()
    expect(output.locator(".fim-still img")).to_have_count(1)
    notebooks = {"plain": lab.saved()}
    lab.command(SAVE_STATE)
    notebooks["widget-state"] = lab.saved()
    lab.command(SAVE_STATE)
    lab.close()
    write_notebook(
        server.folder / "run.ipynb",
        "",
        "%load_ext fim_magics",
        TEXTBOOK.replace("50%", "80%"),
        STEPS,
    )
    server.jupyter("nbconvert", "--execute", "--inplace", "run.ipynb")
    notebooks["nbconvert"] = (server.folder / "run.ipynb").read_text(encoding="utf-8")
    for way, text in notebooks.items():
        assert ("widgets" in nbformat.reads(text, 4).metadata) == (way != "plain")
    return notebooks


def copy_of(saved, server, way, name):
    """Its own metadata keeps the copy from being trusted along with the original."""
    notebook = nbformat.reads(saved[way], 4)
    notebook.metadata["copy"] = name
    nbformat.write(notebook, server.folder / name)
    return name


def expect_the_last_view(page):
    body = page.locator("body")
    for text in ("2 rules", LAST_LINE, "The result"):
        expect(body.get_by_text(text, exact=False).locator("visible=true").last).to_be_visible()
    expect(body.locator("tr:visible").filter(has_text="80.0%")).to_have_count(2)
    expect(body.locator(".fim:visible")).to_have_count(0)
    shown = body.inner_text()
    assert not [junk for junk in ("widget", "<", "{display") if junk in shown], shown


@pytest.mark.parametrize("trust", ["trusted", "untrusted"])
@pytest.mark.parametrize("way", ["plain", "widget-state", "nbconvert"])
def test_a_reopened_notebook_shows_the_last_view(saved, server, open_notebook, way, trust):
    name = copy_of(saved, server, way, f"{way[0]}-{trust}.ipynb")
    if trust == "trusted":
        server.trust(name)
    lab = open_notebook(name)
    widget = lab.output(2).locator(".jp-OutputArea-output").first
    if trust == "untrusted":
        expect(widget).to_have_text("")
    else:  # wait until the widget has failed, or has come back dead
        expect(widget).to_contain_text("model not found" if way == "plain" else "hide redundant")
    expect_the_last_view(lab.page)
    expect(lab.output(3).locator("img").first).to_be_visible()


@pytest.mark.parametrize("sanitised", ["true", "false"])
@pytest.mark.parametrize("way", ["plain", "widget-state"])
def test_an_export_shows_the_last_view(saved, server, chromium, way, sanitised):
    name = copy_of(saved, server, way, "exported.ipynb")
    page = new_page(chromium)
    html = page.request.get(server.url(f"nbconvert/html/{name}?sanitize_html={sanitised}")).text()
    page.route("**/*", lambda route: route.abort())  # its scripts are on the internet
    page.set_content(html)
    screenshot(page, f"export {way} {sanitised}")
    expect_the_last_view(page)
    page.close()


def test_a_reload_shows_the_tables_while_the_kernel_is_busy(open_notebook):
    lab = open_notebook("busy.ipynb")
    lab.run("%load_ext fim_magics")
    expect(rows(lab.run(TEXTBOOK))).to_have_count(6)
    waiting = lab.start("import time\nprint('waiting')\ntime.sleep(600)")
    expect(waiting).to_contain_text("waiting")
    lab.saved()
    lab.reload()
    output = lab.output(2)
    expect(output.get_by_text("6 rules")).to_be_visible()
    assert "widget" not in output.inner_text()
    screenshot(lab.page, "reloaded while busy")
    lab.interrupt()
    expect(rows(output).first).to_be_visible()
    expect(output.locator(".fim-still")).to_be_hidden()
    # JupyterLab now drops the updates of the static form, and the explorer says so.
    expect(output.locator(".fim-unsaved")).to_be_hidden()
    enter(output, "confidence-box", "80%")
    expect(output.locator(".fim-unsaved")).to_be_visible()


def test_a_restart_or_close_brings_the_tables_back(open_notebook):
    lab = open_notebook("restart.ipynb")
    lab.run("%load_ext fim_magics")
    first, second = lab.run(TEXTBOOK), lab.run("explorer = shop.explore()\nexplorer")
    expect(rows(second)).to_have_count(6)
    lab.run("explorer.confidence = '80%'\nexplorer.close()")
    expect(second.get_by_text("2 rules")).to_be_visible()
    expect(first.locator(".fim-still")).to_be_hidden()
    lab.restart()
    expect(first.get_by_text("6 rules")).to_be_visible()
    expect(first.locator(".fim")).to_be_hidden()


def test_a_shutdown_brings_the_tables_back(open_notebook):
    lab = open_notebook("shutdown.ipynb")
    lab.run("%load_ext fim_magics")
    output = lab.run(TEXTBOOK)
    expect(rows(output)).to_have_count(6)
    lab.shut_down()
    expect(output.get_by_text("6 rules")).to_be_visible()
    expect(output.locator(".fim")).to_be_hidden()


@pytest.mark.parametrize(
    "commands", [("cut-cell", "paste-cell-below"), ("delete-cell", "undo-cell-action")]
)
def test_a_moved_cell_stays_alive(lab, commands):
    expect(rows(lab.run(TEXTBOOK))).to_have_count(6)
    lab.pause_for_undo()
    for command in commands:
        lab.command(f"notebook:{command}")
    lab.run("1")
    output = lab.output(1)
    enter(output, "confidence-box", "80%")
    expect(rows(output)).to_have_count(2)
    expect(rows(output).first).to_be_visible()
