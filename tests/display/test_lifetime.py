"""The two outputs of a widget, and when its widgets are freed."""

import gc
import weakref
from types import SimpleNamespace

import ipywidgets
import pytest
from bs4 import BeautifulSoup
from helpers.explorer import Driver

CELL = "%%mine -s 2\na b\na b c\nb c"
VIEW = "application/vnd.jupyter.widget-view+json"


@pytest.fixture
def notebook(shell, monkeypatch):
    """The shell, passing for a kernel. `outputs` holds what it displayed, as a page would."""
    shell.request, shell.outputs = {}, {}

    def publish(data, transient=None, **_):
        shell.outputs[(transient or {}).get("display_id", len(shell.outputs))] = data

    shell.kernel = SimpleNamespace(get_parent=lambda: shell.request)
    monkeypatch.setattr(shell.display_pub, "publish", publish)
    return shell


def live_widgets():
    module = ipywidgets.widgets.widget
    return module._instances if hasattr(module, "_instances") else ipywidgets.Widget.widgets


def test_the_widget_and_its_still_are_two_outputs(notebook, run):
    run(CELL)
    widget, still = notebook.outputs.values()
    assert set(widget) == {VIEW, "text/plain"}
    assert set(still) == {"text/html", "text/plain"}
    assert still["text/plain"].endswith("\n%%mine -s 2")


def test_the_still_is_the_view_last_on_screen(notebook, run):
    run("wide = [list('abcde')] * 2 + [list('abc')]\nshop = %mine $wide -s 2 -c 0.1")
    ui = Driver(run("shop.explore()"))
    ui["confidence"].value = 70
    ui["Columns"].click()
    ui.pick("columns", "jaccard")
    ui.pick("header", "count")
    ui["next"].click()
    page = BeautifulSoup(list(notebook.outputs.values())[-1]["text/html"], "html.parser")
    rules = [[td.get_text() for td in tr] for tr in page.select("table")[-1].select("tr + tr")]
    assert rules == ui.rows()
    assert "16 to 30 by count" in page.get_text()
    assert page.code.get_text() == "%mine $wide -s 2 -c 70% -o shop"

    ui.pick("tabs", "Try")
    ui.type("add", "d")
    assert "For d\nrecommend" in list(notebook.outputs.values())[-1]["text/plain"]


@pytest.mark.parametrize(
    "cell", ["%mine shop.csv --static", "%config MineMagics.static = True\n%mine shop.csv"]
)
def test_static_makes_no_widget(notebook, run, capsys, cell):
    before = set(live_widgets())
    run(cell)
    assert "4 baskets" in capsys.readouterr().out
    assert set(live_widgets()) <= before


def test_200_runs_leave_the_widget_count_flat(notebook, run):
    before = set(live_widgets())
    run(CELL)
    one_explorer = len(set(live_widgets()) - before)
    for _ in range(200):
        run(CELL)
    assert len(set(live_widgets()) - before) == one_explorer > 0


def test_a_cell_frees_its_explorer_when_edited_or_long_deleted(notebook, run):
    before = set(live_widgets())

    def explore_in(cell_id, **metadata):
        notebook.request = {"metadata": {"cellId": cell_id, **metadata}}
        run("result = %mine shop.csv -s 1\nexplorer = result.explore()")
        return notebook.user_ns["explorer"]

    ui = Driver(explore_in("first"))
    ui.open_every_tab()
    ui.explorer.support = 2
    view = weakref.ref(ui.explorer.result)
    notebook.request = {"metadata": {"cellId": "first"}}
    run("del explorer")
    assert set(live_widgets()) <= before
    del ui
    gc.collect()
    assert view() is None

    explorers = [explore_in(str(n), deletedCells=[str(n - 1)]) for n in range(13)]
    assert [explorer.comm is None for explorer in explorers] == [True] * 2 + [False] * 11
