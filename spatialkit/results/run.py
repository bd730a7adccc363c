"""A run: its episodes, its five tables and their summary."""

import html
import operator
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path
from typing import SupportsIndex

import pandas as pd

from spatialkit.core.episode import Episode, Json
from spatialkit.core.errors import InputError, suggest
from spatialkit.core.notices import warn
from spatialkit.core.plugins import Plugins, load_plugins
from spatialkit.records.folder import EPISODES, WORK
from spatialkit.results.causes import with_ties_settled
from spatialkit.results.foreign import ForeignLogs
from spatialkit.results.missing import missing_table
from spatialkit.results.sources import Records, Source
from spatialkit.results.summary import summary_table
from spatialkit.results.tables import detail_table, episodes_table

Folder = str | os.PathLike[str]
_MOST_NAMED = 10
_ADVICE = {
    "damaged": "These files are damaged, and have no score. Restore one from a backup, or else move it away "
    "to have its episode played again from the start.",
    "copy": "These files repeat another, and are not counted. You can delete them.",
    "later": "These records are sound, but a later release of spatialkit wrote them. Upgrade to score them.",
    "plugin": "These records are sound, but have no score until their plug-in is loaded.",
    "scorer": "These records are sound, but their scorer raised an error. Fix it and load the run again.",
}


class Run:
    """What one or more folders held when they were opened. Everything is derived from the records.

    `run[i]` is the episode in row `i` of `run.episodes`, and `run["id"]` is the one with that id.
    """

    def __init__(self, sources: list[Source]) -> None:
        self._sources = sources
        self._tables: dict[str, pd.DataFrame] = {}
        self._entries: dict[str, Json] = {}
        self._troubles: list[tuple[str, ...]] = []
        self._index()

    @property
    def folders(self) -> list[Path]:
        """The folders that were opened."""
        return [source.folder for source in self._sources]

    @property
    def episodes(self) -> pd.DataFrame:
        """A row for each episode."""
        return self._table("episodes")

    @property
    def turns(self) -> pd.DataFrame:
        """A row for each turn."""
        return self._table("turns")

    @property
    def beliefs(self) -> pd.DataFrame:
        """A row for each entity seen so far, at each probe."""
        return self._table("beliefs")

    @property
    def answers(self) -> pd.DataFrame:
        """A row for each question."""
        return self._table("answers")

    @property
    def calls(self) -> pd.DataFrame:
        """A row for each call to a model or a callable, and for each reply of a person."""
        return self._table("calls")

    @property
    def missing(self) -> pd.DataFrame:
        """A row for each episode that a sweep was asked to play, and that never began."""
        if "missing" not in self._tables:
            self._tables["missing"] = missing_table(self.folders, self._recorded, self._label)
        return self._tables["missing"]

    def summary(self, value: str = "score") -> pd.DataFrame:
        """For each agent and condition: the mean score, its 95% interval, floor, ceiling and failures.

        `value` names another of the results in `episodes` to average. Each scene counts once.
        """
        measures = dict.fromkeys(name for entry in self._entries.values() for name in entry["results"])
        if value != "score" and not (isinstance(value, str) and value in measures):
            raise InputError(f"value: the episodes have no result {value!r}. {suggest(value, measures)}")
        return summary_table(self.episodes, self.missing, value)

    def refresh(self) -> bool:
        """Take in what has been recorded since, and say whether anything was. Cheap if nothing was."""
        changes = [source.refresh() for source in self._sources]
        if any(changes):
            self._tables.clear()
            self._index()
        return any(changes)

    def _index(self) -> None:
        found = [(source, *item) for source in self._sources for item in source.rows("episodes").items()]
        troubles = sorted(tuple(entry["trouble"]) for _, _, entry in found if entry["trouble"])
        for kind, lead in _ADVICE.items():
            if new := [each[1] for each in troubles if each[0] == kind and each not in self._troubles]:
                more = [f"and {len(new) - _MOST_NAMED} more"] if len(new) > _MOST_NAMED else []
                warn("\n".join([lead, *new[:_MOST_NAMED], *more]))
        self._troubles = troubles
        self._recorded = {(source.folder, name) for source, name, _ in found}
        found = [item for item in found if "identity" in item[2]]
        ids = Counter(name for _, name, _ in found)
        agents = {
            (entry["identity"]["suite"], entry["identity"]["agent"], entry["settings"]) for *_, entry in found
        }
        self._meanings = Counter(agent[:2] for agent in agents)
        self._titles = titles = _titles(self.folders)
        entries: list[Json] = []
        for source, name, entry in found:
            # Folders may use one id for two episodes, or one label for two agents.
            identity, title = entry["identity"], titles[source.folder]
            unique = {"episode": f"{title}/{name}" if ids[name] > 1 else name}
            unique["agent"] = self._label(source.folder, identity["suite"], identity["agent"])
            entries.append(entry | {"identity": identity | unique, "source": source, "name": name})
        self._entries = {entry["identity"]["episode"]: entry for entry in sorted(entries, key=_order)}
        self._ids = list(self._entries)

    def _label(self, folder: Path, suite: str, agent: str) -> str:
        is_ambiguous = len(self._titles) > 1 and self._meanings[suite, agent] > 1
        return f"{agent} [{self._titles[folder]}]" if is_ambiguous else agent

    def _table(self, name: str) -> pd.DataFrame:
        if name not in self._tables:
            entries = list(self._entries.values())
            if name == "episodes":
                self._tables[name] = episodes_table(entries)
            else:
                rows = {source.folder: source.rows(name) for source in self._sources}
                parts = [rows[entry["source"].folder][entry["name"]] for entry in entries]
                self._tables[name] = detail_table(name, entries, parts)
        return self._tables[name]

    def _causes(self, episodes: Iterable[str]) -> pd.DataFrame:
        """What each of these episodes lost to each cause, for `diagnose`."""
        rows = [cause | {"episode": name} for name in episodes for cause in self._entries[name]["causes"]]
        amounts = dict.fromkeys(["lost", "chance", "turn"], float)
        return pd.DataFrame(with_ties_settled(rows), columns=["episode", "cause", *amounts]).astype(amounts)

    def __len__(self) -> int:
        return len(self._ids)

    def __iter__(self) -> Iterator[Episode]:
        return (self[name] for name in self._ids)

    def __contains__(self, episode: object) -> bool:
        return (episode.header.episode if isinstance(episode, Episode) else episode) in self._entries

    def __getitem__(self, which: SupportsIndex | str) -> Episode:
        if not isinstance(which, str):
            if not -len(self) <= operator.index(which) < len(self):
                raise IndexError(f"there is no episode {which}; the run has {len(self)}")
            which = self._ids[which]
        if which not in self._entries:
            hints = [f" Did you mean {name!r}?" for name in get_close_matches(which, self._ids, n=1)]
            raise KeyError(f"The run has no episode {which!r}.{''.join(hints)}")
        entry = self._entries[which]
        episode: Episode = entry["source"].episode(entry["name"])
        return replace(
            episode, header=replace(episode.header, episode=which, agent=entry["identity"]["agent"])
        )

    def _headline(self) -> str:
        identities = [entry["identity"] for entry in self._entries.values()]
        suites = ", ".join(sorted({identity["suite"] for identity in identities}))
        counts = Counter(identity["status"] for identity in identities)
        notes = [f"{count:,} {status}" for status, count in sorted(counts.items())]
        kinds = Counter("damaged" if kind == "damaged" else "not scored" for kind, _ in self._troubles)
        notes += [f"{count} {kind}" for kind, count in kinds.items()]
        if len(self.missing):
            notes.append(f"{len(self.missing):,} more never begun")
        size = f"{len(self):,} episode{'' if len(self) == 1 else 's'}"
        about = f" of {suites} ({', '.join(notes)})" if identities else ""
        return f"{size}{about} in {', '.join(map(_short, self.folders))}"

    def __repr__(self) -> str:
        return f"<Run: {self._headline()}>"

    def _repr_html_(self) -> str:
        table = self.summary().to_html(
            index=False, float_format="{:.3f}".format, na_rep="–", max_rows=60, border=0
        )
        return f"<p><b>Run</b>: {html.escape(self._headline())}</p>{table}"


@lru_cache(maxsize=1024)
def _comparable(options: tuple[tuple[str, object], ...]) -> list[tuple[str, int, object]]:
    return [
        (name, 0, value) if isinstance(value, int | float) else (name, 1, value or "")
        for name, value in options
    ]


def _order(entry: Json) -> tuple[object, ...]:
    identity = entry["identity"]
    return (
        identity["suite"],
        identity["agent"],
        _comparable(tuple(entry["options"].items())),
        identity["seed"],
        identity["repeat"],
        identity["episode"],
    )


def _titles(folders: list[Path]) -> dict[Path, str]:
    distinct = len({folder.name for folder in folders}) == len(folders)
    return {folder: folder.name if distinct else _short(folder) for folder in folders}


def _short(folder: Path) -> str:
    return (folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder).as_posix()


def _open(folder: Path, scenes: Path | None) -> Source:
    if not folder.is_dir():
        raise InputError(
            f"{folder}: " + ("is a file; give the run's folder" if folder.exists() else "no such folder")
        )
    begun = (folder / WORK).is_dir() or any((folder / EPISODES).glob("*.jsonl"))
    return Records(folder) if begun else ForeignLogs(folder, scenes)


def load(*folders: Folder | Iterable[Folder], plugins: Plugins = None, scenes: Folder | None = None) -> Run:
    """Open a run, or a folder of the Theory of Space authors' logs. Several folders make one run.

    `plugins` are the files or modules that its episodes need. A record never causes an import by itself.
    `scenes` holds the authors' scene folders, from which the replays of their vision logs get their pictures.
    """
    load_plugins(plugins)
    pictures = None if scenes is None else Path(scenes).expanduser().resolve()
    if pictures and not pictures.is_dir():
        raise InputError(f"scenes: {pictures}: no such folder")
    given: list[Folder] = []
    for item in folders:
        given += item if isinstance(item, Iterable) and not isinstance(item, str) else [item]
    if not given or not all(isinstance(path, str | os.PathLike) for path in given):
        raise InputError("load: needs the folder of a run, or several. A Run has its own in .folders")
    paths = dict.fromkeys(Path(path).expanduser().resolve() for path in given)
    return Run([_open(path, pictures) for path in paths])
