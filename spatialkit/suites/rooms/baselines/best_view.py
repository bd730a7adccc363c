"""Choosing the view that says most about the scenes that are still possible."""

from functools import cache

import numpy as np

from spatialkit.core.headings import HEADINGS, to_local
from spatialkit.core.seeding import stream
from spatialkit.suites.rooms.observer.evidence import Evidence
from spatialkit.suites.rooms.observer.relations import REACH, Ints
from spatialkit.suites.rooms.observer.sampler import sample_positions
from spatialkit.suites.rooms.world.scene import AGENT
from spatialkit.suites.rooms.world.sight import locate

SAMPLES = 100


@cache
def _label_numbers() -> Ints:
    """A number for the labels of each offset (right, ahead), and 0 out of view. Indices may be negative."""
    table, numbers = np.zeros((2 * REACH + 1,) * 2, np.int64), dict[tuple[str, str, bool], int]()
    for ahead in range(1, REACH + 1):
        for right in range(-ahead, ahead + 1):
            table[right, ahead] = numbers.setdefault(locate(right, ahead, "north"), len(numbers) + 1)
    return table


def best_view(evidence: Evidence) -> tuple[str, str] | None:
    """The anchor and heading whose view the fewest pairs of possible scenes share; None if all share all."""
    samples = sample_positions(evidence, SAMPLES)
    if samples is None:
        return None
    column = {name: index for index, name in enumerate(evidence.facings)}
    weights = stream(0, "views").integers(2**40, size=len(column))  # to make a whole view one number
    best, fewest = None, SAMPLES**2
    for anchor in (name for name in column if name != AGENT):
        names = {name for room in evidence.rooms[anchor] for name in evidence.members[room]} - {AGENT}
        around = [column[name] for name in names]
        offsets = (samples[:, around] - samples[:, column[anchor], None]).clip(-REACH, REACH)
        if (offsets == offsets[0]).all():
            continue
        for heading in HEADINGS:
            right, ahead = to_local(offsets[..., 0], offsets[..., 1], heading)  # type: ignore[type-var]
            views = _label_numbers()[right, ahead] @ weights[around]
            if (pairs := int(np.count_nonzero(views[:, None] == views))) < fewest:
                best, fewest = (anchor, heading), pairs
    return best
