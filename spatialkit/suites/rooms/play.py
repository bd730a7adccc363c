"""The order of an episode: explore and be probed, answer questions, then look for changes."""

from collections.abc import Generator, Hashable
from dataclasses import replace
from typing import Any

from spatialkit.core.episode import REVISE, Fact, Header, Journal
from spatialkit.core.messages import Conversation, Kind, Message, Reply, Request
from spatialkit.core.options import unchecked
from spatialkit.core.seeding import stream
from spatialkit.core.suite import Play
from spatialkit.suites.rooms import prompts
from spatialkit.suites.rooms.baselines.situation import Situation
from spatialkit.suites.rooms.game import Game
from spatialkit.suites.rooms.options import RoomsOptions
from spatialkit.suites.rooms.probes import fog, maps
from spatialkit.suites.rooms.questions.catalogue import question_type
from spatialkit.suites.rooms.world.actions import ParsedTurn, read_turn
from spatialkit.suites.rooms.world.places import true_map
from spatialkit.suites.rooms.world.scene import Cell
from spatialkit.suites.rooms.world.sight import floor_in_view
from spatialkit.suites.rooms.world.turn import Turn

_KINDS: dict[str, Kind] = {"act": "act", "question": "question"}
_CUT_SHORT = {"truncated": "It was cut off before its end.", "refused": "It was a refusal."}


def kind_of(asked: str) -> Kind:
    return _KINDS.get(asked, "probe")


class RoomsEpisode:
    """The requests of one rooms episode, in order.

    A request's key is what is asked and a number: the turn, or the question's index. A question that is
    asked on the way has the key "interim/TURN/INDEX".
    """

    def __init__(self, header: Header, journal: Journal) -> None:
        self.header, self.journal = header, journal
        self.options = unchecked(RoomsOptions, header.options)
        self.game = Game(self.options, journal)
        self.history = Conversation(Message("system", prompts.SYSTEM))
        self.inline = self.options.probe_style == "inline" and self.options.mode == "active"
        self._mapped = self.history  # the history with the final global probe and its reply
        self._floor_seen: set[Cell] = set()
        self._memo: dict[Hashable, Any] = {}

    def play(self) -> Play:
        try:
            text, images = self.game.open()
            self.history = self.history.say(text + self._map_wanted(everything=False), *images)
            while self.game.turns_left:
                turn = yield from self._turn()
                yield from self._probes(turn)
                if (every := self.options.ask_every) and self.game.turns_left and not turn.number % every:
                    for request in self._questions():
                        index = request.key.removeprefix("question/")
                        yield replace(request, key=f"interim/{turn.number}/{index}")
            yield from self._global_probe(everything=self.options.mode == "described")
            yield from self._questions()
            if self.options.revision:
                self.history = self.history.say(self.game.revise() + self._map_wanted(everything=True))
            while self.game.turns_left:
                turn = yield from self._turn()
                # Never thinned, since inertia is read from the very turn that shows a change.
                if turn.final != "Term" and not (self.inline and self.game.turns_left):
                    yield from self._global_probe(everything=True)
        finally:
            self.game.close()

    def _map_wanted(self, everything: bool) -> str:
        return f"\n\nDo this in every reply: {maps.inline_request(everything)}" if self.inline else ""

    def _request(
        self, asked: Any, number: int, conversation: Conversation, wait: bool = False, **more: Any
    ) -> Request:
        world = self.game.world
        more.setdefault("told_truth", self.options.mode == "described")
        situation = Situation(
            asked, self.game.stage, world.phase, tuple(world.turns), memo=self._memo, **more
        )
        return Request(f"{asked}/{number}", kind_of(asked), conversation, situation, wait)

    def _turn(self) -> Generator[Request, Reply, Turn]:
        number = len(self.game.world.turns) + 1
        reply = yield self._request("act", number, self.history, wait=True, with_map=self.inline)
        plan = (
            ParsedTurn(fault=_CUT_SHORT[reply.finish])
            if reply.finish in _CUT_SHORT
            else read_turn(reply.text, self.header.agent_settings.get("actions") == "tools")
        )
        turn, shown = self.game.step(plan)
        self.history = self.history.hear(reply).say(shown.data["text"], *shown.images)
        return turn

    def _probes(self, turn: Turn) -> Play:
        """Ask the probes that follow a turn. `play` itself asks for the global map after the last turn."""
        options = self.options
        if turn.final == "Observe" and "fog" in options.probes:
            self._floor_seen |= floor_in_view(self.game.stage.scene, turn.pose)
        if turn.number % options.probe_every or turn.final == "Term":
            return
        if self.game.turns_left and not self.inline:
            yield from self._global_probe(everything=False)
        if "local" in options.probes and turn.seen:
            yield self._request("local", turn.number, self.history.say(maps.LOCAL_QUESTION))
        if "fog" in options.probes:
            asked = self.journal.keep(f"fog/{turn.number}", lambda: self._fog(turn))
            if letters := {letter: tuple(cell) for letter, cell in asked.data["letters"].items()}:
                conversation = self.history.say(asked.data["text"], *asked.images)
                yield self._request("fog", turn.number, conversation, letters=letters)

    def _global_probe(self, everything: bool) -> Play:
        if "global" in self.options.probes:
            conversation = self.history.say(maps.global_question(everything))
            is_final = not self.game.turns_left and self.game.world.phase != REVISE
            is_shown_again = is_final and self.options.scaffold == "own_map"
            reply = yield self._request(
                "global", len(self.game.world.turns), conversation, wait=is_shown_again
            )
            if is_shown_again:
                self._mapped = conversation.hear(reply)

    def _fog(self, turn: Turn) -> Fact:
        stage, renderer = self.game.stage, self.game.renderer
        rng = stream(self.header.seed, "fog", turn.number)
        letters = fog.draw_candidates(stage.scene, self._floor_seen, turn.pose, rng)
        if not letters:
            return Fact({"letters": {}})
        data = {
            "letters": {letter: list(cell) for letter, cell in letters.items()},
            "unseen": [letter for letter, cell in letters.items() if cell not in self._floor_seen],
            "text": fog.question(stage.scene, turn.pose, letters, self.options),
        }
        return Fact(data, (renderer.floor_plan(turn.pose, letters),) if renderer else ())

    def _questions(self) -> Play:
        scaffold, scene = self.options.scaffold, self.game.stage.scene
        history = self._mapped if scaffold == "own_map" else self.history
        told_truth = scaffold == "true_map" or self.options.mode == "described"
        for index, question in enumerate(self.header.setup["questions"]):
            parts = [question_type(question["task"]).text(question)]
            if scaffold == "true_map":
                truth = maps.write_map(true_map(scene, scene.start))
                preface = "This is the true map, in global coordinates, with you at the start:"
                parts.insert(0, f"{preface}\n{truth}")
            if scaffold == "map_first":
                parts.append(maps.inline_request(everything=True))
            yield self._request(
                "question",
                index,
                history.say("\n\n".join(parts)),
                question=question,
                with_map=scaffold == "map_first",
                told_truth=told_truth,
            )
