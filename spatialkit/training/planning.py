"""Which episodes a harness plays or a trainer gets, with the test scenes kept out of training."""

from contextlib import suppress
from typing import Any, NamedTuple

from spatialkit.core.episode import Json
from spatialkit.core.errors import InputError
from spatialkit.core.notices import warn
from spatialkit.core.options import changed_options
from spatialkit.core.plugins import Plugins, load_plugins
from spatialkit.core.registry import get_suite
from spatialkit.core.seeding import TEST_SEEDS, TRAIN_SEEDS, content_hash
from spatialkit.core.settings import Settings
from spatialkit.core.suite import Suite
from spatialkit.sweep.contract import check_plugins
from spatialkit.sweep.experiment import parse_experiments

EVALUATION_SEEDS = range(1000)
_COMPARED = (*EVALUATION_SEEDS, *TEST_SEEDS[:1000])
_MOST_CHECKED = 20  # training seeds, of which there may be a million


class Planned(NamedTuple):
    """An episode to be played, as the arguments of `sk.rollout`."""

    suite: str
    seed: int
    options: Json


def plan_episodes(
    suite: str, seeds: object, options: Json, *, plugins: Plugins = None, training: bool = False
) -> list[Planned]:
    """The episodes that `sk.run` would play for one agent, checked and in its order of play.

    With `training`, they are in the order of their seeds, which are by default the first of `TRAIN_SEEDS`.
    A seed that is not itself for evaluation or testing is then left out if its scene repeats one that is.
    """
    load_plugins(plugins)
    found = get_suite(suite)
    if unknown := options.keys() - found.options_type.model_fields.keys():
        found.options({name: options[name] for name in unknown})  # refuses an argument of `sk.run` too
    [experiment] = parse_experiments(found.name, options | {"agents": ["oracle"], "seeds": seeds})
    chosen = experiment.shuffled_seeds
    if training:
        chosen = list(TRAIN_SEEDS[: len(chosen)]) if seeds is None else experiment.seeds
    repeats = set()
    for number, parsed in enumerate(experiment.conditions):
        check_plugins(found, parsed)
        found.needs.check(parsed, chosen[:_MOST_CHECKED] if training else chosen)
        others = [seed for seed in chosen if training and not is_held_out(seed)]
        if others and (tests := held_out_scenes(found, changed_options(parsed))):
            repeats |= {(number, seed) for seed in others if _scene_id(found, parsed, seed) in tests}
    planned = [
        Planned(found.name, seed, changed_options(parsed))
        for seed in chosen
        for number, parsed in enumerate(experiment.conditions)
        if (number, seed) not in repeats
    ]
    if not planned:
        raise InputError("Each of these seeds repeats a test scene. Choose options that allow more scenes.")
    if repeats:
        warn(f"Scenes left out, since they repeat a test scene: {len(repeats):,}.")
    return planned


def is_held_out(seed: int) -> bool:
    """Whether a seed is for evaluation or testing."""
    return int(seed) in EVALUATION_SEEDS or int(seed) in TEST_SEEDS


def held_out_scenes(suite: Suite[Any], options: Json) -> set[str]:
    """The scenes of the evaluation seeds and the first test seeds, unless no other seed can draw them."""
    parsed, found = suite.options(options), set()
    if not suite.training.can_repeat(parsed):
        return set()
    for seed in _COMPARED:
        with suppress(InputError):  # this seed has no scene
            found.add(_scene_id(suite, parsed, seed))
    return found


def _scene_id(suite: Suite[Any], options: Settings, seed: int) -> str:
    return content_hash(suite.setup(options, seed)["scene"])
