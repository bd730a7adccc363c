"""Play the scripted agents, and write their scores and the measured floors to docs/generated/baselines.md."""

import json
from pathlib import Path

import pandas as pd

import spatialkit as sk
from docs.scripts.pages import document, save, table

SUITES = Path(sk.__file__).parent / "suites"


def scores(means: pd.DataFrame) -> str:
    """A table with a row for each agent."""
    rows = ([f"`{agent}`", *(f"{value:.2f}" for value in row)] for agent, row in means.iterrows())
    return table(["Agent", *means.columns], rows)


def rooms() -> list[str]:
    agents, seeds = ["blind", "random", "scout", "strategist", "oracle"], "0-99"
    run = sk.run("rooms", agents, seeds, probes=[], progress=False)
    summary = run.summary().set_index("agent")[["score", "low", "high", "floor", "ceiling"]]
    exploring = run.episodes.groupby("agent")[["information_gain", "action_cost"]].mean()
    return [f"## Rooms in text, at level 0, on seeds {seeds}", scores(summary.join(exploring).loc[agents])]


def board() -> list[str]:
    agents, seeds = ["blind", "random", "forgetful", "oracle"], "0-329"
    episodes = sk.run("board", agents, seeds, progress=False).episodes
    by_length = episodes.pivot_table("score", "agent", "n_actions").add_suffix(" actions")
    return [f"## Board at level 0, on seeds {seeds}", scores(by_length.loc[agents])]


def board_levels() -> list[str]:
    forgetful = {"name": "forgetful", "skip": 0.01, "label": "forgetful, skip=0.01"}
    agents, seeds = ["blind", forgetful, "oracle"], "0-54"
    episodes = sk.run("board", agents, seeds, vary={"level": range(6)}, progress=False).episodes
    by_level = episodes.pivot_table("score", "agent", "level").add_prefix("Level ")
    return [f"## Board at each level, on seeds {seeds}", scores(by_level)]


def floors() -> list[str]:
    parts = ["## Floors", "These are read from each suite's `floors.json`, which `measure_floors.py` writes."]
    for suite in ("rooms", "board", "tabletop"):
        [path] = (SUITES / suite).rglob("floors.json")
        measured = pd.DataFrame(json.loads(path.read_text("utf-8"))).T
        rows = (
            [f"`{name}`", *("" if pd.isna(value) else f"{value:.2f}" for value in row)]
            for name, row in measured.iterrows()
        )
        parts += [f"### {suite}", table(["Condition", *(f"`{task}`" for task in measured.columns)], rows)]
    return parts


if __name__ == "__main__":
    note = "These are the mean scores of scripted agents. None of them is a model."
    parts = [note, *rooms(), *board(), *board_levels(), *floors()]
    save("baselines.md", document("Baselines and floors", __file__, parts))
