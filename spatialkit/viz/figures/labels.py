"""Words for the series of a figure. A series is one agent under one condition, as in `run.summary()`."""

import re
from collections.abc import Sequence
from typing import Any

import pandas as pd

from spatialkit.core.episode import Json
from spatialkit.core.options import swept_options
from spatialkit.metrics.columns import groups, listed, records, suites_of
from spatialkit.metrics.conditions import condition_columns, dial_columns, mentions, side_by_side, varied
from spatialkit.viz.episodes import IMPORTED, tags

SOURCES = ("model", "callable", "imported", "person", "scripted", "published")  # in the order of a figure
IDENTITY = ["series", "agent", "source", "privileged", "options"]
WHO = ["agent", "agent_kind", "privileged", "condition", "dials_given"]
_BY_VALUE = ("suite", "world", "mode", "scene_size")  # as words, their values speak for themselves
_LONGEST_SET = 40  # letters; a label only counts the values of a longer set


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
    names_suite = kinds["suite"].nunique() > 1 and "suite" not in (*axes, *pool)
    parts, shared = [], []
    for suite, own in kinds.groupby("suite"):
        own, words = _of_one_suite(own, axes, ["suite", *by] if names_suite else by, over, pool, idle)
        parts.append(own)
        shared.append(", ".join([f"{suite} suite", *words]))
    about = _tagged(pd.concat(parts, ignore_index=True))
    rows = rows.drop(columns=IDENTITY, errors="ignore").merge(about[["_kind", *IDENTITY]].drop_duplicates())
    return in_order(rows.drop(columns="_kind")), "; ".join(shared)


def _of_one_suite(
    kinds: pd.DataFrame,
    axes: Sequence[str],
    by: Sequence[str],
    over: Sequence[str],
    pool: Sequence[str],
    idle: Sequence[str],
) -> tuple[pd.DataFrame, list[str]]:
    """Add `options`, and as `series` the label without its tags. Also give the words that all rows share."""
    differing = varied(kinds)
    together = [name for name in differing if name in (*over, *pool) and name not in (*axes, *by)]
    if "agent" in pool and kinds["agent"].nunique() > 1:
        kinds = kinds.assign(agent="agents pooled")
    chosen = _chosen(kinds)
    options = [
        ", ".join(_words(kind, [name for name in chosen if is_chosen[name]]))
        for kind, is_chosen in zip(records(kinds), records(chosen), strict=True)
    ]
    kinds, apart = side_by_side(kinds.assign(options=options), axes, by, together, idle)
    constant = [name for name in chosen if kinds[name].nunique(dropna=False) == 1]
    unsaid = ("suite", *axes, *by, *idle)
    shared = _words(
        records(kinds[:1])[0], [name for name in constant if chosen[name].any() and name not in unsaid]
    )

    named = [name for name in apart if name != "agent" and (name in by or name not in constant)]
    dials = [name for name in dial_columns(kinds) if name in differing and name not in (*together, *unsaid)]
    labels = []
    for kind in records(kinds):
        names = [name for name in named if name != "dials_given"]
        if "dials_given" in named:  # along the levels, a series is known by the dials that the user gave
            names += [name for name in dials if f", {name}=" in f", {kind['dials_given']}"]
        labels.append(", ".join([kind["agent"], *_words(kind, names)]))
    kinds = kinds.assign(series=labels)

    for name in [name for name in together if name not in idle]:
        points = kinds.groupby(["series", *(axes if name in over else ())], dropna=False)[name]
        sets = points.transform(
            lambda values: pd.Series([frozenset(values.map(spelled))] * len(values), values.index)
        )
        if sets.nunique() == 1:
            shared.append(_set_words(kinds, name, sets.iloc[0]))
        else:
            kinds["series"] += [f", {_set_words(kinds, name, each, is_label=True)}" for each in sets]
    return kinds, shared


def swept(rows: pd.DataFrame) -> dict[str, Sequence[Any]]:
    """The options that the rows' suites sweep by default, such as their tasks, each with its values."""
    return {
        name: values
        for suite in suites_of(rows)
        for name, values in swept_options(suite.options_type).items()
    }


def _chosen(kinds: pd.DataFrame) -> pd.DataFrame:
    """For each row and condition, whether its value is worth naming even if no other row differs in it."""
    always = (*_BY_VALUE, *swept(kinds))
    names = condition_columns(kinds)
    return pd.DataFrame({name: mentions(kinds["condition"], name) | (name in always) for name in names})


def spelled(value: Any) -> str:
    """A table's value as text. A column with gaps holds its whole numbers as floats."""
    if pd.isna(value) or value == "":
        return "none"
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _words(kind: Json, names: Sequence[str]) -> list[str]:
    words = []
    for name in sorted(names, key=lambda name: name not in _BY_VALUE):
        value = kind[name]
        is_unset = value is None and f", {name}=" not in f", {kind['condition']}"
        if not is_unset and (name, value) != ("protocol", IMPORTED):  # a tag says that it is imported
            words.append(
                value if name in _BY_VALUE and isinstance(value, str) else f"{name}={spelled(value)}"
            )
    return words


def _set_words(kinds: pd.DataFrame, name: str, values: frozenset[str], is_label: bool = False) -> str:
    listing = ", ".join(sorted(values, key=_padded))
    if len(values) == 1:
        return f"{name}={listing}"
    if values == set(map(spelled, swept(kinds).get(name, ()))):
        return f"all {len(values)} {name}s"
    if is_label and len(listing) > _LONGEST_SET:
        return f"{len(values)} values of {name}"
    return f"{name} in {{{listing}}}"


def _tagged(kinds: pd.DataFrame) -> pd.DataFrame:
    """Add `source`, and end each label with its tags. A series is privileged if any of its episodes is."""
    source = kinds["agent_kind"].mask(kinds["protocol"] == IMPORTED, "imported")
    kinds = kinds.assign(
        source=source, privileged=kinds.groupby(["suite", "series", source])["privileged"].transform("any")
    )
    who = kinds[["suite", "agent", "agent_kind", "privileged", "protocol"]].to_numpy()
    told = [", ".join(tags(*each)) for each in who]
    return kinds.assign(series=kinds["series"] + [f" ({words})" if words else "" for words in told])


def _padded(text: str) -> str:
    """A key by which 2 rooms come before 10."""
    return re.sub(r"(?<![.\d])\d+", lambda number: number[0].zfill(9), text)


def in_order(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows with a user's agents first and the published ones last."""
    names = sorted(rows["series"].unique(), key=_padded)
    ranks = {"source": SOURCES, "series": names}
    return rows.sort_values(
        list(ranks),
        key=lambda column: column.map({name: at for at, name in enumerate(ranks[str(column.name)])}),
        kind="stable",
        ignore_index=True,
    )


def settings_words(episodes: pd.DataFrame, columns: Sequence[str]) -> str:
    """A sentence with the settings of the models, since a window or an effort changes the test."""
    models = episodes[episodes["agent_kind"].isin(["model", "callable"])]
    names = [name for name in columns if name not in ("agent_name", "rollout")]
    own = {
        values["agent"]: [
            f"{name}={spelled(each)}" for name in names for each in rows[name].dropna().unique()
        ]
        for values, rows in groups(models, ["agent"])
    }
    common = [word for word in next(iter(own.values()), []) if all(word in words for words in own.values())]
    parts = [", ".join(common)] if common else []
    for agent, words in own.items():
        if rest := [word for word in words if word not in common]:
            parts.append(f"{agent} has {', '.join(rest)}")
    return f"Model settings: {'; '.join(parts)}." if parts else ""
