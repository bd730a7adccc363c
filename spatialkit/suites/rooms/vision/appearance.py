"""What a name looks like: "red teddy bear", "TeddyBear", "blue door 2".

A scene of your own can be drawn if each object is named by its kind, with or without a colour first, and each
door by its colour. An unknown kind, two names that would look the same, and a facing on a kind with no front
are refused.
"""

import re
from dataclasses import dataclass, field

from spatialkit.core.errors import InputError, suggest
from spatialkit.core.reading.values import name_key
from spatialkit.suites.rooms.vision.objects import KINDS
from spatialkit.suites.rooms.world.catalogue import COLOURS
from spatialkit.suites.rooms.world.scene import Entity, Scene

DOOR = "door"
_KINDS_BY_KEY = {name_key(name): name for name in KINDS}


@dataclass(frozen=True)
class Look:
    """The kind and the colour that a name is drawn with."""

    kind: str  # a key of KINDS, or DOOR
    colour: str
    number: str = ""  # written on a door
    colour_is_named: bool = field(default=False, compare=False)


def look_of(entity: Entity) -> Look:
    first, _, rest = entity.name.lower().partition(" ")
    first = first.replace("grey", "gray")
    colour, bare = (first, rest) if first in COLOURS else (None, entity.name.lower())
    if entity.is_door:
        if match := re.fullmatch(r"door ?([0-9]{0,3})", bare):
            return Look(DOOR, colour or "brown", match[1])
        raise InputError(
            f"the door {entity.name!r} cannot be drawn: name it like 'red door' or 'red door 2'. "
            f"The colours are {', '.join(COLOURS)}."
        )
    if name_key(bare) not in _KINDS_BY_KEY:
        raise InputError(
            f"the object {entity.name!r} cannot be drawn: name it by its kind, or a colour and a kind. "
            + suggest(bare, sorted(KINDS))
            + " For the Theory of Space authors' scenes, use renderer='dataset'."
        )
    kind = KINDS[_KINDS_BY_KEY[name_key(bare)]]
    if entity.facing and not kind.front:
        raise InputError(f"the object {entity.name!r} is drawn with no front, so its facing must be null.")
    return Look(kind.name, colour or kind.colour, colour_is_named=bool(colour))


def check_looks(scene: Scene) -> None:
    """Every entity can be drawn, and told from every other."""
    names: dict[Look, str] = {}
    for entity in scene.entities.values():
        if (twin := names.setdefault(look_of(entity), entity.name)) != entity.name:
            raise InputError(f"{twin!r} and {entity.name!r} would look the same: give one another colour.")
