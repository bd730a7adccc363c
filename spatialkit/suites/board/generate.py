"""Problems from seeds, and the best answer to them that takes no look at the problem."""

from string import ascii_uppercase

from spatialkit.core.episode import Json
from spatialkit.core.headings import HEADINGS, RELATIVE
from spatialkit.core.seeding import stream
from spatialkit.suites.board.options import ACTION_KINDS, STANDARD_LENGTHS, BoardOptions
from spatialkit.suites.board.queries import CASES, CHOICES, Answer, case_of
from spatialkit.suites.board.world import ANGLES, BOARD, tile_centre


def problem_for(options: BoardOptions, seed: int) -> Json:
    """Cases cycle fastest and lengths next, so every 55 seeds in a row are a balanced set."""
    if options.problem:
        return options.problem
    cases, size = options.cases, options.size
    cycle, case = divmod(seed, len(cases))
    length = STANDARD_LENGTHS[cycle % len(STANDARD_LENGTHS)] if options.actions is None else options.actions
    names = ascii_uppercase[: options.particles]

    rng = stream(seed, "board start")
    tiles = rng.choice(size * size, len(names), replace=False).tolist()
    particles = {
        name: {"position": [tile_centre(i, size) for i in divmod(tile, size)], "facing": HEADINGS[facing]}
        for name, tile, facing in zip(names, tiles, rng.integers(4, size=len(names)), strict=True)
    }
    kind, of, other = CASES[cases[case]]
    asked = (names[index] for index in rng.permutation(len(names)))
    query = {"kind": kind, "of": BOARD if of == BOARD else next(asked)}
    if other:
        query["relative_to"] = BOARD if other == BOARD else next(asked)
    return {
        "size": size,
        "board": {"position": [0.0, 0.0], "facing": "north"},
        "particles": particles,
        "actions": _actions(seed, length, options.action_kinds or ACTION_KINDS, names),
        "query": query,
    }


def _actions(seed: int, length: int, kinds: tuple[str, ...], names: str) -> list[Json]:
    """One row of draws an action, so that a longer problem continues a shorter one of the same seed."""
    actions: list[Json] = []
    for kind_draw, who_draw, how_draw in stream(seed, "board actions").random((length, 3)).tolist():
        mover, verb = kinds[int(kind_draw * len(kinds))].split("_")
        ways = RELATIVE if verb == "move" else ANGLES
        who = BOARD if mover == BOARD else names[int(who_draw * len(names))]
        actions.append({"who": who, verb: ways[int(how_draw * len(ways))]})
    return actions


def blind_answer(options: BoardOptions, problem: Json) -> Answer:
    """The likeliest answer under the generator, from the options, the case and the number of actions alone.

    The board starts at the origin facing north, and is likelier to be so than any other way. Particles start
    uniformly and stay uniform, so on their facings and tiles every answer is as good as another.
    """
    case, kind = case_of(problem["query"]), problem["query"]["kind"]
    if kind in CHOICES:
        return CHOICES[kind][0]
    if kind == "tile":
        return 1
    if case == "particle_location_from_particle":
        return 0, 1  # near offsets are commonest, but particles start on distinct tiles
    # If every action moves the board, it can be back at the origin only after an even number.
    displaced = options.action_kinds == ("board_move",) and len(problem["actions"]) % 2
    if case == "board_location":
        return 0, int(displaced)
    middle = tile_centre(options.size // 2, options.size)
    return middle, middle
