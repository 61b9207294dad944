"""One JupyterLab server on loopback, and one Chromium, for every browser test."""

import os
import shutil

import pytest
from browser.lab import Lab, running_server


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
def open_lab(chromium, tmp_path_factory):
    home = tmp_path_factory.mktemp("lab")
    with running_server(home) as url:
        yield Lab(chromium, url, home)


@pytest.fixture
def lab(open_lab):
    """An empty notebook, whose kernel has loaded the magic."""
    open_lab.clear()
    return open_lab
