"""The `beliefs` table: each entity seen so far, at each global probe.

The main columns are:
    exists, room_ok, position_ok, facing_ok: It is in the map, in the right room, within `tolerance`, and
        facing the right way. `components` is their mean, and `ideal_...` has the ideal observer's flags.
    position_error: The distance from `x`, `y` to `true_x`, `true_y`, in cells.
    fits: The views so far still allow the believed cell.
    perception_error, memory_error: The error at first sight, and what has been added since. Labels are
        coarse, so even the ideal observer has some of the first. They need a probe at first sight.
    fault: For a belief that the evidence rules out, `memory` if it was once right, or else `perception`.
    first_seen, last_seen, times_seen: The turns of the first and latest sightings, and their number.
    context_chars: The length of the conversation that asked for the map, before any window or method.
    pixels: The most pixels of it that any picture has shown. 0 means that it was hidden.
"""

from collections import Counter
from collections.abc import Iterator

from spatialkit.core.episode import EXPLORE, Json
from spatialkit.suites.rooms.observer.posterior import ideal_map
from spatialkit.suites.rooms.scoring.belief_errors import UNCERTAIN, BeliefErrors
from spatialkit.suites.rooms.scoring.maps import error, within
from spatialkit.suites.rooms.scoring.possible import Possible
from spatialkit.suites.rooms.scoring.timeline import Step, Timeline
from spatialkit.suites.rooms.world.places import Place, Places

COMPONENTS = ("exists", "room_ok", "position_ok", "facing_ok")
_IDEAL_COLUMNS = {f"ideal_{part}": part for part in COMPONENTS}
_NOT_EXPLORING = dict.fromkeys(("fits", "perception_error", "memory_error", "fault"))
_NOT_REVISED = dict.fromkeys(("change", "verdict", "correctness", "inertia"))


def judge(step: Step, name: str, belief: Place | None, tolerance: int) -> Json:
    """Compare a belief with the truth. A door's room, and the facing of what has no front, are None."""
    entity, true = step.scene.entities[name], step.truth[name]
    rooms = belief and step.scene.rooms_at(step.scene.to_grid((round(belief.x), round(belief.y))))
    return {
        "exists": belief is not None,
        "room_ok": None if entity.is_door else rooms == entity.rooms,
        "position_error": belief and error(belief, true),
        "position_ok": belief is not None and within(belief, true, tolerance),
        "facing_ok": (belief is not None and belief.facing == true.facing) if true.facing else None,
    }


def _ideal_map(timeline: Timeline, step: Step) -> Places:
    """The ideal observer's single map after the same turns; empty where it has none."""
    if step.phase != EXPLORE or not timeline.has_route:
        return {}
    return step.truth if timeline.options.mode == "described" else ideal_map(timeline.evidence(step))


class _Sightings:
    """How recently, how often and how large each entity has been shown."""

    def __init__(self) -> None:
        self._last: dict[str, int] = {}
        self._times: Counter[str] = Counter()
        self._pixels: dict[str, int] = {}

    def add(self, step: Step) -> None:
        shown = step.fact.data.get("pixels") if step.fact else None
        if step.turn:
            for name in (seen.name for seen in step.turn.seen):
                self._last[name] = step.number
                self._times[name] += 1
                if shown is not None:
                    self._pixels[name] = max(self._pixels.get(name, 0), shown.get(name, 0))

    def of(self, name: str) -> Json:
        last, times = self._last.get(name, 0), self._times[name]
        return {"last_seen": last, "times_seen": times, "pixels": self._pixels.get(name)}


def _row(step: Step, name: str, belief: Place | None, ideal: Places, tolerance: int) -> Json:
    true, judged = step.truth[name], judge(step, name, belief, tolerance)
    row: Json = {"phase": step.phase, "turn": step.number, "entity": name}
    row |= {"first_seen": step.first_seen[name], **judged}
    applying = [row[part] for part in COMPONENTS if row[part] is not None]
    row |= {"components": sum(applying) / len(applying), "door": step.scene.entities[name].is_door}
    row |= zip(("x", "y", "facing"), belief or (None, None, None), strict=True)
    row |= {"true_x": true.x, "true_y": true.y, "true_facing": true.facing}
    best = judged if belief == ideal.get(name) else judge(step, name, ideal.get(name), tolerance)
    return row | {column: best[part] if ideal else None for column, part in _IDEAL_COLUMNS.items()}


def belief_rows(timeline: Timeline, revised: dict[tuple[int, str], Json]) -> Iterator[Json]:
    """The rows of `beliefs`. `revised` adds columns where a changed object was seen again."""
    if not any(step.probed for step in timeline.steps):
        return
    at_first_sight: dict[str, Json] = {}
    once_right: set[str] = set()
    sightings, possible = _Sightings(), Possible(timeline)
    errors = BeliefErrors(timeline, possible)
    for step in timeline.steps:
        sightings.add(step)
        possible.add(step)
        ideal = _ideal_map(timeline, step) if step.probed else {}
        kinds = errors.kinds(step, ideal)
        if not step.probed:
            continue
        context = timeline.context_chars(step)
        for name, first_seen in step.first_seen.items():
            belief, kind = step.probed.places.get(name), kinds.get(name)
            row = _row(step, name, belief, ideal, timeline.options.tolerance)
            row["outcome"] = step.probed.outcome
            row |= {**sightings.of(name), "context_chars": context, "error_kind": kind, **_NOT_EXPLORING}
            if step.phase == EXPLORE:
                if possible.count(name):
                    row["fits"] = belief is not None and possible.allows(name, belief)
                if step.number == first_seen:
                    at_first_sight[name] = row
                if kind is None:
                    once_right.add(name)
                elif kind != UNCERTAIN and (name in once_right or name in at_first_sight):
                    row["fault"] = "memory" if name in once_right else "perception"
                row |= _split(at_first_sight.get(name), row)
            yield row | revised.get((step.number, name), _NOT_REVISED)


def _split(first: Json | None, now: Json) -> Json:
    """The position error as what it was at first sight, and what has been added since."""
    if first is None or first["position_error"] is None or now["position_error"] is None:
        return {}
    perceived = first["position_error"]
    return {"perception_error": perceived, "memory_error": now["position_error"] - perceived}
