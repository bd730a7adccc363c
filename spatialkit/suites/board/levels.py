"""The dials of the board suite, each with its value at levels 0 to 5."""

from spatialkit.extend import Settings, dial
from spatialkit.suites.board.actions import ACTION_KINDS, BASIC_KINDS
from spatialkit.suites.board.problem import MAX_ACTIONS, MAX_PARTICLES, MAX_SIZE, MAX_TRAYS
from spatialkit.suites.board.sightings import MAX_UNKNOWNS


def _in_order(*kinds: str) -> tuple[str, ...]:
    return tuple(kind for kind in ACTION_KINDS if kind in kinds)


# A facing is guessed one time in four, and the board's own place depends on few actions.
_PLACES = (
    *("particle_location", "particle_tile", "particle_location_from_particle"),
    *("particle_location_from_board", "board_location_from_particle"),
)
_FIRST = _in_order(*BASIC_KINDS, "compass_move", "leap", "swap")
_SECOND = _in_order(*_FIRST, "towards", "turn", "flip", "push")
# `face_as` overwrites a facing, and any mistake in it. `turn` does what `particle_rotate` does, but harder.
_LAST = tuple(kind for kind in ACTION_KINDS if kind not in ("face_as", "particle_rotate"))
_BASIC_DIALS = {"size", "particles", "actions", "action_kinds", "queries"}


class Dials(Settings):
    """What problems are drawn from."""

    size: int = dial(20, 5, 7, 7, 9, 11, ge=2, le=MAX_SIZE)
    particles: int = dial(3, 3, 3, 4, 5, 6, ge=0, le=MAX_PARTICLES)
    # None gives the standard lengths in turn.
    actions: int | None = dial(None, 24, 40, 70, 120, 200, ge=0, le=MAX_ACTIONS, sets="n_actions")
    action_kinds: tuple[str, ...] = dial(BASIC_KINDS, _FIRST, _SECOND, ACTION_KINDS, _LAST)
    queries: tuple[str, ...] | None = dial(None, _PLACES)  # kinds or cases; None asks them all
    max_step: int = dial(1, 4, ge=1, le=MAX_SIZE)
    trays: int = dial(0, 0, 0, 1, 2, 3, ge=0, le=MAX_TRAYS)
    # The share of particles' actions that say where the mover is, and not its name.
    indirect: float = dial(0.0, 0.0, 0.0, 0.15, 0.3, 0.5, ge=0, le=1)
    idle_turns: bool = dial(True, False)  # rotations of 0 and 360 degrees
    screened: bool = dial(False, True)  # a problem is drawn again while a shortcut gives its answer
    unknowns: int = dial(0, 0, 0, 0, 2, 4, ge=0, le=MAX_UNKNOWNS)  # starting facings that are withheld

    @property
    def are_basic(self) -> bool:
        """Whether level 0's generator can draw these problems."""
        others = vars(LEVEL_0).keys() - _BASIC_DIALS
        is_plain = all(getattr(self, name) == getattr(LEVEL_0, name) for name in others)
        return is_plain and {*self.action_kinds} <= {*BASIC_KINDS}

    @property
    def tray_sizes(self) -> list[int]:
        """The side of each tray. It is odd, so that a tray's tiles line up with those under it."""
        return [self.size - 1 - self.size % 2 - 2 * depth for depth in range(self.trays)]


LEVEL_0 = Dials()
