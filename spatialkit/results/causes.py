"""One episode's lost points by cause, complete whatever its suite supplies."""

import math
from collections import defaultdict
from itertools import zip_longest
from numbers import Real
from typing import Any

from spatialkit.core.episode import Episode, Json
from spatialkit.core.errors import PluginError
from spatialkit.core.suite import Rows, Suite

UNEXPLAINED = "unexplained"
FAILED_OUTCOMES = ("unparsable", "truncated", "refused")
_ROUNDING = 1e-9
_LEAST_EXCESS = 0.01  # below this, causes may have been rounded


def lost_by_cause(suite: Suite[Any], episode: Episode, rows: Rows) -> list[Json]:
    """Each cause once, with the turn at which it cost most. What no cause takes is unexplained.

    Its `marks` are those of that turn, and its `answers` pair each answer's row with the points lost there.
    """
    if (score := rows.results["score"]) is None or episode.status != "done":
        return []
    if not -_ROUNDING <= score <= 1 + _ROUNDING:
        raise PluginError(f"a score needs to be from 0 to 1, not {score}")
    causes = [*map(_checked, rows.causes)] or _from_outcomes(suite, episode, rows, 1 - score)
    if (rest := 1 - score - math.fsum(each["lost"] for each in causes)) < -_LEAST_EXCESS:
        raise PluginError(
            f"the causes lose {1 - score - rest:.3g} in all, but the episode lost {1 - score:.3g}"
        )
    if abs(rest) > _ROUNDING:
        causes.append({"cause": UNEXPLAINED, "lost": rest})
    merged: dict[tuple[str, ...], Json] = {}
    for each in sorted(causes, key=lambda each: -each["lost"]):
        fits = tuple(each.get("fits") or [each["cause"]])
        blank: Json = {"lost": 0.0, "turn": None, "marks": [], "answers": []}
        total = merged.setdefault(fits, {"cause": each["cause"], "fits": fits, **blank})
        total["lost"] += each["lost"]
        if total["turn"] is None and each["lost"] > 0:
            total |= {"turn": each.get("turn"), "marks": [*map(str, each.get("marks", ()))]}
        answer = 0 if len(rows.answers) == 1 else each.get("answer", -1)
        if answer in range(len(rows.answers)) and each["lost"] > 0:
            total["answers"].append([int(answer), float(each["lost"])])
        if each.get("chance") is not None:
            total["chance"] = total.get("chance", 0.0) + each["chance"]
    return sorted(merged.values(), key=lambda total: -total["lost"])


def with_ties_settled(causes: list[Json]) -> list[Json]:
    """Give points that fit several causes to the one that all of these episodes bear out best."""
    beyond_chance: dict[str, float] = defaultdict(float)
    for each in causes:
        for cause in each["fits"]:
            beyond_chance[cause] += each["lost"] - each.get("chance", 0)
    return [each | {"cause": max(each["fits"], key=beyond_chance.__getitem__)} for each in causes]


def _checked(cause: Json) -> Json:
    amounts = cause.get("lost"), cause.get("chance") or 0, cause.get("turn") or 0
    if not isinstance(cause.get("cause"), str) or not all(
        isinstance(amount, Real) and math.isfinite(amount) for amount in amounts
    ):
        raise PluginError(f'each of the causes needs words as its "cause" and a number "lost": {cause!r:.80}')
    return cause


def _from_outcomes(suite: Suite[Any], episode: Episode, rows: Rows, lost: float) -> list[Json]:
    """The loss, shared among the answers by what each missed, or else evenly among the turns."""
    scored = [index for index, row in enumerate(rows.answers) if row["score"] is not None]
    replies = [rows.answers[index] for index in scored] or rows.turns
    missed = [1 - row["score"] if rows.answers and "score" in row else 1 for row in replies]
    if lost <= _ROUNDING or (total := sum(missed)) <= 0:
        return []
    turns: list[int | None] = [None] * len(replies)
    if len(replies) == len(episode.calls):  # then each row is one call's, and its frame can be found
        frames = enumerate(suite.frames(episode))
        shown_at = {reading.key: turn for turn, frame in frames for reading in frame.readings}
        turns = [shown_at.get(key) for key in episode.calls]
    return [
        {
            "cause": row["outcome"] if row.get("outcome") in FAILED_OUTCOMES else UNEXPLAINED,
            "lost": lost * part / total,
            "turn": turn,
            "answer": answer,
        }
        for row, part, turn, answer in zip_longest(replies, missed, turns, scored)
        if part
    ]
