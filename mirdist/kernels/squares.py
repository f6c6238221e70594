"""Transposing and sorting arrays of vectors, a square of `LANES` vectors at a time in registers."""

from collections.abc import Iterator
from typing import Any

from numba import types
from numba.core import cgutils

from mirdist.kernels.jit import bare_helper
from mirdist.kernels.lanes import LANES, address, constants, intrinsic, load, row, store


def _in_registers(rearrange: Any) -> Any:
    """A function of a pointer to a square, which it changes in place."""

    def typed(_typing: Any, square: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            places = [address(builder, args[0], cgutils.intp_t(LANES * n)) for n in range(LANES)]
            rows = rearrange(builder, [builder.load(place, align=1) for place in places])
            for place, vector in zip(places, rows, strict=True):
                builder.store(vector, place, align=1)
            return context.get_dummy_value()

        return types.void(square), build

    return intrinsic(typed)


@_in_registers
def transpose(builder: Any, rows: list[Any]) -> list[Any]:
    half = LANES // 2
    zips = [constants(at + n // 2 + n % 2 * LANES for n in range(LANES)) for at in (0, half)]
    for _ in range(half.bit_length()):
        rows = [
            builder.shuffle_vector(rows[n], rows[n + half], z) for n in range(half) for z in zips
        ]
    return rows


def _exchange(builder: Any, rows: list[Any], partners: Iterator[int]) -> list[Any]:
    """For each of `partners` in turn, put rows n and `n ^ partner` in order."""
    for partner in partners:
        for low, high in ((n, n ^ partner) for n in range(LANES) if n < n ^ partner):
            a, b = rows[low], rows[high]
            rows[low] = builder.select(builder.icmp_signed("<", a, b), a, b)
            rows[high] = builder.select(builder.icmp_signed(">", a, b), a, b)
    return rows


def _halves(size: int) -> Iterator[int]:
    return (size >> shift for shift in range(1, size.bit_length()))


@_in_registers
def _sort_square(builder: Any, rows: list[Any]) -> list[Any]:
    for half in sorted(_halves(LANES)):
        rows = _exchange(builder, rows, iter([2 * half - 1, *_halves(half)]))
    return rows


@_in_registers
def _merge_square(builder: Any, rows: list[Any]) -> list[Any]:
    return _exchange(builder, rows, _halves(LANES))


@bare_helper
def _exchange_squares(vectors: Any, count: int, partner: int) -> None:
    for first in range(0, count, LANES):
        if first < first ^ partner and (first ^ partner) & -LANES < count:
            for n in range(LANES):
                low, high = row(vectors, first + n), row(vectors, (first + n) ^ partner)
                a, b = load(low, 0), load(high, 0)
                store(low, 0, min(a, b))
                store(high, 0, max(a, b))


@bare_helper
def sort_lanes(vectors: Any, count: int) -> None:
    """Sort each lane of the squares that hold the first `count` vectors (a bitonic network)."""
    for first in range(0, count, LANES):
        _sort_square(row(vectors, first))
    run = LANES
    while run < count:
        _exchange_squares(vectors, count, 2 * run - 1)
        partner = run // 2
        while partner >= LANES:
            _exchange_squares(vectors, count, partner)
            partner //= 2
        for first in range(0, count, LANES):
            _merge_square(row(vectors, first))
        run *= 2
