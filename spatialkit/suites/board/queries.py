"""The eleven query cases, and their true answers."""

from spatialkit.extend import HEADINGS, RELATIVE, Json
from spatialkit.suites.board.level0 import is_basic, movers_that_count
from spatialkit.suites.board.world import BOARD, Sizes, State, simulate, sizes_of, tile_of

Answer = tuple[float, float] | str | int

# Each case's kind, what it asks about, and what that is relative to.
CASES: dict[str, tuple[str, str, str | None]] = {
    "board_location": ("location", BOARD, None),
    "particle_location": ("location", "particle", None),
    "board_orientation": ("orientation", BOARD, None),
    "particle_orientation": ("orientation", "particle", None),
    "particle_tile": ("tile", "particle", None),
    "particle_location_from_particle": ("relative_location", "particle", "particle"),
    "particle_location_from_board": ("relative_location", "particle", BOARD),
    "board_location_from_particle": ("relative_location", BOARD, "particle"),
    "particle_orientation_from_particle": ("relative_orientation", "particle", "particle"),
    "particle_orientation_from_board": ("relative_orientation", "particle", BOARD),
    "board_orientation_from_particle": ("relative_orientation", BOARD, "particle"),
}
CHOICES = {"orientation": HEADINGS, "relative_orientation": RELATIVE}

_CASE_BY_SHAPE = {shape: case for case, shape in CASES.items()}


def case_of(problem: Json) -> str:
    """The case of a problem's query. A tray counts as a board, or as a particle if both are boards."""
    query = problem["query"]
    of, other = (
        name and ("particle" if name in problem["particles"] else BOARD)
        for name in (query["of"], query.get("relative_to"))
    )
    return _CASE_BY_SHAPE[query["kind"], "particle" if of == other else of, other]


def answer_to(query: Json, state: State, sizes: Sizes) -> Answer:
    kind, pose = query["kind"], state[query["of"]]
    if kind == "location":
        return pose.x, pose.y
    if kind == "orientation":
        return pose.facing
    if kind == "tile":
        return tile_of(state, query["of"], sizes)
    viewer = state[query["relative_to"]]
    if kind == "relative_location":
        return viewer.sees(pose)
    return next(way for way in RELATIVE if viewer.heading(way) == pose.facing)


def truth_of(problem: Json) -> str:
    actions = problem["actions"]
    if is_basic(problem):
        counted = movers_that_count(problem["query"])
        actions = [action for action in actions if action["who"] in counted]
    return spell(answer_to(problem["query"], simulate(problem, actions), sizes_of(problem)))


def spell(answer: Answer) -> str:
    """Write an answer in its one spelling, so that equal text means an equal answer."""
    if isinstance(answer, tuple):
        x, y = (repr(number + 0.0).removesuffix(".0") for number in answer)  # adding 0.0 clears -0.0
        return f"({x}, {y})"
    return str(answer)
