"""Finding a floor, which is the expected score of the best shallow strategy.

The strategy is chosen on one set of scenes and scored on another, and nobody plays the seeds of either. The
floors of levels and presets are measured in advance, on 100 to 5,000 scenes each. Other conditions are
estimated in under a second, with a standard error of up to 0.05 for one kind of question.
    rooms: The strategies are each task's ways of guessing without looking.
    board: They are a constant answer, and the start or the last sighting with a constant offset.
    atoms: They are a constant set, and guesses that need no skill, such as the left half of the marks.
    tabletop: They are submitting at once, random calls, and the calls that solved another scene. A task's
        floor depends only on its variant, and a plug-in's task has none.
"""

import json
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from functools import cache
from pathlib import Path

TRIAL_SEED = 10**12  # the first of the seeds that estimates use, far from those that people run

Trial = Mapping[Hashable, float]  # what each strategy scored on one problem; one that is left out scored 0


@cache
def measured_floors(beside: str) -> dict[str, dict[str, float]]:
    """The floors by condition and task that the `floors.json` beside a module's `__file__` holds."""
    floors: dict[str, dict[str, float]] = json.loads(Path(beside).with_name("floors.json").read_bytes())
    return floors


def best_strategy(trials: Sequence[Trial]) -> Hashable:
    """The strategy with the highest total score, and of equals the first that was met."""
    totals: dict[Hashable, float] = defaultdict(float)
    for trial in trials:
        for strategy, score in trial.items():
            totals[strategy] += score
    return max(totals, key=totals.__getitem__, default=None)


def best_expected(trials: Sequence[Trial]) -> float:
    """The expected score of the best strategy, by two-fold cross-validation.

    Each half of the trials chooses the strategy that the other half scores, so that luck raises nothing.
    """
    first, second = trials[: len(trials) // 2], trials[len(trials) // 2 :]
    chosen = (best_strategy(first), second), (best_strategy(second), first)
    return sum(trial.get(strategy, 0) for strategy, scored in chosen for trial in scored) / len(trials)
