"""Chat Completions, as OpenAI and the servers that imitate it speak it."""

import json
from typing import Any

from spatialkit.agents.history import by_role, chat_message, never_blank
from spatialkit.agents.models.apis.base import Prompt, WireFormat, count, disjoint, failed
from spatialkit.agents.models.faults import cut_off, service_fault
from spatialkit.agents.tool_calls import (
    ToolCall,
    are_well_formed,
    calls_in,
    with_calls,
    with_results,
)
from spatialkit.core.episode import Json
from spatialkit.core.messages import Finish, Message, Reply, Usage

# The model tried to call a tool. The service may drop a bad call and count no tokens, but it was a sample.
_TRIED_A_CALL = ("function_call", "function_call_filter", "malformed_function_call", "unexpected_tool_call")
# Any other reason is a fault of the service.
_FINISH: dict[str, Finish] = {
    **dict.fromkeys(("stop", "stop_sequence", "end_turn", "eos", "eos_token"), "stop"),
    **dict.fromkeys(("tool_calls", "tool_use", *_TRIED_A_CALL), "stop"),
    **dict.fromkeys(("length", "max_tokens", "model_length", "model_context_window_exceeded"), "truncated"),
    "repetition": "truncated",
    **dict.fromkeys(("content_filter", "refusal", "safety", "sensitive", "recitation"), "refused"),
    **dict.fromkeys(("prohibited_content", "blocklist", "spii", "image_safety"), "refused"),
}
_NATIVE = ("reasoning_details", "extra_content")  # OpenRouter's reasoning blocks, Gemini's thought signature
_ENDINGS = ("finish_reason", "native_finish_reason", "error")
_REASONING = ("reasoning", "reasoning_content")
_TEXTS = ("content", "refusal", *_REASONING)


class ChatCompletions(WireFormat):
    """The wire format of Chat Completions."""

    path = "/chat/completions"

    def write(self, prompt: Prompt) -> Json:
        spec, settings = prompt.spec, prompt.spec.settings
        messages: list[Json] = []
        for (role, group), calls in zip(by_role(prompt.messages), prompt.open_calls(), strict=True):
            if calls:
                messages += _results(calls, group)
                continue
            message = chat_message(role, group) | (group[-1].native or {})
            if role == "assistant" and prompt.request.tools and spec.provider.needs_reasoning_field:
                message.setdefault("reasoning_content", "")
            messages.append(message)
        body: Json = {"messages": messages, **spec.provider.chat_fields}
        if tools := prompt.request.tools:
            functions = [
                {
                    "name": tool.name,
                    "description": tool.description,
                    "parameters": tool.schema,
                    "strict": False,
                }
                for tool in tools
            ]
            body["tools"] = [{"type": "function", "function": function} for function in functions]
            body["tool_choice"] = prompt.tool_choice
        if settings.max_tokens:
            body[spec.provider.cap_field] = settings.max_tokens
        if settings.stream:
            body["stream_options"] = {"include_usage": True}
        if settings.effort:
            body |= spec.provider.chat_effort(settings.effort)
        return body

    def assemble(self, events: list[Json]) -> Json:
        texts: dict[str, list[str]] = {name: [] for name in (*_TEXTS, "thinking")}
        message: Json = {}
        whole: Json = {"message": message}
        usage = None
        for event in events:
            usage = event.get("usage") or usage
            choice = (event.get("choices") or [{}])[0]
            whole |= {name: choice[name] for name in _ENDINGS if choice.get(name)}
            for name, value in (choice.get("delta") or {}).items():
                if name in _TEXTS:
                    texts[name].append(_text(value))
                    texts["thinking"].append(_thinking(value))
                elif name == "reasoning_details" and value:
                    _extend_details(message.setdefault(name, []), value)
                elif name == "tool_calls" and value:
                    _extend_calls(message.setdefault(name, []), value)
                elif name == "extra_content" and value:
                    message[name] = value
        message |= {name: "".join(pieces) for name, pieces in texts.items()}
        return {"choices": [whole], "usage": usage}

    def interpret(self, document: Json, has_tools: bool) -> Reply:
        choice = (document.get("choices") or [{}])[0]
        finish, reason = _ending(choice)
        message = choice.get("message") or {}
        if message.get("refusal"):
            finish = "refused"
        text = _text(message.get("content")) or _text(message.get("refusal"))
        reasoning = _text(
            message.get("reasoning") or message.get("reasoning_content") or message.get("thinking")
        )
        native = {name: message[name] for name in _NATIVE if message.get(name)}
        if calls := message.get("tool_calls"):
            whole = list(map(_whole_call, calls, range(len(calls))))
            # Some servers send one call twice, under one id.
            once = [call for at, call in enumerate(whole) if call not in whole[:at]]
            native |= {"content": text or None, "tool_calls": once}
        if (calls or has_tools) and "reasoning_details" not in native:
            # With tools, models need their earlier reasoning back, under the name that it came with.
            native |= {name: message[name] for name in _REASONING if message.get(name)}
        return Reply(
            with_calls(text, calls_in(native)),
            finish,
            reasoning or _thinking(message.get("content")),
            native if native and finish == "stop" and are_well_formed(calls_in(native)) else None,
            _usage(document.get("usage")),
            raw_finish=reason,
        )

    def may_be_empty(self, reply: Reply) -> bool:
        return _word(reply.raw_finish or "") in _TRIED_A_CALL


def _word(reason: str) -> str:
    """A finish reason without the detail that Gemini adds, as in "content_filter: OTHER"."""
    return reason.lower().partition(":")[0].strip()


def _ending(choice: Json) -> tuple[Finish, str]:
    if choice.get("error"):
        raise service_fault(200, choice["error"])
    reason = choice.get("finish_reason")
    if not reason:
        raise cut_off()
    # OpenRouter says "stop" or "error" for what it does not know, and gives the provider's word beside it.
    own = choice.get("native_finish_reason") or ""
    if "error" in own.lower() or _FINISH.get(_word(own), "stop") != "stop" or _word(own) in _TRIED_A_CALL:
        reason = own
    if (finish := _FINISH.get(_word(reason))) is None:
        raise failed(reason)
    return finish, reason


def _results(calls: list[ToolCall], group: list[Message]) -> list[Json]:
    """The results of tool calls. A result holds only text, so its images follow in a user's message."""
    first, *rest = group
    results: list[Json] = [
        {"role": "tool", "tool_call_id": call.id, "content": text}
        for call, text in with_results(calls, never_blank(first.text))
    ]
    if first.images:
        rest.insert(0, Message("user", "The images of that result:", first.images))
    return [*results, chat_message("user", rest)] if rest else results


def _text(content: Any) -> str:
    if isinstance(content, str):
        return content
    return "".join(part["text"] for part in content or () if part.get("type") == "text")


def _thinking(content: Any) -> str:
    """The reasoning that Mistral sends among the chunks of the content."""
    parts = content if isinstance(content, list) else ()
    return "".join(_text(part.get("thinking")) for part in parts if part.get("type") == "thinking")


def _extend_calls(calls: list[Json], pieces: list[Json]) -> None:
    """Join streamed pieces of calls by their index. Gemini's whole calls differ only in id or name."""
    for piece in pieces:
        function = piece.get("function") or {}
        call = next((call for call in reversed(calls) if call.get("index") == piece.get("index")), {})
        is_named_twice = function.get("name") and call.get("function", {}).get("name")
        if not call or (is_named_twice and not (piece.get("id") and piece["id"] == call.get("id"))):
            calls.append(piece | {"function": dict(function)})
        else:
            so_far = call["function"]
            so_far["name"] = so_far.get("name") or function.get("name")
            so_far["arguments"] = (so_far.get("arguments") or "") + (function.get("arguments") or "")


def _whole_call(call: Json, number: int) -> Json:
    """A call as it can be sent back. Some servers leave out its id, or give its arguments as an object."""
    name, arguments = call["function"]["name"], call["function"].get("arguments") or "{}"
    name = name.partition("<|")[0]  # gpt-oss's next special token may be stuck to it
    function = {"name": name, "arguments": arguments if isinstance(arguments, str) else json.dumps(arguments)}
    signature = {"extra_content": call["extra_content"]} if call.get("extra_content") else {}
    return {"id": call.get("id") or f"call{number:05}", "type": "function", "function": function, **signature}


def _extend_details(details: list[Json], pieces: list[Json]) -> None:
    """Join the streamed pieces of reasoning blocks by their index."""
    for piece in pieces:
        last = details[-1] if details else None
        if last and "data" not in piece and all(last.get(key) == piece.get(key) for key in ("type", "index")):
            joined = {
                name: (last.get(name) or "") + piece[name] for name in ("text", "summary") if piece.get(name)
            }
            last |= {name: value for name, value in piece.items() if value} | joined
        else:
            details.append(dict(piece))


def _usage(usage: Any) -> Usage | None:
    prompt, output = count(usage, "prompt_tokens"), count(usage, "completion_tokens")
    reasoning = count(usage, "completion_tokens_details", "reasoning_tokens")
    # Gemini leaves its thinking out of completion_tokens, but not out of the total.
    if prompt and (hidden := (count(usage, "total_tokens") or 0) - prompt - (output or 0)) > 0:
        output, reasoning = (output or 0) + hidden, max(reasoning or 0, hidden)
    read = count(usage, "prompt_tokens_details", "cached_tokens") or count(usage, "prompt_cache_hit_tokens")
    return disjoint(
        prompt, read, count(usage, "prompt_tokens_details", "cache_write_tokens"), output, reasoning
    )
