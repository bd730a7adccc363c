"""Choosing an episode, and a few of its moments, to show side by side."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from spatialkit.viz.figures.series import SOURCES, labelled


def spread(turns: Sequence[int], most: int) -> list[int]:
    return sorted({turns[round(at)] for at in np.linspace(0, len(turns) - 1, most)})


def ranked(episodes: pd.DataFrame, axes: Sequence[str], *preferred: str) -> tuple[pd.DataFrame, str]:
    """A model before a scripted agent, then the lowest seed, then the most of each preferred column.

    As from `labelled`, the rows come with what all of them share.
    """
    episodes, shared = labelled(episodes, axes)
    episodes = episodes.assign(rank=episodes["source"].map(SOURCES.index))
    order = {"rank": True, "seed": True} | dict.fromkeys(preferred, False)
    return episodes.sort_values(list(order), ascending=list(order.values()), kind="stable"), shared
