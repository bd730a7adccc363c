"""Why an episode lost its points, in shares that add up to 1 − score."""

from collections.abc import Iterator

from spatialkit.core.episode import Json
from spatialkit.suites.rooms.probes.maps import Places
from spatialkit.suites.rooms.questions.base import mentioned
from spatialkit.suites.rooms.scoring import slips
from spatialkit.suites.rooms.scoring.answers import AMBIGUOUS, TINY, WRONG_MAP, Marker, answered
from spatialkit.suites.rooms.scoring.belief_errors import UNCERTAIN, UNEXPLAINED

_Part = tuple[float, str, int]  # points lost, their cause, and the turn to open
_UNSEEN, _IMPRECISE, _FORGOTTEN, _REWRITTEN = "unseen", "imprecise", "forgotten", "rewritten"
OF_EVIDENCE = {
    _UNSEEN: "never saw what was asked about",
    UNCERTAIN: "its views left the answer open",
    AMBIGUOUS: "the clue fits several cells",
}
UNREAD_TURNS = "turns: no action could be read"
OF_MAPS = {
    "mirrored": "map: mirrored",
    "turned": "map: turned",
    "viewer's frame": "map: left in the viewer's frame",
    "lost pose": "map: shifted with its own lost pose",
    "swapped": "map: objects swapped",
    "stale": "map: not updated",
    "dropped": "map: objects dropped",
    _FORGOTTEN: "map: right, then lost for good",
    _REWRITTEN: "map: wrong in the answer's reply",
    _IMPRECISE: "map: slightly off",
    **{outcome: f"map: {outcome}" for outcome in ("unparsable", "truncated", "refused")},
}
OF_ANSWERS = {
    slips.LEFT_RIGHT: "answer: left and right confused",
    slips.REVERSED: "answer: reference and target reversed",
    slips.WRONG_FRAME: "answer: in the wrong frame",
    slips.ONE_OFF: "answer: one label or cell off",
    "logged lower": "scored lower by the authors' code",
}


def _last_kind(rows: list[Json]) -> tuple[str, int]:
    """From one entity's beliefs in order: the kind of error that it ends with, and since which turn."""
    kind, since, guess = _UNSEEN, 0, None
    for row in rows:
        cell = row["x"], row["y"]
        guess = cell if row["fits"] else guess
        now = row["error_kind"] or (UNCERTAIN if row["fits"] else "stale" if cell == guess else _IMPRECISE)
        if now != kind:
            kind, since = now, row["turn"]
    # A belief that is wrong anew at each probe is noise, and has not been forgotten.
    is_settled = len({(row["x"], row["y"], row["facing"]) for row in rows[-2:]}) == 1
    return _FORGOTTEN if kind == UNEXPLAINED and rows[-1]["fault"] == "memory" and is_settled else kind, since


class _OwnMap:
    """The entities that an answer's map has not exactly right, by kind of error, and since which turn."""

    def __init__(self, marker: Marker, beliefs: list[Json], places: Places) -> None:
        self.marker, self.places, explored = marker, places, marker.timeline.explored
        self.last = explored.number
        histories: dict[str, list[Json]] = {name: [] for name in marker.timeline.scene.entities}
        for row in (row for row in beliefs if row["turn"] <= self.last):
            histories[row["entity"]].append(row)
        self.since: dict[str, int] = {}
        self.by_kind: dict[str, list[str]] = {}
        for name, rows in histories.items():
            kind, self.since[name] = _last_kind(rows)
            place, true = places.get(name), marker.truth.places[name]
            is_as_probed = marker.final_map is not None and place == marker.final_map.get(name)
            if not is_as_probed and name in explored.first_seen:  # so the probes do not explain it
                kind, self.since[name] = _REWRITTEN if place else "dropped", self.last
            if place is None or place[:2] != true[:2] or true.facing not in (None, place.facing):
                self.by_kind.setdefault(kind, []).append(name)

    def blamed(self, question: Json) -> tuple[str, int]:
        """The kind of error whose repair gains most on a question, and the turn at which it was made."""
        marker, asked = self.marker, mentioned(question)

        def weight(kind: str) -> tuple[float, bool, int]:
            names = self.by_kind[kind]
            repaired = {**self.places, **{name: marker.truth.places[name] for name in names}}
            score = marker.score(question, marker.from_map(question, repaired).text)
            return round(score, 6), kind not in (*OF_EVIDENCE, _IMPRECISE), len(asked.intersection(names))

        if not self.by_kind:
            return OF_EVIDENCE[UNCERTAIN], self.last
        kind = max(self.by_kind, key=weight)
        names = asked.intersection(self.by_kind[kind]) or self.by_kind[kind]
        turn = min(self.since[name] for name in names)
        return (OF_MAPS | OF_EVIDENCE).get(kind, UNEXPLAINED), self.last if kind in OF_EVIDENCE else turn


def _parts(own_map: _OwnMap, question: Json, row: Json) -> Iterator[_Part]:
    """Down from full marks to the ceiling, to the agent's own map and to its score, never going up."""
    score, kind, last = row["score"], row["error_kind"], own_map.last
    if kind == AMBIGUOUS:
        yield 1 - score, OF_EVIDENCE[AMBIGUOUS], last
        return
    ceiling = max(score, 1.0 if row["ceiling"] is None else row["ceiling"])
    if ceiling < 1:
        unseen = mentioned(question) - own_map.marker.timeline.explored.first_seen.keys()
        is_told = own_map.marker.told_truth
        yield 1 - ceiling, OF_EVIDENCE[AMBIGUOUS if is_told else _UNSEEN if unseen else UNCERTAIN], last
    own = score if kind == WRONG_MAP else ceiling
    if kind == UNEXPLAINED and row["from_map"] is not None:
        own = min(ceiling, max(score, row["from_map"]))
    if ceiling - own > TINY:
        yield ceiling - own, *own_map.blamed(question)
    yield own - score, OF_ANSWERS.get(kind, str(kind)), last


def _with_unread_turns(parts: list[_Part], explored: list[Json]) -> Iterator[_Part]:
    """Turns lost to the format of a reply take their share of what exploring left open."""
    unread = [row["turn"] for row in explored if row["act_outcome"] not in (None, "answered")]
    for lost, cause, turn in parts:
        if unread and cause in (OF_EVIDENCE[_UNSEEN], OF_EVIDENCE[UNCERTAIN]):
            yield (wasted := lost * len(unread) / len(explored)), UNREAD_TURNS, unread[0]
            lost -= wasted
        yield lost, cause, turn


def causes(marker: Marker, answers: list[Json], beliefs: list[Json], explored: list[Json]) -> list[Json]:
    """Each cause once, with the turn behind its largest loss. `explored` has the exploring turns' rows."""
    own, parts = _OwnMap(marker, beliefs, marker.final_map or {}), list[_Part]()
    for (question, reply), row in zip(answered(marker.timeline), answers, strict=True):
        if row["error_kind"]:
            if (places := marker.own_map(reply) or {}) != own.places:
                own = _OwnMap(marker, beliefs, places)
            parts += _parts(own, question, row)
    found: dict[str, Json] = {}
    for lost, cause, turn in sorted(_with_unread_turns(parts, explored), reverse=True):
        if lost > TINY:
            found.setdefault(cause, {"cause": cause, "lost": 0.0, "turn": turn})["lost"] += lost / len(
                answers
            )
    return list(found.values())
