"""The rooms suite: explore unknown rooms, be probed for a map, answer questions, and notice changes."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import ClassVar

from spatialkit.core.agent import Baseline
from spatialkit.core.episode import Episode, Header, Journal, Json
from spatialkit.core.messages import ToolDefinition
from spatialkit.core.options import unchecked
from spatialkit.core.parts import Figures, Finding, Needs
from spatialkit.core.ranges import AMOUNT, SHARE, SIGNED, Range
from spatialkit.core.replay import Frame
from spatialkit.core.suite import Play, Rows, Suite
from spatialkit.suites.rooms.action_tools import action_tools
from spatialkit.suites.rooms.baselines.observers import Blind, Random, Scout, Strategist
from spatialkit.suites.rooms.baselines.planted import Planted
from spatialkit.suites.rooms.baselines.privileged import Forgetful, Oracle
from spatialkit.suites.rooms.controls import RoomsInput
from spatialkit.suites.rooms.env import RoomsEnv
from spatialkit.suites.rooms.game import revision_turns
from spatialkit.suites.rooms.options import GRID_KINDS, RoomsOptions
from spatialkit.suites.rooms.play import RoomsEpisode
from spatialkit.suites.rooms.replay import frames
from spatialkit.suites.rooms.scenes import changed_scene, numbered_scenes, scene_folder, scene_of
from spatialkit.suites.rooms.scoring.episodes import rows
from spatialkit.suites.rooms.setup import check_tasks, draw_setup
from spatialkit.suites.rooms.tos_logs.logs import AuthorsLogs
from spatialkit.suites.rooms.training import RoomsTraining

_MAPPING = ("position from views", "ego to world", "integrate views", "retain")
_ATOMS = {
    "direction": (*_MAPPING, "distance"),
    "persp.take": (*_MAPPING, "distance", "facing", "another's viewpoint"),
    "perc.dec": (*_MAPPING, "facing", "another's viewpoint", "own pose from a view"),
    "act2view": (*_MAPPING, "distance", "compose motions"),
    "view2act": (*_MAPPING, "own pose from a view", "route between places"),
    "alloc.map": (*_MAPPING, "distance"),
    "ment.rot": (*_MAPPING, "apply a rotation"),
    "loc2view": (*_MAPPING, "distance", "another's viewpoint"),
    "view2loc": (*_MAPPING, "distance", "own pose from a view"),
    "face2dir": (*_MAPPING, "distance", "another's viewpoint", "apply a rotation"),
    "door.route": (*_MAPPING, "distance", "route between places"),
    "move2view": (*_MAPPING, "facing", "another's viewpoint", "compose motions", "order of operations"),
    "revision": (*_MAPPING, "facing", "revise"),
}


class _Needs(Needs):
    def check(self, options: RoomsOptions, seeds: Sequence[int]) -> None:
        scenes = {seed: scene_of(options, seed) for seed in seeds}
        if options.revision:
            for seed, scene in scenes.items():
                changed_scene(options, seed, scene)
        check_tasks(options, scenes)
        if options.world != "text":
            from spatialkit.suites.rooms.vision.choice import check_renderer

            placed = [(scene, scene_folder(options, seed)) for seed, scene in scenes.items()]
            check_renderer(options.renderer, placed, options.picture_size, options.revision)

    def most_images(self, options: RoomsOptions) -> int:
        if options.world == "text":
            return 0
        from spatialkit.suites.rooms.vision.object_sheet import most_pages

        # The last kind of grid scenario is the largest.
        scene = scene_of(options, min(numbered_scenes(options), default=GRID_KINDS - 1))
        briefing = 1 + most_pages(len(scene.objects))
        if options.mode == "described":
            return briefing
        views = budget = options.budget(scene)
        if options.mode == "active":
            views += revision_turns(budget) if options.revision else "fog" in options.probes
        elif options.proxy != "random":  # at most four looks from each place that it stands on
            views = 4 * (len(scene.floor) if options.proxy == "scout" else len(scene.entities) + 1)
        return briefing + views

    def doctor(self, pictures: Path | None) -> Iterable[Finding]:
        from spatialkit.suites.rooms.vision.doctor import findings

        return findings(pictures)


class _Training(RoomsTraining):
    def environment(self, options: RoomsOptions) -> RoomsEnv:
        env = RoomsEnv(SUITE, options)
        SUITE.needs.check(options, env.seeds[:1] or [0])
        return env


class Rooms(Suite[RoomsOptions]):
    """The rooms suite."""

    name = "rooms"
    protocol = 1
    options_type = RoomsOptions
    needs, human_input, training, importer = _Needs(), RoomsInput(), _Training(), AuthorsLogs()
    baselines: ClassVar[Mapping[str, type[Baseline]]] = {
        "random": Random,
        "scout": Scout,
        "strategist": Strategist,
        "blind": Blind,
        "oracle": Oracle,
        "forgetful": Forgetful,
        "planted": Planted,
    }
    ranges: ClassVar[Mapping[str, Range]] = {
        **dict.fromkeys(("revision_turns", "revision_cost", "action_cost", "failed_turns"), AMOUNT),
        **dict.fromkeys(("redundan*", "revisits", "unseen_objects", "perception_error"), AMOUNT),
        **dict.fromkeys(("position_inertia", "inertia"), SIGNED),
        **dict.fromkeys(("loss_*", "from_*map", "*_score", "*_floor", "*_faults", "components"), SHARE),
        **dict.fromkeys(("map_*", "seen_map_*", "local_*", "consistency_*", "self_*", "fog_f1"), SHARE),
        **dict.fromkeys(("stability_*", "information_gain", "*_coverage", "identification*"), SHARE),
        **dict.fromkeys(("revision_*", "*correctness", "orientation_inertia"), SHARE),
    }
    atoms = _ATOMS

    def default_seeds(self, options: RoomsOptions) -> Sequence[int]:
        return sorted(numbered_scenes(options))[:10] or range(GRID_KINDS if options.preset == "grid" else 10)

    def setup(self, options: RoomsOptions, seed: int) -> Json:
        return draw_setup(options, seed)

    def play(self, header: Header, journal: Journal) -> Play:
        return RoomsEpisode(header, journal).play()

    def rows(self, episode: Episode) -> Rows:
        return rows(episode)

    def frames(self, episode: Episode) -> list[Frame]:
        return frames(episode)

    def tools(self, header: Header) -> list[ToolDefinition]:
        return action_tools(unchecked(RoomsOptions, header.options))

    def figures(self) -> Figures:
        from spatialkit.suites.rooms.figures.catalogue import FIGURES

        return FIGURES


SUITE = Rooms()
