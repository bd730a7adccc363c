"""Adding an episode that was played in memory to a run's folder."""

import os
from dataclasses import replace
from pathlib import Path

from spatialkit.core.episode import Episode, Header
from spatialkit.core.errors import InputError
from spatialkit.core.headers import episode_id, id_stem
from spatialkit.core.registry import get_suite
from spatialkit.records.folder import claim, prepare, record_path
from spatialkit.records.format import Record, RecordWriter
from spatialkit.sweep.jobs import check_label, recorded_kinds


def save_episode(episode: Episode, out: str | os.PathLike[str], label: str) -> str:
    """Record it as the next free repeat of its seed, and give its id."""
    if not (isinstance(label, str) and label.strip()):
        raise InputError(f"label: needs a name, not {label!r:.60}")
    folder, label = Path(out).expanduser().resolve(), label.strip()
    recorded, settings = recorded_kinds(folder), {"name": label, "rollout": True}
    check_label(label, "callable", recorded, folder)
    if any(old.agent == label and old.agent_settings != settings for old in recorded):
        raise InputError(f"{folder} has another agent called {label!r}. Choose a new label.")
    prepare(folder)
    header, suite = (
        replace(episode.header, agent=label, agent_settings=settings),
        get_suite(episode.header.suite),
    )
    stem, repeat = id_stem(suite, suite.options(header.given_options), label), 0
    while True:
        name = episode_id(stem, header.seed, repeat)
        path = record_path(folder, name)
        if not path.exists() and (lock := claim(folder, name)):
            try:
                if not path.exists():  # another process may have written it meanwhile
                    _write(episode, path, replace(header, episode=name, repeat=repeat))
                    return name
            finally:
                lock.release()
        repeat += 1


def _write(episode: Episode, path: Path, header: Header) -> None:
    writer = RecordWriter(Record(path), header)
    for key, fact in episode.facts.items():
        writer.add_fact(key, fact)
    for key, call in episode.calls.items():
        writer.add_call(key, call)
    if episode.status == "done":
        writer.end("done")
