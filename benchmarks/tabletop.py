"""The CPU cost of a tabletop scene, and of a step from its text to its picture, render thread included."""

from functools import partial
from statistics import median

from benchmarks.measure import cpu_seconds, report, unit
from spatialkit.suites.tabletop.env import TabletopEnv
from spatialkit.suites.tabletop.options import TabletopOptions
from spatialkit.suites.tabletop.scripted import play_oracle
from spatialkit.suites.tabletop.tasks import task_names

REPEATS = 15


def step_seconds(env: TabletopEnv, call: str) -> float:
    """The median time of a call, each time from the present state."""
    state, times = env.save(), []
    assert env.step(call)[4]["ok"], call
    for _ in range(REPEATS):
        env.restore(state)
        times.append(cpu_seconds(lambda: env.step(call)))
    env.restore(state)
    return median(times)


def rigid_moves() -> None:
    env = TabletopEnv(TabletopOptions(task="four_pin_insertion"))
    env.reset(seed=0)
    report("a look", step_seconds(env, "Look(corner)"))
    report("a free 5 cm move with its picture", step_seconds(env, "Move(plate, 3, 0, 4, 0, 0, 0)"), 1 / 8)
    play_oracle(env)
    env.step("Move(plate, 0, 0, 5, 0, 0, 0)")
    insert = step_seconds(env, "Move(plate, 0, 0, -5, 0, 0, 0)")
    report("a 5 cm move into the socket, with its picture", insert, 1 / 8)
    env.step("Move(plate, 0.4, 0, 1.5, 0, 0, 0)")
    report(
        "a 5 cm move that is blocked, with its picture",
        step_seconds(env, "Move(plate, 0, 0, -5, 0, 0, 0)"),
        1 / 8,
    )


def rope_pull() -> None:
    env = TabletopEnv(TabletopOptions(task="rope_two_rings"))
    env.reset(seed=0)
    for call in env.task.solve(env.world):
        env.step(call)
        if call.startswith("Grasp"):
            break
    report("a 5 cm rope pull with its picture", step_seconds(env, "Pull(3, 0, 4)"), 1 / 3)


def level_five_scenes() -> None:
    """Drawn, compiled and settled; the slowest of ten seeds."""
    for name in task_names():
        env = TabletopEnv(TabletopOptions(task=name, images=False, level=5))
        report(
            f"a level 5 scene of {name}", max(cpu_seconds(partial(env.load, seed)) for seed in range(10)), 1
        )


if __name__ == "__main__":
    print(f"C = {unit():.2f} s")
    rigid_moves()
    rope_pull()
    level_five_scenes()
