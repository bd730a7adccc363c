"""Loading a user's files and modules, and carrying their code to other processes."""

import io
import os
import pickle
import sys
import threading
from collections.abc import Iterable
from importlib import import_module, invalidate_caches
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle

from spatialkit.core.errors import InputError, PluginError, describe
from spatialkit.core.files import read_text
from spatialkit.core.fingerprint import Fingerprint, code_hash
from spatialkit.core.registry import REGISTERED, extensions_in, register, registered
from spatialkit.core.seeding import content_hash

Plugin = str | os.PathLike[str]
Plugins = Plugin | Iterable[Plugin] | None

_unpacking = threading.Lock()  # a Dask worker has several threads
_sources: dict[str, tuple[Path, str]] = {}  # each loaded file and its text, by the name of its module


def load_plugins(given: Plugins, beside: Path | None = None) -> None:
    """Register what these files or modules define. A file is looked for in the folder `beside` first."""
    listed = isinstance(given, Iterable) and not isinstance(given, str)
    items: Any = given if listed else [] if given is None else [given]
    for item in items:
        if not (isinstance(item, str | os.PathLike) and str(item).strip()):
            raise PluginError(
                f"plugins: needs files or modules, not {item!r:.60}. Give a class to sk.register."
            )
        name = os.fspath(item).strip()
        module = load_module(name, beside)
        found = extensions_in(module)
        if not found and not any(each in vars(module).values() for each in REGISTERED.values()):
            raise PluginError(f"{name}: defines no suite, question type or tabletop task.")
        for extension in found:
            register(extension)


def load_module(name: str, beside: Path | None = None) -> ModuleType:
    """A module by its name, or a file by its path. A file is run again if it has changed."""
    try:
        if not name.lower().endswith(".py") and all(part.isidentifier() for part in name.split(".")):
            return _imported(name, beside)
        return _run_file(*_read(name, beside))
    except PluginError:
        raise
    except (Exception, SystemExit) as error:
        raise PluginError(f"The plug-in {name} cannot be loaded: {describe(error)}") from None


def _imported(name: str, beside: Path | None) -> ModuleType:
    invalidate_caches()
    try:
        return import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise
    # The command line, unlike a notebook, does not import from the current folder.
    if _path(f"{name}.py", beside).is_file():
        return _run_file(*_read(f"{name}.py", beside))
    raise InputError("no such module is installed, and a file's name ends in .py")


def _path(name: str, beside: Path | None) -> Path:
    path = Path(name).expanduser()
    return (beside / path if beside and (beside / path).is_file() else path).resolve()


def _read(name: str, beside: Path | None) -> tuple[Path, str]:
    path = _path(name, beside)
    if path.suffix.lower() != ".py":
        raise InputError("it needs to be a .py file, or the name of a module")
    return path, read_text(path)


def _run_file(path: Path, source: str) -> ModuleType:
    name = f"spatialkit_plugin_{content_hash(str(path))}"
    if _sources.get(name) == (path, source):
        return sys.modules[name]
    _sources.pop(name, None)
    for key in [key for key, each in REGISTERED.items() if each.__module__ == name]:
        del REGISTERED[key]
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # so that it can import the files beside it
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(path)
    exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    _sources[name] = path, source
    return module


def plugin_fingerprint(keys: Iterable[str]) -> Fingerprint:
    """A hash of the code of each of these plug-ins that is loaded."""
    found = {key: registered(key.partition("/")[0]).get(key.partition("/")[2]) for key in keys}
    return {key: code_hash(extension) for key, extension in found.items() if extension}


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    """A pickler that notes which of the loaded files it refers to."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.sources: dict[Path, str] = {}

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, type | FunctionType) and value.__module__ in _sources:
            self.sources.update([_sources[value.__module__]])
        return super().reducer_override(value)


def pack(value: object, plugins: Iterable[str]) -> bytes:
    """Pickle a value for another process of ours, with these plug-ins and the source files that it needs."""
    packer = _Packer(buffer := io.BytesIO())
    classes = {key: REGISTERED[key] for key in plugins}
    packer.dump((classes, value))
    return pickle.dumps((list(classes), packer.sources, buffer.getvalue()))


def unpack(packed: bytes, prefer_files: bool = False) -> Any:
    """Unpickle what `pack` made, and register its plug-ins in place of any of the same names.

    With `prefer_files`, a file that is here counts as it is now, so an old pickle does not undo an edit.
    """
    keys, sources, content = pickle.loads(packed)
    if prefer_files:
        sources |= {path: read_text(path) for path in sources if path.is_file()}
    with _unpacking:
        for path, source in sources.items():
            if (path, source) not in _sources.values():
                for key in keys:
                    REGISTERED.pop(key, None)
                _run_file(path, source)
        classes, value = pickle.loads(content)
        REGISTERED.update(classes)
    return value
