"""The global and local map probes: asking for a map, and reading or writing one."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from spatialkit.core.headings import HEADINGS, RELATIVE
from spatialkit.core.reading.answer import read_answer
from spatialkit.core.reading.json_data import (
    FACING_KEYS,
    MAX_NESTING,
    POSITION_KEYS,
    read_json,
    visit_entries,
    without_comments,
)
from spatialkit.core.reading.labels import ANSWER_LABEL, split_at_labels, undecorated
from spatialkit.core.reading.reasoning import without_reasoning
from spatialkit.core.reading.values import name_key, read_heading, read_point
from spatialkit.suites.rooms.world.places import Place, Places
from spatialkit.suites.rooms.world.scene import AGENT, MAX_ENTITIES, Scene, name_spelled

MAP_LABEL = "MAP:"
_GLOBAL_FORM = (
    "JSON in global coordinates, like "
    '{"agent": {"position": [x, y], "facing": "east"}, "<name>": {"position": [x, y], "facing": "north"}}. '
    "Under agent, put where you are now. A facing is north, east, south or west; leave it out for doors and "
    "for objects with no front. Where you are unsure, give your best guess."
)
_SEEN, _ALL = "every object and door that you have observed so far", "every object and door"
LOCAL_QUESTION = (
    "Set your task aside for a moment, and map only your latest observation. You are at (0, 0), with +y "
    "straight ahead and +x to your right. Give every object and door in that view as JSON, like "
    '{"<name>": {"position": [x, y], "facing": "+y"}}. A facing is +x, -x, +y or -y; leave it out for doors '
    "and for objects with no front."
)

AXES = dict(zip(HEADINGS, ("+y", "+x", "-y", "-x"), strict=True))
_LOCAL_FACINGS = {
    **{axis: heading for heading, axis in AXES.items()},
    **dict(zip(RELATIVE, HEADINGS, strict=True)),
    **{"y": "north", "x": "east", "back": "south"},
}
_INLINE_LABEL = re.compile(r"\bmap[*_` ]{0,6}:", re.I)
_ENTRY_NAME = rf"(?! |(?:{'|'.join(POSITION_KEYS)})\b)" + r"""([^"'{}\[\],:\n]{1,60})"""
_ENTRY_START = re.compile(r"""(?:^|["'{,\n]) {0,40}""" + _ENTRY_NAME + r"""["']? ?:\s{0,9}(?={)""", re.I)
_NOT_THINGS = ("origin", "start")
MAX_ENTRY_CHARS, MOST_INLINE_LABELS = 300, 10


@dataclass
class Map:
    """What a reply believes."""

    places: dict[str, Place] = field(default_factory=dict)
    invented: dict[str, Place] = field(default_factory=dict)  # under names that the scene does not have
    bad_entries: int = 0  # those with no readable position, and repeats that disagree
    parsed: bool = False


def global_question(everything: bool) -> str:
    return f"Set your task aside for a moment, and map {_ALL if everything else _SEEN}. Give {_GLOBAL_FORM}"


def inline_request(everything: bool) -> str:
    """Asks for a map in the same reply as something else."""
    wanted = _ALL if everything else _SEEN
    return f"Before {ANSWER_LABEL} write {MAP_LABEL} and your map of {wanted}, as {_GLOBAL_FORM}"


def write_map(places: Places, local: bool = False) -> str:
    entries = {
        name: {"position": [x, y]} | ({"facing": AXES[facing] if local else facing} if facing else {})
        for name, (x, y, facing) in places.items()
    }
    return json.dumps(entries, ensure_ascii=False)


def read_map(reply: object, scene: Scene, local: bool = False) -> Map:
    """The map in a reply, or in data that has been parsed already."""
    if not isinstance(reply, str):
        return _gather(reply, scene, local)

    def grammar(text: str) -> list[Map]:
        found = _map_in(text, scene, local)
        return [found] if found.parsed or (found.bad_entries and "{" in text) else []

    return read_answer(reply, grammar, lambda found: len(found.places) > len(scene.entities)) or Map()


def _map_in(text: str, scene: Scene, local: bool = False) -> Map:
    with suppress(ValueError, RecursionError):
        return _gather(json.loads(text), scene, local)
    # One stray bracket can swallow or cut off the rest, so the entries are also read one by one.
    readings = _gather(read_json(text), scene, local), _gather(_entries(text), scene, local)
    return max(readings, key=lambda found: len(found.places))


def read_inline_map(reply: str, scene: Scene) -> Map:
    """The last labelled map of a reply that answers something else too."""
    text = without_reasoning(reply)
    _, tag, tagged = text.rpartition("<cogmap>")  # as the authors' prompt asks, after the answer label
    if tag and "</cogmap>" in tagged:
        return read_map(tagged.partition("</cogmap>")[0], scene)
    parts = _INLINE_LABEL.split(text)[-MOST_INLINE_LABELS:]
    found = [_map_in(undecorated(split_at_labels(part)[1]), scene) for part in reversed(parts)]
    return max(found, key=lambda each: (bool(each.places), each.parsed))


def _entries(answer: str) -> list[dict[str, object]]:
    _, *parts = _ENTRY_START.split(without_comments(answer), maxsplit=2 * MAX_ENTITIES)
    entries = (
        (name, read_json(body[:MAX_ENTRY_CHARS])) for name, body in zip(parts[::2], parts[1::2], strict=True)
    )
    return [{name.strip(): fields} for name, fields in entries]


def _gather(data: object, scene: Scene, local: bool) -> Map:
    found = Map()
    visit_entries(data, partial(_take, found, scene, local))
    found.parsed = bool(found.places or found.invented) or (not found.bad_entries and _is_empty(data))
    return found


def _is_empty(data: object, depth: int = 0) -> bool:
    """Whether data is a list or table of nothing, however it is wrapped or annotated."""
    if not isinstance(data, dict) or not data or depth > MAX_NESTING:
        return data in ([], {})
    inner = [item for key, item in data.items() if isinstance(item, dict | list) and key not in _NOT_THINGS]
    return bool(inner) and all(_is_empty(item, depth + 1) for item in inner)


def _read_facing(value: object, local: bool) -> str | None:
    return _LOCAL_FACINGS.get(str(value).strip().lower()) if local else read_heading(value)


def _first_of(keys: tuple[str, ...], fields: Mapping[str, object]) -> str:
    for key in keys:
        if key in fields:
            return key
    return ""


def _take(found: Map, scene: Scene, local: bool, key: str, value: Any, fields: dict[str, Any]) -> bool:
    """Add a value to the map if it is an entry, and say whether it was one."""
    spelling = name_key(key)
    name = AGENT if spelling == AGENT else scene.names.get(spelling) or name_spelled(key, scene.names)
    position_key = _first_of(POSITION_KEYS, fields)
    point = read_point(fields[position_key] if position_key else value)
    if point is not None and key:
        facing = fields.get(_first_of(FACING_KEYS, fields))
        place = Place(*point, None if facing is None else _read_facing(facing, local))
        if name:
            found.bad_entries += found.places.get(name, place) != place
            found.places[name] = place
        elif spelling not in _NOT_THINGS:
            found.invented[key[:60]] = place
    elif spelling in FACING_KEYS and list(found.places)[-1:] == [AGENT] and not found.places[AGENT].facing:
        # As in {"agent": [0, 0], "facing": "north"}.
        found.places[AGENT] = found.places[AGENT]._replace(facing=_read_facing(value, local))
    elif position_key or (name and not spelling.isdigit()):  # a number may be that of a room
        found.bad_entries += 1
    else:
        return False
    return True
