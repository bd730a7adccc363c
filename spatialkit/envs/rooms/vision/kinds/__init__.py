"""Every kind of object that can be drawn. Importing a module here adds its kinds to `KINDS`."""

from spatialkit.envs.rooms.vision.kinds import creatures, furniture, things, vehicles  # noqa: F401
from spatialkit.envs.rooms.vision.kinds.registry import KINDS, Kind

__all__ = ["KINDS", "Kind"]
