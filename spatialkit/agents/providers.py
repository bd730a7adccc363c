"""The services that a model's name can begin with, and how they differ."""

import os
from dataclasses import dataclass
from typing import Literal

Api = Literal["responses", "messages", "chat"]


@dataclass(frozen=True)
class Provider:
    api: Api = "chat"
    address: str | None = None  # None if only the user knows it
    address_variable: str | None = None  # the variable by which the provider's own tools move the address
    key_variable: str | None = None
    needs_key: bool = True
    cap_field: str = "max_tokens"  # Chat Completions has two names for the output cap
    max_images: int | None = None  # in one request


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
        "messages", "https://api.anthropic.com", "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY", max_images=100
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
    "ollama": Provider(address="http://127.0.0.1:11434/v1", needs_key=False),
    "compatible": Provider(needs_key=False),
}


def key_status() -> list[tuple[str, str, bool]]:
    """Each provider that needs a key, the variable that holds it, and whether that is set."""
    return [
        (prefix, provider.key_variable, bool(os.environ.get(provider.key_variable, "").strip()))
        for prefix, provider in PROVIDERS.items()
        if provider.key_variable and provider.needs_key
    ]
