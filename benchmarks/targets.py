"""The waits that have a target. Each measure gives the time of one piece of work."""

import json
import os
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import spatialkit as sk
from benchmarks.growth import ROOT, forecast, rewards, saves, sweep
from benchmarks.inputs import MODEL, command, played, problems, replies, unscored
from benchmarks.measure import Timing, timed
from spatialkit.core.headings import HEADINGS
from spatialkit.core.registry import get_suite
from spatialkit.suites.atoms.problems import problem
from spatialkit.suites.atoms.tasks import TASKS
from spatialkit.suites.rooms.options import RoomsOptions
from spatialkit.suites.rooms.scenes import scene_of
from spatialkit.suites.rooms.vision.mujoco_renderer import MujocoRenderer
from spatialkit.suites.rooms.world import sight
from spatialkit.suites.rooms.world.scene import Pose
from spatialkit.suites.tabletop.env import TabletopEnv
from spatialkit.suites.tabletop.options import TabletopOptions
from spatialkit.suites.tabletop.tasks import task_names
from spatialkit.viz.widgets.report import write_report


class Target(NamedTuple):
    """One row of the table."""

    what: str
    limit: float
    measure: Callable[[], Timing | None]  # None if its input is lacking
    in_seconds: bool = False  # otherwise the limit is a multiple of C
    wall: bool = False  # work on several cores is held to its wall time


def mean(works) -> Timing:
    return Timing(*map(fmean, zip(*map(timed, works), strict=True)))


def slowest(works) -> Timing:
    return max(map(timed, works))


def forecast_of_the_ladder():
    ladder = ROOT / "data" / "experiments" / "ladder.yaml"
    return timed(partial(command, "run", ladder, "--agent", json.dumps(MODEL), "--dry-run", "--out=out"))


def first_load():
    folder = unscored(played("rooms", "strategist", 25))
    return timed(lambda: sk.load(folder).episodes)


def report_of_board():
    run = sk.load(played("board", "forgetful,oracle", 250))
    return timed(partial(write_report, run, Path("report.html")))


def reward_of_new_seeds():
    lines = problems("rooms", 5, "--set=level=5", "--set=mode=passive", "--set=probes=[]")
    return mean(rewards([line]) for line in {line["seed"]: line for line in lines}.values())


def rollouts(suite, seeds, *flags, **options):
    def play(seed, texts):
        episode = sk.rollout(suite, seed, **options)
        for text in texts:
            assert episode.messages
            episode.reply(text)
        assert episode.score == 1

    first, *others = replies(played(suite, "oracle", seeds, *flags)).items()
    play(*first)  # a training run pays only once for what the first rollout prepares
    return mean(partial(play, *each) for each in others)


def on_reference_walks(statistic, works):
    """The turns and maps are those of the authors' data, in the folder that SPATIALKIT_REFERENCE names."""
    if folder := os.environ.get("SPATIALKIT_REFERENCE"):
        paths = sorted(Path(folder).glob("walks/*.json"))
        return statistic(work for path in paths for work in works(json.loads(path.read_text())))
    return None


def turns(data):
    env = sk.make("rooms", scene=data["scene"])
    for walk in data["walks"]:
        env.reset(seed=0)
        yield from (partial(env.step, turn["actions"]) for turn in walk)


def maps(data):
    return (partial(sk.score_map, json.dumps(each["map"]), data["scene"]) for each in data["maps"])


def views():
    """Only views with something in them, since an empty one skips the segmentation."""
    scene = scene_of(RoomsOptions(), 0)
    renderer = MujocoRenderer(scene, 512)
    renderer.briefing()
    poses = [Pose(entity.position, heading) for entity in scene.entities.values() for heading in HEADINGS]
    return mean(partial(renderer.view, pose) for pose in poses if sight.visible(scene, pose))


def tabletop_step(task, call, after=""):
    """A call from one state: the start, or else that after the oracle's first call that begins as `after`."""
    env = TabletopEnv(TabletopOptions(task=task))
    env.reset(seed=0)
    for earlier in env.task.solve(env.world) if after else ():
        env.step(earlier)
        if earlier.startswith(after):
            break
    state = env.save()

    def step():
        env.restore(state)
        assert env.step(call)[4]["ok"]

    return mean([step] * 10)


def rooms_scenes():
    return slowest(partial(scene_of, RoomsOptions(level=5), seed) for seed in range(20))


def board_problems():
    suite = get_suite("board")
    return slowest(partial(suite.setup, suite.options({"level": 5}), seed) for seed in range(20))


def tabletop_scenes():
    envs = [TabletopEnv(TabletopOptions(task=name, images=False, level=5)) for name in task_names()]
    return slowest(partial(env.load, seed) for env in envs for seed in range(3))


def atoms_pictures():
    def draw(name, seed):
        return TASKS[name].picture(problem(name, TASKS[name].sizes[-1], seed))

    return slowest(partial(draw, name, seed) for name in TASKS for seed in range(3))


def importing():
    return timed(partial(subprocess.run, [sys.executable, "-c", "import spatialkit"], check=True))


TARGETS = [
    Target(
        "The forecast of `ladder.yaml`, as a command", 15, forecast_of_the_ladder, in_seconds=True, wall=True
    ),
    Target("The forecast of tabletop at level 0", 8, lambda: timed(forecast("tabletop", 3))),
    Target("The forecast of tabletop at level 5", 8, lambda: timed(forecast("tabletop", 3, level=5))),
    Target("The report of 500 board episodes", 10, report_of_board),
    Target("The first load of 25 rooms episodes", 2, first_load, wall=True),
    Target("500 calls of `rollout.save` for one seed", 2.5, lambda: timed(saves(500))),
    Target(
        "`spatialkit figures` on one rooms episode",
        8,
        lambda: timed(partial(command, "figures", "--run", played("rooms", "forgetful", 1), "--out=out")),
        in_seconds=True,
        wall=True,
    ),
    Target("`sk.reward` for a new level-5 rooms seed", 1 / 2, reward_of_new_seeds),
    Target("`import spatialkit`", 0.5, importing, in_seconds=True),
    Target("`spatialkit --help`", 0.5, lambda: timed(partial(command, "--help")), in_seconds=True),
    Target("A rooms turn with its information gain", 1 / 4000, partial(on_reference_walks, mean, turns)),
    Target("The slowest of those turns", 1 / 80, partial(on_reference_walks, slowest, turns)),
    Target("`sk.score_map`, with its check of the scene", 1 / 2500, partial(on_reference_walks, mean, maps)),
    Target(
        "A `strategist` episode in 16 rooms of 8 objects, scored",
        10,
        lambda: timed(sweep("rooms", "strategist", 1, preset="grid", rooms=(4, 4), objects_per_room=8)),
    ),
    Target("The same at level 5", 10, lambda: timed(sweep("rooms", "strategist", 1, level=5))),
    Target(
        "A rooms rollout without probes",
        1 / 25,
        partial(rollouts, "rooms", 100, "--set=probes=[]", probes=[]),
    ),
    Target("A board rollout", 1 / 500, partial(rollouts, "board", 330)),
    Target("A new 512×512 view of rooms", 1 / 8, views),
    Target(
        "A rigid 5 cm tabletop move, with its picture",
        1 / 8,
        partial(tabletop_step, "four_pin_insertion", "Move(plate, 3, 0, 4, 0, 0, 0)"),
    ),
    Target(
        "A 5 cm rope pull, with its picture",
        1 / 3,
        partial(tabletop_step, "rope_two_rings", "Pull(3, 0, 4)", after="Grasp"),
    ),
    Target("A level-5 rooms scene, the slowest of 20", 1, rooms_scenes),
    Target("A level-5 board problem, the slowest of 20", 1, board_problems),
    Target("A level-5 tabletop scene, the slowest of 3 for each task", 1, tabletop_scenes),
    Target("An atoms picture at its largest size, the slowest of 3 for each task", 2, atoms_pictures),
]
