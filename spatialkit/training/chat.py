"""A run's conversations as chat samples, for fine-tuning."""

from collections import Counter
from collections.abc import Collection, Iterator

import pandas as pd

from spatialkit.agents.history import sent
from spatialkit.core.episode import Call, Episode, Json
from spatialkit.core.errors import InputError, suggest
from spatialkit.core.messages import KINDS, Message
from spatialkit.core.notices import warn
from spatialkit.core.presentation import TOOLS_NOTICE
from spatialkit.core.registry import get_suite
from spatialkit.core.seeding import parse_seeds
from spatialkit.metrics.columns import records
from spatialkit.metrics.conditions import adapted_options
from spatialkit.results.run import Run
from spatialkit.training.planning import held_out_scenes, is_held_out
from spatialkit.training.samples import with_images


def _outvoted(episode: Episode) -> set[str]:
    """The keys of the replies that a method dropped, where it asked the same thing several times."""
    keys = set()
    for request, calls in episode.inner_calls.items():
        said = episode.calls[request].reply.text if request in episode.calls else None
        if chosen := next((call for call in calls.values() if call.reply.text == said), None):
            alike = (
                key for key, call in calls.items() if call.conversation.digest == chosen.conversation.digest
            )
            keys |= {key for key in alike if calls[key] is not chosen}
    return keys


def _in_words(messages: list[Message]) -> list[Message]:
    """Remove the notice that asks for tools, since a native tool call is exported as text."""
    first, *rest = messages
    if first.role != "system" or not first.text.endswith(TOOLS_NOTICE):
        return messages
    text = first.text.removesuffix(TOOLS_NOTICE).strip()
    return [Message("system", text), *rest] if text else rest


def _served(episode: Episode) -> Iterator[tuple[str, Call, list[Message]]]:
    """Each call with what the model was sent."""
    outvoted = _outvoted(episode)
    for key, call in episode.paid_calls.items():
        if key not in outvoted:
            yield key, call, _in_words(sent(episode.header, call))


def _samples(episode: Episode, kinds: Collection[str], has_images: bool) -> Iterator[Json]:
    """A sample for each reply. Trainers learn only its `completion`, so no reply is learnt twice."""
    for key, call, prompt in _served(episode):
        if call.kind in kinds and call.reply.finish == "stop" and call.reply.text.strip():
            sample = with_images([*prompt, Message("assistant", call.reply.text)], has_images)
            *asked, said = sample.pop("messages")
            yield {"key": key, "kind": call.kind, "prompt": asked, "completion": [said], **sample}


def chat_samples(
    run: Run,
    seeds: str | None = None,
    agents: Collection[str] = (),
    kinds: Collection[str] = (),
    min_score: float | None = None,
    privileged: bool = False,
) -> Iterator[Json]:
    """The samples of the finished episodes that pass the filters. Raises if there are none."""
    table = run.episodes
    if table.empty:
        raise InputError("The run has no episodes.")
    for flag, given, valid in (("--agent", agents, table["agent"].unique()), ("--kind", kinds, KINDS)):
        if unknown := sorted(set(given) - set(valid)):
            raise InputError(f"{flag}: there is no {unknown[0]!r}. {suggest(unknown[0], valid)}")
    left_out: Counter[str] = Counter()
    filters = {
        "of other agents": table["agent"].isin(agents) | (not agents),
        "unfinished or not scored": table["status"] == "done",
        "under --min-score": (table["score"] >= (min_score or 0) - 1e-9) | (min_score is None),
        "privileged, which --privileged includes": ~table["privileged"] | privileged,
        **_seed_filters(run, seeds),
    }
    for reason, passes in filters.items():
        left_out[reason], table = int((~passes[table.index]).sum()), table[passes[table.index]]
    has_images = any(_has_images(run[name]) for name in table["episode"])
    count = 0
    for row in records(table):
        about = {name: row[name] for name in ("episode", "suite", "agent", "seed", "score", "privileged")}
        for sample in _samples(run[row["episode"]], kinds or KINDS, has_images):
            count += 1
            yield about | sample
    reasons = "; ".join(f"{number} {reason}" for reason, number in left_out.items() if number)
    if not count:
        raise InputError(
            "The run has no such samples." + (f" Episodes left out: {reasons}." if reasons else "")
        )
    if reasons:
        warn(f"Episodes left out: {reasons}.")


def _seed_filters(run: Run, seeds: str | None) -> "dict[str, pd.Series[bool]]":
    """Evaluation and test seeds pass only if they are named, and others only if their scene is new."""
    table = run.episodes
    is_test, repeats = table["seed"].map(is_held_out), pd.Series(False, table.index)
    training = table[~is_test & table["score"].notna()]
    for _, alike in training.groupby(["suite", "condition", *adapted_options(table)], dropna=False):
        header = run[alike["episode"].iloc[0]].header
        repeats[alike.index] = alike["scene_id"].isin(
            held_out_scenes(get_suite(header.suite), header.given_options)
        )
    if seeds is None:
        chosen = {"of evaluation or test seeds, which --seeds can name": ~is_test}
    else:
        chosen = {"of other seeds": table["seed"].isin(parse_seeds(seeds))}
    return chosen | {"that repeat a test scene": ~repeats}


def _has_images(episode: Episode) -> bool:
    return any(link.last.images for call in episode.calls.values() for link in call.conversation.links())
