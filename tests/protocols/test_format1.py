"""Runs recorded in format 1 must open in every later release. Add fixtures; never record these again."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import spatialkit as sk
from spatialkit.core.registry import get_suite

FIXTURES = Path(__file__).parents[1] / "fixtures" / "format1"
SUITES = ("board", "rooms", "tabletop")
COUNTED = ("beliefs", "answers", "calls")


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    copy = shutil.copytree(FIXTURES, tmp_path_factory.mktemp("old") / "format1")
    return sk.load(copy / name for name in SUITES)


def test_they_score_as_they_did(old):
    expected = pd.read_csv(FIXTURES / "expected.csv", index_col="episode")
    table = old.episodes.set_index("episode")
    for name in COUNTED:
        rows = old.answers.query("outcome != 'unanswered'") if name == "answers" else getattr(old, name)
        table[name] = rows["episode"].value_counts().reindex(table.index, fill_value=0)
    pd.testing.assert_frame_equal(table[expected.columns], expected, check_dtype=False, rtol=1e-7)
    assert set(old.summary()["suite"]) == set(SUITES)
    assert old.beliefs.query("suite == 'rooms'")["phase"].nunique() == 2


def test_they_replay_with_their_images(old):
    pictured = set()
    for episode in old:
        frames = get_suite(episode.header.suite).frames(episode)
        assert frames and all(frame.draw().shapes for frame in frames if frame.draw)
        pictured |= {
            episode.header.suite for frame in frames for image in frame.images if image.pixels().any()
        }
    assert pictured == {"rooms", "tabletop"}
