"""A call to an `hf/` model on its way to a reply, and which calls go in a batch together."""

import operator
import time
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import takewhile

from spatialkit.agents.local.spec import LocalSettings, LocalSpec
from spatialkit.core.agent import FatalServiceError
from spatialkit.core.messages import Message, Reply


@dataclass(eq=False)
class LocalCall:
    """One request, with the tokens of its prompt and of its reply so far."""

    spec: LocalSpec
    messages: list[Message]
    seed: int
    prompt: list[int] = field(default_factory=list)
    written: list[int] = field(default_factory=list)
    result: Future[Reply] = field(default_factory=Future)
    began: float = field(default_factory=time.monotonic)

    @property
    def settings(self) -> LocalSettings:
        return self.spec.settings

    @property
    def tokens(self) -> list[int]:
        return self.prompt + self.written

    @property
    def has_images(self) -> bool:
        return any(message.images for message in self.messages)

    def fail(self, cause: str) -> None:
        """End the call with an error that stops the sweep."""
        self.end(FatalServiceError(f"{self.spec.name}: {cause}"))

    def end(self, outcome: Reply | Exception) -> None:
        """Hand over the outcome, unless the call has been dropped meanwhile."""
        with suppress(InvalidStateError):
            if isinstance(outcome, Reply):
                self.result.set_result(outcome)
            else:
                self.result.set_exception(outcome)


def shared_length(one: list[int], other: list[int]) -> int:
    """How many tokens both begin with."""
    return sum(takewhile(bool, map(operator.eq, one, other)))


def next_batch(waiting: list[LocalCall]) -> list[LocalCall]:
    """The oldest call, and its agent's calls of about the same length, as all are padded to the longest."""
    first = waiting[0]
    alike = [
        call
        for call in waiting
        if (call.spec.label, call.has_images) == (first.spec.label, first.has_images)
        and 1 / 2 <= len(call.prompt) / len(first.prompt) <= 2
    ]
    alike.sort(key=lambda call: -shared_length(call.prompt, first.prompt))  # what they share is read once
    return alike[: first.settings.batch_size]
