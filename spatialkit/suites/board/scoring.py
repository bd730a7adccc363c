"""The board's table rows, from the record alone. Relevance and causes replay the problem with changes.

The suite's own columns are:
    episodes.case, n_actions: The question's case, and the problem's length.
    episodes.relevant_actions: The share of actions whose removal changes the answer. Beyond 500 actions it is
        missing, unless the problem has only the rules of level 0.
    episodes.first_wrong_probe: The number of actions at the first probe that contradicts the truth.
    episodes.first_wrong_action, first_wrong_kind: The action to blame, counted from 1. It is missing unless
        the whole state was right just before it.
    answers.kind, relative, unchanged: The kind of question, whether it is asked from another's viewpoint, and
        whether the start would give the same answer.
    turns.kind, changed, relevant: The action's kind, whether it changed anything, and whether the answer
        depends on it.
    beliefs.position_ok, facing_ok, flipped_ok: Whether a probe has that part of a mover exactly right.
        `score` is 1 if all are, and `floor` is 1 if repeating the start would be. The board has no rows if
        `action_kinds` leaves it standing still.
    beliefs.x, y, facing, true_x, true_y, true_facing: What the probe says of a mover, and the truth.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from spatialkit.extend import Episode, Json, Reply, Rows
from spatialkit.suites.board.actions import has_flips, kind_of
from spatialkit.suites.board.causes import Accounts, named
from spatialkit.suites.board.floors import floor_of
from spatialkit.suites.board.parsing import read_answer
from spatialkit.suites.board.probe import Belief, judge, read_state
from spatialkit.suites.board.prompts import action_texts, question
from spatialkit.suites.board.queries import case_of
from spatialkit.suites.board.relevance import answers_without_each
from spatialkit.suites.board.world import BOARD, Pose, State, sizes_of, start_of

QUESTION, TRACK = "question/0", "track"


def probe_key(turn: int) -> str:
    return f"probe/{turn}"


def label_of(name: str, pose: Pose) -> str:
    """A mover's name in the replay's drawing."""
    notes = ["flipped"] if pose.flipped else []
    if pose.on != BOARD:
        notes.append(f"on {pose.on}")
    return f"{name} ({', '.join(notes)})" if notes else name


@dataclass(frozen=True)
class Step:
    """The truth after `turn` actions, and the probe made there, if any."""

    turn: int
    state: State
    probe: Reply | None
    beliefs: dict[str, Belief]
    flips: bool  # whether probes ask what is flipped

    @property
    def outcome(self) -> str | None:
        return self.probe.outcome(bool(self.beliefs)) if self.probe else None

    def judged(self) -> dict[str, Json]:
        movers = self.state.items() if self.probe else ()
        return {name: judge(self.beliefs.get(name), pose, self.flips) for name, pose in movers}

    def belief_rows(self, start: State) -> Iterator[Json]:
        """A row of `beliefs` for each mover. Its floor is what repeating the start would score."""
        for name, row in self.judged().items():
            shared = {"phase": TRACK, "turn": self.turn, "entity": name, "first_seen": 0}
            is_unmoved = self.state[name][:4] == start[name][:4]
            scores = {"score": float(_is_right(row)), "floor": float(is_unmoved)}
            belief, truth = self.beliefs.get(name, Belief()), self.state[name]
            x, y = belief.position or (None, None)
            poses = {"x": x, "y": y, "facing": belief.facing}
            poses |= {"true_x": truth.x, "true_y": truth.y, "true_facing": truth.facing}
            yield shared | {"outcome": self.outcome} | row | scores | poses

    def contradictions(self) -> set[tuple[str, str]]:
        """Each mover and part of its pose that the probe states wrongly."""
        beliefs = self.beliefs.items()
        return {(name, part) for name, belief in beliefs for part in belief.contradictions(self.state[name])}


def _is_right(judged: Json) -> bool:
    return bool(judged["position_ok"] and judged["facing_ok"] and judged.get("flipped_ok", True))


def _effects(episode: Episode) -> list[Json]:
    return episode.facts[TRACK].data["effects"] if TRACK in episode.facts else []


def steps_of(episode: Episode) -> Iterator[Step]:
    problem = episode.header.setup["scene"]
    state, flips = start_of(problem), has_flips(problem)
    yield Step(0, state, None, {}, flips)
    for turn, effect in enumerate(_effects(episode), 1):
        state = state | {name: Pose(*pose) for name, pose in effect.items()}
        call = episode.calls.get(probe_key(turn))
        beliefs = read_state(call.reply.readable, list(state)) if call else {}
        yield Step(turn, state, call.reply if call else None, beliefs, flips)


def _first_wrong(probed: list[Step], kinds: list[str]) -> Json:
    """Find the first wrong probe. Its action is named only if the state was right just before it."""
    turn, right_at = None, 0
    for step in probed:
        if step.contradictions():
            turn = step.turn
            break
        if all(map(_is_right, step.judged().values())):
            right_at = step.turn
    action = turn if turn == right_at + 1 else None
    kind = kinds[action - 1] if action else None
    return {"first_wrong_probe": turn, "first_wrong_action": action, "first_wrong_kind": kind}


def _evidence(turn: int, effects: list[Json], probed: list[Step]) -> Json:
    """Where a wrong answer began: at the action that it skips, or else at the first wrong probe."""
    if turn < len(effects):
        return {"marks": [label_of(name, Pose(*pose)) for name, pose in effects[turn - 1].items()]}
    for step in probed:
        if wrong := {name for name, _ in step.contradictions()}:
            return {"turn": step.turn, "marks": [label_of(name, step.state[name]) for name in sorted(wrong)]}
    return {}


def _belief_rows(episode: Episode, probed: list[Step]) -> list[Json]:
    """Give the probes' rows. A board that cannot move is left out, as it would flatter every curve."""
    start = start_of(episode.header.setup["scene"])
    kinds = episode.header.options["action_kinds"] or ()  # a user's own problem has none
    has_moved = any(BOARD in effect for effect in _effects(episode))
    can_move = has_moved or "board_move" in kinds or "board_rotate" in kinds
    return [row for step in probed for row in step.belief_rows(start) if can_move or row["entity"] != BOARD]


def rows(episode: Episode) -> Rows:
    setup = episode.header.setup
    problem = setup["scene"]
    actions, query, sizes, case = problem["actions"], problem["query"], sizes_of(problem), case_of(problem)
    kinds, skipping = [kind_of(action, sizes) for action in actions], answers_without_each(problem)
    relevant = [answer != setup["truth"] for answer in skipping]
    floor = floor_of(episode.header.options, problem, setup["truth"])
    shared = {"n_actions": len(actions), "floor": floor, "ceiling": 1.0}
    probed = (
        [step for step in steps_of(episode) if step.probe] if episode.header.options["probe_every"] else []
    )
    answers, causes = [], list[Json]()
    if call := episode.calls.get(QUESTION):
        answer = read_answer(call.reply.readable, query["kind"])
        outcome = call.reply.outcome(answer is not None)
        if answer is None:
            causes = [{"cause": outcome, "lost": 1.0, "turn": len(actions)}]
        elif answer != setup["truth"]:
            causes = Accounts(problem, setup["truth"], skipping).causes_of(answer)
            causes[0] |= _evidence(causes[0]["turn"], _effects(episode), probed)
        answers.append(
            {
                "task": case,
                "kind": query["kind"],
                "relative": "relative_to" in query,
                "outcome": outcome,
                "score": float(answer == setup["truth"]),
                **shared,
                "unchanged": setup["at_start"] == setup["truth"],
                "question": question(problem),
                "answer": answer,
                "truth": setup["truth"],
                **named(causes),
            }
        )
    outcomes = [step.outcome for step in probed]
    return Rows(
        episode={
            "score": answers[0]["score"] if answers else None,
            "turns": len(actions),
            "case": case,
            **shared,
            "unparsable": [*outcomes, *(row["outcome"] for row in answers)].count("unparsable"),
            "relevant_actions": sum(relevant) / len(relevant) if relevant else None,
            **_first_wrong(probed, kinds),
        },
        turns=[
            {
                "turn": turn,
                "phase": TRACK,
                "action": text,
                "ok": True,
                "kind": kinds[turn - 1],
                "changed": bool(effect),
                "relevant": relevant[turn - 1] if relevant else None,
            }
            for turn, (text, effect) in enumerate(
                zip(action_texts(problem), _effects(episode), strict=False), 1
            )
        ],
        beliefs=_belief_rows(episode, probed),
        answers=answers,
        causes=causes,
    )
