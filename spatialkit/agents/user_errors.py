"""What an exception in a user's callable or method means for the sweep."""

import traceback

from spatialkit.agents.history import encodable
from spatialkit.agents.models.providers import redact
from spatialkit.core.agent import FatalServiceError, ServiceError
from spatialkit.core.errors import SpatialkitError, describe

_FATAL = (FatalServiceError, SystemExit, KeyboardInterrupt)
_HEAD, _TAIL = 700, 300  # characters kept of a long message, which ends with its file and line


def as_service_error(who: str, error: BaseException) -> ServiceError:
    """An error to raise in its place. The exception itself is left behind, since it may hold a key."""
    while isinstance(error, BaseExceptionGroup):  # from a TaskGroup, where a fatal one need not be first
        error = (error.subgroup(_FATAL) or error).exceptions[0]
    what = describe(error)
    if isinstance(error, SpatialkitError):
        frames = traceback.extract_tb(error.__traceback__)[-1:]
        where = "".join(f" ({frame.filename}, line {frame.lineno})" for frame in frames)
        what = f"{type(error).__name__}: {what}{where}"
    message = encodable(redact(f"{who} raised {what}"))
    if len(message) > _HEAD + _TAIL:
        message = f"{message[:_HEAD]} ... {message[-_TAIL:]}"
    return (FatalServiceError if isinstance(error, _FATAL) else ServiceError)(message)
