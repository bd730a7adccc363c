"""What every agent has in common."""

from abc import ABC, abstractmethod
from typing import ClassVar

from spatialkit.core.errors import SpatialkitError
from spatialkit.core.messages import Reply, Request
from spatialkit.core.settings import Settings


class ServiceError(SpatialkitError):
    """A call failed for good. Its episode ends in `error`, and is taken up again on resume."""


class FatalServiceError(ServiceError):
    """No call can succeed (a bad key, an unknown model, no funds), so the sweep stops."""


class Agent(ABC):
    """A model or a callable. One instance serves every episode of a process, on one event loop."""

    @abstractmethod
    async def reply(self, request: Request) -> Reply:
        """Answer `request.conversation`, or raise `ServiceError`."""

    async def close(self) -> None:  # noqa: B027
        """Release connections."""


class Baseline(Settings, ABC):
    """A scripted agent, whose fields are its settings. It answers in text, like a model.

    A reply depends only on the settings, the request and the seed, so an episode resumes at any point.
    """

    privileged: ClassVar[bool] = False  # reads hidden state

    @abstractmethod
    def reply(self, request: Request, seed: int, repeat: int) -> str: ...
