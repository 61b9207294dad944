import atexit
import gc
import os
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from fim_magics.compiler import kernels

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"

# The first example pays for compiling, so there is no deadline.
settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile(
    "deep", settings.get_profile("quick"), derandomize=False, max_examples=2000
)
settings.load_profile("quick")

# Only the tests of the warm-up want a child that compiles.
os.environ["FIM_MAGICS_BACKGROUND"] = "0"

# A background job starts with SIGINT ignored, and the tests of Interrupt need it heard.
signal.signal(signal.SIGINT, signal.default_int_handler)

# The tests hold millions of objects, which Python would search for cycles far too often.
gc.set_threshold(50_000)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A worker takes a whole file, and one takes all the browser tests, which share a server."""
    for item in items:
        is_browser = item.path.parent.name == "browser"
        item.add_marker(pytest.mark.xdist_group("browser" if is_browser else item.path.name))


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the real data sets (../shared/data) are not here")
    return SHARED_DATA


@pytest.fixture(params=["never", "always"], ids=["interpreted", "compiled"])
def both_ways(request, monkeypatch):
    """Small data would otherwise never reach the compiled kernels."""
    monkeypatch.setattr(kernels, "POLICY", request.param)


@pytest.fixture
def compiled(monkeypatch):
    monkeypatch.setattr(kernels, "POLICY", "always")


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
