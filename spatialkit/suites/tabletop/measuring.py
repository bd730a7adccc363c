"""What is measured after each step, for the record alone: errors, how far a motion got, and its aim."""

import numpy as np

from spatialkit.core.episode import Json
from spatialkit.suites.tabletop.env import TabletopEnv
from spatialkit.suites.tabletop.physics.pose import CM, turn
from spatialkit.suites.tabletop.physics.world import UnstableError, World
from spatialkit.suites.tabletop.task import TabletopTask


def misses(task: TabletopTask, errors: dict[str, float]) -> list[float]:
    """The errors of position and of angle, in tolerances, where the task has them."""
    limits = {"position_error_cm": (task.tolerance or 0) / CM, "angle_error_deg": task.tolerance_degrees}
    return [errors[name] / limit for name, limit in limits.items() if limit and name in errors]


def measured(env: TabletopEnv) -> Json:
    """Measure the state that a step has just left. The world is unchanged afterwards."""
    task, world = env.task, env.world
    errors = {name: float(value) for name, value in task.measure(world).items()}
    found: Json = {"errors": errors, "misses": misses(task, errors), "progress": world.share_made}
    state, not_reached = world.save(), world.not_reached  # a trial of `finish` may make motions of its own
    found["solved"] = bool(task.score(world) == 1)
    if found["solved"] and not env.over:  # it must also survive being let go
        found["solved"] = _solved_once_finished(task, world)
        world.restore(state)
    if not_reached and found["misses"]:
        found["aimed"] = min((_misses_at(task, world, qpos) for qpos in not_reached), key=sum)
    world.restore(state)
    world.share_made, world.not_reached = found["progress"], not_reached
    return found


def _solved_once_finished(task: TabletopTask, world: World) -> bool:
    try:
        task.finish(world)
    except UnstableError:  # a trial must not end the episode
        return False
    return bool(task.score(world) == 1)


def _misses_at(task: TabletopTask, world: World, qpos: np.ndarray) -> list[float]:
    world.data.qpos[:] = qpos
    world.refresh()
    return misses(task, task.measure(world))


def from_states(env: TabletopEnv, before: Json | None, step: Json) -> Json:
    """Measure a step that was recorded without measurements, as far as its stored states allow."""
    env.restore(step["state"])
    found = measured(env)
    return found | {"progress": _share_made(env.world, before, step) if before and step["ok"] else None}


def _share_made(world: World, before: Json, step: Json) -> float | None:
    tool, _, arguments = step["action"].rstrip(")").partition("(")
    if tool not in ("Move", "Turn"):
        return None
    name, *texts = arguments.split(", ")
    numbers = np.array(texts, float)
    end, angle = world.pose(name), world.data.joint(name).qpos[0]
    world.restore(before["state"])
    if tool == "Turn":
        made, asked = np.degrees(angle - world.data.joint(name).qpos[0]), numbers[0]
    elif numbers[:3].any():
        made, asked = end.distance(world.pose(name)) / CM, np.linalg.norm(numbers[:3])
    elif np.count_nonzero(numbers) == 1 and np.abs(numbers).max() > 180:
        return None  # the two poses do not say which way round it went
    else:
        made, asked = end.degrees(world.pose(name)), np.degrees(turn(*numbers[3:]).magnitude())
    return min(1.0, round(float(made / asked), 6)) if asked else None
