"""The episodes that sweeps were asked to play, and that never began."""

from collections.abc import Callable, Collection
from pathlib import Path

import pandas as pd

from spatialkit.core.episode import Json
from spatialkit.records.asked import read_asked
from spatialkit.results.scoring import cell, condition_name
from spatialkit.results.tables import typed_frame

_COLUMNS = ("episode", "suite", "agent", "seed", "repeat", "condition", "protocol")


def missing_table(
    folders: list[Path], recorded: Collection[tuple[Path, str]], label: Callable[[Path, str, str], str]
) -> pd.DataFrame:
    """`recorded` has each episode's folder and id. `label` gives the tables' name for a folder's agent."""
    rows: dict[tuple[Path, str], Json] = {}
    options: dict[str, None] = {}
    for folder in folders:
        for asked in read_asked(folder):
            for series in asked.series:
                options |= dict.fromkeys(series.options)
                shared = {name: cell(value) for name, value in series.options.items()} | {
                    "suite": asked.suite,
                    "agent": label(folder, asked.suite, series.agent),
                    "condition": condition_name(asked.suite, asked.protocol, series.options),
                    "protocol": asked.protocol,
                }
                for episode, seed, repeat in asked.episodes(series):
                    if (folder, episode) not in recorded:
                        rows[folder, episode] = shared | {"episode": episode, "seed": seed, "repeat": repeat}
    return typed_frame(list(rows.values()), _COLUMNS, options)
