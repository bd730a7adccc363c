"""One episode's share of the five tables, as JSON."""

import json
from dataclasses import fields, replace
from typing import Any, Literal, NamedTuple

from spatialkit.core.episode import Episode, Header, InnerCall, Json
from spatialkit.core.errors import MissingPluginError, describe
from spatialkit.core.fingerprint import Fingerprint
from spatialkit.core.headers import ADAPTED, with_defaults
from spatialkit.core.messages import Reply, Usage
from spatialkit.core.options import default_options, dials_of, level_values
from spatialkit.core.registry import built_in_suites, get_suite, loaded_suite
from spatialkit.core.seeding import content_hash
from spatialkit.core.suite import Rows, Suite
from spatialkit.metrics.retention import retention
from spatialkit.results.causes import lost_by_cause

TABLES = ("episodes", "turns", "beliefs", "answers", "calls")
TOKENS: tuple[str, ...] = tuple(field.name for field in fields(Usage))
_FULL_MARKS = 1 - 1e-9
_LONGEST_CELL = 80
_LEAST_SECONDS = 0.01
_NO_ROWS = Rows()


class UnscoredReason(NamedTuple):
    """Why a file has no score."""

    kind: Literal["damaged", "copy", "later", "plugin", "edited", "scorer"]
    message: str


def table_value(option: Any) -> Any:
    """An option or a setting as a value that pandas can group by. A whole scene is shown as its hash."""
    if not isinstance(option, list | dict):
        return option
    flat = isinstance(option, list) and not any(isinstance(item, list | dict) for item in option)
    if flat:
        return ",".join(map(str, option))
    text = json.dumps(option, sort_keys=True)
    return text if len(text) <= _LONGEST_CELL else content_hash(option)


def _in_words(options: Json, if_empty: str) -> str:
    return ", ".join(f"{name}={table_value(value)}" for name, value in sorted(options.items())) or if_empty


def condition_name(suite: str, protocol: int, options: Json, is_adapted: bool = False) -> str:
    """What alike episodes of a suite share: the options that differ from their defaults or their level."""
    usual: Json = {"linear": False}
    if found := loaded_suite(suite):
        usual |= default_options(found.options_type) | {"protocol": found.protocol}
        if not is_adapted:
            usual |= level_values(found.options_type, options)
    options = options | {"protocol": protocol}
    return _in_words({name: value for name, value in options.items() if value != usual.get(name)}, "default")


def option_columns(
    suite: str, protocol: int, given: Json, adapted: str | None = None, linear: bool = False
) -> Json:
    """Each option's column, with `condition`, and with `dials_given` if the suite has dials."""
    options, left_to_level = with_defaults(suite, given)
    options = options | {"linear": linear}
    columns = {name: table_value(value) for name, value in options.items()}
    if adapted:  # its episodes are one condition, whatever their values and the dials that follow them
        columns["adapted"], options = adapted, options | given | {adapted: ADAPTED}
    if (found := loaded_suite(suite)) and (dials := dials_of(found.options_type)):
        chosen = {name: options[name] for name in dials.keys() - left_to_level}
        columns["dials_given"] = _in_words(chosen, "none")
    return columns | {"condition": condition_name(suite, protocol, options, bool(adapted))}


def _rows(episode: Episode) -> tuple[Rows, UnscoredReason | None]:
    """The suite's rows; or no rows, and why."""
    header = episode.header
    try:
        suite = get_suite(header.suite)
        if later := _later_feature(suite, header):
            return _NO_ROWS, UnscoredReason("later", f"{header.episode}: {later}")
        rows = suite.rows(episode)
        return replace(rows, episode=rows.results, causes=lost_by_cause(suite, episode, rows)), None
    except MissingPluginError as error:
        return _NO_ROWS, UnscoredReason("plugin", f"{header.episode}: {error}")
    except Exception as error:
        return _NO_ROWS, UnscoredReason("scorer", f"{header.episode}: cannot be scored: {describe(error)}")


def _later_feature(suite: Suite[Any], header: Header) -> str | None:
    if suite.name not in built_in_suites():
        return None
    if header.protocol > suite.protocol:
        return f"has protocol {header.protocol} of {suite.name}, and this release has {suite.protocol}"
    unknown = sorted(header.options.keys() - default_options(suite.options_type).keys())
    return f"has the option {unknown[0]!r:.40}, which this release does not know" if unknown else None


def score_episode(episode: Episode, unscored: UnscoredReason | None = None) -> Json:
    """An episode's part of each table, as a list for each column. "episodes" has its entry in the run."""
    header = episode.header
    options = option_columns(
        header.suite, header.protocol, header.given_options, header.adapted, header.linear
    )
    rows, found = _rows(
        replace(episode, calls={}, inner_calls={}, facts={}, status="error") if unscored else episode
    )
    rows, unscored = _NO_ROWS if unscored else rows, unscored or found
    status = "error" if unscored else episode.status
    replies = [call.reply for call in episode.calls.values()]
    is_free = header.agent_kind in ("scripted", "person")
    paid = [call.reply for call in episode.paid_calls.values()]
    costs = [] if is_free else [reply.cost_usd for reply in paid]
    # A person is shown the truth once an episode is over, so a second try is not averaged with the first.
    is_replay = header.agent_kind == "person" and (header.privileged or header.repeat > 0)
    scores = [answer["score"] for answer in rows.answers if answer.get("outcome") == "answered"]
    identity = {
        "suite": header.suite,
        "agent": f"{header.agent} (replay)" if is_replay else header.agent,
        "seed": header.seed,
        "repeat": header.repeat,
        "scene_id": header.scene_id,
        "condition": options.pop("condition"),
        "status": status,
        "agent_kind": header.agent_kind,
        "privileged": header.privileged or is_replay,
        "protocol": header.protocol,
    }
    results = rows.episode | {
        "score": rows.episode.get("score") if status == "done" else None,
        "retention": retention(rows.beliefs) if status == "done" and rows.beliefs else None,
        "cost_usd": None if None in costs else sum(cost or 0.0 for cost in costs),
        "replies": len(replies),
        "truncated": sum(reply.finish == "truncated" for reply in replies),
        "refused": sum(reply.finish == "refused" for reply in replies),
        "unparsable": rows.episode.get("unparsable") or 0,
        "wrong": sum(score is not None and score < _FULL_MARKS for score in scores),
        "error": unscored.message if unscored else episode.error,
    }
    series = {
        "options": options,
        "settings": _setting_columns(header),
        "who": who_answered(header.agent_settings, header.fingerprint),
    }
    if served := ", ".join(sorted({reply.model for reply in paid if reply.model})):
        series["settings"]["served_model"] = series["who"]["model"] = served
    return {
        "episodes": {
            "recorded_as": header.episode,
            "identity": identity,
            # As text, so that the many episodes of one agent and condition are read back as one object.
            "series": json.dumps(series),
            "has_reply": bool(paid),
            "signature": _signature(header, paid),
            "results": results,
            "causes": rows.causes,
            "unscored": unscored,
        },
        "turns": _columns(rows.turns),
        "beliefs": _columns(rows.beliefs),
        "answers": _columns(rows.answers),
        "calls": _columns([] if header.agent_kind == "scripted" else _calls(episode)),
    }


def _signature(header: Header, paid: list[Reply]) -> str | None:
    """What only a copy of this record shares. Playing again takes another time, unless it takes none."""
    if sum(reply.seconds or 0 for reply in paid) < _LEAST_SECONDS:
        return None
    return content_hash([header.episode, [[reply.text, reply.seconds] for reply in paid]])


def who_answered(settings: Json, fingerprint: Fingerprint) -> Fingerprint:
    """What two episodes of one label must share in order to be one agent's."""
    own = {part: each for part, each in fingerprint.items() if "/" not in part}  # the others are plug-ins
    return own | {"settings": f"hash:{content_hash(settings)}"}


def _setting_columns(header: Header) -> Json:
    settings = dict(header.agent_settings)
    if isinstance(method := settings.get("method"), dict):
        settings |= {"method" if name == "name" else f"method_{name}": each for name, each in method.items()}
    if isinstance(system := settings.get("system"), str) and len(system) > _LONGEST_CELL:
        settings["system"] = f"{system[:_LONGEST_CELL]}… {content_hash(system)[:8]}"
    return {"agent_name" if name == "name" else name: table_value(each) for name, each in settings.items()}


def _calls(episode: Episode) -> list[Json]:
    return [
        {"key": key, "kind": call.kind, "finish": call.reply.finish}
        | (vars(call.reply.usage) if call.reply.usage else dict.fromkeys(TOKENS))
        | {"cost_usd": call.reply.cost_usd, "seconds": call.reply.seconds}
        | {
            "request": call.serves if isinstance(call, InnerCall) else key,
            "raw_finish": call.reply.raw_finish,
        }
        | ({"aid": (call.reply.notes or {}).get("aid")} if episode.header.agent_kind == "person" else {})
        for key, call in episode.paid_calls.items()
    ]


def _columns(rows: list[Json]) -> dict[str, list[Any]]:
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: [row.get(name) for row in rows] for name in names}
