"""Which episodes are alike. Every table, metric and figure asks here what it must keep apart."""

from collections.abc import Collection, Sequence

import pandas as pd

from spatialkit.core.errors import InputError, suggest
from spatialkit.core.options import dials_of
from spatialkit.metrics.columns import groups, listed, suites_of

Names = str | Sequence[str] | None


def condition_columns(table: pd.DataFrame) -> list[str]:
    """The columns that say under which condition a row was played."""
    options = [name for suite in suites_of(table) for name in suite.options_type.model_fields]
    return [name for name in dict.fromkeys(["suite", "protocol", *options]) if name in table]


def dial_columns(table: pd.DataFrame) -> list[str]:
    """The columns of the dials. Each holds the value that was played, whether or not the user gave it."""
    dials = {name for suite in suites_of(table) for name in dials_of(suite.options_type)}
    return [name for name in condition_columns(table) if name in dials]


def mentions(words: "pd.Series[str]", option: str) -> "pd.Series[bool]":
    """Which values of the column `condition` or `dials_given` name this option."""
    return words.isin([each for each in words.dropna().unique() if f", {option}=" in f", {each}"])


def _differs(rows: pd.DataFrame, name: str) -> bool:
    """Whether one suite's rows differ in an option, other than a dial that only follows its level."""
    if rows[name].nunique(dropna=False) < 2:
        return False
    is_dial = "condition" in rows and name in dial_columns(rows)
    return not is_dial or bool(mentions(rows["condition"], name).any())


def varied(table: pd.DataFrame) -> list[str]:
    """The conditions in which the rows differ. That one suite lacks another's option is no difference."""
    episodes = table.drop_duplicates("episode") if "episode" in table else table
    suites = [rows for _, rows in groups(episodes, ["suite"] if "suite" in table else [])]
    return [
        name
        for name in condition_columns(table)
        if (name == "suite" and len(suites) > 1) or any(_differs(rows, name) for rows in suites)
    ]


def advice_to_pool(table: pd.DataFrame, apart: Collection[str]) -> str:
    """The end of a message that the columns `apart` leave nothing to compare."""
    dials = dial_columns(table) if "dials_given" in apart else []
    unlike = [name for name in varied(table) if name in (*apart, *dials)]
    return f" They also differ in {', '.join(unlike)}. To allow that, give pool={unlike}." if unlike else ""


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
    taken_together = {*listed(pool), *idle}.intersection(unlike).difference(listed(by))
    dials = set(dial_columns(table)).intersection(unlike)
    if (
        "level" in taken_together
        and "dials_given" in table
        and dials.isdisjoint([*taken_together, *listed(by)])
    ):
        # A dial's value changes from level to level, so what a line of levels shares is what the user gave.
        unlike = ["dials_given" if name in dials else name for name in unlike]
    return listed([*(name for name in unlike if name not in taken_together), *listed(by)])
