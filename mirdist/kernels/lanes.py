"""Operations on 64 array elements at once, and raw pointers for the hottest loops.

They are written in LLVM's generic vector types, which it lowers to whatever the CPU has
(AVX-512, AVX2, SSE, NEON). Nothing here checks bounds: pad arrays with `padded`.
"""

from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

LANES = 64
intrinsic: Any = extending.intrinsic  # callers leave out the first argument, the typing context


def padded(length: int) -> int:
    return -(-length // LANES) * LANES


@intrinsic
def row(_typing: Any, array: Any, index: Any) -> Any:
    """A pointer to `array[index]` of a C-ordered array. Indexing it costs no checks."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        view = context.make_array(array)(context, builder, args[0])
        offset = context.cast(builder, args[1], index, types.intp)
        if array.ndim == 2:
            offset = builder.mul(offset, cgutils.unpack_tuple(builder, view.shape)[1])
        return builder.gep(view.data, [offset])

    return (types.CPointer(array.dtype)(array, index), build) if array.layout == "C" else None


@intrinsic
def lowest_bit(_typing: Any, mask: Any) -> Any:
    """The position of the lowest set bit of a mask that is not zero."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], ir.Constant(ir.IntType(1), 1))

    return types.int64(types.int64), build


def _word(context: Any, builder: Any, pointer: Any, dtype: Any, word: Any) -> Any:
    start = builder.gep(pointer, [builder.mul(word, ir.Constant(word.type, LANES))])
    vector = ir.VectorType(context.get_data_type(dtype), LANES)
    return builder.bitcast(start, vector.as_pointer()), vector


@intrinsic
def at_most(_typing: Any, values: Any, word: Any, limit: Any) -> Any:
    """A mask whose bit i is `values[64 * word + i] <= limit`."""
    dtype = values.dtype

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start, vector = _word(context, builder, args[0], dtype, args[1])
        first = builder.insert_element(ir.Constant(vector, None), args[2], cgutils.int32_t(0))
        everywhere = ir.Constant(ir.VectorType(cgutils.int32_t, LANES), None)
        limits = builder.shuffle_vector(first, first, everywhere)
        if isinstance(dtype, types.Float):
            compare = builder.fcmp_ordered
        else:
            compare = builder.icmp_signed if dtype.signed else builder.icmp_unsigned
        return builder.bitcast(compare("<=", builder.load(start, align=1), limits), ir.IntType(64))

    return types.int64(values, types.int64, dtype), build


@intrinsic
def count_bits(_typing: Any, counts: Any, word: Any, mask: Any) -> Any:
    """Add bit i of the mask to `counts[64 * word + i]`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start, vector = _word(context, builder, args[0], counts.dtype, args[1])
        bits = builder.zext(builder.bitcast(args[2], ir.VectorType(ir.IntType(1), LANES)), vector)
        builder.store(builder.add(builder.load(start, align=1), bits), start, align=1)
        return context.get_dummy_value()

    return types.void(counts, types.int64, types.int64), build
