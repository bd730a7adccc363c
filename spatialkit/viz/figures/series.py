"""Telling apart what must not be pooled: a series is one agent under one set of options."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cache
from typing import Any

import pandas as pd

from spatialkit.core.episode import Json
from spatialkit.core.registry import get_suite
from spatialkit.core.suite import Suite
from spatialkit.results.scoring import cell

SOURCES = ("model", "callable", "imported", "person", "scripted", "published")  # in the order of a figure
IDENTITY = ["series", "agent", "source", "privileged", "options"]
_BY_VALUE = ("suite", "world", "mode", "scene_size")  # their values speak for themselves
_IMPORTED = 0  # the protocol of another tool's logs


def defaults(suite: str) -> Json:
    return _defaults(get_suite(suite))


@cache
def _defaults(found: Suite[Any]) -> Json:
    options = {name: cell(value) for name, value in found.default_options.items()}
    return options | {"protocol": found.protocol}


def _plain(value: Any) -> Any:
    """A column with gaps holds its whole numbers as floats."""
    if pd.isna(value):
        return None
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _words(episode: Json, names: Iterable[str]) -> list[str]:
    """Options at their default go unsaid, except for those that speak for themselves."""
    usual = defaults(episode["suite"])
    words = []
    for name in names:
        value = episode[name]
        if value is None or (name, value) == ("protocol", _IMPORTED):
            continue
        if name in _BY_VALUE:
            words.append(value)
        elif name not in usual or value != usual[name]:
            words.append(f"{name}={'none' if value == '' else value}")
    return words


def _source(episode: Json) -> str:
    return "imported" if episode["protocol"] == _IMPORTED else str(episode["agent_kind"])


def _tags(episode: Json) -> list[str]:
    source = _source(episode)
    told = source in ("model", "callable") or source == episode["agent"] == "person"
    return [*[source] * (not told), *["privileged"] * bool(episode["privileged"])]


def _differing(episodes: Iterable[Json], names: Collection[str]) -> set[str]:
    """One suite's lack of another's option is no difference."""
    seen = defaultdict(set)
    for episode in episodes:
        for name in names:
            if name in (usual := defaults(episode["suite"])) or name == "suite":
                seen[name].add(tuple(_words(episode, [name])) if name in usual else episode[name])
    return {name for name, values in seen.items() if len(values) > 1}


def labelled(
    rows: pd.DataFrame, axes: Sequence[str] = (), incidental: Collection[str] = (), also: Sequence[str] = ()
) -> tuple[pd.DataFrame, str]:
    """The rows in the order of their `series`, with that label added; and in words, what all of them share.

    Args:
        rows: As `Selection.rows` gives them.
        axes: Columns that the figure keeps apart by itself.
        incidental: Options that do not bear on the measure, or that come with a value of an axis. One enters
            a label only where two of its values would otherwise be pooled.
        also: Further columns that make a series.
    """
    options = list(dict.fromkeys(name for suite in rows["suite"].unique() for name in defaults(suite)))
    options.sort(key=lambda name: name not in _BY_VALUE)
    free = [name for name in ("suite", *options) if name not in axes]
    named = [name for name in free if name not in incidental or name in also]
    extra = [name for name in also if name not in ("agent", *free)]
    kind = list(dict.fromkeys(["suite", "agent", "agent_kind", "privileged", *options, *axes, *extra]))
    which = rows.groupby(kind, dropna=False, sort=False).ngroup()
    distinct = rows.loc[~which.duplicated(), kind].to_dict("records")
    episodes = [{name: _plain(value) for name, value in episode.items()} for episode in distinct]
    shown = _differing(episodes, named) | {*extra}

    def label(episode: Json, names: Collection[str]) -> str:
        words, tags = _words(episode, [name for name in (*free, *extra) if name in names]), _tags(episode)
        return ", ".join([episode["agent"], *words]) + (f" ({', '.join(tags)})" if tags else "")

    cells, split = defaultdict(list), defaultdict[str, set[str]](set)
    for episode in episodes:
        cells[label(episode, shown), *(episode[name] for name in axes)].append(episode)
    for (series, *_), together in cells.items():
        split[series] |= _differing(together, free)
    about = pd.DataFrame(
        {
            "series": label(episode, shown | split[label(episode, shown)]),
            "source": _source(episode),
            "options": ", ".join(_words(episode, ["suite", *options])),
        }
        for episode in episodes
    )
    rows = rows.assign(**{name: about[name].to_numpy()[which] for name in about})
    alike = [name for name in named if name not in shown and name != "suite"]
    shared = [] if "suite" in shown else [f"{episodes[0]['suite']} suite"]
    shared += dict.fromkeys(word for episode in episodes for word in _words(episode, alike))
    return in_order(rows), ", ".join(shared)


def in_order(rows: pd.DataFrame) -> pd.DataFrame:
    """A user's agents come first and published ones last; 2 rooms come before 10."""

    def rank(column: "pd.Series[Any]") -> "pd.Series[Any]":
        if column.name == "source":
            return column.map(SOURCES.index)
        names = pd.Series(column.unique())
        padded = names.str.replace(r"\d+", lambda number: number[0].zfill(9), regex=True)
        return column.map(dict(zip(names, padded, strict=True)))

    return rows.sort_values(["source", "series"], key=rank, kind="stable", ignore_index=True)


def labelled_by_suite(rows: pd.DataFrame, axes: Sequence[str]) -> tuple[pd.DataFrame, str]:
    """For a figure with a panel for each suite, where an agent should keep its label from one to the next."""
    parts = [labelled(own, [name for name in axes if name in own]) for _, own in rows.groupby("suite")]
    return in_order(pd.concat([part for part, _ in parts])), "; ".join(shared for _, shared in parts)
