"""An episode's rows, from the record alone."""

from spatialkit.core.episode import EXPLORE, Episode, Json
from spatialkit.core.suite import Rows
from spatialkit.suites.rooms.scoring.answers import BOUNDS, LOSSES, Grader, answer_rows, interim_results
from spatialkit.suites.rooms.scoring.beliefs import belief_rows
from spatialkit.suites.rooms.scoring.causes import split_losses
from spatialkit.suites.rooms.scoring.maps import mean
from spatialkit.suites.rooms.scoring.revision import revised_beliefs, revision_measures
from spatialkit.suites.rooms.scoring.timeline import Timeline
from spatialkit.suites.rooms.scoring.turns import (
    GAIN_COLUMNS,
    MAP_COLUMNS,
    OUTCOME_COLUMNS,
    PROBE_COLUMNS,
    global_scores,
    turn_rows,
)


def rows(episode: Episode) -> Rows:
    timeline = Timeline(episode)
    revised = revised_beliefs(timeline)
    grader = Grader(timeline)
    turns, beliefs, answers = [*turn_rows(timeline)], [*belief_rows(timeline, revised)], answer_rows(grader)
    by_turn, interim_outcomes = interim_results(grader, answers)
    if by_turn:
        turns = [row | {"question_score": by_turn.get(row["turn"])} for row in turns]
    explored = [row for row in turns if row["phase"] == EXPLORE]
    causes = split_losses(grader, answers, beliefs, explored)
    opening = global_scores(timeline.steps[0], timeline.scene.scale)  # a map made without a turn has no row
    measures = (
        _answer_measures(answers)
        | _exploration_measures(timeline, explored)
        | _map_measures(timeline, [opening, *explored], beliefs)
        | revision_measures(timeline, list(revised.values()))
    )
    outcomes = [row.get(name) for row in (opening, *turns) for name in OUTCOME_COLUMNS]
    outcomes += [*(row["outcome"] for row in answers), *interim_outcomes]
    about = {
        "turns": len(explored),
        "scenario": timeline.setup["scenario"],
        "n_rooms": len(timeline.scene.floor),
        "n_objects": len(timeline.scene.objects),
        "questions_answered": len(answers),
        "unparsable": outcomes.count("unparsable"),
    }
    if flags := [row["log"] for row in turns if "log" in row]:
        about |= {"log_followed": flags.count("followed"), "log_mismatch": flags.count("mismatch")}
    if episode.status != "done":  # half an episode's measures would pass for a whole one's
        return Rows(dict.fromkeys(measures) | about, turns, beliefs, answers)
    return Rows(measures | about, turns, beliefs, answers, causes=causes)


def _means(rows: list[Json], names: tuple[str, ...]) -> Json:
    return {name: mean([row.get(name) for row in rows]) for name in names}


def _answer_measures(answers: list[Json]) -> Json:
    by_knowledge = {
        f"{knowledge}_score": mean([row["score"] for row in answers if row["knowledge"] == knowledge])
        for knowledge in ("route", "survey")
    }
    # A mean over only some of the questions could not be held against the score.
    names = ("score", *BOUNDS, *LOSSES)
    partial = [name for name in names if any(row[name] is None for row in answers)]
    measures: Json = _means(answers, names) | dict.fromkeys(partial) | by_knowledge
    if None not in (bounds := (measures["floor"], measures["ceiling"])):
        measures["ceiling"] = max(bounds)  # the ideal observer's guesses may have been unlucky
    return measures


def _exploration_measures(timeline: Timeline, turns: list[Json]) -> Json:
    unseen = sum(thing.name not in timeline.explored.first_seen for thing in timeline.scene.objects)
    last = timeline.explored.turn
    chose_to_stop = last and last.final == "Term" and turns[-1].get("log") != "followed"  # not forced
    measures = {
        "action_cost": sum(row["cost"] for row in turns),
        **{name: turns[-1][name] if turns else None for name in GAIN_COLUMNS},
        "failed_turns": sum(not row["ok"] for row in turns),
        "redundant_observations": sum(bool(row["redundant"]) for row in turns),
        "revisits": sum(bool(row["revisit"]) for row in turns),
        "unseen_objects": unseen,
        "stopped_early": bool(unseen and chose_to_stop),
    }
    return measures if turns else dict.fromkeys(measures)


def _map_measures(timeline: Timeline, turns: list[Json], beliefs: list[Json]) -> Json:
    """The `map_...` measures and the components are of the final map; the others are means over turns."""
    final = [row for row in beliefs if row["turn"] == timeline.explored.number and not row["door"]]
    measures = {name: turns[-1].get(name) for name in MAP_COLUMNS} | _means(turns, PROBE_COLUMNS)
    # Repeating any map, however wrong, is perfectly stable.
    measures["stability_floor"] = None if measures["stability_position"] is None else 1.0
    measures |= _means(final, ("components", "perception_error", "memory_error"))
    # A fault has a cause only if the map was probed at first sight.
    watched = {row["entity"] for row in beliefs if row["turn"] == row["first_seen"]}
    traced = all(row["entity"] in watched for row in final)
    for cause in ("perception", "memory"):
        measures[f"{cause}_faults"] = mean([row["fault"] == cause for row in final]) if traced else None
    return measures
