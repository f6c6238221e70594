"""Entropy as 32-bit fixed-point integers, which every CPU adds and compares alike.

The entropy of a group with class weights a and b, times its weight, is
`x(a + b) - x(a) - x(b)` where `x(k) = k log2 k`. The terms may overflow, but the result does not.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from mirdist.kernels.jit import bare_helper
from mirdist.kernels.lanes import row
from mirdist.kernels.lookups import look_up, look_up_short

PAIR_STRIDE = 200  # groups with both weights below this are looked up in one step
PAIRS, ANY_WEIGHT = -1, -2
ROUNDING = 6  # equal sums of six rounded terms each differ by no more


class EntropyTables(NamedTuple):
    x_log_x: np.ndarray
    pairs: np.ndarray  # weighted entropy at `a * PAIR_STRIDE + b`


@cache
def entropy_tables(weight_bits: int) -> EntropyTables:
    """For groups that weigh under `2 ** weight_bits`, in the finest unit that they allow."""
    k = np.arange(max(2**weight_bits, 2 * PAIR_STRIDE))
    exact = k * np.log2(np.maximum(k, 1)) * 2.0 ** (30 - weight_bits)
    x = exact.round().astype(np.int64).astype(np.int32)
    a, b = np.ogrid[:PAIR_STRIDE, :PAIR_STRIDE]
    return EntropyTables(x, (x[a + b] - x[a] - x[b]).ravel())


@bare_helper
def entropy(tables: EntropyTables, a: Any, b: Any, reach: int) -> Any:
    """In each lane. `reach` is `PAIRS`, `ANY_WEIGHT`, or a table length above every `a + b`."""
    x = row(tables.x_log_x, 0)
    if reach == PAIRS:
        return look_up(row(tables.pairs, 0), a * PAIR_STRIDE + b)
    if reach == ANY_WEIGHT:
        return look_up(x, a + b) - look_up(x, a) - look_up(x, b)
    both = look_up_short(x, a + b, reach)
    return both - look_up_short(x, a, reach) - look_up_short(x, b, reach)
