"""What every task must be. Select one with `-k its_name`; `-m slow` takes seeds 0-49 at each level."""

import json
import re
from functools import cache
from itertools import product

import numpy as np
import pytest

import spatialkit as sk
from spatialkit.core.seeding import stream
from spatialkit.suites.tabletop import tools
from spatialkit.suites.tabletop.measuring import misses
from spatialkit.suites.tabletop.physics.pose import MM, Pose, turn
from spatialkit.suites.tabletop.physics.scene import IMAGE_SIZE
from spatialkit.suites.tabletop.pictures import photograph, project
from spatialkit.suites.tabletop.scripted import SUBMIT, play_oracle, random_call
from spatialkit.suites.tabletop.suite import SUITE
from spatialkit.suites.tabletop.task import get_task
from spatialkit.suites.tabletop.tasks import task_names
from tests.support.tabletop import LEVELS, card, tabletop_env

FEW, ALL = range(2), range(50)
BUDGET = LEVELS[0].max_steps
MAX_PENETRATION = 0.5 * MM
MIN_CHANGED_PIXELS = 30  # by more than a tenth of the range, in some channel
# The other levels have the solids, or the solids and cameras, of one of these, as a test below shows.
SOLIDS, VIEWS = (0, 3, 5), (0, 2, 3, 4, 5)


def together(name):
    """One worker takes all of a task's tests, so that it works out each solution once."""
    return pytest.mark.xdist_group(name)


@pytest.fixture(params=[pytest.param(name, marks=together(name)) for name in task_names()])
def name(request):
    return request.param


def task_at(name, level):
    return get_task(name, LEVELS[level].variant)


def cases(few, many, levels=SOLIDS, quick=(), only=lambda task: True):
    """By default, `few` seeds at level 0 and one at each level in `quick`. When slow, `many` at `levels`."""
    plans = [(0, few, "few"), *((level, range(1), "few") for level in quick)]
    plans += [(level, many, "many") for level in levels]
    return pytest.mark.parametrize(
        "name, level, seeds",
        [
            pytest.param(
                name,
                level,
                seeds,
                id=f"{name}-level{level}-{size}",
                marks=[together(name), *[pytest.mark.slow] * (size == "many")],
            )
            for name in task_names()
            for level, seeds, size in plans
            if only(task_at(name, level))
        ],
    )


def started(name, seed, level=0, state=None, **options):
    env = tabletop_env(name, **{"images": False, "level": level} | options)
    env.load(seed, state)
    return env


@cache
def solution(name, seed, level=0):
    """The oracle's calls, and the state before each of them and after the last."""
    env = started(name, seed, level)
    states, step = [env.save()], env.step

    def recording(call):
        result = step(call)
        assert result[4]["ok"], (seed, call, result[0]["text"])
        assert env.world.penetration() < MAX_PENETRATION, (seed, call)
        states.append(json.loads(json.dumps(env.save())))
        return result

    env.step = recording
    return play_oracle(env), states


def at_step(name, seed, step, level=0):
    return started(name, seed, level, solution(name, seed, level)[1][step])


def test_the_card_is_complete(name):
    task = get_task(name)
    assert {*card(task)} == {"Title", "Goal", "Tools", "Varies", "Score", "Hard", "Atoms"} and all(
        card(task).values()
    )
    assert task.goal in ("marked", "inferred")
    assert re.findall(r"\w+", card(task)["Tools"]) == [tools.tool_name(tool) for tool in task(0).tools()]


@cases(FEW, ALL, levels=range(len(LEVELS)), quick=[2, 3, 5])
def test_the_oracle_scores_one_and_blind_scores_nothing(name, level, seeds):
    for seed in seeds:
        calls, states = solution(name, seed, level)
        env = at_step(name, seed, -1, level)
        assert len(calls) <= env.task.steps_needed < env.budget <= BUDGET, seed
        assert env.step(SUBMIT)[1:4] == (1, True, False), seed
        env.restore(states[0])
        assert env.world.penetration() < MAX_PENETRATION, seed
        assert env.step(SUBMIT)[1] == 0, seed


@cases(range(1), ALL)
def test_random_play_scores_little_and_never_sinks_into_things(name, level, seeds):
    scores, budget = [], 20 if len(seeds) == 1 else BUDGET
    for seed in seeds:
        env, rng = started(name, seed, level, max_steps=budget), stream(seed, "test")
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


@cases(range(1), range(49))
def test_one_seeds_solution_does_not_solve_the_next(name, level, seeds):
    for seed in seeds:
        env = at_step(name, seed + 1, 0, level)
        for call in solution(name, seed, level)[0]:
            env.step(call)
        assert env.step(SUBMIT)[1] < 1, seed


def test_the_levels_that_are_not_played_here_repeat_those_that_are(name):
    def scene(level):
        return task_at(name, level)(0, LEVELS[level]).scene.xml()

    def solids(level):
        bodies = task_at(name, level)(0, LEVELS[level]).scene.bodies[1:]  # after the table's paint
        return [body for body in bodies if not body.startswith("<camera")]

    assert scene(1) == scene(0) and solids(4) == solids(3) and solids(2) == solids(0)


@pytest.mark.parametrize("level", [1, 2, 5])
def test_a_briefing_states_its_level_and_nothing_of_its_seed(name, level):
    env = at_step(name, 0, 0, level) if level > 1 else started(name, 0, level, solution(name, 0)[1][0])
    text = env.briefing()["text"]
    assert text == started(name, 1, level).briefing()["text"]
    assert (
        f"You have {env.budget} steps." in text
        and env.budget <= env.task.steps_needed + LEVELS[level].spare_steps
    )
    assert not re.search(r"\$|small ring|A scale bar", text)
    assert not env.task.scene.parts or (not env.task.scene.rings and env.task.centres in text)
    assert env.task.variant == LEVELS[level].variant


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


# The tasks without `Move` test their own tools.
@cases(range(1), range(10), only=lambda task: "Move" in re.findall(r"\w+", card(task)["Tools"]))
def test_repeated_pushes_neither_sink_in_nor_align(name, level, seeds):
    """The oracle's last move is made askew, again and again. The part must stay on the commanded line."""
    for seed in seeds:
        calls, _ = solution(name, seed, level)
        moves = [index for index, call in enumerate(calls) if call.startswith("Move(")]
        part = calls[moves[-1]].removeprefix("Move(").partition(",")[0]
        goal = at_step(name, seed, moves[-1] + 1, level).world.pose(part)
        env = at_step(name, seed, moves[-1], level)
        env.budget = BUDGET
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


NO_DETOUR = ("articulated_chain", "camera_pose", "multiview_assembly", "rope_two_rings", "rotation_transfer")


@cases(FEW, ALL, quick=[5], only=lambda task: task.name not in NO_DETOUR)
def test_going_straight_fails_where_the_point_is_a_detour(name, level, seeds):
    straight = []
    for seed in seeds:
        env = at_step(name, seed, -1, level)
        goals: dict[str, Pose] = {part: env.world.pose(part) for part in env.task.scene.parts}
        env.restore(solution(name, seed, level)[1][0])
        for part, goal in goals.items():
            env.step(tools.move_to(env.world, part, goal))
        straight.append(env.step(SUBMIT)[1])
    assert 1 not in straight


def near_misses(task, world):
    """Put a solved world wrong by twice the tolerance in each way that must show, and name the way."""
    for joint in task.scene.choices.get("joint", ()):
        world.data.joint(joint).qpos += np.radians(2 * task.tolerance_degrees)
        world.refresh()
        yield joint
    for number, ring in enumerate(getattr(task, "rings", ()), 1):
        world.data.qpos[:3] += ring.rotation.apply((0, 2 * task.tolerance, 0))
        world.refresh()
        yield f"beside ring {number}"
    for part in task.scene.parts:
        solved = world.pose(part)
        for name, axis in zip("xyz", np.eye(3), strict=True):
            if task.tolerance:
                world.place(part, solved.shifted(2 * task.tolerance * axis))
                yield f"{part} along {name}"
            if task.tolerance_degrees:
                world.place(part, solved.turned(turn(*2 * task.tolerance_degrees * axis)))
                yield f"{part} about {name}"


@cases(range(1), range(10), VIEWS)
def test_an_error_of_twice_the_tolerance_shows(name, level, seeds, gl):
    for seed in seeds:
        env = at_step(name, seed, -1, level)
        world, solved, misses = env.world, env.world.save(), 0
        right = {camera: photograph(world, camera).astype(int) for camera in world.scene.cameras}
        for miss in near_misses(env.task, world):
            changed = (
                (np.abs(photograph(world, each) - right[each]).max(axis=2) > 25).sum() for each in right
            )
            assert any(count >= MIN_CHANGED_PIXELS for count in changed), (seed, miss)
            world.restore(solved)
            misses += 1
        assert misses


@cases(range(1), ALL, VIEWS, quick=[2, 5])
def test_each_part_starts_and_ends_in_the_frame_of_two_cameras(name, level, seeds):
    for seed, step in product(seeds, (0, -1)):
        world = at_step(name, seed, step, level).world
        for part in world.scene.parts:
            spots = [project(world, each, world.pose(part).position) for each in world.scene.cameras]
            assert sum(min(spot) > 0 and max(spot[:2]) < IMAGE_SIZE for spot in spots) >= 2, (seed, part)


@cases(FEW, ALL, quick=[5])
def test_the_measured_errors_are_within_tolerance_when_solved(name, level, seeds):
    for seed in seeds:
        start, end = (at_step(name, seed, step, level) for step in (0, -1))
        first, last = (max(misses(env.task, env.task.measure(env.world))) for env in (start, end))
        assert last <= 1 < first, seed


def test_the_briefing_names_each_of_its_pictures(name, gl):
    env = tabletop_env(name)
    observation, _ = env.reset(seed=0)
    assert observation in sk.make("tabletop", task=name).observation_space
    assert 3 <= len(env.task.scene.cameras) <= 4
    names = observation["text"].rpartition("The pictures, in order: ")[2].split("; ")
    assert len(names) == len({image.tobytes() for image in observation["images"]})
    assert env.save() == solution(name, 0)[1][0]
    assert len(names) <= SUITE.needs.most_images(SUITE.options({"task": name, "max_steps": 1}))
