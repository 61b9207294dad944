import gc
import weakref

import ipywidgets
import pytest
from display.driver import Driver

CELL = "%%mine -s 2\na b\na b c\nb c"
VIEW = "application/vnd.jupyter.widget-view+json"


@pytest.fixture
def notebook(shell):
    """The shell, passing for a kernel."""
    shell.kernel = None
    shell.parent_header = {}
    return shell


def live_widgets():
    module = ipywidgets.widgets.widget
    return module._instances if hasattr(module, "_instances") else ipywidgets.Widget.widgets


def test_one_output_holds_the_widget_and_the_static_forms(notebook, run):
    assert set(run(CELL)._repr_mimebundle_()) == {VIEW, "text/html", "text/plain"}


@pytest.mark.parametrize(
    "cell", ["%mine shop.csv --static", "%config MineMagics.static = True\n%mine shop.csv"]
)
def test_static_makes_no_widget(notebook, run, cell):
    before = set(live_widgets())
    assert set(run(cell)._repr_mimebundle_()) == {"text/html", "text/plain"}
    assert set(live_widgets()) <= before


def test_200_runs_leave_the_widget_count_flat(notebook, run):
    before = set(live_widgets())
    run(CELL)
    one_explorer = len(set(live_widgets()) - before)
    for _ in range(200):
        run(CELL)
    assert len(set(live_widgets()) - before) == one_explorer > 0


def test_a_cell_frees_its_explorer_when_edited_or_deleted(notebook, run):
    before = set(live_widgets())

    def explore_in(cell_id, **metadata):
        notebook.parent_header = {"metadata": {"cellId": cell_id, **metadata}}
        run("result = %mine shop.csv -s 1\nexplorer = result.explore()")
        return notebook.user_ns["explorer"]

    ui = Driver(explore_in("first"))
    for at in range(5):
        ui["tabs"].index = at
    ui.explorer.support = 2
    view = weakref.ref(ui.explorer.result)
    second = explore_in("second")
    assert ui.explorer.comm is not None
    notebook.parent_header = {"metadata": {"cellId": "first"}}
    run("'edited'")
    assert ui.explorer.comm is None
    assert second.comm is not None
    del ui
    gc.collect()
    assert view() is None
    notebook.parent_header = {"metadata": {"cellId": "third", "deletedCells": ["second"]}}
    run("1")
    assert set(live_widgets()) <= before
