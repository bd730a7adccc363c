"""The small print that every figure of estimates carries."""

import pandas as pd


def sentence(words: str) -> list[str]:
    return [f"{words[0].upper()}{words[1:]}."] if words else []


def notes(table: pd.DataFrame, shared: str, *more: str) -> list[str]:
    """The options that all series share, and what the intervals rest on."""
    said = sentence(shared)
    scenes = table["scenes"][table["scenes"] > 0]
    if len(scenes) and scenes.max() == 1:
        said.append("One scene, so no intervals.")
    elif len(scenes):
        count = " to ".join(map(str, sorted({scenes.min(), scenes.max()})))
        said.append(f"95% intervals over {count} scenes.")
    return [*said, *more]
