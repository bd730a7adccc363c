"""Sets of seeds, and the random streams and content hashes that are the same in every process."""

import hashlib
import json
import operator
import re
import zlib
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

import numpy as np

from spatialkit.core.errors import InputError

# These overlap neither each other nor the low seeds that evaluations use. Each begins where the suites'
# cycles of 55 and 36 seeds do, so that its first seeds are balanced too.
TRAIN_SEEDS = range(1_980_000, 1_980_000_000)
TEST_SEEDS = range(19_800_000_000, 19_801_000_000)  # beyond any seed that an unseeded Gymnasium reset draws
SEED_SETS = {"train": TRAIN_SEEDS, "test": TEST_SEEDS}
MAX_SEEDS = 1_000_000
MAX_SEED = 2**63 - 1
_SEED_SET = re.compile(r"(train|test) ?: ?(\d{1,19})", re.I)
_SEED_RANGE = re.compile(r"(0|[1-9]\d{0,18})(?:-(\d{1,19}))?")

_sorted_json = json.JSONEncoder(sort_keys=True).encode


def stream(seed: int, purpose: str, *index: int) -> np.random.Generator:
    """An independent generator for one purpose of one seed."""
    key = (zlib.crc32(purpose.encode()), *index)
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=key))


def content_hash(data: object) -> str:
    """Sixteen hex digits that identify JSON data, whatever the order of its keys."""
    return hashlib.sha256(_sorted_json(data).encode()).hexdigest()[:16]


def parse_seeds(given: object, source: str = "seeds") -> list[int]:
    """One seed, text such as `0-24, 30` or `train:500`, or a list of either. Ranges include both ends."""
    items = given if isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping) else [given]
    seeds: list[int] = []
    for item in items:
        for span in _spans(item, source):
            seeds += islice(span, MAX_SEEDS + 1)
            if len(seeds) > MAX_SEEDS:
                raise InputError(f"{source}: more than the limit of {MAX_SEEDS:,}")
    if not seeds:
        raise InputError(f"{source}: needs at least one seed")
    if not 0 <= min(seeds) <= max(seeds) <= MAX_SEED:
        raise InputError(f"{source}: a seed is a whole number from 0 to 2**63 - 1")
    return list(dict.fromkeys(seeds))


def _spans(item: Any, source: str) -> Iterable[Iterable[int]]:
    if hasattr(item, "__index__") and not isinstance(item, bool):
        return [[operator.index(item)]]
    text = re.sub(r"\s*-\s*", "-", item).strip("[] ") if isinstance(item, str) else "?"
    if named := _SEED_SET.fullmatch(text):
        seeds = SEED_SETS[named[1].lower()]
        if not 0 < int(named[2]) <= len(seeds):
            raise InputError(f"{source}: {named[1]} has from 1 to {len(seeds):,} seeds")
        return [seeds[: int(named[2])]]
    spans = []
    for part in re.findall(r"[^,;\s]+", text):
        match = _SEED_RANGE.fullmatch(part)
        if not match or int(match[2] or match[1]) < int(match[1]):
            raise InputError(
                f"{source}: {item!r:.60} is not a seed, a range such as 0-24 or train:500, or a list of them"
            )
        spans.append(range(int(match[1]), int(match[2] or match[1]) + 1))
    return spans
