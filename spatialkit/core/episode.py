"""An episode as recorded: everything that its scores, plots and replay are derived from."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from spatialkit.core.messages import Conversation, Image, Kind, Reply
from spatialkit.core.seeding import content_hash

Json = dict[str, Any]
Status = Literal["done", "error", "stopped"]
AgentKind = Literal["model", "callable", "scripted", "person"]
EXPLORE, REVISE = "explore", "revise"  # the phases before and after a world changes


@dataclass(frozen=True)
class Header:
    """What is fixed before the first request."""

    episode: str
    suite: str
    protocol: int  # the suite's version of its rules and prompts
    agent: str
    agent_kind: AgentKind
    seed: int
    options: Json  # every option's value, with those of the dials that the level has set
    setup: Json  # the suite's own data; "scene" in it is what `scene_id` hashes
    repeat: int = 0
    privileged: bool = False
    agent_settings: Json = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=dict)
    fingerprint: dict[str, str] = field(default_factory=dict)  # of the user's code, and of the server
    left_to_level: list[str] = field(default_factory=list)  # the dials that the user did not give
    adapted: str | None = None  # the option whose value `adapt` chose
    linear: bool = False  # it is one conversation, in which probes and questions stay

    @property
    def given_options(self) -> Json:
        """The options, with None for each dial that was left to the level."""
        return self.options | dict.fromkeys(self.left_to_level)

    @property
    def scene_id(self) -> str:
        return content_hash(self.setup["scene"])


@dataclass(frozen=True)
class Call:
    """A request as it was sent, with its reply."""

    kind: Kind
    conversation: Conversation
    reply: Reply
    number: int | None = None  # its place among the episode's requests; by default, the next


@dataclass(frozen=True)
class InnerCall(Call):
    """A call that a method made in order to answer one of the suite's requests."""

    serves: str = ""  # that request's key
    sample: int = 0  # how often the method had already asked the same for that request
    settings: Json = field(default_factory=dict)  # those that it gave in place of the agent's


@dataclass(frozen=True)
class Fact:
    """Something that the world produced, such as the state after a turn and its picture."""

    data: Json
    images: tuple[Image, ...] = ()


@dataclass(repr=False, eq=False)
class Episode:
    """One agent on one scene. Calls are in the order of their requests, whenever the replies came."""

    header: Header
    calls: dict[str, Call] = field(default_factory=dict)
    facts: dict[str, Fact] = field(default_factory=dict)
    status: Status = "stopped"
    error: str | None = None
    inner_calls: dict[str, dict[str, InnerCall]] = field(default_factory=dict)  # by the request served

    @property
    def paid_calls(self) -> dict[str, Call]:
        """What was really sent to the agent. A method's own replies, which `calls` holds, cost nothing."""
        if not (self.header.agent_kind in ("model", "callable") and "method" in self.header.agent_settings):
            return self.calls
        served = dict.fromkeys([*self.calls, *self.inner_calls])
        return {key: call for each in served for key, call in self.inner_calls.get(each, {}).items()}

    def add_call(self, key: str, call: Call) -> None:
        if isinstance(call, InnerCall):
            calls = self.inner_calls.get(call.serves, {}) | {key: call}
            self.inner_calls[call.serves] = {
                key: calls[key] for key in sorted(calls, key=lambda k: (len(k), k))
            }
            return
        if call.number is None:
            call = replace(call, number=len(self.calls))
        last = next(reversed(self.calls.values()), call)
        self.calls[key] = call
        if (call.number or 0) < (last.number or 0):
            self.calls = dict(sorted(self.calls.items(), key=lambda item: item[1].number or 0))

    def __repr__(self) -> str:
        return f"<Episode {self.header.episode}: {self.status}, {len(self.calls)} calls>"


class Journal:
    """An episode being written, in memory; a `RecordWriter` puts it on disk too. A suite uses only `keep`."""

    def __init__(self, episode: Episode) -> None:
        self.episode = episode

    def add_call(self, key: str, call: Call) -> None:
        self.episode.add_call(key, call)

    def add_fact(self, key: str, fact: Fact) -> Fact:
        self.episode.facts[key] = fact
        return fact

    def end(self, status: Status, error: str | None = None) -> None:
        self.episode.status, self.episode.error = status, error

    def keep(self, key: str, make: Callable[[], Fact]) -> Fact:
        """The fact recorded under `key`. Only if there is none is `make` called, and its result recorded."""
        return self.episode.facts.get(key) or self.add_fact(key, make())


class Sketch(Journal):
    """The journal of an episode that is played only to measure its requests, as in a forecast.

    It is never stored or scored, so a suite may skip any work that does not change their number or length.
    """
