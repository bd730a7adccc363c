"""A run's folder: where each thing is kept, its locks, and writes that are whole or not there at all."""

import json
import os
import re
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout
from pydantic import TypeAdapter, ValidationError

from spatialkit.core.errors import RecordError, SpatialkitError
from spatialkit.core.messages import Image

EPISODES = "episodes"
EDITS = "edits.json"
WORK = ".work"  # locks and caches, which may be deleted while nothing runs
_APPENDING = os.O_WRONLY | os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0)
Stamp = tuple[int, int]  # a file's size and the time of its last change


class DiskError(SpatialkitError):
    """Nothing more can be recorded, so nothing more may be asked."""


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise DiskError(
            f"{path}: cannot be written: {error.strerror or error}. What was recorded is safe. "
            "Fix that, then run the same command again."
        ) from None


def write_whole(path: Path, content: bytes | Iterable[bytes], sync: bool = False) -> None:
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                file.writelines([content] if isinstance(content, bytes) else content)
                if sync:
                    file.flush()
                    os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def append(path: Path, content: bytes, sync: bool = False) -> None:
    """Append with few system calls, since each call to a model makes several appends."""
    file = os.open(path, _APPENDING, 0o666)
    try:
        while content:
            content = content[os.write(file, content) :]
        if sync:
            os.fsync(file)
    finally:
        os.close(file)


def prepare(folder: Path) -> None:
    with writing(folder):
        (folder / EPISODES).mkdir(parents=True, exist_ok=True)
        (folder / WORK / "locks").mkdir(parents=True, exist_ok=True)
        if not (ignored := folder / WORK / ".gitignore").exists():
            ignored.write_text("*\n", encoding="utf-8")


def record_path(folder: Path, episode: str) -> Path:
    return folder.joinpath(EPISODES, f"{episode}.jsonl")


def recorded_stem(episode: str) -> str:
    """The start of a record's name, which those of one agent and condition share."""
    return episode.rpartition("-seed")[0]


def stamps(folder: Path) -> dict[str, Stamp]:
    """The folder's episodes. A stamp changes whenever its record grows."""
    try:
        with os.scandir(folder / EPISODES) as entries:
            # macOS leaves "._" files beside those that it copies.
            found = [(e.name, e.stat()) for e in entries if e.name.endswith(".jsonl") and e.name[0] != "."]
    except (FileNotFoundError, NotADirectoryError):
        return {}
    return {name.removesuffix(".jsonl"): (stat.st_size, stat.st_mtime_ns) for name, stat in found}


def file_lock(folder: Path, name: str) -> BaseFileLock:
    """A lock that the system frees when its process dies."""
    return FileLock(folder / WORK / "locks" / name, thread_local=False)


def claim(folder: Path, name: str) -> BaseFileLock | None:
    """The lock, now held, or None if another holds it."""
    lock = file_lock(folder, name)
    with writing(folder):
        try:
            lock.acquire(blocking=False)
        except Timeout:
            return None
    return lock


def is_claimed(folder: Path, name: str) -> bool:
    if lock := claim(folder, name):
        lock.release()
    return lock is None


class ImageStore:
    """A folder's images. Each PNG is stored once, named by its hash."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._stored: set[str] = set()

    def _path(self, digest: str) -> Path:
        return self._folder / "images" / digest[:2] / f"{digest}.png"

    def put(self, images: Iterable[Image], sync: bool) -> list[str]:
        digests = []
        for image in images:
            if image.digest not in self._stored:
                self._store(image, sync)
                self._stored.add(image.digest)
            digests.append(image.digest)
        return digests

    def _store(self, image: Image, sync: bool) -> None:
        if self._has(image.digest):
            return
        try:
            write_whole(self._path(image.digest), image.read(), sync)
        except DiskError:
            # Windows cannot replace a file that another process has just stored and is reading.
            if not self._has(image.digest):
                raise

    def _has(self, digest: str) -> bool:
        try:
            self._read(digest)
        except RecordError:
            return False
        return True

    def get(self, digests: Iterable[str]) -> tuple[Image, ...]:
        if not all(re.fullmatch(r"[0-9a-f]{32}", digest) for digest in digests):
            raise ValueError("not the hash of an image")
        return tuple(Image(digest, partial(self._read, digest)) for digest in digests)

    def _read(self, digest: str) -> bytes:
        path = self._path(digest)
        try:
            png = path.read_bytes()
        except OSError as error:
            raise RecordError(f"{path}: cannot be read: {error.strerror}") from None
        if Image.from_png(png).digest != digest:
            raise RecordError(f"{path}: damaged; it is not the image that was shown")
        return png


def harmless_edits(folder: Path) -> dict[str, str]:
    """For each hash in a fingerprint that the user has accepted with `reuse`, the hash that it counts as."""
    try:
        return TypeAdapter(dict[str, str]).validate_json((folder / EDITS).read_bytes())
    except (OSError, ValidationError):
        return {}


def accept_edit(folder: Path, old: str, new: str) -> None:
    same_as = harmless_edits(folder)
    first, later = same_as.get(old, old), same_as.get(new, new)
    same_as |= {each: first for each in (later, *same_as) if same_as.get(each, each) == later}
    write_whole(folder / EDITS, json.dumps(same_as).encode())
