"""Which atoms of spatial skill the tasks of each suite rely on, and which they measure alone."""

import pandas as pd

from spatialkit.core.registry import get_suite, suite_names
from spatialkit.core.taxonomy import ATOMS, FAMILIES
from spatialkit.viz.figures.charts import Chart
from spatialkit.viz.figures.selection import Selection
from spatialkit.viz.mpl.canvas import new_figure
from spatialkit.viz.style import FAINT, GREY, MARKERS, PAGE, PALETTE, PAPER, VERMILION


def atom_coverage(_: Selection) -> Chart:
    """The spatial skills that each task measures alone, or only relies on. The tags are model-labelled."""
    table = pd.DataFrame(
        {"family": family, "atom": atom, "suite": suite, "task": task, "tagged": atom in tags}
        for suite in suite_names()
        for task, tags in get_suite(suite).atoms.items()
        for family, atoms in FAMILIES.items()
        for atom in atoms
    )
    table["measured"] = table["tagged"] & table["suite"].map(lambda suite: get_suite(suite).measures_atoms)
    suites, counts = table.groupby("suite"), table.groupby("atom")["tagged"].sum()
    figure = new_figure(PAGE, 0.125 * len(ATOMS) + 1.9)
    [axes] = figure.subplots(
        1, len(suites), sharey=True, width_ratios=suites["task"].nunique(), squeeze=False
    )
    for ax, (suite, rows), colour, marker in zip(axes, suites, PALETTE, MARKERS, strict=False):
        tasks, tagged = list(rows["task"].unique()), rows[rows["tagged"]]
        fills = [colour if is_measured else PAPER for is_measured in tagged["measured"]]
        places = tagged["task"].map(tasks.index), tagged["atom"].map(ATOMS.index)
        ax.scatter(*places, 14, fills, marker=marker, edgecolors=colour, lw=0.8, zorder=3)
        ax.set_xticks(range(len(tasks)), tasks, rotation=90, fontsize=6)
        ax.set(title=suite, xlim=(-0.6, len(tasks) - 0.4), ylim=(len(ATOMS) - 0.5, -0.5))
        ax.tick_params(length=0)
        ax.spines[:].set_visible(False)
        ax.grid(color=FAINT, linewidth=0.4)
        for atoms in FAMILIES.values():
            ax.axhline(ATOMS.index(atoms[0]) - 0.5, color=GREY, linewidth=0.5, clip_on=False)
    axes[0].set_yticks(range(len(ATOMS)), [f"{atom} ({counts[atom] or 'none'})" for atom in ATOMS])
    for atom, label in zip(ATOMS, axes[0].get_yticklabels(), strict=True):
        if not counts[atom]:
            label.set_color(VERMILION)
        if table["measured"][table["atom"] == atom].any():
            label.set_fontweight("bold")
    for family, atoms in FAMILIES.items():
        middle = ATOMS.index(atoms[0]) + (len(atoms) - 1) / 2
        axes[-1].text(1.03, middle, family, transform=axes[-1].get_yaxis_transform(), va="center", fontsize=7)
    note = (
        "In brackets, the tasks that rely on an atom. A filled mark and a bold name show a task that "
        "measures the atom alone. A hollow mark is only a tag."
    )
    return Chart(figure, table, [note])
