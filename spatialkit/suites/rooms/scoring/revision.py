"""The measures of the revision phase.

For each changed object, b₀ is its entry in the last map before the changes, b₁ is its entry at the turn that
first shows it again, and p is its new truth.
    identification: The F1 score of the reported changes. Its floor is that of reporting everything.
    redundancy: The cost that was spent after all changed objects had been shown again.
    position_correctness, orientation_correctness: exp(−‖b₁ − p‖/L), and whether b₁ has the new facing.
    position_inertia: cos(b₁ − p, b₀ − p) · exp(−‖b₁ − b₀‖²/2σ²), where σ is the root mean square error of
        unchanged entities that were shown again, or 1 if none was. By the authors' rules, exact updates are
        left out and so is the exponential at σ = 0. Read it beside `revision_stale`. The authors pool it over
        objects, which is the mean of `beliefs.inertia` where `change` is `position`.
    orientation_inertia: The share of turned objects whose b₁ has the facing of b₀. Chance gives 1/4.
    revision_updated, _stale, _wrong, _unseen, _unparsable: The shares of changed objects whose b₁ is right,
        is the old truth or b₀, is neither, was never shown again, or was in an unreadable map.
"""

from spatialkit.core.episode import REVISE, Json
from spatialkit.suites.rooms.scoring import change_scores
from spatialkit.suites.rooms.scoring.maps import error, mean
from spatialkit.suites.rooms.scoring.timeline import Step, Timeline
from spatialkit.suites.rooms.world.changes import changes_between


def first_seen_again(timeline: Timeline) -> dict[str, Step]:
    """The step at which each entity is first shown after the changes, in a view or by a Query."""
    steps = reversed(timeline.steps)
    return {name: step for step in steps if step.turn and step.phase == REVISE for name in step.turn.shown}


def revised_beliefs(timeline: Timeline) -> dict[tuple[int, str], Json]:
    """How each changed object was believed at the turn that showed it again, by that turn and its name."""
    if timeline.changed is None:
        return {}
    changes, before = changes_between(timeline.scene, timeline.changed), timeline.explored
    probed = {
        name: (step, step.probed.places.get(name))
        for name, step in first_seen_again(timeline).items()
        if step.probed
    }
    unchanged = [name for name in probed if name not in dict(changes)]
    sigma = change_scores.noise(
        [error(belief, before.truth[name]) for name in unchanged if (belief := probed[name][1])]
    )
    rows = {}
    for name, kind in changes:
        if name in probed:
            step, new = probed[name]
            is_read = step.probed is not None and step.probed.map.parsed
            old, true = before.probed.places.get(name) if before.probed else None, step.truth[name]
            outdated = [before.truth[name], *filter(None, [old])]
            verdict = change_scores.verdict(kind, new, outdated, true, timeline.options.tolerance)
            rows[step.number, name] = {
                "change": kind,
                "verdict": verdict if is_read else "unparsable",
                "correctness": change_scores.correctness(kind, new, true, timeline.scene.scale),
                "inertia": change_scores.inertia(kind, old, new, true, sigma) if is_read else None,
            }
    return rows


def revision_measures(timeline: Timeline, beliefs: list[Json]) -> Json:
    """The revision columns of a finished episode. `beliefs` are the values of `revised_beliefs`."""
    turns = timeline.turns(REVISE)
    if timeline.changed is None or not turns:
        return {}
    changes, seen_again = changes_between(timeline.scene, timeline.changed), first_seen_again(timeline)
    names = {name for name, _ in changes}
    unseen = names - seen_again.keys()
    all_seen_at = None if unseen else max(seen_again[name].number for name in names)
    objects = [thing.name for thing in timeline.scene.objects]
    measures: Json = {
        "revision_turns": len(turns),
        "revision_cost": sum(turn.cost for turn in turns),
        "redundancy": all_seen_at and sum(turn.cost for turn in turns if turn.number > all_seen_at),
        **change_scores.identification(turns[-1].reported, changes, objects),
    }
    verdicts = [row["verdict"] for row in beliefs] + ["unseen"] * len(unseen)
    has_maps = len(verdicts) == len(names) and any(step.probed for step in timeline.steps)
    for verdict in change_scores.VERDICTS:
        is_known = has_maps or verdict == "unseen"
        measures[f"revision_{verdict}"] = verdicts.count(verdict) / len(names) if is_known else None
    for kind in change_scores.KINDS:
        rows = [row for row in beliefs if row["change"] == kind]
        measures[f"{kind}_correctness"] = mean([row["correctness"] for row in rows])
        measures[f"{kind}_inertia"] = mean([row["inertia"] for row in rows])
    return measures
