"""How long right beliefs last, in any suite that has beliefs."""

from collections.abc import Sequence

import pandas as pd

from spatialkit.core.errors import InputError
from spatialkit.metrics.columns import listed, require, suites_of
from spatialkit.metrics.conditions import idle_for
from spatialkit.metrics.stability import ATTRIBUTES, in_ranges, is_read, survival_curves
from spatialkit.viz.figures.charts import MOST_LINES, Chart, line_chart
from spatialkit.viz.figures.estimates import identity, notes
from spatialkit.viz.figures.labels import IDENTITY, in_order, spelled
from spatialkit.viz.figures.selection import Selection, need
from spatialkit.viz.figures.text import wrapped
from spatialkit.viz.style import COLUMN, PAGE

NO_BELIEFS = "the run has no belief that was right at one probe and was probed again"
_FLAGS = list(ATTRIBUTES.values())
_IDEAL = {f"ideal_{flag}": flag for flag in _FLAGS}
_MOST_UNBINNED, _BINS = 6, 3


def belief_rows(selection: Selection, more: Sequence[str] = ()) -> pd.DataFrame:
    """The beliefs of every suite. An unfinished episode counts too, as far as it goes."""
    beliefs = need(selection.run.beliefs, NO_BELIEFS)
    require(beliefs, more, "run.beliefs")
    rows = selection.rows(
        selection.episodes, "beliefs", ["phase", "turn", "entity", "outcome", "last_seen", *_FLAGS, *more]
    )
    return need(rows, NO_BELIEFS)


def survival(
    beliefs: pd.DataFrame, attribute: str | Sequence[str] | None, since: str = "right", by: Sequence[str] = ()
) -> pd.DataFrame:
    """The curves of labelled beliefs, without those that never get past lag 0."""
    keys = listed(["series", "suite", *by])
    curves = survival_curves(beliefs, keys, attribute, since).rename(columns={"survival": "value"})
    curves = curves[
        curves.groupby([*keys, "attribute"], dropna=False, observed=True)["lag"].transform("max") > 0
    ]
    if seen_by_ideal := [name for name in _IDEAL if name in beliefs]:
        ideal = beliefs.assign(outcome=None, **{flag: beliefs.get(name) for name, flag in _IDEAL.items()})
        ideal = survival_curves(ideal.dropna(subset=seen_by_ideal, how="all"), keys, attribute, since)
        if len(ideal) and len(curves):
            on = [*keys, "attribute", "lag"]
            curves = curves.merge(ideal[on].assign(ideal=ideal["survival"]), "left", on)
    about = pd.DataFrame([identity(rows) for _, rows in beliefs.groupby("series")], columns=IDENTITY)
    return in_order(about.merge(curves.astype({"series": about["series"].dtype}), on="series"))


def unread_probes(beliefs: pd.DataFrame) -> list[str]:
    """A sentence on the probes that the curves leave out, also of a series that is left with no curve."""
    probes = beliefs.drop_duplicates(["episode", "turn"])
    names = probes["series"]
    if (probes.groupby("series")["suite"].nunique() > 1).any():
        names = names + " in " + probes["suite"]
    unread = (~is_read(probes)).groupby(names, sort=False).mean()
    named = [f"{series} {share:.0%}" for series, share in unread[unread > 0].items()]
    return [f"Unread probes, which are left out: {', '.join(named) or 'none'}."]


def _well_founded(table: pd.DataFrame) -> pd.DataFrame:
    """Each curve as far as half of its scenes reach, since its last points rest on a few beliefs."""
    at_start = table["scenes"].where(table["lag"] == 0).ffill()
    return table[2 * table["scenes"] >= at_start]


def stability(
    selection: Selection,
    by: str | Sequence[str] | None = None,
    attribute: str | Sequence[str] | None = None,
    since: str = "right",
    bins: int | Sequence[float] | None = None,
) -> Chart:
    """Stability curves, above the number of beliefs behind each point. It needs probes.

    It takes the arguments of `sk.stability_curve`. With `by`, each agent has a panel with a line for each
    group, and several agents show only position unless `attribute` says otherwise.
    """
    by = [name for name in listed(by) if name not in ("attribute", "agent", "suite")]
    ideal = [name for name in _IDEAL if name in selection.run.beliefs]
    rows = belief_rows(selection, [*by, *ideal])
    idle = idle_for(rows, "beliefs")
    beliefs, shared = selection.labelled(rows, ["suite", *by], pool=idle, idle=idle)
    count = beliefs["series"].nunique()
    if attribute is None and (count > MOST_LINES or (by and count > 1)):
        # Each series gets a panel for each attribute, and all four would fill more than a page.
        attribute = next((name for name, flag in ATTRIBUTES.items() if beliefs[flag].notna().any()), None)
    # A column of `by` may be one that the curves themselves read, so the groups get columns of their own.
    keys = {f"_by_{name}": name for name in by}
    for key, name in keys.items():
        beliefs[key] = beliefs[name]
        if bins is not None or beliefs[name].nunique() > _MOST_UNBINNED:
            beliefs[key] = in_ranges(beliefs, name, _BINS if bins is None else bins)
    table = need(survival(beliefs, attribute, since, list(keys)), NO_BELIEFS)
    x_label = "Turns since last seen" if since == "last_seen" else "Turns later"
    drawn, titles = _arranged(_well_founded(table), keys)
    width = COLUMN if len(titles) < 3 or (len(titles) < 5 and not by) else PAGE
    figure = line_chart(drawn, "lag", (x_label, "Share still right"), width, "panel", titles)
    last = max(drawn["lag"].max(), 1)
    if table["suite"].nunique() == 1:  # one suite's turns may far outnumber another's
        for ax in figure.axes:
            ax.set_xlim(-0.04 * last, 1.04 * last)
    when = "just after a sighting" if since == "last_seen" else "at a probe"
    said = [
        f"Of the beliefs that were right {when}.",
        *(suite.figures().stability_note for suite in suites_of(table)),
        "A drop that does not grow with the lag is a slip, and not forgetting.",
        "Lines end where half of the scenes do.",
        *unread_probes(beliefs),
    ]
    if "ideal" in table and table["ideal"].notna().any():
        said.append("The ideal observer revises lucky guesses too, and is shown on each agent's routes.")
    small_print = notes(table[table["lag"] == 0], shared, *said)
    line = table["series"] if not keys else table["series"] + ", " + _group_names(table, keys)
    return Chart(figure, table.assign(series=line).rename(columns=keys), small_print)


def _group_names(table: pd.DataFrame, keys: dict[str, str]) -> "pd.Series[str]":
    def words(values: tuple[object, ...]) -> str:
        return ", ".join(
            f"{name}={spelled(value)}" for name, value in zip(keys.values(), values, strict=True)
        )

    return pd.Series(map(words, table[list(keys)].itertuples(index=False)), table.index)


def _arranged(table: pd.DataFrame, keys: dict[str, str]) -> tuple[pd.DataFrame, dict[str, str]]:
    """The lines and their panels' titles. With `by`, each series has its own panels, with a line a group."""
    panel = (table["suite"] + ": " if table["suite"].nunique() > 1 else "") + table["attribute"]
    if not keys:
        table = table.assign(panel=panel)
        return table, {name: name for name in table.sort_values("suite", kind="stable")["panel"]}
    if (count := len(table[list(keys)].drop_duplicates())) > MOST_LINES:
        raise InputError(
            f"by: {count} groups are more than the {MOST_LINES} that a panel can show. Group by less, or "
            "give fewer bins; sk.stability_curve takes any number."
        )
    table = table.assign(panel=table["series"].map(lambda name: wrapped(name, 26)) + "\n" + panel)
    order = table.assign(
        at=table["attribute"].map(list(ATTRIBUTES).index), who=pd.factorize(table["series"])[0]
    )
    titles = {name: name for name in order.sort_values(["who", "at"])["panel"]}
    lines = table.assign(series=_group_names(table, keys), source="group")
    return lines.sort_values(list(keys), kind="stable"), titles
