"""Finding a suite or one of its parts by name, whether it is built in, installed or registered."""

import pkgutil
import sys
from collections.abc import Collection
from functools import cache
from importlib import import_module, metadata
from types import ModuleType
from typing import Any, TypeVar

from spatialkit.core.episode import Json
from spatialkit.core.errors import MissingPluginError, PluginError, describe, located, suggest
from spatialkit.core.notices import warn
from spatialkit.core.options import option_infos
from spatialkit.core.suite import Extension, Suite

SUITES_PACKAGE = "spatialkit.suites"
ENTRY_POINTS = "spatialkit.plugins"
Registrable = TypeVar("Registrable", bound=type[Extension])

REGISTERED: dict[str, type[Extension]] = {}  # by `key_of`


def key_of(kind: str, name: str) -> str:
    return f"{kind}/{name}"


def origin(extension: type) -> str:
    """The file that defines a class or, in a notebook, the name of its module."""
    return getattr(sys.modules.get(extension.__module__), "__file__", None) or extension.__module__


@cache
def built_in_suites() -> list[str]:
    folders = pkgutil.iter_modules(import_module(SUITES_PACKAGE).__path__)
    return sorted(folder.name for folder in folders if folder.ispkg)


def _built_in_names(extension: type[Extension]) -> Collection[str]:
    """The names of this class's kind that spatialkit has itself."""
    if issubclass(extension, Suite):
        return built_in_suites()
    infos = option_infos(get_suite(extension.trial()[0]).options_type).values()
    return dict(info.plugins for info in infos if info.plugins)[extension.extension_kind]


def register(extension: Registrable) -> Registrable:
    """Make a suite, a rooms question type or a tabletop task known by its `name`. Works as a decorator.

    A class that is defined again, as when its cell is run again, replaces its earlier self.
    """
    if not (isinstance(extension, type) and issubclass(extension, Extension)):
        raise PluginError(
            "register: needs a class that derives from Suite, QuestionType or TabletopTask in "
            f"spatialkit.extend, not {extension!r:.60}"
        )
    try:
        extension.validate_class()
    except PluginError as error:
        raise PluginError(f"{located(extension)} {error}.") from None
    if extension.name in _built_in_names(extension):
        taken = f"takes the name {extension.name!r}, which a built-in {extension.extension_kind} has"
        raise PluginError(f"{located(extension)} {taken}.")
    key = key_of(extension.extension_kind, extension.name)
    earlier = REGISTERED.get(key, extension)
    if (origin(earlier), earlier.__qualname__) != (origin(extension), extension.__qualname__):
        raise PluginError(
            f"{located(extension)} takes the name {extension.name!r}, which is in use by {located(earlier)}."
        )
    REGISTERED[key] = extension
    return extension


def extensions_in(module: ModuleType) -> list[type[Extension]]:
    """The plug-ins that a module or its submodules define. A base class with no name is not one."""
    own = [
        value
        for value in vars(module).values()
        if isinstance(value, type)
        and issubclass(value, Extension)
        and f"{value.__module__}.".startswith(f"{module.__name__}.")
    ]
    bases = {base for each in own for base in each.__mro__[1:]}
    return [each for each in own if "name" in vars(each) or each not in bases]


@cache
def _load_installed() -> None:
    """Load every installed plug-in at once, so that a name in a record never decides what is imported."""
    for entry in metadata.entry_points(group=ENTRY_POINTS):
        try:
            loaded = entry.load()
            for extension in extensions_in(loaded) if isinstance(loaded, ModuleType) else [loaded]:
                register(extension)
        except Exception as error:  # it must not stop the runs that do without it
            warn(f"The installed plug-in {entry.value} cannot be loaded: {describe(error)}")


def registered(kind: str) -> dict[str, Any]:
    """The plug-ins of one kind, by name."""
    _load_installed()
    return {each.name: each for _, each in sorted(REGISTERED.items()) if each.extension_kind == kind}


def find_plugin(kind: str, name: str, built_in: Collection[str]) -> Any:
    """The class that is registered under a name that is not built in."""
    if key_of(kind, name) not in REGISTERED and name not in (known := registered(kind)):
        raise MissingPluginError(
            f"Unknown {kind} {name!r:.80}. {suggest(name, [*built_in, *known])} If it is a plug-in, install "
            "it, or give its file in plugins=[...] or with --plugin."
        )
    return REGISTERED[key_of(kind, name)]


def suite_names() -> list[str]:
    """The names of the suites that can be played, built in or not."""
    return [*built_in_suites(), *registered(Suite.extension_kind)]


def get_suite(name: str) -> Suite[Any]:
    key, built_in = str(name).strip().lower(), built_in_suites()
    if key in built_in:
        return _built_in(key)
    return _instance(find_plugin(Suite.extension_kind, key, built_in))


def loaded_suite(name: str) -> Suite[Any] | None:
    """The suite of this name, or None if it is a plug-in that is not loaded."""
    try:
        return get_suite(name)
    except MissingPluginError:
        return None


@cache
def _built_in(name: str) -> Suite[Any]:
    suite: Suite[Any] = import_module(f"{SUITES_PACKAGE}.{name}.suite").SUITE
    return suite


@cache
def _instance(suite: type[Suite[Any]]) -> Suite[Any]:
    return suite()


def agent_note(suite: str, name: str, kind: str) -> str:
    """The `note` of a built-in suite's scripted agent. `name` is its own, whatever label it was given."""
    if kind != "scripted" or suite not in built_in_suites():
        return ""
    baseline = get_suite(suite).baselines.get(name)
    return baseline.note if baseline else ""


def plugins_of(suite: str, options: Json) -> list[str]:
    """The keys of the plug-ins that an episode uses, whether or not they are registered."""
    if suite not in built_in_suites():
        return [key_of(Suite.extension_kind, suite)]
    keys = []
    for option, info in option_infos(get_suite(suite).options_type).items():
        if info.plugins:
            kind, built_in = info.plugins
            names = [options[option]] if isinstance(options[option], str) else options[option]
            keys += [key_of(kind, name) for name in names if name not in built_in]
    return keys
