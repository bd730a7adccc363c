"""Keeping API keys out of settings, records and error messages."""

import os
import re

from spatialkit.core.errors import describe

_SECRET_VARIABLE = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)S?(_|$)", re.I)
_SECRET_SETTING = re.compile(
    r"key|token|authorization|.*(api|access|auth)[_-]?(key|token)|.*(secret|password)", re.I
)
_KEY_LIKE = re.compile(r"\b(sk-|AIza|hf_)[\w*.-]{8,}|(?<=Bearer )[^\s'\"]{8,}")


def holds_secret(value: object, name: str = "") -> bool:
    """Whether a setting, at any depth, is named like a key or looks like one."""
    if isinstance(value, dict):
        return any(holds_secret(item, str(key)) for key, item in value.items())
    if isinstance(value, list | tuple):
        return any(holds_secret(item, name) for item in value)
    return isinstance(value, str) and bool(_SECRET_SETTING.fullmatch(name) or redact(value) != value)


def redact(text: str, key: str | None = None) -> str:
    """The text without `key`, the environment's secrets, and whatever looks like a key or a part of one."""
    secrets = [value.strip() for name, value in os.environ.items() if _SECRET_VARIABLE.search(name)]
    # Short values are words such as "true" or "EMPTY", and hiding those would garble the text.
    for secret in sorted({*secrets, key or ""}, key=len, reverse=True):
        if len(secret) >= 6:
            text = text.replace(secret, "[key]")
    return _KEY_LIKE.sub("[key]", text)


def safe_description(error: Exception) -> str:
    """An error as it may be recorded: short, and with no key."""
    return redact(describe(error))[:2000]
