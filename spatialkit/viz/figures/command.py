"""`spatialkit figures`: executing the notebooks."""

import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import zmq
from jupyter_client.client import KernelClient
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import KernelManager

from spatialkit import __version__
from spatialkit.core.errors import InputError, SpatialkitError
from spatialkit.core.plugins import load_module, load_plugins
from spatialkit.core.registry import get_suite, suite_names
from spatialkit.records.folder import writing
from spatialkit.results.run import load
from spatialkit.sweep.api import run
from spatialkit.viz.figures.bundled import bundled
from spatialkit.viz.figures.catalogue import drawers, examples, notebooks
from spatialkit.viz.figures.paper import paper_figure

_KERNELS = 2  # each holds the run's tables in memory
# Drawing makes many short-lived objects, and collecting them as often as usual takes a fifth of the time.
_WARM_UP = "import gc; gc.set_threshold(100_000); import spatialkit.viz.figures.paper"


def run_baselines(folder: Path) -> dict[str, Path]:
    """Play the scripted sweeps that are drawn when a user brings no run, and give each one's folder.

    Each release has folders of its own, since its scripted agents may play otherwise.
    """
    folders = {}
    for name, sweep in examples().items():
        print(f"Scripted baselines: {name}", flush=True)
        playable = get_suite(sweep["suite"]).figures().playable(sweep)
        out = folder / __version__ / (name if playable == sweep else f"{name}-reduced")
        run(**playable, out=out)
        folders[name] = out
    return folders


class _SharedKernel(KernelManager):
    """A kernel for many notebooks, which saves their imports. It closes the clients that papermill opens."""

    _last: KernelClient | None = None

    def hang_up(self) -> None:
        if self._last:
            self._last.stop_channels()

    def client(self, **kwargs: Any) -> Any:
        self.hang_up()
        self._last = super().client(**kwargs)
        return self._last


@contextmanager
def _kernel(folder: Path) -> Iterator[KernelManager]:
    kernel = _SharedKernel(
        # With no folders to search, "python3" is this very Python, whatever kernels the user has installed.
        kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),
        client_class="jupyter_client.asynchronous.AsyncKernelClient",
        transport_encryption="auto" if zmq.has("curve") else "disabled",
    )
    kernel.start_kernel(
        cwd=str(folder),
        extra_arguments=["--HistoryManager.enabled=False", f"--IPKernelApp.exec_lines={_WARM_UP}"],
    )
    try:
        yield kernel
    finally:
        kernel.hang_up()
        kernel.shutdown_kernel(now=True)


def _literal(path: Path) -> str:
    """A path with its braces doubled, since papermill would fill them in."""
    return str(path).replace("{", "{{").replace("}", "}}")


def _execute(name: str, runs: Sequence[Path], out: Path, plugins: list[str], kernel: KernelManager) -> bool:
    import papermill  # it is slow to import, which can overlap with the start of the kernel

    source, executed = (folder / "notebooks" / f"{name}.ipynb" for folder in (bundled(""), out))
    parameters = {"runs": [str(folder) for folder in runs], "out": str(out), "plugins": plugins}
    try:
        notebook = papermill.execute_notebook(
            _literal(source),
            _literal(executed),
            parameters,
            km=kernel,
            progress_bar=False,
            request_save_on_cell_execute=False,
        )
    except papermill.PapermillExecutionError as error:
        print(f"Failed: {executed}: {error.ename}: {error.evalue}", flush=True)
        return False
    for output in (output for cell in notebook.cells for output in cell.get("outputs", ())):
        if output.get("metadata", {}).get("spatialkit", {}).get("report"):
            print(output["data"]["text/plain"] + "\n", end="", flush=True)  # whole, beside another thread
    return True


def _execute_all(runs_of: dict[str, list[Path]], out: Path, plugins: list[str]) -> list[str]:
    """Execute each notebook on its runs, a few at a time, and give the names of those that failed."""
    waiting = list(runs_of)
    names = iter(waiting)

    def work(kernel: KernelManager) -> list[str]:
        return [name for name in names if not _execute(name, runs_of[name], out, plugins, kernel)]

    with ExitStack() as stack:
        kernels = [stack.enter_context(_kernel(out / "notebooks")) for _ in range(_KERNELS)]
        threads = stack.enter_context(ThreadPoolExecutor(_KERNELS))
        try:
            return sorted(chain(*threads.map(work, kernels)))
        except KeyboardInterrupt:
            waiting.clear()
            for kernel in kernels:
                kernel.interrupt_kernel()
            raise


def _draw_the_rest(given: list[Path], baselines: dict[str, Path], out: Path) -> None:
    """Draw each figure that no notebook names, such as a plug-in's."""
    named = "".join(path.read_text("utf-8") for path in bundled("notebooks").glob("*.ipynb"))
    own = (get_suite(name).figures() for name in suite_names())
    sweeps = {drawer.__name__: figures.examples for figures in own for drawer in figures.drawers}
    for name in drawers():
        runs = given or [baselines[sweep] for sweep in sweeps.get(name, baselines)]
        if runs and f'paper_figure(\\"{name}\\"' not in named:
            print(paper_figure(name, runs, out), flush=True)


def make_figures(runs: Sequence[Path], out: Path, plugins: Sequence[str] = ()) -> None:
    """Write the figures of these runs into `out`. With no run, those of the scripted baselines."""
    out = out.expanduser().resolve()
    if (out / "notebooks").resolve() == bundled("notebooks").resolve():
        raise InputError(
            f"--out {out}: the executed notebooks would replace their sources; use another folder"
        )
    load_plugins(plugins)
    # The kernel runs in another folder, so a file goes by its full path.
    loaded = [name if name in sys.modules else str(load_module(name).__file__) for name in plugins]
    given = load(runs).folders if runs else []  # a bad folder is refused, and the rest are scored, only once
    with writing(out):
        (out / "notebooks").mkdir(parents=True, exist_ok=True)
    baselines = {} if given else run_baselines(out / "baselines")
    runs_of = {name: given or [baselines[sweep] for sweep in sweeps] for name, sweeps in notebooks().items()}
    failed = _execute_all(runs_of, out, loaded)
    _draw_the_rest(given, baselines, out)
    print(f"The figures are in {out}")
    if failed:
        raise SpatialkitError(f"These notebooks failed, and show where: {', '.join(failed)}")
