"""What every task provides. Each one shows numbered blue labels, and its answer is a set of those numbers."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import ClassVar, Generic, TypedDict, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from spatialkit.suites.atoms.drawing import Canvas

Guesses = dict[str, list[int]]
LEAST_SIDE = 720  # a smaller picture is enlarged to this, so that a small problem has bold features


class Mark(TypedDict):
    """One label in the picture, where a person can click. A number may be shown in several places."""

    label: int
    x: int
    y: int
    radius: int


class Scene(TypedDict):
    """A whole problem as plain JSON. In the lists that a task adds, item i has the label i + 1."""

    width: int  # before the picture is enlarged, as are all lengths in a scene
    height: int
    marks: list[Mark]
    answer: list[int]


SceneT = TypeVar("SceneT", bound=Scene)


class Task(ABC, Generic[SceneT]):
    """A kind of problem. A prompt is `legend` with the picture, or else `in_words`, and then `question`."""

    name: ClassVar[str]
    atom: ClassVar[str]
    sizes: ClassVar[range]  # the sizes at which the picture is fair
    size_means: ClassVar[str]
    least_width: ClassVar[int]  # of a deciding feature, in pixels; the card says which feature
    legend: ClassVar[str]  # how to read the picture
    question: ClassVar[str]

    def picture(self, scene: SceneT) -> bytes:
        """Return the problem as a PNG, at most 1,024 px a side."""
        zoom = zoom_of(scene)
        canvas = Canvas(round(scene["width"] * zoom), round(scene["height"] * zoom), zoom)
        self.draw(canvas, scene)
        for label, x, y, radius in marks_in_picture(scene):
            canvas.label((x / zoom, y / zoom), label, radius / zoom)
        return canvas.png()

    def guesses(self, scene: SceneT) -> Guesses:
        """Return answers that need none of the skill, by name. The best, or a constant, sets the floor.

        Some are told how many labels are right, so the floor errs on the high side.
        """
        marks = scene["marks"]
        return {
            "left half": sorted({mark["label"] for mark in marks if mark["x"] < scene["width"] / 2}),
            "top half": sorted({mark["label"] for mark in marks if mark["y"] < scene["height"] / 2}),
        } | self.own_guesses(scene)

    @abstractmethod
    def build(self, rng: np.random.Generator, size: int) -> SceneT:
        """Make a problem of one of the `sizes`."""

    @abstractmethod
    def draw(self, canvas: Canvas, scene: SceneT) -> None:
        """Draw everything but the labels."""

    @abstractmethod
    def in_words(self, scene: SceneT) -> str:
        """Describe the problem so that it can be solved with no picture. This is the text control."""

    @abstractmethod
    def own_guesses(self, scene: SceneT) -> Guesses:
        """Return the shallow guesses that are particular to this task."""


def new_scene(
    extent: ArrayLike, spots: ArrayLike, chosen: ArrayLike, radius: int = 13, labels: Iterable[int] = ()
) -> Scene:
    """Return the part of a scene that all tasks share. Spots are numbered from 1 unless `labels` is given."""
    width, height = np.ceil(extent).astype(int).tolist()
    points = np.rint(spots).astype(int).tolist()
    numbers = list(labels) or range(1, len(points) + 1)
    marks = [Mark(label=n, x=x, y=y, radius=radius) for n, (x, y) in zip(numbers, points, strict=True)]
    return Scene(width=width, height=height, marks=marks, answer=labels_where(chosen))


def zoom_of(scene: Scene) -> float:
    """Return the factor by which a scene is enlarged in its picture."""
    return max(1, LEAST_SIDE / max(scene["width"], scene["height"]))


def marks_in_picture(scene: Scene) -> list[list[int]]:
    """Return each mark's label, and its x, y and radius in whole pixels of the picture."""
    zoom = zoom_of(scene)
    return [
        [mark["label"], round(mark["x"] * zoom), round(mark["y"] * zoom), int(mark["radius"] * zoom)]
        for mark in scene["marks"]
    ]


def labels_where(chosen: ArrayLike) -> list[int]:
    """Return the labels of the items that are true."""
    return [int(index) + 1 for index in np.flatnonzero(chosen)]


def lowest(values: ArrayLike, count: int) -> list[int]:
    """Return the labels of the `count` items with the lowest values."""
    return sorted(int(index) + 1 for index in np.argsort(values, kind="stable")[:count])


def some(rng: np.random.Generator, count: int) -> NDArray[np.bool_]:
    """Choose some of `count` items. Every subset is equally likely, except that none and all never come."""
    return np.asarray((rng.integers(1, 2**count - 1) >> np.arange(count)) % 2 == 1)
