"""An episode's calls as JSON for the page: each one whole, with what the suite made of its reply."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import takewhile

from spatialkit.agents.history import sent
from spatialkit.core.episode import Call, Episode, InnerCall, Json
from spatialkit.core.messages import Conversation, Image
from spatialkit.core.replay import Frame, Reading


class Calls:
    """The suite's requests in order, each followed by the calls that a method made to answer it."""

    def __init__(self, episode: Episode, frames: Sequence[Frame]) -> None:
        self._episode = episode
        self._calls: dict[str, Call] = {}
        for key in dict.fromkeys([*episode.calls, *episode.inner_calls]):  # a method may have failed midway
            if key in episode.calls:
                self._calls[key] = episode.calls[key]
            self._calls |= episode.inner_calls.get(key, {})
        self._readings: dict[str, list[Reading]] = defaultdict(list)
        self._labels: dict[str, str] = {}
        for turn, frame in enumerate(frames):
            for reading in frame.readings:
                self._readings[reading.key].append(reading)
                self._labels[reading.key] = f"Turn {turn}: {reading.label}"

    def _label(self, key: str) -> str:
        call = self._calls.get(key)
        if isinstance(call, InnerCall):
            return f"{self._label(call.serves)}, inner call {key.rpartition('#')[2]}"
        return self._labels.get(key, key)

    def listed(self) -> list[Json]:
        return [
            {"key": key, "label": self._label(key), "request": getattr(call, "serves", key)}
            for key, call in self._calls.items()
        ]

    def with_keys(self, answers: list[Json]) -> list[Json]:
        """Rows of `run.answers`, each with its call where the two can be paired."""
        keys = [key for key, call in self._episode.calls.items() if call.kind == "question"]
        if len(keys) != len(answers):  # questions that were asked on the way have no rows
            keys = [key for key in keys if key not in self._labels]
        if len(keys) != len(answers):
            return answers
        return [answer | {"key": key} for answer, key in zip(answers, keys, strict=True)]

    def _reading(self, reading: Reading) -> Json:
        call = self._calls[reading.key]
        outcome = call.reply.outcome(reading.understood is not None)
        return vars(reading) | {"kind": call.kind, "outcome": outcome}

    def of_frame(self, frame: Frame) -> Json:
        """A step's readings, and the notes that a method showed for the first."""
        readings = [self._reading(reading) for reading in frame.readings if reading.key in self._calls]
        notes = self._calls[readings[0]["key"]].reply.notes if readings else None
        return {"readings": readings, "notes": notes or {}}

    def whole(self, key: str) -> Json:
        call = self._calls[key]
        reply = call.reply
        return {
            "readings": [self._reading(reading) for reading in self._readings.get(key, ())],
            "reply": reply.text,
            "reasoning": reply.reasoning,
            "notes": reply.notes or {},
            "prompt": [
                (message.role, message.text, tuple(image.digest for image in message.images))
                for message in sent(self._episode.header, call)
            ],
            "finish": reply.finish,
            "raw_finish": reply.raw_finish,
            "tokens": vars(reply.usage) if reply.usage else {},
            "cost_usd": reply.cost_usd,
            "seconds": reply.seconds,
        }

    def images(self) -> Iterator[Image]:
        """The images of every prompt."""
        seen: set[Conversation] = set()
        for call in self._calls.values():
            for link in takewhile(lambda link: link not in seen, call.conversation.links()):
                seen.add(link)
                yield from link.last.images
