"""Every suite as a task of Inspect, such as `spatialkit/rooms`. Playing one also saves an ordinary run."""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

import spatialkit as sk
from spatialkit import extend
from spatialkit.adapters import needs

with needs("inspect"):
    import anyio
    from inspect_ai import Task, task
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ContentReasoning, Model, ModelOutput, get_model, messages_from_openai
    from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
    from inspect_ai.solver import Generate, Solver, TaskState, solver
    from inspect_ai.util import registry_info

_FINISHES: dict[str, Any] = {"max_tokens": "truncated", "content_filter": "refused"}
# These settings of a model cannot change its replies.
_CONNECTION = {
    *("max_retries", "max_transient_retries", "timeout", "attempt_timeout", "stream_idle_timeout"),
    *("max_connections", "adaptive_connections", "extra_headers", "cache_prompt", "batch"),
}


def _settings(model: Model) -> extend.Json:
    """What tells this model from another. An address and a provider's arguments are only hashed."""
    settings = model.config.model_dump(mode="json", exclude_none=True, exclude=_CONNECTION)
    plain = {name: each for name, each in model.model_args.items() if isinstance(each, str | int | float)}
    if plain or model.explicit_base_url:
        settings["server"] = extend.content_hash([model.explicit_base_url, plain])
    return {"name": str(model), "harness": "inspect"} | settings


def _reply(output: ModelOutput) -> extend.Reply:
    if output.empty or output.stop_reason == "model_length":
        raise sk.ServiceError(f"The model gave no reply: {output.error or output.completion}")
    usage = None
    if used := output.usage:
        thought = used.reasoning_tokens or 0  # Inspect counts these among the output too
        cached = used.input_tokens_cache_read or 0, used.input_tokens_cache_write or 0
        usage = extend.Usage(used.input_tokens, *cached, max(0, used.output_tokens - thought), thought)
    thoughts = [part for part in output.message.content if isinstance(part, ContentReasoning)]
    return extend.Reply(
        output.completion,
        _FINISHES.get(output.stop_reason, "stop"),
        "\n\n".join((part.summary or "") if part.redacted else part.reasoning for part in thoughts),
        usage=usage,
        cost_usd=used.total_cost if used else None,
        seconds=output.time or 0.0,
        raw_finish=output.stop_reason,
        model=output.model or None,
    )


async def _in_thread(work: Callable[[], Any]) -> Any:
    """Worlds are slow, so they keep off the event loop. An interrupt waits, or a reply could be lost."""
    with anyio.CancelScope(shield=True):
        return await anyio.to_thread.run_sync(work)


@solver
def play_episode(out: str, label: str | None = None, linear: bool = False) -> Solver:
    """Play a sample's episode, or go on with it if the folder `out` has a part of it."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        model, planned = get_model(), extend.Planned(*state.metadata["episode"])
        who = label or f"{model} (Inspect)", _settings(model)
        episode = await _in_thread(
            partial(extend.recorded_rollout, planned, Path(out), *who, repeat=state.epoch - 1, linear=linear)
        )
        try:
            while not episode.done:
                state.messages = await messages_from_openai(episode.messages)
                state = await generate(state)
                await _in_thread(partial(episode.reply, _reply(state.output)))
            state.metadata["score"] = await _in_thread(lambda: episode.score)
        finally:
            episode.close()
        return state

    return solve


@scorer(metrics=[mean(), stderr(cluster="seed")])
def episode_score() -> Scorer:
    """The episode's score, as `sk.run` gives it."""

    async def score(state: TaskState, target: Target) -> Score:
        if (value := state.metadata.get("score")) is None:
            return Score.unscored(explanation="The episode is unfinished, or asks nothing.")
        return Score(value=value)

    return score


def suite_task(
    suite: str,
    seeds: Any = None,
    out: str | None = None,
    label: str | None = None,
    linear: bool = False,
    plugins: Any = None,
    **options: Any,
) -> Task:
    """A suite as a task, with the seeds and options of `sk.run`. By default `out` is a new folder."""
    planned = extend.plan_episodes(suite, seeds, options, plugins=plugins)
    folder = Path(out or f"runs/inspect-{suite}-{datetime.now():%Y%m%d-%H%M%S-%f}").expanduser().resolve()
    samples = [
        Sample(f"An episode of {suite}.", metadata={"episode": list(each), "seed": each.seed})
        for each in planned
    ]
    return Task(
        samples,
        solver=play_episode(str(folder), label, linear),
        scorer=episode_score(),
        metadata={"run": str(folder)},
    )


def _register(suite: str | None) -> None:
    def make(**arguments: Any) -> Task:
        return suite_task(suite, **arguments) if suite else suite_task(**arguments)

    # Inspect puts our package's name first itself, unless we are installed in editable mode.
    prefix = "" if "/" in registry_info(episode_score).name else "spatialkit/"
    task(name=prefix + (suite or "suite"))(make)


for _suite in (None, *extend.suite_names()):
    _register(_suite)
