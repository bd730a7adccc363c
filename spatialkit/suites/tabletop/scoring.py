"""Table rows and frames, from the record alone."""

from functools import cached_property, partial
from typing import TYPE_CHECKING

from spatialkit.core.drawing import Frame, Reading
from spatialkit.core.episode import Episode, Fact, Json
from spatialkit.core.errors import SpatialkitError
from spatialkit.core.messages import Image
from spatialkit.core.registry import registered
from spatialkit.core.suite import Rows
from spatialkit.suites.tabletop.episode import new_env, scene_of
from spatialkit.suites.tabletop.failures import Step, commonest_fault, failure
from spatialkit.suites.tabletop.options import TabletopOptions
from spatialkit.suites.tabletop.tasks import TASK_KIND, task_names

if TYPE_CHECKING:
    from spatialkit.suites.tabletop.env import TabletopEnv

_ERRORS = ("position_error_cm", "angle_error_deg")
_USUALLY_NEEDED = 3  # stands in for the `steps_needed` of a task that gives none


class _Record:
    """An episode's steps, from the briefing on, and its world, which is built only if they lack something."""

    def __init__(self, episode: Episode) -> None:
        self.episode, self.task = episode, episode.header.options["task"]
        self.facts: list[Fact] = []
        while (fact := episode.facts.get(f"step/{len(self.facts)}")) is not None:
            self.facts.append(fact)

    @property
    def known(self) -> bool:
        return self.task in task_names() or self.task in registered(TASK_KIND)

    @cached_property
    def env(self) -> "TabletopEnv | None":
        """None unless this release has the task, and builds the scene that was played."""
        header = self.episode.header
        if not self.known:
            return None
        given = {
            name: value for name, value in header.options.items() if name in TabletopOptions.model_fields
        }
        env = new_env(TabletopOptions.parse(given, header.episode))
        env.load(header.seed, self.facts[0].data["state"])
        return env if scene_of(env.task, header.seed) == header.setup["scene"] else None

    @cached_property
    def score(self) -> float | None:
        """As recorded, unless the task is a loaded plug-in, whose `score` may have been corrected."""
        recorded: float | None = self.facts[-1].data.get("score") if self.facts else None
        if recorded is None or self.task in task_names() or self.env is None:
            return recorded
        self.env.restore(self.facts[-1].data["state"])
        return float(self.env.task.score(self.env.world))

    @cached_property
    def measured(self) -> list[Json]:
        return [fact.data.get("measured") or self._from_states(turn) for turn, fact in enumerate(self.facts)]

    def _from_states(self, turn: int) -> Json:
        from spatialkit.suites.tabletop.measuring import from_states

        if self.env is None:
            return {"errors": {}, "misses": [], "progress": None, "solved": False}
        found = from_states(self.env, self.facts[turn - 1].data if turn else None, self.facts[turn].data)
        return found | {"steps_needed": self.env.task.steps_needed}

    def outcome(self, turn: int) -> str:
        return self.episode.calls[f"act/{turn}"].reply.outcome(self.facts[turn].data["parsed"])

    def step(self, turn: int) -> Step:
        data, found = self.facts[turn].data, self.measured[turn]
        if not turn:
            return Step(0, found["misses"])
        moved = data["ok"] and not data["action"].startswith(("Look(", "Submit("))
        fault = None if data["ok"] else self.outcome(turn).replace("answered", "invalid calls")
        return Step(
            turn, found["misses"], found["solved"], moved, found["progress"], found.get("aimed"), fault
        )

    def with_goal(self, turn: int) -> tuple[Image, ...]:
        if self.env is None:
            raise SpatialkitError("The goal cannot be drawn: this release builds another scene for the seed.")
        self.env.restore(self.facts[turn].data["state"])
        cameras = [self.env.world.camera] if turn else self.env.world.scene.cameras
        return tuple(Image.from_pixels(self.env.picture(camera, goal=True)) for camera in cameras)


def _errors(measured: list[Json]) -> Json:
    """Each measurement at the end, and the two errors where the episode came nearest to its goal."""
    final = measured[-1]["errors"] if measured else {}
    nearest = min(measured, key=lambda each: max(each["misses"], default=0))["errors"] if measured else {}
    return dict.fromkeys(_ERRORS) | final | {f"best_{name}": nearest.get(name) for name in _ERRORS}


def rows(episode: Episode) -> Rows:
    record = _Record(episode)
    steps = [record.step(turn) for turn in range(len(record.facts))]
    turns = []
    for step in steps[1:]:
        data = record.facts[step.turn].data
        row = {
            "turn": step.turn,
            "phase": "act",
            "action": data["action"],
            "ok": data["ok"],
            "outcome": record.outcome(step.turn),
            "camera": data["state"]["camera"],
            "progress": step.progress,
            "blocked": step.blocked,
        }
        errors = dict.fromkeys(_ERRORS) | record.measured[step.turn]["errors"]
        turns.append(row | errors | row)  # a task's own measurement cannot replace a column
    last, score = record.facts[-1].data if turns else {}, record.score
    account, causes = None, []
    if score is not None and score < 1:
        needed = record.measured[0].get("steps_needed") or _USUALLY_NEEDED
        account, turn = failure(steps, last["submitted"], score, needed)
        cause = commonest_fault(steps) if account == "invalid calls" else account
        causes.append({"cause": cause, "lost": 1 - score, "turn": turn})
    summary = {
        "score": score,
        "floor": 0.0,
        "ceiling": 1.0,
        "solved": None if score is None else score == 1,
        "goal": episode.header.setup["goal"],
        "turns": len(turns),
        "steps": last.get("steps", 0),
        "submitted": last.get("submitted", False),
        "invalid": sum(not turn["ok"] for turn in turns),
        "unparsable": sum(turn["outcome"] == "unparsable" for turn in turns),
        "failure": account,
    }
    return Rows(summary | _errors(record.measured) | summary, turns, causes=causes)


def frames(episode: Episode) -> list[Frame]:
    record, frames = _Record(episode), []
    for turn, fact in enumerate(record.facts):
        data, title, said, reasoning = fact.data, "Briefing", "", ""
        if turn:
            reply, action = (
                episode.calls[f"act/{turn}"].reply,
                data["action"] if data["ok"] else "invalid call",
            )
            title, said, reasoning = (
                action if data["submitted"] else f"Step {turn}: {action}",
                reply.text,
                reply.reasoning,
            )
        step = record.step(turn)
        understood = (data["action"] or "an invalid call") if turn and data["parsed"] else None
        frames.append(
            Frame(
                title,
                said=said,
                reasoning=reasoning,
                shown=data["text"],
                images=fact.images,
                scores={} if data.get("score") is None else {"score": record.score or 0.0},
                measures=record.measured[turn]["errors"],
                remark=f"Blocked after {step.progress:.0%} of the motion." if step.blocked else "",
                with_goal=partial(record.with_goal, turn) if record.known and fact.images else None,
                readings=(Reading(f"act/{turn}", "Action", understood),) if turn else (),
            )
        )
    return frames
