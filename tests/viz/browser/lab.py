"""A real JupyterLab on loopback, with one notebook open in Chromium."""

import json
import os
import secrets
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

PATIENCE = 180  # seconds; a loaded machine is slow, and a passing test never waits this long

_KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
_NOTEBOOK = {"nbformat": 4, "nbformat_minor": 5, "metadata": {"kernelspec": _KERNEL}, "cells": []}
_SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "notebook-extension/tracker": {"windowingMode": "none"},
}
_RUN = """async ([code, keep]) => {
  const notebook = jupyterapp.shell.currentWidget.content, cells = notebook.model.sharedModel;
  const before = cells.cells.length;
  cells.addCell({ cell_type: "code", source: code });
  if (!keep) cells.deleteCellRange(0, before);
  notebook.activeCellIndex = cells.cells.length - 1;
  await jupyterapp.commands.execute("notebook:run-cell");
  return cells.cells.at(-1).outputs;
}"""


@contextmanager
def serving(folder):
    """Yields the notebook's address. The user's own Jupyter settings play no part."""
    home, token = folder / ".jupyter", secrets.token_hex(16)
    for name, settings in _SETTINGS.items():
        path = home / "config/lab/user-settings/@jupyterlab" / f"{name}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(settings), encoding="utf-8")
    (folder / "test.ipynb").write_text(json.dumps(_NOTEBOOK), encoding="utf-8")
    places = {f"JUPYTER_{name.upper()}_DIR": str(home / name) for name in ("config", "data", "runtime")}
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    command = [
        *(sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"),
        "--LabApp.expose_app_in_browser=True",
        "--LabApp.news_url=None",
        "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--ServerApp.jpserver_extensions=jupyter_lsp=False",
    ]
    environment = os.environ | places | {"IPYTHONDIR": str(home), "JUPYTER_TOKEN": token, "PATH": path}
    with (home / "log").open("wb") as log:
        server = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
    try:
        deadline, port = time.monotonic() + PATIENCE, None
        while not port:
            assert server.poll() is None and time.monotonic() < deadline, (home / "log").read_text()
            time.sleep(0.2)
            with suppress(StopIteration, ValueError):
                port = json.loads(next((home / "runtime").glob("jpserver-*.json")).read_text())["port"]
        yield f"http://127.0.0.1:{port}/lab/tree/test.ipynb?token={token}"
    finally:
        server.terminate()
        try:
            server.wait(30)
        except subprocess.TimeoutExpired:
            server.kill()


class Lab:
    """All tests share one kernel, whose working directory is `folder` and which has `sk` imported."""

    def __init__(self, page, address, folder):
        self.page, self.folder = page, folder
        page.goto(address)
        self._await_kernel()
        page.evaluate("jupyterapp.shell.collapseLeft()")
        self.run("import spatialkit as sk")

    def _await_kernel(self):
        kernel = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"
        self.page.wait_for_function(f"{kernel}?.status === 'idle'", polling=200)

    def run(self, code):
        """Run `code` as the notebook's only cell, and return the page."""
        self._execute(code, keep=False)
        return self.page

    def ask(self, expression):
        """The value of an expression in the kernel, as JSON. The cells above stay."""
        outputs = self._execute(f"import json; print(json.dumps({expression}))", keep=True)
        return json.loads("".join(text for output in outputs for text in output.get("text", ())))

    def _execute(self, code, keep):
        outputs = self.page.evaluate(_RUN, [code, keep])
        errors = [line for output in outputs for line in output.get("traceback", ())]
        assert not errors, "\n".join(errors)
        return outputs

    def reload(self):
        """Save the notebook, and load the page again. The kernel lives on."""
        self.page.evaluate("jupyterapp.shell.currentWidget.context.save()")
        self.page.reload()
        self._await_kernel()

    def restart(self):
        """Restart the kernel. The cells stay."""
        self.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
        self._await_kernel()
        self._execute("import spatialkit as sk", keep=True)

    def theme(self, name):
        """Switch to Light or Dark."""
        theme = f"JupyterLab {name}"
        self.page.evaluate("theme => jupyterapp.commands.execute('apputils:change-theme', { theme })", theme)
        self.page.wait_for_selector(f"body[data-jp-theme-name='{theme}']", state="attached")
        self.page.wait_for_selector("#jupyterlab-splash", state="detached")
