"""`sk.rollout`: a whole episode under the user's own loop."""

import math
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from spatialkit.agents.history import by_role, chat_message, encodable
from spatialkit.core.driver import Driver
from spatialkit.core.episode import Episode, Fact, Header, Journal, Json
from spatialkit.core.errors import InputError, SpatialkitError
from spatialkit.core.headers import episode_id, id_stem, new_header
from spatialkit.core.messages import Image, Kind, Message, Reply
from spatialkit.core.plugins import Plugins, load_plugins, pack, plugin_fingerprint, unpack
from spatialkit.core.registry import get_suite, plugins_of
from spatialkit.sweep.jobs import check_label, recorded_kinds
from spatialkit.sweep.single_episode import checked_episode, claim_next_repeat


def as_chat(messages: list[Message]) -> list[Json]:
    return [chat_message(role, group) for role, group in by_role(messages)]


class Rollout:
    """One episode in memory, a request at a time. A copy or a pickle goes on by itself."""

    def __init__(self, episode: Episode) -> None:
        self._suite = get_suite(episode.header.suite)
        self._driver = Driver(Journal(episode))
        self.info: Json = {}  # what the last reply measured
        self._rewards: list[float] = []
        self._has_score = False  # the suite credits replies one by one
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
        return as_chat(self._prompt)

    @property
    def _prompt(self) -> list[Message]:
        request = self._driver.request
        return request.conversation.messages() if request else []

    @property
    def score(self) -> float | None:
        """What `sk.run` gives for these replies, which is the sum of their rewards. None until the end."""
        if not self.done:
            return None
        return round(math.fsum(self._rewards), 14) if self._has_score else self._score_from_rows()

    def reply(self, text: str, *, truncated: bool = False) -> float:
        """Answer what is asked, and get this reply's share of the score.

        Args:
            text: The whole reply.
            truncated: Whether it was cut off at a limit on tokens. Then it holds no answer, as in `sk.run`.
        """
        if not isinstance(text, str):
            raise InputError(f"reply: needs text, not a {type(text).__name__}")
        if self._failure:
            raise SpatialkitError(f"The episode cannot go on after {self._failure}")
        if (request := self._driver.request) is None:
            raise InputError("reply: the episode is over. Begin another with sk.rollout.")
        reply = Reply(encodable(text), "truncated" if truncated else "stop")
        try:
            self._driver.answer(request.key, reply)
        except BaseException as error:
            self._failure = repr(error)
            raise
        credit = self._suite.training.credit(self._episode.header, request, reply)
        self.info = credit.info if credit else {}
        self._has_score |= credit is not None
        reward = credit.score * credit.weight if credit else 0.0
        if self.done and not self._has_score:
            reward = self._score_from_rows() or 0.0
        self._rewards.append(reward)
        return reward

    def save(self, out: str | os.PathLike[str], label: str = "policy") -> str:
        """Add the episode so far to a run's folder, as the next free repeat of its seed. Gives its id."""
        if not (isinstance(label, str) and label.strip()):
            raise InputError(f"label: needs a name, not {label!r:.60}")
        folder, episode = Path(out).expanduser().resolve(), self._episode
        writer, lock = claim_next_repeat(folder, self._header_as(label.strip(), folder), resume=False)
        try:
            for key, fact in episode.facts.items():
                writer.add_fact(key, fact)
            for key, call in episode.calls.items():
                writer.add_call(key, call)
            if episode.status == "done":
                writer.end("done")
        finally:
            lock.release()
        return writer.episode.header.episode

    def _header_as(self, label: str, folder: Path) -> Header:
        """The header under a label, which no other agent in the folder may have."""
        recorded, settings, header = (
            recorded_kinds(folder),
            {"name": label, "rollout": True},
            self._episode.header,
        )
        check_label(label, "callable", recorded, folder)
        if any(old.agent == label and old.agent_settings != settings for old in recorded):
            raise InputError(f"{folder} has another agent called {label!r}. Choose a new label.")
        name = episode_id(
            id_stem(self._suite, self._suite.options(header.given_options), label), header.seed, 0
        )
        plugins = plugin_fingerprint(plugins_of(header.suite, header.options))
        return replace(header, episode=name, agent=label, agent_settings=settings, fingerprint=plugins)

    @property
    def _episode(self) -> Episode:
        return self._driver.journal.episode

    def _score_from_rows(self) -> float | None:
        score: float | None = self._suite.rows(self._episode).results["score"]
        return score

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle it as its replies and facts, since a generator cannot be copied."""
        episode, header = self._episode, self._episode.header
        facts = {
            key: (fact.data, [image.read() for image in fact.images]) for key, fact in episode.facts.items()
        }
        replies = {key: call.reply for key, call in episode.calls.items()}
        state = header, facts, replies, self._rewards, self._has_score
        return _restored, (pack(state, plugins_of(header.suite, header.options)),)

    def __repr__(self) -> str:
        header = self._episode.header
        state = f"score {self.score}" if self.done else f"asking {self.kind}"
        return f"<Rollout of {header.suite}, seed {header.seed}: {len(self._rewards)} replies, {state}>"


def _restored(packed: bytes) -> Rollout:
    header, facts, replies, rewards, has_score = unpack(packed, prefer_files=True)
    kept = {key: Fact(data, tuple(map(Image.from_png, pngs))) for key, (data, pngs) in facts.items()}
    restored = Rollout(Episode(header, facts=kept))
    for key, reply in replies.items():
        restored._driver.answer(key, reply)
    restored._rewards, restored._has_score = rewards, has_score
    return restored


def rollout(suite: str, seed: int = 0, *, plugins: Plugins = None, **options: Any) -> Rollout:
    """Begin an episode that your own loop answers, with the messages and the score of `run`.

    Args:
        suite: A suite's name.
        seed: The scene's seed. Train on those of `TRAIN_SEEDS`.
        plugins: Files or modules that define suites, question types or tabletop tasks.
        **options: The suite's options.
    """
    load_plugins(plugins)
    return Rollout(Episode(new_header(*checked_episode(suite, seed, options))))
