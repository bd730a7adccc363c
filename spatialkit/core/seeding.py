"""Random streams and content hashes that are the same in every process."""

import hashlib
import json
import zlib

import numpy as np

_sorted_json = json.JSONEncoder(sort_keys=True).encode


def stream(seed: int, purpose: str, *index: int) -> np.random.Generator:
    """An independent generator for one purpose of one seed."""
    key = (zlib.crc32(purpose.encode()), *index)
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=key))


def content_hash(data: object) -> str:
    """Sixteen hex digits that identify JSON data, whatever the order of its keys."""
    return hashlib.sha256(_sorted_json(data).encode()).hexdigest()[:16]
