"""Fixtures that run cells in a real IPython shell."""

import atexit

import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config


@pytest.fixture
def shell(tmp_path, monkeypatch):
    """IPython with the magic loaded, in a folder that holds shop.csv."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / ".ipython"))
    (tmp_path / "shop.csv").write_text("whole milk,bread\nwhole milk,bread,jam\nbread,jam\ntea\n")
    InteractiveShell.clear_instance()
    shell = InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}))
    shell.run_line_magic("load_ext", "fim_magics")
    yield shell
    # Or each shell would collect garbage when the tests end, for over a minute in all.
    atexit.unregister(shell.atexit_operations)
    InteractiveShell.clear_instance()


@pytest.fixture
def run(shell):
    """Run a cell and return its value. Its error is raised."""

    def run(code):
        outcome = shell.run_cell(code, store_history=True)
        outcome.raise_error()
        return outcome.result

    return run
