"""How the processes of one sweep talk: through the run's folder, which they all share anyway."""

import json
import os
import shutil
import socket
from contextlib import suppress
from pathlib import Path

from spatialkit.core.episode import Json
from spatialkit.core.seeding import content_hash
from spatialkit.records.folder import WORK, append, writing

POLL_SECONDS = 0.1


class Events:
    """The progress events and the stop signal of one sweep.

    One process's end. Each end appends to a file of its own, since network disks mix shared appends.
    """

    def __init__(self, folder: Path, sweep: str) -> None:
        self.path = folder / WORK / "sweeps" / sweep
        self._own = self.path / f"{socket.gethostname()}-{os.getpid()}.jsonl"
        self._go = self.path / "go"
        self._offsets: dict[Path, int] = {}

    def open(self) -> None:
        with writing(self.path):
            self.path.mkdir(parents=True)
            self._go.touch()

    def close(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)

    def stop(self) -> None:
        """No process starts another call. Deleting a file works on a full disk too."""
        with suppress(OSError):
            self._go.unlink()

    @property
    def stopped(self) -> bool:
        return not self._go.exists()

    def mark(self, what: str, name: str = "") -> None:
        """Leave a flag that every process of this sweep can see."""
        with suppress(OSError):
            (self.path / f"{content_hash(name)}.{what}").touch()

    def is_marked(self, what: str, name: str = "") -> bool:
        return (self.path / f"{content_hash(name)}.{what}").exists()

    def give_up(self, episode: str) -> None:
        """It has failed, so no other process of this sweep is to take it up."""
        self.mark("failed", episode)

    def is_given_up(self, episode: str) -> bool:
        return self.is_marked("failed", episode)

    def add_failure(self, agent: str, cause: str, episode: str) -> int:
        """How many of the agent's episodes have failed for this cause since `clear_failures`."""
        failures = self.path / content_hash(agent)
        try:
            failures.mkdir(exist_ok=True)
            (failures / f"{content_hash(episode)}.{content_hash(cause)}").touch()
            return len(list(failures.glob(f"*.{content_hash(cause)}")))
        except OSError:  # another process has just cleared them
            return 0

    def clear_failures(self, agent: str) -> None:
        shutil.rmtree(self.path / content_hash(agent), ignore_errors=True)

    def post(self, **event: object) -> None:
        with writing(self._own), suppress(FileNotFoundError):
            append(self._own, json.dumps(event).encode() + b"\n")

    def news(self) -> list[Json]:
        """What any end has posted since the last time."""
        events = []
        for path in self.path.glob("*.jsonl"):
            with suppress(OSError), path.open("rb") as file:
                file.seek(self._offsets.get(path, 0))
                whole = file.read().rpartition(b"\n")[0]
                if whole:
                    self._offsets[path] = self._offsets.get(path, 0) + len(whole) + 1
                for line in whole.splitlines():
                    with suppress(ValueError):  # torn by a full disk
                        events.append(json.loads(line))
        return events
