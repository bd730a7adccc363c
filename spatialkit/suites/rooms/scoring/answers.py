"""The `answers` table: each score beside its floor, its ceiling, and what the agent's own map earns."""

from collections.abc import Iterator
from functools import cache

from spatialkit.core.episode import EXPLORE, Json
from spatialkit.suites.rooms.levels import rules_of
from spatialkit.suites.rooms.observer.answers import Best, ideal_answer, map_answer
from spatialkit.suites.rooms.observer.evidence import Evidence
from spatialkit.suites.rooms.observer.posterior import Posterior
from spatialkit.suites.rooms.questions.belief_map import BeliefMap
from spatialkit.suites.rooms.questions.catalogue import question_type
from spatialkit.suites.rooms.questions.drawing import grade
from spatialkit.suites.rooms.scoring.timeline import Timeline

BOUNDS = ("floor", "ceiling", "from_map")
LOSSES = ("loss_exploration", "loss_belief", "loss_reasoning")


def answer_rows(timeline: Timeline) -> Iterator[Json]:
    truth, described = BeliefMap.of(timeline.scene), timeline.options["mode"] == "described"
    given_map = timeline.options["scaffold"] == "true_map"
    final = timeline.explored.probed
    own_map = truth.places if given_map else final.map.places if final else None
    rules = rules_of(timeline.options)
    posterior = cache(lambda: Posterior(Evidence.gather(timeline.scene, timeline.turns(EXPLORE), rules)))

    def ideal(question: Json) -> Best | None:
        if described or given_map:
            return map_answer(question, truth, truth.places, described)
        return None if posterior().positions is None else ideal_answer(question, posterior())

    for index, question in enumerate(timeline.setup["questions"]):
        if not (reply := timeline.reply("question", index)):
            continue
        task, recorded = question_type(question["task"]), "recorded" in question
        row: Json = {"task": task.name, "level": task.level, "recorded": recorded}
        row |= dict.fromkeys((*BOUNDS, "determined", *LOSSES))
        if recorded:  # an imported log keeps too little of a question for it to be scored again
            answer, score, text = question["answer"], question["recorded"], question["text"]
        else:
            (answer, score), text = grade(question, reply.readable, truth), task.text(question)
            row["floor"] = grade(question, question["blind"], truth)[1]
            if best := ideal(question):
                row["ceiling"], row["determined"] = grade(question, best.text, truth)[1], best.determined
            if own_map is not None:
                row["from_map"] = grade(
                    question, map_answer(question, truth, own_map, described).text, truth
                )[1]
        levels = 1.0, row["ceiling"], row["from_map"], score
        for loss, upper, lower in zip(LOSSES, levels, levels[1:], strict=False):
            row[loss] = None if upper is None or lower is None else upper - lower
        words = {"question": text, "answer": answer, "truth": question["truth"]}
        yield {"outcome": reply.outcome(answer is not None), "score": score, **row, **words}
