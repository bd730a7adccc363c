"""Players with one known fault each. Run this file for the confusion table in docs/diagnosis.md."""

from collections import Counter
from itertools import product

import numpy as np

from spatialkit.core.driver import Driver
from spatialkit.core.episode import Episode, Header, Journal
from spatialkit.core.messages import Reply
from spatialkit.core.seeding import stream
from spatialkit.suites.tabletop.physics.pose import CM, Pose, signed, turn
from spatialkit.suites.tabletop.scripted import SUBMIT, random_call
from spatialkit.suites.tabletop.suite import SUITE
from spatialkit.suites.tabletop.tools import move_to

SEEDS = range(10, 16)
CASES = [
    *product(["four_pin_insertion", "four_shapes_tilted", "rotation_transfer"], [0, 5]),
    ("l_block_two_doors", 0),
]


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


def waypoints(env):
    """The poses at which the oracle stops, found without physics."""
    [part], state, poses = env.task.scene.parts, env.save(), []
    for call in env.task.solve(env.world):
        numbers = np.array(call.rstrip(")").split(", ")[1:], float)
        poses.append(env.world.pose(part).shifted(numbers[:3] * CM).turned(turn(*numbers[3:])))
        env.world.place(part, poses[-1])
    env.restore(state)
    return poses


def through(env, poses):
    return (move_to(env.world, env.task.scene.parts[0], pose) for pose in poses)


def ending_off(env, error):
    poses = waypoints(env)
    return through(env, [*poses[:-2], *(pose @ error for pose in poses[-2:])])


def slightly_off(env, rng):
    size, direction = rng.uniform(1.3, 2.2), turn(rz=rng.uniform(0, 360)).apply((1, 0, 0))
    if env.task.tolerance:
        return ending_off(env, Pose.at(direction * size * env.task.tolerance))
    return ending_off(env, Pose(rotation=turn(rz=size * env.task.tolerance_degrees)))


def turned_wrongly(env, rng):
    return ending_off(env, Pose(rotation=turn(rz=signed(rng, 80, 180))))


def pushing_straight(env, rng):
    return through(env, waypoints(env)[-1:] * int(rng.integers(1, 5)))


def undoing(env, rng):
    poses = waypoints(env)
    return through(
        env,
        [
            *poses,
            (poses[-1] @ Pose.at((0, 0, 4 * CM), turn(rz=0 if env.task.tolerance else 60))),
            *poses[-2:-1],
        ],
    )


def quitting(env, rng):
    poses = waypoints(env)
    yield f"Look({env.world.camera})"
    yield from through(env, poses[: rng.integers(len(poses) // 2 + 1)])


def dawdling(env, rng):
    poses = waypoints(env)[:-1]
    yield from [f"Look({env.world.camera})"] * (env.budget - len(poses))
    yield from through(env, poses)


def garbling(env, rng):
    for _ in range(env.budget):
        yield random_call(env, rng) if rng.random() < 0.2 else "Move(it, 1, 0, 0, 0, 0, 0)"


def flailing(env, rng):
    """It submits on even draws, and otherwise runs out of steps."""
    return (random_call(env, rng) for _ in range(env.budget - rng.integers(2)))


PLANTED = {
    "near miss": slightly_off,
    "wrong goal": turned_wrongly,
    "stuck": pushing_straight,
    "solved then undone": undoing,
    "gave up": quitting,
    "out of steps": dawdling,
    "invalid calls": garbling,
    "unexplained": flailing,
}


def verdicts(cause, seeds, cases=CASES):
    """How often each account is given of the episodes that this player does not solve."""
    episodes = (play(PLANTED[cause], seed, task=task, level=level) for task, level in cases for seed in seeds)
    return Counter(filter(None, (SUITE.rows(episode).episode["failure"] for episode in episodes)))


if __name__ == "__main__":
    print(f"| Planted | Unsolved | {' | '.join(PLANTED)} |\n|---|{'--:|' * (len(PLANTED) + 1)}")
    for planted in PLANTED:
        found = verdicts(planted, SEEDS)
        print(
            f"| {planted} | {found.total()} | {' | '.join(str(found[each] or '') for each in PLANTED)} |",
            flush=True,
        )
