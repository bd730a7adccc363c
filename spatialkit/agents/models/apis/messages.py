"""Anthropic's Messages API."""

import re
from typing import Any

from spatialkit.agents.history import never_blank
from spatialkit.agents.models.apis.base import Prompt, WireFormat, count, disjoint, failed
from spatialkit.agents.models.faults import cut_off
from spatialkit.agents.models.providers import is_early_claude
from spatialkit.agents.models.spec import LEAST_THINKING_TOKENS, ModelSpec
from spatialkit.agents.tool_calls import (
    ToolCall,
    are_well_formed,
    calls_in,
    with_calls,
    with_results,
)
from spatialkit.core.episode import Json
from spatialkit.core.messages import Finish, Message, Reply, Usage

# Any other reason but an error, a full context included, leaves a reply that is billed but unfinished.
_FINISH: dict[str, Finish] = {
    "end_turn": "stop",
    "stop_sequence": "stop",
    "tool_use": "stop",
    "schema_enforcement_failed": "stop",  # the reply is whole, and in the wrong form
    "refusal": "refused",
    "sensitive": "refused",
}
_UNBILLED_REFUSALS = (None, "cyber", "cryptanalysis", "general_harms")  # if nothing was written before
_THINKING_TOKENS = {"low": 2048, "medium": 8192, "high": 16_384, "xhigh": 32_768, "max": 65_536}


class Messages(WireFormat):
    """The wire format of Anthropic's Messages API."""

    path = "/v1/messages"

    def write(self, prompt: Prompt) -> Json:
        settings = prompt.spec.settings
        mark = {"type": "ephemeral", "ttl": "1h"} if settings.cache == "1h" else {"type": "ephemeral"}
        body: Json = {"max_tokens": settings.max_tokens, "messages": []}
        for (role, group), calls in zip(prompt.marked(caching=True), prompt.open_calls(), strict=True):
            blocks: list[Json] = []
            for message, marked in group:
                own = message.native or _blocks(message, prompt.spec.provider.shrinks_images)
                blocks += _results(calls, own) if calls and not blocks else own
                if marked:
                    blocks[-1]["cache_control"] = mark
            if role == "system":
                body.setdefault("system", []).extend(blocks)
            else:
                body["messages"].append({"role": role, "content": blocks})
        if tools := prompt.request.tools:
            body["tools"] = [
                {"name": tool.name, "description": tool.description, "input_schema": tool.schema}
                for tool in tools
            ]
            body["tool_choice"] = {"type": prompt.tool_choice}
        return body | _effort(prompt.spec)

    def assemble(self, events: list[Json]) -> Json:
        blocks: dict[int, Json] = {}
        pieces: dict[tuple[int, str], list[str]] = {}
        usage: Json = {}
        ending: Json = {}
        for event in events:
            match event.get("type"):
                case "message_start":
                    # The output count here is only the first token's.
                    usage = (event["message"].get("usage") or {}) | {"output_tokens": None}
                case "content_block_start":
                    blocks[event["index"]] = event["content_block"]
                case "content_block_delta":
                    for name in event["delta"].keys() & {"text", "thinking", "signature", "partial_json"}:
                        pieces.setdefault((event["index"], name), []).append(event["delta"][name])
                case "message_delta":
                    ending |= {name: value for name, value in event["delta"].items() if value}
                    usage |= {name: n for name, n in (event.get("usage") or {}).items() if n is not None}
        for (index, name), texts in pieces.items():
            blocks[index][name] = (blocks[index].get(name) or "") + "".join(texts)
        for block in blocks.values():
            if written := block.pop("partial_json", None):
                named = ToolCall("", "", written).named
                block["input"] = written if named is None else named
        return {"content": list(blocks.values()), "usage": usage, **ending}

    def interpret(self, document: Json, has_tools: bool) -> Reply:
        if not (reason := document.get("stop_reason")):
            raise cut_off()
        if "error" in reason.lower():
            raise failed(reason)
        finish = _FINISH.get(reason, "truncated")
        blocks = document.get("content") or []
        text = "".join(block["text"] for block in blocks if block["type"] == "text")
        thoughts = [block for block in blocks if block["type"] in ("thinking", "redacted_thinking")]
        native = [block for block in blocks if block["type"] != "text" or block["text"].strip()]
        calls = calls_in(blocks)
        adds_to_text = are_well_formed(calls) if calls else thoughts and text.strip()
        refusal = document.get("stop_details") or {}
        category = refusal.get("category")
        return Reply(
            with_calls(text, calls),
            finish,
            "\n\n".join(block["thinking"] for block in thoughts if block.get("thinking")),
            native if adds_to_text and finish == "stop" else None,
            _usage(document.get("usage")),
            cost_usd=0.0 if refusal and not blocks and category in _UNBILLED_REFUSALS else None,
            raw_finish=f"{reason}: {category}" if category else reason,
        )


def _effort(spec: ModelSpec) -> Json:
    effort = spec.settings.effort
    if effort in (None, "none"):
        off = "between_tools" if re.search(r"sonnet-5[-.][5-9]\b", spec.model) else "disabled"
        return {"thinking": {"type": off}} if effort else {}
    takes_effort = not is_early_claude(spec.model) or "opus-4-5" in spec.model
    sent = {"output_config": {"effort": effort}} if takes_effort else {}
    if not spec.thinks:
        return sent
    if not is_early_claude(spec.model):
        return sent | {"thinking": {"type": "adaptive", "display": "summarized"}}
    room = (spec.settings.max_tokens or 0) * 3 // 4  # the rest is for the answer
    budget = max(LEAST_THINKING_TOKENS, min(_THINKING_TOKENS[effort], room))
    return sent | {"thinking": {"type": "enabled", "budget_tokens": budget}}


def _results(calls: list[ToolCall], last: list[Json]) -> list[Json]:
    return [
        {"type": "tool_result", "tool_use_id": call.id, "content": content}
        for call, content in with_results(calls, last)
    ]


def _blocks(message: Message, exact_size: bool) -> list[Json]:
    # Anthropic would shrink a large picture unasked, and the model's pixel coordinates would all be off.
    image_block: Json = {"type": "image"}
    if exact_size:
        image_block["transformations"] = {"oversized_image": "error"}
    sources = [
        {"type": "base64", "media_type": "image/png", "data": image.base64()} for image in message.images
    ]
    return [
        {"type": "text", "text": never_blank(message.text)},
        *(image_block | {"source": source} for source in sources),
    ]


def _usage(usage: Any) -> Usage | None:
    fresh = count(usage, "input_tokens")
    read, written = count(usage, "cache_read_input_tokens"), count(usage, "cache_creation_input_tokens")
    return disjoint(
        None if fresh is None else fresh + (read or 0) + (written or 0),
        read,
        written,
        count(usage, "output_tokens"),
        count(usage, "output_tokens_details", "thinking_tokens"),
    )
