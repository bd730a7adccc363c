"""Reading the results that a source benchmark published."""

import pandas as pd

from spatialkit.viz.figures.bundled import bundled
from spatialkit.viz.figures.options import defaults


def read_published(name: str) -> pd.DataFrame:
    table = pd.read_csv(bundled("data") / "published" / f"{name}.csv").rename(columns={"model": "agent"})
    about = {"suite": name, "agent_kind": "published", "privileged": False, "scene_id": "published"}
    options = {option: value for option, value in defaults(name).items() if option not in table}
    return table.assign(**options, **about, episode=table["agent"])
