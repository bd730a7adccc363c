"""Ways to answer without following the whole problem."""

from collections.abc import Iterable, Iterator

from spatialkit.extend import Json
from spatialkit.suites.board.actions import kind_of
from spatialkit.suites.board.queries import Answer, answer_to
from spatialkit.suites.board.world import BOARD, Sizes, advance, simulate, sizes_of, start_of

_OUT_OF_REACH = 2**30  # even, so that tile centres stay where they are


def without_edges(sizes: Sizes) -> Sizes:
    return {name: size + _OUT_OF_REACH for name, size in sizes.items()}


def shortcut_answers(problem: Json, kinds: Iterable[str]) -> Iterator[Answer]:
    """The answer if one ignores the board's travel, the edges, one mover's actions, or one kind of action."""
    actions, query, sizes, start = problem["actions"], problem["query"], sizes_of(problem), start_of(problem)

    def after(kept: Iterable[Json]) -> Answer:
        return answer_to(query, simulate(problem, kept), sizes)

    yield after(action for action in actions if action["who"] != BOARD or "move" not in action)
    yield answer_to(query, advance(start, actions, without_edges(sizes)), sizes)
    for name in start:
        yield after(action for action in actions if action["who"] != name)
    own_kinds = [kind_of(action, sizes) for action in actions]
    for kind in kinds:
        yield after(action for action, own in zip(actions, own_kinds, strict=True) if own != kind)
