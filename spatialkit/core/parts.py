"""The optional parts of a suite. Subclass one, override what you need, and give the suite an instance."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple

from spatialkit.core.episode import Episode, Header, Json
from spatialkit.core.messages import Reply, Request

UNREADABLE = "No answer can be read from this, so it would score nothing."


@dataclass(frozen=True)
class Control:
    """A button that adds `text` to the reply, and sends the reply if `final`."""

    label: str
    text: str
    final: bool = False
    whole: bool = False  # it is an answer by itself, and not one item of a list
    group: str = ""  # the heading that it stands under
    within: tuple[str, str] | None = None  # what the list of such items opens and closes with
    joins: bool = False  # it is a digit, which continues a number
    exclusive: bool = False  # it replaces the last choice from its group, as a `whole` one does
    picture: str = ""  # a shown image's digest; a click in that image fills "{x}" and "{y}" in `text`


@dataclass(frozen=True)
class Grid:
    """Cells to click on, with +y up. The answer is a map in JSON, a list of points, or the chosen letters.

    The form "picture" shows the request's last picture instead, and its answer lists the chosen `spots`.
    """

    form: Literal["map", "points", "letters", "picture"]
    names: Sequence[str] = ()  # the things to be placed
    facings: Sequence[str] = ()  # the words for up, right, down and left, if things can be turned
    placed: Mapping[str, tuple[float, float, str | None]] = field(default_factory=dict)  # at first
    cells: Sequence[tuple[int, int, str, str]] = ()  # a plan's x, y, "floor", "wall" or "door", and mark
    lead: str = ""  # if given, the grid's answer follows this label, and the rest of the reply comes after
    origin: str = ""  # the name of a mark that stays at (0, 0), facing up
    spots: Sequence[tuple[str, int, int, int]] = ()  # a name, then x, y and radius in the picture's pixels


class HumanInput:
    """What `sk.play` offers a person beside the text box. None of it may give away anything hidden."""

    def heading(self, request: Request) -> str:
        """A line that says what is asked, where the prompt is long or looks like another."""
        return ""

    def controls(self, request: Request) -> list[Control]:
        """The buttons for this request."""
        return []

    def grid(self, request: Request, episode: Episode) -> Grid | None:
        """Cells to answer on, if that suits the request."""
        return None

    def caution(self, request: Request, text: str) -> str | None:
        """Why the person should confirm this reply, such as that it cannot be read or ends a phase."""
        return None


class Finding(NamedTuple):
    """One line of `spatialkit doctor`."""

    verdict: Literal["ok", "absent", "FAILED"]
    subject: str
    note: str


class Needs:
    """What episodes need of the machine and of a model. A sweep asks before its first call."""

    forecaster: ClassVar[str] = "oracle"  # the baseline whose episode stands in for a model's in a dry run
    uses_processes: ClassVar[bool | None] = (
        None  # whether to play on every core; by default, if it has images
    )

    def most_images(self, options: Any) -> int | None:
        """The most images that one request can hold. With None, they are counted in trial episodes."""
        return None

    def check(self, options: Any, seeds: Sequence[int]) -> None:
        """Raise if a file or a renderer that these episodes need is lacking."""

    def check_model(self, options: Any) -> None:
        """Raise if calls to a model would be wasted under these options."""

    def doctor(self, pictures: Path | None) -> Iterable[Finding]:
        """Try this machine for `spatialkit doctor`. With a folder for `pictures`, try the slow things too."""
        return ()


@dataclass(frozen=True)
class Credit:
    """One reply's score, its weight in the episode's score, and what else it measured."""

    score: float
    weight: float = 1.0
    info: Json = field(default_factory=dict)


class Environment(ABC):
    """A world that `sk.make` wraps. An observation has "text", and "images" as arrays."""

    image_shape: tuple[int, ...] = (512, 512, 3)
    seeds: Sequence[int] = ()  # those that have a scene, if not all do
    episode: Episode | None = None  # the play so far, from which a world with no pictures is drawn

    @abstractmethod
    def reset(self, seed: int) -> tuple[Json, Json]:
        """Begin an episode, and give the observation and the info, as Gymnasium does."""

    @abstractmethod
    def step(self, action: str) -> tuple[Json, float, bool, bool, Json]:
        """Give the observation, the reward, terminated, truncated and the info, as Gymnasium does."""

    def close(self) -> None:  # noqa: B027
        """Release a renderer."""


class Training:
    """What a suite adds to rollouts, exported problems and `sk.make`."""

    teacher: ClassVar[str] = "oracle"  # the baseline that solves a method's examples

    def credit(self, header: Header, request: Request, reply: Reply) -> Credit | None:
        """What one reply earns. A suite that credits none pays its whole score for the last reply."""
        return None

    def measure(self, episode: Episode, request: Request) -> Json:
        """What an answered request measured, for `rollout.info`, beside the `info` of its credit."""
        return {}

    def can_repeat(self, options: Any) -> bool:
        """Whether two seeds may draw one scene. If so, training scenes are compared with test scenes."""
        return True

    def export(self, header: Header, request: Request) -> Json:
        """More fields for the exported line of a single-turn problem."""
        return {}

    def environment(self, options: Any) -> Environment | None:
        """A world with rewards of its own. Without one, `sk.make` steps through the requests."""
        return None


class Importer(ABC):
    """A reader of another tool's logs, for `sk.load`."""

    @abstractmethod
    def find(self, folder: Path) -> list[Path]:
        """The episodes under a folder."""

    @abstractmethod
    def read(self, path: Path) -> Episode:
        """One of those that `find` gave. Raises `RecordError` if it is damaged."""

    def add_pictures(self, episode: Episode, scenes: Path) -> None:  # noqa: B027
        """Give an episode's facts the pictures that its log lacks, from the folder `scenes`."""


@dataclass(frozen=True)
class Figures:
    """A suite's paper figures, and what `spatialkit figures` needs in order to draw them."""

    drawers: Sequence[Callable[..., Any]] = ()  # each makes the `Chart` of its own name from a `Selection`
    examples: Mapping[str, Json] = field(default_factory=dict)  # scripted sweeps, as arguments of `sk.run`
    # Each of spatialkit's own notebooks, with the examples that it shows when a user brings no run.
    notebooks: Mapping[str, Sequence[str]] = field(default_factory=dict)
    playable: Callable[[Json], Json] = dict  # gives an example as this machine can play it
    colours: Mapping[str, int] = field(default_factory=dict)  # scripted agents' places in the palette
    stability_note: str = ""  # how to read this suite's stability curves, for their small print
