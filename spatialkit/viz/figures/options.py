"""An episode's options in words, for labels and small print."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

import pandas as pd

from spatialkit.core.episode import Json
from spatialkit.core.options import default_options, swept_options
from spatialkit.core.registry import get_suite
from spatialkit.core.suite import Suite
from spatialkit.results.scoring import table_value
from spatialkit.viz.episodes import IMPORTED

BY_VALUE = ("suite", "world", "mode", "scene_size")  # as words, their values speak for themselves
_LONGEST_SET = 40  # letters; a label gives a longer set of values a number


def defaults(suite: str) -> Json:
    return _defaults(get_suite(suite))


@cache
def _defaults(found: Suite[Any]) -> Json:
    options = {name: table_value(value) for name, value in default_options(found.options_type).items()}
    return options | {"protocol": found.protocol}


def plain_value(value: Any) -> Any:
    """A column with gaps holds its whole numbers as floats."""
    if pd.isna(value):
        return None
    return int(value) if isinstance(value, float) and value.is_integer() else value


def option_words(episode: Json, names: Iterable[str]) -> list[str]:
    """Options at their default go unsaid, except for those that speak for themselves."""
    usual = defaults(episode["suite"])
    words = []
    for name in names:
        value = episode[name]
        if (value is None and usual.get(name) is None) or (name, value) == ("protocol", IMPORTED):
            continue
        if name in BY_VALUE and isinstance(value, str) and value:
            words.append(value)
        elif name not in usual or value != usual[name]:
            words.append(f"{name}={'none' if value in (None, '') else value}")
    return words


def value_set(suite: str, name: str, values: Iterable[Any]) -> str:
    """The values of an option that are pooled, in words. Empty if that is only the default."""
    found = {plain_value(value) for value in values}
    swept = swept_options(get_suite(suite).options_type).get(name, ())
    if len(found) == 1:
        [value] = found
        return f"{name}={value}" if swept else "".join(option_words({"suite": suite, name: value}, [name]))
    if found == set(map(table_value, swept)):
        return f"all {len(found)} {name}s"
    ordered = sorted(
        found, key=lambda value: (0, value) if isinstance(value, int | float) else (1, str(value))
    )
    return f"{name} in {{{', '.join('none' if value in (None, '') else str(value) for value in ordered)}}}"


def pooled_words(
    episodes: list[Json], points: list[tuple[Any, ...]], pooled: Sequence[str]
) -> tuple[dict[tuple[Any, ...], list[str]], list[str]]:
    """What each point pools: in words for its label where points differ, and for the small print."""
    suite, at_point = episodes[0]["suite"], defaultdict(list)
    for point, episode in zip(points, episodes, strict=True):
        at_point[point].append(episode)
    in_labels: dict[tuple[Any, ...], list[str]] = defaultdict(list)
    in_print: list[str] = []
    for name in pooled:
        sets = {
            point: value_set(suite, name, (each[name] for each in own)) for point, own in at_point.items()
        }
        if len(distinct := sorted({*sets.values()})) == 1:
            in_print += filter(None, distinct)
            continue
        long = [words for words in distinct if len(words) > _LONGEST_SET]
        short = {words: f"{name} set {number}" for number, words in enumerate(long, 1)}
        in_print += [f"{number}: {words}" for words, number in short.items()]
        for point, words in sets.items():
            in_labels[point] += [short.get(words, words)] if words else []
    return in_labels, in_print
