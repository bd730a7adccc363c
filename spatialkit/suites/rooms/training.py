"""What the rooms suite adds to rollouts and exports: each reply's credit, and what else it measured."""

from dataclasses import replace

from spatialkit.core.episode import Episode, Header, Json
from spatialkit.core.messages import Reply, Request
from spatialkit.core.parts import Credit, Training
from spatialkit.suites.rooms.baselines.situation import Situation
from spatialkit.suites.rooms.options import RoomsOptions
from spatialkit.suites.rooms.questions.drawing import grade
from spatialkit.suites.rooms.scoring.timeline import Timeline
from spatialkit.suites.rooms.scoring.turns import fog_scores, global_scores, local_scores
from spatialkit.suites.rooms.world.knowledge import Knowledge


class RoomsTraining(Training):
    """Questions share the score. Turns and probes earn nothing, but are measured."""

    teacher = "strategist"  # the oracle's maps hold objects that it has not seen

    def credit(self, header: Header, request: Request, reply: Reply) -> Credit | None:
        if request.kind != "question":
            return None
        answer, score = grade(request.context.question, reply.readable, request.context.truth)
        counts = request.key.startswith("question/")  # and was not asked on the way
        weight = 1 / len(header.setup["questions"]) if counts else 0.0
        return Credit(score, weight, {"ok": answer is not None, "score": score})

    def measure(self, episode: Episode, request: Request) -> Json:
        if request.kind == "question":
            return {}
        timeline = Timeline(replace(episode, calls={request.key: episode.calls[request.key]}))
        asked, _, number = request.key.partition("/")
        step, scale = timeline.steps[int(number)], timeline.scene.scale
        if asked == "act":
            assert step.turn is not None
            inline_map = global_scores(timeline.steps[step.number - 1], scale)
            gain = _gain(request.context, timeline, step.number)
            return {"ok": step.turn.ok, "information_gain": gain} | inline_map
        scores = global_scores(step, scale) | fog_scores(timeline, step)
        if step.turn:
            scores |= local_scores(timeline, step, step.turn)
        return {"ok": "answered" in scores.values()} | scores

    def can_repeat(self, options: RoomsOptions) -> bool:
        return False  # even the smallest room has many millions of scenes

    def export(self, header: Header, request: Request) -> Json:
        return {"task": request.context.question["task"], "answer": request.context.question["truth"]}


def _gain(situation: Situation, timeline: Timeline, number: int) -> float:
    """What one turn added to the information gain. Each turn of an episode is worked out only once."""
    knowledge, totals = situation.remember("gains", lambda: (Knowledge(timeline.scene), [0.0]))
    for step in timeline.steps[len(totals) : number + 1]:
        assert step.turn is not None
        knowledge.add(step.turn)
        totals.append(knowledge.information_gain())
    return totals[number] - totals[number - 1]
