"""The top of a report: `sk.diagnose` as bars, each with a link to its example."""

from collections.abc import Container
from html import escape
from urllib.parse import urlencode

import pandas as pd

from spatialkit.core.episode import Json
from spatialkit.metrics.columns import records
from spatialkit.metrics.conditions import adapted_options, idle_for
from spatialkit.results.diagnosis import cause_shares
from spatialkit.results.run import Run
from spatialkit.viz.figures.labels import labelled, swept

Tables = list[tuple[str, pd.DataFrame]]
_LEAST_SHOWN = 0.01
_KEY = (
    "Each cause's share of the points that an agent lost, beyond lucky matches, with its 95% interval over "
    f"scenes. Causes below {_LEAST_SHOWN:.0%} are left out. Click a cause to see its evidence in an example."
)


def diagnosis_tables(run: Run) -> Tables:
    """A title and the causes for each agent and condition. Levels and tasks are pooled, as the title says."""
    tables = []
    for _, episodes in run.episodes.groupby("suite"):
        episodes, shared = labelled(
            episodes,
            over=["level", *swept(episodes), *adapted_options(episodes)],
            idle=idle_for(episodes, "score"),
        )
        for series, rows in episodes.groupby("series", sort=False):
            table = cause_shares(run, rows, ["agent"])
            if len(table):
                title = f"{series} · {shared}"
                if table["lost"].notna().any():
                    title += f" · lost {table['lost'].sum():.2f}"
                tables.append((title, table[table["share"].abs() >= _LEAST_SHOWN]))
    return tables


def _row(row: Json, replayed: Container[str]) -> str:
    cause = escape(row["cause"])
    if row["example"] in replayed:
        place = {"episode": row["example"], "cause": row["cause"]}
        cause = f'<a href="#{escape(urlencode(place, errors="replace"))}">{cause}</a>'
    bar, interval = f'<i style="width:{max(row["share"], 0):.1%}"></i>', ""
    if row["low"] is not None and row["high"] is not None:
        bar += f'<u style="left:{max(row["low"], 0):.1%};right:{1 - row["high"]:.1%}"></u>'
        interval = f"{row['low']:.0%} to {row['high']:.0%}"
    return (
        f'<tr><td>{cause}<td><div class="sk-share">{bar}</div>'
        f'<td class="sk-number">{row["share"]:.0%}<td class="sk-number sk-faint">{interval}'
    )


def diagnosis_html(tables: Tables, replayed: Container[str]) -> str:
    """The section on lost points, or nothing if none were. Only episodes in `replayed` are linked."""
    cards = "".join(
        f"<section><h3>{escape(title)}</h3>"
        f"<table>{''.join(_row(row, replayed) for row in records(table))}</table></section>"
        for title, table in tables
    )
    return cards and (
        f'<h2>Why points were lost</h2><div class="sk-diagnosis">{cards}</div><p class="sk-faint">{_KEY}</p>'
    )
