"""What the things that a user can register have in common."""

import inspect
import re
from abc import ABC, abstractmethod
from collections.abc import Collection
from contextlib import suppress
from typing import ClassVar

from spatialkit.core.episode import Json


class Extension(ABC):
    """The base of a suite, and of each kind of part that a suite takes from outside."""

    name: ClassVar[str]
    extension_kind: ClassVar[str]  # names are unique within a kind

    @classmethod
    @abstractmethod
    def built_in_names(cls) -> Collection[str]:
        """The names of this kind that spatialkit has itself."""

    @classmethod
    @abstractmethod
    def trial(cls) -> tuple[str, Json]:
        """The suite and the options of a quick episode that uses this class."""

    @classmethod
    def flaw(cls) -> str | None:
        """What is wrong with the class, as far as can be told without playing."""
        name = vars(cls).get("name")
        if not (isinstance(name, str) and re.fullmatch(r"[a-z][a-z0-9_]{0,39}", name)):
            return "needs a `name` of its own, of up to 40 lower-case letters, digits and underscores"
        if name in cls.built_in_names():
            return f"takes the name {name!r}, which a built-in {cls.extension_kind} has"
        if cls.__abstractmethods__:
            return f"lacks {', '.join(sorted(cls.__abstractmethods__))}"
        return None


def located(extension: type) -> str:
    """The class's file, line and name, to begin a message with."""
    with suppress(OSError, TypeError):
        return (
            f"{inspect.getfile(extension)}, line {inspect.getsourcelines(extension)[1]}: {extension.__name__}"
        )
    # A notebook's class has no source, but its methods know their cell.
    for method in filter(inspect.isfunction, vars(extension).values()):
        return f"{method.__code__.co_filename}, line {method.__code__.co_firstlineno}: {extension.__name__}"
    return extension.__name__
