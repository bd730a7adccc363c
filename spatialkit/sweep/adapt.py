"""The rounds of an adaptive sweep, and the value that each of their episodes is played at.

An adaptive episode's id leaves its value out, so each seed has one record, whatever is chosen for it.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from spatialkit.core.episode import Json
from spatialkit.core.seeding import content_hash
from spatialkit.metrics.psychometric import LimitPosterior
from spatialkit.records.folder import recorded_stem
from spatialkit.records.format import Record
from spatialkit.results.scoring import score_episode
from spatialkit.results.sources import Records
from spatialkit.sweep.jobs import Job

_ROUND = 4  # episodes of one agent and condition, or a quarter of those before them if that is more
_CLIMB = 4  # no value is more than so many times the largest that has a score, since large ones cost more


class Result(NamedTuple):
    """What an episode that has ended tells about a limit. One that ended in an error has no score."""

    value: int
    score: float | None
    floor: float | None = None
    ceiling: float | None = None


def in_rounds(jobs: list[Job], to_play: list[Job], folder: Path) -> Iterator[list[Job]]:
    """Those of a sweep's `jobs` that are still `to_play`, round by round, each at its chosen value.

    A round's values follow from all the records but its own, so a resume in the middle of it finds the same.
    """
    series, rounds = defaultdict(list), defaultdict(list)
    for job in sorted(jobs, key=lambda job: (job.repeat, content_hash(job.seed))):
        series[job.stem].append(job)
    for own in series.values():
        for number, part in enumerate(round_slices(len(own))):
            rounds[number].append(own[part])
    left, records = {job.episode for job in to_play}, Records(folder, progress=False)
    for groups in rounds.values():
        recorded: dict[str, dict[str, Result]] = defaultdict(dict)
        chosen: dict[str, Job] = {}
        records.refresh()  # it caches the rows, so the tables need not score these episodes again
        for name, entry in sorted(records.rows("episodes").items()):
            if result := _result(entry):
                recorded[recorded_stem(name)][name] = result
        for group in groups:
            first, names = group[0], {job.episode for job in group}
            if first.adapted and not left.isdisjoint(names):
                others = [result for name, result in recorded[first.stem].items() if name not in names]
                values = next_values(others, first.values, len(group))
                group = list(map(Job.at, group, values))
            chosen |= {job.episode: job for job in group}
        if due := [chosen[job.episode] for job in to_play if job.episode in chosen]:
            yield due


def round_slices(episodes: int) -> Iterator[slice]:
    start = 0
    while start < episodes:
        yield slice(start, start := start + max(_ROUND, start // _ROUND))


def next_values(results: Iterable[Result], values: Sequence[int], count: int) -> list[int]:
    """The values for a round, given what has been played."""
    results = list(results)
    scored = [result for result in results if result.score is not None]
    largest = max((result.value for result in scored), default=values[0])
    # An error says nothing of the limit. But above all that has a score, the value itself may be the cause,
    # as when a prompt is too long. There it counts as a failure, so that the seeds are not all spent on it.
    blocked = [result._replace(score=0) for result in results if scored and result.value > largest]
    within_reach = [value for value in values if value <= _CLIMB * max(largest, values[0], 2)]
    chosen = LimitPosterior(scored + blocked, (values[0], values[-1])).most_telling(within_reach, _ROUND)
    return [chosen[at % _ROUND] for at in range(count)]


def likely_values(job: Job, records: Iterable[Path], count: int) -> list[int]:
    """Values that stand for those which will be chosen: even quantiles of what the records leave open."""
    episodes = (Record(path).episode for path in records if recorded_stem(path.stem) == job.stem)
    results = (_result(score_episode(episode)["episodes"]) for episode in episodes if episode)
    scored = [result for result in results if result and result.score is not None]
    posterior = LimitPosterior(scored, (job.values[0], job.values[-1]))
    limits = posterior.quantiles([(at + 0.5) / count for at in range(count)])
    return [min(job.values, key=lambda value: abs(value - limit)) for limit in limits]


def _result(entry: Json) -> Result | None:
    """The result in an episode's entry, if it is adaptive and has ended."""
    if "identity" not in entry or entry["identity"]["status"] == "stopped":
        return None
    options = json.loads(entry["series"])["options"]
    if not options.get("adapted"):
        return None
    return Result(options[options["adapted"]], *map(entry["results"].get, Result._fields[1:]))
