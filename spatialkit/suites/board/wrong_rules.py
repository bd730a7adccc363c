"""Rules that an agent may follow in place of the stated ones."""

from collections.abc import Iterable
from itertools import islice
from typing import Literal

from spatialkit.extend import HEADINGS, RELATIVE, Json
from spatialkit.suites.board.queries import Answer, answer_to
from spatialkit.suites.board.shortcuts import without_edges
from spatialkit.suites.board.world import Sizes, State, effect, sizes_of, start_of, tile_at

WrongRule = Literal[
    "plain_rows", "clockwise", "no_wrap", "not_carried", "not_turned", "world_directions", "no_flips"
]
# Where two rules give the same answer, the earlier one is named.
WRONG_RULES: dict[WrongRule, str] = {
    "plain_rows": "tiles in plain rows",
    "not_turned": "the board not turning its particles",
    "clockwise": "turning clockwise",
    "no_wrap": "no wrap-around",
    "not_carried": "the board not carrying its particles",
    "world_directions": "moving in world directions",
    "no_flips": "flips ignored",
}
_AS_COMPASS = dict(zip(RELATIVE, HEADINGS, strict=True))


def _effect_under(rule: WrongRule, state: State, action: Json, sizes: Sizes) -> State:
    if rule == "no_flips" and "flip" in action:
        return {}
    if rule == "clockwise" and "rotate" in action:
        action = action | {"rotate": 360 - action["rotate"]}
    if rule == "world_directions" and action.get("move") in _AS_COMPASS:
        action = action | {"move": _AS_COMPASS[action["move"]]}
    changes = effect(state, action, sizes)
    if (rule == "not_carried" and "move" in action) or (rule == "not_turned" and "rotate" in action):
        return dict(islice(changes.items(), 1))  # the mover comes before what it carries
    return changes


def state_under(rule: WrongRule, problem: Json, actions: Iterable[Json]) -> State:
    state, sizes = start_of(problem), sizes_of(problem)
    sizes = without_edges(sizes) if rule == "no_wrap" else sizes
    for action in actions:
        state.update(_effect_under(rule, state, action, sizes))
    return state


def answer_under(rule: WrongRule, problem: Json) -> Answer:
    query, state, sizes = problem["query"], state_under(rule, problem, problem["actions"]), sizes_of(problem)
    if rule == "plain_rows" and query["kind"] == "tile":
        column, row, size = tile_at(state, query["of"], sizes)
        return row * size + column + 1
    return answer_to(query, state, sizes)
