"""Scoring one map, outside any run."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from spatialkit.core.errors import InputError
from spatialkit.suites.rooms.probes.maps import read_map
from spatialkit.suites.rooms.scenes import scene_at
from spatialkit.suites.rooms.scoring.maps import map_scores, uniform_scores
from spatialkit.suites.rooms.world.places import true_map
from spatialkit.suites.rooms.world.scene_input import read_pose, read_scene


def score_map(
    reply: str | dict[str, Any],
    scene: Mapping[str, Any] | str | os.PathLike[str],
    *,
    pose: Mapping[str, Any] | None = None,
) -> dict[str, float]:
    """Score a global map against every entity of a scene and the agent. An unparsable one scores 0.

    Args:
        reply: A model's reply, or the map as a dict.
        scene: A scene, or the path of a scene file or of one of the authors' runNN folders.
        pose: Where the agent is, as in `info["pose"]`: its grid position and facing. By default, its start.

    Returns:
        "position", "direction", "facing", and their mean, "overall".
    """
    if not isinstance(reply, str | dict | list):
        raise InputError(f"reply: needs text or a dict, not {type(reply).__name__}")
    checked = scene_at(Path(scene)) if isinstance(scene, str | os.PathLike) else read_scene(scene)
    true = true_map(checked, checked.start if pose is None else read_pose(pose))
    found = read_map(reply, checked)
    return map_scores(found.places, true, checked.scale) if found.parsed else uniform_scores(0.0)
