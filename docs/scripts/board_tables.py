"""Print the measured tables of docs/board.md, and the board's confusion table of docs/diagnosis.md."""

import pandas as pd

import spatialkit as sk
from spatialkit.suites.board.wrong_rules import WRONG_RULES

PLANTED = [{"name": "mistaken", "rule": rule, "label": rule} for rule in (*WRONG_RULES, "skip_one")]


def main() -> None:
    for given in {"seeds": range(330)}, {"seeds": range(100), "level": 2}:
        run = sk.run("board", [*PLANTED, "random"], progress=False, **given)
        wrong = run.answers.query("score == 0")
        print(given, pd.crosstab(wrong["agent"], wrong["error_kind"]).to_csv(), sep="\n")
        facings = wrong["kind"].str.endswith("orientation")
        print(pd.crosstab(wrong["error_kind"], facings.where(wrong["agent"] == "skip_one")))
        print(sk.diagnose(run).groupby("agent").head(1)[["agent", "cause", "share"]].to_string())
    agents = ["oracle", {"name": "forgetful", "skip": 0.01, "label": "forgetful"}, "random", "blind"]
    episodes = sk.run("board", agents, range(55), vary={"level": range(6)}, progress=False).episodes
    print(episodes.pivot_table("score", "agent", "level").round(2))
    print(episodes.groupby("level")["relevant_actions"].mean().round(2))


if __name__ == "__main__":
    main()
