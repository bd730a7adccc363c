"""A whole sweep laid out: its folder, its episodes, and which of them are recorded already."""

import atexit
import shutil
import sys
import tempfile
import time
import uuid
from pathlib import Path
from typing import Any

from spatialkit.agents.spec import CONNECTION, AgentSpec
from spatialkit.core.episode import Header
from spatialkit.core.errors import InputError
from spatialkit.core.fingerprint import INCOMPLETE
from spatialkit.core.options import as_given, changed_options, option_infos
from spatialkit.core.plugins import plugin_fingerprint
from spatialkit.core.registry import get_suite, plugins_of
from spatialkit.core.seeding import content_hash
from spatialkit.records.asked import Asked, Series
from spatialkit.records.batch_notes import batch_notes
from spatialkit.records.folder import ImageStore, claim, record_path, stamps, write_whole
from spatialkit.records.format import Record, as_recorded, holds_reply, is_done, read_header
from spatialkit.sweep.experiment import Experiment
from spatialkit.sweep.jobs import Job, edits_since, one_of_each, plan_jobs, recorded_kinds


class Plan:
    """What a sweep would play, and where. Making one writes nothing."""

    def __init__(self, experiments: list[Experiment]) -> None:
        self.arguments = arguments = experiments[0].arguments
        # Scripted episodes can be had again for nothing. Any others are kept.
        is_scripted = all(agent.kind == "scripted" for each in experiments for agent in each.agents)
        self.is_temporary = is_scripted and arguments.out is None and arguments.scheduler is None
        self.folder = (
            _temporary_folder() if self.is_temporary else arguments.out or _default_folder(experiments)
        )
        recorded = recorded_kinds(self.folder)
        self.parts = self._parts(experiments, recorded)
        # All parts advance together, so that a sweep that is cut short has some of each.
        placed = [(at / len(jobs), job) for _, jobs in self.parts for at, job in enumerate(jobs)]
        self.jobs = [job for _, job in sorted(placed, key=lambda each: each[0])]
        self.edits = edits_since(self.jobs, self.folder, recorded, arguments.reuse)
        self.begun = {name: record_path(self.folder, name) for name in stamps(self.folder)}
        if arguments.out is None and not self.is_temporary:
            self._find_in_other_default_folders()
        self.finished = {
            name for job in self.jobs if (name := job.episode) in self.begun and is_done(self.begun[name])
        }
        self._check_scenes()

    def unfinished(self, jobs: list[Job]) -> list[Job]:
        return [job for job in jobs if job.episode not in self.finished]

    def _parts(
        self, experiments: list[Experiment], recorded: list[Header]
    ) -> list[tuple[Experiment, list[Job]]]:
        """Each part with its episodes. One that two parts name belongs to the first."""
        suites = sorted({old.suite for old in recorded if old.agent_kind != "person"})
        if suites and not any(each.suite.name in suites for each in experiments):
            raise InputError(
                f"{self.folder} holds a run of {suites[0]}, not of {experiments[0].suite.name}. Check the "
                "suite's name, or use a new folder."
            )
        parts, planned, agents = [], set[str](), dict[object, object]()
        for experiment in experiments:
            jobs = plan_jobs(experiment, self.folder, recorded)
            parts.append((experiment, [job for job in jobs if job.episode not in planned]))
            planned.update(job.episode for job in jobs)
            for agent in (job.agent for job in one_of_each(jobs)):
                owner = experiment.suite.name if agent.kind == "scripted" else None
                # A label has one connection and one price too.
                whole = agent.recorded, agent.settings.model_dump(exclude={"concurrency"}), agent.price
                if agents.setdefault((owner, agent.label), whole) != whole:
                    raise InputError(f"suites: two different agents are called {agent.label!r}. Label one.")
        return parts

    def _find_in_other_default_folders(self) -> None:
        """Take the fullest record of each episode that the very same agent has played beside other agents."""
        paid = {job.episode: job for job in self.jobs if job.agent.kind != "scripted"}
        prefixes = {"suites", *(job.suite for job in self.jobs)}
        folders = {
            each for prefix in prefixes for each in self.folder.parent.glob(f"{prefix}-{'[0-9a-f]' * 8}*")
        }
        passed_over = {}
        for folder in sorted(folders - {self.folder}):
            for name in paid.keys() & stamps(folder).keys():
                job, path, best = paid[name], record_path(folder, name), self.begun.get(name)
                header = read_header(path)
                if not header or header.agent_settings != job.agent.recorded:
                    continue
                is_same = header.fingerprint == job.fingerprint and job.continues(header, {})
                if not (
                    is_same and _is_verifiable(job.agent) and header.protocol == get_suite(job.suite).protocol
                ):
                    passed_over[name] = folder
                elif best is None or _is_fuller(path, best):
                    self.begun[name] = path
        left = {
            paid[name].agent.label: folder for name, folder in passed_over.items() if name not in self.begun
        }
        for label, folder in left.items():
            print(
                f"Not reusing the episodes of {label!r} in {folder}, since it may have changed. To go on "
                "with them, give that folder as `out`.",
                file=sys.stderr,
            )

    def _check_scenes(self) -> None:
        """Raise if a seed's scene has changed while the options stayed the same, as when a file is edited."""
        from_files = {job.stem for job in one_of_each(self.jobs) if job.plugins or _names_a_file(job)}
        begun = (job for job in self.jobs if job.stem in from_files and job.episode in self.begun)
        for job in {(id(job.options), job.seed): job for job in begun}.values():
            old = read_header(path := self.begun[job.episode])
            if old and old.scene_id != as_recorded(job.as_begun(old).header()).scene_id and holds_reply(path):
                raise InputError(
                    f"{self.folder} has another scene for seed {job.seed}: its file has changed since "
                    f"{job.episode} was played. Put the old file back, or use a new folder."
                )

    def fill_folder(self) -> None:
        """Note what the sweep was asked, and put in its folder the records that it goes on from."""
        began = time.time()
        for experiment, jobs in self.parts:
            suite, series = experiment.suite, [_series(job) for job in one_of_each(jobs)]
            what = suite.name, suite.protocol, series, experiment.seeds, experiment.arguments.repeats
            Asked(*what, self.arguments.max_cost, began).save(self.folder)
        for name, path in self.begun.items():
            if path != record_path(self.folder, name) and (lock := claim(self.folder, name)):
                try:
                    _copy(path, self.folder)
                finally:
                    lock.release()


def _names_a_file(job: Job) -> bool:
    """Whether its scenes come from a file, and so can change while the options stay the same."""
    infos = option_infos(type(job.options))
    paths = (value for name, value in job.options if infos[name].may_be_path and isinstance(value, str))
    return any(Path(path).expanduser().exists() for path in paths)


def _is_fuller(record: Path, other: Path) -> bool:
    """Whether a record has all that the other has, and more."""
    if not other.exists():
        return True
    return record.stat().st_size > other.stat().st_size and record.read_bytes().startswith(other.read_bytes())


def _copy(path: Path, folder: Path) -> None:
    """Copy a record to another run, with its images and the notes of the batches that it waits for."""
    record, own = Record(path), record_path(folder, path.stem)
    if record.episode and _is_fuller(path, own):
        images = [image for fact in record.episode.facts.values() for image in fact.images]
        ImageStore(folder).put(images + [image for link in record.links for image in link.last.images], False)
        for note in batch_notes(path.parents[1]):
            if path.stem in note.requests:
                note.save(folder)
        write_whole(own, path.read_bytes()[: record.sound_bytes])


def _is_verifiable(agent: AgentSpec[Any]) -> bool:
    """Whether its fingerprint would show any change. A callable may reach a model that has been retrained."""
    return agent.kind != "callable" and not any(
        each.endswith(INCOMPLETE) for each in agent.fingerprint.values()
    )


def _default_folder(experiments: list[Experiment]) -> Path:
    """A folder named after the agents and conditions, or a new one if an agent may change unseen."""
    names = []
    for experiment in experiments:
        suite, parts = experiment.suite, list[object]()
        for agent in experiment.agents:
            parts.append([agent.label, agent.chosen, getattr(agent, "address", None)])
            parts += [each for part, each in agent.fingerprint.items() if part != "server"]
        for options in experiment.conditions:
            parts.append(changed_options(options))
            parts += plugin_fingerprint(plugins_of(suite.name, dict(options))).values()
        if experiment.adapted:
            parts.append(["adapt", experiment.adapted, experiment.values])
        name = content_hash([suite.protocol, sorted(map(content_hash, parts))])[:8]
        if not all(map(_is_verifiable, experiment.agents)):
            name = f"{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:4]}"
        names.append(f"{suite.name}-{name}")
    return Path(
        "runs", names[0] if len(names) == 1 else f"suites-{content_hash(sorted(names))[:8]}"
    ).resolve()


def _temporary_folder() -> Path:
    folder = Path(tempfile.mkdtemp(prefix="spatialkit-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def _series(job: Job) -> Series:
    agent, options = job.agent, as_given(job.options)
    connection = agent.settings.model_dump(mode="json", include=CONNECTION, exclude_unset=True)
    who = agent.label, agent.kind, agent.recorded, job.fingerprint, connection
    return Series(job.stem, options, *who, job.adapted, job.values)
