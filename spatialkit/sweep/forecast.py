"""Calls, tokens and cost, estimated without calling a model.

Finished episodes of the same agent and condition stand for those to come. Without any, a scripted agent
plays, and its replies count as being as long as the model's own have been, or else as `OUTPUT_TOKENS`.

That is 1,000 tokens, or `max_tokens` if lower. A token is taken as four characters or 750 pixels, and the
definitions of tools are left out. A method is run with a scripted reply to each of its calls, so `coder` is
taken to write no code. `uncached_cost_usd` is the cost with no cache hits, and `longest_request` is the
longest prompt with its reply.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import cycle
from statistics import fmean
from typing import TYPE_CHECKING, Any

from spatialkit.agents.methods.exchange import Caller, Recorder
from spatialkit.agents.methods.player import MethodPlayer
from spatialkit.agents.prices import BATCH_SHARE
from spatialkit.agents.spec import AgentSpec
from spatialkit.core.agent import ServiceError
from spatialkit.core.all_cores import on_all_cores
from spatialkit.core.driver import Driver
from spatialkit.core.episode import Call, Episode, Journal, Json, Sketch
from spatialkit.core.errors import InputError
from spatialkit.core.messages import Message, Reply, Request, Usage
from spatialkit.core.notices import warn, with_bar
from spatialkit.core.options import as_given
from spatialkit.core.registry import get_suite
from spatialkit.records.folder import recorded_stem
from spatialkit.records.format import Record
from spatialkit.results.scoring import option_columns
from spatialkit.sweep.adapt import likely_values
from spatialkit.sweep.experiment import Experiment
from spatialkit.sweep.jobs import Job, one_of_each
from spatialkit.sweep.needs import check_agents, check_worlds, forecaster_script, uses_processes
from spatialkit.sweep.plan import Plan
from spatialkit.sweep.progress import dollars
from spatialkit.sweep.single_episode import run_sync
from spatialkit.sweep.tokens import tokens

if TYPE_CHECKING:
    import pandas as pd

OUTPUT_TOKENS = 1000  # for each call, reasoning included; only a real run can tell
_SAMPLES = 3
_SAMPLES_WITH_ADAPT = 5
_SAMPLES_WITHOUT_TURNS = 25  # these are quick to play, and the longest request needs a wider sample
_MOST_RECORDS = 30  # read for each agent and condition
_COUNTS = ("calls", "input_tokens", "cacheable_tokens", "output_tokens")
_COSTS = ("cost_usd", "uncached_cost_usd")
_NO_CALLS: Json = dict.fromkeys((*_COUNTS, "longest_request", *_COSTS), 0) | {"basis": "no calls"}


@dataclass(frozen=True)
class ReplyLengths:
    """How much a model writes, in tokens."""

    usual: float  # for a call
    kept: float  # of a turn's reply, in the history of later calls
    by_kind: dict[str, float] = field(default_factory=dict)
    scale: float = 1.0  # the service's count of a prompt over our estimate

    @classmethod
    def of(cls, spec: AgentSpec[Any], played: list[Episode]) -> "ReplyLengths":
        calls = [call for episode in played for call in episode.paid_calls.values()]
        if not calls:
            assumed = min(OUTPUT_TOKENS, spec.recorded.get("max_tokens", OUTPUT_TOKENS))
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
    return call.reply.usage.reply_tokens if call.reply.usage else _shown(call)


class _Rehearsal(Caller):
    """Answers all that a method asks for one request with the same text."""

    is_rehearsal = True

    def __init__(self, text: str) -> None:
        self._reply = Reply(text)

    async def call(self, request: Request, record: Recorder) -> Reply:
        record(self._reply)
        return self._reply


async def _rehearse(spec: AgentSpec[Any], driver: Driver, script: Callable[[Request], str]) -> None:
    """Play by the script, and note the calls that the method would make on the way."""
    player = MethodPlayer(spec, driver)
    while request := driver.request:
        await player.reply(request, _Rehearsal(text := script(request)))
        driver.answer(request.key, Reply(text))


def _stand_in(job: Job) -> Episode:
    """The suite's forecaster plays in memory, with the agent's system prompt and through its method."""
    suite, header = get_suite(job.suite), job.header()
    script = forecaster_script(suite, job.seed)
    if job.agent.method:
        try:
            run_sync(_rehearse(job.agent, driver := Driver(Sketch(Episode(header))), script))
            return driver.journal.episode
        except ServiceError as error:
            warn(
                f"The forecast counts one call a request, as scripted replies do not suit the method. {error}"
            )
            header = replace(header, agent_settings={})
    return Driver(Sketch(Episode(header))).finish(script)


def _usages(episode: Episode, spec: AgentSpec[Any], lengths: ReplyLengths) -> Iterator[Usage]:
    """Each call's tokens as the service counted them, or else estimated with every repeated prefix cached."""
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
                size = lengths.kept if message.role == "assistant" else lengths.scale * tokens(message)
                prefixes[step] = (len(prefixes) + 1, size)
            node, size = prefixes[step]
            total += size
        output = round(lengths.by_kind.get(call.kind, lengths.usual))
        yield Usage(0, round(cached), round(total - cached), output)


def _side_requests(episode: Episode) -> set[str]:
    """The keys of the requests that hold nothing up, which only playing the record again can tell."""
    driver, keys = Driver(Journal(replace(episode, calls={}, facts=dict(episode.facts)))), set()
    while key := next((key for key in driver.pending if key in episode.calls), None):
        if not driver.pending[key].wait:
            keys.add(key)
        driver.answer(key, episode.calls[key].reply)
    return keys


def _amounts(episode: Episode, spec: AgentSpec[Any], lengths: ReplyLengths) -> Iterator[tuple[str, Json]]:
    """Each call's key, with its counts and its costs at today's prices."""
    batched = _side_requests(episode) if spec.is_batched else set()
    for key, usage in zip(episode.paid_calls, _usages(episode, spec, lengths), strict=True):
        prompt, output = usage.prompt_tokens, usage.reply_tokens
        costs = spec.cost(usage), spec.cost(Usage(input_tokens=prompt, output_tokens=output))
        share = BATCH_SHARE if key in batched else 1
        amounts = (1, prompt, usage.cache_read_tokens, output, *(share * (cost or 0.0) for cost in costs))
        yield key, dict(zip(_COUNTS + _COSTS, amounts, strict=True))


def _mean(episodes: list[list[Json]]) -> Json:
    """The mean of the episodes' totals."""
    return {name: fmean(sum(call[name] for call in calls) for calls in episodes) for name in _COUNTS + _COSTS}


def _rest(made: dict[str, Json], usual: list[dict[str, Json]]) -> Json:
    """The usual calls that a begun episode lacks or, if it has outlasted them all, as much again."""
    lacking = [[call for key, call in calls.items() if key not in made] for calls in usual]
    return _mean([calls for calls in lacking if calls] or [list(made.values())])


class _Forecaster:
    """Estimates for one folder, which reads each record and plays each stand-in once."""

    def __init__(self, experiment: Experiment, plan: Plan, jobs: list[Job]) -> None:
        self._seeds, self._paths = experiment.shuffled_seeds, plan.begun
        self._stand_ins: dict[tuple[int, str], list[Episode]] = {}
        labels = {job.stem: job.agent.label for job in jobs if job.agent.kind != "scripted"}
        self._done: defaultdict[str, list[Episode]] = defaultdict(list)  # by condition, for any seed
        self._by_agent: defaultdict[str, list[Episode]] = defaultdict(list)
        for name in sorted(self._paths):
            stem = recorded_stem(name)
            if stem in labels and len(self._done[stem]) < _MOST_RECORDS and (episode := self._read(name)):
                self._by_agent[labels[stem]].append(episode)
                if episode.status == "done":
                    self._done[stem].append(episode)

    def _read(self, name: str) -> Episode | None:
        return Record(self._paths[name]).episode if name in self._paths else None

    def _stand_ins_for(self, job: Job) -> list[Episode]:
        is_plain = job.agent.recorded.keys().isdisjoint({"method", "system", "actions"})
        if job.adapted:
            values = likely_values(job, self._paths.values(), _SAMPLES_WITH_ADAPT)
            return [_stand_in(replace(job.at(at), seed=seed)) for at, seed in zip(values, cycle(self._seeds))]
        if (key := (id(job.options), "" if is_plain else job.agent.label)) not in self._stand_ins:
            first = _stand_in(replace(job, seed=self._seeds[0]))
            count = (
                _SAMPLES
                if any(call.kind == "act" for call in first.calls.values())
                else _SAMPLES_WITHOUT_TURNS
            )
            more = [] if uses_processes(get_suite(job.suite), job.options) else self._seeds[1:count]
            self._stand_ins[key] = [first, *(_stand_in(replace(job, seed=seed)) for seed in more)]
        return self._stand_ins[key]

    def of(self, left: list[Job]) -> Json:
        """What is still to come in these episodes of one agent and condition."""
        job = left[0]
        spec, played = job.agent, self._by_agent[job.agent.label]
        # An adaptive sweep opens with small problems, which do not stand for the later ones.
        lengths, done = ReplyLengths.of(spec, played), [] if job.adapted else self._done[job.stem]
        samples = done or self._stand_ins_for(job)
        usual = [dict(_amounts(episode, spec, lengths)) for episode in samples]
        begun = [dict(_amounts(old, spec, lengths)) for each in left if (old := self._read(each.episode))]
        fresh = _mean([list(calls.values()) for calls in usual])
        rests = [_rest(made, usual) for made in begun]
        row: Json = {}
        for name in _COUNTS + _COSTS:
            amount = fresh[name] * (len(left) - len(begun)) + sum(rest[name] for rest in rests)
            row[name] = round(amount) if name in _COUNTS else amount if spec.price else None
        reply = spec.recorded.get("max_tokens", 0)
        row["longest_request"] = max(
            (
                call["input_tokens"] + max(reply, call["output_tokens"])
                for calls in usual + begun
                for call in calls.values()
            ),
            default=0,
        )
        has_replied = any(episode.paid_calls for episode in played)
        return row | {"basis": "episodes" if done else "replies" if has_replied else "assumed"}


def _estimates(work: list[tuple[_Forecaster, list[Job]]], progress: bool) -> dict[int, Json]:
    """The result of `of` for each forecaster and its jobs, by their place in the list."""

    def estimate(place: int) -> Json:
        forecaster, left = work[place]
        return forecaster.of(left) if left and left[0].agent.kind != "scripted" else _NO_CALLS

    places = range(len(work))
    if any(left[0].agent.stays_in_process for _, left in work if left):
        found: Iterator[tuple[int, Json]] = ((place, estimate(place)) for place in places)
    else:
        found = on_all_cores(estimate, places)
    return dict(with_bar(found, len(work), "Forecasting", "row") if progress else found)


def forecast(plan: Plan, progress: bool = True) -> "pd.DataFrame":
    """What the sweep still needs, in one row for each agent and condition."""
    import pandas as pd

    from spatialkit.metrics.conditions import varied

    played = pd.DataFrame(map(_condition, one_of_each(plan.jobs)))
    shown = list(dict.fromkeys([*varied(played), *played.columns.intersection(["adapted"])]))
    rows, work = [], []
    for experiment, jobs in plan.parts:
        to_play = plan.unfinished(jobs)
        check_worlds(experiment, to_play)
        try:
            check_agents(experiment, to_play)
        except InputError as error:
            warn(f"The sweep would not start: {error}")
        forecaster, planned = _Forecaster(experiment, plan, jobs), Counter(job.stem for job in jobs)
        by_stem = defaultdict(list)
        for job in to_play:
            by_stem[job.stem].append(job)
        for job in one_of_each(jobs):
            left, condition = by_stem[job.stem], _condition(job)
            row = {"agent": job.agent.label} | {name: condition.get(name) for name in shown}
            rows.append(row | {"episodes": planned[job.stem], "to_play": len(left)})
            work.append((forecaster, left))
    for place, estimate in _estimates(work, progress).items():
        rows[place] |= estimate
    columns = ["agent", *shown, "episodes", "to_play", *_NO_CALLS]
    return pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(_COSTS, float))


def _condition(job: Job) -> Json:
    suite = get_suite(job.suite)
    columns = option_columns(job.suite, suite.protocol, as_given(job.options), job.adapted)
    return {"suite": job.suite} | columns | ({job.adapted: None} if job.adapted else {})


def in_words(table: "pd.DataFrame", max_cost: float | None = None) -> str:
    calls = int(table["calls"].sum())
    total = f"{table['to_play'].sum():,} episodes to play, with about {calls:,} model calls."
    if not calls:
        return total
    if unpriced := list(dict.fromkeys(table["agent"][table["cost_usd"].isna()])):
        cost = (
            f"The cost is unknown, since there is no price for {', '.join(unpriced)}. "
            "Add one to prices.yaml, as docs/running.md shows."
        )
    else:
        cached, uncached = (dollars(table[name].sum()) for name in _COSTS)
        cost = f"About {cached} with prompt caching, or {uncached} without."
        if max_cost is not None and table["cost_usd"].sum() > max_cost:
            cost += f" That is more than max_cost, so the sweep would stop at {dollars(max_cost)}."
    lines = [
        f"{total} {cost}",
        f"The longest request has about {table['longest_request'].max():,} tokens with its reply. Give your "
        "own server a context of half as much again.",
    ]
    if "adapted" in table:
        lines.append("With adapt, these figures are for the likely limits. A higher limit costs more.")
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
