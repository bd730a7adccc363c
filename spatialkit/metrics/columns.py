"""Checking and grouping a table that a user passes in."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from spatialkit.core.episode import Json
from spatialkit.core.errors import InputError, suggest
from spatialkit.core.notices import warn
from spatialkit.core.registry import get_suite, suite_names
from spatialkit.core.suite import Suite

_KEYS = ("episode", "scene_id", "phase", "entity")  # a table without these is the wrong table


def listed(names: str | Sequence[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else list(dict.fromkeys(names or ()))


def require(table: object, names: Iterable[str], example: str) -> None:
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"Needs a table such as {example}, not a {type(table).__name__}")
    for name in names:
        if name not in table:
            hint = f"Pass a table such as {example}." if name in _KEYS else suggest(name, table.columns)
            raise InputError(f"The table has no column {name!r}. {hint}")


def groups(table: pd.DataFrame, by: list[str]) -> Iterator[tuple[Json, pd.DataFrame]]:
    """Each group with its values of `by`. A missing value makes a group too."""
    for values, group in table.groupby(by, dropna=False, observed=True) if by else [((), table)]:
        if len(group):
            yield dict(zip(by, values, strict=True)), group


def records(table: pd.DataFrame) -> list[Json]:
    """Its rows, with None for a missing value."""
    rows: list[Json] = table.astype(object).where(table.notna(), None).to_dict("records")
    return rows


def numbers(table: pd.DataFrame, name: str, argument: str) -> "pd.Series[float]":
    """A column as floats, missing where an episode is unfinished."""
    try:
        column = table[name].astype(float)
    except (TypeError, ValueError):
        raise InputError(f"{argument}: the column {name!r} does not hold numbers") from None
    return column.where(table["status"] == "done") if "status" in table else column


def suites_of(table: pd.DataFrame) -> list[Suite[Any]]:
    """Those that are loaded."""
    names = table["suite"].unique() if "suite" in table else ()
    return [get_suite(name) for name in names if name in suite_names()]


def conditions(table: pd.DataFrame) -> list[str]:
    """The columns that say under which conditions a row was played."""
    options = [name for suite in suites_of(table) for name in suite.default_options]
    if "suite_level" in table:  # then `level` may be a question's own
        options = ["suite_level" if name == "level" else name for name in options]
    return [name for name in dict.fromkeys(["suite", "protocol", *options]) if name in table]


def as_chosen(table: pd.DataFrame) -> pd.DataFrame:
    """With each dial missing where it only follows the level, so that levels differ in `level` alone."""
    level = table.get("suite_level", table.get("level"))
    for suite in suites_of(table) if level is not None else ():
        for name in table.columns.intersection(list(suite.set_by_level)):
            own, is_usual = table["suite"] == suite.name, table[name] == suite.default_options[name]
            above = own & (level > 0)
            is_held = is_usual[above].any() and table[name][above].notna().all()  # one value at every level
            if not is_held:
                follows = table[name].isna() | (own & is_usual & (level == 0))
                table = table.assign(**{name: table[name].mask(follows)})
    return table


def varied(table: pd.DataFrame, names: Iterable[str]) -> list[str]:
    """Those of these conditions in which episodes of one suite differ."""
    chosen = [rows for _, rows in groups(as_chosen(table), ["suite"] * ("suite" in table))]
    return [name for name in names if any(rows[name].nunique(dropna=False) > 1 for rows in chosen)]


def unlike_between(table: pd.DataFrame, column: str) -> list[str]:
    """The other conditions whose values are not the same ones at each value of `column`."""
    parts = [rows for _, rows in groups(as_chosen(table), [column])]
    return [
        name
        for name in conditions(table)
        if name != column and len({frozenset(rows[name].astype(object).fillna("")) for rows in parts}) > 1
    ]


def warn_if_pooled(table: pd.DataFrame, by: list[str], incidental: Collection[str] = ()) -> None:
    """Of conditions that differ within a group. What a suite sweeps by default belongs together."""
    swept = [name for suite in suites_of(table) for name in suite.varied_by_default]
    names = [name for name in conditions(table) if name not in (*by, *incidental, *swept)]
    episodes = as_chosen(table.drop_duplicates("episode") if "episode" in table else table)
    pooled = listed(
        [name for _, rows in groups(episodes, by) for name in names if rows[name].nunique(dropna=False) > 1]
    )
    if pooled:
        named = "suite" if "suite" in pooled else ", ".join(pooled)
        warn(f"This pools episodes that differ in {named}. Filter the table, or add that to by=.")


def binned(
    column: "pd.Series[Any]", bins: int | Sequence[float], among: "pd.Series[bool] | None" = None
) -> "pd.Series[Any]":
    """Numbers in ranges, each named for the least and the most that it holds.

    `bins` is a count of ranges, with about as many of the rows `among` in each; or the values at
    which a new range begins.
    """
    is_count = isinstance(bins, Integral)
    cuts = np.atleast_1d(bins)
    if cuts.dtype.kind not in "iuf" or cuts.ndim > 1 or np.isnan(cuts).any() or (is_count and cuts[0] < 1):
        raise InputError(f"bins: needs a count, or the values at which ranges begin, not {bins!r:.60}")
    if not is_numeric_dtype(column) or is_bool_dtype(column) or (is_count and column.nunique() <= cuts[0]):
        return column
    if is_count:
        shares = np.arange(1, cuts[0]) / cuts[0]
        which = np.searchsorted(
            (column if among is None else column[among]).dropna().quantile(shares, "lower"),
            column.astype(float),
        )
    else:
        which = np.searchsorted(np.sort(cuts), column.astype(float), side="right")
    ranges = column.groupby(which).agg(["min", "max"]).dropna()
    names = {at: "–".join(dict.fromkeys(f"{end:.10g}" for end in ends)) for at, *ends in ranges.itertuples()}
    labels = pd.Series(which, column.index).map(names).where(column.notna())
    return labels.astype(pd.CategoricalDtype(list(names.values()), ordered=True))
