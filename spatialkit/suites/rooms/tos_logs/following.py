"""Playing a logged reply again, so that it comes out as it did under the authors' rules."""

import math
from collections.abc import Iterator
from dataclasses import replace

from spatialkit.suites.rooms.tos_logs.files import LoggedTurn
from spatialkit.suites.rooms.world.actions import Action, ParsedTurn, read_turn
from spatialkit.suites.rooms.world.exploration import Exploration
from spatialkit.suites.rooms.world.knowledge import Knowledge
from spatialkit.suites.rooms.world.scene import AGENT, Pose
from spatialkit.suites.rooms.world.sight import observe
from spatialkit.suites.rooms.world.turn import Turn

_REJECTED = ParsedTurn(fault="The authors' parser rejected it.")


def follow(world: Exploration, logged: LoggedTurn) -> tuple[Turn, str]:
    """The turn, and a flag: `same` as under our rules, `followed` from the log, or a `mismatch` with it."""
    ours = world.attempt(read_turn(logged.assistant_raw_message))
    turn = next((turn for turn in _readings(world, logged) if _agrees(world, turn, logged)), None)
    if turn is None:
        return ours, "mismatch"
    reported = logged.false_belief_log.reported_changes
    if turn.final == "Term" and reported is not None:
        kinds = [
            (c.name, kind)
            for c in reported
            for kind, said in (("position", c.pos), ("orientation", c.ori))
            if said
        ]
        turn.reported = turn.reported if set(kinds) == set(turn.reported) else tuple(kinds)
    return turn, "same" if turn == ours else "followed"


def _readings(world: Exploration, logged: LoggedTurn) -> Iterator[Turn]:
    """What the authors' code may have made of a reply, likeliest first."""
    reply = logged.assistant_raw_message
    plan = read_turn(reply)
    if plan.actions and plan.actions[-1].verb == "Query":  # their release refuses every Query
        yield world.attempt(plan, refuse=plan.actions[-1])
    yield world.attempt(plan)
    yield world.attempt(_REJECTED)
    for action in plan.actions[:-1]:  # their names are case-sensitive, so any motion may have failed
        yield world.attempt(plan, refuse=action)
    _, _, after_first_label = reply.upper().partition("FINAL ANSWER:")
    yield world.attempt(read_turn(reply[len(reply) - len(after_first_label) :].strip().partition("\n\n")[0]))
    yield world.attempt(ParsedTurn((Action("Term"),)))  # forced, once the budget is spent
    if pose := _logged_pose(logged):
        anchor = next((e.name for e in world.scene.entities.values() if e.position == pose.position), AGENT)
        if anchor in world.observed or pose.position == world.scene.start.position:
            seen, near = observe(world.scene, pose)
            looked = world.attempt(ParsedTurn((Action("Observe"),)))
            path = () if pose.position == world.pose.position else (pose.position,)
            yield replace(looked, pose=pose, anchor=anchor, path=path, seen=seen, near=near)


def _logged_pose(logged: LoggedTurn) -> Pose | None:
    state = logged.false_belief_log.agent_state or logged.agent_state
    return state.pose if state else None


def _agrees(world: Exploration, turn: Turn, logged: LoggedTurn) -> bool:
    if logged.is_last or turn.final == "Term":
        return logged.is_last and turn.final == "Term"
    if logged.info.is_valid_action not in (None, bool(turn.action)):
        return False
    if not turn.action:  # a rejected turn logs no state
        return logged.info.is_valid_action is False
    log = logged.exploration_log
    if _logged_pose(logged) not in (None, turn.pose) or log.is_action_fail not in (None, not turn.ok):
        return False
    if log.information_gain is None:
        return True
    knowledge = Knowledge(world.scene)
    for played in (*world.turns, turn):
        knowledge.add(played)
    return math.isclose(knowledge.information_gain(), log.information_gain, abs_tol=1e-6)
