"""What the wire formats share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from spatialkit.agents.history import InnerRequest, by_role, encodable, settled
from spatialkit.agents.models.faults import Fault
from spatialkit.agents.models.spec import ModelSpec
from spatialkit.agents.tool_calls import ToolCall, calls_in
from spatialkit.core.episode import Json
from spatialkit.core.messages import Message, Reply, Request, Role, Usage


@dataclass(frozen=True)
class Prompt:
    """What a wire format needs in order to write one request."""

    spec: ModelSpec
    request: Request
    messages: list[Message]  # what the window leaves of the request's conversation

    def open_calls(self) -> list[list[ToolCall]]:
        """For each run of messages of one role, the tool calls that its first message is the result of."""
        groups = [group for _, group in by_role(self.messages)]
        return [[], *(calls_in(group[-1].native) for group in groups[:-1])]

    @property
    def tool_choice(self) -> str:
        """Whether a tool may be called. The tools are listed either way, as they begin the cached prefix."""
        return "auto" if self.request.may_call_tools else "none"

    def marked(self, caching: bool) -> Iterator[tuple[Role, list[tuple[Message, bool]]]]:
        """The messages by role, each with whether it should end a cached prefix.

        The latest mark writes the history for the next request, the one before it reads what the previous
        request wrote, and the first keeps the opening. Writing costs extra, so nothing is marked that no
        later request will begin with: a probe or a question itself, or turns that a window is about to edit.
        """
        shared = self.messages if self.request.kind == "act" else self.messages[:-1]
        if isinstance(self.request, InnerRequest):
            shared = self.messages[: self.request.reusable]
        if self.request.kind != "question":  # questions all follow the last turn, where the window rests
            shared = settled(shared)
        shown = [index for index, message in enumerate(shared) if message.role != "assistant"]
        marks = {*shown[:1], *shown[-2:]} if caching and self.spec.settings.cache != "off" else set()
        flags = (index in marks for index in range(len(self.messages)))
        for role, group in by_role(self.messages):
            yield role, [(message, next(flags)) for message in group]


class WireFormat(ABC):
    """How one API's requests are written and its replies are read."""

    path: ClassVar[str]

    @abstractmethod
    def write(self, prompt: Prompt) -> Json:
        """The request's body, less the fields that all formats spell alike."""

    @abstractmethod
    def assemble(self, events: list[Json]) -> Json:
        """What a stream would have been as one document."""

    @abstractmethod
    def interpret(self, document: Json, has_tools: bool) -> Reply:
        """The reply in a document. `has_tools` says whether its request had tools."""

    def may_be_empty(self, reply: Reply) -> bool:
        """Whether the way that it ended shows that the model wrote something, even if nothing came."""
        return False

    def read(self, received: Json | list[Json], has_tools: bool = False) -> Reply:
        """The reply in a document or a stream's events. Anything that is malformed raises `Fault`."""
        try:
            document = self.assemble(received) if isinstance(received, list) else received
            reply = self.interpret(document, has_tools)
            reply = replace(reply, text=encodable(reply.text), reasoning=encodable(reply.reasoning))
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise Fault("attempt", "the reply has an unknown shape", repr(error)) from None
        written = reply.usage and reply.usage.reply_tokens
        is_empty = not (reply.text or reply.reasoning or written)
        if reply.finish == "stop" and is_empty and not self.may_be_empty(reply):
            raise Fault("attempt", "the reply is empty, and no tokens were written")
        return reply


def failed(reason: str) -> Fault:
    return Fault(
        "attempt", "the reply ended for a reason that is not the model's", f"The reason is {reason!r}."
    )


def count(usage: Any, *path: str) -> int | None:
    """A token count inside a usage object, or None if it is absent or is no count."""
    for name in path:
        usage = usage.get(name) if isinstance(usage, dict) else None
    return int(usage) if type(usage) in (int, float) and 0 <= usage < 1e12 else None


def disjoint(
    prompt: int | None, read: int | None, written: int | None, output: int | None, reasoning: int | None
) -> Usage | None:
    """Token counts that do not overlap, from totals that include their parts.

    A prompt of 0 tokens is a server's placeholder.
    """
    if not prompt or output is None:
        return None
    read = min(read or 0, prompt)
    written = min(written or 0, prompt - read)
    reasoning = min(reasoning or 0, output)
    return Usage(prompt - read - written, read, written, output - reasoning, reasoning)
