"""Where a run's episodes come from: a folder of records with its cache, or memory."""

import hashlib
import json
from collections.abc import Iterable
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Protocol

from spatialkit.core.episode import Episode, Json
from spatialkit.core.notices import with_bar
from spatialkit.core.plugins import fingerprint
from spatialkit.core.registry import plugins_of
from spatialkit.records.folder import WORK, DiskError, record_path, stamps, write_whole
from spatialkit.records.format import Record, encode, read_episode
from spatialkit.results.scoring import Trouble, score_episode

_PACKAGE = Path(__file__).parents[1]
_LIBRARIES = [metadata.version(name) for name in ("numpy", "scipy", "json-repair")]


def _code_hash() -> str:
    """Of all the code that a score could depend on."""
    digest = hashlib.sha256(repr(_LIBRARIES).encode())
    for path in sorted([*_PACKAGE.rglob("*.py"), *_PACKAGE.glob("suites/*.json")]):
        if _PACKAGE / "viz" not in path.parents:
            with suppress(OSError):
                digest.update(path.read_bytes())
    return digest.hexdigest()


_CODE_AT_IMPORT = _code_hash()


class Source(Protocol):
    """Where a run gets its episodes and their rows."""

    folder: Path

    def rows(self, table: str) -> dict[str, Json]:
        """Each episode's part of a table. In "episodes", one that has no header has only its "trouble"."""
        ...

    def episode(self, name: str) -> Episode: ...

    def refresh(self) -> bool: ...


class Records:
    """A folder as it was when it was opened or refreshed, so tables agree while a sweep is still writing."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._stamps = stamps(folder)
        self._scored: dict[str, Json] = {}  # by this process: every table of an episode
        self._plugins: dict[str, str | None] = {}  # the fingerprint of each that the rows depend on

    def refresh(self) -> bool:
        before, self._stamps = self._stamps, stamps(self.folder)
        self._scored = {
            name: rows for name, rows in self._scored.items() if before[name] == self._stamps.get(name)
        }
        return before != self._stamps

    def episode(self, name: str) -> Episode:
        return read_episode(record_path(self.folder, name), self._stamps[name][0])

    def rows(self, table: str) -> dict[str, Json]:
        use_cache = code_is_unchanged()
        known = self._cached(table) if use_cache else {}
        fresh = [name for name in self._stamps if name not in known and name not in self._scored]
        try:
            for name in with_bar(fresh, "Scoring"):
                self._scored[name] = self._score(name)
        finally:  # an interrupted load keeps what it has scored
            if use_cache:
                self._keep([self._scored[name] for name in fresh if name in self._scored], table, known)
        rows = known | {name: rows[table] for name, rows in self._scored.items()}
        return rows | self._copies(rows) if table == "episodes" else rows

    def _copies(self, entries: dict[str, Json]) -> dict[str, Json]:
        """Files such as "NAME (1).jsonl", which would count an episode twice."""
        originals: dict[str, str] = {}
        copies = {}
        for name, entry in sorted(entries.items(), key=lambda item: (len(item[0]), item[0])):
            if own := entry.get("recorded_as"):
                original = originals.setdefault(own, own if own in entries else name)
                if original != name:
                    copies[name] = {
                        "trouble": ("copy", f"{record_path(self.folder, name)}: a copy of {original}")
                    }
        return copies

    def _keep(self, fresh: list[Json], table: str, known: dict[str, Json]) -> None:
        # A run that is watched as it plays changes all the time, so only an ending is worth a new cache.
        ended = (rows["episodes"].get("identity", {}).get("status") for rows in fresh)
        if any(status in ("done", "error") for status in ended):
            for each in fresh[0]:
                self._save(each, known if each == table else self._cached(each))

    def _score(self, name: str) -> Json:
        record = Record(record_path(self.folder, name), self._stamps[name][0])
        trouble = Trouble("later" if record.is_later else "damaged", record.damage) if record.damage else None
        if record.episode is None:
            return {
                "episodes": {"trouble": trouble},
                "turns": {},
                "beliefs": {},
                "answers": {},
                "calls": {},
            }
        rows = as_cached(score_episode(record.episode, trouble))
        if not rows["episodes"]["trouble"]:
            header = record.episode.header
            self._note_plugins({key: fingerprint(key) for key in plugins_of(header.suite, header.options)})
        return rows

    def _note_plugins(self, fingerprints: dict[str, str | None]) -> None:
        for key, mark in fingerprints.items():
            self._plugins[key] = mark if self._plugins.get(key, mark) == mark else None

    def _cache_path(self, table: str) -> Path:
        return self.folder / WORK / "tables" / f"{table}.json"

    def _cached(self, table: str) -> dict[str, Json]:
        if not (content := unsealed(self._cache_path(table))):
            return {}
        plugins, entries = json.loads(content)
        if any(fingerprint(key) != mark for key, mark in plugins.items()):
            return {}
        self._note_plugins(plugins)
        return {
            name: rows for name, (stamp, rows) in entries.items() if tuple(stamp) == self._stamps.get(name)
        }

    def _save(self, table: str, known: dict[str, Json]) -> None:
        if None in self._plugins.values():
            return
        # A file in trouble is left out, since its cause may pass and its message holds the folder's path.
        sound = {name: rows[table] for name, rows in self._scored.items() if not rows["episodes"]["trouble"]}
        content = encode(
            [self._plugins, {name: [self._stamps[name], rows] for name, rows in (known | sound).items()}]
        ).encode()
        with suppress(DiskError):  # a folder that cannot be written is scored each time
            if not (self.folder / WORK / ".gitignore").exists():
                write_whole(self.folder / WORK / ".gitignore", b"*\n")
            write_whole(self._cache_path(table), sealed(content))


def _seal(content: bytes) -> bytes:
    """Ties a cache to the code that made it, and shows any damage to it."""
    return hashlib.sha256(_CODE_AT_IMPORT.encode() + content).hexdigest().encode()


def sealed(content: bytes) -> bytes:
    return _seal(content) + b"\n" + content


def unsealed(path: Path) -> bytes | None:
    """What `sealed` was given, if the file is whole and this code wrote it."""
    try:
        check, _, content = path.read_bytes().partition(b"\n")
    except OSError:
        return None
    return content if check == _seal(content) else None


def code_is_unchanged() -> bool:
    """After an edit, this process may be running the old code or the new, so it must keep off the cache."""
    return _code_hash() == _CODE_AT_IMPORT


def as_cached(rows: Json) -> Json:
    plain: Json = json.loads(encode(rows))
    return plain


class InMemory:
    """Episodes that are at hand, scored once."""

    def __init__(self, folder: Path, episodes: Iterable[Episode] = ()) -> None:
        self.folder = folder
        self._episodes: dict[str, Episode] = {}
        self._scored: dict[str, Json] = {}
        for episode in episodes:
            self._add(episode)

    def _add(self, episode: Episode) -> None:
        name = episode.header.episode
        while name in self._episodes:
            name += "+"
        self._episodes[name], self._scored[name] = episode, as_cached(score_episode(episode))

    def rows(self, table: str) -> dict[str, Json]:
        return {name: rows.get(table, {}) for name, rows in self._scored.items()}

    def episode(self, name: str) -> Episode:
        return self._episodes[name]

    def refresh(self) -> bool:
        return False
