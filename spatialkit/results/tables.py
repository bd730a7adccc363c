"""DataFrames from the rows of many episodes, and their summary."""

from collections.abc import Container, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from spatialkit.core.episode import Json
from spatialkit.metrics.columns import varied
from spatialkit.metrics.intervals import Span, mean_interval, span_of
from spatialkit.results.scoring import TOKENS

FAILURES = ("truncated", "refused", "unparsable", "wrong")
_IDENTITY = ("episode", "suite", "agent", "seed", "repeat", "scene_id", "status")
_ABOUT = ("agent_kind", "privileged", "protocol")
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
_FLOATS = {"score", "floor", "ceiling", "cost_usd", "position_error", "seconds"}
_FLAGS = {"ok", "exists", "room_ok", "position_ok", "facing_ok", "privileged"}
_TEXTS = {*_IDENTITY, "error", "phase", "action", "entity", "task", "outcome", "key", "kind", "finish"}
_TEXTS |= {"request", "raw_finish"}


def _series(name: str, values: list[Any], options: Container[str] = ()) -> "pd.Series[Any]":
    """Flags with gaps are pandas' `boolean`, so that their mean is a share; other gaps are NaN."""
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


def _frame(rows: list[Json], first: Sequence[str], entries: list[Json]) -> pd.DataFrame:
    layouts = dict.fromkeys(map(tuple, rows))
    names = dict.fromkeys(chain(first, *layouts))
    options = set().union(*(entry["options"] for entry in entries))
    cells = chain.from_iterable(map(row.get, names) for row in rows)
    grid = np.fromiter(cells, object, len(rows) * len(names)).reshape(len(rows), len(names))
    return pd.DataFrame({name: _series(name, grid[:, i].tolist(), options) for i, name in enumerate(names)})


def episodes_table(entries: list[Json]) -> pd.DataFrame:
    """A suite's own figure, such as the number of rooms that a scene has, wins over an option of its name."""
    rows = [entry["options"] | entry["results"] | entry["identity"] for entry in entries]
    table = _frame(rows, (*_IDENTITY, *_COLUMNS["episodes"]), entries)
    last = [name for name in (*_ABOUT, "error") if name in table]
    return table[[*(name for name in table if name not in last), *last]]


def detail_table(name: str, entries: list[Json], parts: list[Json]) -> pd.DataFrame:
    """Each row also has its episode's identity, options and `n_...` columns, to group by."""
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
    about = (
        _frame(shared, _IDENTITY, entries)
        .take(np.repeat(np.arange(len(entries)), lengths))
        .reset_index(drop=True)
    )
    rest = {column: about[column] for column in about if column not in own}
    if name == "answers" and "level" in about:
        # There `level` may be a question's own, so the option has a second name, whatever the suites are.
        rest["suite_level"] = about["level"]
    if len({entry["identity"]["suite"] for entry in entries}) > 1:
        for column in own.keys() & set(about) - {"level"}:
            # One suite's option can be another's column with the same meaning, as `task` is.
            lacks = np.repeat([column not in part for part in parts], lengths)
            own[column] = own[column].astype(object).mask(lacks, about[column]).infer_objects()
    return pd.DataFrame({"episode": about["episode"], "agent": about["agent"]} | own | rest)


def summary_table(entries: list[Json], value: str = "score") -> pd.DataFrame:
    """One row for each agent and condition, so that nothing unlike is pooled."""
    span = span_of([_finished(entry, value) for entry in entries], value)
    groups: dict[str, list[Json]] = {}
    for entry in entries:
        groups.setdefault(repr(sorted(_condition(entry).items())), []).append(entry)
    conditions = [_condition(group[0]) for group in groups.values()]
    played = pd.DataFrame(conditions)
    differing = {"agent", *varied(played, played.columns)}
    if len({condition["suite"] for condition in conditions}) > 1:
        differing.add("suite")
    shown = [
        name for name in dict.fromkeys(name for each in conditions for name in each) if name in differing
    ]
    rows = [
        {name: condition.get(name) for name in shown} | _summary_row(group, value, span)
        for condition, group in zip(conditions, groups.values(), strict=True)
    ]
    table = _frame(rows, [*(shown or ["agent"]), *_summary_row([], value, span)], entries)
    if value == "score" and any(entry["identity"]["repeat"] for entry in entries):
        best = [_best_of_repeats(group) for group in groups.values()]
        table.insert(list(table).index("floor"), "best_of_repeats", best)
    return table


def _best_of_repeats(group: list[Json]) -> float:
    """The mean, over problems, of the best score among a problem's repeats."""
    scores: dict[tuple[str, int], list[float]] = {}
    for entry in group:
        if (score := entry["results"]["score"]) is not None:
            scores.setdefault((entry["identity"]["scene_id"], entry["identity"]["seed"]), []).append(score)
    return mean_interval(map(max, scores.values()), (scene for scene, _ in scores)).value


def _condition(entry: Json) -> Json:
    identity = entry["identity"]
    named = {"suite": identity["suite"], "agent": identity["agent"]}
    return named | dict(entry["options"]) | {"protocol": identity["protocol"]}


def _finished(entry: Json, value: str) -> Any:
    return entry["results"].get(value) if entry["identity"]["status"] == "done" else None


def _summary_row(group: list[Json], value: str, span: Span) -> Json:
    statuses = [entry["identity"]["status"] for entry in group]
    results = [entry["results"] for entry in group]
    scored = [entry for entry in group if _finished(entry, value) is not None]
    scenes = [entry["identity"]["scene_id"] for entry in scored]
    mean = mean_interval([entry["results"][value] for entry in scored], scenes, span)
    limits = {}
    for name in ("floor", "ceiling") if value == "score" else ():
        # One that some episodes lack would not be over the same episodes as the score.
        limit = [entry["results"].get(name) for entry in scored]
        limits[name] = np.nan if None in limit else mean_interval(limit, scenes).value
    about = {
        "scenes": mean.scenes,
        "episodes": len(group),
        "done": statuses.count("done"),
        "errors": statuses.count("error"),
        "stopped": statuses.count("stopped"),
        **{name: sum(row[name] for row in results) for name in ("replies", *FAILURES)},
        "cost_usd": float(np.array([row["cost_usd"] for row in results], dtype=float).sum()),
        "privileged": any(entry["identity"]["privileged"] for entry in group),
    }
    totals = {f"total_{name}" if name == value else name: total for name, total in about.items()}
    return {value: mean.value, "low": mean.low, "high": mean.high} | limits | totals
