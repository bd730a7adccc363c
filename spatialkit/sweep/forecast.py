"""Calls, tokens and cost, estimated without calling a model."""

from collections import Counter
from typing import TYPE_CHECKING, Any

from spatialkit.agents.history import windowed
from spatialkit.agents.spec import AgentSpec
from spatialkit.core.driver import Driver
from spatialkit.core.episode import Episode, Journal, Json
from spatialkit.core.errors import InputError
from spatialkit.core.headers import new_header
from spatialkit.core.messages import Conversation, Message, Usage
from spatialkit.core.notices import warn
from spatialkit.core.settings import Settings
from spatialkit.core.suite import Suite
from spatialkit.results.scoring import cell
from spatialkit.sweep.experiment import Experiment
from spatialkit.sweep.jobs import check_agents, check_worlds, plan, unfinished
from spatialkit.sweep.progress import dollars
from spatialkit.sweep.tokens import tokens

if TYPE_CHECKING:
    import pandas as pd

OUTPUT_TOKENS = 1000  # for each call, reasoning included; only a real run can tell
_SAMPLES = 5


def sent(conversation: Conversation, spec: AgentSpec[Any]) -> list[Message]:
    return windowed(conversation, spec.options.window, spec.options.image_window)


def stand_in(suite: Suite[Any], options: Settings, seed: int) -> Episode:
    """The suite's forecaster plays one episode, in memory."""
    baseline = suite.baselines[suite.forecaster]()
    header = new_header(suite, options, seed, 0, suite.forecaster, "scripted", {})
    return Driver(Journal(Episode(header))).finish(lambda request: baseline.reply(request, seed, 0))


def input_tokens(episode: Episode, spec: AgentSpec[Any]) -> tuple[int, int]:
    """All that is sent, and the part of it that an earlier request of the episode began with."""
    prefixes: dict[tuple[int, object], tuple[int, int]] = {}  # a tree: each node's number and its tokens
    total = cached = 0
    for call in episode.calls.values():
        node = 0
        for message in sent(call.conversation, spec):
            step = (node, (message.role, message.text, message.images))
            if step in prefixes:
                cached += prefixes[step][1]
            else:
                prefixes[step] = (len(prefixes) + 1, tokens(message))
            node, size = prefixes[step]
            total += size
    return total, cached


def forecast(experiment: Experiment) -> "pd.DataFrame":
    """One row for each agent and condition. An episode that is under way counts as a whole one."""
    import pandas as pd

    suite, folder = experiment.suite, experiment.folder()
    jobs = plan(experiment, folder)
    to_play = unfinished(jobs, folder)
    check_worlds(experiment, to_play)
    try:
        check_agents(experiment, to_play)
    except InputError as error:
        warn(f"The sweep would not start: {error}")
    groups = {(job.agent.label, id(job.options)): job for job in jobs}
    planned = Counter((job.agent.label, id(job.options)) for job in jobs)
    left = Counter((job.agent.label, id(job.options)) for job in to_play)
    samples: dict[int, list[Episode]] = {}
    conditions = [job.options.model_dump(mode="json") for job in groups.values()]
    varied = [name for name in conditions[0] if any(each[name] != conditions[0][name] for each in conditions)]
    rows = []
    for (key, job), condition in zip(groups.items(), conditions, strict=True):
        spec, options = job.agent.spec, job.options
        row = {"agent": job.agent.label} | {name: cell(condition[name]) for name in varied}
        row |= {"episodes": planned[key], "to_play": left[key], "calls": 0, "input_tokens": 0}
        row |= {"cacheable_tokens": 0, "output_tokens": 0, "cost_usd": 0.0, "uncached_cost_usd": 0.0}
        if left[key] and spec.kind != "scripted":
            if id(options) not in samples:
                few = experiment.seeds[: 1 if suite.is_heavy(options) else _SAMPLES]
                samples[id(options)] = [stand_in(suite, options, seed) for seed in few]
            row |= _scaled(samples[id(options)], spec, left[key])
        rows.append(row)
    return pd.DataFrame(rows).astype({"cost_usd": float, "uncached_cost_usd": float})


def in_words(table: "pd.DataFrame") -> str:
    calls = int(table["calls"].sum())
    total = f"{table['to_play'].sum():,} episodes to play, with about {calls:,} model calls."
    if not calls:
        return total
    if unpriced := list(dict.fromkeys(table["agent"][table["cost_usd"].isna()])):
        cost = f"The cost is unknown, since there is no price for {', '.join(unpriced)}."
    else:
        cached, uncached = (dollars(table[name].sum()) for name in ("cost_usd", "uncached_cost_usd"))
        cost = f"About {cached} with prompt caching, or {uncached} without."
    return (
        f"{total} {cost}\nThis takes a model to play as long as a scripted agent does, and to write "
        f"{OUTPUT_TOKENS:,} tokens a call. Play one seed for a better figure."
    )


def _scaled(samples: list[Episode], spec: AgentSpec[Any], episodes: int) -> Json:
    counts = [(len(sample.calls), *input_tokens(sample, spec)) for sample in samples]
    calls, total, cached = (
        round(sum(column) * episodes / len(samples)) for column in zip(*counts, strict=True)
    )
    output = calls * min(OUTPUT_TOKENS, spec.settings.get("max_tokens", OUTPUT_TOKENS))
    with_cache = Usage(cache_read_tokens=cached, cache_write_tokens=total - cached, output_tokens=output)
    return {
        "calls": calls,
        "input_tokens": total,
        "cacheable_tokens": cached,
        "output_tokens": output,
        "cost_usd": spec.cost(with_cache),
        "uncached_cost_usd": spec.cost(Usage(input_tokens=total, output_tokens=output)),
    }
