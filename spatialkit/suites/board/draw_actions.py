"""Drawing a problem's actions."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from spatialkit.extend import HEADINGS, RELATIVE, Json
from spatialkit.suites.board.actions import WITH_MOVER, WITH_POINT, WITH_STEPS
from spatialkit.suites.board.levels import Dials
from spatialkit.suites.board.world import ANGLES, ORIGIN, sizes_of

Item = TypeVar("Item")
# Only through the origin does the board's travel bear on a tile or a relative place.
_ORIGIN_SHARE = 0.3


def mixed_actions(rng: np.random.Generator, length: int, dials: Dials, problem: Json) -> list[Json]:
    """Draw actions of every kind equally often, so that a short problem lacks none."""
    boards, particles, kinds = list(sizes_of(problem)), list(problem["particles"]), dials.action_kinds
    order = rng.permutation(np.resize(rng.permutation(len(kinds)), length)).tolist()
    rows = zip(order, rng.random((length, 7)).tolist(), strict=True)
    return [_action(kinds[index], draws, dials, boards, particles) for index, draws in rows]


def _action(kind: str, draws: list[float], dials: Dials, boards: list[str], particles: list[str]) -> Json:
    def pick(items: Sequence[Item]) -> Item:
        return items[int(draws.pop() * len(items))]

    movers = boards + particles
    if kind.startswith("board"):
        who = pick(boards)
    elif kind.startswith("particle") or kind in ("swap", "push"):
        who = pick(particles or boards[1:])  # in a user's problem, trays may push
    else:
        who = pick(movers[1:] if kind == "leap" else movers)  # the board has no edges to keep a leap short
    other = pick([name for name in (particles if kind == "swap" else movers) if name != who] or [who])
    action: Json = {"who": who}
    if who in particles and draws.pop() < dials.indirect:
        # A description never picks the particle that it is seen from, so nothing acts on itself.
        action["who"] = {"farthest": pick(RELATIVE), "of": who}
        other = who if other in particles else other
    if kind in (*WITH_POINT, *WITH_MOVER):
        action[kind] = ORIGIN if kind in WITH_POINT and draws.pop() < _ORIGIN_SHARE else other
    elif kind == "flip":
        action["flip"] = True
    elif kind == "turn":
        action["turn"] = pick(("left", "right"))
    elif kind.endswith("rotate"):
        action["rotate"] = pick(ANGLES if dials.idle_turns else ANGLES[1:-1])
    else:
        action["move"] = pick(HEADINGS if kind == "compass_move" else RELATIVE)
        if kind == "move_as":
            action["frame"] = other
    if not action.keys().isdisjoint(WITH_STEPS) and (steps := pick(range(1, dials.max_step + 1))) > 1:
        action["steps"] = steps
    return action
