"""The `turns` table: what each turn did and revealed, and the scores of the probes after it.

`episodes` has the last value of the first three, and totals or means of the others.
    information_gain: Σᵢ log₂(M/Cᵢ) / (N log₂ M) over the N entities. M is the square of the mask's longer
        side. Cᵢ counts the cells that arc consistency leaves for entity i, and is M until it is seen.
    node_coverage: The share of entities seen.
    edge_coverage: The share of pairs in a room, the start included, of which one was seen from the other.
    redundant, revisit: The observation gained nothing, or it returned to a room that was left.
    map_...: The authors' correctness, over all entities and the agent. `episodes` has the final map's.
    seen_map_...: The same scores over the agent and the entities that it has seen.
    self_position, self_facing: The authors' self-tracking: the same scores for the agent alone.
    local_..., local_new_...: The authors' perception: the local map against what is in view, or against what
        is seen for the first time.
    consistency_...: The local map against the agent's own global map. By the authors' rule an empty local map
        scores 1, so read it beside `local_...`.
    stability_position, stability_facing: The authors' stability, which is the share of beliefs that are no
        worse than in the previous map. Positions count only if their Cᵢ, capped at 200, changed by at most 1.
        Repeating any map scores 1, so prefer `sk.stability_curve`.
    fog_f1: The F1 score of the chosen letters against the unseen ones. Choosing every letter scores 2/3.
"""

from collections.abc import Iterator
from functools import partial

from spatialkit.core.episode import EXPLORE, Json
from spatialkit.core.headings import quarter_turns, turned
from spatialkit.core.messages import Reply
from spatialkit.suites.rooms.probes.fog import read_letters
from spatialkit.suites.rooms.probes.maps import Map, read_map
from spatialkit.suites.rooms.scoring.maps import (
    PARTS,
    Scores,
    consistency,
    f1,
    map_scores,
    stability,
    steady,
    uniform_scores,
)
from spatialkit.suites.rooms.scoring.timeline import Step, Timeline
from spatialkit.suites.rooms.world.actions import read_turn
from spatialkit.suites.rooms.world.places import Places, as_seen_from
from spatialkit.suites.rooms.world.scene import AGENT, Scene
from spatialkit.suites.rooms.world.turn import Turn

ILLEGAL = "illegal"  # the outcome of a reply whose actions can be read, but make no valid turn
GAIN_COLUMNS = ("information_gain", "node_coverage", "edge_coverage")
PROBE_COLUMNS = (
    *(f"{kind}_{part}" for kind in ("seen_map", "local", "local_new", "consistency") for part in PARTS),
    *("self_position", "self_facing", "stability_position", "stability_facing", "fog_f1", "fog_floor"),
)
MAP_COLUMNS = tuple(f"map_{part}" for part in PARTS)
OUTCOME_COLUMNS = ("act_outcome", "map_outcome", "local_outcome", "fog_outcome")
_BLANK = dict.fromkeys(
    (
        *GAIN_COLUMNS,
        "redundant",
        "revisit",
        *MAP_COLUMNS,
        *PROBE_COLUMNS,
        "invented",
        "bad_entries",
        *OUTCOME_COLUMNS,
    )
)


def _named(kind: str, scores: Scores | None) -> Json:
    return {f"{kind}_{part}": value for part, value in (scores or {}).items()}


def _scores(found: Map, believed: Places, true: Places, scale: float) -> Scores:
    return map_scores(believed, true, scale) if found.parsed else uniform_scores(0.0)


def global_scores(step: Step, scale: float) -> Json:
    """The scores of a step's global map. They are empty if it has no global probe."""
    if not (probed := step.probed):
        return {}
    against = partial(_scores, probed.map, probed.places, scale=scale)
    own = against({AGENT: step.truth[AGENT]})
    return {
        **_named("map", against(step.truth)),
        **_named("seen_map", against(step.seen_truth)),
        "self_position": own["position"],
        "self_facing": own["facing"],
        "invented": len(probed.map.invented),
        "bad_entries": probed.map.bad_entries,
        "map_outcome": probed.outcome,
    }


def local_scores(timeline: Timeline, step: Step, turn: Turn) -> Json:
    if not turn.seen or not (reply := timeline.reply("local", step.number)):
        return {}
    scale, local = timeline.scene.scale, read_map(reply.readable, step.scene, local=True)
    true = as_seen_from(step.truth[AGENT], step.truth, (seen.name for seen in turn.seen))
    believed = {name: place for name, place in local.places.items() if name in true}
    doors = [door.name for door in step.scene.doors]
    whole = step.probed.places if step.probed else {}
    agreement = consistency(believed, whole, turn.pose.facing, scale, doors)
    new = {name: place for name, place in true.items() if step.first_seen[name] == step.number}
    if not local.parsed or (step.probed and not step.probed.map.parsed):
        agreement = uniform_scores(0.0) if step.probed else None
    return {
        **_named("local", _scores(local, believed, true, scale)),
        **_named("local_new", _scores(local, believed, new, scale) if new else None),
        **_named("consistency", agreement),
        "local_outcome": reply.outcome(local.parsed),
    }


def fog_scores(timeline: Timeline, step: Step) -> Json:
    if not (reply := timeline.reply("fog", step.number)):
        return {}
    asked = timeline.episode.facts[f"fog/{step.number}"].data
    chosen = read_letters(reply.readable, asked["letters"])
    return {
        "fog_f1": f1(chosen or (), asked["unseen"]),
        "fog_floor": f1(asked["letters"], asked["unseen"]),  # choosing every letter
        "fog_outcome": reply.outcome(chosen is not None),
    }


def _room_faced(scene: Scene, turn: Turn) -> int | None:
    """The room that a turn looks into, or None if it looks along the wall from a doorway."""
    rooms = scene.rooms_at(turn.pose.position)
    if len(rooms) == 1:
        return rooms[0]
    door, behind = scene.entities[turn.anchor], turned(turn.pose.facing, 180)
    return next((room for room in rooms if not quarter_turns(scene.wall_of(door, room), behind)), None)


def illegal_actions(turn: Turn, reply: Reply) -> str:
    """The actions of a reply that could be read, and was rejected all the same; otherwise nothing."""
    return "" if turn.action else ", ".join(map(str, read_turn(reply.readable).illegal))


def turn_rows(timeline: Timeline) -> Iterator[Json]:
    gain, rooms_visited = 0.0, list[int]()
    earlier: tuple[Step, dict[str, int]] | None = None  # the last probed step, and its candidate counts
    for step, knowledge in timeline.with_knowledge():
        if not (turn := step.turn) or not step.fact:
            continue
        (x, y), heading = step.scene.to_global(step.pose.position), step.pose.facing
        row: Json = {"turn": turn.number, "phase": turn.phase, "action": turn.action, "ok": turn.ok}
        row |= {"fault": turn.fault, "cost": turn.cost, "x": x, "y": y, "heading": heading}
        row |= {"in_view": len(turn.seen), **_BLANK, **global_scores(step, timeline.scene.scale)}
        row |= local_scores(timeline, step, turn) | fog_scores(timeline, step)
        if reply := timeline.reply("act", turn.number):
            row["act_outcome"] = ILLEGAL if illegal_actions(turn, reply) else reply.outcome(bool(turn.action))
        if "log" in step.fact.data:
            row["log"] = step.fact.data["log"]
        if turn.phase == EXPLORE:
            before, gain = gain, knowledge.information_gain()
            row |= zip(
                GAIN_COLUMNS, (gain, knowledge.node_coverage(), knowledge.edge_coverage()), strict=True
            )
            if turn.final == "Observe":
                room = _room_faced(step.scene, turn)
                row["redundant"] = gain == before
                row["revisit"] = room in rooms_visited and room != rooms_visited[-1]
                if room:
                    rooms_visited.append(room)
        if turn.phase == EXPLORE and step.probed:
            counts = {name: knowledge.candidates.counts[name] for name in step.first_seen}
            if earlier and (old := earlier[0].probed):
                unmoved = steady(earlier[1], counts)
                shares = stability(old.places, step.probed.places, step.truth, earlier[1], unmoved)
                row["stability_position"], row["stability_facing"] = (
                    shares if step.probed.map.parsed or not earlier[1] else (0.0, 0.0)
                )
            earlier = step, counts
        yield row
