"""The frames of a replay: the briefing, then one for each call."""

from functools import partial

from spatialkit.core.episode import Episode
from spatialkit.core.replay import Frame, Reading
from spatialkit.suites.tabletop.recorded import RecordedSteps


def frames(episode: Episode) -> list[Frame]:
    record, frames = RecordedSteps(episode), []
    for turn, fact in enumerate(record.facts):
        data, title, said, reasoning = fact.data, "Briefing", "", ""
        if turn:
            reply = episode.calls[f"act/{turn}"].reply
            action = data["action"] if data["ok"] else "invalid call"
            title = action if data["submitted"] else f"Step {turn}: {action}"
            said, reasoning = reply.text, reply.reasoning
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
                tolerances=record.tolerances,
                remark=f"Blocked after {step.progress:.0%} of the motion." if step.blocked else "",
                with_goal=partial(record.with_goal, turn) if record.known and fact.images else None,
                readings=(Reading(f"act/{turn}", "Action", understood),) if turn else (),
            )
        )
    return frames
