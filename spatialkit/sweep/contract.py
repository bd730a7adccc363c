"""The contract that every suite, question type and task keeps, checked by playing it."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from spatialkit.core.driver import Driver
from spatialkit.core.episode import Episode, Header
from spatialkit.core.errors import PluginError, describe, located
from spatialkit.core.headers import new_header
from spatialkit.core.messages import Finish, Reply, Request
from spatialkit.core.registry import REGISTERED, get_suite, plugins_of, register
from spatialkit.core.seeding import parse_seeds
from spatialkit.core.settings import Settings
from spatialkit.core.suite import Extension, Suite
from spatialkit.records.folder import prepare, record_path
from spatialkit.records.format import Record, RecordWriter, encode, read_episode
from spatialkit.results.causes import lost_by_cause

MAX_REQUESTS = 10_000
_RESUMES = 4
_JUNK: tuple[tuple[str, Finish], ...] = (
    ("", "stop"),
    ("FINAL ANSWER:", "stop"),
    ("Let me think (about 1, 2 or [3]). " * 200, "stop"),
    ('FINAL ANSWER: {"a": [null, 1e999, -0]}', "stop"),
    ("FINAL ANSWER: 🙂 \\ ² -7.5 ((", "stop"),
    ("FINAL ANSW", "truncated"),
    ("", "refused"),
)
_passed: set[type[Extension]] = set()


def check(
    subject: type[Extension] | str, seeds: int | str | Iterable[int | str] = range(3), **options: Any
) -> None:
    """Play a plug-in, and raise `InputError` with its file and line if it breaks the contract.

    A seed always gives the same episode, the oracle scores 1, no reply raises, and a resume is exact.

    Args:
        subject: A suite, question type or tabletop task, which is registered; or a suite's name.
        seeds: Those to play.
        **options: The suite's options.
    """
    if isinstance(subject, str):
        suite, culprit = get_suite(subject), type(get_suite(subject))
    else:
        name, usual = register(subject).trial()
        suite, culprit, options = get_suite(name), subject, usual | options  # type: ignore[assignment]
    parsed, chosen = suite.options(options), parse_seeds(seeds)
    with tempfile.TemporaryDirectory() as folder:
        prepare(Path(folder))
        trial = _Trial(suite, parsed, Path(folder), culprit)
        scores = [trial.play_all(seed) for seed in chosen]
        with trial.rule("the oracle scores 1"):
            if not (known := [score for score in scores if score is not None]):
                raise PluginError("no episode has a score")
            if not all(abs(score - 1) < 1e-9 for score in known):
                raise PluginError(f"it scores {', '.join(f'{score:.3g}' for score in known)}")


def check_plugins(suite: Suite[Any], options: Settings) -> None:
    """Check each plug-in that these options use, once in a process."""
    for key in plugins_of(suite.name, dict(options)):
        if (extension := REGISTERED[key]) not in _passed:
            check(extension)
            _passed.add(extension)


class _Trial:
    """Episodes that are played through real records in a scratch folder."""

    def __init__(self, suite: Suite[Any], options: Settings, folder: Path, culprit: type) -> None:
        self._suite, self._options, self._culprit = suite, options, culprit
        self._paths = (record_path(folder, str(number)) for number in count())

    @contextmanager
    def rule(self, rule: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            raise PluginError(
                f"{located(self._culprit)} breaks the rule that {rule}: {describe(error)}"
            ) from error

    def play_all(self, seed: int) -> float | None:
        """Gives the oracle's score."""
        oracle = self._suite.baselines["oracle"]()

        def right(request: Request, number: int) -> Reply:
            return Reply(oracle.reply(request, seed, 0))

        with self.rule(f"the oracle can play seed {seed}"):
            header = self._header(seed)
            first = self._play(header, right)
            score = self._score(read_episode(first))
        with self.rule(f"seed {seed} always gives the same episode"):
            if self._play(self._header(seed), right).read_bytes() != first.read_bytes():
                raise PluginError("two plays differ. Draw all that is random from extend.stream(seed, ...)")
        with self.rule("a resume is exact"):
            lines = first.read_bytes().splitlines(keepends=True)
            for kept in range(1, len(lines), max(1, len(lines) // _RESUMES)):
                if self._play(header, right, b"".join(lines[:kept])).read_bytes() != first.read_bytes():
                    raise PluginError(f"after {kept} lines of its record, seed {seed} goes on differently")
        with self.rule("no reply raises"):
            sent = 0
            while sent < len(_JUNK):
                episode = read_episode(self._play(header, _junk(sent)))
                self._score(episode)
                sent += max(1, len(episode.calls))
        return score

    def _header(self, seed: int) -> Header:
        header = new_header(self._suite, self._options, seed, "trial", "scripted")
        if not (isinstance(header.setup, dict) and "scene" in header.setup):
            raise PluginError('setup must give a dict, with the scene under "scene"')
        return header

    def _play(self, header: Header, reply: Callable[[Request, int], Reply], begun: bytes = b"") -> Path:
        path = next(self._paths)
        path.write_bytes(begun)
        journal = RecordWriter(Record(path), header)
        if begun:
            self._score(journal.episode)  # an unfinished record is scored too
        driver = Driver(journal)
        while request := driver.request:
            if (number := len(journal.episode.calls)) >= MAX_REQUESTS:
                raise PluginError(f"the episode has not ended after {MAX_REQUESTS:,} requests")
            driver.answer(request.key, reply(request, number))
        return path

    def _score(self, episode: Episode) -> float | None:
        rows = self._suite.rows(episode)
        encode(vars(rows))
        if not all({"outcome", "score"} <= answer.keys() for answer in rows.answers):
            raise PluginError('each of the answers needs an "outcome" and a "score"')
        lost_by_cause(self._suite, episode, rows)
        self._suite.frames(episode)
        score: float | None = rows.results["score"]
        return score


def _junk(shift: int) -> Callable[[Request, int], Reply]:
    return lambda request, number: Reply(*_JUNK[(number + shift) % len(_JUNK)])
