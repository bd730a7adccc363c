"""Players with one known fault each. Run this file to see what their episodes are called."""

import re
from collections import Counter
from contextlib import suppress
from itertools import product

import numpy as np

from spatialkit.core.driver import Driver
from spatialkit.core.episode import Episode, Header, Journal
from spatialkit.core.messages import Reply
from spatialkit.core.seeding import stream
from spatialkit.suites.tabletop.physics.pose import CM, Pose, signed, turn
from spatialkit.suites.tabletop.scripted import SUBMIT, play_oracle, random_call
from spatialkit.suites.tabletop.suite import SUITE
from spatialkit.suites.tabletop.tasks import task_names
from spatialkit.suites.tabletop.tools import move, move_to

SEEDS = range(20, 22)
CASES = list(product(task_names(), [0, 5]))


class NoCase(Exception):
    """The fault cannot be made in this scene."""


def play(player, seed, **given):
    """An episode in which `player(env, rng)` yields each reply, and then submits."""
    options = SUITE.options({"images": False, "max_steps": 20} | given)
    header = Header(
        "e", "tabletop", 1, "a", "scripted", seed, options.model_dump(), SUITE.setup(options, seed)
    )
    episode = Episode(header)
    driver = Driver(Journal(episode))
    replies = iter(player(driver.request.context.env, stream(seed, "planted")))
    while driver.request:
        driver.answer(driver.request.key, Reply(f"FINAL ANSWER: {next(replies, SUBMIT)}"))
    return episode


def solution(env):
    """The oracle's calls."""
    state, calls = env.save(), play_oracle(env)
    env.restore(state)
    return calls


def read(call):
    """A call's tool, its words and its numbers."""
    tool, *texts = re.split(r"\(|, ", call.rstrip(")"))
    words = [text for text in texts if text[:1].isalpha()]
    return tool, words, np.array([text for text in texts[len(words) :] if text], float)


def altered(call, change):
    tool, words, numbers = read(call)
    return f"{tool}({', '.join([*words, *(f'{number:.4f}' for number in change(numbers))])})"


def waypoints(env):
    """Each part that the oracle moves and the pose at which it stops, found without physics."""
    state, stops = env.save(), []
    for _, [part], numbers in map(read, env.task.solve(env.world)):
        stops.append((part, env.world.pose(part).shifted(numbers[:3] * CM).turned(turn(*numbers[3:]))))
        env.world.place(*stops[-1])
    env.restore(state)
    return stops


def through(env, stops):
    return (move_to(env.world, *stop) for stop in stops)


def last_placed(stops):
    """The indices of the stops of the last part that has a place to go to."""
    last = next(part for part, _ in reversed(stops) if part != "support")
    return [index for index, (part, _) in enumerate(stops) if part == last]


def ending_off(env, rng, tolerances, degrees=None):
    """The oracle, with its goal shifted by so many tolerances, or else turned."""
    task = env.task
    shift = turn(rz=rng.uniform(0, 360)).apply((tolerances * (task.tolerance or 0), 0, 0))
    if degrees and task.name == "bent_rod_insertion" and task.tolerance_degrees:  # the hole lets it only roll
        roll = task.hole @ Pose(rotation=turn(rx=degrees)) @ task.hole.inverse()
        (part, first), *rest = waypoints(env)
        first = Pose(first.position, (roll @ first).rotation)
        return through(env, [(part, first), *((part, roll @ pose) for _, pose in rest)])
    if move in env.tools:
        turns = task.tolerance_degrees and (degrees or not task.tolerance)
        error = (
            Pose(rotation=turn(rz=degrees or tolerances * task.tolerance_degrees)) if turns else Pose(shift)
        )
        stops = waypoints(env)
        for index in last_placed(stops)[-2:]:
            part, pose = stops[index]
            stops[index] = part, pose @ error if task.tolerance_degrees else pose.shifted(shift)
        return through(env, stops)
    calls = solution(env)
    if task.name == "articulated_chain":
        index = rng.integers(len(calls))
        error = -np.sign(task.wanted[index]) * tolerances * task.tolerance_degrees  # away from its limit
    elif task.name == "camera_pose":
        index = len(calls) // 2
        error = (0, 0, 0, degrees, 0, 0) if degrees else (*shift / CM, 0, 0, 0)
    elif not degrees:  # the rope's tip stops short of the last ring
        calls, index = calls[:-2], -1
        way = read(calls[index])[2]
        error = -way * (0.5 + tolerances * task.tolerance / CM / np.linalg.norm(way))
    else:  # it is led over the rings
        index, error = 1, (0, 0, tolerances * task.tolerance / CM)
    calls[index] = altered(calls[index], lambda numbers: numbers + error)
    return calls


def slightly_off(env, rng):
    return ending_off(env, rng, rng.uniform(1.3, 2.2))


def far_off(env, rng):
    return ending_off(env, rng, rng.uniform(4, 8), signed(rng, 80, 180))


def pushing_straight(env, rng):
    """It sends the last part straight to its place, up to four times. If nothing stops it, it is no case."""
    if move not in env.tools:
        raise NoCase
    stops = waypoints(env)
    first, *_, last = last_placed(stops) * 2
    yield from through(env, [*stops[:first], *[stops[last]] * int(rng.integers(1, 5))])
    if env.world.share_made is None or env.world.share_made > 0.99:  # None: it was there already
        raise NoCase


def undoing(env, rng):
    calls = [call for call in solution(env) if call != "Release()"]
    return [*calls, *(altered(call, np.negative) for call in calls[:-4:-1] if "Grasp" not in call)]


def quitting(env, rng):
    return [f"Look({env.world.camera})"] * int(rng.integers(3))


def dawdling(env, rng):
    """It looks until too few steps are left for the oracle's calls."""
    calls = solution(env)
    calls = calls[: rng.integers(len(calls) // 2, len(calls))]
    return [f"Look({env.world.camera})"] * (env.budget - len(calls)) + calls


def garbling(env, rng):
    for _ in range(env.budget):
        yield random_call(env, rng) if rng.random() < 0.2 else "Move(it, 1, 0, 0, 0, 0, 0)"


def flailing(env, rng):
    """It submits on even draws, and otherwise runs out of steps."""
    return (random_call(env, rng) for _ in range(env.budget - rng.integers(2)))


PLANTED = {
    "near miss": slightly_off,
    "submitted a wrong result": far_off,
    "stuck": pushing_straight,
    "solved then undone": undoing,
    "gave up": quitting,
    "out of steps": dawdling,
    "invalid calls": garbling,
}


def unsolved(player, seeds, cases=CASES):
    """The rows of the episodes that a player does not solve."""
    for (task, level), seed in product(cases, seeds):
        with suppress(NoCase):
            if (rows := SUITE.rows(play(player, seed, task=task, level=level))).causes:
                yield rows


def verdicts(cause, seeds, cases=CASES):
    return Counter(rows.episode["failure"] for rows in unsolved(PLANTED[cause], seeds, cases))


if __name__ == "__main__":
    for planted in PLANTED:
        print(planted, dict(verdicts(planted, SEEDS).most_common()), flush=True)
