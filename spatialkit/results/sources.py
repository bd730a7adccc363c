"""Where a run's episodes come from: a folder of records, another tool's logs, or memory."""

import hashlib
import json
import warnings
from abc import ABC, abstractmethod
from collections.abc import Collection, Container, Iterable, Iterator
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from spatialkit.core.all_cores import on_all_cores
from spatialkit.core.episode import Episode, Json
from spatialkit.core.errors import InputError, RecordError, SpatialkitError
from spatialkit.core.fingerprint import INCOMPLETE, changed_parts
from spatialkit.core.notices import is_watched, warn, with_bar
from spatialkit.core.plugins import plugin_fingerprint
from spatialkit.core.registry import get_suite, plugins_of, suite_names
from spatialkit.core.seeding import content_hash
from spatialkit.records.folder import (
    EPISODES,
    WORK,
    DiskError,
    harmless_edits,
    record_path,
    stamps,
    write_whole,
)
from spatialkit.records.format import Record, encode, read_episode
from spatialkit.results.scoring import TABLES, UnscoredReason, score_episode

_PACKAGE = Path(__file__).parents[1]
_LIBRARIES = [metadata.version(name) for name in ("numpy", "scipy", "json-repair")]


def _code_hash() -> str:
    """A hash of all of our code that a score could depend on."""
    digest = hashlib.sha256(repr(_LIBRARIES).encode())
    for path in sorted([*_PACKAGE.rglob("*.py"), *_PACKAGE.rglob("floors.json")]):
        if _PACKAGE / "viz" not in path.parents:
            with suppress(OSError):
                digest.update(path.read_bytes())
    return digest.hexdigest()


_CODE_AT_IMPORT = _code_hash()


def _is_code_unchanged() -> bool:
    """After an edit, this process may run our old code or our new, so it uses no cache and no helpers."""
    return _code_hash() == _CODE_AT_IMPORT


def _seal(content: bytes) -> bytes:
    """A check that ties a cache file to the code that made it, and shows any damage to it."""
    return hashlib.sha256(_CODE_AT_IMPORT.encode() + content).hexdigest().encode()


def _is_lasting(rows: Json) -> bool:
    """Whether an episode's rows hold in any process that has the same code."""
    return bool(rows.get("is_lasting"))


class Source(ABC):
    """Episodes by name, each scored once. Rows are cached while their file and the code stay the same."""

    def __init__(
        self, folder: Path, stamps: dict[str, Any], cache_folder: Path | None = None, progress: bool = True
    ) -> None:
        self.folder = folder
        self.same_as: dict[str, str] = {}  # the edits that the user has called harmless
        self._stamps = stamps  # each changes whenever its episode does
        self._cache_folder = cache_folder
        self._scored: dict[str, Json] = {}  # by this process: every table of an episode
        self._progress = progress

    def __getstate__(self) -> dict[str, Any]:
        """A helper process needs no rows."""
        return vars(self) | {"_scored": {}}

    @abstractmethod
    def episode(self, name: str) -> Episode: ...

    def refresh(self) -> bool:
        """Take in what has been recorded since, and say whether anything was."""
        return False

    def rows(self, table: str) -> dict[str, Json]:
        """Each episode's part of a table. In "episodes", a file with no header has only "unscored"."""
        place = self._cache_folder if self._cache_folder and _is_code_unchanged() else None
        known = self._cached(place / f"{table}.json") if place else {}
        # In order of name, a condition's episodes come together, and so share the work of finding its floor.
        fresh = sorted(name for name in self._stamps if name not in known and name not in self._scored)
        try:
            for name, rows in self._score_all(fresh):
                self._scored[name] = rows
        finally:  # an interrupted load keeps what it has scored
            if place:
                self._save(place, {name: self._scored[name] for name in fresh if name in self._scored})
        scored = {name: self._scored[name].get(table, {}) for name in self._stamps if name in self._scored}
        return {name: rows for name, (_, rows) in known.items()} | scored

    def _score_all(self, names: list[str]) -> Iterator[tuple[str, Json]]:
        if len(names) > 2 and _is_code_unchanged():
            scored = on_all_cores(self._score, names, accept=_is_lasting)
        else:
            scored = ((name, self._score(name)) for name in names)
        if self._progress and is_watched():
            return with_bar(scored, len(names), "Scoring", "episode")
        return scored

    def _score(self, name: str) -> Json:
        return self._rows_of(self.episode(name))

    def _rows_of(self, episode: Episode, unscored: UnscoredReason | None = None) -> Json:
        rows: Json = json.loads(encode(score_episode(episode, unscored)))  # as the cache would give them
        suite, options = episode.header.suite, episode.header.options
        # A plug-in may read a file of its own, and what keeps a record from a score may pass.
        return rows | {"is_lasting": not (rows["episodes"]["unscored"] or plugins_of(suite, options))}

    def _cached(self, path: Path) -> dict[str, list[Any]]:
        """Each episode's stamp and rows, if they still hold."""
        try:
            seal, _, content = path.read_bytes().partition(b"\n")
        except OSError:
            return {}
        entries = json.loads(content) if seal == _seal(content) else {}
        return {name: entry for name, entry in entries.items() if tuple(entry[0]) == self._stamps.get(name)}

    def _save(self, place: Path, fresh: dict[str, Json]) -> None:
        lasting = {name: rows for name, rows in fresh.items() if _is_lasting(rows)}
        # An episode in play is about to change.
        if all(rows["episodes"]["identity"]["status"] == "stopped" for rows in lasting.values()):
            return
        with suppress(DiskError):  # a folder that cannot be written is scored each time
            write_whole(place / ".gitignore", b"*\n")
            for table in TABLES:
                entries = self._cached(path := place / f"{table}.json")
                entries |= {name: [self._stamps[name], rows[table]] for name, rows in lasting.items()}
                content = encode(entries).encode()
                write_whole(path, _seal(content) + b"\n" + content)


class Records(Source):
    """A folder as it was when it was opened or refreshed, so tables agree while a sweep is still writing.

    Unless `reuse` is given, an episode is not scored by a plug-in that has been edited since it was played.
    """

    def __init__(self, folder: Path, reuse: bool = False, progress: bool = True) -> None:
        super().__init__(folder, stamps(folder), None if reuse else folder / WORK / "tables", progress)
        self.same_as, self._reuse = harmless_edits(folder), reuse
        self._plugin_hashes: dict[str, str] = {}

    def refresh(self) -> bool:
        before, self._stamps = self._stamps, stamps(self.folder)
        self.same_as = harmless_edits(self.folder)
        self._scored = {
            name: rows for name, rows in self._scored.items() if before[name] == self._stamps.get(name)
        }
        return before != self._stamps

    def episode(self, name: str) -> Episode:
        return read_episode(record_path(self.folder, name), self._stamps[name][0])

    def rows(self, table: str) -> dict[str, Json]:
        self._plugin_hashes.clear()
        rows = super().rows(table)
        return rows | self._copies(rows) if table == "episodes" else rows

    def _hashes(self, keys: Collection[str]) -> dict[str, str]:
        for key in keys:
            if key not in self._plugin_hashes:
                self._plugin_hashes[key] = plugin_fingerprint([key]).get(key, INCOMPLETE)
        return {key: self._plugin_hashes[key] for key in keys}

    def _copies(self, entries: dict[str, Json]) -> dict[str, Json]:
        """Files such as "NAME (1).jsonl", which would count an episode twice."""
        originals: dict[str, str] = {}
        copies = {}
        for name, entry in sorted(entries.items(), key=lambda item: (len(item[0]), item[0])):
            if own := entry.get("recorded_as"):
                original = originals.setdefault(own, own if own in entries else name)
                if original != name:
                    message = f"{record_path(self.folder, name)}: a copy of {original}"
                    copies[name] = {"unscored": UnscoredReason("copy", message)}
        return copies

    def _score(self, name: str) -> Json:
        record, unscored = Record(record_path(self.folder, name), self._stamps[name][0]), None
        if record.damage:
            unscored = UnscoredReason("later" if record.is_later else "damaged", record.damage)
        if record.episode is None:
            return {"episodes": {"unscored": unscored}}
        recorded = record.episode.header.fingerprint
        edited = changed_parts(recorded, self._hashes(recorded), self.same_as)
        if edited and record.episode.calls and not self._reuse:
            unscored = unscored or UnscoredReason("edited", f"{name}: the plug-in {edited[0]} has changed")
        return self._rows_of(record.episode, unscored)


class ForeignLogs(Source):
    """Another tool's episodes. Nothing is written to their folder, and `scenes` holds their pictures."""

    def __init__(self, folder: Path, scenes: Path | None = None, progress: bool = True) -> None:
        importers = filter(None, (get_suite(name).importer for name in suite_names()))
        self._logs = {str(path): importer for importer in importers for path in importer.find(folder)}
        if not self._logs:
            runs = sorted(str(path.parent) for path in folder.glob(f"*/{EPISODES}") if stamps(path.parent))
            hint = f" Runs inside it: {', '.join(runs[:10])}." if runs else ""
            raise InputError(f"{folder}: holds no run, and no logs that a suite can import.{hint}")
        kept = user_cache_path("spatialkit") / "imported" / content_hash(str(folder))
        super().__init__(folder, {path: _stamp_of_log(Path(path)) for path in self._logs}, kept, progress)
        self._scenes = scenes
        self._paths: dict[str, str] = {}  # by the episode's name
        entries = super().rows("episodes")
        for path in self._logs:
            self._paths[_unused(entries[path].get("recorded_as", path), self._paths)] = path
            for message in entries[path].get("warnings", ()):
                warn(message)
        if not any("recorded_as" in entry for entry in entries.values()):
            raise RecordError(entries[path]["unscored"].message)

    def rows(self, table: str) -> dict[str, Json]:
        rows = super().rows(table)
        return {name: rows[path] for name, path in self._paths.items()}

    def _score(self, name: str) -> Json:
        try:
            with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
                episode = self._logs[name].read(Path(name))
        except Exception as error:  # another tool's file can be wrong in any way
            problem = str(error) if isinstance(error, SpatialkitError) else repr(error)
            message = problem if name in problem else f"{name}: {problem}"
            return {"episodes": {"unscored": UnscoredReason("damaged", message)}}
        rows = self._rows_of(episode)
        rows["episodes"]["warnings"] = [str(each.message) for each in caught]
        return rows

    def episode(self, name: str) -> Episode:
        importer = self._logs[path := self._paths[name]]
        with warnings.catch_warnings(action="ignore"):  # they were given when the folder was opened
            episode = importer.read(Path(path))
        if self._scenes:
            importer.add_pictures(episode, self._scenes)
        return episode


class InMemory(Source):
    """Episodes that are at hand."""

    def __init__(self, folder: Path, episodes: Iterable[Episode]) -> None:
        self._episodes: dict[str, Episode] = {}
        for episode in episodes:
            self._episodes[_unused(episode.header.episode, self._episodes)] = episode
        super().__init__(folder, dict.fromkeys(self._episodes))

    def episode(self, name: str) -> Episode:
        return self._episodes[name]


def _stamp_of_log(path: Path) -> tuple[str]:
    """A stamp of a log and of the files beside it, to which it may refer."""
    files = sorted(file for file in (path if path.is_dir() else path.parent).iterdir() if file.is_file())
    stats = [[file.name, (stat := file.stat()).st_size, stat.st_mtime_ns, stat.st_ctime_ns] for file in files]
    return (content_hash(stats),)


def _unused(name: str, taken: Container[str]) -> str:
    while name in taken:
        name += "+"
    return name
