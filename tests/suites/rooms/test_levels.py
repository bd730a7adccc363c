"""Every level is solvable, fairly asked and soundly observed, and its dials are options."""

import re
from functools import cache
from itertools import combinations, islice
from pathlib import Path
from statistics import mean

import numpy as np
import pytest

import spatialkit as sk
from spatialkit.core.episode import EXPLORE, REVISE
from spatialkit.core.errors import InputError
from spatialkit.core.headings import HEADINGS
from spatialkit.core.options import changed_options, dials_of
from spatialkit.core.seeding import stream
from spatialkit.suites.rooms.baselines.explorers import Walker, route, wander
from spatialkit.suites.rooms.observer.evidence import Evidence
from spatialkit.suites.rooms.observer.posterior import Posterior
from spatialkit.suites.rooms.observer.sampler import sample_positions
from spatialkit.suites.rooms.questions.base import clue_of
from spatialkit.suites.rooms.questions.catalogue import BUILT_IN, PAPER_TASKS
from spatialkit.suites.rooms.scenes import scene_of
from spatialkit.suites.rooms.scoring.timeline import Timeline
from spatialkit.suites.rooms.suite import SUITE
from spatialkit.suites.rooms.world.places import true_map
from spatialkit.suites.rooms.world.scene import Pose
from spatialkit.suites.rooms.world.scene_input import read_scene
from spatialkit.suites.rooms.world.sight import observe
from spatialkit.suites.rooms.world.survey import is_fixed_by_views
from tests.suites.rooms.test_observer import broken_rules
from tests.support.rooms import except_for, play, rows
from tests.viz.figures.support import chart

LEVELS = [SUITE.options({"level": level}) for level in range(6)]
ABOVE_0 = range(1, 6)
ON_A_LATTICE = {"placement": "lattice", "pair_lines": True, "room_shapes": "equal"}
SEEDS = [1, pytest.param(50, marks=pytest.mark.slow)]


@cache
def oracle(level, seed):
    return play("oracle", seed, level=level, questions=1, probes=[])


def scene_at(level, seed, **dials):
    return scene_of(SUITE.options({"level": level, **dials}), seed)


def texts(episode):
    return [call.conversation.last.text for call in episode.calls.values()]


@pytest.mark.parametrize("seeds", SEEDS)
@pytest.mark.parametrize("level", ABOVE_0)
def test_the_oracle_scores_1_and_the_strategists_route_settles_the_questions(level, seeds):
    played = [SUITE.rows(oracle(level, seed)) for seed in range(seeds)]
    for each in played:
        assert [row["task"] for row in each.answers] == list(LEVELS[level].tasks)
        assert each.episode["score"] == 1 and each.episode["failed_turns"] == 0
        assert not any(row["ambiguous"] for row in each.answers)
    means = {
        name: mean(each.episode[name] for each in played) for name in ("floor", "ceiling", "action_cost")
    }
    print(level, means)
    assert means["ceiling"] >= 0.9


@pytest.mark.parametrize("seeds", SEEDS)
@pytest.mark.parametrize("level", ABOVE_0)
def test_questions_have_new_clues_and_varied_answers(level, seeds):
    for seed in range(seeds):
        timeline = Timeline(oracle(level, seed))
        scene, questions = timeline.scene, timeline.setup["questions"]
        cells = [scene.start.position, *(entity.position for entity in scene.entities.values())]
        views = [set(observe(scene, Pose(cell, heading))[0]) for cell in cells for heading in HEADINGS]
        assert not any(set(clue_of(q)) <= view for q in questions if "clue" in q for view in views)
        assert len({question["truth"] for question in questions}) == len(questions)


@pytest.mark.parametrize("seeds", SEEDS)
@pytest.mark.parametrize("level", ABOVE_0)
def test_the_true_scene_and_every_sample_fit_the_evidence(level, seeds):
    """After a random walk, which enters rooms by any door, and after the strategist's route."""
    for seed in range(seeds):
        timeline = Timeline(oracle(level, seed))
        scene, truth = timeline.scene, true_map(timeline.scene, timeline.scene.start)
        walk = list(islice(wander(Walker(scene, timeline.options), stream(seed, "test")), 60))
        for turns in walk, timeline.turns(EXPLORE):
            evidence = Evidence.gather(scene, turns, timeline.options)
            assert broken_rules(evidence, np.array([truth[name][:2] for name in evidence.facings])) == []
            assert broken_rules(evidence, sample_positions(evidence, 20)) == []
            for names in evidence.members.values():
                assert set.intersection(*(set(scene.rooms_at(scene.to_grid(truth[n][:2]))) for n in names))


@pytest.mark.parametrize(
    ("level", "seeds"), [(3, 2), *(pytest.param(level, 20, marks=pytest.mark.slow) for level in (3, 5))]
)
def test_with_turns_enough_the_strategist_finds_every_cell_as_the_briefing_promises(level, seeds):
    rules = SUITE.options({"level": level})
    for seed in range(seeds):
        walker = Walker(scene := scene_at(level, seed), rules)
        route("strategist", walker, stream(seed, "test"), None)
        believed = Posterior(Evidence.gather(scene, walker.world.turns, rules)).best_map()
        assert believed == true_map(scene, scene.start)


@pytest.mark.parametrize("seed", [14, 26, 27])
def test_loose_rooms_in_a_loop_leave_many_scenes(seed):
    """Few samples of a loose room close a loop, and those few would pass for certainty."""
    walker = Walker(scene := scene_at(3, seed), rules := SUITE.options({"level": 3}))
    route("strategist", walker, stream(seed, "test"), 17)
    samples = sample_positions(Evidence.gather(scene, walker.world.turns, rules), 100)
    assert len(np.unique(samples, axis=0)) > 50


def test_the_observer_knows_that_things_are_scattered_until_some_are_moved():
    timeline = Timeline(play("oracle", 0, level=4, max_turns=6, questions=0, probes=[], revision=True))
    evidence = Evidence.gather(timeline.scene, timeline.turns(EXPLORE), timeline.options)
    cells = dict(zip(evidence.facings, sample_positions(evidence, 50).swapaxes(0, 1), strict=True))
    objects = [name for name in evidence.members[0] if name in evidence.objects]
    apart = np.abs([cells[a].astype(int) - cells[b] for a, b in combinations(objects, 2)])
    assert apart.min() > 0 and (apart[..., 0] != apart[..., 1]).all() and np.hypot(*apart.T).min() > 4
    assert not Evidence.gather(timeline.scene, timeline.turns(REVISE), timeline.options).scattered


@pytest.mark.parametrize("seed", [4, pytest.param(5, marks=pytest.mark.slow)])
def test_a_thinned_search_does_not_pass_for_certainty(seed):
    """In these scenes, only wrong arrangements of a room survive the search unless it is narrowed first."""
    walker = Walker(scene := scene_at(5, seed), rules := SUITE.options({"level": 5}))
    route("strategist", walker, stream(seed, "test"), None)
    believed = Posterior(Evidence.gather(scene, walker.world.turns, rules)).best_map()
    assert believed == true_map(scene, scene.start)


def test_the_order_of_the_doors_tells_nothing_of_the_plan():
    for seed in range(3):
        told = sk.make("rooms", level=3).reset(seed=seed)[0]["text"]
        doors = re.search(r"Doors: (.*)\.", told)[1].split("; ")
        assert len(doors) == 5 and doors == sorted(doors)


def test_a_room_is_fixed_only_if_nothing_can_move_unnoticed():
    assert not is_fixed_by_views([(0, 0), (0, 6), (0, 12)])
    assert is_fixed_by_views([(0, 0), (0, 2), (2, 0), (2, 2)])


@pytest.mark.parametrize("level", [2, 3])
def test_varied_scenes_are_valid_oblong_and_looped(level):
    dials, scenes = LEVELS[level], [scene_at(level, seed) for seed in range(12)]
    for scene in scenes:
        assert read_scene(scene.to_dict()) == scene and scene.is_rectangular
        assert len(scene.doors) == dials.rooms - 1 + dials.loops == len({door.rooms for door in scene.doors})
        assert len(scene.objects) == dials.rooms * dials.objects_per_room
        assert all(len({x for x, _ in cells}) != len({y for _, y in cells}) for cells in scene.floor.values())
    counts = {sum(o.rooms == (room,) for o in scene.objects) for scene in scenes for room in scene.floor}
    assert len(counts) >= 3


def test_free_objects_keep_to_no_lattice_and_no_spacing():
    def offsets(level):
        pairs = (pair for seed in range(20) for pair in combinations(scene_at(level, seed).objects, 2))
        return np.abs([np.subtract(a.position, b.position) for a, b in pairs if a.rooms == b.rooms])

    assert (offsets(0) % 2 == 0).all(axis=1).mean() > 0.6
    assert (offsets(1) % 2 == 0).all(axis=1).mean() < 0.3
    assert offsets(1).max(axis=1).min() == 1


def test_scattered_things_give_no_sighting_that_fixes_a_line_or_a_cell():
    timeline = Timeline(oracle(5, 0))
    sightings = [(turn.anchor, seen) for turn in timeline.turns(EXPLORE) for seen in turn.seen]
    of_objects = [seen for anchor, seen in sightings if not (seen.wall and anchor.endswith("door"))]
    assert len(of_objects) > 100
    assert not any(s.direction == "front" or s.distance in ("near", "mid distance") for s in of_objects)


def test_with_pictures_rooms_stay_small():
    assert {
        SUITE.options({"level": 5, "world": world}).layout(0).room_size for world in ("vision", "both")
    } == {10}


def test_a_dial_overrides_its_level_and_leaves_the_scene():
    short = {"questions": 0, "probes": []}
    plain, eased = (
        play("scout", 0, level=2, **short, **d) for d in ({}, {"pair_lines": True, "allow_query": True})
    )
    assert plain.header.setup == eased.header.setup
    told, told_more = ("\n".join(texts(episode)) for episode in (plain, eased))
    assert "Query" not in told and "Query(name)" in told_more
    pair_line = r"\n- [\w ]+ from [\w ]+: (ahead|behind|left|right)[\w-]*, near"
    assert not re.search(pair_line, told) and re.search(pair_line, told_more)


def test_without_query_it_fails_and_tells_nothing():
    env = sk.make("rooms", allow_query=False)
    env.reset(seed=0)
    name = env.step("Rotate(90), Observe()")[-1]["seen"][0]["name"]
    observation, reward, *_ = env.step(f"Query({name})")
    assert reward == 0 and "no such action" in observation["text"] and " is at " not in observation["text"]
    assert "Query" not in env.step("Rotate(90)")[0]["text"]
    assert "Query" not in [tool.name for tool in SUITE.tools(oracle(2, 0).header)]


@pytest.mark.parametrize("more", [{"revision": True}, {"mode": "passive"}], ids=str)
@pytest.mark.parametrize("level", [1, 5])
def test_a_level_changes_nothing_but_its_dials(level, more):
    level_0 = {name: getattr(LEVELS[0], name) for name in dials_of(SUITE.options_type)}
    turned_back = play("strategist", 0, level=level, max_turns=20, questions=1, **level_0, **more)
    assert texts(turned_back) == texts(play("strategist", 0, questions=1, **more))


def test_a_list_of_tasks_is_the_default_only_at_a_level_that_has_it():
    def tasks(level, names):
        return changed_options(SUITE.options({"tasks": list(names), "level": level})).get("tasks")

    assert tasks(0, PAPER_TASKS) is tasks(1, PAPER_TASKS) is tasks(2, BUILT_IN) is None
    assert tasks(2, PAPER_TASKS) == list(PAPER_TASKS) and tasks(0, BUILT_IN) == list(BUILT_IN)


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"level": 6}, "level"),
        ({"level": -1}, "level"),
        ({"level": True}, "level"),
        ({"placement": "scattered"}, "placement"),
        ({"close_calls": 0}, "close_calls"),
        ({"question_steps": 9}, "question_steps"),
        ({"level": 5, "room_size": 6}, "placement"),
        ({"loops": 1}, "loops"),
        ({"level": 5, "loops": 9}, "loops"),
        ({"level": 2, "scene": "some.json", "loops": 1}, "loops"),
        ({"level": 1, "room_size": 3, "objects_per_room": 9}, "objects_per_room"),
        ({"level": 1, "rooms": 64, "room_size": 20, "objects_per_room": 2}, "objects_per_room"),
    ],
)
def test_bad_dials_are_refused_by_name(options, named):
    with pytest.raises(InputError, match=f"{named}: "):
        sk.run("rooms", "blind", [0], progress=False, **options)


@pytest.mark.parametrize(
    "options",
    [
        {"rooms": 1},
        {"rooms": 2, "room_size": 3, "objects_per_room": 2},
        {"rooms": "3x2", "room_shapes": "equal"},
    ],
    ids=str,
)
def test_a_level_has_only_the_loops_that_its_rooms_allow(options):
    scene = scene_at(3, 0, **options)
    assert len(scene.doors) == {1: 0, 2: 1, 6: 7}[len(scene.floor)]


def test_revision_and_the_fog_plan_say_more_from_level_1():
    for level in 0, 1:
        told = "\n".join(texts(play("scout", 0, level=level, questions=0, probes=["fog"], revision=True)))
        assert ("another room" in told) == ("Each letter marks" in told) == bool(level)


def test_without_partial_credit_half_right_earns_nothing():
    def half_right(request):
        return request.context.question["truth"].split(",")[0]

    options = {"tasks": ["direction"], "probes": [], "max_turns": 1}
    agent = except_for("blind", question=half_right)
    assert [rows(agent, **options, partial_credit=given).episode["score"] for given in (True, False)] == [
        0.5,
        0,
    ]


@pytest.mark.slow
@pytest.mark.parametrize("level", [2, 5])
@pytest.mark.parametrize(
    ("agent", "options", "least"),
    [
        *((name, {"revision": True}, 0) for name in ("random", "scout", "blind", "forgetful", "planted")),
        # The level's own budget settles the questions on average, and not in every scene.
        ("strategist", {"revision": True, "max_turns": 60}, 0.8),
        ("strategist", {"mode": "passive"}, 1),
        ("strategist", {"mode": "described"}, 1),
        ("strategist", {"scaffold": "true_map", "max_turns": 1}, 1),
        ("strategist", ON_A_LATTICE | {"room_size": 7, "objects_per_room": 4}, 0.8),
        ("strategist", ON_A_LATTICE, 0),  # in a large room, views need not fix the cells of a lattice
    ],
)
def test_every_scripted_agent_and_mode_plays_a_level(agent, options, least, level):
    episode = play(agent, 1, level=level, questions=1, probe_every=10, **options)
    figures = SUITE.rows(episode).episode
    assert episode.status == "done" and SUITE.frames(episode)
    assert figures["score"] >= least and figures["unparsable"] == 0 and not figures["failed_turns"]
    assert agent != "strategist" or figures["score"] == pytest.approx(figures["ceiling"])


def test_published_results_are_only_beside_level_0_with_no_dial_turned():
    def sources(**options):
        run = sk.run("rooms", "blind", [0], questions=1, probes=[], progress=False, **options)
        return set(chart("scores_by_task", run).table["source"])

    assert sources() == {"scripted", "published"}
    assert sources(vary={"level": [0, 2]}) == sources(pair_lines=False) == {"scripted"}


def test_a_plain_floor_has_no_lines_and_the_briefing_gives_the_lens(gl):
    shown = {}
    for lines in True, False:
        env = sk.make("rooms", level=3, world="vision", image_size=128, floor_lines=lines)
        told = env.reset(seed=0)[0]["text"]
        shown[lines] = env.step("Observe()")[0]["images"][0]
        assert ("r/f percent" in told) != lines
    differs = (shown[True] != shown[False]).any(axis=(1, 2))
    assert differs[40:].any() and not differs[:40].any()  # the horizon


def test_the_manual_has_the_bundles():
    docs = Path(__file__).parents[3] / "docs"
    page = (docs / "generated/options.md").read_text("utf-8").partition("### Rooms levels")[2]
    for name in dials_of(SUITE.options_type).keys() - {"proxy", "tasks"}:
        assert f"| `{name}` | {' | '.join(str(getattr(dials, name)) for dials in LEVELS)} |" in page
    assert all(f": {', '.join(dials.tasks)}." in page for dials in LEVELS)
    *budgets, last = (str(SUITE.options({"level": level}).budget(scene_at(level, 0))) for level in range(6))
    assert f"{', '.join(budgets)} and {last} turns" in (docs / "rooms.md").read_text("utf-8")
