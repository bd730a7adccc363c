"""The state probe: asking for every mover's pose, reading the reply, and holding it against the truth."""

import json
import math
from dataclasses import dataclass
from typing import Any

from spatialkit.extend import (
    FACING_KEYS,
    POSITION_KEYS,
    Json,
    name_key,
    read_answer,
    read_heading,
    read_json,
    read_point,
    visit_entries,
)
from spatialkit.suites.board.actions import has_flips
from spatialkit.suites.board.parsing import with_decimals
from spatialkit.suites.board.world import Pose, State, start_of

_NAME_KEYS = ("name", "id", "particle", "tray")
_POSITION_KEYS = (*POSITION_KEYS, "center", "centre")
_BLANK_FLAG = "true or false"
_FLAGS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


@dataclass(frozen=True)
class Belief:
    """What a reply says of one mover. Any part may be absent."""

    position: tuple[float, float] | None = None
    facing: str | None = None
    flipped: bool | None = None

    def contradictions(self, truth: Pose) -> list[str]:
        parts = {"position": truth[:2], "facing": truth.facing, "flipped": truth.flipped}
        return [part for part, value in parts.items() if getattr(self, part) not in (None, value)]


def probe_turns(length: int, every: int | None) -> list[int]:
    """The turns that are probed: one after every so many actions, and the last."""
    return [*range(every, length, every), length] if every and length else []


def state_form(problem: Json) -> str:
    fields = '"position": [x, y], "facing": "..."'
    if has_flips(problem):
        fields += f', "flipped": {_BLANK_FLAG}'
    entries = (f"{json.dumps(name)}: {{{fields}}}" for name in start_of(problem))
    return f"{{{', '.join(entries)}}}"


def state_question(problem: Json) -> str:
    boards = "the board, each tray" if "trays" in problem else "the board"
    return (
        f"Where are {boards} and each particle now, and which way does each face? Give world coordinates, "
        f"and north, east, south or west, as JSON in this form:\n{state_form(problem)}"
    )


def state_text(state: State, flips: bool) -> str:
    return json.dumps(
        {
            name: {"position": [x, y], "facing": facing} | ({"flipped": flipped} if flips else {})
            for name, (x, y, facing, flipped, _) in state.items()
        }
    )


def _belief(entry: Any, fields: Json) -> Belief:
    if isinstance(entry, list) and len(entry) == 3:
        return Belief(read_point(entry[:2]), read_heading(entry[2]))
    if isinstance(entry, list) and len(entry) == 2 and (facing := read_heading(entry[1])):
        return Belief(read_point(entry[0]), facing)
    if isinstance(entry, str):
        return Belief(read_point(entry), read_heading(entry.rpartition(")")[2]))
    if not isinstance(entry, dict):
        return Belief(read_point(entry))
    position = next((fields[key] for key in _POSITION_KEYS if key in fields), fields)
    facing = next((read_heading(fields[key]) for key in FACING_KEYS if key in fields), None)
    flipped = _FLAGS.get(name_key(str(fields.get("flipped", fields.get("mirrored")))))
    return Belief(read_point(position), facing, flipped)


def read_state(reply: str, movers: list[str]) -> dict[str, Belief]:
    """The movers that a reply says anything about, however wrapped. A bad entry costs only itself."""
    return (
        read_answer(reply, lambda text: _states(text, movers), lambda state: len(state) == len(movers)) or {}
    )


def _states(text: str, movers: list[str]) -> list[dict[str, Belief]]:
    names = {prefix + name_key(name): name for prefix in ("particle", "tray", "the", "") for name in movers}
    beliefs: dict[str, Belief] = {}

    def take(key: str, value: Any, fields: Json) -> bool:
        name = names.get(name_key(key))
        if name and (belief := _belief(value, fields)) != Belief():
            beliefs[name] = belief
        return False  # a board's entry may hold those of its particles

    visit_entries(read_json(with_decimals(text).replace(_BLANK_FLAG, "null")), take, _NAME_KEYS)
    return [beliefs] if beliefs else []


def unstated(reply: str, problem: Json) -> list[str]:
    """The movers for which a reply lacks a part that the form asks for."""
    movers, flips = list(start_of(problem)), has_flips(problem)
    beliefs = dict.fromkeys(movers, Belief()) | read_state(reply, movers)
    return [
        name
        for name, belief in beliefs.items()
        if None in (belief.position, belief.facing) or (flips and belief.flipped is None)
    ]


def judge(belief: Belief | None, truth: Pose, flips: bool) -> Json:
    """The columns of `beliefs` that compare one belief with the truth."""
    position = belief.position if belief else None
    return {
        "exists": belief is not None,
        "room_ok": None,
        "position_error": None if position is None else math.dist(position, truth[:2]),
        "position_ok": position == truth[:2],
        "facing_ok": belief is not None and belief.facing == truth.facing,
        **({"flipped_ok": belief is not None and belief.flipped == truth.flipped} if flips else {}),
    }
