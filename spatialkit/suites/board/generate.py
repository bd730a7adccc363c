"""Problems from seeds."""

from itertools import count
from string import ascii_uppercase

import numpy as np

from spatialkit.extend import HEADINGS, Json, stream
from spatialkit.suites.board.draw_actions import mixed_actions
from spatialkit.suites.board.level0 import basic_actions
from spatialkit.suites.board.levels import Dials
from spatialkit.suites.board.options import STANDARD_LENGTHS, BoardOptions
from spatialkit.suites.board.queries import CASES, answer_to
from spatialkit.suites.board.shortcuts import shortcut_answers
from spatialkit.suites.board.sightings import with_unknowns
from spatialkit.suites.board.world import BOARD, simulate, sizes_of, tile_centre

MAX_SCREENING = 100_000  # simulated actions, after which the best problem so far is taken


def problem_for(options: BoardOptions, seed: int) -> Json:
    """A seed's problem. Cases cycle fastest and lengths next, so at level 0 any 55 in a row are balanced."""
    if options.problem:
        return options.problem
    cases = options.cases
    cycle, index = divmod(seed, len(cases))
    length = STANDARD_LENGTHS[cycle % len(STANDARD_LENGTHS)] if options.actions is None else options.actions
    if options.are_basic:
        problem = _without_actions(stream(seed, "board start"), options, cases[index])
        return problem | {"actions": draw_actions(stream(seed, "board actions"), length, options, problem)}
    return with_unknowns(_screened(seed, options, cases[index], length), options.unknowns)


def _screened(seed: int, dials: Dials, case: str, length: int) -> Json:
    """The first problem that no shortcut solves. Some dials allow none, so the search is bounded."""
    best: tuple[int, Json] = -1, {}
    attempts, work = count(), 0
    while work < MAX_SCREENING:
        attempt = next(attempts)
        problem = _without_actions(stream(seed, "board start", attempt), dials, case)
        problem["actions"] = mixed_actions(stream(seed, "board actions", attempt), length, dials, problem)
        if not dials.screened:
            return problem
        truth = answer_to(problem["query"], simulate(problem), sizes_of(problem))
        answers = enumerate(shortcut_answers(problem, dials.action_kinds))
        foiled = next((number for number, answer in answers if answer == truth), None)
        if foiled is None:
            return problem
        best = max(best, (foiled, problem), key=lambda pair: pair[0])
        work += (foiled + 3) * length + 50
    return best[1]


def draw_actions(rng: np.random.Generator, length: int, dials: Dials, start: Json) -> list[Json]:
    if dials.are_basic:
        return basic_actions(rng, length, dials.action_kinds, list(start["particles"]))
    return mixed_actions(rng, length, dials, start)


def _without_actions(rng: np.random.Generator, dials: Dials, case: str) -> Json:
    problem = draw_start(rng, dials)
    return problem | {"actions": [], "query": draw_query(rng, problem, case)}


def draw_start(rng: np.random.Generator, dials: Dials) -> Json:
    names, size = ascii_uppercase[: dials.particles], dials.size
    problem: Json = {"size": size, "board": {"position": [0.0, 0.0], "facing": "north"}}
    if dials.trays:
        problem["trays"] = _trays(rng, dials)
        problem["particles"] = _particles_on_trays(rng, names, problem)
    else:
        tiles = rng.choice(size * size, len(names), replace=False).tolist()
        problem["particles"] = {
            name: {"position": [tile_centre(i, size) for i in divmod(tile, size)], "facing": HEADINGS[facing]}
            for name, tile, facing in zip(names, tiles, rng.integers(4, size=len(names)), strict=True)
        }
    return problem


def draw_query(rng: np.random.Generator, start: Json, case: str) -> Json:
    (kind, of, other), names = CASES[case], list(start["particles"])
    asked = (names[index] for index in rng.permutation(len(names)))
    query = {"kind": kind, "of": BOARD if of == BOARD else next(asked)}
    if other:
        query["relative_to"] = BOARD if other == BOARD else next(asked)
    return query


def _trays(rng: np.random.Generator, dials: Dials) -> Json:
    """Draw the trays. Each rides on the one before, and starts wholly inside it."""
    trays, on, centre, room = {}, BOARD, [0.0, 0.0], dials.size
    for number, size in enumerate(dials.tray_sizes, 1):
        places = room - size + 1
        centre = [at + tile_centre(int(rng.integers(places)), places) for at in centre]
        trays[f"T{number}"] = {
            "position": centre,
            "facing": HEADINGS[rng.integers(4)],
            "on": on,
            "size": size,
        }
        on, room = f"T{number}", size
    return trays


def _particles_on_trays(rng: np.random.Generator, names: str, problem: Json) -> Json:
    """Deal the particles out in turn, from the innermost tray to the board, each to a point of its own."""
    sizes, boards = sizes_of(problem), {BOARD: problem["board"], **problem["trays"]}
    particles: Json = {}
    for index, name in enumerate(names):
        on = list(boards)[-1 - index % len(boards)]
        size, (x, y) = sizes[on], boards[on]["position"]
        taken = [particle["position"] for particle in particles.values()]
        tiles = rng.choice(size * size, min(size * size, len(names)), replace=False).tolist()
        points = ([x + tile_centre(tile // size, size), y + tile_centre(tile % size, size)] for tile in tiles)
        position = next(point for point in points if point not in taken)
        particles[name] = {"position": position, "facing": HEADINGS[rng.integers(4)], "on": on}
    return particles
