"""Sets of seeds, and the random streams and content hashes that are the same in every process."""

import hashlib
import json
import zlib

import numpy as np

# These overlap neither each other nor the low seeds that evaluations use. Each begins where the suites'
# cycles of 55 and 36 seeds do, so that its first seeds are balanced too.
TRAIN_SEEDS = range(1_980_000, 1_980_000_000)
TEST_SEEDS = range(19_800_000_000, 19_801_000_000)  # beyond any seed that an unseeded Gymnasium reset draws
SEED_SETS = {"train": TRAIN_SEEDS, "test": TEST_SEEDS}

_sorted_json = json.JSONEncoder(sort_keys=True).encode


def stream(seed: int, purpose: str, *index: int) -> np.random.Generator:
    """An independent generator for one purpose of one seed."""
    key = (zlib.crc32(purpose.encode()), *index)
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=key))


def content_hash(data: object) -> str:
    """Sixteen hex digits that identify JSON data, whatever the order of its keys."""
    return hashlib.sha256(_sorted_json(data).encode()).hexdigest()[:16]
