"""What counts as being shown a change, and what can be said without maps."""

from dataclasses import replace

import pytest

from spatialkit.suites.rooms.probes.maps import write_map
from spatialkit.suites.rooms.scoring.change_scores import inertia
from spatialkit.suites.rooms.suite import SUITE
from spatialkit.suites.rooms.world.changes import changes_between
from spatialkit.suites.rooms.world.places import Place, true_map
from tests.support.rooms import except_for, play, rows

OPTIONS = {"revision": True, "questions": 0, "probe_every": 20}


def querying(updates):
    """The oracle, but it finds each change by a Query, and may keep its old map."""
    oracle = except_for("oracle")

    def agent(request):
        now = request.context
        if now.phase == "explore":
            return oracle(request)
        if now.asked == "global":
            return write_map(true_map(now.scene if updates else now.stage.scene, now.scene.start))
        left = changes_between(now.stage.scene, now.scene)[len(now.turns_of(now.phase)) :]
        return f"Query({left[0][0]})" if left else "Term()"

    return agent


@pytest.mark.parametrize(("verdict", "kinds"), [("updated", []), ("stale", ["stale"] * 4)])
def test_a_query_shows_a_change(verdict, kinds):
    found = rows(querying(verdict == "updated"), probes=["global"], **OPTIONS)
    assert [found.episode[name] for name in (f"revision_{verdict}", "revision_unseen")] == [1, 0]
    assert found.episode["redundancy"] == 0
    last = [row for row in found.beliefs if row["turn"] == found.beliefs[-1]["turn"]]
    assert [row["error_kind"] for row in last if row["error_kind"]] == kinds


@pytest.mark.parametrize(("agent", "unseen"), [("blind", 1), ("oracle", 0)])
def test_without_maps_only_the_unseen_share_is_given(agent, unseen):
    episode = rows(agent, probes=[], **OPTIONS).episode
    assert [episode[f"revision_{name}"] for name in ("unseen", "updated", "stale")] == [unseen, None, None]


def test_a_report_is_scored_from_its_words():
    episode = play("oracle", probes=[], **OPTIONS)
    key = [key for key in episode.facts if key.startswith("turn/")][-1]
    episode.facts[key] = replace(episode.facts[key], data=episode.facts[key].data | {"reported": []})
    assert SUITE.rows(episode).episode["identification"] == 1


def test_position_inertia_has_no_weight_at_a_sigma_of_0_as_the_authors_have_it():
    found = [inertia("position", Place(8, 0), Place(1, 0), Place(0, 0), sigma) for sigma in (0, 0.01)]
    assert found == pytest.approx([1, 0])
