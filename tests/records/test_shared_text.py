"""Format 2 stores once what many messages begin with. Never record its fixture again."""

import json
import random
import shutil
from pathlib import Path

import spatialkit as sk
from spatialkit.core.driver import Driver
from spatialkit.core.messages import Reply
from spatialkit.sweep.single_episode import open_episode
from tests.support.sweeps import assert_same_tables, sealed

FIXTURE = Path(__file__).parents[1] / "fixtures" / "format2" / "board"
LONG = {"actions": 100, "particles": 1, "probe_every": 1}


def play(out, **options):
    return sk.run("board", "blind", [0], out=out, progress=False, **LONG | options)


def record_in(folder):
    [path] = Path(folder).glob("episodes/*")
    return path


def format_of(folder):
    return json.loads(record_in(folder).read_bytes().partition(b"\n")[0])["format"]


def prompts(episode):
    return {key: call.conversation.messages() for key, call in episode.calls.items()}


def test_a_board_that_is_probed_after_every_action_grows_linearly():
    play("long"), play("longer", actions=300)
    assert record_in("longer").stat().st_size < 3.1 * record_in("long").stat().st_size


def test_a_record_begun_in_format_1_goes_on_in_it_with_the_same_prompts():
    play("old")
    header = json.loads(record_in("old").read_bytes().partition(b"\n")[0])
    record_in("old").write_bytes(sealed([header | {"format": 1}]))
    play("old")
    whole = record_in("old").read_bytes()
    record_in("old").write_bytes(whole[: len(whole) // 2])
    old, new = play("old"), play("new")
    assert record_in("old").read_bytes() == whole and b'"begins"' not in whole
    assert prompts(old[0]) == prompts(new[0])
    assert_same_tables(old, new)


def test_replies_in_any_order_and_a_resume_keep_every_prompt():
    asked = {}
    for count in (40, 61):
        opened = open_episode("board", 0, LONG, "out")
        driver = Driver(opened.journal)
        for request in random.Random(0).sample(list(driver.pending.values()), count):
            asked[request.key] = request.conversation.messages()
            driver.answer(request.key, Reply("north"))
        opened.close()
    assert prompts(sk.load("out")[0]) == asked


def test_the_stored_run_opens_and_resumes():
    stored = sk.load(shutil.copytree(FIXTURE, "stored"))
    assert format_of("stored") == 2 and stored.episodes["status"].tolist() == ["done"]
    assert prompts(stored[0]) == prompts(play("fresh")[0])
    whole = record_in("stored").read_bytes()
    record_in("stored").write_bytes(whole[: len(whole) // 2])
    assert play("stored").episodes["score"].equals(stored.episodes["score"])
