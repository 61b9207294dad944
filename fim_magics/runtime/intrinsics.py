"""Machine operations that kernels need and Numba does not offer."""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

# What fits in 512 bits. LLVM splits such a vector to suit a narrower machine.
BLOCK_WORDS = 8
BLOCK_ITEMS = 16

_INT32, _INT64 = ir.IntType(32), ir.IntType(64)
_WORDS, _ITEMS = ir.VectorType(_INT64, BLOCK_WORDS), ir.VectorType(_INT32, BLOCK_ITEMS)


def _operation(definition: Callable[..., Any]) -> Callable[..., Any]:
    return cast(Callable[..., Any], intrinsic(definition))


def _address(context: Any, builder: Any, signature: Any, args: Any, position: int = 0) -> Any:
    return context.make_array(signature.args[position])(context, builder, args[position]).data


def _block(builder: Any, address: Any, index: Any, vector: Any) -> Any:
    return builder.bitcast(builder.gep(address, [index]), vector.as_pointer())


def _call(builder: Any, name: str, returns: Any, *args: Any) -> Any:
    shape = ir.FunctionType(returns, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, shape, name), args)


@_operation
def lowest_bit(typing: Any, word: Any) -> Any:
    """The position of the lowest set bit in a 64-bit word that is not zero."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], ir.Constant(ir.IntType(1), 1))

    return types.int64(word), generate


@_operation
def unsigned(typing: Any, index: Any) -> Any:
    """An index known not to be negative. It spares a test, and lets loops vectorise."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.cast(builder, args[0], signature.args[0], types.uint64)

    return types.uint64(index), generate


@_operation
def atomic_load(typing: Any, cell: Any) -> Any:
    """Read an int64 cell that another thread writes; a plain read is hoisted out of loops."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load_atomic(_address(context, builder, signature, args), "monotonic", 8)

    return types.int64(cell), generate


@_operation
def fetch_add(typing: Any, cell: Any, amount: Any) -> Any:
    """Add to an int64 cell that threads share, and return what it held."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _address(context, builder, signature, args)
        return builder.atomic_rmw("add", address, args[1], "monotonic")

    return types.int64(cell, types.int64), generate


@_operation
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start loading the element at a flat index into the cache."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        element = builder.gep(_address(context, builder, signature, args), [args[1]])
        address = builder.bitcast(element, cgutils.voidptr_t)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, *map(_INT32, (0, 3, 1)))

    return types.void(array, types.int64), generate


@_operation
def word_at(typing: Any, data: Any, at: Any) -> Any:
    """Eight bytes from any position, the first in the lowest bits."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start = _address(context, builder, signature, args)
        return builder.load(_block(builder, start, args[1], _INT64), align=1)

    return types.int64(data, types.int64), generate


@_operation
def copy_block(typing: Any, target: Any, to: Any, source: Any, start: Any) -> Any:
    """Copy BLOCK_ITEMS 32-bit values at once. Both arrays need that much room to spare."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        into, out_of = (_address(context, builder, signature, args, at) for at in (0, 2))
        values = builder.load(_block(builder, out_of, args[3], _ITEMS), align=4)
        builder.store(values, _block(builder, into, args[1], _ITEMS), align=4)

    return types.void(target, types.int64, source, types.int64), generate


@_operation
def fill_block(typing: Any, target: Any, to: Any, value: Any) -> Any:
    """Write one 32-bit value BLOCK_ITEMS times. The array needs that much room to spare."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        first = builder.insert_element(_ITEMS(None), args[2], _INT32(0))
        into = _block(builder, _address(context, builder, signature, args), args[1], _ITEMS)
        builder.store(builder.shuffle_vector(first, first, _ITEMS(None)), into, align=4)

    return types.void(target, types.int64, types.int32), generate


@_operation
def intersect(typing: Any, bits: Any, first: Any, second: Any, target: Any, words: Any) -> Any:
    """AND the bitsets numbered `first` and `second` into `target`, and count its bits.

    Each is `words` long, a multiple of BLOCK_WORDS. LLVM leaves a short plain loop scalar.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = _address(context, builder, signature, args)
        starts = [builder.gep(data, [builder.mul(number, args[4])]) for number in args[1:4]]
        total = cgutils.alloca_once_value(builder, _WORDS(None))
        with cgutils.for_range_slice(builder, _INT64(0), args[4], _INT64(BLOCK_WORDS)) as (at, _):
            left, right, into = (_block(builder, start, at, _WORDS) for start in starts)
            both = builder.and_(builder.load(left, align=8), builder.load(right, align=8))
            builder.store(both, into, align=8)
            counts = _call(builder, "llvm.ctpop.v8i64", _WORDS, both)
            builder.store(builder.add(builder.load(total), counts), total)
        return _call(builder, "llvm.vector.reduce.add.v8i64", _INT64, builder.load(total))

    return types.int64(bits, types.int64, types.int64, types.int64, types.int64), generate
