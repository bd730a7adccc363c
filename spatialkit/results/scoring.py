"""One episode's share of the five tables, as JSON."""

import json
from dataclasses import fields
from typing import Any

from spatialkit.core.episode import Episode, Json
from spatialkit.core.messages import Usage
from spatialkit.core.registry import get_suite
from spatialkit.core.seeding import content_hash
from spatialkit.core.suite import Rows

TOKENS = tuple(field.name for field in fields(Usage))
_FULL_MARKS = 1 - 1e-9
_LONGEST_CELL = 80


def cell(option: Any) -> Any:
    """An option as a value that pandas can group by. A whole scene is shown as its hash."""
    if not isinstance(option, list | dict):
        return option
    flat = isinstance(option, list) and not any(isinstance(item, list | dict) for item in option)
    if flat:
        return ",".join(map(str, option))
    text = json.dumps(option, sort_keys=True)
    return text if len(text) <= _LONGEST_CELL else content_hash(option)


def score_episode(episode: Episode, damage: str | None = None) -> Json:
    """A table's name gives its columns, as lists. "episodes" gives the row, and what it is grouped by."""
    header, rows = episode.header, Rows({})
    if not damage:
        try:
            rows = get_suite(header.suite).rows(episode)
        except Exception as error:
            damage = f"{header.episode}: cannot be scored: {type(error).__name__}: {error}"
    status = "error" if damage else episode.status
    replies = [call.reply for call in episode.calls.values()]
    is_free = header.agent_kind in ("scripted", "person")
    costs = [] if is_free else [reply.cost_usd for reply in replies]
    scores = [answer["score"] for answer in rows.answers if answer["outcome"] == "answered"]
    identity = {
        "suite": header.suite,
        "agent": header.agent,
        "seed": header.seed,
        "repeat": header.repeat,
        "scene_id": header.scene_id,
        "status": status,
        "agent_kind": header.agent_kind,
        "privileged": header.privileged,
        "protocol": header.protocol,
    }
    results = rows.episode | {
        "score": rows.episode.get("score") if status == "done" else None,
        "cost_usd": None if None in costs else sum(cost or 0.0 for cost in costs),
        "replies": len(replies),
        "truncated": sum(reply.finish == "truncated" for reply in replies),
        "refused": sum(reply.finish == "refused" for reply in replies),
        "unparsable": rows.episode.get("unparsable") or 0,
        "wrong": sum(score is not None and score < _FULL_MARKS for score in scores),
        "error": damage or episode.error,
    }
    return {
        "episodes": {
            "recorded_as": header.episode,
            "identity": identity,
            "options": {name: cell(value) for name, value in header.options.items()},
            "results": results,
            "settings": content_hash(header.agent_settings),
            "damage": damage,
        },
        "turns": _columns(rows.turns),
        "beliefs": _columns(rows.beliefs),
        "answers": _columns(rows.answers),
        "calls": _columns([] if is_free else _calls(episode)),
    }


def _calls(episode: Episode) -> list[Json]:
    return [
        {"key": key, "kind": call.kind, "finish": call.reply.finish}
        | (vars(call.reply.usage) if call.reply.usage else dict.fromkeys(TOKENS))
        | {"cost_usd": call.reply.cost_usd, "seconds": call.reply.seconds}
        for key, call in episode.calls.items()
    ]


def _columns(rows: list[Json]) -> dict[str, list[Any]]:
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: [row.get(name) for row in rows] for name in names}
