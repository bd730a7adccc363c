"""One ThreeDWorld build, driven by the real `tdw` Controller.

Left to itself the Controller asks PyPI for updates, downloads a build, listens on every interface and waits
for ever. Here it does none of these.
"""

import contextlib
import importlib.util
import io
import os
import subprocess
import time
import warnings
from pathlib import Path
from typing import Any

from spatialkit.core.episode import Json
from spatialkit.core.errors import InputError, SpatialkitError

BUILD_VARIABLE, TIMEOUT_VARIABLE = "SPATIALKIT_TDW_BUILD", "SPATIALKIT_TDW_TIMEOUT"
_INSTALL = 'pip install tdw "setuptools<81" zombie-imp'
START_SECONDS = 60.0
REPLY_SECONDS = 300.0  # the build downloads each model when it is first used
STOP_SECONDS = 10.0


def build_path() -> Path:
    """The build's executable, or `SpatialkitError` saying what to install."""
    if importlib.util.find_spec("tdw") is None:
        raise SpatialkitError(f"The tdw renderer needs more packages: {_INSTALL}")
    from tdw import __version__
    from tdw.backend.paths import BUILD_PATH

    path = Path(os.environ.get(BUILD_VARIABLE) or BUILD_PATH).expanduser()
    if not path.is_file():
        raise SpatialkitError(
            f"There is no ThreeDWorld build at {path}. Unpack release v{__version__.rpartition('.')[0]} from "
            f"https://github.com/threedworld-mit/tdw/releases and set {BUILD_VARIABLE} to its executable."
        )
    return path.resolve()


def _seconds(default: float) -> float:
    given = os.environ.get(TIMEOUT_VARIABLE) or default
    with contextlib.suppress(ValueError):
        if float(given) > 0:
            return float(given)
    raise InputError(f"{TIMEOUT_VARIABLE}: {given!r} is not a positive number of seconds")


def controller_class() -> Any:
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*pkg_resources")
            from tdw.controller import Controller
    except ImportError as error:
        raise SpatialkitError(f"tdw cannot be imported ({error}): {_INSTALL}") from None
    return Controller


class _Wire:
    """Takes the place of the Controller's socket, and owns the build at the other end."""

    def __init__(self, executable: Path) -> None:
        import zmq

        self.patience = _seconds(REPLY_SECONDS)
        self._socket = zmq.Context().socket(zmq.REP)
        port = self._socket.bind_to_random_port("tcp://127.0.0.1")
        try:
            # The port is spelled as the Controller's own launcher spells it.
            self.process = subprocess.Popen(
                [str(executable), f"-port {port}"], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL
            )
        except OSError as error:
            self._socket.context.destroy(linger=0)
            raise SpatialkitError(f"{executable}: cannot be started: {error.strerror}") from None

    def wait(self, seconds: float, awaited: str) -> None:
        deadline = time.monotonic() + seconds
        while not self._socket.poll(100):
            if (code := self.process.poll()) is not None:
                raise _fault(f"ended with status {code} and did not {awaited}")
            if time.monotonic() > deadline:
                raise _fault(f"did not {awaited} in {seconds:g} s ({TIMEOUT_VARIABLE} allows longer)")

    def bind(self, address: str) -> None:
        """Do nothing, as the socket is already bound to loopback."""

    def send_multipart(self, frames: list[bytes]) -> None:
        self._socket.send_multipart(frames)

    def recv_multipart(self) -> list[bytes]:
        self.wait(self.patience, "answer")
        return self._socket.recv_multipart()

    recv = recv_multipart

    def close(self, grace: float) -> None:
        try:
            self.process.wait(grace)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
        finally:
            self._socket.context.destroy(linger=0)


def _fault(what: str) -> SpatialkitError:
    from tdw.backend.paths import PLAYER_LOG_PATH

    return SpatialkitError(
        f"The ThreeDWorld build {what}. It needs a display, and the internet for its models. "
        f"Its log is {PLAYER_LOG_PATH}."
    )


class Link:
    """A connection to one ThreeDWorld build.

    Starts the build. After any fault the build is gone, and so is the use of this link.
    """

    def __init__(self) -> None:
        executable, base = build_path(), controller_class()
        wire = self._wire = _Wire(executable)
        self._open = True

        class Controller(base):  # type: ignore[misc, valid-type]
            """The `tdw` Controller, with its socket replaced."""

            socket = property(lambda _: wire, lambda _, unused: unused.context.destroy(linger=0))

        try:
            wire.wait(_seconds(START_SECONDS), "connect")
            with contextlib.redirect_stdout(io.StringIO()):  # it asks the user to launch a build
                self._controller = Controller(check_version=False, launch_build=False)
        except BaseException:
            self._stop(0)
            raise

    def send(self, commands: list[Json]) -> dict[str, bytes]:
        """Run one frame. Gives its output by type, such as "imag"."""
        try:
            output = {frame[4:8].decode(): frame for frame in self._controller.communicate(commands)[:-1]}
            if "quit" in output or "ftre" in output:
                raise _fault("quit with an error")
        except BaseException:
            self._stop(0)
            raise
        return output

    def close(self) -> None:
        if self._open:
            self._wire.patience = STOP_SECONDS
            try:
                with contextlib.suppress(SpatialkitError):
                    self._controller.communicate([{"$type": "terminate"}])
            finally:
                self._stop(STOP_SECONDS)

    def _stop(self, grace: float) -> None:
        self._open = False
        self._wire.close(grace)
