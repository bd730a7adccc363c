"""The one rule for reading a reply holds in every suite, and a recorded turn stands as it was read."""

import json
from contextlib import suppress
from dataclasses import replace
from itertools import product

import pytest
from hypothesis import given, settings, strategies as st

from spatialkit import extend
from spatialkit.core.driver import Driver
from spatialkit.core.episode import Journal
from spatialkit.core.headings import HEADINGS, RELATIVE
from spatialkit.suites.board import parsing as board
from spatialkit.suites.board.probe import read_state
from spatialkit.suites.rooms import play as rooms_episode
from spatialkit.suites.rooms.probes.fog import read_letters
from spatialkit.suites.rooms.probes.maps import read_inline_map, read_map, write_map
from spatialkit.suites.rooms.questions.belief_map import BeliefMap
from spatialkit.suites.rooms.questions.catalogue import BUILT_IN, question_type
from spatialkit.suites.rooms.questions.drawing import draw_questions, grade
from spatialkit.suites.rooms.suite import SUITE as ROOMS
from spatialkit.suites.rooms.world.actions import ParsedTurn, read_turn
from spatialkit.suites.rooms.world.generate import Layout, generate
from spatialkit.suites.rooms.world.places import true_map
from spatialkit.suites.tabletop.parsing import read_action
from spatialkit.suites.tabletop.tools import InvalidCall
from tests.support.rooms import play

SEEDED = settings(max_examples=40, derandomize=True, deadline=None, database=None)
SCENE = generate(0, Layout())
TRUTH = BeliefMap.of(SCENE)
A, B = TRUTH.objects()[:2]


def look(task, camera: str):
    pass


def lift(task, dz: float):
    pass


def call_in(reply):
    with suppress(InvalidCall):
        return str(read_action(reply, [look, lift], {"camera": ["top"]}))


def on_board(kind):
    return lambda reply: board.read_answer(reply, kind)


def state_in(reply):
    beliefs = read_state(reply, ["board", "A"]).items()
    state = {name: {"position": [*map(int, it.position or ())], "facing": it.facing} for name, it in beliefs}
    return json.dumps(state) if state else None


def map_in(reply):
    places = read_map(reply, SCENE).places
    return write_map(places) if places else None


def fog_in(reply):
    letters = read_letters(reply, "ABC")
    return None if letters is None else json.dumps({"unexplored": sorted(letters)})


def asked(name):
    """A reader of one task's answers, and the true answer with the guesses."""
    task, question = question_type(name), draw_questions(SCENE, 0, 1, Layout(), [name])[0]
    answers = [question["truth"], *map(task.write, task.guesses(question, TRUTH.objects()))]
    return lambda reply: grade(question, reply, TRUTH)[0], answers


PLACES = {
    name: place._replace(x=float(place.x), y=float(place.y))
    for name, place in true_map(SCENE, SCENE.start).items()
}
POSE = {"position": [1, -2], "facing": "north"}
# Each reader gives back the text of what it read, or None.
READERS = {
    "location": (on_board("location"), [f"({x}, {y})" for x, y in product((-1.5, 0, 12), repeat=2)]),
    "orientation": (on_board("orientation"), HEADINGS),
    "relative_orientation": (on_board("relative_orientation"), RELATIVE),
    "tile": (on_board("tile"), ["1", "2", "37"]),
    "state": (state_in, [json.dumps({"board": POSE, "A": POSE}), json.dumps({"A": POSE})]),
    "turn": (
        lambda reply: ", ".join(map(str, read_turn(reply).actions)) or None,
        ["Term()", "Observe()", f"Rotate(-90), JumpTo({A}), Query({B})", f"Term({A}: position, not turned)"],
    ),
    "map": (map_in, [write_map(PLACES), write_map({A: PLACES[A]})]),
    "fog": (fog_in, ['{"unexplored": []}', '{"unexplored": ["A", "C"]}']),
    "call": (call_in, ["Look(top)", "Lift(-1.5)"]),
    **{name: asked(name) for name in BUILT_IN},
}
# A remark is any sentence that does not take the answer back. It may name other answers.
OPENINGS = ["It began at", "Next I plan to", "This is not", "I cannot rule out", "If so, then it is", "Note:"]
WORDS = [*HEADINGS, *RELATIVE, A, B, "near", "red door", "7", "(0, 0)", "[3, 4]", "B", "Observe()", "Lift(2)"]
WORDS += ["query the chair,", "room(s)", "the", "or", "not", "maybe", "sorry,", "é", "**so**", "(see above)"]
SENTENCES = st.builds(
    lambda opening, words, end: " ".join([opening, "the", *words]) + end,
    st.sampled_from(OPENINGS),
    st.lists(st.sampled_from(WORDS), min_size=1, max_size=6),
    st.sampled_from([".", "!", "?", "\n"]),
)
REMARKS = st.lists(SENTENCES, min_size=1, max_size=3).map(" ".join)
LABELS = st.sampled_from(["FINAL ANSWER: {}", "**Final answer:**\n`{}`", "<answer>{}</answer>", "Answer: {}"])


@pytest.mark.parametrize("name", READERS)
@SEEDED
@given(st.data(), REMARKS, LABELS, st.sampled_from(["\n", "\n\n", ". ", "\r\n"]), REMARKS)
def test_any_answer_reads_back_whatever_remark_follows(name, data, working, label, gap, remark):
    read, answers = READERS[name]
    answer = data.draw(st.sampled_from(answers))
    assert read(f"{working}\n{label.format(answer)}{gap}{remark}") == answer


@pytest.mark.parametrize("name", READERS)
def test_an_answer_needs_no_label_and_outlives_an_empty_one(name):
    read, (answer, *_) = READERS[name]
    for form in ("{}", "{}\n\nI hope this helps!", "{}\nFINAL ANSWER:", "FINAL ANSWER: {}\nFINAL ANSWER:"):
        assert read(form.format(answer)) == answer


@pytest.mark.parametrize("name", READERS)
def test_a_hedge_a_refusal_or_a_question_is_no_answer(name):
    read, (answer, other, *_) = READERS[name]
    for form in (
        "FINAL ANSWER: {0} or {1}",
        "FINAL ANSWER: maybe {0}",
        "FINAL ANSWER: not {0}",
        "FINAL ANSWER: {0}?",
        "FINAL ANSWER: {0}\nFINAL ANSWER: I cannot tell",
        "{0}\nI will not answer.",
        "At first it was {0}.\n\nI will not answer",
        "I could not follow the last step, {0}?",
        "<think>FINAL ANSWER: {0}</think>",
    ):
        assert read(form.format(answer, other)) is None, form


PIECES = [
    *WORDS,
    *OPENINGS,
    *"{}[]():,.?\"'\\\n -#",
    "FINAL ANSWER:",
    "MAP:",
    "\\boxed{",
    "<answer>",
    "//",
    "\ud800",
    "²",
    "1. ",
]


@settings(SEEDED, max_examples=150)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=30).map("".join))
def test_no_text_makes_a_reader_raise(text):
    read_inline_map(text, SCENE)
    assert all(isinstance(read(text), str | None) for read, _ in READERS.values())


@pytest.mark.parametrize("piece", ["a-", "{a:", "a((", "Wait. ", "not ", "\n ", "FINAL ANSWER: x\n"])
def test_a_runaway_reply_is_no_answer(piece):
    """A pattern that takes quadratic time would need minutes here."""
    text = "FINAL ANSWER: " + piece * (50_000 // len(piece))
    assert {READERS[name][0](text) for name in ("location", "turn", "map", "call", "direction")} == {None}


@pytest.mark.parametrize(
    ("grammar", "reply", "answer"),
    [
        (extend.one_of(["left", "upper left"]), "FINAL ANSWER: Upper_Left\nIt is not left.", "upper left"),
        (extend.one_of(["left", "upper left"]), "FINAL ANSWER: left, upper left", None),
        (extend.read_numbers, "FINAL ANSWER: 0 (row 2 is empty)", 0),
        (extend.read_numbers, "FINAL ANSWER: 1 2 3", None),
    ],
)
def test_a_plug_in_reads_by_the_same_rule(grammar, reply, answer):
    assert extend.read_answer(reply, grammar) == answer


def test_a_turn_that_an_earlier_reader_rejected_stays_rejected(monkeypatch):
    reply = "FINAL ANSWER: [Rotate(90), Observe()]\nNext, query the chair."
    with monkeypatch.context() as patch:
        patch.setattr(rooms_episode, "read_turn", lambda *_: ParsedTurn(fault="query needs its argument."))
        played = play(lambda _: reply, max_turns=3, probes=[], questions=0)
    kept = {"calls": {"act/1": played.calls["act/1"], "act/2": played.calls["act/2"]}, "status": "stopped"}
    facts = {key: fact for key, fact in played.facts.items() if key != "turn/3"}
    keys = []
    resumed = Driver(Journal(replace(played, facts=facts, **kept))).finish(
        lambda it: keys.append(it.key) or reply
    )
    assert keys == ["act/3"]
    assert [row["act_outcome"] for row in ROOMS.rows(resumed).turns] == [
        "unparsable",
        "unparsable",
        "answered",
    ]
