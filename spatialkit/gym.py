"""Importing this registers each built-in suite with Gymnasium, as `spatialkit/Rooms-v0` and the like."""

import gymnasium

from spatialkit.core.suite import Suite

for _name in Suite.built_in_names():
    gymnasium.register(f"spatialkit/{_name.title()}-v0", "spatialkit:make", kwargs={"suite": _name})
