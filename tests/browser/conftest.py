"""One JupyterLab server on loopback, and one Chromium, for every browser test."""

import os
import shutil

import pytest
from browser.lab import Lab, screenshot
from browser.server import running_server


@pytest.fixture(scope="session")
def chromium():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        missing = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        missing("the browser tests need Chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path)
        yield browser
        browser.close()


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with running_server("jupyterlab", tmp_path_factory.mktemp("lab")) as server:
        yield server


@pytest.fixture(scope="session")
def open_lab(chromium, server):
    lab = Lab(chromium, server, "test.ipynb")
    lab.run("%load_ext fim_magics")
    return lab


@pytest.fixture
def lab(open_lab, request):
    """An empty notebook, whose kernel has loaded the magic."""
    open_lab.clear()
    yield open_lab
    screenshot(open_lab.page, request.node.name)
    open_lab.page.set_viewport_size({"width": 1200, "height": 1200})


@pytest.fixture
def open_notebook(chromium, server, request):
    """Opens a notebook with a kernel of its own."""
    opened = []

    def open_notebook(name):
        opened.append(Lab(chromium, server, name))
        return opened[-1]

    yield open_notebook
    for lab in opened:
        screenshot(lab.page, request.node.name)
        lab.close()
