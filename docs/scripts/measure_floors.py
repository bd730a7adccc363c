"""Measure the floors of each suite's usual conditions, and write them to its floors.json.

Run it after a change to a generator or a score. It takes about 30 CPU minutes, on seeds that nobody plays.
"""

import argparse
import json
import math
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

import spatialkit
from spatialkit.core.floors import TRIAL_SEED, Trial, best_expected, best_strategy
from spatialkit.core.seeding import stream
from spatialkit.suites.atoms.problems import problem as atoms_problem
from spatialkit.suites.atoms.tasks import TASKS
from spatialkit.suites.board import floors as board_floors
from spatialkit.suites.board.generate import problem_for
from spatialkit.suites.board.options import STANDARD_LENGTHS, BoardOptions
from spatialkit.suites.board.queries import case_of
from spatialkit.suites.board.world import simulate
from spatialkit.suites.rooms.options import GRID_KINDS, RoomsOptions
from spatialkit.suites.rooms.questions import guessing as rooms_floors
from spatialkit.suites.rooms.questions.belief_map import BeliefMap
from spatialkit.suites.rooms.questions.catalogue import question_type
from spatialkit.suites.rooms.setup import draw_setup
from spatialkit.suites.rooms.world.scene import Scene
from spatialkit.suites.tabletop.env import TabletopEnv
from spatialkit.suites.tabletop.options import TabletopOptions
from spatialkit.suites.tabletop.scripted import SUBMIT, play_oracle, random_call
from spatialkit.suites.tabletop.tasks import task_names

Floors = Iterator[tuple[str, str, float]]  # a condition, a task and its floor
RANDOM = "random"


def seeds(count: int, skipped: int = 0) -> range:
    return range(TRIAL_SEED + skipped, TRIAL_SEED + skipped + count)


def atoms_trial(name: str, size: int, seed: int) -> Trial:
    """What each guess scores. Labels are dealt at random, so a constant answer's chance is known exactly."""
    scene = atoms_problem(name, size, seed)
    answer, labels = scene["answer"], {mark["label"] for mark in scene["marks"]}
    trial = {guess: float(given == answer) for guess, given in TASKS[name].guesses(scene).items()}
    return trial | {f"a constant set of {len(answer)}": 1 / math.comb(len(labels), len(answer))}


def atoms() -> Floors:
    """Larger sizes are left out once three in a row have floors of 0.005 or less."""
    for name, task in TASKS.items():
        floors: list[float] = []
        for size in task.sizes:
            count = 4000
            if name in ("linked_loops", "top_sticks", "mirror_chains"):  # these are slow to lay out
                count = 400 if floors and floors[-1] < 0.1 else 1200  # a standard error of 0.015 at most
            floors.append(best_expected([atoms_trial(name, size, seed) for seed in seeds(count)]))
            yield name, str(size), floors[-1]
            if len(floors) >= 3 and max(floors[-3:]) <= 0.005:
                break


def board() -> Floors:
    conditions = [(BoardOptions(actions=length), 5000) for length in (1, 2, 3, 4, 5, *STANDARD_LENGTHS)]
    conditions += [(BoardOptions(level=level), 1000 if level < 5 else 400) for level in range(1, 6)]
    for options, count in conditions:
        samples = defaultdict(list)
        for seed in seeds(count * len(options.cases)):
            problem = problem_for(options, seed)
            samples[case_of(problem)].append(board_floors.sample_of(problem, simulate(problem)))
        name = board_floors.condition_name(options.level, len(problem["actions"]))
        for case in options.cases:
            yield name, case, board_floors.best_shallow_score(samples[case])


def rooms() -> Floors:
    conditions = [(RoomsOptions(rooms=count), 1000) for count in (1, 2, 3, 4)]
    conditions += [(RoomsOptions(level=level), 400 if level < 4 else 200) for level in range(1, 6)]
    conditions += [(RoomsOptions(level=level, world="vision"), 200) for level in (3, 4, 5)]
    conditions += [(RoomsOptions(preset="grid"), 100 * GRID_KINDS)]
    for options, count in conditions:
        trials = defaultdict(list)
        for seed in seeds(count):
            setup = draw_setup(options, seed)
            condition = rooms_floors.condition_name(options.layout(seed), options.question_settings)
            truth = BeliefMap.of(Scene.from_dict(setup["scene"]))
            for question in setup["questions"]:
                task = question_type(question["task"])
                right = task.read(question, question["truth"], truth)
                trials[condition, task.name].append(rooms_floors.guess_scores(task, question, right, truth))
        for (condition, name), own in trials.items():
            yield condition, name, best_expected(own)


def score_without_looking(env: TabletopEnv, seed: int, plan: tuple[str, ...] | str) -> float:
    """The score of a fixed list of calls, or of calls at random."""
    env.load(seed)
    rng, calls = stream(seed, "tabletop floor"), iter(plan)
    while not env.over:
        score = env.step(random_call(env, rng) if plan == RANDOM else next(calls, SUBMIT))[1]
    return score


def tabletop() -> Floors:
    """The plans are to submit at once, to call tools at random, and to repeat what solved another scene."""
    for level in 0, 3:  # of each variant, the level with the most steps
        for task in task_names():
            env = TabletopEnv(TabletopOptions(task=task, images=False, level=level))
            plans: list[tuple[str, ...] | str] = [(), RANDOM]
            for seed in seeds(12):
                env.load(seed)
                plans.append(tuple(play_oracle(env)))
            best = best_strategy(
                [{plan: score_without_looking(env, seed, plan) for plan in plans} for seed in seeds(30, 100)]
            )
            yield (
                env.options.variant,
                task,
                fmean(score_without_looking(env, seed, best) for seed in seeds(300, 200)),
            )


if __name__ == "__main__":
    suites = {measure.__name__: measure for measure in (atoms, board, rooms, tabletop)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", default=suites, help="by default, all")
    for suite in parser.parse_args().suites:
        found: dict[str, dict[str, float]] = defaultdict(dict)
        for condition, task, floor in suites[suite]():
            found[condition][task] = round(floor, 3)
            print(f"{suite}: {condition}: {task}: {floor:.3f}", flush=True)
        [path] = (Path(spatialkit.__file__).parent / "suites" / suite).rglob("floors.json")
        path.write_text(json.dumps(found, indent=1) + "\n", encoding="utf-8")
