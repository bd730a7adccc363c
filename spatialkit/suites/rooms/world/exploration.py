"""The rules of moving and looking."""

from spatialkit.core.episode import EXPLORE, REVISE
from spatialkit.core.headings import turned
from spatialkit.core.reading.values import read_number
from spatialkit.suites.rooms.levels import PAPER_RULES, Rules
from spatialkit.suites.rooms.world.actions import Action, ParsedTurn
from spatialkit.suites.rooms.world.report import read_changes
from spatialkit.suites.rooms.world.scene import AGENT, Entity, Pose, Scene, name_spelled
from spatialkit.suites.rooms.world.sight import observe, visible
from spatialkit.suites.rooms.world.turn import Located, Turn

ANGLES = (0, 90, -90, 180, -180, 270, -270)


class _Failed(Exception):
    """An action cannot be carried out; the message is for the agent."""


class Exploration:
    """An agent's pose and sightings in a scene, changed a turn at a time."""

    def __init__(self, scene: Scene, rules: Rules = PAPER_RULES) -> None:
        self.scene, self.rules = scene, rules
        self.phase = EXPLORE
        self.pose, self.anchor = scene.start, AGENT
        self.observed: set[str] = set()
        self.turns: list[Turn] = []

    def revise(self, changed: Scene) -> None:
        """Start again from the starting pose in the changed scene. What was observed stays a jump target."""
        self.scene, self.phase = changed, REVISE
        self.pose, self.anchor = changed.start, AGENT

    def play(self, plan: ParsedTurn) -> Turn:
        return self.commit(self.attempt(plan))

    def commit(self, turn: Turn) -> Turn:
        self.pose, self.anchor = turn.pose, turn.anchor
        self.observed.update(sighting.name for sighting in turn.seen)
        self.turns.append(turn)
        return turn

    def attempt(self, plan: ParsedTurn, refuse: Action | None = None) -> Turn:
        """The turn that a plan would give, changing nothing. `refuse` is one of its actions, made to fail."""
        text = ", ".join(map(str, plan.actions))
        turn = Turn(len(self.turns) + 1, self.phase, text, self.pose, self.anchor, fault=plan.fault)
        for action in plan.actions:
            try:
                if action is refuse:
                    raise _Failed("it was refused")
                self._apply(action, turn)
            except _Failed as failure:
                turn.fault = f"{action.verb}({action.argument:.60}) failed: {failure}."
                if action.verb != "Query":
                    self._apply(Action("Observe"), turn)
                break
        return turn

    def _apply(self, action: Action, turn: Turn) -> None:
        match action.verb:
            case "Rotate":
                angle = read_number(action.argument)
                if angle is None or angle not in ANGLES:
                    raise _Failed("the angle must be 0, ±90, ±180 or ±270")
                turn.pose = Pose(turn.pose.position, turned(turn.pose.facing, int(angle)))
                turn.motions += (f"Rotate({angle:.0f})",)
                return
            case "JumpTo":
                target = self._observed(action.argument)
                if not any(entity is target for entity in visible(self.scene, turn.pose)):
                    raise _Failed("it is not in your view from here")
                turn.pose, turn.anchor = Pose(target.position, turn.pose.facing), target.name
                turn.path += (target.position,)
                turn.motions += (f"JumpTo({target.name})",)
                return
            case "Observe":
                turn.seen, near = observe(self.scene, turn.pose)
                turn.near = near if self.rules.pair_lines else ()
            case "Query":
                if not self.rules.allow_query:
                    raise _Failed("there is no such action here")
                target = self._observed(action.argument)
                turn.located = Located(target.name, self.scene.to_global(target.position), target.facing)
            case "Term" if self.phase == REVISE:
                turn.reported = tuple(read_changes(action.argument, self.scene.entities))
        turn.final = action.verb

    def _observed(self, spelling: str) -> Entity:
        name = name_spelled(spelling, self.scene.names)
        if name is None:
            raise _Failed("nothing has that name")
        if name not in self.observed:
            raise _Failed("you have not observed it yet")
        return self.scene.entities[name]
