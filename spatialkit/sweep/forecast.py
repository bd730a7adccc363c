"""Calls, tokens and cost, estimated without calling a model.

Finished episodes of the same agent and condition stand for those to come. Without any, a scripted agent
plays, and its replies count as being as long as the model's own have been, or else as `OUTPUT_TOKENS`.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any

from spatialkit.agents.prices import BATCH_SHARE
from spatialkit.agents.spec import AgentSpec
from spatialkit.core.agent import ServiceError
from spatialkit.core.driver import Driver
from spatialkit.core.episode import Call, Episode, Journal, Json
from spatialkit.core.errors import InputError
from spatialkit.core.headers import new_header
from spatialkit.core.messages import Message, Usage
from spatialkit.core.notices import warn
from spatialkit.core.settings import Settings
from spatialkit.core.suite import Suite
from spatialkit.records.folder import record_path, stamps
from spatialkit.records.format import Record
from spatialkit.results.scoring import cell
from spatialkit.sweep.experiment import Experiment, folder_of
from spatialkit.sweep.jobs import Job, check_agents, check_worlds, plan_parts, stem_of, unfinished
from spatialkit.sweep.method_trials import completed, rehearse
from spatialkit.sweep.progress import dollars
from spatialkit.sweep.tokens import reply_tokens, tokens

if TYPE_CHECKING:
    import pandas as pd

OUTPUT_TOKENS = 1000  # for each call, reasoning included; only a real run can tell
_SAMPLES = 5
_MOST_RECORDS = 30  # read for each agent and condition
_COUNTS = ("calls", "input_tokens", "cacheable_tokens", "output_tokens")
_COSTS = ("cost_usd", "uncached_cost_usd")


@dataclass(frozen=True)
class _Habits:
    """How much a model writes, in tokens."""

    usual: float  # for a call
    kept: float  # of a turn's reply, in the history of later calls
    by_kind: dict[str, float] = field(default_factory=dict)
    scale: float = 1.0  # the service's count of a prompt over our estimate

    @classmethod
    def of(cls, spec: AgentSpec[Any], played: list[Episode]) -> "_Habits":
        calls = [call for episode in played for call in episode.paid_calls.values()]
        if not calls:
            assumed = min(OUTPUT_TOKENS, spec.settings.get("max_tokens", OUTPUT_TOKENS))
            return cls(assumed, assumed)
        written = defaultdict(list)
        for call in calls:
            written[call.kind].append(_written(call))
        # Prompts that hold a reply may hold its reasoning too, which has no text to compare.
        openings = [
            call.reply.usage.prompt_tokens / max(1, sum(map(tokens, call.conversation.messages())))
            for call in calls[:200]
            if call.reply.usage and all(link.last.role != "assistant" for link in call.conversation.links())
        ]
        turns = [call for call in calls if call.kind == "act"] or calls
        return cls(
            fmean(map(_written, calls)),
            fmean(_written(call) if call.reply.native else _shown(call) for call in turns),
            {kind: fmean(counts) for kind, counts in written.items()},
            fmean(openings or [1.0]),
        )


def _shown(call: Call) -> int:
    return tokens(Message("assistant", call.reply.text))


def _written(call: Call) -> int:
    return reply_tokens(call.reply.usage) if call.reply.usage else _shown(call)


def stand_in(suite: Suite[Any], options: Settings, seed: int) -> Episode:
    """The suite's forecaster plays one episode, in memory."""
    baseline = suite.baselines[suite.forecaster]()
    header = new_header(suite, options, seed, 0, suite.forecaster, "scripted", {})
    return Driver(Journal(Episode(header))).finish(lambda request: baseline.reply(request, seed, 0))


def _stand_in_as(spec: AgentSpec[Any], suite: Suite[Any], options: Settings, seed: int) -> Episode:
    """The same, with the agent's own system prompt, and through its method."""
    script = partial(suite.baselines[suite.forecaster]().reply, seed=seed, repeat=0)
    driver = Driver(
        Journal(Episode(new_header(suite, options, seed, 0, spec.title, spec.kind, spec.settings)))
    )
    if not spec.method:
        return driver.finish(script)
    try:
        return completed(rehearse(spec, driver, script))
    except ServiceError as error:
        warn(
            f"The forecast counts one call a request, since scripted replies do not suit the method. {error}"
        )
        return stand_in(suite, options, seed)


def _usages(episode: Episode, spec: AgentSpec[Any], habits: _Habits) -> Iterator[Usage]:
    """The service's counts, or else estimates, in which whatever an earlier request began with is cached."""
    prefixes: dict[tuple[int, object], tuple[int, float]] = {}  # a tree: each node's number and its tokens
    for call in episode.paid_calls.values():
        if call.reply.usage:
            yield call.reply.usage
            continue
        node, total, cached = 0, 0.0, 0.0
        for message in spec.sent(call.conversation):
            step = (node, (message.role, message.text, message.images))
            if step in prefixes:
                cached += prefixes[step][1]
            else:
                size = habits.kept if message.role == "assistant" else habits.scale * tokens(message)
                prefixes[step] = (len(prefixes) + 1, size)
            node, size = prefixes[step]
            total += size
        output = round(habits.by_kind.get(call.kind, habits.usual))
        yield Usage(0, round(cached), round(total - cached), output)


def _side_requests(episode: Episode) -> set[str]:
    """The keys of the requests that hold nothing up, which only playing the record again can tell."""
    driver, keys = Driver(Journal(replace(episode, calls={}, facts=dict(episode.facts)))), set()
    while key := next((key for key in driver.pending if key in episode.calls), None):
        keys |= set() if driver.pending[key].wait else {key}
        driver.answer(key, episode.calls[key].reply)
    return keys


def _amounts(episode: Episode, spec: AgentSpec[Any], habits: _Habits) -> Iterator[tuple[str, Json]]:
    """Each call's key, with its counts and its costs at today's prices."""
    batched = _side_requests(episode) if spec.is_batched else set()
    for key, usage in zip(episode.paid_calls, _usages(episode, spec, habits), strict=True):
        prompt, output = usage.prompt_tokens, reply_tokens(usage)
        costs = spec.cost(usage), spec.cost(Usage(input_tokens=prompt, output_tokens=output))
        share = BATCH_SHARE if key in batched else 1
        amounts = (1, prompt, usage.cache_read_tokens, output, *(share * (cost or 0.0) for cost in costs))
        yield key, dict(zip(_COUNTS + _COSTS, amounts, strict=True))


def _mean(episodes: list[list[Json]]) -> Json:
    """Of the episodes' totals."""
    return {name: fmean(sum(call[name] for call in calls) for calls in episodes) for name in _COUNTS + _COSTS}


def _rest(made: dict[str, Json], usual: list[dict[str, Json]]) -> Json:
    """The usual calls that a begun episode lacks or, if it has outlasted them all, as much again."""
    lacking = [[call for key, call in calls.items() if key not in made] for calls in usual]
    return _mean([calls for calls in lacking if calls] or [list(made.values())])


class _Forecaster:
    """Estimates for one folder, which reads each record and plays each stand-in once."""

    def __init__(self, experiment: Experiment, folder: Path, jobs: list[Job]) -> None:
        self._experiment, self._folder = experiment, folder
        self._stand_ins: dict[tuple[int, str], list[Episode]] = {}
        self._recorded = set(stamps(folder))
        labels = {stem_of(job.episode): job.agent.label for job in jobs if job.agent.kind != "scripted"}
        self._done: defaultdict[str, list[Episode]] = defaultdict(list)  # by condition, for any seed
        self._by_agent: defaultdict[str, list[Episode]] = defaultdict(list)
        for name in sorted(self._recorded):
            stem = stem_of(name)
            if stem in labels and len(self._done[stem]) < _MOST_RECORDS and (episode := self._read(name)):
                self._by_agent[labels[stem]].append(episode)
                if episode.status == "done":
                    self._done[stem].append(episode)

    def _read(self, name: str) -> Episode | None:
        return Record(record_path(self._folder, name)).episode if name in self._recorded else None

    def _stand_ins_for(self, job: Job) -> list[Episode]:
        spec, suite, options = job.agent.spec, self._experiment.suite, job.options
        is_plain = spec.method is None and spec.options.system is None
        if (key := (id(options), "" if is_plain else job.agent.label)) not in self._stand_ins:
            few = self._experiment.shuffled_seeds[: 1 if suite.is_heavy(options) else _SAMPLES]
            play = stand_in if is_plain else partial(_stand_in_as, spec)
            self._stand_ins[key] = [play(suite, options, seed) for seed in few]
        return self._stand_ins[key]

    def of(self, left: list[Job]) -> Json:
        """What is still to come in these episodes of one agent and condition."""
        job = left[0]
        spec, played = job.agent.spec, self._by_agent[job.agent.label]
        habits, done = _Habits.of(spec, played), self._done[stem_of(job.episode)]
        samples = done or self._stand_ins_for(job)
        usual = [dict(_amounts(episode, spec, habits)) for episode in samples]
        begun = [dict(_amounts(old, spec, habits)) for each in left if (old := self._read(each.episode))]
        fresh = _mean([list(calls.values()) for calls in usual])
        rests = [_rest(made, usual) for made in begun]
        row: Json = {}
        for name in _COUNTS + _COSTS:
            amount = fresh[name] * (len(left) - len(begun)) + sum(rest[name] for rest in rests)
            row[name] = round(amount) if name in _COUNTS else amount if spec.price else None
        has_replied = any(episode.paid_calls for episode in played)
        return row | {"basis": "episodes" if done else "replies" if has_replied else "assumed"}


def forecast(experiments: list[Experiment]) -> "pd.DataFrame":
    """One row for each agent and condition."""
    import pandas as pd

    from spatialkit.metrics.conditions import varied

    folder = folder_of(experiments)
    parts = [part for part in zip(experiments, plan_parts(experiments, folder), strict=True) if part[1]]
    played = pd.DataFrame(
        _condition(each.suite.name, options) for each in experiments for options in each.conditions
    )
    shown = varied(played, played.columns)
    rows = [row for experiment, jobs in parts for row in _rows(experiment, jobs, folder, shown)]
    return pd.DataFrame(rows).astype(dict.fromkeys(_COSTS, float))


def _condition(suite: str, options: Settings) -> Json:
    return {"suite": suite} | {name: cell(value) for name, value in options.model_dump(mode="json").items()}


def _rows(experiment: Experiment, jobs: list[Job], folder: Path, shown: list[str]) -> list[Json]:
    to_play = unfinished(jobs, folder)
    check_worlds(experiment, to_play)
    try:
        check_agents(experiment, to_play)
    except InputError as error:
        warn(f"The sweep would not start: {error}")
    groups = {stem_of(job.episode): job for job in jobs}
    planned, left = Counter(stem_of(job.episode) for job in jobs), defaultdict(list)
    for job in to_play:
        left[stem_of(job.episode)].append(job)
    forecaster, rows = _Forecaster(experiment, folder, jobs), []
    for stem, job in groups.items():
        condition = _condition(job.suite, job.options)
        row = {"agent": job.agent.label} | {name: condition.get(name) for name in shown}
        row |= {"episodes": planned[stem], "to_play": len(left[stem])}
        row |= dict.fromkeys(_COUNTS + _COSTS, 0) | {"basis": "no calls"}
        rows.append(row | (forecaster.of(left[stem]) if left[stem] and job.agent.kind != "scripted" else {}))
    return rows


def in_words(table: "pd.DataFrame", max_cost: float | None = None) -> str:
    calls = int(table["calls"].sum())
    total = f"{table['to_play'].sum():,} episodes to play, with about {calls:,} model calls."
    if not calls:
        return total
    if unpriced := list(dict.fromkeys(table["agent"][table["cost_usd"].isna()])):
        cost = f"The cost is unknown, since there is no price for {', '.join(unpriced)}."
    else:
        cached, uncached = (dollars(table[name].sum()) for name in _COSTS)
        cost = f"About {cached} with prompt caching, or {uncached} without."
        if max_cost is not None and table["cost_usd"].sum() > max_cost:
            cost += f" That is more than max_cost, so the sweep would stop at {dollars(max_cost)}."
    lines = [f"{total} {cost}"]
    for (agent, basis), rows in table[table["calls"] > 0].groupby(["agent", "basis"], sort=False):
        each = round(rows["output_tokens"].sum() / rows["calls"].sum())
        if basis == "episodes":
            lines.append(f"{agent}: from the episodes that it has played, at {each:,} tokens a reply.")
        else:
            source = ", as it has so far" if basis == "replies" else ""
            lines.append(
                f"{agent}: taken to play as long as a scripted agent does, and to write {each:,} tokens a "
                f"call{source}. Play one seed for a better figure."
            )
    return "\n".join(lines)
