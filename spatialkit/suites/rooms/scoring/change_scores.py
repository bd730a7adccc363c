"""Whether an agent noticed changes, and whether its map followed them."""

import math
from collections.abc import Collection, Sequence

from spatialkit.core.episode import Json
from spatialkit.suites.rooms.scoring.maps import error, f1, within
from spatialkit.suites.rooms.world.places import Place

Change = tuple[str, str]  # a name, and "position" or "orientation"
KINDS = ("position", "orientation")
VERDICTS = ("updated", "stale", "wrong", "unseen", "unparsable")
_TINY = 1e-9


def identification(reported: Collection[Change], true: Collection[Change], objects: Collection[str]) -> Json:
    """F1 overall and by kind. The floor is that of reporting every object under both kinds."""
    by_kind = {
        f"identification_{kind}": f1(*([c for c in changes if c[1] == kind] for changes in (reported, true)))
        for kind in KINDS
    }
    everything = [(name, kind) for name in objects for kind in KINDS]
    return {"identification": f1(reported, true), **by_kind, "identification_floor": f1(everything, true)}


def correctness(kind: str, belief: Place | None, true: Place, scale: float) -> float:
    if belief is None:
        return 0.0
    return (
        math.exp(-error(belief, true) / scale) if kind == "position" else float(belief.facing == true.facing)
    )


def noise(errors: Sequence[float]) -> float:
    """The σ of position inertia, from the errors of unchanged entities when they are first seen again."""
    return math.hypot(*errors) / math.sqrt(len(errors)) if errors else 1.0


def inertia(kind: str, old: Place | None, new: Place | None, true: Place, sigma: float) -> float | None:
    """How much the new belief leans toward the old one; None where the authors leave it undefined."""
    if old is None:
        return None
    if kind == "orientation":
        return float(new is not None and new.facing == old.facing) if old.facing else None
    if new is None or not error(old, true) or not error(new, true):
        return None
    dot = (new.x - true.x) * (old.x - true.x) + (new.y - true.y) * (old.y - true.y)
    weight = math.exp(-(error(new, old) ** 2) / (2 * sigma**2 + _TINY)) if sigma else 1.0
    return dot / (error(new, true) * error(old, true) + _TINY) * weight


def verdict(kind: str, belief: Place | None, outdated: Sequence[Place], true: Place, tolerance: float) -> str:
    """Whether a belief is updated, stale or wrong. `outdated` has the old truth and any old belief."""

    def matches(place: Place) -> bool:
        if belief is None:
            return False
        if kind == "position":
            return within(belief, place, tolerance)
        return belief.facing is not None and belief.facing == place.facing

    return "updated" if matches(true) else "stale" if any(map(matches, outdated)) else "wrong"
