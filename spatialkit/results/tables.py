"""DataFrames from the rows of many episodes."""

from collections.abc import Container, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from spatialkit.core.episode import Json
from spatialkit.metrics.columns import UNANSWERED
from spatialkit.results.scoring import TOKENS

FAILURES = ("truncated", "refused", "unparsable", "wrong")
_IDENTITY = ("episode", "suite", "agent", "seed", "repeat", "scene_id", "status")
_ABOUT = ("linear", "condition", "dials_given", "agent_kind", "privileged", "protocol")
_COLUMNS = {
    "episodes": ("score", "floor", "ceiling", "turns", "cost_usd", "replies", *FAILURES),
    "turns": ("turn", "phase", "action", "ok"),
    "beliefs": (
        *("phase", "turn", "entity", "first_seen"),
        *("exists", "room_ok", "position_error", "position_ok", "facing_ok"),
    ),
    "answers": ("task", "outcome", "score"),
    "calls": ("key", "kind", "finish", *TOKENS, "cost_usd", "seconds", "request", "raw_finish"),
}
_FLOATS = {"score", "retention", "floor", "ceiling", "cost_usd", "position_error", "seconds"}
_FLAGS = {"ok", "exists", "room_ok", "position_ok", "facing_ok", "privileged"}
_TEXTS = {*_IDENTITY, "error", "phase", "action", "entity", "task", "outcome", "key", "kind", "finish"}
_TEXTS |= {"condition", "request", "raw_finish"}


def _series(name: str, values: list[Any], options: Container[str] = ()) -> "pd.Series[Any]":
    """A typed column. Flags with gaps are pandas' `boolean`, whose mean is a share; other gaps are NaN."""
    types = set(map(type, values))
    gaps = type(None) in types
    types.discard(type(None))
    if types == {bool} or (not types and name in _FLAGS):
        return pd.Series(values, dtype="boolean" if gaps else bool)
    if types <= {int, float} and (name in _FLOATS or (name in TOKENS and gaps)):
        return pd.Series(values, dtype=float)
    if not types and name not in _TEXTS and name not in options:
        return pd.Series(values, dtype=float)
    if types == {str}:
        try:
            "".join(filter(None, values)).encode()
        except UnicodeEncodeError:  # half of a character, which a reply can hold and Arrow cannot
            values = [value and value.encode(errors="replace").decode() for value in values]
    return pd.Series(values, dtype=None if types else object)


def typed_frame(rows: list[Json], first: Sequence[str], options: Container[str]) -> pd.DataFrame:
    layouts = dict.fromkeys(map(tuple, rows))
    names = dict.fromkeys(chain(first, *layouts))
    cells = chain.from_iterable(map(row.get, names) for row in rows)
    grid = np.fromiter(cells, object, len(rows) * len(names)).reshape(len(rows), len(names))
    return pd.DataFrame({name: _series(name, grid[:, i].tolist(), options) for i, name in enumerate(names)})


def _options_in(entries: list[Json]) -> set[str]:
    return set().union(*{entry["series"]: entry["options"] for entry in entries}.values())


def agent_columns(entries: list[Json]) -> dict[str, str]:
    """The column for each of the agents' settings: its own name, or `agent_NAME` if that is taken."""
    taken = set(_IDENTITY).union(_ABOUT, *_COLUMNS.values())
    alike = {entry["series"]: entry for entry in entries}.values()
    taken.update(_options_in(entries), *(entry["results"] for entry in entries))
    names = dict.fromkeys(name for entry in alike for name in entry["settings"])
    return {name: f"agent_{name}" if name in taken else name for name in names}


def _with_settings(table: pd.DataFrame, entries: list[Json]) -> pd.DataFrame:
    settings = {
        column: _series(column, [entry["settings"].get(name) for entry in entries], [column])
        for name, column in agent_columns(entries).items()
    }
    return table.assign(**settings)


def episodes_table(entries: list[Json]) -> pd.DataFrame:
    """`run.episodes`. A result, such as a scene's number of rooms, wins over an option of the same name."""
    rows = [entry["options"] | entry["results"] | entry["identity"] for entry in entries]
    table = typed_frame(rows, (*_IDENTITY, *_COLUMNS["episodes"]), _options_in(entries))
    table = _with_settings(table, entries)
    last = [name for name in (*_ABOUT, "error") if name in table]
    return table[[*(name for name in table if name not in last), *last]]


def _with_unanswered(entries: list[Json], parts: list[Json]) -> list[Json]:
    """Give each unfinished episode one more row of answers, so that metrics can allow for it."""
    asking = {entry["identity"]["suite"] for entry, part in zip(entries, parts, strict=True) if part}
    completed = []
    for entry, part in zip(entries, parts, strict=True):
        if entry["identity"]["status"] != "done" and entry["identity"]["suite"] in asking:
            outcomes = [*part.get("outcome", ()), UNANSWERED]
            part = {column: [*values, None] for column, values in part.items()} | {"outcome": outcomes}
        completed.append(part)
    return completed


def detail_table(name: str, entries: list[Json], parts: list[Json]) -> pd.DataFrame:
    """One of the other tables. Each row has its episode's identity, options, settings and `n_...` columns."""
    if name == "answers":
        parts = _with_unanswered(entries, parts)
    lengths = [len(next(iter(part.values()), ())) for part in parts]
    own = {}
    for column in dict.fromkeys([*_COLUMNS[name], *(column for part in parts for column in part)]):
        values: list[Any] = []
        for part, length in zip(parts, lengths, strict=True):
            values += part.get(column) or [None] * length
        own[column] = _series(column, values)
    shared = [
        entry["identity"]
        | entry["options"]
        | {key: value for key, value in entry["results"].items() if key.startswith("n_")}
        for entry in entries
    ]
    about = _with_settings(typed_frame(shared, _IDENTITY, _options_in(entries)), entries)
    about = about.take(np.repeat(np.arange(len(entries)), lengths)).reset_index(drop=True)
    rest = {column: about[column] for column in about if column not in own}
    if len({entry["identity"]["suite"] for entry in entries}) > 1:
        for column in own.keys() & set(about):
            # One suite's option can be another's column with the same meaning, as `task` is.
            lacks = np.repeat([column not in part for part in parts], lengths)
            own[column] = own[column].astype(object).mask(lacks, about[column]).infer_objects()
    return pd.DataFrame({"episode": about["episode"], "agent": about["agent"]} | own | rest)
