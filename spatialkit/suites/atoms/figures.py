"""Scores and limits on the atoms suite."""

from spatialkit.extend import (
    Chart,
    Figures,
    Selection,
    labelled_limits,
    labelled_means,
    limit_chart,
    line_chart,
)
from spatialkit.suites.atoms.tasks import TASKS


def atoms_against_size(selection: Selection) -> Chart:
    """The score at each size, in a panel for each task."""
    means = labelled_means(selection, "atoms", by=["task", "size"])
    titles = {name: name for name in TASKS}
    note = "The floor is the best shallow guess."
    return line_chart(means, "size", ("Size", "Score"), log=True, panel="task", titles=titles, note=note)


def atoms_limits(selection: Selection) -> Chart:
    """Each agent's limit on each task, with its interval, and the text control beside vision."""
    limits = labelled_limits(selection, "atoms", "size", by=["task", "world"])
    note = "Sizes are not comparable between tasks."
    if limits.table["world"].nunique() > 1:
        note += " Text gives the problem in words, so a larger limit there shows a failure of seeing."
    ranges = {name: task.sizes for name, task in TASKS.items()}
    worlds = ["vision", "text"]
    return limit_chart(limits, "Limit (size)", row="task", ranges=ranges, hue="world", hues=worlds, note=note)


FIGURES = Figures(
    drawers=(atoms_against_size, atoms_limits),
    notebooks={"atoms": ["atoms"]},
    colours={"oracle": 5, "blind": 7},
    examples={
        "atoms": {
            "agents": [{"name": "limited", "limit": 6}, {"name": "limited", "limit": 14}],
            "seeds": "0-23",
            "adapt": "size",
            "world": "text",  # scripted agents do not look, and this saves drawing the pictures
        }
    },
)
