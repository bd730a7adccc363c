"""Seeded noise in records and replies."""

import json
import random
import warnings
from pathlib import Path

import pytest

import spatialkit as sk
from tests.protocols.test_format1 import FIXTURES
from tests.support.sweeps import TABLES, renamed, sealed

PIECES = [
    *("FINAL ANSWER:", "<think>", "</think>", "```json", "Observe()", "Rotate(90), ", "Term()", "submit()"),
    *(
        "Rotate(",
        "JumpTo(",
        "move(",
        '{"position": [',
        '"facing": ',
        "1e999",
        "NaN",
        "-",
        "9" * 5000,
        "north",
    ),
    *("north", "(1, 2)", "[" * 3000, "\ud800", "\x00", "地图", *'{}[](),:"\\\n '),
]


def _noise(rng, content):
    start = rng.randrange(len(content))
    junk = rng.choice([b"", rng.randbytes(rng.randint(1, 30)), b"\n", b"[" * 50_000, content[:start]])
    return content[:start] + junk + content[start + rng.choice([0, 1, 40, 10**6]) :]


def _nonsense(rng, content):
    """Well-formed lines with sound checksums, one of whose values is wrong."""
    lines = [json.loads(line) for line in content.splitlines()]
    node = rng.choice([lines[0], *lines])
    while True:
        key = rng.choice(list(node) if isinstance(node, dict) else range(len(node)))
        if not (node[key] and isinstance(node[key], dict | list) and rng.random() < 0.8):
            break
        node = node[key]
    node[key] = rng.choice([None, -1, 10**30, 0.5, "", "x", [], [[]], {}, {"a": None}, True, "\ud800"])
    return sealed(lines)


@pytest.mark.parametrize(
    ("suite", "pattern", "cases"),
    [
        ("board", "*anthropic*seed0*", 150),
        ("rooms", "*forgetful*", 20),
        ("tabletop", "*oracle*", 50),
        pytest.param("board", "*anthropic*seed0*", 10_000, marks=pytest.mark.slow),
        pytest.param("rooms", "*forgetful*", 1_000, marks=pytest.mark.slow),
        pytest.param("tabletop", "*oracle*", 2_000, marks=pytest.mark.slow),
    ],
)
def test_no_record_crashes_a_load_and_noise_never_changes_a_score(suite, pattern, cases):
    [source] = (FIXTURES / suite / "episodes").glob(pattern)
    rng, sound, folder = random.Random(cases), source.read_bytes(), Path("out", "episodes")
    folder.mkdir(parents=True)
    (folder / "sound.jsonl").write_bytes(renamed(sound, "sound"))
    for number in range(cases):
        spoil = (_noise, _nonsense)[number % 2]
        name = f"{spoil.__name__[1:]}-{number}"
        (folder / f"{name}.jsonl").write_bytes(spoil(rng, renamed(sound, name)))
    with warnings.catch_warnings(action="ignore"):
        result = sk.load("out")
    assert all(getattr(result, name) is not None for name in TABLES) and len(result.summary())
    assert all(episode.header.episode in result for episode in result)
    episodes = result.episodes.set_index("episode")
    noisy = episodes.filter(like="noise", axis=0)
    assert "error" in set(noisy["status"]) and episodes.loc["sound", "status"] == "done"
    assert set(noisy["score"].dropna()) <= {episodes.loc["sound", "score"]}


@pytest.mark.filterwarnings("ignore:.*unparsable")
@pytest.mark.parametrize("seeds", [2, pytest.param(50, marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    ("suite", "options"),
    [
        ("board", {"actions": 20, "probe_every": 1}),
        ("rooms", {"max_turns": 4, "questions": 1, "revision": True}),
        ("tabletop", {"task": "four_pin_insertion", "max_steps": 10, "images": False}),
    ],
)
def test_no_reply_ends_an_episode_in_an_error(suite, options, seeds):
    async def babble(messages):
        rng = random.Random(json.dumps(messages))
        return "".join(rng.choices(PIECES, k=rng.randrange(30)))

    result = sk.run(suite, babble, range(seeds), out="out", progress=False, **options)
    assert set(result.episodes["status"]) == {"done"} and result.episodes["score"].between(0, 1).all()
    assert result.episodes["unparsable"].sum() > 0
    assert all(getattr(result, name) is not None for name in TABLES)
