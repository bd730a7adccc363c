"""No shallow player beats a floor by more than 0.05, and the best of them comes close to it.

The players are written apart from the code that finds the floors, and play seeds that it never uses.
"""

from collections import defaultdict
from statistics import mean

import numpy as np
import pytest

import spatialkit as sk
from spatialkit.core.floors import best_expected
from spatialkit.suites.board.floors import floor_of
from spatialkit.suites.board.queries import answer_to, spell
from spatialkit.suites.board.sightings import sightings
from spatialkit.suites.board.suite import SUITE as BOARD
from spatialkit.suites.board.world import simulate, sizes_of, start_of
from spatialkit.suites.rooms.questions.belief_map import BeliefMap
from spatialkit.suites.rooms.questions.catalogue import question_type
from spatialkit.suites.rooms.questions.drawing import grade
from spatialkit.suites.rooms.suite import SUITE as ROOMS
from spatialkit.suites.rooms.world.scene import Scene
from spatialkit.suites.tabletop.scripted import random_call
from spatialkit.suites.tabletop.suite import SUITE as TABLETOP
from spatialkit.suites.tabletop.tasks import task_names
from spatialkit.viz.episodes import tags_of
from tests.suites.tabletop import planted
from tests.support import rooms

MARGIN = 0.05


def slow(*case):
    return pytest.param(*case, marks=pytest.mark.slow)


def test_choosing_among_many_worthless_strategies_does_not_raise_the_floor():
    scores = np.random.default_rng(0).random((200, 100, 50)) < 0.25
    floors = [best_expected([dict(enumerate(trial)) for trial in trials]) for trials in scores.tolist()]
    assert mean(floors) == pytest.approx(0.25, abs=0.01) and scores.mean(axis=1).max(axis=1).mean() > 0.33


def board_answers(setup):
    problem = setup["scene"]
    query, start = problem["query"], start_of(problem)
    sighted = dict(start)
    for _, name, (x, y) in sightings(problem):
        sighted[name] = start[name]._replace(x=x, y=y)
    states = {
        "the start": start,
        "the last sighting": sighted,
        "a step forward": simulate(problem, [{"who": query["of"], "move": "forward"}]),
        "a quarter turn": simulate(problem, [{"who": query["of"], "rotate": 90}]),
    }
    answers = {name: spell(answer_to(query, state, sizes_of(problem))) for name, state in states.items()}
    return answers | {"blind": setup["blind"]} | {text: text for text in ("(0, 0)", "(1, 0)", "13", "left")}


@pytest.mark.parametrize(
    ("given", "seeds"),
    [
        *(({"actions": length}, 550) for length in (1, 2, 3, 4)),
        ({}, 550),
        ({"size": 5, "particles": 1, "actions": 3}, 540),
        ({"level": 1}, 50),
        *(slow({"level": level}, 500 if level < 5 else 200) for level in range(1, 6)),
        *(slow({"level": level, "actions": length}, 200) for level in (1, 4) for length in (1, 2, 3, 4)),
        *(slow({"size": 5, "particles": 2, "actions": length}, 5500) for length in (1, 2, 3, 4, 7, 30)),
        slow({"action_kinds": "board_move", "actions": 1}, 5500),
        slow({"level": 4, "actions": 4, "screened": False}, 1000),
        slow({"level": 2, "queries": "orientation"}, 500),
    ],
    ids=str,
)
def test_the_board_floor(given, seeds):
    options, scores, floors = BOARD.options(given), defaultdict(list), []
    recorded = options.model_dump(mode="json")
    for setup in (BOARD.setup(options, seed) for seed in range(seeds)):
        floors.append(floor_of(recorded, setup["scene"], setup["truth"]))
        for player, answer in board_answers(setup).items():
            scores[player].append(answer == setup["truth"])
    best = max(map(mean, scores.values()))
    print(f"{given}: floor {mean(floors):.3f}, best player {best:.3f}")
    assert best == pytest.approx(mean(floors), abs=MARGIN)


def test_a_board_floor_is_the_same_for_every_problem_of_a_kind():
    episodes = sk.run("board", "blind", range(22), actions=10, progress=False).episodes
    assert (episodes.groupby("case")["floor"].nunique() == 1).all() and episodes["floor"].min() > 0


@pytest.mark.parametrize(
    ("actions", "particles", "floor"),
    [
        ([], {}, 1),
        ([{"who": "board", "move": "left"}], {}, 1 / 4),
        ([{"who": "A", "move": "left"}], {"A": {"position": [0, 0], "facing": "east"}}, 1),
    ],
)
def test_a_problem_of_your_own_has_the_floor_of_other_actions_of_its_kinds(actions, particles, floor):
    problem = {"size": 3, "board": {"position": [0, 0], "facing": "north"}, "particles": particles}
    problem |= {"actions": actions, "query": {"kind": "location", "of": "board"}}
    episodes = sk.run("board", "oracle", [0], problem=problem, progress=False).episodes
    assert episodes["floor"].item() == pytest.approx(floor, abs=0.1)


def test_a_problem_in_which_only_trays_act_has_a_floor():
    trays = {name: {"size": 3, "position": [x, 0], "facing": "east"} for name, x in (("T", 1), ("U", -2))}
    problem = {"size": 7, "board": {"position": [0, 0], "facing": "north"}, "particles": {}, "trays": trays}
    problem |= {"actions": [{"who": "T", "push": "U"}], "query": {"kind": "location", "of": "T"}}
    assert 0 < sk.run("board", "oracle", [0], problem=problem, progress=False).episodes["floor"].item() < 1


@pytest.mark.parametrize(
    ("given", "seeds"),
    [
        ({}, 30),
        ({"rooms": 1, "objects_per_room": 3}, 30),
        *(slow({"level": level}, 100) for level in range(6)),
        slow({"preset": "grid"}, 36),
        slow({"level": 4, "objects_per_room": 5}, 50),
    ],
    ids=str,
)
def test_the_rooms_floor(given, seeds):
    """The players give the blind answer, or guess in one fixed way."""
    scores, floors = defaultdict(list), []
    for seed in range(seeds):
        episode = rooms.play("blind", seed, probes=[], **given)
        found, truth = ROOMS.rows(episode), BeliefMap.of(Scene.from_dict(episode.header.setup["scene"]))
        assert found.episode["ceiling"] >= found.episode["floor"]
        floors.append(found.episode["floor"])
        scores["blind"].append(found.episode["score"])
        for question in episode.header.setup["questions"]:
            task = question_type(question["task"])
            guesses = task.guesses(question, truth.objects())
            for way in range(12):
                scores[way].append(grade(question, task.write(guesses[way % len(guesses)]), truth)[1])
    best = max(map(mean, scores.values()))
    print(f"{given}: floor {mean(floors):.3f}, best player {best:.3f}")
    assert best == pytest.approx(mean(floors), abs=MARGIN)


def test_an_unlucky_ideal_observer_leaves_the_ceiling_at_the_floor():
    agent = rooms.except_for("strategist", act="[Observe()]")
    options = {"max_turns": 1, "probes": [], "questions": 1, "tasks": ["direction"]}
    episodes = [rooms.rows(agent, seed, **options).episode for seed in range(8)]
    assert any(row["score"] < row["floor"] for row in episodes)
    assert all(row["ceiling"] >= row["floor"] for row in episodes)


def two_fixed_moves(env, rng):
    return "Move(piece, 0, 6.8, 0, 0, 0, 0)", "Move(piece, 20, 0, 0, 0, 0, 0)"


def at_random(env, rng):
    return (random_call(env, rng) for _ in range(env.budget))


def tabletop_gain(player, seeds, **given):
    episodes = [TABLETOP.rows(planted.play(player, seed, **given)).episode for seed in range(seeds)]
    return mean(row["score"] - row["floor"] for row in episodes)


def test_two_fixed_moves_stay_within_the_floor_of_their_task():
    assert tabletop_gain(two_fixed_moves, 30, task="blocked_move_recovery") <= MARGIN


@pytest.mark.slow
@pytest.mark.parametrize("level", [0, 3, 5])
@pytest.mark.parametrize("task", task_names())
def test_the_tabletop_floor(task, level):
    """Levels 1 and 2 have the solids of level 0, and level 4 has those of level 3."""
    env = TABLETOP.training.environment(TABLETOP.options({"task": task, "level": level, "images": False}))
    solutions = []
    for seed in range(1000, 1003):
        env.load(seed)
        solutions.append(planted.solution(env))

    def repeats_another_scene(env, rng):
        return solutions[rng.integers(len(solutions))]

    gains = [
        tabletop_gain(player, 30, task=task, level=level) for player in (repeats_another_scene, at_random)
    ]
    print(task, level, np.round(gains, 3))
    assert max(gains) <= MARGIN


def test_the_rooms_agent_random_is_never_shown_as_chance():
    run = sk.run("rooms", ["blind", "random"], [0], rooms=1, questions=1, probes=[], progress=False)
    assert run.summary()["note"].tolist() == ["", "answers ideally"]
    assert "random (scripted, answers ideally)" in set(
        sk.plot.paper_figure("mean_scores", run).table["series"]
    )


def test_that_note_follows_the_agent_and_not_its_label():
    agents = [{"name": "blind", "label": "random"}, {"name": "random", "label": "wanderer"}]
    run = sk.run("rooms", agents, [0], rooms=1, questions=1, probes=[], progress=False)
    assert run.summary()["note"].tolist() == ["", "answers ideally"]
    assert [tags_of(episode.header) for episode in run] == [["scripted"], ["scripted", "answers ideally"]]
    figure = sk.plot.paper_figure("mean_scores", run, labels={"wanderer": "Wanderer"})
    assert set(figure.table["series"]) == {"random (scripted)", "Wanderer (scripted, answers ideally)"}
    assert len(sk.plot.paper_figure("mean_scores", run, pool="agent").table) == 1
