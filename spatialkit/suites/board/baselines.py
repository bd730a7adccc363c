"""Scripted agents. They read the problem, and not the prompt's text."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from spatialkit.extend import ANSWER_LABEL, HEADINGS, Baseline, Json, Request, stream, turned
from spatialkit.suites.board.actions import has_flips
from spatialkit.suites.board.options import BoardOptions
from spatialkit.suites.board.probe import state_text
from spatialkit.suites.board.queries import CHOICES, Answer, answer_to, case_of, spell
from spatialkit.suites.board.world import BOARD, Pose, State, simulate, sizes_of, start_of, tile_centre
from spatialkit.suites.board.wrong_rules import WrongRule, answer_under, state_under


@dataclass(frozen=True)
class Asked:
    """A request's context."""

    problem: Json
    turn: int  # how many actions the request lists
    blind: str


def _reply_from(state: State, request: Request) -> str:
    problem = request.context.problem
    if request.kind == "probe":
        return f"{ANSWER_LABEL} {state_text(state, has_flips(problem))}"
    return f"{ANSWER_LABEL} {spell(answer_to(problem['query'], state, sizes_of(problem)))}"


class _Follower(Baseline):
    """An agent that follows the actions from the true start, even where the prompt withholds a facing."""

    @classmethod
    def is_privileged(cls, options: Json, setup: Json) -> bool:
        return "unknown" in setup["scene"]


class Oracle(_Follower):
    """Follows every action."""

    def reply(self, request: Request, seed: int, repeat: int) -> str:
        asked: Asked = request.context
        return _reply_from(simulate(asked.problem, asked.problem["actions"][: asked.turn]), request)


class Forgetful(_Follower):
    """Skips each action with probability `skip`: the same actions in every request of an episode.

    Each probe also misreports each mover with probability `slip`, which changes nothing that it remembers.
    """

    unrecorded_defaults = ("slip",)

    skip: Annotated[float, Field(ge=0, le=1)] = 0.05
    slip: Annotated[float, Field(ge=0, le=1)] = 0.0

    def skipped(self, length: int, seed: int, repeat: int) -> list[bool]:
        return [draw < self.skip for draw in stream(seed, "board skips", repeat).random(length).tolist()]

    def reply(self, request: Request, seed: int, repeat: int) -> str:
        asked: Asked = request.context
        actions = zip(asked.problem["actions"], self.skipped(asked.turn, seed, repeat), strict=False)
        state = simulate(asked.problem, (action for action, skip in actions if not skip))
        if request.kind == "probe" and self.slip:
            rng = stream(seed, "board slips", repeat, asked.turn)
            for name, true in simulate(asked.problem, asked.problem["actions"][: asked.turn]).items():
                if rng.random() < self.slip:
                    state[name] = true._replace(x=true.x + 1, facing=turned(true.facing, 180))
        return _reply_from(state, request)


class Mistaken(_Follower):
    """Follows every action, but by one wrong rule; or by the right ones, but for one action or for all."""

    rule: Literal[WrongRule, "skip_one", "ignore_all"] = "clockwise"

    def reply(self, request: Request, seed: int, repeat: int) -> str:
        asked: Asked = request.context
        actions = asked.problem["actions"][: asked.turn]
        if self.rule == "ignore_all":
            return _reply_from(start_of(asked.problem), request)
        if self.rule == "skip_one":
            skipped = int(stream(seed, "board skip", repeat).random() * len(asked.problem["actions"]))
            return _reply_from(simulate(asked.problem, actions[:skipped] + actions[skipped + 1 :]), request)
        if request.kind == "probe":
            return _reply_from(state_under(self.rule, asked.problem, actions), request)
        return f"{ANSWER_LABEL} {spell(answer_under(self.rule, asked.problem))}"


class Random(Baseline):
    """Answers from a state drawn at random, with the board within half its size of the origin."""

    def reply(self, request: Request, seed: int, repeat: int) -> str:
        asked: Asked = request.context
        size, rng = asked.problem["size"], stream(seed, "board guess", repeat, asked.turn)
        x, y = (rng.integers(size, size=2) - size // 2).tolist()
        state = {BOARD: Pose(x, y, HEADINGS[rng.integers(4)])}
        sizes = sizes_of(asked.problem)
        for name, start in list(start_of(asked.problem).items())[1:]:
            size = sizes[start.on]
            right, forward = (tile_centre(index, size) for index in rng.integers(size, size=2).tolist())
            state[name] = (
                state[start.on].place(right, forward, HEADINGS[rng.integers(4)])._replace(on=start.on)
            )
        return _reply_from(state, request)


def blind_answer(options: BoardOptions, problem: Json) -> Answer:
    """The likeliest answer under the generator, from the options, the case and the number of actions alone.

    The board starts at the origin facing north, and is likelier to be so than any other way. Particles start
    uniformly and stay uniform, so on their facings and tiles every answer is as good as another.
    """
    case, kind = case_of(problem), problem["query"]["kind"]
    if kind in CHOICES:
        return CHOICES[kind][0]
    if kind == "tile":
        return 1
    if case == "particle_location_from_particle":
        return 0, 1  # near offsets are commonest, but particles start on distinct tiles
    # If every action moves the board one unit, it can be back at the origin only after an even number.
    displaced = options.action_kinds == ("board_move",) and len(problem["actions"]) % 2
    if case == "board_location":
        return 0, int(displaced)
    middle = tile_centre(problem["size"] // 2, problem["size"])
    return middle, middle


class Blind(Baseline):
    """Gives the likeliest answer to each case, reading neither the start nor the actions."""

    def reply(self, request: Request, seed: int, repeat: int) -> str:
        asked: Asked = request.context
        if request.kind != "probe":
            return f"{ANSWER_LABEL} {asked.blind}"
        middle = tile_centre(asked.problem["size"] // 2, asked.problem["size"])
        state = dict.fromkeys(start_of(asked.problem), Pose(middle, middle, "north"))
        return _reply_from(state | {BOARD: Pose(0, 0, "north")}, request)
