"""The tabletop's table rows, from the record, or from its stored states where it has no measurements.

The agent never sees the measurements. The suite's own columns are:
    episodes.goal, solved, submitted: Whether the goal is `marked` or `inferred`, whether the score is 1, and
        whether the agent ended the episode itself.
    episodes.steps, invalid: The steps that were used, and those whose call was refused.
    position_error_cm, angle_error_deg: How far the worst part is from its nearest right pose, at each turn
        and at the end. `best_...` has them at the step that came closest.
    turns.progress, blocked: The share of the motion that was made, and whether that is under 0.99.
"""

from spatialkit.core.episode import Episode, Json
from spatialkit.core.floors import measured_floors
from spatialkit.core.suite import Rows
from spatialkit.suites.tabletop.failures import ERRORS, commonest_fault, failure
from spatialkit.suites.tabletop.recorded import RecordedSteps


def _errors(measured: list[Json]) -> Json:
    """Each measurement at the end, and the two errors where the episode came nearest to its goal."""
    final = measured[-1]["errors"] if measured else {}
    nearest = min(measured, key=lambda each: max(each["misses"], default=0))["errors"] if measured else {}
    return dict.fromkeys(ERRORS) | final | {f"best_{name}": nearest.get(name) for name in ERRORS}


def _extended(row: Json, measurements: Json) -> Json:
    """A row with a task's own measurements, which cannot replace one of its columns."""
    return row | {name: value for name, value in measurements.items() if name not in row}


def rows(episode: Episode) -> Rows:
    record = RecordedSteps(episode)
    steps = [record.step(turn) for turn in range(len(record.facts))]
    turns = []
    for step in steps[1:]:
        data = record.facts[step.turn].data
        row = {
            "turn": step.turn,
            "phase": "act",
            "action": data["action"],
            "ok": data["ok"],
            "outcome": record.outcome(step.turn),
            "camera": data["state"]["camera"],
            "progress": step.progress,
            "blocked": step.blocked,
        }
        turns.append(_extended(row, dict.fromkeys(ERRORS) | record.measured[step.turn]["errors"]))
    last, score = record.facts[-1].data if turns else {}, record.score
    account, causes = None, []
    if score is not None and score < 1:
        account, turn = failure(steps, last["submitted"])
        cause = commonest_fault(steps) if account == "invalid calls" else account
        causes.append({"cause": cause, "lost": 1 - score, "turn": turn})
    summary = {
        "score": score,
        "floor": measured_floors(__file__)[episode.header.options["variant"]].get(record.task),
        "ceiling": 1.0,
        "solved": None if score is None else score == 1,
        "goal": episode.header.setup["goal"],
        "turns": len(turns),
        "steps": last.get("steps", 0),
        "submitted": last.get("submitted", False),
        "invalid": sum(not turn["ok"] for turn in turns),
        "unparsable": sum(turn["outcome"] == "unparsable" for turn in turns),
        "failure": account,
    }
    return Rows(_extended(summary, _errors(record.measured)), turns, causes=causes)
