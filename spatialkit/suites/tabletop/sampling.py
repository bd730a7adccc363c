"""Drawing scenes at random until one meets a task's conditions."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from spatialkit.core.errors import SpatialkitError

Drawn = TypeVar("Drawn")

MOST_DRAWS = 10_000


def first_accepted(draw: Callable[[np.random.Generator], Drawn | None], rng: np.random.Generator) -> Drawn:
    """The first result of `draw` that is not None."""
    for _ in range(MOST_DRAWS):
        if (drawn := draw(rng)) is not None:
            return drawn
    raise SpatialkitError(f"None of {MOST_DRAWS} random scenes met the task's conditions. Use another seed.")
