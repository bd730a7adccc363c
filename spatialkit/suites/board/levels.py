"""The levels, each a bundle of dials."""

from typing import NamedTuple

from spatialkit.suites.board.actions import ACTION_KINDS, BASIC_KINDS


class Dials(NamedTuple):
    """What problems are drawn from. Each is also an option, which overrides the level."""

    size: int
    particles: int
    actions: int | None  # None: the standard lengths in turn
    action_kinds: tuple[str, ...]
    queries: tuple[str, ...] | None = None  # None: all
    max_step: int = 1
    trays: int = 0
    indirect: float = 0  # the share of particles' actions that say where the mover is, and not its name
    idle_turns: bool = True  # rotations of 0 and 360 degrees
    screened: bool = False  # a problem is drawn again while a shortcut gives its answer
    unknowns: int = 0  # starting facings that must be worked out from later sightings

    @property
    def are_basic(self) -> bool:
        """Whether level 0's generator can draw these problems."""
        return self == Dials(*self[:5]) and {*self.action_kinds} <= {*BASIC_KINDS}

    @property
    def tray_sizes(self) -> list[int]:
        """Odd, so that a tray's tiles line up with those under it."""
        return [self.size - 1 - self.size % 2 - 2 * depth for depth in range(self.trays)]


# A facing is guessed one time in four, and the board's own place depends on few actions.
_PLACES = (
    *("particle_location", "particle_tile", "particle_location_from_particle"),
    *("particle_location_from_board", "board_location_from_particle"),
)
_FIRST = (*BASIC_KINDS, "compass_move", "leap", "swap")
_SECOND = (*_FIRST, "towards", "turn", "flip", "push")
# `face_as` overwrites a facing, and any mistake in it. `turn` does what `particle_rotate` does, but harder.
_LAST = tuple(kind for kind in ACTION_KINDS if kind not in ("face_as", "particle_rotate"))


def _level(
    size: int,
    particles: int,
    actions: int,
    kinds: tuple[str, ...],
    trays: int,
    indirect: float,
    unknowns: int = 0,
) -> Dials:
    in_order = tuple(kind for kind in ACTION_KINDS if kind in kinds)
    return Dials(size, particles, actions, in_order, _PLACES, 4, trays, indirect, False, True, unknowns)


LEVELS = (
    Dials(20, 3, None, BASIC_KINDS),
    _level(5, 3, 24, _FIRST, trays=0, indirect=0),
    _level(7, 3, 40, _SECOND, trays=0, indirect=0),
    _level(7, 4, 70, ACTION_KINDS, trays=1, indirect=0.15),
    _level(9, 5, 120, _LAST, trays=2, indirect=0.3, unknowns=2),
    _level(11, 6, 200, _LAST, trays=3, indirect=0.5, unknowns=4),
)
