"""A run: its episodes, its five tables and their summary."""

import html
import json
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
from spatialkit.metrics.conditions import without_chosen_values
from spatialkit.records.asked import read_asked
from spatialkit.records.folder import EPISODES, WORK
from spatialkit.results.agents import AgentLabels, Player
from spatialkit.results.causes import with_ties_settled
from spatialkit.results.scoring import option_columns, who_answered
from spatialkit.results.sources import ForeignLogs, Records, Source
from spatialkit.results.summary import summary_table
from spatialkit.results.tables import agent_columns, detail_table, episodes_table, typed_frame

Folder = str | os.PathLike[str]
_MOST_NAMED = 10
_MISSING_COLUMNS = ("episode", "suite", "agent", "seed", "repeat", "condition", "protocol")
_ADVICE = {
    "damaged": "These files are damaged, and have no score. Restore one from a backup, or else move it away "
    "to have its episode played again from the start.",
    "copy": "These files repeat another, and are not counted. You can delete them.",
    "later": "These records are sound, but a later release of spatialkit wrote them. Upgrade to score them.",
    "plugin": "These records are sound, but have no score until their plug-in is loaded.",
    "edited": "These records are sound, but have no score, since their plug-in has been edited. Put the old "
    "code back. If the edit is harmless or only corrects the scoring, give reuse=True instead: to sk.load "
    "for this once, or to sk.run (--reuse) for good.",
    "scorer": "These records are sound, but their scorer raised an error. Fix it and load the run again.",
}


class Run:
    """What one or more folders held when they were opened. Everything is derived from the records.

    `run[i]` is the episode in row `i` of `run.episodes`, and `run["id"]` is the one with that id.
    """

    def __init__(self, sources: list[Source], reuse: bool = False) -> None:
        self._sources, self._reuse = sources, reuse
        self._tables: dict[str, pd.DataFrame] = {}
        self._entries: dict[str, Json] = {}
        self._unscored: list[tuple[str, ...]] = []
        self._index()

    @property
    def folders(self) -> list[Path]:
        """The folders that were opened."""
        return [source.folder for source in self._sources]

    @property
    def episodes(self) -> pd.DataFrame:
        """A row for each episode that has begun.

        Its `status` is `done`, `error` or `stopped`, and `score` is missing unless it is `done`. `scene_id`
        is a hash of the scene's content. A dial's column holds the value that was played, and `dials_given`
        names those that the user gave. `condition` names the options. The other tables repeat these columns.
        """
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
        """A row for each call to a model or a callable, and for each reply of a person.

        The five token counts do not overlap. `input_tokens`, `cache_read_tokens` and `cache_write_tokens`
        have their own prices, and `output_tokens` and `reasoning_tokens` are priced as output. `raw_finish`
        is the service's own word for how the reply ended. `request` is the request that a method's call
        served.
        """
        return self._table("calls")

    @property
    def missing(self) -> pd.DataFrame:
        """A row for each episode that a sweep was asked to play, and that never began."""
        if "missing" not in self._tables:
            self._tables["missing"] = self._missing()
        return self._tables["missing"]

    @property
    def agent_columns(self) -> list[str]:
        """The columns of the tables that describe the agent: its name, its settings and `served_model`."""
        return list(agent_columns(list(self._entries.values())).values())

    def summary(self, value: str = "score") -> pd.DataFrame:
        """For each agent and condition: the mean score, its 95% interval, floor, ceiling and failures.

        `value` names another of the results in `episodes` to average. Each scene counts once.
        Episodes that were played with `adapt` have no mean. They show their `limit`, as `sk.breaking_point`.
        """
        measures = dict.fromkeys(name for entry in self._entries.values() for name in entry["results"])
        if value != "score" and not (isinstance(value, str) and value in measures):
            raise InputError(f"value: the episodes have no result {value!r}. {suggest(value, measures)}")
        return summary_table(self.episodes, self.missing, self.agent_columns, value)

    def refresh(self) -> bool:
        """Take in what has been recorded since, and say whether anything was. Cheap if nothing was."""
        changes = [source.refresh() for source in self._sources]
        if any(changes):
            self._tables.clear()
            self._index()
        return any(changes)

    def _index(self) -> None:
        found = [(source, *item) for source in self._sources for item in source.rows("episodes").items()]
        self._warn_of_unscored(sorted(tuple(entry["unscored"]) for *_, entry in found if entry["unscored"]))
        self._recorded = {(source.folder, name) for source, name, _ in found}
        found = _without_copies([item for item in found if "identity" in item[2]])
        titles, ids = _titles(self.folders), Counter(name for _, name, _ in found)
        players = [_player(source, entry) for source, _, entry in found]
        self._labels = AgentLabels(dict.fromkeys(players), titles, self._reuse)
        labels = {player: self._labels.of(player) for player in dict.fromkeys(players)}
        if self._labels.split:
            warn(
                f"The episodes of {', '.join(sorted(self._labels.split))} are kept apart, since they may "
                "not all share code, server and model. If they do, pool them with sk.load(..., reuse=True)."
            )
        entries: list[Json] = []
        for (source, name, entry), player in zip(found, players, strict=True):
            if label := labels[player]:
                # Folders may use one id for two episodes.
                unique = {
                    "episode": f"{titles[source.folder]}/{name}" if ids[name] > 1 else name,
                    "agent": label,
                }
                entries.append(
                    entry
                    | _series(entry["series"])
                    | {"identity": entry["identity"] | unique, "source": source, "name": name}
                )
        self._entries = {entry["identity"]["episode"]: entry for entry in sorted(entries, key=_order)}
        self._ids = list(self._entries)

    def _warn_of_unscored(self, unscored: list[tuple[str, ...]]) -> None:
        for kind, advice in _ADVICE.items():
            if new := [each[1] for each in unscored if each[0] == kind and each not in self._unscored]:
                more = [f"and {len(new) - _MOST_NAMED} more"] if len(new) > _MOST_NAMED else []
                warn("\n".join([advice, *new[:_MOST_NAMED], *more]))
        self._unscored = unscored

    def _missing(self) -> pd.DataFrame:
        rows: dict[tuple[Path, str], Json] = {}
        options: set[str] = set()
        identities = (entry["identity"] for entry in self._entries.values())
        failed = {identity["agent"] for identity in identities if identity["status"] == "error"}
        for source in self._sources:
            sweeps = read_asked(source.folder)
            for asked, series in [(each, series) for each in sweeps for series in each.series]:
                who = tuple(who_answered(series.agent_settings, series.fingerprint).items())
                label = self._labels.of(player := Player(source, asked.suite, series.agent, who, False))
                # An agent that never replied may be mistyped, if it has failed or was not asked again.
                is_dropped = label in failed or asked.began < sweeps[-1].began
                if label is None or (is_dropped and not self._labels.replied_beside(player)):
                    continue
                shared = option_columns(asked.suite, asked.protocol, series.options, series.adapted)
                options.update(shared)
                shared |= {"suite": asked.suite, "agent": label, "protocol": asked.protocol}
                for episode, seed, repeat in asked.episodes(series):
                    if (source.folder, episode) not in self._recorded:
                        rows[source.folder, episode] = shared | {
                            "episode": episode,
                            "seed": seed,
                            "repeat": repeat,
                        }
        return without_chosen_values(typed_frame(list(rows.values()), _MISSING_COLUMNS, options))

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
        columns = ["episode", "cause", *amounts, "fits", "marks", "answers"]
        return pd.DataFrame(with_ties_settled(rows), columns=columns).astype(amounts)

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
            nearest = get_close_matches(which, self._ids, n=1)
            hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
            raise KeyError(f"The run has no episode {which!r}.{hint}")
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
        kinds = Counter("damaged" if kind == "damaged" else "not scored" for kind, _ in self._unscored)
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


@lru_cache(maxsize=4096)
def _series(text: str) -> Json:
    """What an agent's episodes under one condition share: options, settings, who answered, and a sort key."""
    series: Json = json.loads(text)
    order = [
        (name, 0, value) if isinstance(value, int | float) else (name, 1, value or "")
        for name, value in series["options"].items()
    ]
    return series | {"who": tuple(series["who"].items()), "order": order}


def _player(source: Source, entry: Json) -> Player:
    suite, label = entry["identity"]["suite"], entry["identity"]["agent"]
    return Player(source, suite, label, _series(entry["series"])["who"], entry["has_reply"])


def _order(entry: Json) -> tuple[object, ...]:
    identity = entry["identity"]
    return (
        identity["suite"],
        identity["agent"],
        entry["order"],
        identity["seed"],
        identity["repeat"],
        identity["episode"],
    )


def _without_copies(found: list[tuple[Source, str, Json]]) -> list[tuple[Source, str, Json]]:
    """Keep only the first folder's record of an episode that was paid for once and then copied."""
    distinct: dict[object, tuple[Source, str, Json]] = {}
    for source, name, entry in found:
        distinct.setdefault(entry["signature"] or (source, name), (source, name, entry))
    return list(distinct.values())


def _titles(folders: list[Path]) -> dict[Path, str]:
    distinct = len({folder.name for folder in folders}) == len(folders)
    return {folder: folder.name if distinct else _short(folder) for folder in folders}


def _short(folder: Path) -> str:
    return (folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder).as_posix()


def _open(folder: Path, scenes: Path | None, reuse: bool, progress: bool) -> Source:
    if not folder.is_dir():
        raise InputError(
            f"{folder}: " + ("is a file; give the run's folder" if folder.exists() else "no such folder")
        )
    begun = (folder / WORK).is_dir() or any((folder / EPISODES).glob("*.jsonl"))
    return Records(folder, reuse, progress) if begun else ForeignLogs(folder, scenes, progress)


def load(
    *folders: Folder | Iterable[Folder],
    plugins: Plugins = None,
    scenes: Folder | None = None,
    reuse: bool = False,
    progress: bool = True,
) -> Run:
    """Open a run, or a folder of the Theory of Space authors' logs. Several folders make one run.

    `plugins` are the files or modules that its episodes need. A record never causes an import by itself.
    `scenes` holds the authors' scene folders, from which the replays of their vision logs get their pictures.
    `reuse` scores and pools episodes even if their code or their server has changed.
    `progress` shows a bar while episodes are scored for the first time, which is done on every core.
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
    return Run([_open(path, pictures, reuse, progress) for path in paths], reuse)
