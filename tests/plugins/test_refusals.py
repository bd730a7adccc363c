"""A faulty plug-in gets one message with its file and line, before any call."""

from pathlib import Path

import pytest

import spatialkit as sk
from spatialkit import extend
from tests.plugins.conftest import edit

REQUEST = 'yield extend.Request("question/0", "question", asked, context=header.setup["truth"])'


def never(messages):
    raise AssertionError("a call was made")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("HEADINGS = [", "HEADINGS = = [", r"SyntaxError.*my_suite.py, line 5"),
        ("HEADINGS = [", "import not_there\nHEADINGS = [", r"not_there.*my_suite.py, line 5"),
        ('"turning"', '"rooms"', "line 12: Turning takes the name 'rooms'"),
        ('"turning"', '"My Suite"', "line 12: Turning needs a `name`"),
        ("def rows", "def row", "line 12: Turning lacks rows"),
        ("length: int = 3", "length: int = 3\n    seeds: int = 1", "cannot have an option 'seeds'"),
        ("length: int = 3", "length: int", "needs a default for its option 'length'"),
        ("setup['scene']", "setup['scen']", r"KeyError: 'scen' \(.*my_suite.py, line 20\)"),
        ('{"scene": angles', '{"scenery": angles', 'the scene under "scene"'),
        (REQUEST, f"{REQUEST}\n        {REQUEST}", "line 23: play yields the key 'question/0' twice"),
        ("yield extend", "return extend", "play must yield"),
        ('extend.stream(seed, "angles")', "__import__('numpy').random.default_rng()", "the same episode"),
        ('said == episode.header.setup["truth"]', "0", "the oracle scores 1: it scores 0"),
        (
            "said in HEADINGS",
            "HEADINGS.index(said) < 4",
            r"no reply raises: ValueError.*my_suite.py, line 2\d",
        ),
        ("in episode.calls.values()", 'in [episode.calls["question/0"]]', "a resume is exact: KeyError"),
        ('"score": score', '"score": score or 7', "a score needs to be from 0 to 1, not 7"),
        ('"score": score', '"score": score or float("nan")', "nan|NaN|JSON"),
        (
            "answers=answers",
            'answers=answers, causes=[{"cause": "c", "lost": 3}]',
            "the causes lose 3 in all",
        ),
        ("class Turning(extend.Suite)", "class Turning", "defines no suite"),
    ],
)
def test_a_faulty_suite(old, new, message):
    edit("my_suite.py", old, new)
    edit("my_suite.py", "options.length", "20")
    with pytest.raises(sk.InputError, match=message):
        sk.run("turning", never, [0], out="out", plugins=["my_suite.py"])
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("given", "message"),
    [("nowhere.py", "nowhere.py.*cannot be read"), ("nowhere", "no such module"), ([3], "needs files")],
)
def test_a_missing_plugin(given, message):
    with pytest.raises(sk.InputError, match=message):
        sk.run("board", never, [0], plugins=given)


def test_two_files_cannot_share_a_name():
    Path("other.py").write_text(Path("my_suite.py").read_text(), "utf-16")
    with pytest.raises(sk.InputError, match=r"other.py.*in use by .*my_suite.py, line 12"):
        sk.run("turning", never, plugins=["my_suite.py", "other.py"])


def test_a_faulty_task_and_question_type():
    edit("my_task.py", 'yield extend.move_to(world, "cube", self.target)\n', "pass\n")
    with pytest.raises(sk.InputError, match=r"my_task.py, line 10: Stack breaks .* oracle scores 1"):
        sk.run("tabletop", never, task="stack", images=False, plugins="my_task.py")
    edit("my_question.py", "None if answer is None else (question, answer)", "None")
    with pytest.raises(sk.InputError, match=r"my_question.py, line 8: Closer .* no episode has a score"):
        sk.run("rooms", never, tasks="closer", plugins="my_question.py")


@pytest.mark.parametrize(
    ("file", "name", "taken"),
    [("my_task.py", "stack", "camera_pose"), ("my_question.py", "closer", "direction")],
)
def test_a_part_cannot_take_a_built_in_name(file, name, taken):
    edit(file, f'"{name}"', f'"{taken}"')
    with pytest.raises(sk.InputError, match=f"takes the name '{taken}', which a built-in"):
        sk.run("board", never, [0], plugins=file)


def test_a_key_error_of_a_questions_own_is_not_taken_for_a_name_that_the_map_lacks():
    edit(
        "my_question.py",
        "        anchor, *others",
        '        if belief_map.floor is None:\n            {}["names"]\n        anchor, *others',
    )
    with pytest.raises(sk.InputError, match=r"KeyError: 'names'.*my_question.py"):
        sk.run("rooms", never, [0], tasks="closer", plugins="my_question.py")


@pytest.mark.parametrize("key", ["task", "truth", "blind", "exact", "recorded"])
def test_a_question_cannot_use_our_keys(key):
    edit("my_question.py", "(question, answer)", f"(question | dict({key}=1), answer)")
    with pytest.raises(sk.InputError, match=f"'closer' draws a question with the key '{key}'"):
        sk.run("rooms", never, [0], tasks="closer", plugins="my_question.py")


def test_a_bug_that_only_a_real_reply_reaches_keeps_the_reply_and_names_its_line():
    edit("my_suite.py", REQUEST, f'reply = {REQUEST}\n        assert reply.text != "rare", "odd"')
    with pytest.warns(UserWarning, match=r"AssertionError: odd \(.*my_suite.py, line 23\)"):
        run = sk.run("turning", lambda _: "rare", [0], out="out", plugins="my_suite.py", progress=False)
    assert run.episodes[["status", "replies"]].values.tolist() == [["error", 1]]


def test_a_scorer_that_raises_is_not_called_damage():
    sk.run("turning", "oracle", [0], out="out", plugins="my_suite.py", progress=False)
    edit("my_suite.py", "answers = []", "answers = 1 / 0")
    with pytest.warns(UserWarning, match=r"(?s)are sound, but their scorer.*my_suite.py, line 25"):
        sk.load("out", plugins="my_suite.py", reuse=True)


@pytest.mark.parametrize(
    ("suite", "options"),
    [
        ("atoms", {"task": "top_sticks"}),
        ("atoms", {"task": "joined_views", "world": "text"}),
        ("board", {"actions": 6, "probe_every": 2}),
        ("rooms", {"max_turns": 4, "questions": 1, "revision": True, "scaffold": "own_map"}),
        ("tabletop", {"images": False, "task": "rotation_transfer", "max_steps": 8}),
    ],
)
def test_the_built_in_suites_keep_the_contract(suite, options):
    assert extend.check(suite, [0, 1], **options) is None
