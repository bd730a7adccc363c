"""The documents, streams and errors that the loopback server sends, in each of the three formats."""

import json

ENDINGS = ("refusal", "truncated", "empty at the cap", "no usage")
LASTING_ERRORS = ("no funds", "bad key", "unknown model", "overflow")

# Each fault as OpenAI sends it (status, type, code, message), then as Anthropic does (status, type, message).
ERRORS = {
    "rate limit": (
        (429, "requests", "rate_limit_exceeded", "Rate limit reached"),
        (429, "rate_limit_error", "Too many requests"),
    ),
    "server error": ((500, "server_error", None, "Something broke"), (500, "api_error", "Something broke")),
    "overloaded": ((503, "server_error", None, "Overloaded"), (529, "overloaded_error", "Overloaded")),
    "error in 200": ((200, "server_error", 502, "Upstream failed"), (200, "overloaded_error", "Overloaded")),
    "no funds": (
        (429, "insufficient_quota", "credit_balance_exhausted", "You have no credit left"),
        (400, "invalid_request_error", "Your credit balance is too low"),
    ),
    "bad key": (
        (401, "invalid_request_error", "invalid_api_key", "Incorrect API key provided: {key}"),
        (401, "authentication_error", "invalid x-api-key {key}"),
    ),
    "unknown model": (
        (404, "invalid_request_error", "model_not_found", "The model does not exist"),
        (404, "not_found_error", "model: test"),
    ),
    "overflow": (
        (400, "invalid_request_error", "context_length_exceeded", "Your input is too long"),
        (400, "invalid_request_error", "prompt is too long: 210000 tokens > 200000 maximum"),
    ),
}


def error(api, fault, key):
    if api == "messages":
        status, kind, message = ERRORS[fault][1]
        return status, {"type": "error", "error": {"type": kind, "message": message.format(key=key)}}
    status, kind, code, message = ERRORS[fault][0]
    return status, {"error": {"type": kind, "code": code, "message": message.format(key=key)}}


def plain_messages(api, body):
    """A request in any format as roles and text."""
    items = body["input" if api == "responses" else "messages"]
    if "system" in body:
        items = [{"role": "system", "content": body["system"]}, *items]
    items = [{"role": "tool", "content": item["output"]} if "output" in item else item for item in items]
    return [{"role": item["role"], "content": _plain(item["content"])} for item in items if "role" in item]


def _plain(content):
    if isinstance(content, str):
        return content
    shown = [part for part in content or () if "thinking" not in part["type"] and part["type"] != "tool_use"]
    return "\n\n".join(
        _plain(part["content"]) if "content" in part else part.get("text", "<image>") for part in shown
    )


def document(api, text, ending, prompt_tokens):
    """A whole reply. A quarter of the prompt counts as cached, and reasoning takes 3 tokens."""
    text = {"refusal": "", "empty at the cap": ""}.get(ending, text)
    finish = {"refusal": "refused", "truncated": "cut", "empty at the cap": "cut"}.get(ending, "stop")
    build = {"chat": _completion, "responses": _response, "messages": _message}[api]
    whole = {"id": "reply_1", "model": "test", **build(text, finish, prompt_tokens, len(text) // 4 + 4)}
    return whole | {"usage": None} if ending == "no usage" else whole


def _completion(text, finish, prompt, output):
    message = {"role": "assistant", "content": text or None, "reasoning": "Thinking."}
    message["refusal"] = "I cannot help." if finish == "refused" else None
    return {
        "object": "chat.completion",
        "created": 0,
        "choices": [
            {"index": 0, "message": message, "finish_reason": "length" if finish == "cut" else "stop"}
        ],
        "usage": {
            "prompt_tokens": prompt,
            "completion_tokens": output,
            "total_tokens": prompt + output,
            "prompt_tokens_details": {"cached_tokens": prompt // 4},
            "completion_tokens_details": {"reasoning_tokens": 3},
        },
    }


def _response(text, finish, prompt, output):
    summary = [{"type": "summary_text", "text": "Thinking."}]
    items = [{"type": "reasoning", "id": "rs_1", "summary": summary, "encrypted_content": "sealed"}]
    part = {"type": "output_text", "text": text, "annotations": []}
    if finish == "refused":
        part = {"type": "refusal", "refusal": "I cannot help."}
    if text or finish != "cut":
        message = {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed"}
        items.append(message | {"phase": "final_answer", "content": [part]})
    return {
        "object": "response",
        "created_at": 0,
        "parallel_tool_calls": False,
        "tool_choice": "none",
        "tools": [],
        "error": None,
        "status": "incomplete" if finish == "cut" else "completed",
        "incomplete_details": {"reason": "max_output_tokens"} if finish == "cut" else None,
        "output": items,
        "usage": {
            "input_tokens": prompt,
            "output_tokens": output,
            "total_tokens": prompt + output,
            "input_tokens_details": {"cached_tokens": prompt // 4, "cache_write_tokens": 0},
            "output_tokens_details": {"reasoning_tokens": 3},
        },
    }


def _message(text, finish, prompt, output):
    thinking = {"type": "thinking", "thinking": "Thinking.", "signature": "signed"}
    return {
        "type": "message",
        "role": "assistant",
        "content": [thinking, {"type": "text", "text": text}] if text else [thinking],
        "stop_reason": {"stop": "end_turn", "cut": "max_tokens", "refused": "refusal"}[finish],
        "usage": {
            "input_tokens": prompt - prompt // 4,
            "cache_read_input_tokens": prompt // 4,
            "cache_creation_input_tokens": 0,
            "output_tokens": output,
            "output_tokens_details": {"thinking_tokens": 3},
        },
    }


def _halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


def stream(api, whole):
    """A document as events. Without the last two, it has no stop reason."""
    return list({"chat": _chunks, "responses": _response_events, "messages": _message_events}[api](whole))


def _chunks(whole):
    head = whole | {"object": "chat.completion.chunk", "usage": None}
    choice = whole["choices"][0]
    deltas = [{"role": "assistant"}]
    for name in ("reasoning", "refusal", "content"):
        deltas += [{name: piece} for piece in _halves(choice["message"][name] or "") if piece]
    for delta in deltas:
        yield head | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
    yield head | {"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]}
    yield head | {"choices": [], "usage": whole["usage"]}


def _response_events(whole):
    yield {
        "type": "response.created",
        "response": whole | {"status": "in_progress", "output": [], "usage": None},
    }
    for index, item in enumerate(whole["output"]):
        for stage in ("added", "done"):
            yield {"type": f"response.output_item.{stage}", "output_index": index, "item": item}
    yield {"type": f"response.{whole['status']}", "response": whole}


def _message_events(whole):
    usage = whole["usage"]
    so_far = usage and usage | {"output_tokens": 1, "output_tokens_details": None}
    opening = {"content": [], "stop_reason": None, "usage": so_far}
    yield {"type": "message_start", "message": whole | opening}
    for index, block in enumerate(whole["content"]):
        names = [name for name in block if name != "type"]
        yield {
            "type": "content_block_start",
            "index": index,
            "content_block": block | dict.fromkeys(names, ""),
        }
        for name in names:
            for piece in [block[name]] if name == "signature" else _halves(block[name]):
                delta = {"type": f"{name}_delta", name: piece}
                yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    final = usage and {name: usage[name] if name.startswith("output") else None for name in usage}
    yield {"type": "message_delta", "delta": {"stop_reason": whole["stop_reason"]}, "usage": final}
    yield {"type": "message_stop"}


def event_stream(events):
    return "".join(
        (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"
        for event in events
    )
