"""Table rows and frames, from the record alone."""

from collections.abc import Iterator

from spatialkit.core.drawing import Frame
from spatialkit.core.episode import Call, Episode, Fact, Json
from spatialkit.core.registry import registered
from spatialkit.core.suite import Rows
from spatialkit.suites.tabletop.episode import new_task, scene_of
from spatialkit.suites.tabletop.options import TabletopOptions
from spatialkit.suites.tabletop.tasks import TASK_KIND, task_names


def _steps(episode: Episode) -> Iterator[tuple[int, Call, Fact]]:
    turn = 1
    while (fact := episode.facts.get(f"step/{turn}")) is not None:
        yield turn, episode.calls[f"act/{turn}"], fact
        turn += 1


def _final_score(episode: Episode, last: Json) -> float | None:
    """As recorded, unless the task is a loaded plug-in, whose `score` may have been corrected."""
    recorded: float | None = last.get("score")
    name, seed = episode.header.options["task"], episode.header.seed
    if recorded is None or name in task_names() or name not in registered(TASK_KIND):
        return recorded
    from spatialkit.suites.tabletop.physics.world import World

    task = new_task(TabletopOptions.parse(episode.header.options, episode.header.episode), seed)
    if scene_of(task, seed) != episode.header.setup["scene"]:
        return recorded
    world = World(task.scene)
    world.restore(last["state"])
    return float(task.score(world))


def rows(episode: Episode) -> Rows:
    turns, last = [], {}
    for turn, call, fact in _steps(episode):
        last = fact.data
        turns.append(
            {
                "turn": turn,
                "phase": "act",
                "action": last["action"],
                "ok": last["ok"],
                "outcome": call.reply.outcome(last["parsed"]),
                "camera": last["state"]["camera"],
            }
        )
    score = _final_score(episode, last)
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
    }
    return Rows(summary, turns)


def frames(episode: Episode) -> list[Frame]:
    briefing = episode.facts.get("step/0")
    frames = [Frame("Briefing", shown=briefing.data["text"], images=briefing.images)] if briefing else []
    for turn, call, fact in _steps(episode):
        data = fact.data
        action = data["action"] if data["ok"] else "invalid call"
        frames.append(
            Frame(
                action if data["submitted"] else f"Step {turn}: {action}",
                said=call.reply.text,
                reasoning=call.reply.reasoning,
                shown=data["text"],
                images=fact.images,
                scores={} if data["score"] is None else {"score": _final_score(episode, data) or 0.0},
            )
        )
    return frames
