"""A method as the user names it: checked, and ready to send to a worker."""

import functools
import inspect
import json
from collections.abc import Callable, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

from pydantic import create_model

from spatialkit.agents.keys import holds_secret
from spatialkit.agents.methods.sandbox import require_sandbox
from spatialkit.agents.spec import Method
from spatialkit.core.episode import Json
from spatialkit.core.errors import InputError, suggest
from spatialkit.core.plugins import load_module
from spatialkit.core.settings import Settings

BUILT_IN = ("fewshot", "notebook", "vote", "coder")


def callable_name(function: object) -> str:
    function = getattr(function, "func", function)  # a functools.partial
    return str(getattr(function, "__name__", type(function).__name__)).strip("<>")


def parse_method(given: object, source: str, beside: Path | None = None) -> Method:
    """Check a function, a built-in's name, `file.py:function`, or a dict with one of those as its `name`."""
    source = f"{source}: method"
    settings = dict(given) if isinstance(given, Mapping) else {"name": given}
    named = settings.pop(next((key for key in settings if str(key).strip().lower() == "name"), "name"), None)
    if isinstance(named, functools.partial):  # its keywords tell two such methods apart
        settings = {key: value for key, value in named.keywords.items() if _suits_json(value)} | settings
    function = _named_function(named.strip(), source, beside) if isinstance(named, str) else named
    if not callable(function) or isinstance(function, type):
        raise InputError(
            f"{source}: needs an async function of (messages, ctx), file.py:function, one of "
            f'{", ".join(BUILT_IN)}, or a dict with any of these under "name"'
        )
    method = Method(callable_name(function), function, settings)
    source = f"{source}: {method.name}"
    if method.is_built_in:
        if method.name == "coder":
            require_sandbox()
        return Method(method.name, function, _with_defaults(function, settings, source))
    try:
        inspect.signature(function).bind("messages", "ctx", **settings)
    except TypeError as error:
        raise InputError(f"{source}: must take (messages, ctx) and its settings: {error}") from None
    for name, value in settings.items():
        if not _suits_json(value):
            raise InputError(f"{source}: {name}: is recorded, so it needs numbers, text, lists or dicts")
        if holds_secret(value, name):
            raise InputError(
                f"{source}: {name}: a key cannot be a setting, since settings are saved. "
                "Have the method read it from an environment variable."
            )
    return method


def _suits_json(value: object) -> bool:
    try:
        json.dumps(value, allow_nan=False)
    except (TypeError, ValueError):
        return False
    return True


def _named_function(name: str, source: str, beside: Path | None) -> object:
    if (built_in := name.lower()) in BUILT_IN:
        return getattr(import_module(f"{__package__}.{built_in}"), built_in)
    place, _, attribute = (part.strip() for part in name.rpartition(":"))
    if not place:
        raise InputError(
            f"{source}: there is no built-in {name!r}. {suggest(name, BUILT_IN)} Name your own as "
            "file.py:function."
        )
    module = vars(load_module(place, beside))
    if attribute not in module:
        own = [key for key, value in module.items() if inspect.iscoroutinefunction(value)]
        hint = suggest(attribute, own) if own else "It has no async function."
        raise InputError(f"{source}: {place} has no {attribute!r}. {hint}")
    return module[attribute]


def _with_defaults(function: Callable[..., Any], given: Json, source: str) -> Json:
    """All of a built-in method's settings, checked by its annotations."""
    parameters = list(inspect.signature(function).parameters.values())[2:]
    fields: Json = {each.name: (each.annotation, each.default) for each in parameters}
    return dict(create_model(function.__name__, __base__=Settings, **fields).parse(given, source))
