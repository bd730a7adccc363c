"""Hashes of a user's code, by which an edited callable, method or plug-in is told from its earlier self.

A hash cannot show a change in a file that the code reads, an environment variable, a library's object, a
variable that the code itself changes, or the weights behind a user's own address. So a sweep with such an
agent starts afresh unless you name a folder as `out`, which says that nothing has changed. After such a
change, use a new folder or label. The same holds for episodes that another version of Python hashed.
"""

import dis
import hashlib
import inspect
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass
from enum import Enum
from functools import cached_property, lru_cache, partial
from numbers import Number
from pathlib import PurePath
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from spatialkit.core.errors import is_library_file
from spatialkit.core.seeding import content_hash

# A hash for each part of who answered: "callable", "method", "server", or a plug-in's key.
Fingerprint = dict[str, str]

INCOMPLETE = "?"  # ends a hash that leaves something out, such as a model's weights
_PYTHON = f"py{sys.version_info.major}.{sys.version_info.minor}"
_CHANGING_CALLS = {"append", "extend", "insert", "add", "update", "setdefault", "pop", "popleft", "clear"}


def code_hash(subject: object) -> str:
    """A hash of a function, class or callable object, with the user's code and plain data that it refers to.

    It reads the code that is running, so comments and edits that are not yet loaded make no difference.
    """
    first = _Reader(subject, state=set())
    reader = _Reader(subject, state=first.changed)
    return f"{_PYTHON}:{content_hash(reader.description)}{'' if reader.is_complete else INCOMPLETE}"


def changed_parts(recorded: Fingerprint, now: Fingerprint, same_as: Mapping[str, str]) -> list[str]:
    """The parts that are known to differ. `same_as` holds the edits that the user has called harmless.

    A part that one side lacks, or that another version of Python hashed, cannot be compared.
    """
    return [
        part
        for part, old in recorded.items()
        if (new := now.get(part, old)).partition(":")[0] == old.partition(":")[0]
        and same_as.get(old, old) != same_as.get(new, new)
    ]


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


@lru_cache(maxsize=4096)
def _names_in(code: CodeType) -> tuple[set[str], set[str], set[str]]:
    """The global names that the code reads, the names whose values it changes, and what it imports."""
    steps = [step for each in _nested(code) for step in dis.get_instructions(each)]
    named = [step for step in steps if isinstance(step.argval, str) and step.opname != "LOAD_CONST"]

    def start(step: dis.Instruction) -> object:
        return step.positions and (step.positions.lineno, step.positions.col_offset)

    # In `cache[key] = 1` and `calls.append(1)`, the name begins where the whole expression does.
    changes = {start(step) for step in steps if step.opname == "STORE_SUBSCR"}
    changes |= {start(step) for step in named if step.argval in _CHANGING_CALLS}
    changed = {
        step.argval
        for step in named
        if start(step) in changes
        or step.opname in ("STORE_GLOBAL", "STORE_ATTR")
        or (step.opname == "STORE_DEREF" and step.argval in code.co_freevars)
    }
    read = {step.argval for step in named if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
    return read, changed, {step.argval.partition(".")[0] for step in named if step.opname == "IMPORT_NAME"}


class _Reader:
    """Describes a value as JSON. Variables named in `state`, such as a cache or a counter, are left out."""

    def __init__(self, subject: Any, state: set[str]) -> None:
        self.changed: set[str] = set()  # the names whose values the code changes
        self.is_complete = True
        self._state = state
        self._seen: dict[int, tuple[int, object]] = {}  # each value's number; holding it keeps its id unique
        self._package = str(getattr(getattr(subject, "func", subject), "__module__", "")).partition(".")[0]
        try:
            self.description = self._describe(subject)
        except RecursionError:
            self.description = self._left_out(subject)

    def _left_out(self, value: object) -> object:
        self.is_complete = False
        return type(value).__qualname__

    def _is_users(self, module: str | None) -> bool:
        """Whether a module is the user's code and not a library. An installed plug-in is the user's code."""
        package = str(module).partition(".")[0]
        if package == "spatialkit" or package in sys.stdlib_module_names:
            return False
        file = getattr(sys.modules.get(str(module)), "__file__", None)
        return package == self._package or not (file and is_library_file(file))

    def _describe(self, value: Any) -> object:
        if value is None or isinstance(value, str | bytes | Number | range | Enum | np.generic):
            return repr(value)
        if isinstance(value, set | frozenset):
            return sorted(repr(self._describe(item)) for item in value)
        if isinstance(value, tuple):
            return [self._describe(item) for item in value]
        if id(value) in self._seen:
            return self._seen[id(value)][0]
        self._seen[id(value)] = len(self._seen), value
        return self._describe_once(value)

    def _describe_once(self, value: Any) -> object:
        match value:
            case list():
                return [self._describe(item) for item in value]
            case dict():
                return self._describe(tuple(value.items()))
            case re.Pattern():
                return self._describe((value.pattern, value.flags))
            case PurePath():
                return [self._left_out(value), str(value)]  # the file's content is not read
            case np.ndarray() if value.dtype != object:
                return [value.shape, hashlib.sha256(value.tobytes()).hexdigest()]
            case CodeType():
                return [value.co_code.hex(), value.co_names, self._describe(value.co_consts)]
            case partial():
                return [self._describe(value.func), self._arguments(value)]
            case MethodType():
                return self._describe((value.__func__, value.__self__))
            case property():
                return self._describe(value.fget)
            case cached_property():
                return self._describe(value.func)
            case ModuleType():
                return value.__name__
            case FunctionType() if self._is_users(value.__globals__.get("__name__")):
                return self._function(value)
            case type() if self._is_users(value.__module__):
                return [self._describe(value.__bases__), self._variables(vars(value))]
        if wrapped := inspect.getattr_static(value, "__wrapped__", None):  # a decorator, or a static method
            return self._describe(getattr(value, "__wrapped__", wrapped))
        if isinstance(value, type) or inspect.isroutine(value) or isinstance(value, np.ufunc):
            return value.__name__
        if self._is_users(type(value).__module__) and hasattr(value, "__dict__"):
            own = {
                name: each
                for name, each in vars(value).items()
                if not isinstance(getattr(type(value), name, None), cached_property)
            }
            return [self._describe(type(value)), self._variables(own)]
        if is_dataclass(value):
            return self._variables(
                {each.name: getattr(value, each.name) for each in fields(value) if each.init}
            )
        return self._left_out(value)

    def _variables(self, variables: Mapping[str, Any]) -> object:
        described = {}
        for name, value in sorted(variables.items()):
            is_code = callable(value) or isinstance(value, ModuleType)
            if name in self._state and not is_code:
                self.is_complete = False
            elif isinstance(value, FunctionType) or not name.startswith(("__", "_abc_")):
                described[name] = self._describe(value)
        return described

    def _arguments(self, bound: "partial[Any]") -> object:
        with suppress(TypeError, ValueError):
            signature = inspect.signature(bound.func)
            return self._variables(signature.bind_partial(*bound.args, **bound.keywords).arguments)
        return self._describe((bound.args, bound.keywords))

    def _function(self, function: FunctionType) -> object:
        code = function.__code__
        read, changed, imported = _names_in(code)
        if function.__name__ not in ("__init__", "__post_init__"):
            self.changed |= changed
        if imported - {"spatialkit", *sys.stdlib_module_names}:
            self.is_complete = False
        variables = {
            name: function.__globals__.get(name) for name in read & (function.__globals__.keys() | changed)
        }
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # it has no value yet
                variables[name] = cell.cell_contents
        defaults = reversed(function.__defaults__ or ())
        variables |= zip(reversed(code.co_varnames[: code.co_argcount]), defaults, strict=False)
        variables |= function.__kwdefaults__ or {}
        used = {name for each in _nested(code) for name in each.co_names}
        for name, value in list(variables.items()):
            if isinstance(value, ModuleType) and self._is_users(value.__name__):
                variables |= {f"{name}.{each}": vars(value)[each] for each in used & vars(value).keys()}
        constants = tuple(each for each in code.co_consts if each is None or each is not function.__doc__)
        return [code.co_code.hex(), code.co_names, self._describe(constants), self._variables(variables)]
