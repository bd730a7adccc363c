"""Print the rooms confusion tables of docs/diagnosis.md: python docs/scripts/rooms_confusion.py [SCENES]"""

import sys
from typing import get_args

import pandas as pd

import spatialkit as sk
from spatialkit.suites.rooms.baselines.planted import AnswerFault, MapFault


def confusion(scenes):
    """For each planted fault, the shares of the kinds given to the beliefs or answers that it made wrong."""
    found = {}
    for fault in (*get_args(MapFault), *get_args(AnswerFault)):
        of_map = fault in get_args(MapFault)
        options = {"questions": 0} if of_map else {"probe_every": 20}
        agent = {"name": "planted", "fault": fault}
        run = sk.run("rooms", agent, scenes, probes=["global"], progress=False, **options)
        kinds = (run.beliefs if of_map else run.answers)["error_kind"].dropna()
        kinds = kinds[~kinds.isin(["uncertain", "ambiguous"])]  # no worse than the evidence allows
        found[fault] = {"cases": len(kinds), **kinds.value_counts(normalize=True)}
    return pd.DataFrame.from_dict(found, orient="index").fillna(0)


if __name__ == "__main__":
    print(confusion(range(int(sys.argv[1]) if sys.argv[1:] else 100)).round(3).to_string())
