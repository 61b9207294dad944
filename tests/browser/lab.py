"""Use a notebook in JupyterLab or Notebook 7 as a person would."""

import json
import os
import re

import nbformat


def write_notebook(path, *codes):
    kernel = {"name": "python3", "display_name": "Python 3"}
    cells = list(map(nbformat.v4.new_code_cell, codes))
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}), path)


def new_page(browser):
    from playwright.sync_api import expect

    expect.set_options(timeout=30_000)
    page = browser.new_page(viewport={"width": 1200, "height": 1200})
    page.set_default_timeout(60_000)
    return page


def screenshot(page, name):
    """For a person to look at, if FIM_SCREENSHOTS names a folder."""
    if folder := os.environ.get("FIM_SCREENSHOTS"):
        page.screenshot(path=f"{folder}/{re.sub(r'[^A-Za-z0-9]+', '-', name)}.png")


class Lab:
    """One notebook, open in a page of its own."""

    def __init__(self, browser, server, name, route="lab/workspaces/{stem}/tree"):
        self.server, self.folder, self.path = server, server.folder, server.folder / name
        if not self.path.exists():
            write_notebook(self.path)
        self.page = new_page(browser)
        self.page.goto(server.url(f"{route.format(stem=self.path.stem)}/{name}"))
        self._await_notebook()
        if self._in_notebook("return app.shell.leftCollapsed === false"):
            self.command("application:toggle-left-area")

    def _await_notebook(self):
        self.page.wait_for_selector(".jp-Notebook .jp-Cell")
        self.page.evaluate("() => window.jupyterapp.restored")
        self.page.wait_for_function("() => window.jupyterapp.shell.currentWidget?.sessionContext")
        self._in_notebook("await panel.sessionContext.ready")

    def reload(self):
        self.page.reload()
        self._await_notebook()

    def shut_down(self):
        self._in_notebook("await panel.sessionContext.shutdown()")

    def close(self):
        self.shut_down()
        self.page.close()

    def output(self, index):
        return self.page.locator(".jp-Notebook .jp-Cell").nth(index).locator(".jp-OutputArea")

    def select(self, index):
        self._in_notebook("notebook.deselectAll(); notebook.activeCellIndex = argument", index)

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
        self.select(index)
        self.command("notebook:run-cell")

    def interrupt(self):
        """Returns once the kernel takes cells again: it skips any sent just after an error."""
        self.command("notebook:interrupt-kernel")
        self._in_notebook(
            "const kernel = panel.sessionContext.session.kernel;"
            "const ask = () => kernel.requestExecute({code: '', silent: true}).done;"
            "while ((await ask()).content.status === 'aborted');"
        )

    def pause_for_undo(self):
        """Edits made in quick succession would be undone as one."""
        self._in_notebook("model.clearUndoHistory()")

    def restart(self):
        self._in_notebook("await panel.sessionContext.restartKernel()")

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
        return self.path.read_text(encoding="utf-8")

    def saved_outputs(self, index):
        return nbformat.reads(self.saved(), 4).cells[index].outputs
