"""The replay of an episode: one frame a turn, with the believed map over the true one."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import groupby
from operator import itemgetter

from spatialkit.core.episode import EXPLORE, Episode, Json
from spatialkit.core.replay import Area, AreaRole, Drawing, Frame, Line, Mark, MarkRole, rectangle
from spatialkit.suites.rooms.replay_words import RevisionWords, readings
from spatialkit.suites.rooms.scoring.belief_errors import UNCERTAIN
from spatialkit.suites.rooms.scoring.beliefs import belief_rows
from spatialkit.suites.rooms.scoring.timeline import Step, Timeline
from spatialkit.suites.rooms.scoring.turns import global_scores
from spatialkit.suites.rooms.world.candidates import Candidates
from spatialkit.suites.rooms.world.places import Place
from spatialkit.suites.rooms.world.scene import AGENT, Cell, Scene, runs
from spatialkit.suites.rooms.world.sight import floor_in_view

_CURVES = {"map_position": "map position", "map_direction": "map direction", "map_facing": "map facing"}


def _areas(role: AreaRole, cells: Iterable[Cell], name: str = "") -> Iterator[Area]:
    """Cells merged into few boxes: runs up each column, and equal runs side by side."""
    feet_by_run: dict[tuple[int, int], list[Cell]] = {}
    for (x, bottom), (_, top) in runs(cells, 1):
        feet_by_run.setdefault((bottom, top), []).append((x, bottom))
    for (bottom, top), feet in feet_by_run.items():
        for (left, _), (right, _) in runs(feet, 0):
            yield Area(role, rectangle(left - 0.5, bottom - 0.5, right + 0.5, top + 0.5), name)


def _ground(scene: Scene, steps: list[Step], shade_unseen: bool) -> Iterator[Area]:
    views = [floor_in_view(scene, s.pose) for s in steps if s.turn and s.turn.final == "Observe"]
    floor = {cell for room in scene.floor.values() for cell in room}
    is_looking = steps[-1].turn is not None and steps[-1].turn.final == "Observe"
    layers: dict[AreaRole, Iterable[Cell]] = {
        "floor": (cell for cell, ground in scene.plan.items() if ground != "wall"),
        "wall": (cell for cell, ground in scene.plan.items() if ground == "wall"),
        "unseen floor": floor.difference(*views) if shade_unseen else (),
        "field of view": views[-1] if is_looking else (),
    }
    for role, layer in layers.items():
        yield from _areas(role, map(scene.to_global, layer))


def _marks(step: Step, outdated: dict[str, Place]) -> Iterator[Line | Mark]:
    """Mark each true and believed place. `outdated` has the old places of changes not yet shown."""
    believed = step.probed.map.places if step.probed else {}
    for name, true in step.truth.items():
        belief = believed.get(name)
        role: MarkRole = (
            "agent" if name == AGENT else "door" if step.scene.entities[name].is_door else "truth"
        )
        if name != AGENT and (name not in step.first_seen or name in outdated):
            role = "not yet seen"
        elif name != AGENT and step.probed and not belief:
            role = "missing"
        yield Mark(role, true[:2], name, true.facing, labelled=name != AGENT)
        if belief:
            facing = belief.facing if true.facing else None
            yield Mark(
                "believed agent" if name == AGENT else "belief", belief[:2], name, facing, labelled=False
            )
            if belief[:2] != (known := outdated.get(name, true))[:2]:
                yield Line("error", (belief[:2], known[:2]))
    if step.probed:
        for name, place in step.probed.map.invented.items():
            yield Mark("invented", place[:2], name, place.facing)


def _draw(timeline: Timeline, step: Step, candidates: Candidates | None, unshown: set[str]) -> Drawing:
    scene = step.scene
    steps = [s for s in timeline.steps[: step.number + 1] if s.phase == step.phase]
    shapes: list[Area | Line | Mark] = [*_ground(scene, steps, not timeline.steps[0].first_seen)]
    (left, bottom), (right, top) = map(
        scene.to_global, ((0, 0), (len(scene.mask) - 1, len(scene.mask[0]) - 1))
    )
    if candidates:
        for name in (name for name in candidates.counts if name != AGENT):
            on_plan = [(x, y) for x, y in candidates.cells(name) if left <= x <= right and bottom <= y <= top]
            shapes += _areas("candidate cell", on_plan, name)
    path = [(0, 0), *(scene.to_global(cell) for s in steps if s.turn for cell in s.turn.path)]
    if len(path) > 1:
        shapes.append(Line("path", tuple(path)))
    if step.phase != EXPLORE:
        for name, old in timeline.explored.truth.items():
            if name != AGENT and old != (new := step.truth[name]):
                shapes.append(
                    Mark("before the change", old[:2], name, old.facing, labelled=old[:2] != new[:2])
                )
    marks = _marks(step, {name: timeline.explored.truth[name] for name in unshown})
    return Drawing((*shapes, *marks), (left - 0.5, bottom - 0.5, right + 0.5, top + 0.5))


def _wrong_and_uncertain(beliefs: list[Json]) -> tuple[set[tuple[str, str]], list[str]]:
    """One map's faults, as an entity and a part, and the entities that are off but fit the evidence."""
    wrong, uncertain = set(), []
    for row in (row for row in beliefs if row["error_kind"]):
        parts = [part for part in ("position", "facing") if row[f"{part}_ok"] is False]
        if row["error_kind"] == UNCERTAIN or (row["fits"] and parts == ["position", "facing"]):
            uncertain.append(row["entity"])
            parts = [] if row["error_kind"] == UNCERTAIN else ["facing"]
        wrong |= {(row["entity"], part) for part in parts}
    return wrong, sorted(uncertain)


def _in_words(faults: set[tuple[str, str]], beliefs: list[Json]) -> list[str]:
    """Each entity with its wrong parts and its kind of error, such as "chair (position: mirrored)"."""
    kinds, words = {row["entity"]: row["error_kind"] for row in beliefs}, []
    for name, own in groupby(sorted(faults), itemgetter(0)):
        parts = " and ".join(part for _, part in own)
        words.append("its own heading" if name == AGENT else f"{name} ({parts}: {kinds[name]})")
    return words


def frames(episode: Episode) -> list[Frame]:
    timeline, result, wrong = Timeline(episode), [], set[tuple[str, str]]()
    revision = RevisionWords(timeline)
    by_turn = groupby(belief_rows(timeline, {}), lambda row: row["turn"])
    beliefs = {turn: list(rows) for turn, rows in by_turn}
    for step, knowledge in timeline.with_knowledge():
        exploring, unshown, went_wrong = step.phase == EXPLORE, revision.unshown(step), list[str]()
        fact, act = step.fact or episode.facts.get("briefing"), timeline.reply("act", step.number)
        remarks = [revision.remark(step)]
        shown = [fact.data["text"]] if fact else []
        if step is timeline.explored and "revision" in episode.facts:
            shown.append(episode.facts["revision"].data["text"])
        scores = (
            {"information gain": knowledge.information_gain()} if exploring and timeline.steps[1:] else {}
        )
        if step.probed:
            measures = global_scores(step, timeline.scene.scale)
            scores |= {label: measures[column] for column, label in _CURVES.items()}
            if step.probed.map.parsed:
                known = [row for row in beliefs.get(step.number, ()) if row["entity"] not in unshown]
                was_wrong, (wrong, uncertain) = wrong, _wrong_and_uncertain(known)
                if step.probed.places.get(AGENT, step.truth[AGENT]).facing not in (None, step.pose.facing):
                    wrong.add((AGENT, "facing"))
                went_wrong = _in_words(wrong - was_wrong, known)
                if uncertain:
                    remarks.append(f"Uncertain (off, but a fair guess so far): {', '.join(uncertain)}.")
            else:
                went_wrong = [f"the whole map ({step.probed.outcome})"]
        result.append(
            Frame(
                title=(f"Turn {step.number}" if step.number else "Start")
                + ("" if exploring else ", after the changes"),
                said=act.text if act else f"(the proxy) {step.turn.action}" if step.turn else "",
                reasoning=act.reasoning if act else "",
                shown="\n\n".join(shown),
                images=fact.images if fact else (),
                believed=step.probed.reply.text if step.probed else "",
                draw=partial(
                    _draw, timeline, step, knowledge.candidates.frozen() if exploring else None, unshown
                ),
                scores=scores,
                went_wrong=tuple(went_wrong),
                remark="\n".join(filter(None, remarks)),
                readings=tuple(readings(timeline, step)),
            )
        )
    return result
