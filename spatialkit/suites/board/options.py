"""The options of the board suite."""

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field, field_validator, model_validator

from spatialkit.core.episode import Json
from spatialkit.core.errors import suggest
from spatialkit.core.settings import Settings
from spatialkit.suites.board.problem import MAX_ACTIONS, MAX_PARTICLES, Kind, Size, load_problem
from spatialkit.suites.board.queries import CASES

ACTION_KINDS = ("board_move", "board_rotate", "particle_move", "particle_rotate")
STANDARD_LENGTHS = (10, 20, 50, 100, 200)
MAX_PICTURE_SIZE = 40
MAX_PROBES = 1000  # each probe repeats the actions so far, so their total length is quadratic

_NAMES = {"action_kinds": ACTION_KINDS, "queries": (*get_args(Kind), *CASES)}


class BoardOptions(Settings):
    """The options of the board suite."""

    size: Size = 20
    particles: Annotated[int, Field(ge=0, le=MAX_PARTICLES)] = 3
    actions: Annotated[int, Field(ge=0, le=MAX_ACTIONS)] | None = None  # None: the standard lengths in turn
    action_kinds: tuple[str, ...] | None = None
    queries: tuple[str, ...] | None = None  # kinds or cases
    world: Literal["text", "both"] = "text"
    probe_every: Annotated[int, Field(ge=0)] | None = None
    problem: Json | None = None

    @field_validator("actions", "probe_every", mode="before")
    @classmethod
    def _not_a_flag(cls, value: Any) -> Any:
        if isinstance(value, bool):
            raise ValueError(f"needs a number, not {value}")
        return value

    @field_validator("action_kinds", "queries", mode="before")
    @classmethod
    def _known_names(cls, value: Any, info: Any) -> Any:
        """One name, a list, or names with commas between; in a fixed order, so that equal sets are equal."""
        if not isinstance(value, str | list | tuple | set):
            return value
        valid = _NAMES[info.field_name]
        given = value.split(",") if isinstance(value, str) else value
        names = ["_".join(str(name).lower().replace("-", " ").split()) for name in given]
        if not names:
            raise ValueError(f"needs at least one of {', '.join(valid)}")
        for name in names:
            if name not in valid:
                raise ValueError(f"{name!r} is not valid. {suggest(name, valid)}")
        return tuple(name for name in valid if name in names)

    @field_validator("problem", mode="before")
    @classmethod
    def _checked_problem(cls, value: Any) -> Any:
        return None if value is None else load_problem(value)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.problem:
            self._describe(self.problem)
        elif not 1 <= self.particles <= self.size**2:
            raise ValueError(f"particles: needs from 1 to {min(self.size**2, MAX_PARTICLES)} on this board")
        elif self.particles == 1 and (pairs := {*(self.queries or ())} & {*CASES} - {*self.cases}):
            raise ValueError(f"queries: {min(pairs)} needs at least two particles")
        if self.world == "both" and self.size > MAX_PICTURE_SIZE:
            raise ValueError(f"size: a picture is legible only up to {MAX_PICTURE_SIZE}; use world='text'")
        if self.probe_every and (self.actions or 0) > self.probe_every * MAX_PROBES:
            raise ValueError(f"probe_every: would make more than {MAX_PROBES:,} probes an episode; raise it")
        return self

    def _describe(self, problem: Json) -> None:
        """Take on the problem's own figures, since options become columns of the tables."""
        own = {"size": problem["size"], "particles": len(problem["particles"])}
        own |= {"actions": len(problem["actions"]), "action_kinds": None, "queries": None}
        for name, value in own.items():
            if name in self.model_fields_set and getattr(self, name) not in (value, None):
                raise ValueError(f"{name}: is set by `problem`, so leave it out")
        self.__dict__.update(own)

    @property
    def cases(self) -> list[str]:
        return [
            case
            for case, (kind, of, other) in CASES.items()
            if (not self.queries or case in self.queries or kind in self.queries)
            and (self.particles > 1 or of != other)
        ]
