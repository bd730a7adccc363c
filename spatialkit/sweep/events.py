"""How the processes of one sweep talk and are stopped: through the run's folder, which they all share."""

import json
import os
import shutil
import signal
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

from spatialkit.core.messages import Reply
from spatialkit.core.seeding import content_hash
from spatialkit.records.folder import WORK, append, is_claimed, writing

POLL_SECONDS = 0.1
_ENDING = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
# An agent has answered; an episode has failed, or waits for a batch; or the money has run out.
Flag = Literal["answered", "failed", "parked", "capped"]


class Event(NamedTuple):
    """Something that happened in a sweep, to the episode or the agent that is its `subject`."""

    kind: Literal["ended", "error", "unplayable", "reply", "count", "batched", "unbatched"]
    subject: str
    text: str = ""  # an error, how a reply ended, or what is counted
    amount: float | None = None  # a reply's cost, or a count


class Events:
    """One process's link to the rest of its sweep: progress events, flags and the signal to stop.

    Each process appends to a file of its own, since network disks mix shared appends.
    """

    def __init__(self, folder: Path, sweep: str) -> None:
        self.path = folder / WORK / "sweeps" / sweep
        self._own = self.path / f"{socket.gethostname()}-{os.getpid()}.jsonl"
        self._go = self.path / "go"
        self._offsets: dict[Path, int] = {}
        self._folder, self._sweep, self._looked_at = folder, sweep, 0.0
        self._answered: set[str] = set()
        self.failure: Exception | None = None

    def open(self) -> None:
        with writing(self.path):
            self.path.mkdir(parents=True)
            self._go.touch()

    def close(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)

    def stop(self) -> None:
        """Keep every process from starting another call. This deletes a file, so it works on a full disk."""
        with suppress(OSError):
            self._go.unlink()

    def fail(self, error: Exception) -> None:
        """Stop the sweep. It raises the first such error, once the calls in flight are recorded."""
        self.failure = self.failure or error
        self.stop()

    def must_stop(self) -> bool:
        if time.monotonic() - self._looked_at > POLL_SECONDS:
            self._looked_at = time.monotonic()
            if not is_claimed(self._folder, self._sweep):
                self.stop()  # the process that began the sweep has died
        return not self._go.exists()

    def mark(self, what: Flag, name: str = "") -> None:
        """Leave a flag that every process of this sweep can see."""
        with suppress(OSError):
            (self.path / f"{content_hash(name)}.{what}").touch()

    def is_marked(self, what: Flag, name: str = "") -> bool:
        return (self.path / f"{content_hash(name)}.{what}").exists()

    def add_failure(self, agent: str, cause: str, episode: str) -> int:
        """Note a failure, and count the agent's failures for this cause since `clear_failures`."""
        failures = self.path / content_hash(agent)
        try:
            failures.mkdir(exist_ok=True)
            (failures / f"{content_hash(episode)}.{content_hash(cause)}").touch()
            return len(list(failures.glob(f"*.{content_hash(cause)}")))
        except OSError:  # another process has just cleared them
            return 0

    def clear_failures(self, agent: str) -> None:
        shutil.rmtree(self.path / content_hash(agent), ignore_errors=True)

    def post(self, event: Event) -> None:
        with writing(self._own), suppress(FileNotFoundError):
            append(self._own, json.dumps(event).encode() + b"\n")

    def report(self, agent: str, reply: Reply) -> None:
        is_only_reasoning = reply.finish == "stop" and reply.reasoning and not reply.text.strip()
        self.post(
            Event("reply", agent, "only reasoning" if is_only_reasoning else reply.finish, reply.cost_usd)
        )
        if agent not in self._answered:
            self._answered.add(agent)
            self.mark("answered", agent)

    def news(self) -> list[Event]:
        """What any process has posted since the last time."""
        events = []
        for path in self.path.glob("*.jsonl"):
            with suppress(OSError), path.open("rb") as file:
                file.seek(self._offsets.get(path, 0))
                whole = file.read().rpartition(b"\n")[0]
                if whole:
                    self._offsets[path] = self._offsets.get(path, 0) + len(whole) + 1
                for line in whole.splitlines():
                    with suppress(ValueError, TypeError):  # torn by a full disk
                        events.append(Event(*json.loads(line)))
        return events


@contextmanager
def ending_deferred(stop: Callable[[], None]) -> Iterator[None]:
    """Make SIGTERM and SIGHUP call `stop`, and end the process only after the block.

    A second SIGTERM ends it at once. A signal that the program handles or ignores is left to it.
    """
    received: list[int] = []

    def note(number: int, _: Any) -> None:
        received.append(number)
        if number == signal.SIGTERM:  # a terminal that closes may send two SIGHUPs
            signal.signal(number, signal.SIG_DFL)
        stop()

    is_main = threading.current_thread() is threading.main_thread()
    taken = [number for number in _ENDING if is_main and signal.getsignal(number) == signal.SIG_DFL]
    for number in taken:
        signal.signal(number, note)
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])
