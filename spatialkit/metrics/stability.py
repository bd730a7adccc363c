"""How long a right belief lasts."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from spatialkit.core.episode import REVISE
from spatialkit.core.errors import InputError, suggest
from spatialkit.metrics.columns import binned, groups, listed, require, suites_of, warn_if_pooled
from spatialkit.metrics.intervals import SHARE, Floats, jackknife

ATTRIBUTES = {"position": "position_ok", "facing": "facing_ok", "exists": "exists", "room": "room_ok"}
SINCE = ("right", "last_seen")
_BELIEF = ["episode", "phase", "entity"]
_COLUMNS = ["attribute", "lag", "survival", "low", "high", "n", "scenes", "half_life"]


def stability_curve(
    beliefs: pd.DataFrame,
    by: str | Sequence[str] | None = "agent",
    *,
    attribute: str | Sequence[str] | None = None,
    since: str = "right",
    bins: int | Sequence[float] | None = None,
) -> pd.DataFrame:
    """Of the beliefs that became right, the share still right `lag` turns later (Kaplan–Meier).

    Args:
        beliefs: `run.beliefs`, or some of its rows. The revision phase is left out, as its truth has changed.
        by: The columns to group by. One that changes over time counts as it was when the belief became right.
        attribute: Any of "position", "facing", "exists" and "room"; by default all.
        since: With "last_seen", a belief is followed from each sighting at which it is right until the next
            sighting, so that looking again does not pass for remembering.
        bins: Puts the numeric columns of `by` in ranges: how many, or the values at which a range begins.

    Returns:
        A row for each group, `attribute` and `lag`: `survival` with its 95% interval `low` to `high`, the `n`
        beliefs and the `scenes` that were followed so far, and the curve's `half_life`, which is the first
        lag with a survival of one half or less, and missing if there is none.
    """
    by = [name for name in listed(by) if name != "attribute"]
    curves = survival_curves(beliefs, by, attribute, since, bins)
    warn_if_pooled(beliefs, by, incidental_to_beliefs(beliefs))
    return curves


def incidental_to_beliefs(rows: pd.DataFrame) -> list[str]:
    return [name for suite in suites_of(rows) for name in suite.incidental_to_beliefs]


def survival_curves(
    beliefs: pd.DataFrame,
    by: list[str],
    attribute: str | Sequence[str] | None,
    since: str = "right",
    bins: int | Sequence[float] | None = None,
) -> pd.DataFrame:
    """`stability_curve`, for a caller that has seen to it that nothing unlike is pooled."""
    attributes = listed(attribute) or list(ATTRIBUTES)
    for name in attributes:
        if name not in ATTRIBUTES:
            raise InputError(f"attribute: {name!r} is not valid. {suggest(name, ATTRIBUTES)}")
    if since not in SINCE:
        raise InputError(f"since: {since!r} is not valid. {suggest(since, SINCE)}")
    flags = [ATTRIBUTES[name] for name in attributes]
    needed = [*_BELIEF, "turn", "scene_id", *flags, *by, *["last_seen"] * (since == "last_seen")]
    require(beliefs, needed, "run.beliefs")
    probed = _on_schedule(beliefs, needed)
    keys = (
        probed[by] if bins is None else probed[by].apply(binned, bins=bins, among=beginnings(probed, since))
    )
    curves = [
        _curve(spells).assign(attribute=name, **values)
        for name, flag in zip(attributes, flags, strict=True)
        for values, spells in groups(keys.join(_spells(probed, flag, since), how="inner"), by)
    ]
    if not curves:
        return pd.DataFrame(columns=[*by, *_COLUMNS])
    ranges = keys.select_dtypes("category").dtypes.to_dict()
    return (
        pd.concat(curves)[[*by, *_COLUMNS]].astype(ranges).sort_values(by, kind="stable", ignore_index=True)
    )


def beginnings(beliefs: pd.DataFrame, since: str) -> "pd.Series[bool]":
    """The rows at which most spells begin, and which bins should therefore share out evenly."""
    return ~beliefs.duplicated([*_BELIEF, *["last_seen"] * (since == "last_seen")])


def _on_schedule(beliefs: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """Without the closing probe where it falls between two regular ones, as that would bias its lag."""
    every = pd.to_numeric(beliefs["probe_every"]).fillna(1) if "probe_every" in beliefs else 1
    table = beliefs[list(dict.fromkeys(columns))].assign(_every=every)
    table = table[(table["phase"] != REVISE) & (table["turn"] % table["_every"] == 0)]
    if table.duplicated([*_BELIEF, "turn"]).any():
        raise InputError("The table has an episode twice. Join runs with sk.load(first, second) instead.")
    return table.sort_values([*_BELIEF, "turn"], ignore_index=True)


def _spells(table: pd.DataFrame, flag: str, since: str) -> pd.DataFrame:
    """At the row where each spell of being right began: how long it lasted, and how long it could have."""
    table = table[table[flag].notna()]
    right, turns = table[flag].to_numpy(bool), table["turn"].to_numpy(int)
    if since == "last_seen":
        continues = table.duplicated([*_BELIEF, "last_seen"]).to_numpy()
        starts = np.flatnonzero(right & ~continues & table["last_seen"].notna().to_numpy())
    else:
        continues = table.duplicated(_BELIEF).to_numpy()
        starts = np.flatnonzero(right & ~(continues & np.roll(right, 1)))
    is_last = ~np.roll(continues, -1)
    ends, lasts = (at[np.searchsorted(at, starts)] for at in map(np.flatnonzero, (~right | is_last, is_last)))
    spells = table.iloc[starts][["scene_id", "episode", "_every"]]
    spells = spells.set_axis(["_scene", "_episode", "_every"], axis=1)
    return spells.assign(
        _followed=turns[ends] - turns[starts], _possible=turns[lasts] - turns[starts], _lost=~right[ends]
    )


def _survival(counts: Floats) -> Floats:
    """From the beliefs lost and those at risk, side by side on the last axis."""
    lost, at_risk = np.split(counts, 2, axis=-1)
    return np.cumprod(1 - lost / np.maximum(at_risk, 1e-9), axis=-1, dtype=np.float64)


def _curve(spells: pd.DataFrame) -> pd.DataFrame:
    if spells["_every"].nunique() > 1:
        raise InputError("Episodes probed at different rates cannot share a curve: add 'probe_every' to by.")
    every = int(spells["_every"].iloc[0])
    scene, scenes = pd.factorize(spells["_scene"], sort=True)
    steps = spells["_followed"].to_numpy() // every
    lost, ended = np.zeros((2, len(scenes), steps.max() + 1))
    np.add.at(lost, (scene, steps), spells["_lost"].to_numpy())
    np.add.at(ended, (scene, steps), 1)
    at_risk = ended[:, ::-1].cumsum(axis=1)[:, ::-1]
    lags, by_scene = np.arange(steps.max() + 1) * every, spells.groupby(scene)
    # A scene that was played ten times counts as much as one that was played once.
    counts = np.hstack([lost, at_risk]) / by_scene["_episode"].nunique().to_numpy()[:, None]
    reaching = (by_scene["_possible"].max().to_numpy()[:, None] >= lags).sum(axis=0)
    survival, low, high = jackknife(_survival, counts, SHARE, reaching)
    low[0] = high[0]  # at lag 0 all are right by definition
    halved = lags[survival <= 0.5 + 1e-12]
    curve = {
        "lag": lags,
        "survival": survival,
        "low": low,
        "high": high,
        "n": at_risk.sum(axis=0).astype(int),
    }
    return pd.DataFrame(curve).assign(
        scenes=np.count_nonzero(at_risk, axis=0), half_life=float(halved[0]) if len(halved) else np.nan
    )
