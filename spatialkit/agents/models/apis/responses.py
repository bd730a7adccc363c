"""OpenAI's Responses API, used without stored state."""

import re
from typing import Any

from spatialkit.agents.history import never_blank
from spatialkit.agents.models.apis.base import Prompt, WireFormat, count, disjoint, failed
from spatialkit.agents.models.faults import cut_off, service_fault
from spatialkit.agents.tool_calls import (
    ToolCall,
    are_well_formed,
    calls_in,
    unsigned,
    with_calls,
    with_results,
)
from spatialkit.core.episode import Json
from spatialkit.core.messages import Finish, Message, Reply, Usage

_FIRST_WITH_BREAKPOINTS = (5, 6)  # earlier models cache any prefix by themselves
_REPLAYED = ("message", "function_call")
_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed", "response.cancelled")


class Responses(WireFormat):
    """The wire format of OpenAI's Responses API."""

    path = "/responses"

    def write(self, prompt: Prompt) -> Json:
        spec, settings = prompt.spec, prompt.spec.settings
        explicit = spec.provider.takes_cache_hints and _takes_breakpoints(spec.model)
        items: list[Json] = []
        for (role, group), calls in zip(prompt.marked(caching=explicit), prompt.open_calls(), strict=True):
            if role == "assistant":
                for message, _ in group:
                    items += message.native or [_item(role, never_blank(message.text))]
                continue
            if calls:
                items += _results(calls, _parts(*group.pop(0)))
            if parts := [part for message, marked in group for part in _parts(message, marked)]:
                items.append(_item(role, parts))
        body: Json = {"input": items, "store": False}
        if settings.max_tokens:
            body["max_output_tokens"] = settings.max_tokens
        if settings.effort:
            body["reasoning"] = {"effort": settings.effort}
            if settings.effort != "none" and spec.provider.summarises_reasoning:
                body["reasoning"]["summary"] = "auto"
        if tools := prompt.request.tools:
            body["tools"] = [
                {"type": "function", "name": tool.name, "description": tool.description}
                | {"parameters": tool.schema, "strict": False}
                for tool in tools
            ]
            body["tool_choice"] = prompt.tool_choice
        if explicit:
            # The implicit breakpoint would write each probe and question to the cache, at extra cost.
            body["prompt_cache_options"] = {"mode": "explicit"}
        if spec.provider.takes_cache_hints and settings.cache != "off":
            # The same for all of an episode's requests, so that they reach the machine that has its cache.
            links = list(prompt.request.conversation.links())[::-1]
            body["prompt_cache_key"] = next(
                (link for link in links if link.last.role == "user"), links[0]
            ).digest
        return body

    def assemble(self, events: list[Json]) -> Json:
        last = next((event for event in reversed(events) if event.get("type") in _LAST_EVENTS), None)
        if last is None:
            raise cut_off()
        done = [event["item"] for event in events if event.get("type") == "response.output_item.done"]
        document: Json = last["response"]
        return document | {"output": done or document.get("output")}

    def interpret(self, document: Json, has_tools: bool) -> Reply:
        status = document.get("status")
        if status in ("failed", "cancelled"):
            raise service_fault(200, document.get("error") or f"the response's status is {status}")
        if status not in ("completed", "incomplete"):
            raise cut_off()
        reason = (document.get("incomplete_details") or {}).get("reason") or status
        if "error" in reason.lower():
            raise failed(reason)
        output = document.get("output") or []
        calls = calls_in(output)
        messages = [item for item in output if item.get("type") == "message"]
        thoughts = [item for item in output if item.get("type") == "reasoning"]
        answers = [item for item in messages if item.get("phase") != "commentary"] or messages
        refusal = _joined(messages, "content", "refusal")
        text = with_calls(_joined(answers, "content", "text") or refusal, calls)
        finish: Finish = "truncated" if status == "incomplete" else "stop"
        if refusal or reason == "content_filter":
            finish = "refused"
        # Without stored state, a reasoning item can be sent back only if it carries its content.
        native = [item for item in output if item.get("type") in _REPLAYED or item.get("encrypted_content")]
        if not all(item.get("encrypted_content") for item in thoughts):
            native = unsigned(native)
        replayable = finish == "stop" and text.strip() and are_well_formed(calls)
        adds_to_text = calls or thoughts or any(item.get("phase") for item in messages)
        return Reply(
            text,
            finish,
            _joined(thoughts, "content", "text") or _joined(thoughts, "summary", "text"),
            native if replayable and adds_to_text else None,
            _usage(document.get("usage")),
            raw_finish=reason,
        )


def _takes_breakpoints(model: str) -> bool:
    match = re.match(r"gpt-(\d)(?:\.(\d+))?(?!\d)", model)
    return match is not None and (int(match[1]), int(match[2] or 0)) >= _FIRST_WITH_BREAKPOINTS


def _item(role: str, content: str | list[Json]) -> Json:
    # OpenAI can do without the type, but llama.cpp cannot.
    return {"type": "message", "role": role, "content": content}


def _results(calls: list[ToolCall], last: list[Json]) -> list[Json]:
    return [
        {"type": "function_call_output", "call_id": call.id, "output": output}
        for call, output in with_results(calls, last)
    ]


def _parts(message: Message, marked: bool) -> list[Json]:
    parts: list[Json] = [{"type": "input_text", "text": never_blank(message.text)}]
    parts += [
        {"type": "input_image", "image_url": image.data_url(), "detail": "auto"} for image in message.images
    ]
    if marked:
        parts[-1]["prompt_cache_breakpoint"] = {"mode": "explicit"}
    return parts


def _joined(items: list[Json], holder: str, field: str) -> str:
    texts = ["".join(part.get(field) or "" for part in item.get(holder) or ()) for item in items]
    return "\n\n".join(filter(None, texts))


def _usage(usage: Any) -> Usage | None:
    return disjoint(
        count(usage, "input_tokens"),
        count(usage, "input_tokens_details", "cached_tokens"),
        count(usage, "input_tokens_details", "cache_write_tokens"),
        count(usage, "output_tokens"),
        count(usage, "output_tokens_details", "reasoning_tokens"),
    )
