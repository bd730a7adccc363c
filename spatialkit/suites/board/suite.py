"""The board suite: follow a board and its particles through many actions, then answer one question."""

import math
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import ClassVar

from spatialkit.extend import (
    AMOUNT,
    SHARE,
    UNREADABLE,
    Baseline,
    Control,
    Conversation,
    Credit,
    Episode,
    Fact,
    Figures,
    Frame,
    Header,
    HumanInput,
    Image,
    Journal,
    Json,
    Message,
    Needs,
    Play,
    Reply,
    Request,
    Rows,
    Suite,
    Training,
    final_answer,
    name_key,
)
from spatialkit.suites.board import scoring
from spatialkit.suites.board.baselines import Asked, Blind, Forgetful, Mistaken, Oracle, Random, blind_answer
from spatialkit.suites.board.generate import problem_for
from spatialkit.suites.board.level0 import is_basic
from spatialkit.suites.board.options import STANDARD_LENGTHS, BoardOptions
from spatialkit.suites.board.parsing import read_answer
from spatialkit.suites.board.picture import picture
from spatialkit.suites.board.probe import probe_turns, state_form, state_question, unstated
from spatialkit.suites.board.prompts import prompt, question
from spatialkit.suites.board.queries import CASES, CHOICES, answer_to, case_of, spell, truth_of
from spatialkit.suites.board.replay import frames
from spatialkit.suites.board.world import effects, sizes_of, start_of

_TRACKING = ("facing", "apply a rotation", "compose motions", "retain")
_ATOMS_BY_KIND = {
    "location": (*_TRACKING, "ego to world"),
    "orientation": _TRACKING,
    "tile": (*_TRACKING, "ego to world", "another's viewpoint"),
    "relative_location": (*_TRACKING, "ego to world", "another's viewpoint"),
    "relative_orientation": (*_TRACKING, "another's viewpoint"),
}
_ATOMS = {case: _ATOMS_BY_KIND[kind] for case, (kind, _, _) in CASES.items()}


def _track(problem: Json, pictured: bool) -> Fact:
    """What each action changes, and the picture of the start."""
    fields = 3 if is_basic(problem) else None  # a basic problem has no flips and one carrier
    changes = [{name: [*pose[:fields]] for name, pose in effect.items()} for effect in effects(problem)]
    return Fact({"effects": changes}, (Image.from_pixels(picture(problem)),) if pictured else ())


class _Needs(Needs):
    uses_processes = False  # its pictures are quick to draw

    def most_images(self, options: BoardOptions) -> int:
        return int(options.world == "both")


class _Input(HumanInput):
    def heading(self, request: Request) -> str:
        if request.kind == "probe":
            return f"Where is everything after action {request.context.turn}?"
        return question(request.context.problem)

    def controls(self, request: Request) -> list[Control]:
        problem = request.context.problem
        if request.kind == "probe":
            return [Control("Insert the form", state_form(problem), whole=True)]
        choices = CHOICES.get(problem["query"]["kind"], ())
        return [Control(choice, choice, final=True, whole=True) for choice in choices]

    def caution(self, request: Request, text: str) -> str | None:
        problem = request.context.problem
        if request.kind == "probe":
            lacking = unstated(text, problem)
            return f"This is not filled in for {', '.join(lacking)}." if lacking else None
        answer = read_answer(text, problem["query"]["kind"])
        if answer is None:
            return UNREADABLE
        is_alone = name_key(final_answer(text)) == name_key(answer)
        return None if is_alone else f"This would be read as the answer {answer}, and end the episode."


class _Training(Training):
    def credit(self, header: Header, request: Request, reply: Reply) -> Credit | None:
        if request.kind != "question":
            return None
        answer, truth = (
            read_answer(reply.readable, header.setup["scene"]["query"]["kind"]),
            header.setup["truth"],
        )
        return Credit(
            float(answer == truth), info={"ok": answer is not None, "answer": answer, "truth": truth}
        )

    def measure(self, episode: Episode, request: Request) -> Json:
        if request.kind != "probe":
            return {}
        step = next(islice(scoring.steps_of(episode), request.context.turn, None))
        right = [row["position_ok"] and row["facing_ok"] for row in step.judged().values()]
        return {"ok": bool(step.beliefs), "state_score": sum(right) / len(right)}

    def can_repeat(self, options: BoardOptions) -> bool:
        """Whether the options may allow fewer than a billion problems, with two choices an action."""
        starts = (4 * options.size**2) ** options.particles
        length = min(STANDARD_LENGTHS) if options.actions is None else options.actions
        return not options.problem and bool(starts * 2**length < 10**9)

    def export(self, header: Header, request: Request) -> Json:
        problem = header.setup["scene"]
        return {
            "case": case_of(problem),
            "kind": problem["query"]["kind"],
            "n_actions": len(problem["actions"]),
            "answer": header.setup["truth"],
            "problem": problem,
        }


class Board(Suite[BoardOptions]):
    """Follow a board and what it carries through a list of actions.

    Goal: Say where something ends up, which way it faces, or which tile it is on.
    Actions: None. The rules, the start and every action are in one prompt, which takes one reply.
    Score: 1 for the exact answer, and otherwise 0.
    Ending: After the reply.
    Levels: Small boards, moves that depend on others, flips, boards on boards, and unknown facings.
    """

    name = "board"
    protocol = 1
    options_type = BoardOptions
    baselines: ClassVar[Mapping[str, type[Baseline]]] = {
        "oracle": Oracle,
        "random": Random,
        "blind": Blind,
        "forgetful": Forgetful,
        "mistaken": Mistaken,
    }
    needs, human_input, training = _Needs(), _Input(), _Training()
    ranges: ClassVar = {"relevant_actions": SHARE, "first_wrong_*": AMOUNT}
    atoms = _ATOMS

    def default_seeds(self, options: BoardOptions) -> Sequence[int]:
        """Whole cycles of the cases and the lengths, since a part of one has only the easiest problems."""
        lengths = len(STANDARD_LENGTHS) if options.actions is None else 1
        cycle = 1 if options.problem else len(options.cases) * lengths
        return range(cycle * math.ceil(10 / cycle))

    def setup(self, options: BoardOptions, seed: int) -> Json:
        problem = problem_for(options, seed)
        return {
            "scene": problem,
            "truth": truth_of(problem),
            "at_start": spell(answer_to(problem["query"], start_of(problem), sizes_of(problem))),
            "blind": spell(blind_answer(options, problem)),
        }

    def play(self, header: Header, journal: Journal) -> Play:
        """Ask each probe and then the question. Each stands alone, so probes cannot change the answer."""
        problem, pictured = header.setup["scene"], header.options["world"] == "both"
        images = journal.keep(scoring.TRACK, lambda: _track(problem, pictured)).images
        length, blind = len(problem["actions"]), header.setup["blind"]
        for turn in probe_turns(length, header.options["probe_every"]):
            message = Message("user", prompt(problem, pictured, state_question(problem), turn), images)
            asked = Asked(problem, turn, blind)
            yield Request(scoring.probe_key(turn), "probe", Conversation(message), asked, wait=False)
        message = Message("user", prompt(problem, pictured), images)
        asked = Asked(problem, length, blind)
        yield Request(scoring.QUESTION, "question", Conversation(message), asked, wait=False)

    def rows(self, episode: Episode) -> Rows:
        return scoring.rows(episode)

    def frames(self, episode: Episode) -> list[Frame]:
        return frames(episode)

    def figures(self) -> Figures:
        from spatialkit.suites.board.figures import FIGURES

        return FIGURES


SUITE = Board()
