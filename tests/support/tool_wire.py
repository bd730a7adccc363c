"""Replies that call tools in each of the three formats, and a check of the results that are sent back."""

import json

from tests.support import wire


def document(api, calls, text="", tag="t"):
    """`calls` are pairs of a name and its arguments, as an object or as JSON text."""
    whole = wire.document(api, text, None, 9)
    calls = [
        (f"{tag}_{number}", name, given if isinstance(given, str) else json.dumps(given))
        for number, (name, given) in enumerate(calls)
    ]
    if api == "chat":
        whole["choices"][0]["finish_reason"] = "tool_calls"
        whole["choices"][0]["message"]["reasoning"] = ""  # OpenAI's own format has none
        whole["choices"][0]["message"]["tool_calls"] = [
            {"id": id, "type": "function", "function": {"name": name, "arguments": given}}
            for id, name, given in calls
        ]
    elif api == "responses":
        whole["output"] = whole["output"][: 1 + bool(text)] + [
            {"type": "function_call", "id": f"fc_{id}", "call_id": id, "name": name, "arguments": given}
            for id, name, given in calls
        ]
    else:
        whole["stop_reason"] = "tool_use"
        whole["content"] += [
            {"type": "tool_use", "id": id, "name": name, "input": json.loads(given)}
            for id, name, given in calls
        ]
    return whole


def stream(api, whole):
    """The events of `wire.stream`, with each call's arguments in two pieces."""
    if api == "responses":
        return wire.stream(api, whole)
    if api == "chat":
        events, calls = wire.stream(api, whole), whole["choices"][0]["message"]["tool_calls"]
        pieces = []
        for index, call in enumerate(calls):
            pieces.append(call | {"index": index, "function": call["function"] | {"arguments": ""}})
            halves = wire._halves(call["function"]["arguments"])
            pieces += [{"index": index, "function": {"arguments": half}} for half in halves]
        choices = [{"index": 0, "delta": {"tool_calls": [piece]}, "finish_reason": None} for piece in pieces]
        return [*events[:-2], *(events[0] | {"choices": [choice]} for choice in choices), *events[-2:]]
    others = [block for block in whole["content"] if block["type"] != "tool_use"]
    events, added = wire.stream(api, whole | {"content": others}), []
    for index, block in list(enumerate(whole["content"]))[len(others) :]:
        added.append({"type": "content_block_start", "index": index, "content_block": block | {"input": {}}})
        for half in wire._halves(json.dumps(block["input"]) if block["input"] else ""):
            delta = {"type": "input_json_delta", "partial_json": half}
            added.append({"type": "content_block_delta", "index": index, "delta": delta})
        added.append({"type": "content_block_stop", "index": index})
    return [*events[:-2], *added, *events[-2:]]


def _steps(api, body):
    """Each call, result or other part of a request, in order."""
    for item in body["input" if api == "responses" else "messages"]:
        if api == "responses":
            yield (
                {"function_call": "call", "function_call_output": "result"}.get(item["type"]),
                item.get("call_id"),
            )
        elif api == "chat":
            yield "result" if item["role"] == "tool" else None, item.get("tool_call_id")
            yield from (("call", call["id"]) for call in item.get("tool_calls", ()))
        else:
            for block in item["content"]:
                kind = {"tool_use": "call", "tool_result": "result"}.get(block["type"])
                yield kind, block.get("id") or block.get("tool_use_id")


def answered_calls(api, body):
    """How many calls a request holds. As at the services, each needs its result before anything else."""
    waiting, count = [], 0
    for kind, id in _steps(api, body):
        if kind == "call":
            waiting.append(id)
        elif kind == "result":
            assert waiting.pop(0) == id
            count += 1
        else:
            assert not waiting
    assert not waiting
    return count
