"""Every kind of object that can be drawn. Importing a module here adds its kinds to `KINDS`."""

from spatialkit.suites.rooms.vision.objects import creatures, furniture, things, vehicles  # noqa: F401
from spatialkit.suites.rooms.vision.objects.registry import KINDS, Kind

__all__ = ["KINDS", "Kind"]
