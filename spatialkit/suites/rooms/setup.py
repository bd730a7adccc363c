"""What is drawn before an episode, and the game that it sets."""

from collections.abc import Mapping

from spatialkit.core.episode import Journal, Json
from spatialkit.core.errors import InputError
from spatialkit.core.notices import warn
from spatialkit.core.seeding import stream
from spatialkit.suites.rooms.baselines.explorers import Walker, route
from spatialkit.suites.rooms.game import Game, Stage
from spatialkit.suites.rooms.options import RoomsOptions
from spatialkit.suites.rooms.questions.catalogue import BUILT_IN
from spatialkit.suites.rooms.questions.drawing import can_ask, draw_questions
from spatialkit.suites.rooms.scenes import changed_scene, scene_folder, scene_of
from spatialkit.suites.rooms.world.scene import Scene


def _draw_world(options: RoomsOptions, seed: int) -> Json:
    scene = scene_of(options, seed)
    budget, transcript = options.budget(scene), []
    if options.mode == "passive":
        limit = budget if options.proxy == "random" else None  # the paper's proxies have no budget
        transcript = [
            *route(options.proxy, Walker(scene, options), stream(seed, "proxy"), limit),
            "Term()",
        ]
    return {
        "scene": scene.to_dict(),
        "scenario": options.scenario(seed),
        "max_turns": budget,
        "transcript": transcript,
        "changed": changed_scene(options, seed, scene).to_dict() if options.revision else None,
    }


def check_tasks(options: RoomsOptions, scenes: Mapping[int, Scene]) -> None:
    """Refuse chosen tasks that no scene has a question for, and warn of the seeds that have none."""
    if "tasks" not in options.model_fields_set or not options.questions:
        return
    tasks, settings = options.tasks, options.question_settings
    # Each plug-in's type is tried, so that a fault in its questions is found before any call.
    own = [name for name in tasks if name not in BUILT_IN]
    without = [
        seed
        for seed, scene in scenes.items()
        if not sum(can_ask(name, scene, seed, settings) for name in own)
        and not any(can_ask(name, scene, seed, settings) for name in tasks if name not in own)
    ]
    if not without:
        return
    fault = f"tasks: no question of {' or '.join(tasks)} can be asked"
    seeds = ", ".join(map(str, without[:10])) + (", ..." if without[10:] else "")
    if len(without) == len(scenes):
        raise InputError(
            f"{fault} of these scenes (seeds {seeds}). Choose other tasks or scenes, or set questions=0"
        )
    warn(f"{fault} on {len(without)} of {len(scenes)} seeds ({seeds}), so their episodes will have no score.")


def draw_setup(options: RoomsOptions, seed: int) -> Json:
    world = _draw_world(options, seed)
    if not options.questions:
        return {**world, "questions": []}
    scene = Scene.from_dict(world["scene"])
    layout = options.trial_layout(seed, scene)
    questions = draw_questions(
        scene, seed, options.questions, layout, options.tasks, options.question_settings
    )
    return {**world, "questions": questions}


def new_game(options: RoomsOptions, journal: Journal) -> Game:
    seed, world = journal.episode.header.seed, journal.episode.header.setup
    stage = Stage(
        Scene.from_dict(world["scene"]),
        world["max_turns"],
        options.mode,
        options.world != "vision",
        tuple(world["transcript"]),
        world["changed"] and Scene.from_dict(world["changed"]),
        options.revision_prompt,
        options,
    )
    if options.world == "text":
        return Game(stage, None, journal)
    from spatialkit.suites.rooms.vision.choice import open_renderer

    folder = scene_folder(options, seed) if options.renderer == "dataset" else None
    renderer = open_renderer(
        options.renderer, stage.scene, options.picture_size, folder, stage.rules.floor_lines
    )
    return Game(stage, renderer, journal)
