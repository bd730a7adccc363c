"""The record: what it keeps, and what damage to it does."""

import shutil

import pytest

import spatialkit as sk
from tests.support.sweeps import assert_same_tables, run, scores


@pytest.fixture
def copy(scripted, tmp_path):
    shutil.copytree(scripted.folders[0] / "episodes", tmp_path / "out" / "episodes")
    return sorted(tmp_path.glob("out/episodes/*"))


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


def test_a_renamed_record_counts_once_and_a_copy_is_named(copy, scripted):
    renamed = copy[0].rename(copy[0].with_stem(f"{copy[0].stem} (1)"))
    assert scores(sk.load("out")) == scores(scripted)
    shutil.copy(renamed, copy[0])
    with pytest.warns(UserWarning, match=rf"\(1\).jsonl: a copy of {copy[0].stem}"):
        assert_same_tables(sk.load("out"), scripted)


def test_load_needs_folders(scripted):
    for given in ([], None, scripted):
        with pytest.raises(sk.InputError, match="needs the folder of a run"):
            sk.load(given)


def test_a_later_format_is_named(copy):
    copy[0].write_bytes(copy[0].read_bytes().replace(b'"format":2', b'"format":3'))
    with pytest.warns(UserWarning, match="has format 3, and this release reads formats 1 and 2"):
        assert len(sk.load("out")) == 11


def test_records_survive_a_copy_through_windows(copy, scripted):
    for path in copy:
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert_same_tables(sk.load("out"), scripted)
