"""What every task must be. Select one with `-k its_name`; `-m slow` takes seeds 0-49."""

import json
import re
from functools import cache

import numpy as np
import pytest

from spatialkit.core.seeding import stream
from spatialkit.suites.tabletop import tools
from spatialkit.suites.tabletop.env import BUDGET, TabletopEnv
from spatialkit.suites.tabletop.physics.pose import MM, Pose, turn
from spatialkit.suites.tabletop.pictures import photograph
from spatialkit.suites.tabletop.scripted import SUBMIT, play_oracle, random_call
from spatialkit.suites.tabletop.suite import SUITE
from spatialkit.suites.tabletop.task import CARD_HEADINGS
from spatialkit.suites.tabletop.tasks import get_task, task_names

FEW, ALL = range(3), range(50)
MAX_PENETRATION = 0.5 * MM
MIN_CHANGED_PIXELS = 30  # by more than a tenth of the range, in some channel


@pytest.fixture(params=task_names())
def name(request):
    return request.param


def only(condition):
    return pytest.mark.parametrize("name", [name for name in task_names() if condition(get_task(name))])


def seeds(few, many):
    return pytest.mark.parametrize(
        "seeds", [pytest.param(few, id="few"), pytest.param(many, id="many", marks=pytest.mark.slow)]
    )


def started(name, seed, **options):
    env = TabletopEnv(name, **{"images": False} | options)
    env.load(seed)
    return env


@cache
def solution(name, seed):
    """The oracle's calls, and the state before each of them and after the last."""
    env = started(name, seed)
    states, step = [env.save()], env.step

    def recording(call):
        result = step(call)
        assert result[4]["ok"], (seed, call, result[0]["text"])
        assert env.world.penetration() < MAX_PENETRATION, (seed, call)
        states.append(json.loads(json.dumps(env.save())))
        return result

    env.step = recording
    return play_oracle(env), states


def at_step(name, seed, step):
    env = TabletopEnv(name, images=False)
    env.load(seed, solution(name, seed)[1][step])
    return env


def test_the_card_is_complete(name):
    task = get_task(name)
    assert {*task.card, "Hard"} == {"Title", *CARD_HEADINGS} and all(task.card.values())
    assert task.goal in ("marked", "inferred")
    assert re.findall(r"\w+", task.card["Tools"]) == [tools.tool_name(tool) for tool in task(0).tools()]


@seeds(FEW, ALL)
def test_the_oracle_scores_one_and_blind_scores_nothing(name, seeds):
    for seed in seeds:
        calls, states = solution(name, seed)
        env = at_step(name, seed, -1)
        assert len(calls) < BUDGET
        assert env.step(SUBMIT)[1:4] == (1, True, False), seed
        env.restore(states[0])
        assert env.world.penetration() < MAX_PENETRATION, seed
        assert env.step(SUBMIT)[1] == 0, seed


@pytest.mark.parametrize(
    "seeds, budget",
    [pytest.param(range(1), 20, id="few"), pytest.param(ALL, BUDGET, id="many", marks=pytest.mark.slow)],
)
def test_random_play_scores_little_and_never_sinks_into_things(name, seeds, budget):
    scores = []
    for seed in seeds:
        env, rng = started(name, seed, budget=budget), stream(seed, "test")
        while not env.over:
            _, reward, *_ = env.step(random_call(env, rng))
            assert env.world.penetration() < MAX_PENETRATION, (seed, env.steps)
        scores.append(reward)
    assert np.mean(scores) < 0.05


def test_a_seed_has_one_start_and_a_restored_state_one_future(name):
    calls, states = solution(name, 0)
    assert started(name, 0).save() == states[0]
    assert get_task(name)(0).scene.xml() == get_task(name)(0).scene.xml()
    middle = len(calls) // 2
    env = at_step(name, 0, middle)
    env.step(calls[middle])
    assert env.save() == states[middle + 1]


@seeds(range(1), range(49))
def test_one_seeds_solution_does_not_solve_the_next(name, seeds):
    for seed in seeds:
        env = at_step(name, seed + 1, 0)
        for call in solution(name, seed)[0]:
            env.step(call)
        assert env.step(SUBMIT)[1] < 1, seed


def test_no_text_tells_of_poses_or_contacts(name):
    assert len({at_step(name, seed, 0).briefing()["text"] for seed in FEW}) == 1
    env = at_step(name, 0, 0)
    first = solution(name, 0)[0][0]
    downwards = [tools.written(tools.move, part, 0, 0, -4, 0, 0, 0) for part in env.task.scene.parts[:1]]
    for call in [first, *downwards * 4]:
        observation, reward, _, _, info = env.step(call)
        assert reward == 0 and set(info) == {"ok", "action", "parsed", "steps"}
        plain = f"Steps used: {env.steps} of 100. The picture is from camera {env.world.camera}."
        assert observation["text"] == plain or not info["ok"]


@only(lambda task: "Move" in re.findall(r"\w+", task.card["Tools"]))  # the others test their own tools
@seeds(range(1), range(10))
def test_repeated_pushes_neither_sink_in_nor_align(name, seeds):
    """The oracle's last move is made askew, again and again. The part must stay on the commanded line."""
    for seed in seeds:
        calls, _ = solution(name, seed)
        moves = [index for index, call in enumerate(calls) if call.startswith("Move(")]
        part = calls[moves[-1]].removeprefix("Move(").partition(",")[0]
        goal = at_step(name, seed, moves[-1] + 1).world.pose(part)
        env = at_step(name, seed, moves[-1])
        env.step(tools.move_to(env.world, part, env.world.pose(part).turned(turn(5, -4, 6))))
        askew = env.world.pose(part)
        direction = goal.position - askew.position
        direction = direction / np.linalg.norm(direction) if np.linalg.norm(direction) > MM else [0, 0, -1]
        for _ in range(6):
            env.step(tools.written(tools.move, part, *np.multiply(direction, 2), 0, 0, 0))
            assert env.world.penetration() < MAX_PENETRATION
        if part in env.world.held:
            end = env.world.pose(part)
            assert end.degrees(askew) < 0.001
            assert np.linalg.norm(np.cross(end.position - askew.position, direction)) < 0.02 * MM


@only(lambda task: task.needs_detour)
@seeds(FEW, ALL)
def test_going_straight_fails_where_the_point_is_a_detour(name, seeds):
    straight = []
    for seed in seeds:
        env = at_step(name, seed, -1)
        goals: dict[str, Pose] = {part: env.world.pose(part) for part in env.task.scene.parts}
        env.restore(solution(name, seed)[1][0])
        for part, goal in goals.items():
            env.step(tools.move_to(env.world, part, goal))
        straight.append(env.step(SUBMIT)[1])
    assert 1 not in straight


@seeds(range(1), range(10))
def test_an_error_of_twice_the_tolerance_shows(name, seeds, gl):
    for seed in seeds:
        env = at_step(name, seed, -1)
        world, solved, misses = env.world, env.world.save(), 0
        right = {camera: photograph(world, camera).astype(int) for camera in world.scene.cameras}
        for miss in env.task.near_misses(world):
            changed = (
                (np.abs(photograph(world, each) - right[each]).max(axis=2) > 25).sum() for each in right
            )
            assert any(count >= MIN_CHANGED_PIXELS for count in changed), (seed, miss)
            world.restore(solved)
            misses += 1
        assert misses


def test_the_briefing_names_each_of_its_pictures(name, gl):
    env = TabletopEnv(name)
    observation, _ = env.reset(seed=0)
    assert observation in env.observation_space
    assert 3 <= len(env.task.scene.cameras) <= 4
    names = observation["text"].rpartition("The pictures, in order: ")[2].split("; ")
    assert len(names) == len({image.tobytes() for image in observation["images"]})
    assert env.save() == solution(name, 0)[1][0]
    assert len(names) <= SUITE.most_images(SUITE.options({"task": name, "max_steps": 1}))
