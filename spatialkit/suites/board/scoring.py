"""Table rows and frames, from the record alone."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from spatialkit.core.drawing import Area, Drawing, Frame, Line, Mark, Point, box
from spatialkit.core.episode import Episode, Json
from spatialkit.core.messages import Reply
from spatialkit.core.suite import Rows
from spatialkit.suites.board.parsing import read_answer
from spatialkit.suites.board.probe import Belief, judge, read_state
from spatialkit.suites.board.prompts import action_text, briefing, question
from spatialkit.suites.board.queries import case_of
from spatialkit.suites.board.world import BOARD, Pose, State, kind_of, start_of

QUESTION, TRACK = "question/0", "track"
MAX_GRID = 50  # finer grids would be a grey wash
TRAIL = 200  # actions over which the board's path is drawn


def probe_key(turn: int) -> str:
    return f"probe/{turn}"


@dataclass(frozen=True)
class Step:
    """The truth after `turn` actions, and the probe made there, if any."""

    turn: int
    state: State
    probe: Reply | None
    beliefs: dict[str, Belief]

    def judged(self) -> dict[str, Json]:
        movers = self.state.items() if self.probe else ()
        return {name: judge(self.beliefs.get(name), pose) for name, pose in movers}


def _effects(episode: Episode) -> list[Json]:
    return episode.facts[TRACK].data["effects"] if TRACK in episode.facts else []


def _steps(episode: Episode) -> Iterator[Step]:
    state = start_of(episode.header.setup["scene"])
    yield Step(0, state, None, {})
    for turn, effect in enumerate(_effects(episode), 1):
        state = state | {name: Pose(*pose) for name, pose in effect.items()}
        call = episode.calls.get(probe_key(turn))
        beliefs = read_state(call.reply.readable, list(state)) if call else {}
        yield Step(turn, state, call.reply if call else None, beliefs)


def _first_wrong(probed: list[Step], actions: list[Json]) -> Json:
    """An action is named only if the whole state was right just before it; otherwise it is not known."""
    turn, right_at = None, 0
    for step in probed:
        if any(belief.contradicts(step.state[name]) for name, belief in step.beliefs.items()):
            turn = step.turn
            break
        if all(row["position_ok"] and row["facing_ok"] for row in step.judged().values()):
            right_at = step.turn
    action = turn if turn == right_at + 1 else None
    kind = kind_of(actions[action - 1]) if action else None
    return {"first_wrong_probe": turn, "first_wrong_action": action, "first_wrong_kind": kind}


def rows(episode: Episode) -> Rows:
    setup = episode.header.setup
    actions, query = setup["scene"]["actions"], setup["scene"]["query"]
    case = case_of(query)
    shared = {"n_actions": len(actions), "floor": float(setup["blind"] == setup["truth"]), "ceiling": 1.0}
    answers = []
    if call := episode.calls.get(QUESTION):
        answer = read_answer(call.reply.readable, query["kind"])
        answers.append(
            {
                "task": case,
                "kind": query["kind"],
                "relative": "relative_to" in query,
                "outcome": call.reply.outcome(answer is not None),
                "score": float(answer == setup["truth"]),
                **shared,
                "unchanged": setup["at_start"] == setup["truth"],
                "question": question(query),
                "answer": answer,
                "truth": setup["truth"],
            }
        )
    probed = [step for step in _steps(episode) if step.probe] if episode.header.options["probe_every"] else []
    outcomes = [step.probe.outcome(bool(step.beliefs)) for step in probed if step.probe]
    return Rows(
        episode={
            "score": answers[0]["score"] if answers else None,
            "turns": len(actions),
            "case": case,
            **shared,
            "unparsable": [*outcomes, *(row["outcome"] for row in answers)].count("unparsable"),
            **_first_wrong(probed, actions),
        },
        turns=[
            {
                "turn": turn,
                "phase": TRACK,
                "action": action_text(action),
                "ok": True,
                "kind": kind_of(action),
                "changed": bool(effect),
            }
            for turn, (action, effect) in enumerate(zip(actions, _effects(episode), strict=False), 1)
        ],
        beliefs=[
            {"phase": TRACK, "turn": step.turn, "entity": name, "first_seen": 0, **row}
            for step in probed
            for name, row in step.judged().items()
        ],
        answers=answers,
    )


def _draw(step: Step, size: int, path: list[Point], extent: tuple[float, float, float, float]) -> Drawing:
    x, y, _ = step.state[BOARD]
    left, bottom, right, top = x - size / 2, y - size / 2, x + size / 2, y + size / 2
    shapes: list[Area | Line | Mark] = [Area("floor", box(left, bottom, right, top))]
    for index in range(1, size if size <= MAX_GRID else 0):
        shapes.append(Line("grid", ((left + index, bottom), (left + index, top))))
        shapes.append(Line("grid", ((left, bottom + index), (right, bottom + index))))
    shapes.append(Line("path", tuple(path[max(0, step.turn - TRAIL) : step.turn + 1])))
    for name, pose in step.state.items():
        at, belief = (pose.x, pose.y), step.beliefs.get(name, Belief())
        shapes.append(
            Mark("missing" if step.probe and not belief.position else "truth", at, name, pose.facing)
        )
        if belief.position:
            shapes.append(Mark("belief", belief.position, name, belief.facing, labelled=False))
            if belief.position != at:
                shapes.append(Line("error", (belief.position, at)))
    return Drawing(tuple(shapes), extent)


def frames(episode: Episode) -> list[Frame]:
    """One frame an action. The last also holds the question and its answer."""
    problem, steps = episode.header.setup["scene"], list(_steps(episode))
    size, actions = problem["size"], problem["actions"]
    images = episode.facts[TRACK].images if TRACK in episode.facts else ()
    path = [(step.state[BOARD].x, step.state[BOARD].y) for step in steps]
    xs, ys = zip(*path, strict=True)
    extent = min(xs) - size / 2, min(ys) - size / 2, max(xs) + size / 2, max(ys) + size / 2
    result, wrong = [], set[str]()
    for step in steps:
        turn, judged, was_wrong = step.turn, step.judged(), wrong
        shown = action_text(actions[turn - 1]) if turn else briefing(problem, bool(images))
        answer = episode.calls.get(QUESTION) if turn == len(actions) else None
        scores = {}
        if judged:
            right = {part: [row[f"{part}_ok"] for row in judged.values()] for part in ("position", "facing")}
            scores = {part: sum(oks) / len(oks) for part, oks in right.items()}
            wrong = {
                f"{name} ({part})" for name, row in judged.items() for part in right if not row[f"{part}_ok"]
            }
        result.append(
            Frame(
                title=f"Action {turn} of {len(actions)}" if turn else "Start",
                said=answer.reply.text if answer else "",
                reasoning=answer.reply.reasoning if answer else "",
                shown=f"{shown}\n\n{question(problem['query'])}" if turn == len(actions) else shown,
                images=() if turn else images,
                believed=step.probe.text if step.probe else "",
                draw=partial(_draw, step, size, path, extent),
                scores=scores,
                went_wrong=tuple(sorted(wrong - was_wrong)),
            )
        )
    return result
