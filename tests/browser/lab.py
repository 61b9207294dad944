"""Start JupyterLab with settings of its own, and use a notebook as a person would."""

import json
import os
import secrets
import subprocess
import sys
import time
from contextlib import contextmanager

import nbformat

SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "apputils-extension/themes": {"adaptive-theme": True},
    "notebook-extension/tracker": {"windowingMode": "none"},
}


@contextmanager
def running_server(home):
    """Yields the notebook's address. Its folder is `home / "work"`."""
    (home / "work").mkdir()
    for plugin, values in SETTINGS.items():
        path = home / "config/lab/user-settings/@jupyterlab" / f"{plugin}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values))
    kernel = {"name": "python3", "display_name": "Python 3"}
    notebook = nbformat.v4.new_notebook(metadata={"kernelspec": kernel})
    nbformat.write(notebook, home / "work/test.ipynb")
    token = secrets.token_hex()
    environment = os.environ | {
        "JUPYTER_CONFIG_DIR": str(home / "config"),
        "JUPYTER_DATA_DIR": str(home / "data"),
        "JUPYTER_RUNTIME_DIR": str(home / "runtime"),
        "IPYTHONDIR": str(home / "ipython"),
        "JUPYTER_TOKEN": token,
    }
    arguments = [
        "--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", "--expose-app-in-browser",
        "--LabApp.extension_manager=readonly", "--LabApp.news_url=None",
    ]  # fmt: skip
    with (home / "server.log").open("w") as log:
        server = subprocess.Popen(
            [sys.executable, "-m", "jupyterlab", *arguments],
            cwd=home / "work", env=environment, stdout=log, stderr=log,
        )  # fmt: skip
    try:
        yield f"http://127.0.0.1:{_port(server, home)}/lab/tree/test.ipynb?token={token}"
    finally:
        server.terminate()
        server.wait(30)


def _port(server, home):
    record = home / f"runtime/jpserver-{server.pid}.json"
    deadline = time.monotonic() + 90
    while server.poll() is None and time.monotonic() < deadline:
        if record.exists() and "is running at" in (home / "server.log").read_text():
            return json.loads(record.read_text())["port"]
        time.sleep(0.1)
    raise RuntimeError((home / "server.log").read_text())


class Lab:
    def __init__(self, browser, url, home):
        from playwright.sync_api import expect

        expect.set_options(timeout=30_000)
        self.folder = home / "work"
        self.page = browser.new_page(viewport={"width": 1200, "height": 1200})
        self.page.set_default_timeout(60_000)
        self.page.goto(url)
        self.page.wait_for_selector(".jp-Notebook .jp-Cell")
        self._in_notebook("await app.restored; await panel.sessionContext.ready")
        if self._in_notebook("return !app.shell.leftCollapsed"):
            self.command("application:toggle-left-area")
        self.run("%load_ext fim_magics")

    def _in_notebook(self, script, argument=None):
        return self.page.evaluate(
            "async argument => { const app = window.jupyterapp, panel = app.shell.currentWidget,"
            f" notebook = panel.content, model = notebook.model.sharedModel; {script} }}",
            argument,
        )

    def command(self, name):
        self._in_notebook("await app.commands.execute(argument)", name)

    def clear(self):
        self._in_notebook(
            "model.insertCell(0, {cell_type: 'code'}); model.deleteCellRange(1, model.cells.length)"
        )

    def add(self, code):
        """Type a new last cell, and return it."""
        index = self._in_notebook(
            "model.addCell({cell_type: 'code', source: argument, metadata: {trusted: true}});"
            "notebook.deselectAll(); return notebook.activeCellIndex = model.cells.length - 1",
            code,
        )
        return self.page.locator(".jp-Notebook .jp-Cell").nth(index)

    def start(self, code):
        """Run a new cell without waiting for it. Returns its output area."""
        cell = self.add(code)
        self._in_notebook("app.commands.execute('notebook:run-cell')")
        return cell.locator(".jp-OutputArea")

    def run(self, code):
        cell = self.add(code)
        self.command("notebook:run-cell")
        return cell.locator(".jp-OutputArea")

    def run_again(self, index):
        self._in_notebook("notebook.deselectAll(); notebook.activeCellIndex = argument", index)
        self.command("notebook:run-cell")

    def value(self, expression):
        """What the kernel makes of a Python expression, passed through JSON."""
        reply = self._in_notebook(
            "const future = panel.sessionContext.session.kernel.requestExecute("
            "{code: '', silent: true, user_expressions: {it: argument}});"
            "return (await future.done).content.user_expressions.it",
            f"__import__('json').dumps({expression}).encode().hex()",
        )
        assert reply["status"] == "ok", reply
        return json.loads(bytes.fromhex(reply["data"]["text/plain"].strip("'")))

    def saved(self):
        self._in_notebook("await panel.context.save()")
        return (self.folder / "test.ipynb").read_text()
