"""The scripted runs that are drawn when a user brings none."""

from pathlib import Path

from spatialkit import __version__
from spatialkit.core.registry import get_suite
from spatialkit.sweep.api import run
from spatialkit.viz.figures.catalogue import examples


def run_baselines(folder: Path) -> dict[str, Path]:
    """Play what is not yet recorded, and give each sweep's folder.

    Each release has folders of its own, since its scripted agents may play otherwise.
    """
    folders = {}
    for name, sweep in examples().items():
        print(f"Scripted baselines: {name}", flush=True)
        playable = get_suite(sweep["suite"]).figures().playable(sweep)
        out = folder / __version__ / (name if playable == sweep else f"{name}-reduced")
        run(**playable, out=out)
        folders[name] = out
    return folders
