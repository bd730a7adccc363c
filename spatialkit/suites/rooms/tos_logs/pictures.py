"""The pictures of an imported vision episode, from the authors' scene folders."""

from dataclasses import replace
from pathlib import Path

from spatialkit.core.episode import Episode
from spatialkit.core.errors import InputError
from spatialkit.core.notices import warn
from spatialkit.suites.rooms.options import RoomsOptions
from spatialkit.suites.rooms.scenes import METADATA, scene_at
from spatialkit.suites.rooms.scoring.timeline import Timeline
from spatialkit.suites.rooms.vision.tos_images import DatasetRenderer
from spatialkit.suites.rooms.world.scene import Scene


def _folder(scenes: Path, seed: int, scene: Scene) -> tuple[Path, Scene]:
    """Find an episode's folder by its number and its scene, as a log's paths are of another machine."""
    name = f"run{seed:02}"
    for folder in [scenes] if scenes.name == name else sorted(scenes.rglob(name)):
        found = scene_at(folder) if (folder / METADATA).exists() else None
        if found and (found.entities, found.start) == (scene.entities, scene.start):
            return folder, found
    raise InputError(f"{scenes} has no folder {name} with its scene")


def add_pictures(episode: Episode, scenes: Path) -> None:
    """Add as many pictures as can be read. The first that cannot is named in a warning."""
    if episode.header.options["world"] == "text":
        return
    timeline, facts = Timeline(episode), episode.facts
    try:
        folder, scene = _folder(scenes, episode.header.seed, timeline.scene)
        renderer = DatasetRenderer(scene, RoomsOptions(renderer="dataset").picture_size, folder)
        facts["briefing"] = replace(facts["briefing"], images=tuple(each for _, each in renderer.briefing()))
        for step in timeline.steps:
            if step.number == timeline.explored.number + 1:
                renderer.change(replace(step.scene, mask=scene.mask))
            if step.fact and step.turn and step.turn.final == "Observe":
                facts[f"turn/{step.number}"] = replace(step.fact, images=(renderer.view(step.pose).image,))
    except InputError as fault:
        warn(f"{episode.header.episode} lacks pictures: {fault}")
