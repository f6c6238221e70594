"""Entropy as exact integers, so that equal splits tie on every CPU.

The entropy of a group with class weights a and b, times its weight, is
`x(a + b) - x(a) - x(b)` where `x(k) = k log2 k`.
"""

import math
from functools import cache

import numpy as np

# The low bits of every entry are zero. The split search puts a cut's number there, so that one
# minimum gives both the best entropy and the first cut that has it.
CUT_BITS = 16
MAX_WEIGHT = 2**CUT_BITS - 1
PAIR_STRIDE = 200  # groups with both weights below this are looked up in one step
_FRACTION_BITS = 24


@cache
def x_log_x(size: int) -> np.ndarray:
    """`x(k)` for k below `size`. Only primes are rounded, so log 6 is exactly log 2 + log 3."""
    logs = np.zeros(size, np.int64)
    for prime in range(2, size):
        if logs[prime] == 0:
            power, rounded = prime, round(math.log2(prime) * 2**_FRACTION_BITS)
            while power < size:
                logs[power::power] += rounded
                power *= prime
    return (np.arange(size) * logs) << CUT_BITS


@cache
def pair_entropies() -> np.ndarray:
    """Weighted entropy at `a * PAIR_STRIDE + b`."""
    x = x_log_x(2 * PAIR_STRIDE)
    a, b = np.ogrid[:PAIR_STRIDE, :PAIR_STRIDE]
    return (x[a + b] - x[a] - x[b]).ravel()
