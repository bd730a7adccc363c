"""`sk.diagnose`: each cause's share of the points that an agent lost."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from spatialkit.core.errors import InputError
from spatialkit.metrics.columns import groups, listed, require, warn_if_pooled
from spatialkit.metrics.intervals import SHARE, SIGNED, Floats, Span, jackknife, worth_of
from spatialkit.results.causes import UNEXPLAINED
from spatialkit.results.run import Run

COLUMNS = ["cause", "share", "low", "high", "n", "example", "turn", "matched", "chance", "lost"]
_ROUNDING = 1e-9


def diagnose(run: Run, *, by: str | Sequence[str] | None = None) -> pd.DataFrame:
    """Why points were lost, in any suite. Only finished episodes count, and each scene counts once.

    Args:
        run: From `sk.run` or `sk.load`.
        by: More columns of `run.episodes` to group by, such as "level".

    Returns:
        A row for each `suite`, `agent` and `cause`, the largest first: its `share` of the lost points with
        a 95% interval `low` to `high`, the `n` scenes that lost points, and an `example` episode with the
        `turn` to open. `matched` is the share before lucky matches are moved to "unexplained", `chance` is
        what random mistakes would match, and `lost` is the share in points of the mean score.
        An agent that lost nothing has no rows.
    """
    if not isinstance(run, Run):
        raise InputError(f"diagnose: needs a run from sk.run or sk.load, not a {type(run).__name__}")
    by = listed(["suite", "agent", *listed(by)])
    require(run.episodes, by, "run.episodes")
    scored = run.episodes.dropna(subset="score")
    warn_if_pooled(scored, by)
    return cause_shares(run, scored, by)


def cause_shares(run: Run, episodes: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """`diagnose` for these scored episodes of a run."""
    tables = [
        shares.assign(**values)
        for values, rows in groups(episodes, by)
        if len(shares := _shares(run._causes(rows["episode"]), rows))
    ]
    table = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=[*by, *COLUMNS])
    return table[[*by, *COLUMNS]].astype({"turn": "Int64"})


def _shares(causes: pd.DataFrame, episodes: pd.DataFrame) -> pd.DataFrame:
    if causes["lost"].sum() <= _ROUNDING:
        return pd.DataFrame()
    names = listed([UNEXPLAINED, *sorted(causes["cause"].unique())])
    scene, scenes = pd.factorize(causes["episode"].map(episodes.set_index("episode")["scene_id"]))
    at = scene, causes["cause"].map(names.index).to_numpy()
    lost, chance = np.zeros((2, len(scenes), len(names)))
    np.add.at(lost, at, causes["lost"])
    np.add.at(chance, at, causes["chance"].fillna(0))
    by_scene = np.hstack([lost, chance]) / episodes["scene_id"].value_counts()[scenes].to_numpy()[:, None]
    by_scene = by_scene[(np.abs(lost) > _ROUNDING).any(axis=1)]
    span = SIGNED if (lost < -_ROUNDING).any() else SHARE  # a suite may credit luck as a negative loss
    worth = worth_of(by_scene[:, : len(names)].sum(axis=1))
    share, low, high = net_shares(by_scene, span, worth)
    lost, chance = np.split(by_scene.sum(axis=0), 2)
    table = pd.DataFrame(
        {"cause": names, "share": share, "low": low, "high": high, "n": len(by_scene)}
    ).assign(
        matched=lost / lost.sum(),
        chance=np.where(chance > 0, chance / lost.sum(), math.nan),
        lost=share * lost.sum() / episodes["scene_id"].nunique(),
    )
    # The best example lost most to its cause, was least likely to by luck, and has a turn to open.
    shown = causes[causes["lost"] > _ROUNDING].assign(
        has_turn=causes["turn"].notna(), clear=causes["lost"] - causes["chance"].fillna(0)
    )
    best = shown.sort_values(["has_turn", "clear"], ascending=False, kind="stable").drop_duplicates("cause")
    table = table.merge(best.rename(columns={"episode": "example"})[["cause", "example", "turn"]], how="left")
    table = table[(table[["share", "matched"]].abs() > _ROUNDING).any(axis=1)]
    return table.sort_values("share", ascending=False, kind="stable")


def net_shares(by_scene: Floats, span: Span, worth: float) -> tuple[Floats, Floats, Floats]:
    """Each cause's share beyond chance, with its interval. That a few scenes all match may be luck too."""
    share, low, high = jackknife(_beyond_chance, by_scene, span, worth)
    lost, chance = np.split(by_scene, 2, axis=-1)
    _, least, most = jackknife(lambda sums: sums / sums.sum(axis=-1, keepdims=True), lost, span, worth)
    luck = np.clip(chance.sum(axis=0) / lost.sum(axis=0).sum(axis=-1, keepdims=True), 0, 1 - _ROUNDING)
    # The ends of the interval of what matched, less the luck that goes with each, must be held too.
    ends = (np.stack([least, most]) - luck) / (1 - luck)
    ends[..., 0] /= np.maximum(1 - luck.sum(axis=-1), _ROUNDING)
    least, most = np.clip(ends, span[0], 1)
    low, high = np.minimum(low, least), np.maximum(high, most)
    return share, low, high


def _beyond_chance(sums: Floats) -> Floats:
    """Shares from the points lost and those expected by chance, side by side, with the unexplained first.

    Only mistakes made at random match a cause by luck. Those that matched nothing tell how many there are.
    """
    lost, chance = np.split(sums, 2, axis=-1)
    unexplained = np.maximum(lost[..., :1], 0)
    escaping = unexplained + np.where(chance > _ROUNDING, lost - chance, 0).sum(axis=-1, keepdims=True)
    at_random = np.where(escaping > unexplained, unexplained / np.maximum(escaping, _ROUNDING), 1)
    lucky = np.clip(at_random * chance, 0, np.maximum(lost, 0))
    net = lost - lucky
    net[..., 0] += lucky.sum(axis=-1)
    return np.asarray(net / lost.sum(axis=-1, keepdims=True))
