"""Scoring an answer, and saying how a wrong one is wrong."""

from collections import Counter
from itertools import product
from math import comb

from spatialkit.extend import Episode, Json, Rows, measured_floors
from spatialkit.suites.atoms.parsing import read_labels, spell
from spatialkit.suites.atoms.problems import labels_of

QUESTION = "question"
_UNEXPLAINED, _NOT_SHOWN = "unexplained", "named a number that is not shown"


def floor_of(task: str, size: int) -> float:
    """Return what the best shallow guess can expect. The list stops where that is about 0."""
    return measured_floors(__file__)[task].get(str(size), 0.0)


def _cause(missed: int, added: int, right: int, wrong: int) -> str:
    """Name a mistake by how many of the right labels it missed, and how many of the wrong ones it added."""
    if (missed, added) == (right, wrong):
        return "gave the opposite set"
    if (missed, added) in ((0, wrong), (right, 0)):
        return "named all or none"
    if not added:
        return "left some out"
    if not missed:
        return "named too many"
    return "mixed up a few" if missed + added <= (right + wrong) / 4 else _UNEXPLAINED


def _causes(answer: frozenset[int], truth: frozenset[int], labels: set[int]) -> list[Json]:
    """Return the cause of a wrong answer, with each cause's chance if labels were picked by tossing coins."""
    if not answer <= labels:
        return [{"cause": _NOT_SHOWN, "lost": 1.0, "turn": 1}]
    right, wrong = len(truth), len(labels - truth)
    ways: Counter[str] = Counter()
    for missed, added in product(range(right + 1), range(wrong + 1)):
        if missed or added:
            ways[_cause(missed, added, right, wrong)] += comb(right, missed) * comb(wrong, added)
    found = _cause(len(truth - answer), len(answer - truth), right, wrong)
    causes: list[Json] = []
    for cause, count in ways.items():
        chance = None if cause == _UNEXPLAINED else count / ways.total()
        causes.append({"cause": cause, "lost": float(cause == found), "turn": 1, "chance": chance})
    return causes


def rows(episode: Episode) -> Rows:
    """Score the one answer: 1 for exactly the right set, and otherwise 0."""
    options, scene = episode.header.options, episode.header.setup["scene"]
    limits = {"floor": floor_of(options["task"], options["size"]), "ceiling": 1.0}
    if QUESTION not in episode.calls:
        return Rows(limits)
    reply, truth = episode.calls[QUESTION].reply, frozenset(scene["answer"])
    answer = read_labels(reply.readable)
    row = {
        "task": options["task"],
        "outcome": reply.outcome(answer is not None),
        "score": float(answer == truth),
        "answer": None if answer is None else spell(answer),
        "truth": spell(truth),
        "missed": None if answer is None else len(truth - answer),
        "added": None if answer is None else len(answer - truth),
    }
    causes = [] if answer is None or answer == truth else _causes(answer, truth, labels_of(scene))
    return Rows(limits, answers=[row | limits], causes=causes)
