"""Stability curves: how many right beliefs are still right some turns later."""

import math
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from spatialkit.core.episode import REVISE
from spatialkit.core.errors import InputError, suggest
from spatialkit.core.ranges import SHARE
from spatialkit.metrics.columns import binned, groups, listed, require
from spatialkit.metrics.conditions import Names, fit_to_average, idle_for, kept_apart
from spatialkit.metrics.forgetting import RATES, fitted_rates
from spatialkit.metrics.intervals import Floats, effective_scenes, interval, jackknife
from spatialkit.metrics.retention import Indices, followed

ATTRIBUTES = {"position": "position_ok", "facing": "facing_ok", "exists": "exists", "room": "room_ok"}
SINCE = ("right", "last_seen")
_BELIEF = ["episode", "phase", "entity"]
_SPELL = [*_BELIEF, "last_seen"]
_COLUMNS = ["attribute", "lag", "survival", "low", "high", "n", "scenes", *RATES, "unread"]
_NEVER_RIGHT = {"lag": 0, "survival": math.nan, "low": math.nan, "high": math.nan, "n": 0, "scenes": 0}


def stability_curve(
    beliefs: pd.DataFrame,
    by: Names = None,
    *,
    pool: Names = None,
    attribute: Names = None,
    since: str = "right",
    bins: int | Sequence[float] | None = None,
) -> pd.DataFrame:
    """The share of beliefs that are right `lag` turns after a probe at which they were right.

    A belief is followed until its entity is next seen. Probes that could not be read are left out.

    Args:
        beliefs: `run.beliefs`, or some of its rows. The revision phase is left out, as its truth has changed.
        by: More columns to group by. Agents and conditions are always kept apart. A column that changes over
            time counts as it was at the earlier probe.
        pool: Options, or "agent", to take together all the same.
        attribute: Any of "position", "facing", "exists" and "room". By default all.
        since: With "last_seen", a belief is followed only from the first probe after each sighting.
        bins: Puts the numeric columns of `by` in ranges: how many, or the values at which a range begins.

    Returns:
        A row for each group, `attribute` and `lag`: the share, `survival`, with its 95% interval `low` to
        `high`, and the `n` beliefs and the `scenes` behind it. The other columns describe the whole curve.
        `slip` is the drop that does not grow with the lag, `drift` is the share lost with each turn, and
        `half_life` is the turns in which drift alone loses half. Each has a `_low` and a `_high`.
        `half_life` is missing unless the drift is clearly above 0. `unread` is the share of unread probes.
    """
    by = [name for name in listed(by) if name != "attribute"]
    require(beliefs, [*_BELIEF, *by], "run.beliefs")
    beliefs = fit_to_average(beliefs, by)
    keys = {name: name for name in kept_apart(beliefs, by, pool, idle_for(beliefs, "beliefs"))}
    if bins is not None:
        keys |= {name: f"_{name}" for name in by}  # the curves may read such a column themselves
        beliefs = beliefs.assign(**{keys[name]: in_ranges(beliefs, name, bins) for name in by})
    curves = survival_curves(beliefs, list(keys.values()), attribute, since)
    return curves.rename(columns={key: name for name, key in keys.items()})


def in_ranges(beliefs: pd.DataFrame, column: str, bins: int | Sequence[float]) -> "pd.Series[Any]":
    """A numeric column in ranges, which share out the spells between sightings evenly."""
    return binned(beliefs[column], bins, ~beliefs.duplicated(beliefs.columns.intersection(_SPELL)))


def survival_curves(
    beliefs: pd.DataFrame, by: list[str], attribute: Names, since: str = "right"
) -> pd.DataFrame:
    """The curves of `stability_curve`, grouped by `by` alone, which must keep unlike episodes apart."""
    attributes = listed(attribute) or list(ATTRIBUTES)
    for name in attributes:
        if name not in ATTRIBUTES:
            raise InputError(f"attribute: {name!r} is not valid. {suggest(name, ATTRIBUTES)}")
    if since not in SINCE:
        raise InputError(f"since: {since!r} is not valid. {suggest(since, SINCE)}")
    flags = [ATTRIBUTES[name] for name in attributes]
    require(beliefs, [*_BELIEF, "turn", "scene_id", *flags, *by], "run.beliefs")
    probed = _on_schedule(beliefs, [*flags, *by])
    curves = []
    for name, flag in zip(attributes, flags, strict=True):
        judged = probed[probed[flag].notna()]
        read = _Readings(judged[judged["_is_read"]], flag, since)
        for values, rows in groups(judged, by):
            unread = 1 - rows.drop_duplicates(["episode", "turn"])["_is_read"].mean()
            curves.append(read.curve(rows.index).assign(attribute=name, unread=unread, **values))
    if not curves:
        return pd.DataFrame(columns=[*by, *_COLUMNS])
    ranges = probed[by].select_dtypes("category").dtypes.to_dict()
    table = pd.concat(curves)[[*by, *_COLUMNS]].astype(ranges)
    return table.sort_values(by, kind="stable", ignore_index=True)


def is_read(beliefs: pd.DataFrame) -> "pd.Series[bool]":
    """The rows whose probe could be read. A suite need not give them an `outcome`."""
    outcomes = beliefs.reindex(columns=["outcome"])["outcome"]
    return outcomes.isna() | outcomes.isin(["answered"])


def _on_schedule(beliefs: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """The beliefs in order, without a closing probe between two regular ones, whose lags no other has."""
    every = pd.to_numeric(beliefs["probe_every"]).fillna(1) if "probe_every" in beliefs else 1
    table = beliefs[listed([*_BELIEF, "turn", "scene_id", *columns])].assign(
        _is_read=is_read(beliefs),
        _last_seen=beliefs["last_seen"].fillna(0) if "last_seen" in beliefs else 0,
    )
    table = table[(beliefs["phase"] != REVISE) & (beliefs["turn"] % every == 0)]
    if table.duplicated([*_BELIEF, "turn"]).any():
        raise InputError("The table has an episode twice. Join runs with sk.load(first, second) instead.")
    return table.sort_values([*_BELIEF, "turn"], ignore_index=True)


class _Readings:
    """One attribute of the beliefs that could be read, as arrays in the order of spells and turns."""

    def __init__(self, rows: pd.DataFrame, flag: str, since: str) -> None:
        is_first = ~rows.duplicated([*_BELIEF, "_last_seen"]).to_numpy()
        self._index, self._spells = rows.index, is_first.cumsum()
        self._right, self._turns = rows[flag].to_numpy(bool), rows["turn"].to_numpy(int)
        self._scenes = pd.factorize(rows["scene_id"], sort=True)[0]
        self._episodes = pd.factorize(rows["episode"])[0]
        self._only_first = is_first if since == "last_seen" else None

    def curve(self, index: pd.Index) -> pd.DataFrame:
        """The curve of the right beliefs among the rows with this index."""
        own = self._index.get_indexer(index)
        starts = own[own >= 0][self._right[own[own >= 0]]]
        curve, lags, counts = self._counted(starts)
        rates = fitted_rates(lags[1:], counts[..., 1:], 1 - curve["low"].get(1, math.nan))
        if self._only_first is not None:  # the rates stay those of all probes, which see late losses too
            curve, _, _ = self._counted(starts[self._only_first[starts]])
        return curve.assign(**rates)

    def _counted(self, starts: Indices) -> tuple[pd.DataFrame, Floats, Floats]:
        """The curve, its lags, and each scene's right and followed beliefs at each of them."""
        if not len(starts):
            return pd.DataFrame([_NEVER_RIGHT]), np.zeros(1), np.zeros((0, 2, 1))
        scenes = np.unique(self._scenes[starts])
        counts = np.zeros((len(scenes), 2, self._turns.max() + 1))
        for first, later in chain([(starts, starts)], followed(self._spells, starts)):
            scene, lag = scenes.searchsorted(self._scenes[first]), self._turns[later] - self._turns[first]
            np.add.at(counts, (scene, 0, lag), self._right[later].astype(float))
            np.add.at(counts, (scene, 1, lag), 1.0)
        lags = np.flatnonzero(counts[:, 1].any(axis=0))
        beliefs = counts[:, 1, lags]
        # A scene that was played ten times counts as much as one that was played once.
        plays = pd.Series(self._episodes[starts]).groupby(self._scenes[starts]).nunique().to_numpy()
        counts = counts[..., lags] / plays[:, None, None]
        share, variance = jackknife(lambda sums: sums[..., 0, :] / sums[..., 1, :], counts)
        low, high = interval(share, variance, effective_scenes(counts[:, 1]), SHARE)
        low[0] = high[0]  # at lag 0 all are right by definition
        curve = pd.DataFrame({"lag": lags, "survival": share, "low": low, "high": high})
        sizes = {"n": beliefs.sum(axis=0).astype(int), "scenes": np.count_nonzero(beliefs, axis=0)}
        return curve.assign(**sizes), lags.astype(float), counts
