"""The floor of a problem: what the best player who reads none of the actions expects on problems like it."""

from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from spatialkit.extend import TRIAL_SEED, Json, best_expected, measured_floors, stream, unchecked
from spatialkit.suites.board.actions import ACTION_KINDS, kind_of
from spatialkit.suites.board.draw_actions import mixed_actions
from spatialkit.suites.board.generate import draw_actions, draw_query, draw_start
from spatialkit.suites.board.levels import Dials
from spatialkit.suites.board.options import BoardOptions
from spatialkit.suites.board.queries import CHOICES, Answer, answer_to, case_of, spell
from spatialkit.suites.board.shortcuts import shortcut_answers
from spatialkit.suites.board.sightings import sightings
from spatialkit.suites.board.world import State, simulate, sizes_of, start_of

_FEWEST_TRIALS, _MOST_TRIALS, _ACTIONS_TO_SIMULATE = 100, 1000, 25_000
_OWN_TRIALS = 100  # a sweep can have hundreds of a user's own problems, and each needs trials of its own
_ENOUGH_ACTIONS = 50  # for each mover; after so many the start tells next to nothing, so trials stop there


class Sample(NamedTuple):
    """A trial problem's answer, and what a player could copy in its place."""

    truth: Answer
    at_start: Answer
    as_sighted: Answer  # at the start, but with each particle where it was last sighted


def sample_of(problem: Json, end: State) -> Sample:
    start, sizes = start_of(problem), sizes_of(problem)
    sighted = start | {name: start[name]._replace(x=x, y=y) for _, name, (x, y) in sightings(problem) or ()}
    return Sample(*(answer_to(problem["query"], state, sizes) for state in (end, start, sighted)))


def _offset(answer: Answer, origin: Answer) -> object:
    """How far one answer is from another: in each coordinate, in tile numbers or in quarter turns."""
    if isinstance(answer, tuple) and isinstance(origin, tuple):
        return answer[0] - origin[0], answer[1] - origin[1]
    if isinstance(answer, int) and isinstance(origin, int):
        return answer - origin
    ways: Sequence[object] = next(ways for ways in CHOICES.values() if answer in ways)
    return (ways.index(answer) - ways.index(origin)) % 4


def best_shallow_score(samples: Sequence[Sample]) -> float:
    """The expected score of the best constant, or of the start or the last sighting with the best offset."""
    trials = [
        {
            ("start", _offset(truth, at_start)): 1,
            ("sighting", _offset(truth, as_sighted)): 1,
            ("constant", truth): 1,
        }
        for truth, at_start, as_sighted in samples
    ]
    # Giving another trial's answer is a strategy too, and is estimated well where no answer stands out.
    pairs_alike = sum(count * (count - 1) for count in Counter(each.truth for each in samples).values())
    return max(best_expected(trials), pairs_alike / (len(samples) * (len(samples) - 1)))  # type: ignore[arg-type]


@lru_cache(maxsize=8)
def _trials(dials: Dials, length: int) -> list[tuple[Json, State]]:
    """Problems without a question, and how each ends. They are unscreened, as screening is slow."""
    rng, trials = stream(TRIAL_SEED, "board floor"), []
    for _ in range(min(_MOST_TRIALS, max(_FEWEST_TRIALS, _ACTIONS_TO_SIMULATE // max(1, length)))):
        problem = draw_start(rng, dials)
        trials.append((problem, simulate(problem, draw_actions(rng, length, dials, problem))))
    return trials


@cache
def estimated_floor(dials: Dials, length: int, case: str, is_screened: bool) -> float:
    """The floor of dials that were not measured in advance, from a fraction of a second of trials."""
    rng = stream(TRIAL_SEED, "board floor queries")
    length = min(length, _ENOUGH_ACTIONS * (dials.particles + 1))
    samples = [
        sample_of(problem | {"query": draw_query(rng, problem, case)}, end)
        for problem, end in _trials(dials, length)
    ]
    # What screening does to a shallow player is to throw out the problems whose answer has not changed.
    changed = [sample for sample in samples if sample.truth != sample.at_start]
    return best_shallow_score(changed if is_screened and len(changed) > 1 else samples)


def _own_floor(problem: Json) -> float:
    """Estimate the floor of a user's problem, by trying other actions of the same kinds from its start."""
    actions, rng, sizes = problem["actions"], stream(TRIAL_SEED, "board floor"), sizes_of(problem)
    kinds = tuple(sorted({kind_of(action, sizes) for action in actions}))
    max_step = max((action.get("steps", 1) for action in actions), default=1)
    dials = Dials(particles=len(problem["particles"]), action_kinds=kinds or ACTION_KINDS, max_step=max_step)
    length = min(len(actions), _ENOUGH_ACTIONS * (dials.particles + 1))
    ends = (simulate(problem, mixed_actions(rng, length, dials, problem)) for _ in range(_OWN_TRIALS))
    return best_shallow_score([sample_of(problem | {"unknown": []}, end) for end in ends])


def _drawn_by(options: Json) -> Dials:
    """The dials that trials are drawn by. A trial's length and its question are given apart."""
    return unchecked(Dials, options | {"actions": None, "queries": None})


@cache
def _usual_dials(level: int) -> Dials:
    return _drawn_by(vars(BoardOptions(level=level)))


def condition_name(level: int, length: int) -> str:
    return f"level {level}, {length} actions"


def floor_of(options: Json, problem: Json, truth: str) -> float:
    """The floor of a recorded problem, whose options are as the record holds them."""
    if options["problem"]:
        return _own_floor(problem)
    level, length, case = options["level"], len(problem["actions"]), case_of(problem)
    dials = _drawn_by(options)
    measured = measured_floors(__file__).get(condition_name(level, length), {})
    if dials == _usual_dials(level) and case in measured:
        return measured[case]
    # Some dials allow no problem that foils even the first shortcut, and then screening changes nothing.
    is_screened = dials.screened and spell(next(shortcut_answers(problem, ()))) != truth
    return estimated_floor(dials, length, case, is_screened)
