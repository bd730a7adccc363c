"""Words for the series of a figure. A series is one agent under one condition, as in `run.summary()`."""

import re
from collections import ChainMap
from collections.abc import Sequence
from typing import Any

import pandas as pd

from spatialkit.core.episode import Json
from spatialkit.core.options import swept_options
from spatialkit.metrics.columns import listed, records, suites_of
from spatialkit.metrics.conditions import (
    condition_columns,
    dial_columns,
    mentions,
    names_option,
    side_by_side,
    varied,
)
from spatialkit.viz.episodes import IMPORTED, tags

SOURCES = ("model", "callable", "imported", "person", "scripted", "published")  # in the order of a figure
IDENTITY = ["series", "agent", "source", "privileged", "options"]
WHO = ["agent", "agent_name", "agent_kind", "privileged", "condition", "dials_given"]
_BY_VALUE = ("suite", "world", "mode", "scene_size")  # as words, their values speak for themselves
_LONGEST_SET = 50  # letters; a label only counts the values of a longer set


def labelled(
    rows: pd.DataFrame,
    axes: Sequence[str] = (),
    *,
    by: Sequence[str] = (),
    over: Sequence[str] = (),
    pool: Sequence[str] = (),
    idle: Sequence[str] = (),
) -> tuple[pd.DataFrame, str]:
    """The rows with a `series` label, in the order of a figure; and in words, what all of them share.

    Args:
        rows: Rows with the columns `WHO` and those of the conditions.
        axes: Columns whose values the figure sets side by side. See `side_by_side`, also for `idle`.
        by: More columns that make a series.
        over: Options that the figure averages over by its nature. A series has the same values of them at
            each of its points, and those values are named.
        pool: Options, or "agent", that the user asks to have taken together. Their values are named too.
    """
    columns = [name for name in listed([*WHO, *condition_columns(rows), *axes, *by]) if name in rows]
    rows = rows.assign(_kind=rows.groupby(columns, dropna=False, sort=False).ngroup())
    kinds = rows.drop_duplicates("_kind")[["_kind", *columns]]
    if kinds["suite"].nunique() > 1 and "suite" not in (*axes, *pool):
        by = ["suite", *by]
    if "agent" in pool and kinds["agent"].nunique() > 1:
        kinds["agent"] = kinds["agent_name"] = "agents pooled"
    parts, shared = [], []
    for suite, own in kinds.groupby("suite"):
        together = [name for name in varied(own) if name in (*over, *pool) and name not in (*axes, *by)]
        # These are worth naming even where all rows have the same value.
        chosen = [name for name in condition_columns(own) if _is_chosen(own, name)]
        own["options"] = [", ".join(_words(kind, chosen)) for kind in records(own)]
        own, apart = side_by_side(own, axes, by, together, idle)
        constant = [name for name in chosen if own[name].nunique(dropna=False) == 1 and name not in by]
        words = _words(records(own)[0], [name for name in constant if name not in ("suite", *axes, *idle)])
        own["series"] = _labels(own, [name for name in apart if name not in constant], [*constant, *together])
        for name in together:
            if name not in idle:
                words += _name_pooled(own, name, axes if name in over else ())
        parts.append(_tagged(own))
        shared.append(", ".join([f"{suite} suite", *words]))
    about = pd.concat(parts)[["_kind", *IDENTITY]].drop_duplicates()
    rows = rows.drop(columns=IDENTITY, errors="ignore").merge(about).drop(columns="_kind")
    return in_order(rows), "; ".join(shared)


def swept(rows: pd.DataFrame) -> dict[str, Sequence[Any]]:
    """The options that the rows' suites sweep by default, such as their tasks, each with its values."""
    return dict(ChainMap(*(swept_options(suite.options_type) for suite in suites_of(rows))))


def _is_chosen(kinds: pd.DataFrame, name: str) -> bool:
    return name in (*_BY_VALUE, *swept(kinds), "adapted") or bool(mentions(kinds["condition"], name).any())


def _labels(kinds: pd.DataFrame, apart: list[str], said_elsewhere: list[str]) -> list[str]:
    """Each row's agent and its values of `apart`. Along levels, those are the dials that the user gave."""
    names = [name for name in apart if name not in ("agent", "dials_given")]
    dials = dial_columns(kinds) if "dials_given" in apart else []
    labels = []
    for kind in records(kinds):
        given = [
            name for name in dials if names_option(kind["dials_given"], name) and name not in said_elsewhere
        ]
        labels.append(", ".join([kind["agent"], *_words(kind, names + given)]))
    return labels


def spelled(value: Any) -> str:
    """A table's value as text. A column with gaps holds its whole numbers as floats."""
    if pd.isna(value) or value == "":
        return "none"
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _words(kind: Json, names: Sequence[str]) -> list[str]:
    words = []
    for name in listed([*(name for name in _BY_VALUE if name in names), *names]):
        value = kind[name]
        is_unset = value is None and not names_option(kind["condition"], name)
        if name in _BY_VALUE and isinstance(value, str):
            words.append(value)
        elif not is_unset and (name, value) != ("protocol", IMPORTED):  # a tag says that it is imported
            words.append(f"{name}={spelled(value)}")
    return words


def _name_pooled(kinds: pd.DataFrame, name: str, axes: Sequence[str]) -> list[str]:
    """The words for a pooled option if all points share its values. Otherwise add them to the labels."""

    def in_words(values: "pd.Series[str]") -> str:
        found = sorted({*values}, key=_padded)
        if {*found} == {*map(spelled, swept(kinds).get(name, ()))}:
            return f"all {len(found)} {name}s"
        return f"{name}={found[0]}" if len(found) == 1 else f"{name} in {{{', '.join(found)}}}"

    points = kinds.assign(_value=kinds[name].map(spelled)).groupby(["series", *axes], dropna=False)["_value"]
    words = points.transform(in_words)
    if words.nunique() == 1:
        return [words.iloc[0]]
    counts = points.transform("nunique").astype(str) + f" values of {name}"
    words = ", " + words.mask(words.str.len() > _LONGEST_SET, counts)
    kinds["series"] += words.mask(words == f", {name}=none", "")
    return []


def _tagged(kinds: pd.DataFrame) -> pd.DataFrame:
    """Add `source`, and end each label with its tags. A series is privileged if any of its episodes is."""
    kinds["source"] = kinds["agent_kind"].mask(kinds["protocol"] == IMPORTED, "imported")
    kinds["privileged"] = kinds.groupby(["series", "source"])["privileged"].transform("any")
    who = kinds.reindex(columns=["suite", "agent", "agent_name", "agent_kind", "privileged", "protocol"])
    kinds["series"] += [f" ({', '.join(told)})" if (told := tags(*each)) else "" for each in who.to_numpy()]
    return kinds


def _padded(text: str) -> str:
    """A key by which 2 rooms come before 10."""
    return re.sub(r"(?<![.\d])\d+", lambda number: number[0].zfill(9), text)


def in_order(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows with a user's agents first and the published ones last."""
    series = rows[["source", "series"]].drop_duplicates().to_numpy().tolist()
    series.sort(key=lambda each: (SOURCES.index(each[0]), _padded(each[1])))
    places = rows["series"].map({name: at for at, (_, name) in enumerate(series)})
    return rows.iloc[places.argsort(kind="stable")].reset_index(drop=True)


def settings_words(episodes: pd.DataFrame, columns: Sequence[str]) -> str:
    """A sentence with the settings of the models, since a window or an effort changes the test."""
    models = episodes[episodes["agent_kind"].isin(["model", "callable"])]
    names = [name for name in columns if name not in ("agent_name", "rollout")]
    own = {}
    for agent, rows in models.groupby("agent"):
        own[agent] = [f"{name}={spelled(each)}" for name in names for each in rows[name].dropna().unique()]
    common = [word for word in next(iter(own.values()), []) if all(word in words for words in own.values())]
    parts = [", ".join(common)] if common else []
    for agent, words in own.items():
        if rest := [word for word in words if word not in common]:
            parts.append(f"{agent} has {', '.join(rest)}")
    return f"Model settings: {'; '.join(parts)}." if parts else ""
