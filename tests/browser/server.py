"""Start JupyterLab, Notebook or Voilà on loopback, with settings of its own."""

import json
import os
import secrets
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import nbformat
from nbformat.sign import NotebookNotary

SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "apputils-extension/themes": {"adaptive-theme": True},
    "notebook-extension/tracker": {"windowingMode": "none"},
}
# Another environment's Python, to try its JupyterLab and kernel.
PYTHON = os.environ.get("FIM_TEST_PYTHON", sys.executable)
LAB_FLAGS = ("--allow-root", "--ip=127.0.0.1", "--expose-app-in-browser")
FLAGS = {
    "jupyterlab": (*LAB_FLAGS, "--LabApp.extension_manager=readonly", "--LabApp.news_url=None"),
    "notebook": LAB_FLAGS,
    "voila": ("--Voila.ip=127.0.0.1",),
}


class Server(NamedTuple):
    address: str
    token: str
    folder: Path
    environment: dict

    def url(self, path):
        return f"{self.address}/{path}{'&' if '?' in path else '?'}token={self.token}"

    def trust(self, name):
        """As `jupyter trust` does."""
        notary = NotebookNotary(data_dir=self.environment["JUPYTER_DATA_DIR"])
        notary.sign(nbformat.read(self.folder / name, nbformat.NO_CONVERT))
        notary.store.close()

    def jupyter(self, *arguments):
        """Run a command such as nbconvert as the server's user would."""
        command = [PYTHON, "-m", *arguments]
        subprocess.run(command, cwd=self.folder, env=self.environment, check=True)


@contextmanager
def running_server(app, home):
    (home / "work").mkdir()
    for plugin, values in SETTINGS.items():
        path = home / "config/lab/user-settings/@jupyterlab" / f"{plugin}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values))
    token, port = secrets.token_hex(), _free_port()
    environment = os.environ | {
        "JUPYTER_CONFIG_DIR": str(home / "config"),
        "JUPYTER_DATA_DIR": str(home / "data"),
        "JUPYTER_RUNTIME_DIR": str(home / "runtime"),
        "IPYTHONDIR": str(home / "ipython"),
        "JUPYTER_TOKEN": token,
    }
    with (home / "server.log").open("w") as log:
        process = subprocess.Popen(
            [PYTHON, "-m", app, "--no-browser", f"--port={port}", *FLAGS[app]],
            cwd=home / "work", env=environment, stdout=log, stderr=log,
        )  # fmt: skip
    try:
        deadline = time.monotonic() + 90
        while "is running at" not in (text := (home / "server.log").read_text(encoding="utf-8")):
            assert process.poll() is None, text
            assert time.monotonic() < deadline, text
            time.sleep(0.1)
        yield Server(f"http://127.0.0.1:{port}", token, home / "work", environment)
    finally:
        process.terminate()
        process.wait(30)


def _free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
