"""The record: what it keeps, and what damage to it does."""

import json
import random
import shutil
import warnings
import zlib

import pytest

import spatialkit as sk
from spatialkit.runs.record import Record
from tests.runs.support import TABLES, assert_same_tables, run, scores


@pytest.fixture
def copy(scripted, tmp_path):
    shutil.copytree(scripted.folders[0] / "episodes", tmp_path / "out" / "episodes")
    return sorted(tmp_path.glob("out/episodes/*"))


def sealed(lines):
    """A record with sound checksums, made as docs/record.md says."""
    content, check = b"", 0
    for line in lines:
        body = json.dumps({name: value for name, value in line.items() if name != "check"}).encode()[:-1]
        check = zlib.crc32(body, check)
        content += body + b',"check":"%08x"}\n' % check
    return content


def test_any_reply_is_kept_as_it_came():
    text = 'line\nbreaks\r\n\u2028 \x00 "quotes" \\ 地图 🙂 {"type":"end","status":"done"}'
    result = run(lambda messages: text, [0], "out")
    assert {call.reply.text for call in result[0].calls.values()} == {text}
    assert result[0].header.versions["spatialkit"] == sk.__version__


def test_an_image_is_stored_once_and_its_damage_is_named(tmp_path):
    result = run(["oracle", "random"], [0], "out", world="both")
    [png] = tmp_path.glob("out/images/*/*")
    assert result[1].calls["question/0"].conversation.last.images[0].read() == png.read_bytes()
    png.write_bytes(png.read_bytes()[:-1])
    with pytest.raises(sk.RecordError, match=f"{png.name}: damaged"):
        result[0].facts["track"].images[0].read()


@pytest.mark.parametrize(
    ("spoil", "line"),
    [
        (lambda lines: [*lines[:3], lines[3].replace(b"FINAL", b"FINAK"), *lines[4:]], 4),
        (lambda lines: lines[:2] + lines[3:], 3),
        (lambda lines: [*lines[:3], lines[2], *lines[3:]], 4),
        (lambda lines: [*lines[:4], b"\0" * 50 + b"\n", *lines[5:]], 5),
    ],
    ids=["edited", "lost", "doubled", "zeroed"],
)
def test_damage_is_named_by_file_and_line_and_spoils_one_episode(copy, scripted, spoil, line):
    damaged = b"".join(spoil(copy[0].read_bytes().splitlines(keepends=True)))
    copy[0].write_bytes(damaged)
    with pytest.warns(UserWarning, match=f"{copy[0].name}, line {line}: "):
        episodes = run("forgetful", range(12), "out").episodes
    assert episodes["status"].tolist() == ["error"] + ["done"] * 11
    assert episodes["score"].isna()[0] and episodes["score"][1:].tolist() == scores(scripted)[1:]
    assert copy[0].read_bytes() == damaged
    copy[0].unlink()
    assert_same_tables(run("forgetful", range(12), "out"), scripted)


def test_a_later_format_is_named(copy):
    copy[0].write_bytes(copy[0].read_bytes().replace(b'"format":1', b'"format":2'))
    with pytest.warns(UserWarning, match="has format 2, and this release reads format 1"):
        assert len(sk.load("out")) == 11


def test_records_survive_a_copy_through_windows(copy, scripted):
    for path in copy:
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert_same_tables(sk.load("out"), scripted)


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


@pytest.mark.parametrize("cases", [300, pytest.param(20_000, marks=pytest.mark.slow)])
def test_fuzzed_records_never_crash_and_noise_never_changes_a_score(copy, scripted, cases):
    rng, sound = random.Random(cases), copy[0].read_bytes()
    assert Record(copy[0]).episode.status == "done"
    for number in range(cases):
        spoil = (_noise, _nonsense)[number % 2]
        copy[0].with_stem(f"{spoil.__name__[1:]}-{number}").write_bytes(spoil(rng, sound))
    with warnings.catch_warnings(action="ignore"):
        result = sk.load("out")
    assert all(getattr(result, name) is not None for name in TABLES) and len(result.summary())
    assert all(episode.header.episode in result for episode in result)
    episodes = result.episodes
    noisy = episodes[episodes["episode"].str.startswith("noise")]
    assert set(noisy["status"]) >= {"error", "stopped"}
    assert set(noisy["score"].dropna()) <= {scores(scripted)[0]}
