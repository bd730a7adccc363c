"""What every agent has in common."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from typing import ClassVar

from spatialkit.core.episode import Header, Json
from spatialkit.core.errors import SpatialkitError
from spatialkit.core.messages import Reply, Request
from spatialkit.core.reading.labels import ANSWER_LABEL
from spatialkit.core.settings import Settings


class ServiceError(SpatialkitError):
    """A call failed for good. Its episode ends in `error`, and is taken up again on resume."""

    cause: str = ""  # the same for calls that failed alike, where that is known


class FatalServiceError(ServiceError):
    """No call can succeed (a bad key, an unknown model, no funds), so the sweep stops."""


class Stopped(Exception):
    """A call was not made, or not tried again, because its episode is stopping. A resume makes it."""


# Awaited after an attempt that may be billed though it gave no reply. It is told whether another follows.
OnLoss = Callable[[bool], Awaitable[None]]


class Agent(ABC):
    """A model, a callable or a scripted agent. One serves every episode of a process, on one event loop."""

    def in_episode(self, header: Header) -> "Agent":
        """The agent as it plays one episode."""
        return self

    @abstractmethod
    async def reply(self, request: Request, lost: OnLoss | None = None) -> Reply:
        """Answer `request.conversation`, or raise `ServiceError`."""

    def note_earlier_replies(self) -> None:  # noqa: B027
        """The sweep has had a reply from this agent, perhaps in another process."""

    def stop_retrying(self) -> None:  # noqa: B027
        """The sweep is stopping: a call that waits to be tried again raises `Stopped`."""

    async def close(self) -> None:  # noqa: B027
        """Release connections."""


class Baseline(Settings, ABC):
    """A scripted agent, whose fields are its settings. It answers in text, like a model.

    A reply depends only on the settings, the request and the seed, so an episode resumes at any point.
    """

    privileged: ClassVar[bool] = False  # reads hidden state
    note: ClassVar[str] = ""  # a few words that go wherever its name alone would mislead
    # Settings that a record leaves out while they have their default, so that runs made without them resume.
    unrecorded_defaults: ClassVar[tuple[str, ...]] = ()

    @classmethod
    def is_privileged(cls, options: Json, setup: Json) -> bool:
        """Whether it knows more than a model is told in an episode. Override it if that is not always so."""
        return cls.privileged

    @abstractmethod
    def reply(self, request: Request, seed: int, repeat: int) -> str:
        """The reply to one request, as text."""


class ContextOracle(Baseline):
    """The oracle of a suite whose requests each have the right answer as their context."""

    privileged: ClassVar[bool] = True

    def reply(self, request: Request, seed: int, repeat: int) -> str:
        return f"{ANSWER_LABEL} {request.context}"
