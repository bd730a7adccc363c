"""Following right beliefs to later probes, which is what stability curves and `retention` count."""

from collections.abc import Iterator, Sequence
from itertools import count, islice

import numpy as np
from numpy.typing import NDArray

from spatialkit.core.episode import REVISE, Json

Indices = NDArray[np.intp]
RETENTION_PROBES = 3  # few, so that long and short episodes are held to the same lags


def followed(spells: Indices, first: Indices) -> Iterator[tuple[Indices, Indices]]:
    """The `first` rows, each with a later row of its spell: the next, then the one after, and so on.

    A spell is the probes of one entity from a sighting until the next sighting. Rows are in the order of
    their spells, and then of their turns.
    """
    for step in count(1):
        first = first[first + step < len(spells)]
        first = first[spells[first + step] == spells[first]]
        if not len(first):
            return
        yield first, first + step


def retention(beliefs: Sequence[Json]) -> float | None:
    """The mean of one episode's curve for positions over the next three readable probes."""
    rows = [
        (str(row["entity"]), row.get("last_seen") or 0, row["turn"], row["position_ok"])
        for row in beliefs
        if row.get("phase") != REVISE
        and row.get("outcome", "answered") == "answered"
        and row.get("position_ok") is not None
    ]
    rows.sort()
    numbers: dict[tuple[str, int], int] = {}
    spells = np.array([numbers.setdefault(row[:2], len(numbers)) for row in rows], dtype=np.intp)
    right = np.array([row[3] for row in rows], dtype=bool)
    pairs = islice(followed(spells, np.flatnonzero(right)), RETENTION_PROBES)
    shares = [right[later].mean() for _, later in pairs]
    return float(np.mean(shares)) if shares else None
