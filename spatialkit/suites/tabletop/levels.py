"""The dials that make a tabletop task harder, and the bundle of them that each level is."""

from dataclasses import dataclass, replace
from typing import Literal

Variant = Literal["standard", "hard"]
Cameras = Literal["aligned", "oblique", "handheld"]


@dataclass(frozen=True)
class Dials:
    """How one episode is set. The defaults are level 0."""

    variant: Variant = "standard"
    cameras: Cameras = "aligned"
    rings: bool = True
    scale_bar: bool = True
    grid: bool = True  # without it, nothing of the table or the lenses calibrates a camera
    axes: bool = True  # the arrows in the fixed cameras' pictures
    spare_steps: int | None = None  # beyond the task's `steps_needed`; None leaves the budget to `max_steps`
    tolerance_scale: float = 1.0  # multiplies the task's tolerances


_BARE = Dials(rings=False, scale_bar=False)
_OBLIQUE = replace(_BARE, cameras="oblique")
_HARD = replace(_OBLIQUE, variant="hard")
LEVELS = (
    Dials(),
    replace(_BARE, spare_steps=40),
    replace(_OBLIQUE, spare_steps=25),
    replace(_HARD, spare_steps=20),
    replace(_HARD, grid=False, spare_steps=12),
    replace(_HARD, cameras="handheld", grid=False, axes=False, spare_steps=6, tolerance_scale=0.75),
)
