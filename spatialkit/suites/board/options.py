"""The options of the board suite."""

from collections.abc import Mapping
from typing import Any, Literal, Self, get_args

from pydantic import field_validator, model_validator

from spatialkit.extend import Json, LevelledSettings, option, suggest
from spatialkit.suites.board.actions import ACTION_KINDS
from spatialkit.suites.board.levels import LEVEL_0, Dials
from spatialkit.suites.board.problem import MAX_PARTICLES, Kind, load_problem
from spatialkit.suites.board.queries import CASES

STANDARD_LENGTHS = (10, 20, 50, 100, 200)
MAX_PICTURE_SIZE = 40
MAX_PROBES = 1000  # each probe repeats the actions so far, so their total length is quadratic

_NAMES = {"action_kinds": ACTION_KINDS, "queries": (*get_args(Kind), *CASES)}


class BoardOptions(Dials, LevelledSettings):
    """The options of the board suite.

    Attributes:
        world: `both` adds a picture of the start, for a `size` up to 40. It needs no OpenGL.
        probe_every: Ask for the whole state after every so many actions, and after the last.
        problem: One given problem, as a dict, a JSON file or an exported line.
    """

    world: Literal["text", "both"] = "text"
    # Each request stands alone, so probes have no bearing on the answer.
    probe_every: int | None = option(None, ge=0, no_effect_on=("world", "score"))
    problem: Json | None = None

    @classmethod
    def at_level(cls, options: Mapping[str, Any]) -> Json:
        """A given problem has its own numbers, since options become columns, and no other dial applies."""
        dials = super().at_level(options)
        if problem := options["problem"]:
            counts = {"particles": len(problem["particles"]), "actions": len(problem["actions"])}
            return dict.fromkeys(dials) | {"size": problem["size"]} | counts
        return dials

    @classmethod
    def _implied_by_id(cls, options: Mapping[str, Any]) -> Json:
        return {} if options["level"] else {"size": LEVEL_0.size, "particles": LEVEL_0.particles}

    @field_validator("action_kinds", "queries", mode="before")
    @classmethod
    def _known_names(cls, value: Any, info: Any) -> Any:
        """Read a name, a list or names with commas, and order them so that equal sets are one condition."""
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
            self._check_against_problem()
        else:
            self._check_dials()
        if self.world == "both" and self.size > MAX_PICTURE_SIZE:
            raise ValueError(f"size: a picture is legible only up to {MAX_PICTURE_SIZE}; use world='text'")
        if self.probe_every and (self.actions or 0) > self.probe_every * MAX_PROBES:
            raise ValueError(f"probe_every: would make more than {MAX_PROBES:,} probes an episode; raise it")
        return self

    def _check_against_problem(self) -> None:
        for name, value in (self.at_level(vars(self)) | {"level": 0}).items():
            if getattr(self, name) != value:
                raise ValueError(f"{name}: is set by `problem`, so leave it out")
        self.model_fields_set.update(("size", "particles", "actions"))  # episodes' ids have always named them

    def _check_dials(self) -> None:
        smallest = min([self.size, *self.tray_sizes])
        if self.trays and smallest < 3:
            raise ValueError(f"trays: {self.trays} need a `size` of {2 * self.trays + 2} or more")
        if not 1 <= self.particles <= smallest**2:
            raise ValueError(f"particles: needs from 1 to {min(smallest**2, MAX_PARTICLES)} on this board")
        if self.particles > 1:
            return
        if "queries" in self.model_fields_set and (
            pairs := {*(self.queries or ())} & {*CASES} - {*self.cases}
        ):
            raise ValueError(f"queries: {min(pairs)} needs at least two particles")
        if "swap" in self.action_kinds:
            raise ValueError("particles: `swap`, among the `action_kinds`, needs at least two")
        if self.indirect:
            raise ValueError("particles: `indirect` needs at least two")

    @property
    def cases(self) -> list[str]:
        """The cases that `queries` asks for, and that there are enough particles for."""
        return [
            case
            for case, (kind, of, other) in CASES.items()
            if (not self.queries or case in self.queries or kind in self.queries)
            and (self.particles > 1 or of != other)
        ]
