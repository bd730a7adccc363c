"""Chat Completions, as OpenAI and the servers that imitate it speak it."""

from typing import Any

from spatialkit.agents.history import by_role, chat_message
from spatialkit.agents.models.apis.base import Prompt, WireFormat, count, disjoint
from spatialkit.agents.models.faults import cut_off, service_fault
from spatialkit.core.episode import Json
from spatialkit.core.messages import Finish, Reply, Usage

_FAILED = ("error", "abort", "insufficient_system_resource")  # OpenRouter, vLLM, DeepSeek
_TRUNCATED = ("length", "max_tokens", "model_length")
_REFUSED = ("content_filter", "refusal", "safety", "recitation", "prohibited_content")
_NATIVE = ("reasoning_details", "extra_content")  # OpenRouter's reasoning blocks, Gemini's thought signature
_TEXTS = ("content", "refusal", "reasoning", "reasoning_content")


class ChatCompletions(WireFormat):
    """The wire format of Chat Completions."""

    path = "/chat/completions"

    def write(self, prompt: Prompt) -> Json:
        spec, options = prompt.spec, prompt.spec.options
        messages = [
            chat_message(role, group) | (group[0].native or {}) for role, group in by_role(prompt.messages)
        ]
        body: Json = {"messages": messages}
        if options.max_tokens:
            body[spec.provider.cap_field] = options.max_tokens
        if options.stream:
            body["stream_options"] = {"include_usage": True}
        if spec.prefix == "deepseek" and options.effort == "none":
            body["thinking"] = {"type": "disabled"}
        elif spec.prefix == "openrouter" and options.effort:
            body["reasoning"] = {"effort": options.effort}
        elif options.effort:
            body["reasoning_effort"] = options.effort
        return body

    def assemble(self, events: list[Json]) -> Json:
        texts: dict[str, list[str]] = {name: [] for name in _TEXTS}
        message: Json = {}
        whole: Json = {"message": message}
        usage = None
        for event in events:
            usage = event.get("usage") or usage
            for choice in (event.get("choices") or [])[:1]:
                whole |= {name: choice[name] for name in ("finish_reason", "error") if choice.get(name)}
                for name, value in (choice.get("delta") or {}).items():
                    if name in texts:
                        texts[name].append(_text(value))
                    elif name == "reasoning_details" and value:
                        _extend_details(message.setdefault(name, []), value)
                    elif name == "extra_content" and value:
                        message[name] = value
        message |= {name: "".join(pieces) for name, pieces in texts.items()}
        return {"choices": [whole], "usage": usage}

    def interpret(self, document: Json) -> Reply:
        choice = (document.get("choices") or [{}])[0]
        reason = (choice.get("finish_reason") or "").lower()
        if choice.get("error") or reason in _FAILED:
            raise service_fault(200, choice.get("error") or f"finish_reason is {reason}")
        if not reason:
            raise cut_off()
        message = choice.get("message") or {}
        finish: Finish = "truncated" if reason in _TRUNCATED else "stop"
        if message.get("refusal") or reason.startswith(_REFUSED):
            finish = "refused"
        native = {name: message[name] for name in _NATIVE if message.get(name)}
        return Reply(
            _text(message.get("content")) or _text(message.get("refusal")),
            finish,
            _text(message.get("reasoning") or message.get("reasoning_content")),
            native if native and finish == "stop" else None,
            _usage(document.get("usage")),
        )


def _text(content: Any) -> str:
    if isinstance(content, str):
        return content
    return "".join(part["text"] for part in content or () if part.get("type") == "text")


def _extend_details(details: list[Json], pieces: list[Json]) -> None:
    """A streamed reasoning block comes in pieces that share an index."""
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
