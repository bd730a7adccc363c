"""How an unsolved episode ended, in words that its measurements bear out.

`episodes.failure` is the first of these that fits. It says what happened, and not why.
    solved then undone: Submitting at an earlier step would have scored 1.
    invalid calls: Half of the steps or more were refused.
    gave up: The agent submitted without moving anything.
    near miss: It ended outside the tolerance, but within 2.5 times it.
    blocked, aiming just off: Its last motion was stopped, on a path that would have been a near miss.
    stuck: Its last motion was stopped, and either that path led to the goal or the steps ran out. A record
        without measurements calls every blocked ending this.
    out of steps: The budget ended.
    submitted a wrong result: Anything else.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

ERRORS = ("position_error_cm", "angle_error_deg")  # the measurements that have a tolerance
NEAR = 2.5  # tolerances
_WHOLE = 0.99  # a motion that made less than this share of its way was blocked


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
    def is_near(self) -> bool:
        return 1 < max(self.misses, default=0) <= NEAR


def commonest_fault(steps: Sequence[Step]) -> str:
    return Counter(step.fault for step in steps if step.fault).most_common(1)[0][0]


def failure(steps: Sequence[Step], submitted: bool) -> tuple[str, int]:
    """The first account that fits, and the turn that shows it."""
    used, end = steps[1:-1] if submitted else steps[1:], steps[-1]
    moves, faults = [step for step in used if step.moved], [step for step in used if step.fault]
    if solved := [step for step in steps[:-1] if step.solved]:
        return "solved then undone", solved[-1].turn + 1
    if faults and 2 * len(faults) >= len(used):
        return "invalid calls", faults[0].turn
    if not moves:
        return "gave up" if submitted else "out of steps", end.turn
    if end.is_near:  # a part may have fallen there only once it was let go
        return "near miss", moves[-1].turn if moves[-1].is_near else end.turn
    if blocked := list(takewhile(lambda step: step.blocked, reversed(moves))):
        aim = max(moves[-1].aimed or [0])
        if 1 < aim <= NEAR:  # a peg that is 3 mm off stops far from seated
            return "blocked, aiming just off", moves[-1].turn
        if aim <= 1 or not submitted:
            return "stuck", blocked[-1].turn
    return ("submitted a wrong result", moves[-1].turn) if submitted else ("out of steps", end.turn)
