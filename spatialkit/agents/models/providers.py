"""The services that a model's name can begin with, and how they differ."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from spatialkit.core.episode import Json

Api = Literal["responses", "messages", "chat"]


@dataclass(frozen=True)
class Provider:
    """A service's address, key, API, limits and quirks. No other module tells services apart by name."""

    api: Api = "chat"
    address: str | None = None  # None if only the user knows it
    address_variable: str | None = None  # the variable by which the provider's own tools move the address
    default_path: str = ""  # added to an address that has no path
    key_variable: str | None = None
    is_hosted: bool = True  # it needs a key, and a model's name there stands for fixed weights
    own_apis: tuple[Api, ...] = ()  # those that it defines: it takes their SDK's headers, and has batches
    cap_field: str = "max_tokens"  # Chat Completions has two names for the output cap
    chat_effort: Callable[[str], Json] = lambda effort: {"reasoning_effort": effort}
    chat_fields: Json = field(default_factory=dict)  # added to every request
    max_images: int | None = None  # in one request
    early_claude_max_images: int | None = None
    shrinks_images: bool = False  # unless a request forbids it
    cuts_input: bool = False  # drops history that does not fit, and reports no error
    summarises_reasoning: bool = False  # under Responses
    takes_cache_hints: bool = False  # under Responses: a cache key, and breakpoints for newer models
    needs_reasoning_field: bool = False  # with tools, in every earlier reply, even one that had no reasoning
    thinking_ignores_sampling: bool = False  # temperature and top_p


PROVIDERS = {
    "openai": Provider(
        api="responses",
        address="https://api.openai.com/v1",
        address_variable="OPENAI_BASE_URL",
        key_variable="OPENAI_API_KEY",
        own_apis=("responses", "chat"),
        cap_field="max_completion_tokens",
        max_images=1500,
        summarises_reasoning=True,
        takes_cache_hints=True,
    ),
    "anthropic": Provider(
        api="messages",
        address="https://api.anthropic.com",
        address_variable="ANTHROPIC_BASE_URL",
        key_variable="ANTHROPIC_API_KEY",
        own_apis=("messages",),
        max_images=600,
        early_claude_max_images=100,
        shrinks_images=True,
    ),
    "azure": Provider(
        address_variable="AZURE_OPENAI_ENDPOINT",
        default_path="/openai/v1",
        key_variable="AZURE_OPENAI_API_KEY",
        cap_field="max_completion_tokens",
        max_images=50,
        summarises_reasoning=True,
    ),
    "gemini": Provider(
        address="https://generativelanguage.googleapis.com/v1beta/openai", key_variable="GEMINI_API_KEY"
    ),
    "openrouter": Provider(
        address="https://openrouter.ai/api/v1",
        key_variable="OPENROUTER_API_KEY",
        chat_effort=lambda effort: {"reasoning": {"effort": effort}},
        # For models with a short context, it would drop the middle of a long history.
        chat_fields={"plugins": [{"id": "context-compression", "enabled": False}]},
    ),
    "deepseek": Provider(
        address="https://api.deepseek.com",
        key_variable="DEEPSEEK_API_KEY",
        chat_effort=lambda effort: (
            {"thinking": {"type": "disabled"}} if effort == "none" else {"reasoning_effort": effort}
        ),
        needs_reasoning_field=True,
        thinking_ignores_sampling=True,
    ),
    "vllm": Provider(address="http://127.0.0.1:8000/v1", key_variable="VLLM_API_KEY", is_hosted=False),
    "ollama": Provider(address="http://127.0.0.1:11434/v1", is_hosted=False, cuts_input=True),
    "compatible": Provider(is_hosted=False),
}

_EARLY_CLAUDE = re.compile(r"claude-(3|(opus|sonnet|haiku)-4([-.][015])?(?![-.]?\d\d?\b))")


def is_early_claude(model: str) -> bool:
    """Whether this is Claude 4.5 or earlier, which has a shorter context and thinks within a budget."""
    return _EARLY_CLAUDE.search(model) is not None
