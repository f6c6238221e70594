"""Random generators keyed by the seed and by content, so that no schedule changes a result."""

import hashlib

import numpy as np


def key_of(*parts: object) -> np.uint64:
    """A 64-bit key for a seed and names such as ("fold", 3)."""
    digest = hashlib.blake2b("\0".join(map(str, parts)).encode(), digest_size=8).digest()
    return np.uint64(int.from_bytes(digest, "little"))


def generator(*parts: object) -> np.random.Generator:
    return np.random.Generator(np.random.Philox(key=key_of(*parts)))
