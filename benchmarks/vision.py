"""The cost of a picture from the default renderer, at 512×512."""

from benchmarks.measure import cpu_seconds, report
from spatialkit.core.headings import HEADINGS
from spatialkit.suites.rooms.options import GRID_KINDS, RoomsOptions
from spatialkit.suites.rooms.scenes import scene_of
from spatialkit.suites.rooms.vision.mujoco_renderer import MujocoRenderer
from spatialkit.suites.rooms.world import sight
from spatialkit.suites.rooms.world.scene import Pose

SIZE = 512


def views(preset: str, seeds: list[int], most: int) -> None:
    """Only views with something in them, since an empty one skips the segmentation."""
    shots = []
    for seed in seeds:
        scene = scene_of(RoomsOptions(preset=preset), seed)
        poses = [Pose(entity.position, heading) for entity in scene.entities.values() for heading in HEADINGS]
        shots += [(MujocoRenderer(scene, SIZE), pose) for pose in poses if sight.visible(scene, pose)][:most]
    for what, target in (("a new view, with segmentation and PNG", 1 / 8), ("a repeated view", None)):
        seconds = cpu_seconds(lambda: [renderer.view(pose) for renderer, pose in shots])
        report(f"vision, {preset}: {what}", seconds / len(shots), target)


if __name__ == "__main__":
    first = MujocoRenderer(scene_of(RoomsOptions(), 99), SIZE)
    report("vision: start-up and a briefing, once a process", cpu_seconds(first.briefing))
    views("paper", [0, 1, 2], 40)
    views("grid", [GRID_KINDS - 1], 80)
