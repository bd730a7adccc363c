"""Checked settings, and one clear message for whatever is wrong with them."""

from collections.abc import Mapping
from functools import cache
from typing import Any, Literal, Self, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from spatialkit.core.errors import InputError, suggest


def _choices(annotation: Any) -> list[str]:
    if get_origin(annotation) is Literal:
        return [choice for choice in get_args(annotation) if isinstance(choice, str)]
    return [choice for part in get_args(annotation) for choice in _choices(part)]


def _spelled(field: str, value: Any, choices: list[str]) -> Any:
    """A choice in any letter case, or a list of them, in its proper spelling."""
    if isinstance(value, list | tuple):
        return [_spelled(field, item, choices) for item in value]
    if not isinstance(value, str):
        return value
    for choice in choices:
        if choice.lower() == value.strip().lower():
            return choice
    raise ValueError(f"{field}: {value!r} is not valid. {suggest(value, choices)}")


@cache
def _fields(model: type[BaseModel]) -> dict[str, tuple[bool, list[str]]]:
    """Whether each field is a number, and its choices."""
    annotations = {name: field.annotation for name, field in model.model_fields.items()}
    return {
        name: (any(part in (int, float) for part in (kind, *get_args(kind))), _choices(kind))
        for name, kind in annotations.items()
    }


class Settings(BaseModel):
    """A checked set of options or settings.

    Frozen, with no unknown fields. Field names and `Literal` choices may come in any letter case.
    """

    # No `defer_build`: while one thread builds a model, another can dump it as an empty dict.
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_fields(cls, data: Any) -> Any:
        if not isinstance(data, Mapping):
            return data
        known, fields = {}, _fields(cls)
        for given, value in data.items():
            name = str(given).strip().lower()
            if name not in fields:
                if cls.model_config.get("extra") == "ignore":
                    continue
                hint = suggest(given, cls.model_fields) if cls.model_fields else "There are none to set."
                raise ValueError(f"unknown field {given!r}. {hint}")
            if name in known:
                raise ValueError(f"{name}: given twice")
            is_number, choices = fields[name]
            if is_number and isinstance(value, bool):
                raise ValueError(f"{name}: needs a number, not {value}")
            known[name] = _spelled(name, value, choices) if choices else value
        return known

    @classmethod
    def parse(cls, data: object, source: str) -> Self:
        """Validate `data`; `source` names the file or argument that it came from."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            first = error.errors(include_url=False)[0]
        where = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in first["loc"])
        fault = first["msg"].removeprefix("Value error, ")
        if first["type"] == "model_type":
            fault = "needs names with values"
        if first["type"] not in ("value_error", "missing"):
            fault += f" (got {first['input']!r:.60})"
        raise InputError(": ".join(part for part in (source, where.lstrip("."), fault) if part))
