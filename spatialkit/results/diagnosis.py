"""`sk.diagnose`: each cause's share of the points that an agent lost."""

import math

import numpy as np
import pandas as pd

from spatialkit.core.errors import InputError
from spatialkit.core.ranges import SHARE, SIGNED, Range
from spatialkit.metrics.columns import groups, is_unscored, listed, require
from spatialkit.metrics.conditions import Names, has_no_mean, kept_apart, without_chosen_values
from spatialkit.metrics.intervals import ROUNDING, Floats, effective_scenes, interval, jackknife
from spatialkit.results.causes import UNEXPLAINED
from spatialkit.results.run import Run

COLUMNS = ["cause", "share", "low", "high", "n", "example", "turn", "matched", "chance", "lost", "unscored"]


def diagnose(run: Run, *, by: Names = None, pool: Names = None) -> pd.DataFrame:
    """Why points were lost, in any suite. Each scene counts once.

    Args:
        run: From `sk.run` or `sk.load`.
        by: More columns of `run.episodes` to group by. Agents and conditions are always kept apart.
        pool: Options, or "agent", to take together all the same.

    Returns:
        A row for each `suite`, `agent` and `cause`, the largest first: its `share` of the lost points with
        a 95% interval `low` to `high`, the `n` scenes that lost points, and an `example` episode with the
        `turn` to open. `matched` is the share before lucky matches are moved to "unexplained", `chance` is
        what random mistakes would match, and `lost` is the share in points of the mean score.
        The intervals allow for anything that the `unscored` episodes could have lost. An agent that lost
        nothing has no rows.
    """
    if not isinstance(run, Run):
        raise InputError(f"diagnose: needs a run from sk.run or sk.load, not a {type(run).__name__}")
    require(run.episodes, listed(by), "run.episodes")
    episodes = without_chosen_values(run.episodes, keep=by)
    return cause_shares(run, episodes, listed(["suite", *kept_apart(episodes, by, pool)]))


def cause_shares(run: Run, episodes: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """`diagnose` for these episodes of a run."""
    tables = []
    for values, rows in groups(episodes, by):
        scored = rows.dropna(subset="score")
        if len(shares := _shares(run._causes(scored["episode"]), scored)):
            shares = _allowing_for(shares, int(is_unscored(rows).sum()), len(scored))
            if has_no_mean(rows, [name for name in by if pd.notna(values[name])]).any():
                shares["lost"] = math.nan
            tables.append(shares.assign(**values))
    table = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=[*by, *COLUMNS])
    return table[[*by, *COLUMNS]].astype({"turn": "Int64"})


def _allowing_for(shares: pd.DataFrame, unscored: int, scored: int) -> pd.DataFrame:
    """Widen the intervals, since each unscored episode could have lost its whole point to any cause."""
    lost = shares["lost"].sum() * scored
    known = lost / (lost + unscored)
    low, high = np.minimum(shares["low"], known * shares["low"]), known * shares["high"] + 1 - known
    return shares.assign(low=low, high=high, unscored=unscored)


def _shares(causes: pd.DataFrame, episodes: pd.DataFrame) -> pd.DataFrame:
    if causes["lost"].sum() <= ROUNDING:
        return pd.DataFrame()
    names = listed([UNEXPLAINED, *sorted(causes["cause"].unique())])
    scene, scenes = pd.factorize(causes["episode"].map(episodes.set_index("episode")["scene_id"]))
    at = scene, causes["cause"].map(names.index).to_numpy()
    lost, chance = np.zeros((2, len(scenes), len(names)))
    np.add.at(lost, at, causes["lost"])
    np.add.at(chance, at, causes["chance"].fillna(0))
    by_scene = np.hstack([lost, chance]) / episodes["scene_id"].value_counts()[scenes].to_numpy()[:, None]
    by_scene = by_scene[(np.abs(lost) > ROUNDING).any(axis=1)]
    span = SIGNED if (lost < -ROUNDING).any() else SHARE  # a suite may credit luck as a negative loss
    share, low, high = net_shares(by_scene, span, effective_scenes(by_scene[:, : len(names)].sum(axis=1)))
    lost, chance = np.split(by_scene.sum(axis=0), 2)
    table = pd.DataFrame(
        {"cause": names, "share": share, "low": low, "high": high, "n": len(by_scene)}
    ).assign(
        matched=lost / lost.sum(),
        chance=np.where(chance > 0, chance / lost.sum(), math.nan),
        lost=share * lost.sum() / episodes["scene_id"].nunique(),
    )
    # The best example lost most to its cause, was least likely to by luck, and has a turn to open.
    shown = causes[causes["lost"] > ROUNDING].assign(
        has_turn=causes["turn"].notna(), clear=causes["lost"] - causes["chance"].fillna(0)
    )
    best = shown.sort_values(["has_turn", "clear"], ascending=False, kind="stable").drop_duplicates("cause")
    table = table.merge(best.rename(columns={"episode": "example"})[["cause", "example", "turn"]], how="left")
    table = table[(table[["share", "matched"]].abs() > ROUNDING).any(axis=1)]
    return table.sort_values("share", ascending=False, kind="stable")


def net_shares(by_scene: Floats, span: Range, scenes: Floats) -> tuple[Floats, Floats, Floats]:
    """Each cause's share beyond chance, with its interval. That a few scenes all match may be luck too."""
    share, variance = jackknife(_beyond_chance, by_scene)
    low, high = interval(share, variance, scenes, span)
    lost, chance = np.split(by_scene, 2, axis=-1)
    matched = jackknife(lambda sums: sums / sums.sum(axis=-1, keepdims=True), lost)
    least, most = interval(*matched, scenes, span)
    luck = np.clip(chance.sum(axis=0) / lost.sum(axis=0).sum(axis=-1, keepdims=True), 0, 1 - ROUNDING)
    # Widen the interval to hold the chance-corrected ends of the interval of what matched.
    ends = (np.stack([least, most]) - luck) / (1 - luck)
    ends[..., 0] /= np.maximum(1 - luck.sum(axis=-1), ROUNDING)
    least, most = np.clip(ends, span[0], 1)
    low, high = np.fmin(low, least), np.fmax(high, most)
    return share, low, high


def _beyond_chance(sums: Floats) -> Floats:
    """Shares from the points lost and those expected by chance, side by side, with the unexplained first.

    Only mistakes made at random match a cause by luck. Those that matched nothing tell how many there are.
    """
    lost, chance = np.split(sums, 2, axis=-1)
    unexplained = np.maximum(lost[..., :1], 0)
    escaping = unexplained + np.where(chance > ROUNDING, lost - chance, 0).sum(axis=-1, keepdims=True)
    at_random = np.where(escaping > unexplained, unexplained / np.maximum(escaping, ROUNDING), 1)
    lucky = np.clip(at_random * chance, 0, np.maximum(lost, 0))
    net = lost - lucky
    net[..., 0] += lucky.sum(axis=-1)
    return np.asarray(net / lost.sum(axis=-1, keepdims=True))
