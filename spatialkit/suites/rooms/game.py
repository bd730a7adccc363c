"""One scene being played: its phases and budgets, put into words and pictures."""

from dataclasses import dataclass

from spatialkit.core.episode import Fact, Journal
from spatialkit.core.messages import Image
from spatialkit.suites.rooms import prompts
from spatialkit.suites.rooms.options import RoomsOptions
from spatialkit.suites.rooms.scenes import scene_folder
from spatialkit.suites.rooms.vision.renderer import Renderer
from spatialkit.suites.rooms.world.actions import ParsedTurn, read_turn
from spatialkit.suites.rooms.world.changes import changes_between
from spatialkit.suites.rooms.world.exploration import Exploration
from spatialkit.suites.rooms.world.scene import Scene
from spatialkit.suites.rooms.world.turn import Turn


def revision_turns(max_turns: int) -> int:
    """Three quarters of the exploring budget: the paper's 15 turns after 20."""
    return max(2, round(0.75 * max_turns))


@dataclass(frozen=True)
class Stage:
    """What is settled before the first turn."""

    options: RoomsOptions
    scene: Scene
    changed: Scene | None  # the scene of the revision phase, if there is one
    max_turns: int


class Game:
    """One scene being played. Each thing shown to the agent is a fact with its words under "text"."""

    def __init__(self, options: RoomsOptions, journal: Journal) -> None:
        header, self.journal = journal.episode.header, journal
        scene, changed = Scene.from_dict(header.setup["scene"]), header.setup["changed"]
        self.stage = Stage(options, scene, changed and Scene.from_dict(changed), header.setup["max_turns"])
        self.world = Exploration(scene, options)
        self.turns_left = self.stage.max_turns if options.mode == "active" else 0
        self.renderer: Renderer | None = None
        if options.world != "text":
            from spatialkit.suites.rooms.vision.choice import open_renderer

            folder = scene_folder(options, header.seed) if options.renderer == "dataset" else None
            self.renderer = open_renderer(
                options.renderer, scene, options.picture_size, folder, options.floor_lines
            )

    def open(self) -> tuple[str, tuple[Image, ...]]:
        """The first message. Unless the mode is active, it holds all that the agent will learn."""
        briefing = self.journal.keep("briefing", self._briefing)
        texts, images = [briefing.data["text"]], list(briefing.images)
        for actions in self.journal.episode.header.setup["transcript"]:  # the proxy's, in the passive mode
            turn, shown = self._play(read_turn(actions), f"Image {len(images) + 1}", counted=False)
            texts.append(f"Turn {turn.number}: {turn.action}\n{shown.data['text']}")
            images += shown.images
        return "\n\n".join(texts), tuple(images)

    def step(self, plan: ParsedTurn) -> tuple[Turn, Fact]:
        turn, shown = self._play(plan, "The image", counted=True)
        self.turns_left = 0 if turn.final == "Term" else self.turns_left - 1
        return turn, shown

    def revise(self) -> str:
        """Make the changes, and give the notice of them."""
        stage = self.stage
        assert stage.changed is not None
        self.world.revise(stage.changed)
        self.turns_left = revision_turns(stage.max_turns)
        if self.renderer:
            self.renderer.change(stage.changed)
        count = len({name for name, _ in changes_between(stage.scene, stage.changed)})
        style = stage.options.revision_prompt
        notice = prompts.revision_notice(style, stage.scene, count, self.turns_left, stage.options)
        return str(self.journal.keep("revision", lambda: Fact({"text": notice})).data["text"])

    def close(self) -> None:
        if self.renderer:
            self.renderer.close()

    def _briefing(self) -> Fact:
        stage = self.stage
        pictures = self.renderer.briefing() if self.renderer else []
        texts = [prompts.briefing(stage.scene, stage.options.mode, stage.options)]
        texts += [f"Image {number}: {caption}" for number, (caption, _) in enumerate(pictures, 1)]
        if stage.options.mode == "active":
            texts.append(prompts.first_turn(stage.max_turns))
        if stage.options.mode == "described":
            texts.append(prompts.description(stage.scene))
        return Fact({"text": "\n\n".join(texts)}, tuple(image for _, image in pictures))

    def _play(self, plan: ParsedTurn, picture: str, counted: bool) -> tuple[Turn, Fact]:
        """Play a turn and record it. One that is already recorded stands, however its reply reads today."""
        fresh: Turn | None = None

        def make() -> Fact:
            nonlocal fresh
            fresh = turn = self.world.attempt(plan)
            view = self.renderer.view(turn.pose) if self.renderer and turn.final == "Observe" else None
            data = turn.to_dict()
            data["text"] = prompts.feedback(turn, self.stage.options, picture if view else None)
            if counted and turn.final != "Term":
                data["text"] += "\n" + prompts.remaining(self.turns_left - 1)
            if view is None:
                return Fact(data)
            return Fact({**data, "pixels": view.pixels}, (view.image,))

        shown = self.journal.keep(f"turn/{len(self.world.turns) + 1}", make)
        return self.world.commit(fresh or Turn.from_dict(shown.data)), shown
