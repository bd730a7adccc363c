"""The answer that a problem would have without each one of its actions."""

from functools import cache

from spatialkit.extend import VECTOR, Json
from spatialkit.suites.board.level0 import is_basic, movers_that_count
from spatialkit.suites.board.queries import answer_to, spell
from spatialkit.suites.board.world import BOARD, Pose, advance, effect, sizes_of, start_of, wrapped

MAX_REPLAYED = 500  # actions of a problem that is not basic, where the work is quadratic

# A placing is a position and a rotation away from north, as complex numbers.
Placing = tuple[complex, complex]
_ROTATIONS = {heading: complex(x, y) / 1j for heading, (x, y) in VECTOR.items()}
_HEADINGS = {rotation: heading for heading, rotation in _ROTATIONS.items()}
_STEPS = {"forward": 1j, "right": 1, "backward": -1j, "left": -1}
_TURNS = {0: 1, 90: 1j, 180: -1, 270: -1j, 360: 1}


def answers_without_each(problem: Json) -> list[str]:
    """One answer for each action; none at all if that would take too long."""
    if is_basic(problem):
        return _by_undoing(problem)
    return _by_replaying(problem) if len(problem["actions"]) <= MAX_REPLAYED else []


def _by_replaying(problem: Json) -> list[str]:
    actions, state, sizes, answers = problem["actions"], start_of(problem), sizes_of(problem), []
    for done, action in enumerate(actions, 1):
        answers.append(spell(answer_to(problem["query"], advance(state, actions[done:], sizes), sizes)))
        state.update(effect(state, action, sizes))
    return answers


def _by_undoing(problem: Json) -> list[str]:
    """Find the answers of a basic problem in linear time.

    Under the basic rules, each mover's later path on its carrier is the same shape wherever it begins. So
    leaving an action out takes its last placing through that action's inverse, and changes no other.
    """
    query, start, size = problem["query"], start_of(problem), problem["size"]
    centre, rotation = complex(*start[BOARD][:2]), _ROTATIONS[start[BOARD].facing]
    last: dict[str, Placing] = {BOARD: (centre, rotation)}
    for name in {query["of"], query.get("relative_to", BOARD)} - {BOARD}:
        last[name] = (
            (complex(*start[name][:2]) - centre) / rotation,
            _ROTATIONS[start[name].facing] / rotation,
        )
    counted = movers_that_count(query)
    inverses: list[tuple[str, complex, complex] | None] = []  # each maps a position p to shift + turn * p
    for action in problem["actions"]:
        if (who := action["who"]) not in counted:
            inverses.append(None)
            continue
        at, facing = last[who]
        if "move" in action:
            step = facing * _STEPS[action["move"]]
            last[who] = at + step, facing
            inverses.append((who, -step, 1))
        else:
            turn = _TURNS[action["rotate"]]
            last[who] = at, facing * turn
            inverses.append(None if turn == 1 else (who, at - at / turn, 1 / turn))

    @cache
    def answer(inverse: tuple[str, complex, complex] | None) -> str:
        placings = dict(last)
        if inverse:
            who, shift, turn = inverse
            placings[who] = shift + turn * last[who][0], turn * last[who][1]
        centre, rotation = placings.pop(BOARD)
        state = {BOARD: Pose(centre.real, centre.imag, _HEADINGS[rotation])}
        for name, (at, facing) in placings.items():
            at = centre + rotation * complex(wrapped(at.real, size), wrapped(at.imag, size))
            state[name] = Pose(at.real, at.imag, _HEADINGS[rotation * facing])
        return spell(answer_to(query, state, {BOARD: size}))

    return list(map(answer, inverses))
