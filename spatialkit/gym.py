"""Importing this registers each built-in suite with Gymnasium, as `spatialkit/Rooms-v0` and the like."""

import gymnasium

from spatialkit.core.registry import built_in_suites

for _name in built_in_suites():
    gymnasium.register(f"spatialkit/{_name.title()}-v0", "spatialkit:make", kwargs={"suite": _name})
