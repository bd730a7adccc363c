"""Test whether language and vision models understand space."""

import lazy_loader

# __init__.pyi lists the names. Each is imported on first use, so that `import spatialkit` is instant.
_load, _, __all__ = lazy_loader.attach_stub(__name__, __file__)
__all__.append("__version__")


def __getattr__(name: str) -> object:
    if name == "__version__":
        from importlib.metadata import version

        return version(__name__)
    return _load(name)


def __dir__() -> list[str]:
    return __all__
