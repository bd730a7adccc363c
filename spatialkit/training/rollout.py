"""`sk.rollout`: a whole episode under the user's own loop."""

import math
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from filelock import BaseFileLock

from spatialkit.agents.history import chat_messages, encodable
from spatialkit.agents.keys import holds_secret
from spatialkit.core.driver import Driver
from spatialkit.core.episode import Episode, Fact, Journal, Json
from spatialkit.core.errors import InputError, SpatialkitError
from spatialkit.core.headers import new_header
from spatialkit.core.messages import Image, Kind, Message, Reply
from spatialkit.core.parts import Credit
from spatialkit.core.plugins import Plugins, load_plugins, pack, unpack
from spatialkit.core.registry import get_suite, plugins_of
from spatialkit.sweep.single_episode import checked_episode, checked_label
from spatialkit.training.planning import Planned
from spatialkit.training.saving import open_record, save_copy


class Rollout:
    """One episode, a request at a time. A copy or a pickle goes on by itself, in memory."""

    def __init__(self, journal: Journal, lock: BaseFileLock | None = None) -> None:
        self._suite, self._lock = get_suite(journal.episode.header.suite), lock
        self._driver = Driver(journal)
        self._credits = {key: self._credit(key) for key in journal.episode.calls}
        self._failure: str | None = None

    @property
    def done(self) -> bool:
        """Whether every request has its reply."""
        return not self._driver.pending and not self._failure

    @property
    def kind(self) -> Kind | None:
        """What is asked: "act", "probe" or "question"; None once the episode is over."""
        request = self._driver.request
        return request.kind if request else None

    @property
    def messages(self) -> list[Json]:
        """The OpenAI-style messages that a model is sent next; none once the episode is over."""
        return chat_messages(self._prompt)

    @property
    def _prompt(self) -> list[Message]:
        request = self._driver.request
        return request.conversation.messages() if request else []

    @property
    def info(self) -> Json:
        """What the last reply measured, such as `ok`: whether it was a legal turn or a readable answer."""
        if not self._credits:
            return {}
        key, credit = next(reversed(self._credits.items()))
        measured = self._suite.training.measure(self._episode, self._driver.requests[key])
        return measured | (credit.info if credit else {})

    @property
    def score(self) -> float | None:
        """What `sk.run` gives for these replies, which is the sum of their rewards. None until the end."""
        if not self.done:
            return None
        if shares := [credit.score * credit.weight for credit in self._credits.values() if credit]:
            return round(math.fsum(shares), 14)
        score: float | None = self._suite.rows(self._episode).results["score"]
        return score

    def reply(self, text: str | Reply, *, truncated: bool = False) -> float:
        """Answer what is asked, and get this reply's share of the score.

        Args:
            text: The whole reply. An `extend.Reply` can also hold its reasoning, tokens and cost.
            truncated: Whether it was cut off at a limit on tokens. Then it holds no answer, as in `sk.run`.
        """
        if not isinstance(text, str | Reply):
            raise InputError(f"reply: needs text, not a {type(text).__name__}")
        if self._failure:
            raise SpatialkitError(f"The episode cannot go on after {self._failure}")
        if (request := self._driver.request) is None:
            raise InputError("reply: the episode is over. Begin another with sk.rollout.")
        reply = Reply(text) if isinstance(text, str) else text
        reply = replace(reply, text=encodable(reply.text), finish="truncated" if truncated else reply.finish)
        try:
            self._driver.answer(request.key, reply)
        except BaseException as error:
            self._failure = repr(error)
            raise
        credit = self._credits[request.key] = self._credit(request.key)
        if credit:
            return credit.score * credit.weight
        is_paid_whole = self.done and not any(self._credits.values())
        return (self.score or 0.0) if is_paid_whole else 0.0

    def save(self, out: str | os.PathLike[str], label: str = "policy") -> str:
        """Add the episode so far to a run's folder, as the next free repeat of its seed. Gives its id."""
        return save_copy(self._episode, Path(out).expanduser().resolve(), checked_label(label))

    def close(self) -> None:
        """Release the record of an episode from `extend.recorded_rollout`, and take no more replies."""
        if self._lock:
            self._lock.release()
        if not self.done:
            self._failure = self._failure or "close()"

    @property
    def _episode(self) -> Episode:
        return self._driver.journal.episode

    def _credit(self, key: str) -> Credit | None:
        request, reply = self._driver.requests[key], self._episode.calls[key].reply
        return self._suite.training.credit(self._episode.header, request, reply)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle it as its replies and facts, since a generator cannot be copied."""
        episode, header = self._episode, self._episode.header
        facts = {
            key: (fact.data, [image.read() for image in fact.images]) for key, fact in episode.facts.items()
        }
        state = header, facts, [call.reply for call in episode.calls.values()]
        return _restored, (pack(state, plugins_of(header.suite, header.options)),)

    def __repr__(self) -> str:
        header = self._episode.header
        state = f"score {self.score}" if self.done else f"asking {self.kind}"
        return f"<Rollout of {header.suite}, seed {header.seed}: {len(self._credits)} replies, {state}>"


def _restored(packed: bytes) -> Rollout:
    header, facts, replies = unpack(packed, prefer_files=True)
    kept = {key: Fact(data, tuple(map(Image.from_png, pngs))) for key, (data, pngs) in facts.items()}
    restored = Rollout(Journal(Episode(header, facts=kept)))
    for reply in replies:
        restored.reply(reply)
    return restored


def rollout(
    suite: str, seed: int = 0, *, linear: bool = False, plugins: Plugins = None, **options: Any
) -> Rollout:
    """Begin an episode that your own loop answers, with the messages and the score of `run`.

    Args:
        suite: A suite's name.
        seed: The scene's seed. Train on those of `TRAIN_SEEDS`.
        linear: Keep every probe and question in one conversation that only grows. The agent then sees
            its earlier answers, so tables keep such episodes apart from those of `run`.
        plugins: Files or modules that define suites, question types or tabletop tasks.
        **options: The suite's options.
    """
    load_plugins(plugins)
    header = new_header(*checked_episode(suite, seed, options), linear=_checked_flag(linear))
    return Rollout(Journal(Episode(header)))


def recorded_rollout(
    planned: Planned, out: Path, label: str, settings: Json, *, repeat: int = 0, linear: bool = False
) -> Rollout:
    """Begin or resume a rollout for another harness. Each reply is on disk before it is used.

    Args:
        planned: One of those that `plan_episodes` gave.
        out: The run's folder.
        label: The agent's label in the tables.
        settings: The agent's "name", its "harness", and whatever else changes its replies.
        repeat: Which of its seed's episodes this is.
        linear: As in `sk.rollout`.
    """
    if holds_secret(settings):
        raise InputError("settings: one of them looks like a key, and a record never holds one")
    label, linear = checked_label(label), _checked_flag(linear)
    writer, lock = open_record(planned, out.expanduser().resolve(), label, settings, repeat, linear)
    try:
        return Rollout(writer, lock)
    except BaseException:
        lock.release()
        raise


def _checked_flag(linear: object) -> bool:
    if not isinstance(linear, bool):
        raise InputError(f"linear: needs True or False, not {linear!r:.60}")
    return linear
