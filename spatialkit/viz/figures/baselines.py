"""The scripted runs that are drawn when a user brings none."""

from importlib.metadata import version
from pathlib import Path

from spatialkit.core.errors import SpatialkitError
from spatialkit.core.gl import require_gl
from spatialkit.sweep.api import run
from spatialkit.viz.figures.catalogue import examples


def run_baselines(folder: Path) -> dict[str, Path]:
    """Play what is not yet recorded, and give each sweep's folder.

    Each release has folders of its own, since its scripted agents may play otherwise.
    """
    folders = {}
    for name, sweep in examples().items():
        print(f"Scripted baselines: {name}", flush=True)
        out = folder / version("spatialkit") / name
        if sweep.get("images"):
            try:
                require_gl()
            except SpatialkitError as error:
                print(f"These are played without images, so there will be no filmstrips. {error}")
                sweep, out = sweep | {"images": False}, out.with_name(f"{name}-without-images")
        run(**sweep, out=out)
        folders[name] = out
    return folders
