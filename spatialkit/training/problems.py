"""Single-turn problems: exporting them, and scoring a trainer's completions."""

import json
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from spatialkit.agents.history import encodable
from spatialkit.core.driver import Driver
from spatialkit.core.episode import Episode, Header, Json
from spatialkit.core.errors import InputError
from spatialkit.core.headers import new_header
from spatialkit.core.messages import Reply, Request
from spatialkit.core.options import changed_options
from spatialkit.core.registry import get_suite
from spatialkit.core.suite import Suite
from spatialkit.sweep.single_episode import checked_episode
from spatialkit.training.rollout import Rollout, as_chat


def _questions(header: Header) -> dict[str, Request]:
    """The questions that can be asked with no reply before them."""
    pending = Driver.start(header).pending
    questions = {key: request for key, request in pending.items() if request.kind == "question"}
    if not questions:
        raise InputError(
            f"{header.suite} is interactive under these options, or asks nothing, so it has no "
            "single-turn problems. Choose options under which the prompt holds all there is to see, or use "
            "sk.rollout."
        )
    return questions


def problems(suite: str, seed: int, options: Json) -> Iterator[Json]:
    """A line for each question of a seed. Its `grader` is all that `reward` needs."""
    found, parsed, seed = checked_episode(suite, seed, options)
    header = new_header(found, parsed, seed)
    scene = {
        "suite": header.suite,
        "seed": seed,
        "options": changed_options(parsed),
        "scene": header.scene_id,
    }
    for key, request in _questions(header).items():
        line = {"seed": seed} | found.training.export(header, request)
        _score(header, request, "")  # a problem that cannot be scored alone is refused now
        yield line | {
            "messages": as_chat(request.conversation.messages()),
            "grader": json.dumps(scene | {"key": key}),
        }


@lru_cache(maxsize=64)  # a trainer scores a group of completions for each prompt
def _begun(suite: Suite[Any], seed: int, options: str) -> tuple[Header, dict[str, Request]]:
    header = new_header(*checked_episode(suite.name, seed, json.loads(options)))
    return header, _questions(header)


def _score(header: Header, request: Request, text: str) -> float:
    if credit := get_suite(header.suite).training.credit(header, request, Reply(encodable(text))):
        return credit.score
    whole = Rollout(Episode(header))
    score = whole.reply(text)
    if not whole.done:
        raise InputError(f"{header.suite} scores its replies only together, so use sk.rollout.")
    return score


def _text(completion: Any) -> str:
    """The text of a completion. A conversational trainer gives messages, of which the last is the reply."""
    if isinstance(completion, list) and completion and isinstance(completion[-1], dict):
        completion = completion[-1].get("content") or ""
        if isinstance(completion, list):
            completion = "".join(part.get("text") or "" for part in completion)
    if not isinstance(completion, str):
        raise InputError(f"completions: each needs to be text or chat messages, not {completion!r:.60}")
    return completion


def reward(completions: Sequence[Any], grader: Sequence[str], **other_columns: Any) -> list[float]:
    """Score completions of exported problems, from 0 to 1. It is a reward function as TRL calls one.

    Args:
        completions: Each is text, or a list of chat messages whose last is the reply.
        grader: For each completion, the `grader` of its line from `spatialkit export`.
        **other_columns: Ignored.
    """
    if isinstance(completions, str) or isinstance(grader, str) or len(completions) != len(grader):
        raise InputError("reward: needs a list of completions, and a list of as many graders")
    scores = []
    for completion, given in zip(completions, grader, strict=True):
        try:
            about = json.loads(given)
            suite, seed, options, scene, key = map(
                about.__getitem__, ("suite", "seed", "options", "scene", "key")
            )
        except (ValueError, TypeError, LookupError, AttributeError):
            raise InputError(f"grader: {given!r:.60} is not from `spatialkit export`") from None
        header, questions = _begun(get_suite(suite), seed, json.dumps(options))
        if header.scene_id != scene or key not in questions:
            raise InputError(
                f"grader: seed {seed} of {suite} has changed since the export, so export it again"
            )
        scores.append(_score(header, questions[key], _text(completion)))
    return scores
