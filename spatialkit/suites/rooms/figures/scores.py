"""What agents score on the rooms suite's questions."""

from collections.abc import Sequence
from contextlib import suppress

import pandas as pd
from matplotlib.ticker import FixedLocator, MaxNLocator

from spatialkit.core.episode import Json
from spatialkit.core.errors import InputError
from spatialkit.metrics.compare import compare
from spatialkit.metrics.conditions import unlike_dials
from spatialkit.suites.rooms.figures.published import beside, rooms_published
from spatialkit.suites.rooms.questions.base import KNOWLEDGE
from spatialkit.suites.rooms.questions.catalogue import PAPER_TASKS, question_type
from spatialkit.viz.figures.charts import Chart, RowPanels, add_key, line_chart, row_chart
from spatialkit.viz.figures.estimates import as_table, estimate, identity, means, notes
from spatialkit.viz.figures.selection import NoData, Selection, need
from spatialkit.viz.mpl.canvas import new_figure
from spatialkit.viz.style import COLUMN, PAGE

NO_QUESTIONS = "no rooms episode of the run has questions"
PROXIES = "By default, passive text follows the strategist and passive vision the scout."


def _scores(selection: Selection, keep: Sequence[str] = ()) -> pd.DataFrame:
    return need(selection.samples("rooms", ["score"], keep=["floor", *keep]), NO_QUESTIONS)


def scores_by_task(selection: Selection) -> Chart:
    """The score on each type of question, with floors and ceilings."""
    ours = selection.samples("rooms", ["score"], "answers", ["task", "floor", "ceiling"])
    theirs = rooms_published(list(PAPER_TASKS))
    theirs = theirs.assign(task=theirs["measure"], measure="score")
    ours, shared = selection.labelled(need(ours, NO_QUESTIONS))
    samples = beside(selection, ours, theirs)
    tasks = {name: question_type(name) for name in (*PAPER_TASKS, *sorted(ours["task"].unique()))}
    samples["knowledge"] = samples["task"].map({name: task.level for name, task in tasks.items()})
    samples = pd.concat([samples.assign(task="all " + samples["knowledge"]), samples], ignore_index=True)
    table = means(selection, samples, ["knowledge", "task"])
    bands = [
        {f"all {level}": level.upper()} | {name: name for name, task in tasks.items() if task.level == level}
        for level in KNOWLEDGE
    ]
    bands = [{task: title for task, title in band.items() if task in {*table["task"]}} for band in bands]
    figure = row_chart(table, "task", [band for band in bands if band], PAGE, "Score")
    pooled = "ROUTE and SURVEY are means over the questions of the tasks beside them."
    return Chart(figure, table, notes(table, shared, pooled))


def _difference(selection: Selection, rows: pd.DataFrame, option: str, a: str, b: str) -> list[Json]:
    scored = rows.assign(score=rows["value"], status="done")
    begun = pd.concat([scored, selection.unscored_beside(rows)], ignore_index=True)
    with suppress(InputError):  # the series has only one side
        [paired] = compare(begun[[option, "score", "scene_id", "status"]], option, a, b).itertuples()
        if not paired.paired:
            return []
        both = estimate(rows, paired.difference, paired.low, paired.high, paired.n)
        return [identity(rows) | {option: f"{b} minus {a}", "measure": "difference"} | both]
    return []


def _two_conditions(
    selection: Selection, played: pd.DataFrame, option: str, a: str, b: str, who: str
) -> Chart:
    """The score under each value of an option, and their difference on the scenes that have both."""
    ours = played[played[option].isin([a, b])]
    if ours[option].nunique() < 2:
        raise NoData(f"it needs {who} with both {option}={a} and {option}={b}")
    # Where `sk.compare` would refuse, the two sides get a row each, which names the dial that differs.
    unlike = [name for name in unlike_dials(ours, option, ["mode"]) if name not in selection.pool]
    ours, shared = selection.labelled(ours, [option], by=unlike)
    samples = beside(selection, ours, rooms_published(["score"]), [option])
    is_one_sided = samples.groupby("series")[option].transform("nunique") < 2
    samples = samples[~is_one_sided | (samples["source"] != "published")]
    scores = means(selection, samples, [option])
    pairs = [
        row
        for _, rows in samples.groupby("series", sort=False)
        for row in _difference(selection, rows, option, a, b)
    ]
    table = pd.concat([scores, as_table(pairs)], ignore_index=True) if pairs else scores
    dots = RowPanels(scores, hues=[a, b])
    figure = new_figure(COLUMN, dots.height + 0.45)
    grid = figure.add_gridspec(1, 2 if pairs else 1, width_ratios=[4, 3] if pairs else [1])
    dots.draw(figure.add_subplot(grid[0]), scores.assign(hue=scores[option]), "Score", (0, 1))
    if pairs:
        narrow = figure.add_subplot(grid[1])
        dots.draw(narrow, as_table(pairs), f"{b} − {a}", (-0.05, 0.05))
        narrow.xaxis.set_major_locator(MaxNLocator(2, steps=[1, 2, 3, 4, 5, 10]))
    add_key(figure, dots.key)
    paired = "The run's differences are paired by scene." if any(pair["scenes"] for pair in pairs) else ""
    return Chart(figure, table, notes(table, shared, paired))


def active_against_passive(selection: Selection) -> Chart:
    """The scores in both modes, and their paired difference."""
    return _two_conditions(selection, _scores(selection), "mode", "passive", "active", "episodes")


def text_against_vision(selection: Selection) -> Chart:
    """A model's scores in both worlds, and their paired difference."""
    played = _scores(selection)
    ours = played[played["agent_kind"] != "scripted"]
    chart = _two_conditions(selection, ours, "world", "text", "vision", "a model's episodes")
    if (ours["mode"] == "passive").any():
        chart.notes.append(PROXIES)
    if len(ours) < len(played):
        chart.notes.append("Scripted agents are left out, as they read no images.")
    return chart


def score_against_rooms(selection: Selection) -> Chart:
    """Score against the number of rooms. It needs two sizes or more."""
    ours = _scores(selection, ["n_rooms"])
    theirs = rooms_published(["score"], all_sizes=True)
    ours, shared = selection.labelled(ours.astype({"n_rooms": int}), ["n_rooms"])
    theirs = theirs[theirs.duplicated(["agent", "world", "mode"], keep=False)]  # those with several sizes
    samples = beside(selection, ours, theirs, ["n_rooms"])
    table = means(selection, samples, ["n_rooms"])
    figure = line_chart(table, "n_rooms", ("Rooms", "Score"), COLUMN)
    for ax in figure.axes:
        ax.xaxis.set_major_locator(FixedLocator(sorted(table["n_rooms"].unique()), nbins=10))
    is_mixed = ((ours["preset"] == "grid") & ours["objects_per_room"].isna()).any()
    pooled = "The grid preset pools its numbers of objects a room." if is_mixed else ""
    if (ours.groupby(["series", "n_rooms"])["rooms"].nunique() > 1).any():
        pooled += " A point pools the arrangements that have its number of rooms."
    return Chart(figure, table, notes(table, shared, pooled.strip()))
