"""The figures of the rooms suite, their notebooks, and the scripted runs that they show by default."""

from spatialkit.core.parts import Figures
from spatialkit.suites.rooms.figures import causes, longer, main_table, over_time, overlay, revision, scores

_EXPLORERS = ["blind", "random", "scout", "strategist", "forgetful"]

FIGURES = Figures(
    drawers=(
        overlay.overlay_strip,
        over_time.information_gain,
        over_time.map_over_turns,
        longer.exploring_longer,
        scores.scores_by_task,
        scores.active_against_passive,
        scores.text_against_vision,
        main_table.main_table,
        revision.revision,
        revision.revision_outcomes,
        causes.attribution,
        causes.belief_faults,
        causes.map_against_score,
        scores.score_against_rooms,
    ),
    notebooks={
        "overlay": ["example"],
        "exploration": ["active"],
        "scores": ["active"],
        "conditions": ["active", "passive"],
        "stability": ["active"],
        "revision": ["active"],
        "attribution": ["active"],
        "map_against_score": ["active"],
        "score_against_rooms": ["sizes"],
        "diagnosis": ["active"],
        "ladder": ["rooms-levels"],
    },
    colours={"strategist": 0, "scout": 2, "forgetful": 3, "random": 4, "oracle": 5, "blind": 7},
    stability_note="In rooms, a belief is followed until its object is next seen, and an agent that never "
    "changes its map stays at 1.",
    examples={
        "example": {"agents": ["forgetful"], "seeds": 1},
        "active": {"agents": _EXPLORERS, "seeds": "0-19", "revision": True},
        "passive": {"agents": _EXPLORERS, "seeds": "0-19", "mode": "passive", "probes": []},
        "rooms-levels": {
            "agents": ["blind", "forgetful", "oracle"],
            "seeds": "0-7",
            "probes": [],
            "questions": 1,
            "vary": {"level": [0, 2, 4]},
        },
        "sizes": {
            "agents": ["random", "scout", "forgetful"],
            "seeds": "0-7",
            "probes": [],
            "vary": {"rooms": [2, 3, 4]},
        },
    },
)
