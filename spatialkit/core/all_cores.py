"""Helper processes, which let long work use every core of this machine.

They are started as `python -m`, since `multiprocessing` would run a user's script again in each.
"""

import os
import pickle
import subprocess
import sys
import tempfile
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import IO, Any, TypeVar

from spatialkit.core.plugins import pack, unpack
from spatialkit.core.registry import REGISTERED

Item = TypeVar("Item")
Result = TypeVar("Result")
Helper = subprocess.Popen[bytes]

START_SECONDS = 0.5  # about how long a helper takes to get ready


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def start_helper(module: str, packed: bytes) -> Helper:
    """Run a module with `packed` as its input. It reports through `report_pipe`."""
    one_thread = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    paths = os.pathsep.join(str(Path(path).absolute()) for path in sys.path)
    with tempfile.TemporaryFile() as orders:
        orders.write(packed)
        orders.seek(0)
        return subprocess.Popen(
            [sys.executable, "-P", "-m", module],
            stdin=orders,
            stdout=subprocess.PIPE,
            env={**one_thread, **os.environ, "PYTHONPATH": paths},
            # Out of reach of Ctrl-C, so that the calls in flight are recorded.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )


def report_pipe() -> IO[bytes]:
    """In a helper, the pipe to the process that started it. Whatever is printed goes to stderr instead."""
    pipe = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    return pipe


def on_all_cores(
    work: Callable[[Item], Result],
    items: Sequence[Item],
    accept: Callable[[Result], bool] = lambda result: True,
) -> Iterator[tuple[Item, Result]]:
    """Each item with the result of `work`, in the order in which they are finished.

    This process goes through the items from the front, and never waits. If enough work is left,
    helpers join in from the back. An item on which a helper fails or warns, or whose result `accept` refuses,
    is left to this process, so errors and warnings are the same as without helpers.
    """
    finished: set[int] = set()
    arrived: SimpleQueue[tuple[int, Result]] = SimpleQueue()
    helpers: list[Helper] | None = None
    try:
        for index, item in enumerate(items):
            while not arrived.empty():
                other, result = arrived.get()
                if other not in finished and accept(result):
                    finished.add(other)
                    yield items[other], result
            if index not in finished:
                finished.add(index)
                yield item, work(item)
            if index == 0:
                began = time.process_time()  # the first item also pays for imports
            elif helpers is None:
                left = range(len(items) - 1, index, -1)
                seconds_left = (time.process_time() - began) / index * len(left)
                if (count := min(cores() - 1, len(left) - 1, int(seconds_left / START_SECONDS))) > 0:
                    helpers = []
                    with suppress(Exception):  # work that cannot be sent to a helper is done here
                        for first in range(count):
                            share = {each: items[each] for each in left[first::count]}
                            helpers.append(_start_on(work, share, arrived))
    finally:
        for helper in helpers or ():
            helper.kill()
            helper.wait()


def _start_on(work: Callable[[Any], Any], share: dict[int, Any], arrived: SimpleQueue[Any]) -> Helper:
    helper = start_helper(__name__, pack((work, share), REGISTERED))

    def collect(pipe: IO[bytes]) -> None:
        with pipe, suppress(EOFError, pickle.UnpicklingError):
            while True:
                arrived.put(pickle.load(pipe))

    threading.Thread(target=collect, args=(helper.stdout,), daemon=True).start()
    return helper


def _help() -> None:
    with suppress(Exception), report_pipe() as report:
        with warnings.catch_warnings(action="ignore"):
            work, share = unpack(sys.stdin.buffer.read())
        for index, item in share.items():
            with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
                result = work(item)
            if not caught:
                pickle.dump((index, result), report)
                report.flush()


if __name__ == "__main__":
    _help()
