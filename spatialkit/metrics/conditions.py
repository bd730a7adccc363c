"""Which episodes are alike. Every table, metric and figure asks here what it must keep apart."""

from collections.abc import Collection, Sequence
from itertools import chain

import pandas as pd

from spatialkit.core.errors import InputError, suggest
from spatialkit.core.notices import warn
from spatialkit.core.options import OptionInfo, Result, dials_of, idle_options, option_infos
from spatialkit.metrics.columns import groups, listed, suites_of

Names = str | Sequence[str] | None
NO_MEAN = (
    "`adapt` chose harder problems for better agents, so a mean over them says nothing. "
    "Their limits are in run.summary()"
)


def _infos(table: pd.DataFrame) -> dict[str, OptionInfo]:
    """What the table's suites declare of each option that it has a column for."""
    declared = (option_infos(suite.options_type).items() for suite in suites_of(table))
    return {name: info for name, info in chain(*declared) if name in table}


def condition_columns(table: pd.DataFrame) -> list[str]:
    """The columns that say under which condition a row was played."""
    return [
        name for name in listed(["suite", "protocol", *_infos(table), "adapted", "linear"]) if name in table
    ]


def dial_columns(table: pd.DataFrame) -> list[str]:
    """The columns of the dials. Each holds the value that was played, whether or not the user gave it."""
    dials = {name for suite in suites_of(table) for name in dials_of(suite.options_type)}
    return [name for name in condition_columns(table) if name in dials]


def names_option(words: str, option: str) -> bool:
    """Whether a value of the column `condition` or `dials_given` names this option."""
    return f", {option}=" in f", {words}"


def mentions(words: "pd.Series[str]", option: str) -> "pd.Series[bool]":
    """For each value of such a column, whether it names this option."""
    return words.isin([each for each in words.dropna().unique() if names_option(each, option)])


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


def adapted_options(table: pd.DataFrame) -> list[str]:
    """The options whose values `adapt` chose for any of the rows."""
    return list(table["adapted"].dropna().unique()) if "adapted" in table else []


def has_no_mean(table: pd.DataFrame, along: Collection[str] = ()) -> "pd.Series[bool]":
    """The rows that may not be averaged: those of `adapt`, unless a result is given at each of its values.

    Args:
        along: The columns for each of whose values a result is given.
    """
    setters = [name for name, info in _infos(table).items() if info.sets in along]
    pooled = [name for name in adapted_options(table) if name not in (*along, *setters)]
    return table["adapted"].isin(pooled) if pooled else pd.Series(False, table.index)


def fit_to_average(table: pd.DataFrame, along: Collection[str] = ()) -> pd.DataFrame:
    """The table without the rows of `has_no_mean`, with a warning of those. Raises if no row is left."""
    if not (left_out := has_no_mean(table, along)).any():
        return table
    which = f"the episodes with adapt={adapted_options(table[left_out])[0]!r}"
    if left_out.all():
        raise InputError(f"This cannot use {which}. {NO_MEAN} and sk.breaking_point, with that dial.")
    warn(f"This leaves out {which}. {NO_MEAN}.")
    return table[~left_out]


def without_chosen_values(table: pd.DataFrame, keep: Names = None) -> pd.DataFrame:
    """The table with the values that `adapt` chose missing, so that they do not part a condition's rows."""
    names = [name for name in adapted_options(table) if name not in listed(keep)]
    return table.assign(
        **{name: table[name].convert_dtypes().mask(table["adapted"] == name) for name in names}
    )


def idle_for(table: pd.DataFrame, *results: Result) -> list[str]:
    """The options of the table's suites that can change none of these kinds of result."""
    return [name for suite in suites_of(table) for name in idle_options(suite.options_type, *results)]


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


def side_by_side(
    table: pd.DataFrame, axes: Sequence[str], by: Names = None, pool: Names = None, idle: Collection[str] = ()
) -> tuple[pd.DataFrame, list[str]]:
    """The rows and the columns to group by, for a caller that sets the values of `axes` side by side.

    It is `kept_apart`, except that three kinds of option do not part one side from another:
    - An option that sets an axis, as `rooms` sets `n_rooms`.
    - An option that acts on only one side, as `proxy` does in the passive mode. The rows of the other side
      are repeated beside each of its values.
    - An `idle` option, which cannot bear on the measure, unless two of its values would then be averaged.
    """
    infos = _infos(table)
    setters = [name for name, info in infos.items() if info.sets in axes]
    apart = [name for name in kept_apart(table, by, pool, [*axes, *setters]) if name not in axes]
    if optional := [name for name in apart if name in idle and name not in listed(by)]:
        keys = [name for name in listed(["suite", *apart, *axes]) if name not in optional]
        points = table.groupby(keys, dropna=False)
        most = points[optional].nunique(dropna=False).max()
        apart = [name for name in apart if name not in optional or most[name] > 1]
    one_sided = {name: infos[name].only_if for name in apart if name in infos and infos[name].only_if}
    for axis in axes:
        if names := [name for name, only_if in one_sided.items() if axis in only_if]:
            keys = listed(["suite", *(name for name in apart if axis not in one_sided.get(name, ()))])
            acts = table[axis].isin(one_sided[names[0]][axis])
            values = table.loc[acts, [*keys, *names]].drop_duplicates()
            repeated = table[~acts].drop(columns=names).merge(values, "left", keys)
            table = pd.concat([table[acts], repeated], ignore_index=True)
    return table, apart


def unlike_dials(table: pd.DataFrame, column: str, apart: Sequence[str]) -> list[str]:
    """The dials that a column's two values set differently by default, as those of `world` do `proxy`."""
    infos = _infos(table)
    dials = [
        name for name in dial_columns(table) if column not in (name, infos[name].sets, *infos[name].only_if)
    ]
    unlike = []
    for _, rows in groups(table, listed([*apart, *table.columns.intersection(["level"])])):
        sides = [side for _, side in groups(rows, [column])]
        for name in dials:
            values = [found for side in sides if (found := set(side[name].dropna()))]
            if len(values) == 2 and values[0].isdisjoint(values[1]):
                unlike.append(name)
    return listed(unlike)
