"""What is drawn before an episode, and the check that its questions can be."""

from collections.abc import Mapping

from spatialkit.core.episode import Json
from spatialkit.core.errors import InputError
from spatialkit.core.notices import warn
from spatialkit.core.seeding import stream
from spatialkit.suites.rooms.baselines.explorers import Walker, route
from spatialkit.suites.rooms.options import RoomsOptions
from spatialkit.suites.rooms.questions.catalogue import BUILT_IN
from spatialkit.suites.rooms.questions.drawing import can_ask, draw_questions
from spatialkit.suites.rooms.scenes import changed_scene, scene_of
from spatialkit.suites.rooms.world.scene import Scene


def draw_setup(options: RoomsOptions, seed: int) -> Json:
    """The scene, the proxy's route, the changes and the questions of a seed."""
    scene = scene_of(options, seed)
    budget, transcript, questions = options.budget(scene), [], []
    if options.mode == "passive":
        limit = budget if options.proxy == "random" else None  # the paper's proxies have no budget
        transcript = [*route(options.proxy, Walker(scene, options), stream(seed, "proxy"), limit), "Term()"]
    if options.questions:
        layout, settings = options.trial_layout(seed, scene), options.question_settings
        questions = draw_questions(scene, seed, options.questions, layout, options.tasks, settings)
    return {
        "scene": scene.to_dict(),
        "scenario": options.scenario(seed),
        "max_turns": budget,
        "transcript": transcript,
        "changed": changed_scene(options, seed, scene).to_dict() if options.revision else None,
        "questions": questions,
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
