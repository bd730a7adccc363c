"""Checking a problem that a user wrote. Elsewhere a problem is the plain JSON that `load_problem` returns.

Every start is in world coordinates. A problem may have `"trays": {"T": {"size": 3, "position": [2, 0],
"facing": "east"}}`, with `"on": "T"` for a rider and `"flipped": true` for a mirrored start. `"unknown":
["T", "B"]` withholds those facings, and a relative query has `relative_to`. An action has one verb, and
`who`, which is a name or such as `{"farthest": "left", "of": "B"}`.
    move: Go in an own direction, in a compass direction, or with `"frame": "B"` in B's direction.
    rotate: Turn counterclockwise by so many degrees.
    turn: Make a quarter turn to the mover's own `left` or `right`.
    flip: With `true`, mirror the mover in the line along its facing, with its tiles and riders.
    towards: Move along the axis on which the other is farther away, or along x in a tie.
    turn_towards: Make a quarter turn to the side where the other lies, or else a half turn.
    leap: Go to the point as far beyond the other.
    face_as: Take the other's facing.
    swap: Exchange positions and carriers with another particle.
    push: The other moves the way that the mover faces, and the mover moves as far backward.

`move`, `towards` and `push` take `steps`. The other party of `towards`, `turn_towards` and `leap` may be
`"origin"`.
"""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from spatialkit.extend import HEADINGS, Json, Settings, name_key, read_json_file, suggest
from spatialkit.suites.board.actions import VERBS, WITH_MOVER, WITH_POINT, WITH_STEPS
from spatialkit.suites.board.queries import spell
from spatialkit.suites.board.sightings import MAX_UNKNOWNS, sightings
from spatialkit.suites.board.world import ANGLES, BOARD, ORIGIN

MAX_ACTIONS = 10_000
MAX_SIZE = 1000
MAX_PARTICLES = 26
MAX_TRAYS = 5

Kind = Literal["location", "orientation", "tile", "relative_location", "relative_orientation"]
Size = Annotated[int, Field(ge=2, le=MAX_SIZE)]
Steps = Annotated[int, Field(ge=1, le=MAX_SIZE)]
Way = Literal["forward", "backward", "left", "right"]
Heading = Literal["north", "east", "south", "west"]
Coordinate = Annotated[float, Field(ge=-1e6, le=1e6)]


class Placement(Settings):
    """Where a user's problem puts the board at the start."""

    position: tuple[Coordinate, Coordinate]
    facing: Heading
    flipped: bool = False


class Particle(Placement):
    """A particle at the start, in world coordinates and directions."""

    on: str | None = None  # by default, the board


class Tray(Particle):
    """A board that rides on another."""

    size: Size


class Farthest(Settings):
    """The particle that is farthest in one of another mover's own directions."""

    farthest: Way
    of: str


class Action(Settings):
    """One action of a user's problem."""

    who: Any  # a name, or a `Farthest`
    move: Way | Heading | None = None
    rotate: int | None = None
    turn: Literal["left", "right"] | None = None
    flip: Literal[True] | None = None
    towards: str | None = None
    turn_towards: str | None = None
    leap: str | None = None
    face_as: str | None = None
    swap: str | None = None
    push: str | None = None
    frame: str | None = None  # whose directions a move goes by
    steps: Steps = 1

    @field_validator("who")
    @classmethod
    def _name_or_description(cls, who: Any) -> Any:
        return who if isinstance(who, str) else Farthest.model_validate(who).model_dump()

    @model_validator(mode="after")
    def _one_valid_step(self) -> Self:
        verbs = [verb for verb in VERBS if getattr(self, verb) is not None]
        if len(verbs) != 1:
            raise ValueError(f"needs either `move`, `rotate` or one of {', '.join(VERBS[2:])}, and only one")
        if self.rotate is not None and self.rotate not in ANGLES:
            raise ValueError(f"rotate: {self.rotate} is not one of {', '.join(map(str, ANGLES))}")
        if self.steps > 1 and verbs[0] not in WITH_STEPS:
            raise ValueError(f"steps: does not apply to `{verbs[0]}`")
        if self.frame is not None and self.move in (None, *HEADINGS):
            raise ValueError("frame: applies only to a move forward, backward, left or right")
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
    trays: Annotated[dict[str, Tray], Field(max_length=MAX_TRAYS)] = Field(default={})
    particles: Annotated[dict[str, Particle], Field(max_length=MAX_PARTICLES)]
    actions: list[Action]
    query: Query
    unknown: Annotated[list[str], Field(max_length=MAX_UNKNOWNS)] = Field(default=[])

    @field_validator("actions", mode="before")
    @classmethod
    def _not_too_many(cls, actions: Any) -> Any:
        if isinstance(actions, list | tuple) and len(actions) > MAX_ACTIONS:
            raise ValueError(f"{len(actions):,} is more than the limit of {MAX_ACTIONS:,}")
        return actions

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        _check_places(problem := self.as_json())
        if sightings(problem) is None:
            raise ValueError("unknown: no sightings of the particles would settle the answer, so list fewer")
        return self

    def _spellings(self) -> dict[str, str]:
        movers = {BOARD: BOARD}
        for group, names in (("trays", self.trays), ("particles", self.particles)):
            for name in names:
                if not name_key(name) or not name.isprintable() or len(name) > 40:
                    raise ValueError(
                        f"{group}: {name!r:.60} needs a letter or digit, in at most 40 characters"
                    )
                if name_key(name) in movers:
                    raise ValueError(f"{group}: {name!r} cannot be told from {movers[name_key(name)]!r}")
                movers[name_key(name)] = name.strip()
        return movers

    def as_json(self) -> Json:
        """The problem with every mover's name in one spelling. Raises if a name does not fit its place."""
        movers = self._spellings()

        def mover(name: str, field: str) -> str:
            if name_key(name) not in movers:
                raise ValueError(f"{field}: unknown mover {name!r:.60}. {suggest(name, movers.values())}")
            return movers[name_key(name)]

        data: Json = {"size": self.size, "board": self.board.model_dump(mode="json", exclude_defaults=True)}
        data |= self.model_dump(mode="json", exclude_defaults=True)
        for group in {"trays", "particles"} & data.keys():
            data[group] = {name.strip(): at for name, at in data[group].items()}
            for name, at in data[group].items():
                if "on" in at:
                    at["on"] = mover(at["on"], f"{group}.{name}.on")
        for index, action in enumerate(data["actions"]):
            _name_parties(action, f"actions[{index}]", mover, data)
        if self.unknown:
            data["unknown"] = list(dict.fromkeys(mover(name, "unknown") for name in self.unknown))
            if BOARD in data["unknown"]:
                raise ValueError("unknown: only the facing of a tray or a particle can be withheld")
        query = data["query"]
        query.update({key: mover(query[key], f"query.{key}") for key in query if key != "kind"})
        if query["kind"].startswith("relative") != ("relative_to" in query):
            fault = "does not apply to" if "relative_to" in query else "is needed for"
            raise ValueError(f"query.relative_to: {fault} {query['kind']}")
        if query["of"] == query.get("relative_to"):
            raise ValueError("query.relative_to: must differ from `of`")
        if query["kind"] == "tile" and query["of"] not in data["particles"]:
            raise ValueError("query.of: only a particle is on a tile")
        return data


def _name_parties(action: Json, where: str, mover: Callable[[str, str], str], problem: Json) -> None:
    """Respell the names in an action, and check that each can play its part."""
    who, particles = action["who"], problem["particles"]
    if isinstance(who, str):
        action["who"] = who = mover(who, f"{where}.who")
    else:
        action["who"] = who | {"of": mover(who["of"], f"{where}.who.of")}
        if not particles.keys() - {action["who"]["of"]}:
            raise ValueError(f"{where}.who: there is no other particle to be the farthest")
    for key in action.keys() & {"frame", *WITH_MOVER, *WITH_POINT}:
        if key in WITH_POINT and name_key(action[key]) == ORIGIN:
            if ORIGIN in map(name_key, [*particles, *problem.get("trays", ())]):
                raise ValueError(f"{where}.{key}: {action[key]!r} is both a mover and the point (0, 0)")
            action[key] = ORIGIN
        else:
            action[key] = mover(action[key], f"{where}.{key}")
        if action[key] == who:
            raise ValueError(f"{where}.{key}: must differ from `who`")
    if "swap" in action and any(
        isinstance(name, str) and name not in particles for name in (who, action["swap"])
    ):
        raise ValueError(f"{where}.swap: only particles swap")
    if "leap" in action and who == BOARD:
        raise ValueError(f"{where}.leap: the board has no carrier to leap on")


def _check_places(problem: Json) -> None:
    if any(2 * number % 1 for number in problem["board"]["position"]):
        raise ValueError("board.position: needs whole or half units")
    carriers = {BOARD: problem["board"] | {"size": problem["size"]}}
    for name, tray in problem.get("trays", {}).items():
        if not tray["size"] % 2 or tray["size"] > problem["size"]:
            raise ValueError(f"trays.{name}.size: needs to be odd, and no more than the board's")
        _check_on_a_tile(f"trays.{name}", tray, carriers)
        carriers[name] = tray
    taken: dict[tuple[object, ...], str] = {}
    for name, particle in problem["particles"].items():
        _check_on_a_tile(f"particles.{name}", particle, carriers)
        x, y = particle["position"]
        if (first := taken.setdefault((x, y, particle.get("on", BOARD)), name)) != name:
            raise ValueError(f"particles.{name}.position: {spell((x, y))} is also the tile of {first}")


def _check_on_a_tile(field: str, rider: Json, carriers: Json) -> None:
    on = rider.get("on", BOARD)
    if on not in carriers:
        raise ValueError(f"{field}.on: needs the board or a tray that is listed earlier, not {on!r}")
    size, centre = carriers[on]["size"], tuple(carriers[on]["position"])
    where = f"{field}.position: {spell(tuple(rider['position']))}"
    carrier = "the board" if on == BOARD else f"tray {on}"
    offsets = [at - middle for at, middle in zip(rider["position"], centre, strict=True)]
    if max(map(abs, offsets)) > size / 2:
        raise ValueError(f"{where} is off {carrier}, which reaches {size / 2:g} from {spell(centre)}")
    if any((offset + size / 2) % 1 != 0.5 for offset in offsets):
        steps = "0, ±1, ±2" if size % 2 else "±0.5, ±1.5"
        raise ValueError(f"{where} is not a tile centre; those lie {steps}, … from {carrier}'s centre")


def load_problem(given: object) -> Json:
    """A checked problem, from a dict or the path of a JSON file."""
    source = ""
    if isinstance(given, str | os.PathLike):
        source = str(given)
        given = read_json_file(Path(given).expanduser())
    if isinstance(given, Mapping) and "answer" in given and "problem" in given:
        given = given["problem"]  # a line of an export
    return Problem.parse(given, source).as_json()
