"""The records of episodes that a loop outside spatialkit plays: a trainer's, or another harness's."""

import json
from bisect import bisect_left
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import count
from pathlib import Path

from filelock import BaseFileLock

from spatialkit.core.episode import Episode, Header, Json
from spatialkit.core.errors import InputError, RecordError
from spatialkit.core.fingerprint import Fingerprint
from spatialkit.core.headers import episode_id, id_stem, new_header
from spatialkit.core.plugins import plugin_fingerprint
from spatialkit.core.registry import get_suite, plugins_of
from spatialkit.records.folder import claim, prepare, record_path, writing
from spatialkit.records.format import Record, RecordWriter
from spatialkit.sweep.jobs import edits_since, recorded_kinds
from spatialkit.training.planning import Planned


def save_copy(episode: Episode, folder: Path, label: str) -> str:
    """Write an episode as the next free repeat of its seed, and give its id."""
    header, suite = episode.header, get_suite(episode.header.suite)
    settings, plugins = {"name": label, "rollout": True}, _plugins(header.suite, header.options)
    _prepare(folder, label, settings, plugins)
    header = replace(header, agent=label, agent_settings=settings, fingerprint=plugins)
    stem = id_stem(suite, suite.options(header.given_options), label, linear=header.linear)

    def is_free(repeat: int) -> bool:
        return not record_path(folder, episode_id(stem, header.seed, repeat)).exists()

    # An exponential search, so that the thousandth save of a seed takes little longer than the first.
    free = next(2**power for power in count() if is_free(2**power))
    for repeat in count(bisect_left(range(free), True, free // 2, key=is_free)):
        name = episode_id(stem, header.seed, repeat)
        path = record_path(folder, name)
        with writing(path), suppress(FileExistsError):  # another process may have taken it meanwhile
            path.touch(exist_ok=False)
            break
    _write(episode, replace(header, episode=name, repeat=repeat), folder)
    return name


def _write(episode: Episode, header: Header, folder: Path) -> None:
    writer = RecordWriter(Record(record_path(folder, header.episode)), header)
    for key, fact in episode.facts.items():
        writer.add_fact(key, fact)
    for key, call in episode.calls.items():
        writer.add_call(key, call)
    if episode.status == "done":
        writer.end("done")


def open_record(
    planned: Planned, folder: Path, label: str, settings: Json, repeat: int, linear: bool
) -> tuple[RecordWriter, BaseFileLock]:
    """Lock an episode's record, and begin it or go on with it."""
    suite, seed = get_suite(planned.suite), planned.seed
    options = suite.options(planned.options)
    plugins = _plugins(suite.name, dict(options))
    _prepare(folder, label, settings, plugins)
    name = episode_id(id_stem(suite, options, label, linear=linear), seed, repeat)
    lock = claim(folder, name)
    if lock is None:
        raise InputError(f"{name} is being played by another process. Stop that one first.")
    record = Record(record_path(folder, name))
    if record.damage:
        lock.release()
        raise RecordError(f"{record.damage}. Restore the file, or move it away to play the episode again.")
    if record.episode and record.episode.calls:
        return RecordWriter(record, record.episode.header), lock
    who = {"agent_settings": settings, "fingerprint": plugins, "linear": linear}
    header = replace(new_header(suite, options, seed, label, "model", repeat, **who), episode=name)
    return RecordWriter(record.unless_stale(header), header), lock


def _plugins(suite: str, options: Json) -> Fingerprint:
    return plugin_fingerprint(plugins_of(suite, options))


def _prepare(folder: Path, label: str, settings: Json, plugins: Fingerprint) -> None:
    _check_folder(folder, label, json.dumps(settings), json.dumps(plugins))
    prepare(folder)


@cache  # it reads the whole folder, and an agent that comes later is checked against this one's records
def _check_folder(folder: Path, label: str, settings: str, plugins: str) -> None:
    """Raise if another agent has this label, or if a plug-in has changed since it played here."""
    recorded = recorded_kinds(folder)
    if any(old.agent == label and old.agent_settings != json.loads(settings) for old in recorded):
        raise InputError(f"{folder} has another agent called {label!r}. Choose a new label or a new folder.")
    edits_since([], folder, recorded, reuse=False)
