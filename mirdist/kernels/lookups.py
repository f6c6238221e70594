"""`table[indices]` for a vector of indices into 32-bit integers.

LLVM has no generic way to ask for AVX-512's quick look-ups, so these alone know the CPU.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target

from mirdist.kernels.jit import bare_helper
from mirdist.kernels.lanes import LANES, Vector, intrinsic, load, where

HAS_AVX512 = "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2]
PAGE = 2 * LANES  # one instruction picks from this many numbers
_INTEGERS, _TABLE = Vector(types.int32), types.CPointer(types.int32)


def _avx512(builder: Any, name: str, *args: Any) -> Any:
    kind = ir.FunctionType(args[0].type, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)


@intrinsic
def look_up(_typing: Any, table: Any, indices: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        found = ir.Constant(args[1].type, None)
        if HAS_AVX512:
            start = builder.bitcast(args[0], cgutils.voidptr_t)
            every_lane = ir.Constant(ir.VectorType(cgutils.bool_t, LANES), [1] * LANES)
            name = "llvm.x86.avx512.mask.gather.dpi.512"
            return _avx512(builder, name, found, start, args[1], every_lane, cgutils.int32_t(4))
        for lane in map(cgutils.int32_t, range(LANES)):
            index = builder.zext(builder.extract_element(args[1], lane), cgutils.intp_t)
            found = builder.insert_element(found, builder.load(builder.gep(args[0], [index])), lane)
        return found

    return _INTEGERS(_TABLE, _INTEGERS), build


@intrinsic
def _pick(_typing: Any, low: Any, high: Any, indices: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _avx512(builder, "llvm.x86.avx512.vpermi2var.d.512", args[0], args[2], args[1])

    return _INTEGERS(_INTEGERS, _INTEGERS, _INTEGERS), build


def _look_up_by_pages(table: Any, indices: Any, length: int) -> Any:
    found = _pick(load(table, 0), load(table, LANES), indices)
    for page in range(PAGE, length, PAGE):
        on_page = _pick(load(table, page), load(table, page + LANES), indices)
        found = where(indices < page, found, on_page)
    return found


def _look_up_anywhere(table: Any, indices: Any, length: int) -> Any:
    return look_up(table, indices)


# For indices below `length`, in a table that can be read to the end of that page.
look_up_short = bare_helper(_look_up_by_pages if HAS_AVX512 else _look_up_anywhere)
