"""Holding a request against the official SDKs' own types."""

from functools import cache

API = {"openai": "responses", "anthropic": "messages", "compatible": "chat"}


@cache
def sdk_type(api):
    from anthropic.types import message_create_params
    from openai.types.chat import completion_create_params
    from openai.types.responses import response_create_params
    from pydantic import TypeAdapter

    module, name = {
        "responses": (response_create_params, "Response"),
        "messages": (message_create_params, "Message"),
        "chat": (completion_create_params, "Completion"),
    }[api]
    return TypeAdapter(getattr(module, f"{name}CreateParamsBase"))


def unrolled(value):
    """Pydantic checks an iterable only as it is read, and leaves out the fields that it does not know."""
    if isinstance(value, dict):
        return {name: unrolled(item) for name, item in value.items()}
    return value if isinstance(value, str | int | float | None) else [unrolled(item) for item in value]


def assert_fits_the_sdk(api, body):
    shared = {name: value for name, value in body.items() if name != "stream"}
    assert unrolled(sdk_type(api).validate_python(shared)) == shared
