"""Default prompts, scenes and questions never change, or stored episodes would not resume.

A missing snapshot is written, and fails once so that it gets read. Never write an existing one again.
"""

import json
from pathlib import Path

import pytest

import spatialkit as sk
from spatialkit.core.seeding import content_hash

SNAPSHOTS = Path(__file__).with_name("snapshots")
SHORT = {"max_turns": 2, "questions": 1}
ACTS = {"max_turns": 2, "questions": 0, "probes": []}
ROOMS = {
    "text": SHORT,
    "grid": ACTS | {"preset": "grid"},
    "vision": SHORT | {"world": "vision", "image_size": 128, "revision": True},
    "both": ACTS | {"world": "both", "image_size": 128, "probes": ["fog"]},
    "passive": ACTS | {"mode": "passive", "probes": ["global"]},
    "passive-vision": ACTS | {"mode": "passive", "probes": ["global"], "world": "vision", "image_size": 128},
    "described": SHORT | {"mode": "described"},
    "inline": ACTS | {"probes": ["global"], "probe_style": "inline", "revision": True},
    **{
        name: SHORT | {"probes": ["global"], "scaffold": name}
        for name in ("true_map", "own_map", "map_first")
    },
    **{
        f"revision-{name}": ACTS | {"revision": True, "revision_prompt": name}
        for name in ("facts", "vague", "distrust", "differences")
    },
}
BOARD = {
    "text": {"actions": 10},
    "probed": {"actions": 4, "probe_every": 2},
    "both": {"actions": 4, "world": "both"},
}
TASKS = [
    *("articulated_chain", "bent_rod_insertion", "blind_keyed_insertion", "blocked_move_recovery"),
    *("camera_pose", "four_pin_insertion", "four_shapes_tilted", "l_block_two_doors"),
    *("multiview_assembly", "rope_two_rings", "rotation_transfer", "withdraw_support"),
]
WITHOUT_PICTURES = {"images": False, "concurrency": 1, "progress": False}


def assert_pinned(name, text):
    path = SNAPSHOTS / f"{name}.txt"
    if not path.exists():
        path.write_text(text, "utf-8")
        pytest.fail(f"wrote {path.name}; read it, then commit it")
    assert text == path.read_text("utf-8")


def prompts(run):
    """Each message that the suite wrote, under the first request that had it. Pixels vary by machine."""
    parts, known = [], set()
    for episode in run:
        for key, call in episode.calls.items():
            messages = call.conversation.messages()
            parts.append(f"=== seed {episode.header.seed}, {key}: {len(messages)} messages")
            for message in messages:
                if message.role != "assistant" and message not in known:
                    known.add(message)
                    parts.append(f"--- {message.role}, {len(message.images)} images\n{message.text}")
    return "\n".join(parts) + "\n"


def saying(*replies):
    remaining = iter(replies)
    return {"name": lambda messages: next(remaining), "label": "scripted"}


@pytest.mark.parametrize("name", ROOMS)
def test_rooms_prompts(name, request):
    if "world" in ROOMS[name]:
        request.getfixturevalue("gl")
    assert_pinned(f"rooms-{name}", prompts(sk.run("rooms", "oracle", [0], progress=False, **ROOMS[name])))


def test_rooms_feedback_to_every_kind_of_turn(tmp_path):
    env = sk.make("rooms")
    env.reset(seed=1)
    thing = env.step("Rotate(180), Observe()")[-1]["seen"][0]["name"]
    turns = [
        "Rotate(180), Observe()",
        *(f"JumpTo({thing}), Observe()", f"Query({thing})", "Query(ghost)", "Rotate(45), Observe()"),
        *(f"Rotate(180), JumpTo({thing}), Observe()", f"Rotate(180), JumpTo({thing}), Observe()"),
        *("Pardon?", "Fly(up), Observe()", "Rotate 90, Observe()", "Observe(), Rotate(90)", "Rotate(90)"),
        *("Rotate(90), Term()", "Term()"),
    ]
    agent = saying(*(f"FINAL ANSWER: [{turn}]" for turn in turns))
    run = sk.run("rooms", agent, [1], out=tmp_path, progress=False, **ACTS | {"max_turns": 20})
    assert_pinned("rooms-feedback", prompts(run))


@pytest.mark.parametrize("name", BOARD)
def test_board_prompts(name):
    seeds = range(11 if name == "text" else 1)  # one of each query case
    assert_pinned(f"board-{name}", prompts(sk.run("board", "oracle", seeds, progress=False, **BOARD[name])))


@pytest.mark.parametrize("task", TASKS)
def test_tabletop_prompts(task, gl, tmp_path):
    agent = saying("Pardon?", "FINAL ANSWER: Look(front)", "FINAL ANSWER: Submit()")
    run = sk.run("tabletop", agent, [0], out=tmp_path, task=task, progress=False)
    scenes = sk.run("tabletop", "blind", [0, 1, 2], task=task, images=False, progress=False)
    hashes = "".join(
        f"seed {each.header.seed}: {content_hash(each.header.setup['scene'])}\n" for each in scenes
    )
    assert_pinned(f"tabletop-{task}", f"{prompts(run)}=== scenes\n{hashes}")


@pytest.mark.parametrize("task", TASKS)
def test_tabletop_levels(task):
    run = sk.run("tabletop", "blind", [0], task=task, vary={"level": [2, 5]}, **WITHOUT_PICTURES)
    hashes = "".join(f"{each.header.episode}: {content_hash(each.header.setup['scene'])}\n" for each in run)
    assert_pinned(f"tabletop-levels-{task}", f"{prompts(run)}=== scenes\n{hashes}")


def test_tabletop_aids():
    run = sk.run("tabletop", "oracle", [0], task="rotation_transfer", aid="both", **WITHOUT_PICTURES)
    assert_pinned("tabletop-aids", prompts(run))


@pytest.mark.parametrize(
    ("name", "suite", "seeds", "options"),
    [
        ("rooms-paper", "rooms", [0, 1, 2], {"revision": True, "probes": []}),
        ("rooms-grid", "rooms", [0, 7], {"preset": "grid", "questions": 1, "probes": []}),
        ("board", "board", [0, 12, 25], {}),
    ],
)
def test_scenes_and_questions(name, suite, seeds, options):
    lines = []
    for episode in sk.run(suite, "blind", seeds, progress=False, **options):
        lines.append(f"=== {episode.header.episode}")
        lines += one_a_line(episode.header.setup)
    assert_pinned(f"scenes-{name}", "\n".join(lines) + "\n")


def one_a_line(data, path=""):
    if isinstance(data, dict):
        return [line for key, value in data.items() for line in one_a_line(value, f"{path}{key} ")]
    return [f"{path}{json.dumps(item)}" for item in (data if isinstance(data, list) else [data])]
