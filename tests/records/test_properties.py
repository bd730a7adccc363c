"""What holds for any record, and for any pair of agents."""

import tempfile
from contextlib import contextmanager
from pathlib import Path

from hypothesis import assume, given, settings, strategies as st

from spatialkit.core.driver import Driver
from spatialkit.core.episode import Call, Fact, Header
from spatialkit.core.errors import InputError
from spatialkit.core.messages import Conversation, Image, Message, Reply, Usage
from spatialkit.records.folder import prepare, record_path
from spatialkit.records.format import Record, RecordWriter, read_episode
from spatialkit.sweep.experiment import parse_experiments
from spatialkit.sweep.jobs import plan_jobs

quick = settings(max_examples=40, deadline=None, derandomize=True)
# A long shared beginning is stored once, and a lone surrogate is not valid in UTF-8.
TEXTS = st.tuples(st.sampled_from(["", "ab" * 150, "ab" * 200, "\ud800 "]), st.text(max_size=8)).map("".join)
DATA = st.dictionaries(st.text(max_size=3), st.none() | st.integers() | TEXTS | st.lists(TEXTS), max_size=2)
IMAGES = st.lists(st.binary(max_size=2).map(Image.from_png), max_size=2).map(tuple)
MESSAGES = st.builds(Message, st.sampled_from(["system", "user", "assistant"]), TEXTS, IMAGES)
REPLIES = st.builds(
    Reply,
    TEXTS,
    finish=st.sampled_from(["stop", "truncated", "refused"]),
    reasoning=TEXTS,
    native=st.none() | st.fixed_dictionaries({"block": TEXTS}),
    usage=st.none() | st.builds(Usage, st.integers(0, 10**6), output_tokens=st.integers(0, 10**6)),
    cost_usd=st.none() | st.floats(0, 100),
    model=st.none() | TEXTS,
)


@contextmanager
def new_record():
    with tempfile.TemporaryDirectory() as folder:
        prepare(Path(folder))
        yield record_path(Path(folder), "episode")


@quick
@given(st.lists(st.tuples(st.lists(MESSAGES, min_size=1, max_size=3), REPLIES, DATA), max_size=5), st.data())
def test_what_is_written_is_read_back(steps, data):
    header = Header("episode", "any", 1, "agent", "scripted", 0, {}, {"scene": 0}, fingerprint={"a": "b"})
    with new_record() as path:
        writer, histories, written = RecordWriter(Record(path), header), [None], []
        for number, (messages, reply, facts) in enumerate(steps):
            conversation = data.draw(st.sampled_from(histories))
            for message in messages:
                conversation = Conversation(message, conversation)
            writer.add_call(str(number), Call("act", conversation, reply))
            writer.add_fact(str(number), Fact(facts, messages[0].images))
            histories += [conversation, conversation.hear(Reply(reply.text))]
            written.append((conversation.digest, reply, Fact(facts, messages[0].images)))
            if data.draw(st.booleans()):
                writer = RecordWriter(Record(path), header)
        episode = read_episode(path)
    calls = episode.calls.items()
    assert [(call.conversation.digest, call.reply, episode.facts[key]) for key, call in calls] == written
    assert episode.header == header and episode.error is None


@quick
@given(st.lists(TEXTS, min_size=4, max_size=4), st.floats(0, 1))
def test_a_record_cut_at_any_byte_keeps_each_whole_reply_and_resumes_to_the_same_bytes(texts, share):
    def play(path):
        asked, driver = [], Driver(RecordWriter(Record(path), job.header()))
        driver.finish(lambda request: asked.append(1) or texts[len(driver.journal.episode.calls)])
        return len(asked)

    [job] = plan_jobs(
        *parse_experiments("board", {"agents": "blind", "seeds": 0, "actions": 3, "probe_every": 1}), None, []
    )
    with new_record() as path:
        play(path)
        whole = path.read_bytes()
        path.write_bytes(kept := whole[: round(share * len(whole))])
        lines = set(kept.splitlines()) & set(whole.splitlines())
        assert play(path) == 4 - sum(line.startswith(b'{"type":"call"') for line in lines)
        assert path.read_bytes().splitlines() == whole.splitlines()


NAMES = st.text("aA1_-=./ (é", min_size=1, max_size=5) | st.just("a-size=5") | st.just("a-seed1")
AGENTS = st.fixed_dictionaries(
    {"name": NAMES.map("vllm/m{}".format)},
    optional={
        "label": NAMES,
        "system": TEXTS,
        "temperature": st.sampled_from([0, 0.5]),
        "method": st.just("vote"),
    },
)


@quick
@given(st.lists(AGENTS, min_size=2, max_size=4))
def test_distinct_agents_options_seeds_and_repeats_have_distinct_files(agents):
    fields = {"agents": agents, "seeds": [1, 11], "repeats": 2, "vary": {"size": [5, 20]}}
    try:
        jobs = plan_jobs(*parse_experiments("board", fields), None, [])
    except InputError as error:
        assert "would be called" in str(error) or "label: needs some text" in str(error)
        assume(False)
    names = {job.episode.lower() for job in jobs}  # some disks ignore case
    assert len(names) == len(jobs) == 8 * len(agents) and all(Path(name).name == name for name in names)
