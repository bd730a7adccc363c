"""The options of the board suite."""

from functools import cached_property
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field, field_validator, model_serializer, model_validator

from spatialkit.core.episode import Json
from spatialkit.core.errors import suggest
from spatialkit.core.settings import Settings
from spatialkit.suites.board.actions import ACTION_KINDS
from spatialkit.suites.board.levels import LEVELS, Dials
from spatialkit.suites.board.problem import (
    MAX_ACTIONS,
    MAX_PARTICLES,
    MAX_TRAYS,
    Kind,
    Size,
    Steps,
    load_problem,
)
from spatialkit.suites.board.queries import CASES
from spatialkit.suites.board.sightings import MAX_UNKNOWNS

STANDARD_LENGTHS = (10, 20, 50, 100, 200)
MAX_PICTURE_SIZE = 40
MAX_PROBES = 1000  # each probe repeats the actions so far, so their total length is quadratic

_NAMES = {"action_kinds": ACTION_KINDS, "queries": (*get_args(Kind), *CASES)}
# Records and episode ids at level 0 spell these two out, so None cannot be their declared default.
SPELLED_OUT = ("size", "particles")


class BoardOptions(Settings):
    """The options of the board suite. A dial that is None, or left out, is as the level has it."""

    level: Annotated[int, Field(ge=0, le=len(LEVELS) - 1)] = 0
    size: Size | None = LEVELS[0].size
    particles: Annotated[int, Field(ge=0, le=MAX_PARTICLES)] | None = LEVELS[0].particles
    actions: Annotated[int, Field(ge=0, le=MAX_ACTIONS)] | None = None
    action_kinds: tuple[str, ...] | None = None
    queries: tuple[str, ...] | None = None  # kinds or cases
    max_step: Steps | None = None
    trays: Annotated[int, Field(ge=0, le=MAX_TRAYS)] | None = None
    indirect: Annotated[float, Field(ge=0, le=1)] | None = None
    idle_turns: bool | None = None
    screened: bool | None = None
    unknowns: Annotated[int, Field(ge=0, le=MAX_UNKNOWNS)] | None = None
    world: Literal["text", "both"] = "text"
    probe_every: Annotated[int, Field(ge=0)] | None = None
    problem: Json | None = None

    @field_validator(
        *SPELLED_OUT, "actions", "max_step", "trays", "indirect", "unknowns", "probe_every", mode="before"
    )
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
        else:
            for name in SPELLED_OUT:
                if name not in self.model_fields_set or getattr(self, name) is None:
                    self.__dict__[name] = None if self.level else getattr(LEVELS[0], name)
            self._check_dials()
        if self.world == "both" and self.dials.size > MAX_PICTURE_SIZE:
            raise ValueError(f"size: a picture is legible only up to {MAX_PICTURE_SIZE}; use world='text'")
        if self.probe_every and (self.dials.actions or 0) > self.probe_every * MAX_PROBES:
            raise ValueError(f"probe_every: would make more than {MAX_PROBES:,} probes an episode; raise it")
        return self

    def _describe(self, problem: Json) -> None:
        """Take on the problem's own numbers, since options become columns of the tables."""
        own = dict.fromkeys(Dials._fields) | {"level": 0, "size": problem["size"]}
        own |= {"particles": len(problem["particles"]), "actions": len(problem["actions"])}
        for name, value in own.items():
            if name in self.model_fields_set and getattr(self, name) not in (value, None):
                raise ValueError(f"{name}: is set by `problem`, so leave it out")
        self.__dict__.update(own)

    def _check_dials(self) -> None:
        dials = self.dials
        smallest = min([dials.size, *dials.tray_sizes])
        if dials.trays and smallest < 3:
            raise ValueError(f"trays: {dials.trays} need a `size` of {2 * dials.trays + 2} or more")
        if not 1 <= dials.particles <= smallest**2:
            raise ValueError(f"particles: needs from 1 to {min(smallest**2, MAX_PARTICLES)} on this board")
        if dials.particles > 1:
            return
        if pairs := {*(self.queries or ())} & {*CASES} - {*self.cases}:
            raise ValueError(f"queries: {min(pairs)} needs at least two particles")
        if "swap" in dials.action_kinds:
            raise ValueError("particles: `swap`, among the `action_kinds`, needs at least two")
        if dials.indirect:
            raise ValueError("particles: `indirect` needs at least two")

    @model_serializer(mode="wrap")
    def _departures_from_the_level(self, dump: Any, info: Any) -> Any:
        """Episode ids leave defaults out. Above level 0, a `size` of 20 is no default, and None is."""
        data = dump(self)
        if info.exclude_defaults and self.level:
            data |= {name: getattr(self, name) for name in SPELLED_OUT}
            return {name: value for name, value in data.items() if value is not None}
        return data

    @cached_property
    def dials(self) -> Dials:
        given = {name: value for name in Dials._fields if (value := getattr(self, name)) is not None}
        return LEVELS[self.level]._replace(**given)

    @cached_property
    def cases(self) -> list[str]:
        queries = self.dials.queries
        return [
            case
            for case, (kind, of, other) in CASES.items()
            if (not queries or case in queries or kind in queries)
            and (self.dials.particles > 1 or of != other)
        ]
