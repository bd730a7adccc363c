"""Play agents with planted faults, and write what the diagnosis calls them to docs/generated/confusion.md."""

from collections import Counter
from typing import get_args

from docs.scripts.pages import document, save, table
from spatialkit.suites.rooms.baselines.planted import AnswerFault, MapFault
from spatialkit.suites.rooms.scoring.causes import OF_ANSWERS, OF_MAPS
from tests.suites.board import planted as board_faults
from tests.suites.rooms.test_diagnosis import confusion, expected
from tests.suites.tabletop import planted as tabletop_faults

ROOMS_SEEDS, BOARD_SEEDS, BOARD_LEVELS = range(25), range(100), range(4)


def shares(counts: Counter[str]) -> str:
    return ", ".join(f"`{name}` {count / counts.total():.1%}" for name, count in counts.most_common())


def rooms() -> list[str]:
    rows = []
    for faults, causes in ((get_args(MapFault), OF_MAPS), (get_args(AnswerFault), OF_ANSWERS)):
        for fault in faults:
            kinds, points, _ = confusion(fault, ROOMS_SEEDS)
            rightly = points[causes[expected(fault)]] / points.total()
            rows.append([f"`{fault}`", f"{kinds.total():,}", shares(kinds), f"{rightly:.1%}"])
    return [
        f"## Rooms: the agent `planted` on {len(ROOMS_SEEDS)} text scenes",
        table(["`fault`", "Wrong beliefs or answers", "Their `error_kind`", "Points named rightly"], rows),
    ]


def board_share(agent: str, level: int) -> str:
    causes, _ = board_faults.verdicts(agent, BOARD_SEEDS, level=level)
    if causes is None:
        return "no wrong answer"
    return f"{causes['share'].get(board_faults.CAUSES.get(agent, board_faults.UNEXPLAINED), 0):.2f}"


def board() -> list[str]:
    rows = (
        [f"`{agent}`", board_faults.CAUSES.get(agent, board_faults.UNEXPLAINED)]
        + [board_share(agent, level) for level in BOARD_LEVELS]
        for agent in board_faults.agents()
    )
    return [
        f"## Board: the share that `sk.diagnose` gives the right cause, on {len(BOARD_SEEDS)} problems",
        table(["Wrong rule or guesser", "Right cause", *(f"Level {level}" for level in BOARD_LEVELS)], rows),
    ]


def tabletop() -> list[str]:
    seeds, rows = tabletop_faults.SEEDS, []
    for fault in tabletop_faults.PLANTED:
        named = tabletop_faults.verdicts(fault, seeds)
        rows.append([f"`{fault}`", named.total(), shares(named)])
    return [
        f"## Tabletop: {len(seeds)} seeds of every task, at the lowest and the highest level",
        table(["Planted fault", "Unsolved episodes", "Their `failure`"], rows),
    ]


if __name__ == "__main__":
    save(
        "confusion.md", document("How planted faults are named", __file__, [*rooms(), *board(), *tabletop()])
    )
