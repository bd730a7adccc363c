"""Test whether language and vision models understand space."""

import lazy_loader

__version__ = "0.2.0"

# __init__.pyi lists the names. Each is imported on first use, so that `import spatialkit` is instant.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__all__.append("__version__")
