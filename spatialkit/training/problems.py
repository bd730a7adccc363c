"""Single-turn problems: exporting them, and scoring a trainer's completions."""

import base64
import json
import zlib
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from spatialkit.agents.history import encodable
from spatialkit.core.driver import Driver
from spatialkit.core.episode import Episode, Header, Journal, Json
from spatialkit.core.errors import InputError
from spatialkit.core.headers import new_header
from spatialkit.core.messages import Reply, Request
from spatialkit.core.notices import warn
from spatialkit.core.registry import get_suite
from spatialkit.core.suite import Suite
from spatialkit.records.format import encode
from spatialkit.training.planning import Planned, plan_episodes
from spatialkit.training.rollout import Rollout
from spatialkit.training.samples import with_images

_USUAL_CAP = 512  # TRL's default for a completion's tokens


def problems(suite: str, seeds: str | None, options: Json) -> Iterator[Json]:
    """A line for each question of these seeds. Its `grader` is all that `reward` needs."""
    probes = 0
    for planned in plan_episodes(suite, seeds, options, training=True):
        found = get_suite(planned.suite)
        header = new_header(found, found.options(planned.options), planned.seed)
        pending = Driver.start(header).pending.values()
        questions = [request for request in pending if request.kind == "question"]
        if not questions:
            raise InputError(
                f"{found.name} is interactive under these options, or asks nothing, so it has no single-turn "
                "problems. Choose options under which one prompt holds everything, or use sk.rollout."
            )
        probes += sum(request.kind == "probe" for request in pending)
        grader = _grader(planned, header)
        for request in questions:
            _score(header, request, Reply(""))  # a problem that cannot be scored alone is refused now
            yield {
                "seed": planned.seed,
                **found.training.export(header, request),
                **with_images(request.conversation.messages()),
                "grader": json.dumps(grader | {"key": request.key}),
            }
    if probes:
        warn(
            f"Probes left out, since they have no share in the score: {probes:,}. To train on probes, export "
            "a run with --format chat, or reward the `info` of sk.rollout."
        )


def _grader(planned: Planned, header: Header) -> Json:
    """It holds the drawn episode, since drawing a hard scene again would keep a trainer waiting."""
    drawn = base64.b64encode(zlib.compress(encode(vars(header)).encode())).decode()
    return planned._asdict() | {"scene": header.scene_id, "drawn": drawn}


@lru_cache(maxsize=64)  # a trainer scores a group of completions for each prompt
def _begun(suite: Suite[Any], seed: int, options: str, drawn: str | None) -> Driver:
    if drawn is None:
        return Driver.start(new_header(suite, suite.options(json.loads(options)), seed))
    return Driver.start(Header(**json.loads(zlib.decompress(base64.b64decode(drawn)))))


def _asked(grader: str) -> tuple[Header, Request]:
    try:
        about = json.loads(grader)
        name, seed, options, scene, key = (
            about[part] for part in ("suite", "seed", "options", "scene", "key")
        )
    except (ValueError, TypeError, LookupError):
        raise InputError(f"grader: {grader!r:.60} is not from `spatialkit export`") from None
    suite = get_suite(name)
    driver = _begun(suite, seed, json.dumps(options), about.get("drawn"))
    header = driver.journal.episode.header
    is_same = (header.seed, header.scene_id, header.protocol) == (seed, scene, suite.protocol)
    if not is_same or key not in driver.pending:
        raise InputError(f"grader: seed {seed} of {name} has changed since the export, so export it again")
    return header, driver.pending[key]


def _score(header: Header, request: Request, reply: Reply) -> float:
    if credit := get_suite(header.suite).training.credit(header, request, reply):
        return credit.score
    whole = Rollout(Journal(Episode(header)))
    score = whole.reply(reply)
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


def _cut_off(completion_ids: Sequence[Sequence[int]], max_tokens: int | None, columns: Json) -> list[bool]:
    """Which completions ended at a limit on tokens. A cut-off draft can read just like a whole reply."""
    trainer = getattr(columns.get("log_metric"), "__self__", None)  # TRL passes only this method of itself
    if max_tokens is None and (ends := getattr(trainer, "eos_token_ids", None)):
        return [not ids or ids[-1] not in ends for ids in completion_ids]
    if max_tokens is None:
        warn(f"sk.reward takes {_USUAL_CAP} tokens as cut off. Give your trainer's cap as max_tokens.")
    return [len(ids) >= (max_tokens or _USUAL_CAP) for ids in completion_ids]


def reward(
    completions: Sequence[Any],
    grader: Sequence[str],
    *,
    completion_ids: Sequence[Sequence[int]] | None = None,
    max_tokens: int | None = None,
    **other_columns: Any,
) -> list[float]:
    """Score completions of exported problems, from 0 to 1. It is a reward function as TRL calls one.

    A completion that was cut off earns 0, as in `run`. Under TRL that is one without an end token.

    Args:
        completions: Each is text, or a list of chat messages whose last is the reply.
        grader: For each completion, the `grader` of its line from `spatialkit export`.
        completion_ids: Each completion's tokens. Without them, every completion is taken as whole.
        max_tokens: For a trainer other than TRL, the number of tokens at which a completion is cut off.
        **other_columns: Whatever else the trainer passes.
    """
    if isinstance(completions, str) or isinstance(grader, str) or len(completions) != len(grader):
        raise InputError("reward: needs a list of completions, and a list of as many graders")
    if completion_ids is None and max_tokens is None:
        cut_off = [False] * len(completions)
    elif completion_ids is None or len(completion_ids) != len(completions):
        raise InputError("completion_ids: needs the tokens of each completion")
    else:
        cut_off = _cut_off(completion_ids, max_tokens, other_columns)
    return [
        _score(*_asked(given), Reply(encodable(_text(completion)), "truncated" if is_cut else "stop"))
        for completion, given, is_cut in zip(completions, grader, cut_off, strict=True)
    ]
