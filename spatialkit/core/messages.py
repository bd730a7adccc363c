"""What is shown to an agent, and what comes back."""

from __future__ import annotations

import base64
import hashlib
import io
import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from spatialkit.core.seeding import content_hash

Pixels = NDArray[np.uint8]
Role = Literal["system", "user", "assistant"]
Kind = Literal["act", "probe", "question"]
KINDS = get_args(Kind)
Finish = Literal["stop", "truncated", "refused"]


@dataclass(frozen=True)
class Image:
    """A PNG, known by the hash of its bytes, which are read only when needed."""

    digest: str
    read: Callable[[], bytes] = field(compare=False, repr=False)

    @classmethod
    def from_png(cls, png: bytes) -> Image:
        return cls(hashlib.sha256(png).hexdigest()[:32], lambda: png)

    @classmethod
    def from_pixels(cls, pixels: Pixels) -> Image:
        """Make an image from an array of height, width and three colours."""
        import PIL.Image

        buffer = io.BytesIO()
        PIL.Image.fromarray(pixels).save(buffer, "PNG", compress_level=3)
        return cls.from_png(buffer.getvalue())

    def base64(self) -> str:
        return base64.b64encode(self.read()).decode("ascii")

    def data_url(self) -> str:
        return f"data:image/png;base64,{self.base64()}"

    def size(self) -> tuple[int, int]:
        """Width and height, from the PNG's header."""
        width, height = struct.unpack(">II", self.read()[16:24])
        return width, height

    def pixels(self) -> Pixels:
        import PIL.Image

        return np.array(PIL.Image.open(io.BytesIO(self.read())).convert("RGB"))


@dataclass(frozen=True)
class Message:
    """One chat message. Its text names its images in order."""

    role: Role
    text: str
    images: tuple[Image, ...] = ()
    native: Any = None  # a provider's own reply blocks as JSON, replayed to it unchanged
    prompt_tokens: int | None = field(default=None, compare=False)  # of the request that a reply answered


@dataclass(frozen=True, eq=False, repr=False)
class Conversation:
    """An immutable history. A probe or question branches off it without copying or changing it."""

    last: Message
    before: Conversation | None = None
    _digest: str = field(default="", init=False)

    @property
    def digest(self) -> str:
        """A hash of the history. It is computed link by link, so that a long history never recurses."""
        if not self._digest:
            for link in reversed([*takewhile(lambda each: not each._digest, self.links())]):
                before, last = link.before._digest if link.before else "", link.last
                images = [image.digest for image in last.images]
                object.__setattr__(link, "_digest", content_hash([before, last.role, last.text, images]))
        return self._digest

    def add(self, message: Message) -> Conversation:
        return Conversation(message, self)

    def say(self, text: str, *images: Image) -> Conversation:
        """This history with one more message from the user."""
        return self.add(Message("user", text, images))

    def hear(self, reply: Reply) -> Conversation:
        """This history with the agent's reply."""
        read = reply.usage.prompt_tokens if reply.usage else None
        return self.add(Message("assistant", reply.text, native=reply.native, prompt_tokens=read))

    def links(self) -> Iterator[Conversation]:
        """This history and each shorter one, longest first."""
        link: Conversation | None = self
        while link is not None:
            yield link
            link = link.before

    def messages(self) -> list[Message]:
        """The whole history, oldest first."""
        return [link.last for link in self.links()][::-1]


@dataclass(frozen=True)
class ToolDefinition:
    """An action that a model can take as a native function call."""

    name: str
    description: str
    parameters: dict[str, dict[str, Any]] = field(default_factory=dict)  # each one's JSON Schema

    @property
    def schema(self) -> dict[str, Any]:
        """The tool's JSON Schema. Every parameter is required, so one that may be left out allows null."""
        closed = {"required": list(self.parameters), "additionalProperties": False}
        return {"type": "object", "properties": self.parameters, **closed}


@dataclass(frozen=True)
class Request:
    """One thing asked of an agent."""

    key: str  # unique in its episode, such as "act/3"
    kind: Kind
    conversation: Conversation
    context: Any = None  # the suite's live state: for scripted agents only, and never recorded
    wait: bool = True  # if not, play goes on at once, and only scoring reads the reply
    tools: tuple[ToolDefinition, ...] = ()  # set by the driver, for an agent that acts through tools
    text_only: bool = False  # no tool may be called, even in a turn

    @property
    def may_call_tools(self) -> bool:
        return self.kind == "act" and not self.text_only


@dataclass(frozen=True)
class Usage:
    """Token counts that do not overlap, so their sum is the whole call."""

    input_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    output_tokens: int = 0
    reasoning_tokens: int = 0

    @property
    def prompt_tokens(self) -> int:
        return self.input_tokens + self.cache_read_tokens + self.cache_write_tokens

    @property
    def reply_tokens(self) -> int:
        return self.output_tokens + self.reasoning_tokens


@dataclass(frozen=True)
class Reply:
    """What an agent said, how it ended, and what it cost."""

    text: str
    finish: Finish = "stop"
    reasoning: str = ""  # kept for the reader; never parsed
    native: Any = None
    usage: Usage | None = None  # None when unknown
    cost_usd: float | None = None  # None when unknown
    seconds: float = 0.0
    raw_finish: str | None = None  # the service's own word for how it ended
    notes: dict[str, str] | None = None  # what a method showed on its way to this reply
    model: str | None = None  # the model that the server says it ran

    @property
    def readable(self) -> str:
        """The text to parse. A cut-off or refused reply holds drafts at best, so it has none."""
        return self.text if self.finish == "stop" else ""

    def outcome(self, parsed: bool) -> str:
        """`answered`, `unparsable`, `truncated` or `refused`."""
        if self.finish != "stop":
            return self.finish
        return "answered" if parsed else "unparsable"
