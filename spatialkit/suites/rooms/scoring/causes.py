"""Why an episode lost its points: by cause, and by the four loss terms into which the causes fall.

A question's lost points go to these in turn. The terms are never negative, and add up to 1 − score.
    loss_exploration: What the ideal observer loses too, and at least the share of the things asked about that
        were never seen.
    loss_format: What was lost to turns, maps or answers that could not be read whole.
    loss_belief: What the final map loses beyond that. The cause is the kind of wrong belief whose repair
        gains most, such as `map: mirrored`.
    loss_reasoning: The rest, where the answer is worse than the agent's own map gives.

Without a global probe, a fault of the map cannot be told from one of the answer. Both are then `unexplained`,
and their terms are missing.
"""

from collections.abc import Iterator
from typing import NamedTuple

from spatialkit.core.episode import Json
from spatialkit.suites.rooms.questions.base import mentioned
from spatialkit.suites.rooms.scoring import slips
from spatialkit.suites.rooms.scoring.answers import (
    AMBIGUOUS,
    INCOMPLETE,
    LOGGED_LOWER,
    LOSSES,
    TINY,
    WRONG_MAP,
    Grader,
    answered,
)
from spatialkit.suites.rooms.scoring.belief_errors import UNCERTAIN, UNEXPLAINED, WRONG_HEADING
from spatialkit.suites.rooms.scoring.turns import ILLEGAL
from spatialkit.suites.rooms.world.places import Places
from spatialkit.suites.rooms.world.scene import AGENT

EXPLORATION, BELIEF, REASONING, FORMAT = LOSSES
_UNSEEN, _IMPRECISE, _FORGOTTEN, _REWRITTEN = "unseen", "imprecise", "forgotten", "rewritten"
_UNREAD = ("unparsable", "truncated", "refused")
OF_EVIDENCE = {
    _UNSEEN: "never saw what was asked about",
    UNCERTAIN: "its views left the answer open",
    AMBIGUOUS: "the clue fits several cells",
}
ILLEGAL_TURNS, UNREAD_TURNS = "turns: broke the rules of a turn", "turns: no action could be read"
OF_MAPS = {
    "mirrored": "map: mirrored",
    "turned": "map: turned",
    "viewer's frame": "map: left in the viewer's frame",
    "lost pose": "map: shifted with its own lost pose",
    WRONG_HEADING: "map: wrong about its own heading",
    "swapped": "map: objects swapped",
    "stale": "map: not updated",
    "dropped": "map: objects dropped",
    _FORGOTTEN: "map: right, then lost for good",
    _REWRITTEN: "map: wrong in the answer's reply",
    _IMPRECISE: "map: slightly off",
    UNEXPLAINED: "map: wrong in no known way",
}
OF_ANSWERS = {
    slips.LEFT_RIGHT: "answer: left and right confused",
    slips.REVERSED: "answer: reference and target reversed",
    slips.WRONG_FRAME: "answer: in the wrong frame",
    slips.ONE_OFF: "answer: one label or cell off",
    UNEXPLAINED: "answer: worse than its own map gives",
}
OF_FORMAT = {
    **{outcome: outcome for outcome in _UNREAD},
    INCOMPLETE: "answer: incomplete",
    LOGGED_LOWER: "scored lower by the authors' code",
}
# Errors that one map may be too little to name, so they began when the belief first went wrong in any way.
_MISPLACED = {"mirrored", "turned", "viewer's frame", "lost pose", WRONG_HEADING, "swapped", UNEXPLAINED}


class _Part(NamedTuple):
    """Points of one answer that were lost to one cause."""

    lost: float
    cause: str
    term: str
    turn: int  # where the error began, or else where the questions were asked
    marks: tuple[str, ...] = ()  # what shows the error at that turn; none if it lies in the answer


def _last_kind(rows: list[Json]) -> tuple[str, int]:
    """The kind of error that one entity's beliefs end with, and the turn at which it began."""
    kind, since, guess = _UNSEEN, 0, None
    for row in rows:
        cell = row["x"], row["y"]
        guess = cell if row["fits"] else guess
        now = row["error_kind"] or (UNCERTAIN if row["fits"] else "stale" if cell == guess else _IMPRECISE)
        if now != kind and not {now, kind} <= _MISPLACED:
            since = row["turn"]
        kind = now
    # A belief that is wrong anew at each probe is noise, and has not been forgotten.
    is_settled = len({(row["x"], row["y"], row["facing"]) for row in rows[-2:]}) == 1
    return _FORGOTTEN if kind == UNEXPLAINED and rows[-1]["fault"] == "memory" and is_settled else kind, since


class _OwnMap:
    """The entities that an answer's map has not exactly right, by kind of error, and since which turn."""

    def __init__(self, grader: Grader, beliefs: list[Json], places: Places) -> None:
        self.grader, self.places, explored = grader, places, grader.timeline.explored
        self.last = explored.number
        histories: dict[str, list[Json]] = {name: [] for name in grader.timeline.scene.entities}
        for row in beliefs:
            if row["turn"] <= self.last and row["outcome"] not in _UNREAD:
                histories[row["entity"]].append(row)
        self.since: dict[str, int] = {}
        self.by_kind: dict[str, list[str]] = {}
        for name, rows in histories.items():
            kind, self.since[name] = _last_kind(rows)
            place, true = places.get(name), grader.truth.places[name]
            is_as_probed = grader.final_map is not None and place == grader.final_map.get(name)
            if not is_as_probed and name in explored.first_seen:  # so the probes do not explain it
                kind, self.since[name] = _REWRITTEN if place else "dropped", self.last
            if place is None or place[:2] != true[:2] or true.facing not in (None, place.facing):
                self.by_kind.setdefault(kind, []).append(name)

    def blamed(self, lost: float, question: Json) -> _Part:
        """Give points to the kind of error whose repair gains most on a question."""
        grader, asked = self.grader, mentioned(question)

        def weight(kind: str) -> tuple[float, bool, int]:
            names = self.by_kind[kind]
            repaired = {**self.places, **{name: grader.truth.places[name] for name in names}}
            score = grader.score(question, grader.from_map(question, repaired).text)
            return round(score, 6), kind not in (*OF_EVIDENCE, _IMPRECISE), len(asked.intersection(names))

        kind = max(self.by_kind, key=weight, default=UNCERTAIN)
        if kind in OF_EVIDENCE:
            return _Part(lost, OF_EVIDENCE[kind], EXPLORATION, self.last)
        began = min(self.since[name] for name in self.by_kind[kind])
        first = tuple(name for name in self.by_kind[kind] if self.since[name] == began)
        return _Part(lost, OF_MAPS[kind], BELIEF, began, () if kind == _REWRITTEN else first)


def _parts(own_map: _OwnMap, question: Json, row: Json) -> Iterator[_Part]:
    """Split an answer's loss: from 1 to what the views allowed, to its own map, and to its score."""
    score, kind, last, grader = row["score"], row["error_kind"], own_map.last, own_map.grader
    if kind == AMBIGUOUS:
        yield _Part(1 - score, OF_EVIDENCE[AMBIGUOUS], EXPLORATION, last)
        return
    asked = mentioned(question)
    unseen = set() if grader.told_truth else asked - grader.timeline.explored.first_seen.keys()
    allowed = 1.0 if row["ceiling"] is None else row["ceiling"]
    if unseen and kind not in OF_FORMAT:  # the ideal observer's luck with these is no fault of the agent's
        allowed = min(allowed, 1 - len(unseen) / len(asked))
    allowed = score if kind == UNCERTAIN else max(score, allowed)
    left_open = AMBIGUOUS if grader.told_truth else _UNSEEN if unseen else UNCERTAIN
    yield _Part(1 - allowed, OF_EVIDENCE[left_open], EXPLORATION, last)
    probed = grader.timeline.explored.probed
    if kind in OF_FORMAT:
        yield _Part(allowed - score, OF_FORMAT[kind], FORMAT, last)
    elif kind in slips.SLIPS:
        yield _Part(allowed - score, OF_ANSWERS[kind], REASONING, last)
    elif row["from_map"] is None:
        yield _Part(allowed - score, UNEXPLAINED, REASONING, last)
    elif not own_map.places and probed and probed.outcome in _UNREAD:
        yield _Part(allowed - score, f"map: {probed.outcome}", FORMAT, last, (AGENT,))
    else:
        own = score if kind == WRONG_MAP else min(allowed, max(score, row["from_map"]))
        if allowed - own > TINY:
            yield own_map.blamed(allowed - own, question)
        yield _Part(own - score, OF_ANSWERS[UNEXPLAINED], REASONING, last)


def _with_wasted_turns(part: _Part, explored: list[Json]) -> Iterator[_Part]:
    """Turns that were rejected take their share of what exploring left open."""
    left = part.lost
    if part.cause in (OF_EVIDENCE[_UNSEEN], OF_EVIDENCE[UNCERTAIN]):
        for outcomes, cause, term in (
            ((ILLEGAL,), ILLEGAL_TURNS, EXPLORATION),
            (_UNREAD, UNREAD_TURNS, FORMAT),
        ):
            if turns := [row["turn"] for row in explored if row["act_outcome"] in outcomes]:
                wasted = part.lost * len(turns) / len(explored)
                yield _Part(wasted, cause, term, turns[0], (AGENT,))
                left -= wasted
    yield part._replace(lost=left)


def _terms(row: Json, parts: list[_Part]) -> Json:
    """An answer's loss terms. One is missing where the ceiling or the map that it needs is."""
    has_ceiling, has_map = row["ceiling"] is not None, row["from_map"] is not None
    known = {
        EXPLORATION: has_ceiling,
        BELIEF: has_ceiling and has_map,
        REASONING: has_map,
        FORMAT: row["floor"] is not None,
    }
    return {term: sum((p.lost for p in parts if p.term == term), 0.0) for term in LOSSES if known[term]}


def split_losses(
    grader: Grader, answers: list[Json], beliefs: list[Json], explored: list[Json]
) -> list[Json]:
    """Fill in the answers' loss terms, and return the causes of each answer's lost points.

    `explored` has the rows of the exploring turns.
    """
    own, found = _OwnMap(grader, beliefs, grader.final_map or {}), list[Json]()
    for index, ((question, reply), row) in enumerate(zip(answered(grader.timeline), answers, strict=True)):
        parts = list[_Part]()
        if row["error_kind"]:
            if (places := grader.own_map(reply) or {}) != own.places:
                own = _OwnMap(grader, beliefs, places)
            shared = (
                each for part in _parts(own, question, row) for each in _with_wasted_turns(part, explored)
            )
            parts = [part for part in shared if part.lost > TINY]
        row |= _terms(row, parts)
        found += (
            {"cause": cause, "lost": lost / len(answers), "turn": turn, "marks": marks, "answer": index}
            for lost, cause, _, turn, marks in parts
        )
    return found
