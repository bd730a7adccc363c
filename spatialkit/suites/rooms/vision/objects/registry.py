"""A kind is a function from its main colour to its parts: on the floor, inside one cell, and facing +y."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from spatialkit.suites.rooms.vision.shapes import Parts

Build = Iterator[Parts]
Builder = Callable[[str], Build]


@dataclass(frozen=True)
class Kind:
    """A kind of object that can be drawn."""

    name: str
    colour: str  # when the object's name gives none
    front: str | None  # what counts as its front, for the object sheet
    build: Builder

    def parts(self, colour: str) -> Parts:
        return [part for group in self.build(colour) for part in group]


KINDS: dict[str, Kind] = {}


def kind(colour: str, front: str | None = None) -> Callable[[Builder], Builder]:
    def register(build: Builder) -> Builder:
        name = build.__name__.replace("_", " ")
        KINDS[name] = Kind(name, colour, front, build)
        return build

    return register
