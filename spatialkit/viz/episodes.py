"""What every viewer needs of an episode, whatever its suite."""

import operator
from collections.abc import Sequence

from spatialkit.core.episode import Episode, Header
from spatialkit.core.errors import InputError
from spatialkit.core.messages import Image
from spatialkit.core.registry import agent_note, get_suite
from spatialkit.core.replay import Frame

IMPORTED = 0  # the protocol of another tool's logs


def frames_of(episode: Episode) -> list[Frame]:
    if not isinstance(episode, Episode):
        raise InputError(f"episode: needs an episode, such as run[0], not a {type(episode).__name__}")
    return get_suite(episode.header.suite).frames(episode)


def tags(suite: str, agent: str, name: str, kind: str, privileged: bool, protocol: int) -> list[str]:
    """What keeps a reader from taking an agent's play for a model's under these rules.

    `agent` is its label, and `name` is the name in its settings.
    """
    is_told = kind in ("model", "callable") or kind == agent == "person"
    found = [] if is_told else [kind]
    if protocol == IMPORTED:
        found.append("imported")
    if privileged:
        found.append("privileged")
    if note := agent_note(suite, name, kind):
        found.append(note)
    return found


def tags_of(header: Header) -> list[str]:
    name = header.agent_settings.get("name", header.agent)
    return tags(header.suite, header.agent, name, header.agent_kind, header.privileged, header.protocol)


def whole_number(value: object, name: str) -> int:
    try:
        return operator.index(value)  # type: ignore[arg-type]
    except TypeError:
        raise InputError(f"{name}: needs a whole number, not {value!r:.60}") from None


def find_turn(frames: Sequence[Frame], turn: int | None) -> int:
    """A turn's frame. A negative turn counts from the end, and None is the last probed one, or the last."""
    if not frames:
        raise InputError("episode: nothing of it has been recorded yet")
    if turn is None:
        return max((at for at, frame in enumerate(frames) if frame.believed), default=len(frames) - 1)
    if not -len(frames) <= whole_number(turn, "turn") < len(frames):
        raise InputError(f"turn: there is no turn {turn}; this episode has 0 to {len(frames) - 1}")
    return int(turn) % len(frames)


def spread(turns: Sequence[int], most: int) -> list[int]:
    """At most so many of these turns, evenly spread from the first to the last."""
    return sorted({turns[round(at * (len(turns) - 1) / (most - 1))] for at in range(most)})


def latest_images(frames: Sequence[Frame], turn: int) -> tuple[Image, ...]:
    """This turn's images or, if it brought none, the last that were shown."""
    return next((frames[at].images for at in range(turn, -1, -1) if frames[at].images), ())
