"""Another tool's logs as a source of episodes."""

import json
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from spatialkit.core.episode import Episode, Json
from spatialkit.core.errors import InputError, RecordError, SpatialkitError
from spatialkit.core.notices import warn, with_bar
from spatialkit.core.registry import get_suite, suite_names
from spatialkit.core.seeding import content_hash
from spatialkit.core.suite import Suite
from spatialkit.records.folder import EPISODES, DiskError, stamps, write_whole
from spatialkit.records.format import encode
from spatialkit.results.scoring import score_episode
from spatialkit.results.sources import as_cached, code_is_unchanged, sealed, unsealed


def _imported(suite: Suite[Any], path: Path) -> Json:
    """A log's rows, and the warnings that reading it gave."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        episode = suite.import_log(path)
    return as_cached({"rows": score_episode(episode), "warnings": [str(each.message) for each in caught]})


def _remembered(suite: Suite[Any], path: Path) -> Json:
    """`_imported`, from the user's cache if neither the code nor a file beside the log has changed."""
    files = sorted(file for file in (path if path.is_dir() else path.parent).iterdir() if file.is_file())
    stamp = [[file.name, (stat := file.stat()).st_size, stat.st_mtime_ns, stat.st_ctime_ns] for file in files]
    cache = user_cache_path("spatialkit") / "imported" / f"{content_hash([suite.name, str(path)])}.json"
    if (content := unsealed(cache)) and (kept := json.loads(content))["stamp"] == stamp:
        return dict(kept)
    found = _imported(suite, path)
    if not found["rows"]["episodes"]["trouble"]:
        with suppress(DiskError):
            write_whole(cache, sealed(encode(found | {"stamp": stamp}).encode()))
    return found


class ForeignLogs:
    """Another tool's episodes. Nothing is written to their folder.

    `scenes` is a folder with the pictures that they refer to.
    """

    def __init__(self, folder: Path, scenes: Path | None = None) -> None:
        self.folder, self._scenes = folder, scenes
        self._logs: dict[str, tuple[Suite[Any], Path]] = {}
        self._scored: dict[str, Json] = {}
        for suite in map(get_suite, suite_names()):
            use_cache = suite.name in suite.built_in_names() and code_is_unchanged()
            for path in map(Path, with_bar([*map(str, suite.foreign_logs(folder))], "Importing")):
                self._add(suite, path, use_cache)
        if not self._scored:
            runs = sorted(str(path.parent) for path in folder.glob(f"*/{EPISODES}") if stamps(path.parent))
            hint = f" Runs inside it: {', '.join(runs[:10])}." if runs else ""
            raise InputError(f"{folder}: holds no run, and no logs that a suite can import.{hint}")
        if not self._logs:
            raise RecordError(next(iter(self._scored.values()))["episodes"]["trouble"][1])

    def _add(self, suite: Suite[Any], path: Path, use_cache: bool) -> None:
        try:
            found = (_remembered if use_cache else _imported)(suite, path)
        except Exception as error:  # another tool's file can be wrong in any way
            fault = str(error) if isinstance(error, SpatialkitError) else repr(error)
            damage = fault if str(path) in fault else f"{path}: {fault}"
            self._scored[str(path)] = {"episodes": {"trouble": ("damaged", damage)}}
            return
        for message in found["warnings"]:
            warn(message)
        name = found["rows"]["episodes"]["recorded_as"]
        while name in self._logs:
            name += "+"
        self._logs[name], self._scored[name] = (suite, path), found["rows"]

    def rows(self, table: str) -> dict[str, Json]:
        return {name: rows.get(table, {}) for name, rows in self._scored.items()}

    def episode(self, name: str) -> Episode:
        suite, path = self._logs[name]
        with warnings.catch_warnings(action="ignore"):  # they were given when the folder was opened
            episode = suite.import_log(path)
        if self._scenes:
            suite.add_pictures(episode, self._scenes)
        return episode

    def refresh(self) -> bool:
        return False
