"""Each agent's mean score, in any suite."""

from spatialkit.viz.figures.charts import Chart, row_chart
from spatialkit.viz.figures.estimates import means
from spatialkit.viz.figures.notes import notes
from spatialkit.viz.figures.selection import Selection, melted
from spatialkit.viz.figures.series import labelled
from spatialkit.viz.style import COLUMN, PAGE


def mean_scores(selection: Selection) -> Chart:
    rows = selection.rows(selection.scored(), "episodes", ["score", "floor", "ceiling"])
    samples, shared = labelled(melted(rows, ["score"]))
    table = means(selection, samples)
    width = COLUMN if table["series"].str.len().max() < 40 else PAGE
    return Chart(row_chart(table, "measure", [{"score": ""}], width, "Score"), table, notes(table, shared))
