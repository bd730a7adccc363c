"""The part of a run that a figure is about, as long tables of samples."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from spatialkit.core.errors import InputError, SpatialkitError, suggest
from spatialkit.metrics.columns import groups, is_unscored, listed
from spatialkit.metrics.conditions import NO_MEAN, Names, condition_columns, has_no_mean, idle_for, kept_apart
from spatialkit.results.causes import FAILED_OUTCOMES
from spatialkit.results.run import Folder, Run, load
from spatialkit.results.summary import SERIES
from spatialkit.viz.figures.labels import SOURCES, WHO, labelled, settings_words

Runs = Run | Folder | Iterable[Folder]
_MOST_NAMED = 6


class NoData(SpatialkitError):
    """Why a figure cannot be drawn from this run."""


def need(table: pd.DataFrame, reason: str) -> pd.DataFrame:
    """The table, unless it is empty. Then the figure is skipped, for this reason."""
    if table.empty:
        raise NoData(reason)
    return table


def _opened(run: Runs) -> Run:
    if isinstance(run, Run):
        return run
    folders = list(run) if isinstance(run, list | tuple) else [run]
    if not all(isinstance(folder, str | os.PathLike) for folder in folders):
        raise InputError(f"run: needs a run or its folder, not a {type(run).__name__}")
    return load(folders)  # type: ignore[arg-type]


def _matching(episodes: pd.DataFrame, where: Mapping[str, Any]) -> pd.DataFrame:
    if not isinstance(where, Mapping):
        raise InputError(f'where: needs columns with values, such as {{"agent": "scout"}}, not {where!r:.60}')
    kept = pd.Series(True, episodes.index)
    for name, given in where.items():
        if name not in episodes:
            raise InputError(f"where: run.episodes has no column {name!r}. {suggest(name, episodes.columns)}")
        column, among = episodes[name], pd.Series(False, episodes.index)
        for value in given if pd.api.types.is_list_like(given) else [given]:
            found = column.isna() if value is None else column.isin([value])
            if not found.any():
                choices = column.dropna().unique()[:30]
                raise InputError(f"where: no episode has {name}={value!r}. {suggest(value, choices)}")
            among |= found
        kept &= among
    return episodes[kept]


def _renamed(agents: "pd.Series[str]", labels: Mapping[str, str]) -> "pd.Series[str]":
    if not isinstance(labels, Mapping) or not all(
        isinstance(new, str) and new.strip() for new in labels.values()
    ):
        raise InputError(
            f'labels: needs agents with new names, such as {{"scout": "Scout"}}, not {labels!r:.60}'
        )
    names = {agent: labels.get(agent, agent) for agent in agents.unique()}
    if unknown := [agent for agent in labels if agent not in names]:
        raise InputError(f"labels: the run has no agent {unknown[0]!r}. {suggest(unknown[0], names)}")
    if len(set(names.values())) < len(names):
        raise InputError("labels: two agents would have one name, and so be pooled")
    return agents.map(names)


class Selection:
    """The episodes of a run that a figure is about."""

    def __init__(
        self,
        run: Runs,
        where: Mapping[str, Any] | None = None,
        published: bool = True,
        labels: Mapping[str, str] | None = None,
        small_print: bool = True,
        pool: Names = None,
    ) -> None:
        self.run, self.with_published, self._with_small_print = _opened(run), published, small_print
        self.episodes = _matching(self.run.episodes, where or {})
        self.pool = listed(pool)
        kept_apart(self.run.episodes, pool=pool)  # refuses a name that cannot be pooled
        self._missing = self.run.missing[SERIES].astype(str)
        if labels is not None:
            self.episodes = self.episodes.assign(agent=_renamed(self.run.episodes["agent"], labels))
            self._missing = self._missing.replace({"agent": labels})
        self._unscored = self.episodes[is_unscored(self.episodes)]
        self.remarks: dict[str, str] = {}  # for the small print, by topic

    def caption(self, notes: Sequence[str]) -> str:
        """A figure's own notes, followed by the remarks on its episodes."""
        return " ".join(filter(None, [*notes, *self.remarks.values()]))

    def small_print(self, notes: Sequence[str]) -> str:
        """The caption, or nothing if the user does not want it printed."""
        return self.caption(notes) if self._with_small_print else ""

    def fit_to_average(self, rows: pd.DataFrame, axes: Sequence[str] = ()) -> pd.DataFrame:
        """The rows without those of `has_no_mean`, which the small print counts."""
        if (left_out := has_no_mean(rows, axes)).any():
            self.remarks["adapted"] = f"Adaptive episodes left out: {rows['episode'][left_out].nunique()}."
            return need(rows[~left_out], NO_MEAN)
        return rows

    def labelled(
        self,
        rows: pd.DataFrame,
        axes: Sequence[str] = (),
        *,
        pool: Sequence[str] = (),
        has_means: bool = True,
        **how: Any,
    ) -> tuple[pd.DataFrame, str]:
        """`labelled` with the user's `pool`. Unless `idle` is given, the figure is taken to show scores."""
        if has_means:
            rows = self.fit_to_average(rows, [*axes, *how.get("by", ())])
        shown = self.episodes[self.episodes["episode"].isin(rows["episode"].unique())]
        self.remarks["settings"] = settings_words(shown, self.run.agent_columns)
        how.setdefault("idle", idle_for(rows, "score"))
        return labelled(rows, axes, pool=[*self.pool, *pool], **how)

    def scored(self) -> pd.DataFrame:
        """The episodes of every suite that have a score."""
        done = need(self.episodes.dropna(subset="score"), "no episode of the run has a score")
        return self.finished(*done["suite"].unique()).dropna(subset="score")

    def finished(self, *suites: str) -> pd.DataFrame:
        suite = " or ".join(suites)
        episodes = need(
            self.episodes[self.episodes["suite"].isin(suites)], f"the run has no {suite} episodes"
        )
        done = episodes[~is_unscored(episodes)]
        if left_out := len(episodes) - len(done):
            self.remarks["unfinished"] = f"Unfinished episodes, which the intervals allow for: {left_out}."
        if missing := len(self._missing.merge(episodes[SERIES].drop_duplicates())):
            self.remarks["missing"] = f"Episodes that were asked for and never began: {missing}."
        self._remark_on_failures(done)
        for _, alike in groups(done, ["suite", "condition"]):
            if len({frozenset(scenes) for _, scenes in alike.groupby("agent")["scene_id"]}) > 1:
                self.remarks["scenes"] = "The agents did not all play the same scenes."
        return need(done, f"no {suite} episode of the run is finished")

    def unscored_beside(self, rows: pd.DataFrame, by: Sequence[str] = ()) -> pd.DataFrame:
        """The unfinished episodes of these rows' agents and conditions, unless `by` puts them elsewhere."""
        if self._unscored.empty:
            return self._unscored
        alike = self._unscored.merge(rows[SERIES].astype(str).drop_duplicates())
        for name in alike.columns.intersection(by):
            alike = alike[alike[name].isna() | alike[name].isin(rows[name])]
        return alike

    def _remark_on_failures(self, episodes: pd.DataFrame) -> None:
        """Note the replies that could not be read, or a failure of format would pass for a spatial one."""
        counts = episodes.groupby("agent")[["replies", *FAILED_OUTCOMES]].sum()
        shares = (counts[list(FAILED_OUTCOMES)].sum(axis=1) / counts["replies"]).sort_values(ascending=False)
        if named := [f"{agent} {share:.1%}" for agent, share in shares[shares > 0].items()]:
            more = f", and less for {len(named) - _MOST_NAMED} more" if len(named) > _MOST_NAMED else ""
            agents = ", ".join(named[:_MOST_NAMED]) + more
            self.remarks["failures"] = f"Replies that were unparsable, cut off or refused: {agents}."

    def rows(self, episodes: pd.DataFrame, table: str, columns: Sequence[str]) -> pd.DataFrame:
        """Columns of these episodes' rows in a table, beside who played and under which options.

        A name that is also an option always means the option.
        """
        about = episodes.filter(listed(["episode", "scene_id", *WHO, *condition_columns(episodes)]))
        own = [name for name in dict.fromkeys(columns) if name not in about]
        return about.merge(getattr(self.run, table).reindex(columns=["episode", *own]), on="episode")

    def samples(
        self, suite: str, measures: Sequence[str], table: str = "episodes", keep: Sequence[str] = ()
    ) -> pd.DataFrame:
        """A row with a `measure` and its `value` for each that a finished episode has."""
        return melted(self.rows(self.finished(suite), table, [*measures, *keep]), measures)


def melted(rows: pd.DataFrame, measures: Sequence[str]) -> pd.DataFrame:
    """A row with a `measure` and its `value` for each of these columns that a row has."""
    long = rows.melt([name for name in rows if name not in measures], list(measures), "measure")
    return long.astype({"value": float}).dropna(subset="value")


def models_first(rows: pd.DataFrame, *preferred: str) -> pd.DataFrame:
    """The rows in the order in which to show them: models, low seeds, and then high `preferred` columns."""
    order = {"rank": True, "seed": True} | dict.fromkeys(preferred, False)
    rows = rows.assign(rank=rows["agent_kind"].map(SOURCES.index))
    return rows.sort_values(list(order), ascending=list(order.values()), kind="stable")
