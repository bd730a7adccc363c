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
    """The dials by which problems are drawn.

    Attributes:
        size: The number of tiles along a side of the board.
        particles: The number of particles. With one, the questions between particles are left out.
        actions: The length of every problem. With None, seeds go through 10, 20, 50, 100 and 200.
        action_kinds: The kinds of action that are drawn. A prompt states each rule that it uses.
        queries: The kinds or cases of question. None asks all. Higher levels ask only for places, because a
            facing is guessed one time in four.
        max_step: The longest move, in units.
        trays: The number of smaller boards that ride on the board, each on the one before.
        indirect: The share of particles' actions that say where the mover is, and not its name.
        idle_turns: Whether rotations of 0 and 360 degrees are drawn.
        screened: Whether a problem is drawn again while its answer survives ignoring the board's moves, the
            edges, one mover or one kind of action. The search gives up after 100,000 actions.
        unknowns: The number of starting facings that the prompt withholds. It gives sightings of particles
            along the way, from which they can be worked out.
    """

    size: int = dial(20, 5, 7, 7, 9, 11, ge=2, le=MAX_SIZE)
    particles: int = dial(3, 3, 3, 4, 5, 6, ge=0, le=MAX_PARTICLES)
    actions: int | None = dial(None, 24, 40, 70, 120, 200, ge=0, le=MAX_ACTIONS, sets="n_actions")
    action_kinds: tuple[str, ...] = dial(BASIC_KINDS, _FIRST, _SECOND, ACTION_KINDS, _LAST)
    queries: tuple[str, ...] | None = dial(None, _PLACES)
    max_step: int = dial(1, 4, ge=1, le=MAX_SIZE)
    trays: int = dial(0, 0, 0, 1, 2, 3, ge=0, le=MAX_TRAYS)
    indirect: float = dial(0.0, 0.0, 0.0, 0.15, 0.3, 0.5, ge=0, le=1)
    idle_turns: bool = dial(True, False)
    screened: bool = dial(False, True)
    unknowns: int = dial(0, 0, 0, 0, 2, 4, ge=0, le=MAX_UNKNOWNS)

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
