"""Which episodes are alike. Every table, metric and figure asks here what it must keep apart."""

from collections.abc import Collection, Iterable, Sequence

import pandas as pd

from spatialkit.core.errors import InputError, suggest
from spatialkit.metrics.columns import groups, listed, suites_of

Names = str | Sequence[str] | None


def condition_columns(table: pd.DataFrame) -> list[str]:
    """The columns that say under which condition a row was played."""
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


def varied(table: pd.DataFrame, names: Iterable[str] | None = None) -> list[str]:
    """The conditions in which the rows differ. That one suite lacks another's option is no difference."""
    episodes = as_chosen(table.drop_duplicates("episode") if "episode" in table else table)
    suites = [rows for _, rows in groups(episodes, ["suite"] if "suite" in table else [])]
    return [
        name
        for name in (condition_columns(table) if names is None else names)
        if (name == "suite" and len(suites) > 1)
        or any(rows[name].nunique(dropna=False) > 1 for rows in suites)
    ]


def kept_apart(
    table: pd.DataFrame, by: Names = None, pool: Names = None, idle: Collection[str] = ()
) -> list[str]:
    """The columns to group by: the agent, each condition that varies, and `by`.

    Args:
        pool: The agent or conditions that the user asks to have taken together.
        idle: Conditions that cannot bear on what is measured, or that the caller keeps apart itself.
    """
    poolable = ["agent", *condition_columns(table)]
    for name in listed(pool):
        if name not in poolable:
            raise InputError(f"pool: {name!r:.60} is not the agent or an option. {suggest(name, poolable)}")
        if name in listed(by):
            raise InputError(f"{name!r} is in both by and pool. Keep it in one.")
    unlike = sorted(
        [*table.columns.intersection(["agent"]), *varied(table)], key=lambda name: name != "suite"
    )
    return listed([*(name for name in unlike if name not in (*listed(pool), *idle)), *listed(by)])
