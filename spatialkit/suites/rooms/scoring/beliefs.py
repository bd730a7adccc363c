"""The `beliefs` table: each entity seen so far, at each global probe."""

from collections.abc import Iterator

from spatialkit.core.episode import EXPLORE, Json
from spatialkit.suites.rooms.probes.maps import Place
from spatialkit.suites.rooms.scoring.maps import error, within
from spatialkit.suites.rooms.scoring.timeline import Step, Timeline

COMPONENTS = ("exists", "room_ok", "position_ok", "facing_ok")


def judge(step: Step, name: str, belief: Place | None, tolerance: int) -> Json:
    """A component that does not apply is None: a door's room, and the facing of what has no front."""
    entity, true = step.scene.entities[name], step.truth[name]
    rooms = belief and step.scene.rooms_at(step.scene.to_grid((round(belief.x), round(belief.y))))
    return {
        "exists": belief is not None,
        "room_ok": None if entity.is_door else rooms == entity.rooms,
        "position_error": belief and error(belief, true),
        "position_ok": belief is not None and within(belief, true, tolerance),
        "facing_ok": (belief is not None and belief.facing == true.facing) if true.facing else None,
    }


def belief_rows(timeline: Timeline, revised: dict[tuple[int, str], Json]) -> Iterator[Json]:
    """`revised` has more columns for the turn and name at which a changed object was seen again."""
    at_first_sight: dict[str, Json] = {}
    once_right: set[str] = set()
    pixels: dict[str, int] = {}
    for step, knowledge in timeline.with_knowledge():
        shown = step.fact.data.get("pixels") if step.fact else None
        if step.turn and shown is not None:
            for seen in step.turn.seen:
                pixels[seen.name] = max(pixels.get(seen.name, 0), shown.get(seen.name, 0))
        if not step.probed:
            continue
        exploring = step.phase == EXPLORE
        for name, first_seen in step.first_seen.items():
            belief, true = step.probed.places.get(name), step.truth[name]
            row: Json = {"phase": step.phase, "turn": step.number, "entity": name, "first_seen": first_seen}
            row |= judge(step, name, belief, timeline.options["tolerance"])
            applying = [row[part] for part in COMPONENTS if row[part] is not None]
            row |= {"components": sum(applying) / len(applying), "door": step.scene.entities[name].is_door}
            row |= zip(("x", "y", "facing"), belief or (None, None, None), strict=True)
            row |= {
                "true_x": true.x,
                "true_y": true.y,
                "true_facing": true.facing,
                "pixels": pixels.get(name),
            }
            row |= dict.fromkeys(("fits", "perception_error", "memory_error", "fault"))
            if exploring and name in knowledge.first_seen:
                cell = belief and (round(belief.x), round(belief.y))
                row["fits"] = cell is not None and knowledge.candidates.allows(name, cell)
            if exploring:
                if step.number == first_seen:
                    at_first_sight[name] = row
                if row["position_ok"] and row["facing_ok"] is not False:
                    once_right.add(name)
                elif name in once_right or name in at_first_sight:
                    row["fault"] = "memory" if name in once_right else "perception"
                row |= _split(at_first_sight.get(name), row)
            blank = dict.fromkeys(("change", "verdict", "correctness", "inertia"))
            yield row | revised.get((step.number, name), blank)


def _split(first: Json | None, now: Json) -> Json:
    """The position error as what it was at first sight, and what has been added since."""
    if first is None or first["position_error"] is None or now["position_error"] is None:
        return {}
    perceived = first["position_error"]
    return {"perception_error": perceived, "memory_error": now["position_error"] - perceived}
