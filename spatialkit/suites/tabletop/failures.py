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


@dataclass(frozen=True)
class Demands:
    """What the task asks."""

    needed: int  # motions, by a faultless player
    direct: int  # the same, with nothing hidden to search for
    budget: int
    has_place: bool  # the first of the misses is of position


def commonest_fault(steps: Sequence[Step]) -> str:
    return Counter(step.fault for step in steps if step.fault).most_common(1)[0][0]


def failure(steps: Sequence[Step], submitted: bool, score: float, task: Demands) -> tuple[str, int]:
    """The first account that fits, and the turn that shows it."""
    start, end = steps[0], steps[-1]
    used = steps[1:-1] if submitted else steps[1:]
    moves, faults = [step for step in used if step.moved], [step for step in used if step.fault]
    if solved := [step for step in steps[:-1] if step.solved]:
        return "solved then undone", solved[-1].turn + 1
    if faults and 2 * len(faults) >= len(used):
        return "invalid calls", faults[0].turn
    if not moves:
        return "gave up" if submitted else "out of steps", end.turn

    last, too_few = moves[-1], len(moves) < task.direct
    # A part is judged by where it was sent, before it stopped or fell: a peg 3 mm off stops far from seated.
    aim = min(end.misses, last.misses, last.aimed or end.misses, key=sum)
    if last.aimed and max(last.aimed) <= 1 < max(end.misses):
        return "stuck", _first_blocked(moves)
    unfinished = too_few and not last.blocked and (not submitted or max(aim, default=0) <= 1)
    if aim and max(aim) <= NEAR and not unfinished:
        return "near miss", last.turn
    half_right = len(aim) == 2 and aim[0] <= 1 < start.misses[0]  # in the right place, turned wrongly
    if submitted and half_right and (last.blocked or not too_few):
        return "wrong goal", last.turn
    closer = bool(aim) and max(aim) < max(start.misses) / 2
    pushed_on = len(moves) >= 3 and all(step.held_back for step in moves[-3:])
    early = submitted and 4 * len(used) <= 3 * task.budget
    went_straight = submitted and len(moves) == task.direct and not any(step.blocked for step in moves[:-2])
    if (
        last.held_back
        and not went_straight
        and (pushed_on or closer or (early and len(moves) <= task.needed))
    ):
        return "stuck", _first_blocked(moves)
    if not submitted:
        # Of several parts, the worst may not have been reached yet, so the score counts too.
        under_way = closer or half_right or score >= 0.25 or not aim or len(used) < task.direct
        looked = 4 * (len(moves) + len(faults)) <= len(used)
        return "out of steps" if under_way or looked else "unexplained", end.turn
    little_done = 2 * len(moves) <= task.needed and (too_few or not closer)
    if early and (little_done or (aim and _change(start, end) < _STILL)):
        return "gave up", end.turn
    # With a single error, a wrong goal need be no nearer than the start was.
    chosen = early and len(aim) == 1 and len(moves) <= task.direct
    if aim and (half_right or score > 0 or chosen or _meant(start, moves, aim, task)):
        return "wrong goal", last.turn
    return "unexplained", last.turn


def _meant(start: Step, moves: Sequence[Step], aim: Sequence[float], task: Demands) -> bool:
    """Whether it came to the place, and any motions beyond those needed ended in fine corrections."""
    came = aim[0] <= start.misses[0] / 2 if task.has_place else len(moves) >= task.direct
    changes = [_change(*pair) for pair in pairwise(moves[task.direct - 1 :][-3:])]
    # A change of nothing may be a large motion of a part that is not the worst.
    return came and all(_STILL < change < _FINE for change in changes)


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
