"""Reading JSON and YAML files as people really save them."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from spatialkit.core.errors import InputError

MAX_FILE_BYTES = 20_000_000
MAX_YAML_BYTES = 1_000_000


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    """The text of a file in UTF-8, UTF-16 or UTF-32, with or without a byte-order mark."""
    try:
        with path.open("rb") as file:
            raw = file.read(limit + 1)  # a pipe or a device has no size to look up
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    if len(raw) > limit:
        raise InputError(f"{path}: larger than the limit of {limit // 1_000_000} MB")
    try:
        return raw.decode(json.detect_encoding(raw))
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}: line {line} is not UTF-8 or UTF-16; save the file as UTF-8") from None


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    data = dict(pairs)
    if len(data) < len(pairs):
        keys = [key for key, _ in pairs]
        raise ValueError(f"{next(key for key in keys if keys.count(key) > 1)!r} is given twice")
    return data


def read_json_file(path: Path, limit: int = MAX_FILE_BYTES) -> Any:
    """The data in a JSON file, or an `InputError` that names the file and what is wrong with it."""
    with suppress(OSError):  # reading it gives the cause
        if path.is_fifo() or path.is_char_device():  # a scene is read more than once
            raise InputError(f"{path}: cannot be read: it is a pipe or a device, and not a regular file")
    text = read_text(path, limit)
    try:
        return json.loads(text, object_pairs_hook=_unique_keys)
    except RecursionError:
        raise InputError(f"{path}: nested too deeply") from None
    except ValueError as error:
        raise InputError(f"{path}: not valid JSON: {error}") from None


def read_yaml(path: Path) -> Any:
    from spatialkit.core.plain_yaml import parse_yaml

    return parse_yaml(read_text(path, MAX_YAML_BYTES), str(path))
