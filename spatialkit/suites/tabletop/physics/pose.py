"""Rigid poses."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.transform import Rotation

Array = NDArray[np.float64]
CM = 0.01
MM = 0.001


def turn(rx: float = 0, ry: float = 0, rz: float = 0) -> Rotation:
    """Degrees about the fixed x axis, then y, then z: the rotation that `Move` means."""
    return Rotation.from_euler("xyz", [rx, ry, rz], degrees=True)


def signed(rng: np.random.Generator, low: float, high: float) -> float:
    """A number whose size is between `low` and `high`, of either sign."""
    return float(rng.choice([-1, 1]) * rng.uniform(low, high))


@dataclass(frozen=True, eq=False)
class Pose:
    """A position and a rotation in three dimensions."""

    position: Array = field(default_factory=lambda: np.zeros(3))
    rotation: Rotation = field(default_factory=Rotation.identity)

    @classmethod
    def at(cls, position: ArrayLike = (0, 0, 0), rotation: Rotation | None = None) -> Pose:
        """A pose from a position in metres and a SciPy rotation."""
        return cls(np.array(position, float), Rotation.identity() if rotation is None else rotation)

    @property
    def quaternion(self) -> Array:
        """The rotation as a quaternion in MuJoCo's order, with the scalar first."""
        return np.array(self.rotation.as_quat(scalar_first=True))

    def apply(self, points: ArrayLike) -> Array:
        """Take one point or many from this pose's frame to the frame that the pose stands in."""
        return np.array(self.rotation.apply(np.array(points, float)) + self.position)

    def __matmul__(self, inner: Pose) -> Pose:
        return Pose(self.apply(inner.position), self.rotation * inner.rotation)

    def inverse(self) -> Pose:
        back = self.rotation.inv()
        return Pose(back.apply(-self.position), back)

    def shifted(self, offset: ArrayLike) -> Pose:
        """Moved along the world axes."""
        return Pose(self.position + np.array(offset, float), self.rotation)

    def turned(self, rotation: Rotation) -> Pose:
        """Turned about the world axes, through its own origin."""
        return Pose(self.position, rotation * self.rotation)

    def distance(self, other: Pose) -> float:
        """The distance between the two positions, in metres."""
        return float(np.linalg.norm(self.position - other.position))

    def degrees(self, other: Pose) -> float:
        """The angle between the two rotations."""
        return float(np.degrees((self.rotation * other.rotation.inv()).magnitude()))
