"""Accuracy on the board suite."""

from spatialkit.extend import Chart, Figures, Selection, bar_chart, labelled_means, line_chart

_FLOOR = "The floor is the best that reading no action can expect."


def board_accuracy(selection: Selection) -> Chart:
    """Each agent's accuracy on the board."""
    return bar_chart(labelled_means(selection, "board", table="answers"), "Accuracy", note=_FLOOR)


def board_by_kind(selection: Selection) -> Chart:
    """Accuracy for each kind of question."""
    means = labelled_means(selection, "board", table="answers", by=["kind"])
    kinds = sorted(means.table["kind"].unique(), key=lambda kind: (kind.startswith("relative"), kind))
    titles = {kind: kind.replace("_", " ") for kind in kinds}
    return bar_chart(means, "Accuracy", panel="kind", titles=titles, note=_FLOOR)


def board_absolute_against_relative(selection: Selection) -> Chart:
    """Accuracy on absolute and on relative questions."""
    means = labelled_means(selection, "board", table="answers", by=["relative"])
    return bar_chart(
        means, "Accuracy", panel="relative", titles={False: "Absolute", True: "Relative"}, note=_FLOOR
    )


def board_against_actions(selection: Selection) -> Chart:
    """Accuracy against the number of actions. It needs two lengths or more."""
    means = labelled_means(selection, "board", table="answers", by=["n_actions"])
    return line_chart(means, "n_actions", ("Actions", "Accuracy"), log=True, note=_FLOOR)


def board_against_turn(selection: Selection) -> Chart:
    """The accuracy of beliefs at each probe, beside that of repeating the start."""
    means = labelled_means(selection, "board", table="beliefs", by=["turn"])
    note = (
        "The share of movers whose place and facing are both right at a probe; an unreadable probe is wrong. "
        "The floor is for repeating the start."
    )
    return line_chart(means, "turn", ("Actions so far", "Accuracy of beliefs"), note=note)


FIGURES = Figures(
    drawers=(
        board_accuracy,
        board_against_actions,
        board_against_turn,
        board_by_kind,
        board_absolute_against_relative,
    ),
    notebooks={"ladder": ["board-levels"], "diagnosis": ["board"], "board": ["board"]},
    colours={"forgetful": 3, "random": 4, "oracle": 5, "blind": 7},
    stability_note="On the board the truth moves, so a belief stays right only if the agent tracks it.",
    examples={
        "board-levels": {
            "agents": ["blind", "forgetful", "oracle"],
            "seeds": "0-10",
            "vary": {"level": [0, 1, 2, 4]},
        },
        "board": {"agents": ["blind", "random", "forgetful", "oracle"], "seeds": "0-329", "probe_every": 10},
    },
)
