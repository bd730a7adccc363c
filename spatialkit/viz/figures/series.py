"""Telling apart what must not be pooled: a series is one agent under one set of options."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import pandas as pd

from spatialkit.core.episode import Json
from spatialkit.core.options import swept_options
from spatialkit.core.registry import get_suite
from spatialkit.viz.episodes import IMPORTED, tags
from spatialkit.viz.figures.options import BY_VALUE, defaults, option_words, plain_value, pooled_words

SOURCES = ("model", "callable", "imported", "person", "scripted", "published")  # in the order of a figure
IDENTITY = ["series", "agent", "source", "privileged", "options"]


def _source(episode: Json) -> str:
    return "imported" if episode["protocol"] == IMPORTED else str(episode["agent_kind"])


def _differing(episodes: Iterable[Json], names: Collection[str]) -> set[str]:
    """One suite's lack of another's option is no difference."""
    seen = defaultdict(set)
    for episode in episodes:
        for name in names:
            if name in (usual := defaults(episode["suite"])) or name == "suite":
                seen[name].add(tuple(option_words(episode, [name])) if name in usual else episode[name])
    return {name for name, values in seen.items() if len(values) > 1}


def labelled(
    rows: pd.DataFrame,
    axes: Sequence[str] = (),
    incidental: Collection[str] = (),
    also: Sequence[str] = (),
    pooled: Sequence[str] = (),
) -> tuple[pd.DataFrame, str]:
    """The rows in the order of their `series`, with that label added; and in words, what all of them share.

    Args:
        rows: As `Selection.rows` gives them.
        axes: Columns that the figure keeps apart by itself.
        incidental: Options that do not bear on the measure. One enters a label only where two of its
            values would otherwise be pooled.
        also: Further columns that make a series.
        pooled: Options of one suite that the figure averages over. Their values are named, and a series has
            the same ones at all of its points.
    """
    options = list(dict.fromkeys(name for suite in rows["suite"].unique() for name in defaults(suite)))
    options.sort(key=lambda name: name not in BY_VALUE)
    free = [name for name in ("suite", *options) if name not in (*axes, *pooled)]
    named = [name for name in free if name not in incidental or name in also]
    extra = [name for name in also if name not in ("agent", *free)]
    kind = list(dict.fromkeys(["suite", "agent", "agent_kind", "privileged", *options, *axes, *extra]))
    which = rows.groupby(kind, dropna=False, sort=False).ngroup()
    distinct = rows.loc[~which.duplicated(), kind].to_dict("records")
    episodes = [{name: plain_value(value) for name, value in episode.items()} for episode in distinct]
    shown = _differing(episodes, named) | {*extra}

    def label(episode: Json, names: Collection[str], more: Sequence[str] = ()) -> str:
        words = option_words(episode, [name for name in (*free, *extra) if name in names])
        told = tags(*(episode[name] for name in ("suite", "agent", "agent_kind", "privileged", "protocol")))
        return ", ".join([episode["agent"], *words, *more]) + (f" ({', '.join(told)})" if told else "")

    cells, split = defaultdict(list), defaultdict[str, set[str]](set)
    for episode in episodes:
        cells[label(episode, shown), *(episode[name] for name in axes)].append(episode)
    for (series, *_), together in cells.items():
        split[series] |= _differing(together, free)
    apart = [shown | split[label(episode, shown)] for episode in episodes]
    points = [
        (label(episode, names), *(episode[name] for name in axes))
        for episode, names in zip(episodes, apart, strict=True)
    ]
    in_labels, in_print = pooled_words(episodes, points, [name for name in pooled if name in options])
    about = pd.DataFrame(
        {
            "series": label(episode, names, in_labels[point]),
            "source": _source(episode),
            "options": ", ".join(option_words(episode, ["suite", *options])),
        }
        for episode, names, point in zip(episodes, apart, points, strict=True)
    )
    rows = rows.assign(**{name: about[name].to_numpy()[which] for name in about})
    alike = [name for name in named if name not in shown and name != "suite"]
    shared = [] if "suite" in shown else [f"{episodes[0]['suite']} suite"]
    shared += dict.fromkeys(word for episode in episodes for word in option_words(episode, alike))
    return in_order(rows), ", ".join([*shared, *in_print])


def in_order(rows: pd.DataFrame) -> pd.DataFrame:
    """A user's agents come first and published ones last; 2 rooms come before 10."""

    def rank(column: "pd.Series[Any]") -> "pd.Series[Any]":
        if column.name == "source":
            return column.map(SOURCES.index)
        names = pd.Series(column.unique())
        padded = names.str.replace(r"\d+", lambda number: number[0].zfill(9), regex=True)
        return column.map(dict(zip(names, padded, strict=True)))

    return rows.sort_values(["source", "series"], key=rank, kind="stable", ignore_index=True)


def labelled_by_suite(
    rows: pd.DataFrame, axes: Sequence[str] = (), pooled: Sequence[str] = ()
) -> tuple[pd.DataFrame, str]:
    """For a figure with a panel for each suite, where an agent should keep its label from one to the next.

    What a suite sweeps by default is pooled too.
    """
    parts = []
    for suite, own in rows.groupby("suite"):
        together = dict.fromkeys([*pooled, *swept_options(get_suite(str(suite)).options_type)])
        parts.append(labelled(own, axes, pooled=[name for name in together if name not in axes]))
    return in_order(pd.concat([part for part, _ in parts])), "; ".join(shared for _, shared in parts)
