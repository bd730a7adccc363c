"""Checking and grouping a table that a user passes in."""

from collections.abc import Iterable, Iterator, Sequence

import pandas as pd

from spatialkit.core.episode import Json
from spatialkit.core.errors import InputError, suggest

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
