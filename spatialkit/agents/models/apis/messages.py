"""Anthropic's Messages API."""

from typing import Any

from spatialkit.agents.history import never_blank
from spatialkit.agents.models.apis.base import Prompt, WireFormat, count, disjoint
from spatialkit.agents.models.faults import cut_off
from spatialkit.core.episode import Json
from spatialkit.core.messages import Finish, Message, Reply, Usage

# Any other reason, a full context included, leaves a reply that is billed but unfinished.
_FINISH: dict[str, Finish] = {
    "end_turn": "stop",
    "stop_sequence": "stop",
    "tool_use": "stop",
    "refusal": "refused",
}


class Messages(WireFormat):
    """The wire format of Anthropic's Messages API."""

    path = "/v1/messages"

    def write(self, prompt: Prompt) -> Json:
        options = prompt.spec.options
        mark = {"type": "ephemeral", "ttl": "1h"} if options.cache == "1h" else {"type": "ephemeral"}
        body: Json = {"max_tokens": options.max_tokens, "messages": []}
        for role, group in prompt.marked(caching=True):
            blocks: list[Json] = []
            for message, marked in group:
                blocks += message.native or _blocks(message, prompt.spec.prefix == "anthropic")
                if marked:
                    blocks[-1]["cache_control"] = mark
            if role == "system":
                body.setdefault("system", []).extend(blocks)
            else:
                body["messages"].append({"role": role, "content": blocks})
        if options.effort == "none":
            body["thinking"] = {"type": "disabled"}
        elif options.effort:
            body["output_config"] = {"effort": options.effort}
        return body

    def assemble(self, events: list[Json]) -> Json:
        blocks: dict[int, Json] = {}
        pieces: dict[tuple[int, str], list[str]] = {}
        usage: Json = {}
        reason = None
        for event in events:
            match event.get("type"):
                case "message_start":
                    # The output count here is only the first token's.
                    usage = (event["message"].get("usage") or {}) | {"output_tokens": None}
                case "content_block_start":
                    blocks[event["index"]] = event["content_block"]
                case "content_block_delta":
                    for name in event["delta"].keys() & {"text", "thinking", "signature"}:
                        pieces.setdefault((event["index"], name), []).append(event["delta"][name])
                case "message_delta":
                    reason = event["delta"].get("stop_reason") or reason
                    usage |= {name: n for name, n in (event.get("usage") or {}).items() if n is not None}
        for (index, name), texts in pieces.items():
            blocks[index][name] = (blocks[index].get(name) or "") + "".join(texts)
        return {"content": list(blocks.values()), "stop_reason": reason, "usage": usage}

    def interpret(self, document: Json) -> Reply:
        if not document.get("stop_reason"):
            raise cut_off()
        finish = _FINISH.get(document["stop_reason"], "truncated")
        blocks = document.get("content") or []
        text = "".join(block["text"] for block in blocks if block["type"] == "text")
        thoughts = [block for block in blocks if block["type"] in ("thinking", "redacted_thinking")]
        native = [block for block in blocks if block["type"] != "text" or block["text"].strip()]
        return Reply(
            text,
            finish,
            "\n\n".join(block["thinking"] for block in thoughts if block.get("thinking")),
            native if thoughts and finish == "stop" and text.strip() else None,
            _usage(document.get("usage")),
        )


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
