"""The simplest account of an unsolved episode, from its measurements."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

NEAR = 2.5  # tolerances
_WHOLE = 0.99  # a motion that made less than this share of its way was blocked
_STILL, _FINE = 0.01, 0.5  # changes in the errors, in tolerances: none, and a fine correction


@dataclass(frozen=True)
class Step:
    """One frame of an episode, as measured. The briefing is turn 0."""

    turn: int
    misses: Sequence[float]  # the errors, in tolerances; empty if the task names no goal
    solved: bool = False
    moved: bool = False  # a valid call other than Look and Submit
    progress: float | None = None
    aimed: Sequence[float] | None = None  # the least misses on the part of a blocked path that was not made
    fault: str | None = None  # why its call was not carried out

    @property
    def blocked(self) -> bool | None:
        return None if self.progress is None else self.progress < _WHOLE

    @property
    def held_back(self) -> bool:
        """Blocked on a path that led nearer to the goal, as far as is known."""
        return bool(self.blocked) and (not self.aimed or sum(self.aimed) < sum(self.misses))


def commonest_fault(steps: Sequence[Step]) -> str:
    return Counter(step.fault for step in steps if step.fault).most_common(1)[0][0]


def failure(steps: Sequence[Step], submitted: bool, score: float, needed: int) -> tuple[str, int]:
    """The first account that fits, and the turn that shows it. `needed` is the task's `steps_needed`."""
    start, end = steps[0], steps[-1]
    used = steps[1:-1] if submitted else steps[1:]
    moves, faults = [step for step in used if step.moved], [step for step in used if step.fault]
    if solved := [step for step in steps[:-1] if step.solved]:
        return "solved then undone", solved[-1].turn + 1
    if faults and 2 * len(faults) >= len(used):
        return "invalid calls", faults[0].turn
    if not moves:
        return "gave up" if submitted else "out of steps", end.turn

    last = moves[-1]
    # A part that was stopped is judged by where it was sent: a peg 3 mm off stops a long way from seated.
    aim = min(end.misses, last.aimed or end.misses, key=sum)
    if last.aimed and max(last.aimed) <= 1 < max(end.misses):
        return "stuck", _first_blocked(moves)
    if aim and max(aim) <= NEAR:
        return "near miss", last.turn
    half_right = len(aim) == 2 and aim[0] <= 1 < start.misses[0]  # in the right place, turned wrongly
    if submitted and last.blocked and half_right:
        return "wrong goal", last.turn
    closer = bool(aim) and max(aim) < max(start.misses) / 2
    pushed_on = len(moves) >= 3 and all(step.held_back for step in moves[-3:])
    if last.held_back and (pushed_on or closer or (submitted and len(moves) <= needed)):
        return "stuck", _first_blocked(moves)
    if not submitted:
        # Of several parts, the worst may not have been reached yet, so the score counts too.
        under_way = closer or score >= 0.25 or not aim or len(used) < needed
        return "out of steps" if under_way or 4 * len(moves) <= len(used) else "unexplained", end.turn
    if 2 * len(moves) <= needed or (aim and _change(start, end) < _STILL):
        return "gave up", end.turn
    # Any motions beyond those needed ended in fine corrections, so this is where it meant to be.
    settled = all(_change(*pair) < _FINE for pair in pairwise(moves[needed - 1 :][-3:]))
    adrift = len(aim) == 2 and aim[0] > start.misses[0] / 2  # it did not even come to the place
    return "wrong goal" if aim and (
        (settled and not adrift) or half_right or score > 0
    ) else "unexplained", last.turn


def _change(first: Step, second: Step) -> float:
    return max((abs(a - b) for a, b in zip(first.misses, second.misses, strict=True)), default=0)


def _first_blocked(moves: Sequence[Step]) -> int:
    """The turn at which the closing run of blocked moves began."""
    turn = moves[-1].turn
    for step in reversed(moves):
        if not step.blocked:
            break
        turn = step.turn
    return turn
