"""Checking and grouping a table that a user passes in."""

from collections.abc import Iterable, Iterator, Sequence
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from spatialkit.core.episode import Json
from spatialkit.core.errors import InputError, suggest
from spatialkit.core.ranges import SHARE, Range, declared_range
from spatialkit.core.registry import get_suite, suite_names
from spatialkit.core.suite import Suite

UNANSWERED = "unanswered"  # the outcome of the row of `answers` that stands for all that an episode lacks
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
    """A table's rows, with None for a missing value."""
    rows: list[Json] = table.astype(object).where(table.notna(), None).to_dict("records")
    return rows


def numbers(table: pd.DataFrame, name: str, argument: str) -> "pd.Series[float]":
    """A column as floats, missing where an episode is unfinished."""
    try:
        column = table[name].astype(float)
    except (TypeError, ValueError):
        raise InputError(f"{argument}: the column {name!r} does not hold numbers") from None
    return column.mask(is_unscored(table))


def suites_of(table: pd.DataFrame) -> list[Suite[Any]]:
    """The suites of a table's rows, apart from plug-ins that are not loaded."""
    names = table["suite"].unique() if "suite" in table else ()
    return [get_suite(name) for name in names if name in suite_names()]


def is_unscored(table: pd.DataFrame) -> "pd.Series[bool]":
    """The rows of episodes that began and did not finish."""
    return table["status"] != "done" if "status" in table else pd.Series(False, table.index)


def groups_with_unscored(table: pd.DataFrame, by: list[str]) -> Iterator[tuple[Json, pd.DataFrame]]:
    """`groups`, where the row for an episode's unanswered questions joins every group that it could be in."""
    is_open = table["outcome"] == UNANSWERED if "outcome" in table else pd.Series(False, table.index)
    unanswered = table[is_open]
    for values, rows in groups(table[~is_open], by):
        known = [name for name in by if unanswered[name].notna().any()]
        alike = unanswered.merge(rows[known].head(1)) if known else unanswered
        yield values, pd.concat([rows, alike], ignore_index=True) if len(alike) else rows


def range_of(table: pd.DataFrame, column: str) -> Range:
    """The range that the table's suites declare for a column. Flags are shares."""
    if column in table and is_bool_dtype(table[column]):
        return SHARE
    ranges = {pattern: span for suite in suites_of(table) for pattern, span in suite.ranges.items()}
    return declared_range(column, ranges)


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
