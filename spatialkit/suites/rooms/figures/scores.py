"""What agents score on the rooms suite's questions."""

from collections.abc import Collection, Sequence
from contextlib import suppress

import pandas as pd
from matplotlib.ticker import FixedLocator, MaxNLocator

from spatialkit.core.episode import Json
from spatialkit.core.errors import InputError
from spatialkit.core.options import idle_options, option_infos
from spatialkit.metrics.compare import compare
from spatialkit.suites.rooms.figures.published import beside, notes, rooms_published
from spatialkit.suites.rooms.options import RoomsOptions
from spatialkit.suites.rooms.questions.base import KNOWLEDGE
from spatialkit.suites.rooms.questions.catalogue import PAPER_TASKS, question_type
from spatialkit.viz.figures.charts import Chart, Rows, add_key, line_chart, row_chart
from spatialkit.viz.figures.estimates import as_table, estimate, identity, means
from spatialkit.viz.figures.selection import NoData, Selection, need
from spatialkit.viz.figures.series import labelled
from spatialkit.viz.style import COLUMN, PAGE, new_figure

NO_QUESTIONS = "no rooms episode of the run has questions"
IDLE_FOR_SCORES = idle_options(RoomsOptions, "score")


def labelled_across(
    samples: pd.DataFrame, axes: Sequence[str], incidental: Collection[str]
) -> tuple[pd.DataFrame, str]:
    """`labelled`, where active episodes join the passive ones of any proxy, and text those of any renderer.

    Such an option is named like any other, and is overlooked only along its own axis.
    """
    infos = option_infos(RoomsOptions).items()
    sided = {
        name: (axis, values) for name, info in infos for axis, values in info.only_if.items() if axis in axes
    }
    samples, _ = labelled(samples, axes, [*incidental, *sided])
    for name, (axis, values) in sided.items():
        for _, rows in samples.groupby("series"):
            if len(used := rows[name][rows[axis].isin(values)].unique()) == 1:
                samples.loc[rows.index, name] = used[0]
    samples, shared = labelled(samples.rename(columns={"options": "as_played"}), axes, incidental)
    return samples.assign(options=samples.pop("as_played")), shared


def _scores(selection: Selection, keep: Sequence[str] = ()) -> pd.DataFrame:
    return need(selection.samples("rooms", ["score"], keep=["floor", *keep]), NO_QUESTIONS)


def scores_by_task(selection: Selection) -> Chart:
    ours = selection.samples("rooms", ["score"], "answers", ["task", "floor", "ceiling"])
    theirs = rooms_published(list(PAPER_TASKS))
    theirs = theirs.assign(task=theirs["measure"], measure="score")
    samples = beside(selection, need(ours, NO_QUESTIONS), theirs)
    tasks = {name: question_type(name) for name in (*PAPER_TASKS, *sorted(ours["task"].unique()))}
    knowledge = samples["task"].map({name: task.level for name, task in tasks.items()})
    samples, shared = labelled(samples.assign(knowledge=knowledge), (), IDLE_FOR_SCORES)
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


def _two_conditions(selection: Selection, samples: pd.DataFrame, option: str, a: str, b: str) -> Chart:
    """The score under each value of an option, and their difference on the scenes that have both."""
    samples, shared = labelled_across(samples, [option], IDLE_FOR_SCORES)
    scores = means(selection, samples, [option])
    pairs = [
        row
        for _, rows in samples.groupby("series", sort=False)
        for row in _difference(selection, rows, option, a, b)
    ]
    table = pd.concat([scores, as_table(pairs)], ignore_index=True) if pairs else scores
    rows = Rows(scores, COLUMN, hues=[a, b])
    figure = new_figure(COLUMN, rows.height + 0.45)
    grid = figure.add_gridspec(1, 2 if pairs else 1, width_ratios=[4, 3] if pairs else [1])
    rows.draw(figure.add_subplot(grid[0]), scores, "Score", (0, 1), option)
    if pairs:
        rows.draw(narrow := figure.add_subplot(grid[1]), as_table(pairs), f"{b} − {a}", (-0.05, 0.05))
        narrow.xaxis.set_major_locator(MaxNLocator(2, steps=[1, 2, 3, 4, 5, 10]))
    add_key(figure, rows.key)
    paired = ["The run's differences are paired by scene."] if any(pair["scenes"] for pair in pairs) else []
    return Chart(figure, table, notes(table, shared, *paired))


def active_against_passive(selection: Selection) -> Chart:
    ours = need(_scores(selection).query("mode != 'described'"), "no episode of the run is active or passive")
    samples = beside(selection, ours, rooms_published(["score"]), ["world"])
    return _two_conditions(selection, samples, "mode", "passive", "active")


def text_against_vision(selection: Selection) -> Chart:
    played, theirs = _scores(selection), rooms_published(["score"])
    theirs = theirs[theirs.duplicated(["agent", "mode"], keep=False)]  # those with both worlds
    ours = played.query("agent_kind != 'scripted' and world != 'both'")
    if len(ours):
        samples = beside(selection, ours, theirs, ["mode"])
    elif selection.with_published:
        samples = theirs
    else:
        raise NoData("no model of the run played in text or in vision, and scripted agents read no images")
    chart = _two_conditions(selection, samples, "world", "text", "vision")
    if (samples["mode"] == "passive").any():
        chart.notes.append("By default, passive text follows the strategist and passive vision the scout.")
    if (played["agent_kind"] == "scripted").any():
        chart.notes.append("Scripted agents are left out, as they read no images.")
    return chart


def score_against_rooms(selection: Selection) -> Chart:
    ours = _scores(selection, ["n_rooms"])
    if (sizes := ours["n_rooms"].unique()).size < 2:
        raise NoData(f"all scenes of the run have {sizes[0]:g} rooms; vary the option `rooms`")
    theirs = rooms_published(["score"], all_sizes=True)
    samples = beside(selection, ours, theirs[theirs.duplicated(["agent", "world", "mode"], keep=False)])
    # A count is the axis itself. Only an arrangement, such as 2,3 beside 3,2, can differ at one point.
    arranged = samples["rooms"].map(lambda rooms: rooms if isinstance(rooms, str) else None)
    samples = samples.assign(rooms=arranged, n_rooms=samples["n_rooms"].astype(int))
    samples, shared = labelled(samples, ["n_rooms"], [*IDLE_FOR_SCORES, "rooms"])
    table = means(selection, samples, ["n_rooms"])
    figure = line_chart(table, "n_rooms", ("Rooms", "Score"), COLUMN)
    for ax in figure.axes:
        ax.xaxis.set_major_locator(FixedLocator(sorted(table["n_rooms"].unique()), nbins=10))
    mixed = (samples["preset"] == "grid") & samples["objects_per_room"].isna()
    pooled = ["The grid preset pools its numbers of objects a room."] if mixed.any() else []
    return Chart(figure, table, notes(table, shared, *pooled))
