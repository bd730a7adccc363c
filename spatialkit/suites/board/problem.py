"""Checking a problem that a user wrote. Elsewhere a problem is the plain JSON that `load_problem` returns."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from spatialkit.core.episode import Json
from spatialkit.core.errors import suggest
from spatialkit.core.files import read_json
from spatialkit.core.parsing import name_key
from spatialkit.core.settings import Settings
from spatialkit.suites.board.queries import spell
from spatialkit.suites.board.world import ANGLES, BOARD

MAX_ACTIONS = 10_000
MAX_SIZE = 1000
MAX_PARTICLES = 26

Kind = Literal["location", "orientation", "tile", "relative_location", "relative_orientation"]
Size = Annotated[int, Field(ge=2, le=MAX_SIZE)]
Coordinate = Annotated[float, Field(ge=-1e6, le=1e6)]


class Placement(Settings):
    """Where a user's problem puts a mover at the start."""

    position: tuple[Coordinate, Coordinate]
    facing: Literal["north", "east", "south", "west"]


class Action(Settings):
    """One action of a user's problem."""

    who: str
    move: Literal["forward", "backward", "left", "right"] | None = None
    rotate: int | None = None

    @model_validator(mode="after")
    def _one_valid_step(self) -> Self:
        if (self.move is None) == (self.rotate is None):
            raise ValueError("needs either `move` or `rotate`")
        if self.rotate is not None and self.rotate not in ANGLES:
            raise ValueError(f"rotate: {self.rotate} is not one of {', '.join(map(str, ANGLES))}")
        return self


class Query(Settings):
    """The question of a user's problem."""

    kind: Kind
    of: str
    relative_to: str | None = None


class Problem(Settings):
    """A whole problem as a user writes it."""

    size: Size
    board: Placement = Placement(position=(0, 0), facing="north")
    particles: Annotated[dict[str, Placement], Field(max_length=MAX_PARTICLES)]
    actions: list[Action]
    query: Query

    @field_validator("actions", mode="before")
    @classmethod
    def _not_too_many(cls, actions: Any) -> Any:
        if isinstance(actions, list | tuple) and len(actions) > MAX_ACTIONS:
            raise ValueError(f"{len(actions):,} is more than the limit of {MAX_ACTIONS:,}")
        return actions

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        self._check_places()
        self.as_json()
        return self

    def _check_places(self) -> None:
        if any(2 * number % 1 for number in self.board.position):
            raise ValueError("board.position: needs whole or half units")
        taken: dict[tuple[float, float], str] = {}
        for name, particle in self.particles.items():
            where = f"particles.{name}.position: {spell(particle.position)}"
            offsets = [at - centre for at, centre in zip(particle.position, self.board.position, strict=True)]
            if max(map(abs, offsets)) > self.size / 2:
                centre = spell(self.board.position)
                raise ValueError(f"{where} is off the board, which reaches {self.size / 2:g} from {centre}")
            if any((offset + self.size / 2) % 1 != 0.5 for offset in offsets):
                steps = "0, ±1, ±2" if self.size % 2 else "±0.5, ±1.5"
                raise ValueError(
                    f"{where} is not a tile centre; those lie {steps}, … from the board's centre"
                )
            if taken.setdefault(particle.position, name) != name:
                raise ValueError(f"{where} is also the tile of {taken[particle.position]}")

    def as_json(self) -> Json:
        """The problem with every mover's name in one spelling. Raises if a name fits no mover."""
        movers = {BOARD: BOARD}
        for name in self.particles:
            if not name_key(name) or not name.isprintable() or len(name) > 40:
                raise ValueError(f"particles: {name!r:.60} needs a letter or digit, in at most 40 characters")
            if name_key(name) in movers:
                raise ValueError(f"particles: {name!r} cannot be told from {movers[name_key(name)]!r}")
            movers[name_key(name)] = name.strip()

        def mover(name: str, field: str) -> str:
            if name_key(name) not in movers:
                raise ValueError(f"{field}: unknown mover {name!r:.60}. {suggest(name, movers.values())}")
            return movers[name_key(name)]

        data = self.model_dump(mode="json", exclude_none=True)
        data["particles"] = {name.strip(): at for name, at in data["particles"].items()}
        for index, action in enumerate(data["actions"]):
            action["who"] = mover(action["who"], f"actions[{index}].who")
        query = data["query"]
        query.update({key: mover(query[key], f"query.{key}") for key in query if key != "kind"})
        if query["kind"].startswith("relative") != ("relative_to" in query):
            fault = "does not apply to" if "relative_to" in query else "is needed for"
            raise ValueError(f"query.relative_to: {fault} {query['kind']}")
        if query["of"] == query.get("relative_to"):
            raise ValueError("query.relative_to: must differ from `of`")
        if query["kind"] == "tile" and query["of"] == BOARD:
            raise ValueError("query.of: only a particle is on a tile")
        return data


def load_problem(given: object) -> Json:
    """A checked problem, from a dict or the path of a JSON file."""
    source = ""
    if isinstance(given, str | os.PathLike):
        source = str(given)
        given = read_json(Path(given).expanduser())
    if isinstance(given, Mapping) and "prompt" in given and "problem" in given:
        given = given["problem"]  # a line of an export
    return Problem.parse(given, source).as_json()
