"""Every episode of format 1 resumes from wherever it was cut off, and asks what it asked then."""

from dataclasses import replace
from pathlib import Path

import pytest

from spatialkit.core.driver import Driver
from spatialkit.core.episode import Journal
from spatialkit.records.format import Record, read_episode

RECORDS = sorted((Path(__file__).parents[1] / "fixtures" / "format1").glob("*/episodes/*.jsonl"))


def words(conversation):
    return [(message.role, message.text, len(message.images)) for message in conversation.messages()]


@pytest.mark.parametrize("path", RECORDS, ids=lambda path: path.stem[-40:])
def test_it_resumes_after_any_line(path, gl):
    whole, lines = read_episode(path), path.read_bytes().splitlines(keepends=True)
    for kept in range(1, len(lines) + 1):
        episode = Record(path, sum(map(len, lines[:kept]))).episode
        driver, paid = Driver(Journal(replace(episode))), set(episode.calls)
        while (request := driver.request) and request.key in whole.calls:
            assert request.key not in paid
            assert words(request.conversation) == words(whole.calls[request.key].conversation)
            driver.answer(driver.request.key, whole.calls[request.key].reply)
        assert list(driver.journal.episode.calls) == list(whole.calls)
        assert (driver.journal.episode.status == "done") == (whole.status == "done")
