"""The `answers` table: each score beside its floor, its ceiling, and what the agent's own map earns.

`episodes` has the mean of a column only if all of its answers have one.
    ceiling: The score of the ideal observer's answer, or the floor if nothing was seen.
    determined: That answer is right in every scene that fits, and all that it rests on was seen.
    from_ideal_map: The score of the answer that follows from the ideal observer's mean map.
    from_map: The score of the answer that follows from the agent's final map, or with `map_first` from the
        map in the same reply. Which room a thing is in comes from the truth, and where the map lacks what is
        needed, the blind answer is used.
    knowledge: Whether the task tests `route` or `survey` knowledge.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import product
from typing import Any

from spatialkit.core.episode import Json
from spatialkit.core.messages import Reply
from spatialkit.suites.rooms.observer.answers import Best, ideal_answer, map_answer
from spatialkit.suites.rooms.observer.evidence import Evidence
from spatialkit.suites.rooms.observer.posterior import Posterior
from spatialkit.suites.rooms.probes.maps import read_inline_map
from spatialkit.suites.rooms.questions.belief_map import BeliefMap
from spatialkit.suites.rooms.questions.catalogue import question_type
from spatialkit.suites.rooms.questions.drawing import grade
from spatialkit.suites.rooms.questions.guessing import floor_of
from spatialkit.suites.rooms.scoring import slips
from spatialkit.suites.rooms.scoring.belief_errors import UNCERTAIN, UNEXPLAINED
from spatialkit.suites.rooms.scoring.timeline import Timeline
from spatialkit.suites.rooms.world.places import Places
from spatialkit.suites.rooms.world.scene import AGENT

BOUNDS = ("floor", "ceiling", "from_ideal_map", "from_map")
LOSSES = ("loss_exploration", "loss_belief", "loss_reasoning", "loss_format")
AMBIGUOUS, WRONG_MAP, INCOMPLETE, LOGGED_LOWER = "ambiguous", "wrong map", "incomplete", "logged lower"
TINY = 1e-9
_ABOUT_ANY_DOOR = ("door.route", "move2view")
_BLANK = dict.fromkeys((*BOUNDS, "determined", "ambiguous", *LOSSES, "error_kind"))


class Grader:
    """What an episode's answers are held against: the truth, the ideal observer and the agent's own map."""

    def __init__(self, timeline: Timeline) -> None:
        self.timeline, self.truth = timeline, BeliefMap.of(timeline.scene)
        self.described = timeline.options.mode == "described"
        given_map, final = timeline.options.scaffold == "true_map", timeline.explored.probed
        self._layout = timeline.options.trial_layout(timeline.episode.header.seed, timeline.scene)
        self._settings = timeline.options.question_settings
        self.told_truth = self.described or given_map
        self.final_map = self.truth.places if given_map else final.map.places if final else None

    def own_map(self, reply: Reply) -> Places | None:
        """The map that an answer was made from. With `map_first` that is the reply's own, if it has one."""
        if self.timeline.options.scaffold != "map_first":
            return self.final_map
        written = read_inline_map(reply.readable, self.timeline.scene)
        return written.places if written.parsed else self.final_map or {}

    @cached_property
    def _posterior(self) -> Posterior | None:
        timeline = self.timeline
        posterior = Posterior(timeline.evidence(timeline.explored)) if timeline.has_route else None
        return None if posterior is None or posterior.positions is None else posterior

    @cached_property
    def ideal_map(self) -> Places | None:
        if self.told_truth:
            return self.truth.places
        return self._posterior.best_map() if self._posterior else None

    def ideal(self, question: Json) -> Best | None:
        if self.told_truth:
            return self.from_map(question, self.truth.places)
        if not self._posterior:
            return None
        best = ideal_answer(question, self._posterior)
        is_open = question["task"] in _ABOUT_ANY_DOOR and not self._knows_doors(self._posterior.evidence)
        return best._replace(determined=False) if is_open else best

    def _knows_doors(self, evidence: Evidence) -> bool:
        """Whether every door was seen and every loop was recognised, without which routes stay open."""
        scene = self.timeline.scene
        are_seen = all(door.name in evidence.facings for door in scene.doors)
        return are_seen and len(evidence.members) <= len(scene.floor)

    def floor(self, question: Json) -> float:
        """A question's floor. If no trial scene has such a question, the blind answer's score stands in."""
        expected = floor_of(question_type(question["task"]), self._layout, self._settings)
        return self.score(question, question["blind"]) if expected is None else expected

    def from_map(self, question: Json, places: Places) -> Best:
        return map_answer(question, self.truth, places, self.described)

    def score(self, question: Json, text: str) -> float:
        return grade(question, text, self.truth)[1]

    def read(self, question: Json, text: str) -> Any:
        return question_type(question["task"]).read(question, text, self.truth)

    def as_map(self, places: Places) -> BeliefMap:
        return self.truth.redrawn(places, with_floor=self.described)

    def allowed(self, question: Json, places: Places | None) -> list[Any]:
        """The answers that a map leaves to choose from, where only one of them gets full marks."""
        task = question_type(question["task"])
        if places is None or task.open_ended:
            return []
        solution = task.solution(question, self.as_map(places))
        return list(solution.answers) if solution else []


def _grade(grader: Grader, question: Json, row: Json, reply: Reply) -> dict[str, slips.Match] | None:
    """Fill in a row's bounds and kind of error. If that may be a slip, give the slips it matches."""
    texts, own_map = dict[str, str](), grader.own_map(reply)
    if best := grader.ideal(question):
        texts["ceiling"], row["determined"] = best
    for column, places in ("from_ideal_map", grader.ideal_map), ("from_map", own_map):
        if places is not None:
            texts[column] = grader.from_map(question, places).text
    scores = {text: grader.score(question, text) for text in set(texts.values())}  # they often agree
    row |= {column: scores[text] for column, text in texts.items()}
    row["floor"], ideal_score = grader.floor(question), row["ceiling"]
    if best and not grader.told_truth and not grader.timeline.explored.first_seen:
        row["ceiling"] = row["floor"]  # having seen nothing, the ideal observer can only guess
    fitting = grader.allowed(question, grader.truth.places)
    row["ambiguous"] = len(fitting) > 1
    if row["answer"] is None:
        row["error_kind"] = row["outcome"]
        return None
    given = grader.read(question, row["answer"])
    own = grader.allowed(question, own_map) if row["ambiguous"] else []
    if row["score"] > 1 - TINY:
        return None
    if not question_type(question["task"]).is_complete(question, given):
        row["error_kind"] = INCOMPLETE
    elif row["ambiguous"] and given in fitting:
        row["error_kind"] = AMBIGUOUS
    elif ideal_score is not None and row["score"] > ideal_score - TINY:
        row["error_kind"] = UNCERTAIN
    elif row["answer"] == texts.get("from_map") or given in own:
        row["error_kind"] = WRONG_MAP
    else:
        row["error_kind"] = UNEXPLAINED
        sound = [question["truth"], *(texts[name] for name in ("ceiling", "from_map") if name in texts)]
        maps = [grader.truth, *([grader.as_map(own_map)] if own_map else [])]
        last = grader.timeline.explored.truth[AGENT]
        return slips.matches(question, given, (grader.read(question, text) for text in sound), maps, last)
    return None


def _row(grader: Grader, question: Json, reply: Reply) -> Json:
    """Begin an answer's row. An imported question keeps the text and the score that were logged."""
    task, recorded = question_type(question["task"]), "recorded" in question
    if "blind" in question:
        answer, score = grade(question, reply.readable, grader.truth)
    else:
        answer, score = question["answer"], None
    row = {"outcome": reply.outcome(answer is not None), "score": question.get("recorded", score)}
    row |= {"task": task.name, "knowledge": task.level, "recorded": recorded, **_BLANK}
    row |= {"question": question["text"] if recorded else task.text(question)}
    return row | {"answer": answer, "truth": question["truth"]} | ({"rescored": score} if recorded else {})


def answered(timeline: Timeline) -> Iterator[tuple[Json, Reply]]:
    for index, question in enumerate(timeline.setup["questions"]):
        if reply := timeline.reply("question", index):
            yield question, reply


def answer_rows(grader: Grader) -> list[Json]:
    """A row of `answers` for each question that has a reply."""
    rows, wrong = list[Json](), {}
    for question, reply in answered(grader.timeline):
        row = _row(grader, question, reply)
        found = _grade(grader, question, row, reply) if "blind" in question else None
        if row["score"] > 1 - TINY:
            row["error_kind"] = None
        elif "blind" not in question:
            row["error_kind"] = UNEXPLAINED
        elif row["score"] < row.get("rescored", 0) - TINY:
            row["error_kind"] = LOGGED_LOWER
        elif found:
            wrong[len(rows)] = found
        rows.append(row)
    for index, slip in slips.named(wrong).items():
        rows[index]["error_kind"] = slip
    return rows


def interim_results(grader: Grader, answers: list[Json]) -> tuple[dict[int, float], list[str]]:
    """Grade the answers that `ask_every` asked for on the way, which have no rows.

    Returns the mean score at each turn after which all the questions were answered, and each answer's
    outcome. The final `answers` give the score of the last turn.
    """
    timeline, questions = grader.timeline, grader.timeline.setup["questions"]
    if not (timeline.options.ask_every and questions):
        return {}, []
    marks, outcomes = defaultdict(list), []
    for step, (index, question) in product(timeline.steps, enumerate(questions)):
        if reply := timeline.reply(f"interim/{step.number}", index):
            answer, score = grade(question, reply.readable, grader.truth)
            marks[step.number].append(score)
            outcomes.append(reply.outcome(answer is not None))
    if timeline.reply("question", 0):
        marks[timeline.explored.number] = [row["score"] for row in answers]
    return {turn: sum(own) / len(own) for turn, own in marks.items() if len(own) == len(questions)}, outcomes
