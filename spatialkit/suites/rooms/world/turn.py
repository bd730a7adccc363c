"""What happened in one turn: the state that the record keeps."""

from __future__ import annotations

from dataclasses import dataclass

from spatialkit.core.episode import Json
from spatialkit.suites.rooms.world.scene import Cell, Pose
from spatialkit.suites.rooms.world.sight import Nearby, Sighting

COSTS = {"Observe": 1, "Query": 2}


@dataclass(frozen=True, slots=True)
class Located:
    """The answer to a Query, in the global frame."""

    name: str
    position: Cell
    facing: str | None


@dataclass(slots=True)
class Turn:
    """What one turn did and showed."""

    number: int  # from 1, and on through the revision phase
    phase: str
    action: str  # as understood; empty if the reply was rejected
    pose: Pose
    anchor: str  # the entity stood on, or the agent's name on the start cell
    final: str | None = None  # the final action that ran
    fault: str | None = None
    motions: tuple[str, ...] = ()  # those that ran
    path: tuple[Cell, ...] = ()  # where each jump landed
    seen: tuple[Sighting, ...] = ()
    near: tuple[Nearby, ...] = ()
    located: Located | None = None
    reported: tuple[tuple[str, str], ...] = ()  # (name, kind) of the changes named in Term

    @property
    def ok(self) -> bool:
        return self.fault is None

    @property
    def shown(self) -> list[str]:
        """The entities that it told of, in a view or in the answer to a Query."""
        return [each.name for each in (*self.seen, self.located) if each]

    @property
    def cost(self) -> int:
        return COSTS.get(self.final or "", 0)

    def to_dict(self) -> Json:
        found = self.located
        return {
            "turn": self.number,
            "phase": self.phase,
            "action": self.action,
            "ok": self.ok,
            "pose": self.pose.to_dict(),
            "anchor": self.anchor,
            "final": self.final,
            "fault": self.fault,
            "motions": list(self.motions),
            "path": [list(cell) for cell in self.path],
            "seen": [sighting.to_dict() for sighting in self.seen],
            "near": [pair.to_dict() for pair in self.near],
            "located": found
            and {"name": found.name, "position": list(found.position), "facing": found.facing},
            "reported": [list(change) for change in self.reported],
        }

    @classmethod
    def from_dict(cls, data: Json) -> Turn:
        found = data["located"]
        return cls(
            data["turn"],
            data["phase"],
            data["action"],
            Pose.from_dict(data["pose"]),
            data["anchor"],
            data["final"],
            data["fault"],
            tuple(data["motions"]),
            tuple(map(tuple, data["path"])),
            tuple(Sighting(**sighting) for sighting in data["seen"]),
            tuple(Nearby(**pair) for pair in data["near"]),
            found and Located(found["name"], tuple(found["position"]), found["facing"]),
            tuple(map(tuple, data["reported"])),
        )
