"""The services that a model's name can begin with, and how they differ."""

import os
import re
from dataclasses import dataclass
from typing import Literal

Api = Literal["responses", "messages", "chat"]


@dataclass(frozen=True)
class Provider:
    """A service's address, key, API and limits."""

    api: Api = "chat"
    address: str | None = None  # None if only the user knows it
    address_variable: str | None = None  # the variable by which the provider's own tools move the address
    key_variable: str | None = None
    needs_key: bool = True
    cap_field: str = "max_tokens"  # Chat Completions has two names for the output cap
    max_images: int | None = None  # in one request
    cuts_input: bool = False  # drops history that does not fit, and reports no error


PROVIDERS = {
    "openai": Provider(
        "responses",
        "https://api.openai.com/v1",
        "OPENAI_BASE_URL",
        "OPENAI_API_KEY",
        cap_field="max_completion_tokens",
        max_images=1500,
    ),
    "anthropic": Provider(
        "messages", "https://api.anthropic.com", "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY", max_images=600
    ),
    "azure": Provider(
        address_variable="AZURE_OPENAI_ENDPOINT",
        key_variable="AZURE_OPENAI_API_KEY",
        cap_field="max_completion_tokens",
        max_images=50,
    ),
    "gemini": Provider(
        address="https://generativelanguage.googleapis.com/v1beta/openai", key_variable="GEMINI_API_KEY"
    ),
    "openrouter": Provider(address="https://openrouter.ai/api/v1", key_variable="OPENROUTER_API_KEY"),
    "deepseek": Provider(address="https://api.deepseek.com", key_variable="DEEPSEEK_API_KEY"),
    "vllm": Provider(address="http://127.0.0.1:8000/v1", key_variable="VLLM_API_KEY", needs_key=False),
    "ollama": Provider(address="http://127.0.0.1:11434/v1", needs_key=False, cuts_input=True),
    "compatible": Provider(needs_key=False),
}


EARLY_CLAUDE_IMAGES = 100
_EARLY_CLAUDE = re.compile(r"claude-(3|(opus|sonnet|haiku)-4([-.][015])?(?![-.]?\d\d?\b))")


def is_early_claude(model: str) -> bool:
    """Up to 4.5, Claude has a context of 200,000 tokens, and thinks only within a budget."""
    return _EARLY_CLAUDE.search(model) is not None


def key_status() -> list[tuple[str, str, bool]]:
    """Each provider that needs a key, the variable that holds it, and whether that is set."""
    return [
        (prefix, provider.key_variable, bool(os.environ.get(provider.key_variable, "").strip()))
        for prefix, provider in PROVIDERS.items()
        if provider.key_variable and provider.needs_key
    ]


_SECRET_VARIABLE = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)S?(_|$)", re.I)
_KEY_LIKE = re.compile(r"\b(sk-|AIza|hf_)[\w*.-]{8,}|(?<=Bearer )[^\s'\"]{8,}")


def redact(text: str, key: str | None = None) -> str:
    """The text less `key`, the environment's secrets, and whatever looks like a key or a part of one."""
    secrets = [value.strip() for name, value in os.environ.items() if _SECRET_VARIABLE.search(name)]
    # Short values are words such as "true" or "EMPTY", and hiding those would garble the text.
    for secret in sorted({*secrets, key or ""}, key=len, reverse=True):
        if len(secret) >= 6:
            text = text.replace(secret, "[key]")
    return _KEY_LIKE.sub("[key]", text)
