"""Native tool calls: found among a provider's own reply blocks, and written as the text that suites read.

A reply's calls become its final answer, as in `FINAL ANSWER: Rotate(degrees=90), Observe()`. Schemas are not
strict, so a malformed call costs a turn as it does in text. A call is never forced, since some models refuse
that while they think, and a reply with no call is read as text. Probes and questions allow no call.

A rooms turn is all the calls of one reply. `Observe` and `Query` take `moves` for a model that makes one call
at a time, and a turn whose last call is a jump or a rotation ends with `Observe()`.
"""

import json
import re
from collections.abc import Collection
from contextlib import suppress
from typing import Any, NamedTuple

from spatialkit.core.reading.labels import ANSWER_LABEL
from spatialkit.core.reading.reasoning import without_reasoning

SEE_LAST_RESULT = "See the result of this reply's last call."
_REASONING = ("thinking", "redacted_thinking", "reasoning")


class ToolCall(NamedTuple):
    """One call of a tool, as a model made it."""

    id: str
    name: str
    arguments: Any  # an object, or JSON text that may be malformed

    @property
    def named(self) -> dict[str, Any] | None:
        """The arguments by name, or None if they are malformed."""
        try:
            named = json.loads(self.arguments or "{}") if isinstance(self.arguments, str) else self.arguments
        except (ValueError, RecursionError):
            return None
        return named if isinstance(named, dict) else None

    def __str__(self) -> str:
        if (named := self.named) is None:
            return f"{self.name}({self.arguments or ''})"
        given = (f"{name}={json.dumps(v, ensure_ascii=False)}" for name, v in named.items() if v is not None)
        return f"{self.name}({', '.join(given)})"


def are_well_formed(calls: list[ToolCall]) -> bool:
    """Whether these calls can be sent back. Servers reject a history with a malformed call."""
    return all(call.named is not None for call in calls)


def calls_in(native: Any) -> list[ToolCall]:
    """The calls in a Chat Completions message, or in a list of Messages blocks or Responses items."""
    if isinstance(native, dict):
        return [
            ToolCall(call["id"], call["function"]["name"], call["function"].get("arguments"))
            for call in native.get("tool_calls") or ()
        ]
    return [
        ToolCall(
            block.get("call_id") or block["id"], block["name"], block.get("arguments", block.get("input"))
        )
        for block in native or ()
        if block.get("type") in ("tool_use", "function_call")
    ]


def calls_left_in(text: str, names: Collection[str]) -> list[ToolCall]:
    """The calls of these tools that are in a reply's text as JSON, because the server did not parse them."""
    text, calls = without_reasoning(text), []
    for start in re.finditer(r'\{\s*(?="(name|type)")', text):
        with suppress(ValueError, RecursionError):
            call = json.JSONDecoder().raw_decode(text, start.start())[0]
            if str(call.get("name")) in names:
                calls.append(ToolCall("", call["name"], call.get("arguments", call.get("parameters", {}))))
    return calls


def with_calls(text: str, calls: list[ToolCall]) -> str:
    """A reply's text, with its calls as its final answer."""
    return f"{text}\n\n{ANSWER_LABEL} {', '.join(map(str, calls))}".lstrip() if calls else text


def with_results(calls: list[ToolCall], answer: Any) -> list[tuple[ToolCall, Any]]:
    """Each call with its result. The world answers a reply as a whole, so the last call gets its answer."""
    return [(call, SEE_LAST_RESULT) for call in calls[:-1]] + [(calls[-1], answer)]


def unsigned(native: Any) -> Any:
    """Messages blocks or Responses items as they can follow an edited history: with no signed reasoning."""
    if not calls_in(native):
        return None
    return [_unlinked(block) for block in native if block["type"] not in _REASONING]


def _unlinked(block: dict[str, Any]) -> dict[str, Any]:
    """A Responses item without its id, with which it is refused unless its reasoning comes too."""
    if block["type"] == "message":
        text = "".join(part.get("text") or "" for part in block["content"])
        return {"type": "message", "role": "assistant", "content": text}
    return {name: value for name, value in block.items() if name != "id" or block["type"] != "function_call"}
