"""Counter-based random numbers: a draw depends on its key alone, never on what ran before."""

import numpy as np

from mirdist.kernels.jit import inlined


@inlined
def subkey(key: np.uint64, counter: int | np.integer) -> np.uint64:
    """The `counter`-th 64 random bits of `key` (SplitMix64); itself usable as a key."""
    bits = np.uint64(key) + (np.uint64(counter) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inlined
def below(key: np.uint64, counter: int | np.integer, limit: int | np.integer) -> np.int64:
    """The `counter`-th random integer of `key` in [0, limit), for a limit under 2**32."""
    return np.int64(((subkey(key, counter) >> np.uint64(32)) * np.uint64(limit)) >> np.uint64(32))
