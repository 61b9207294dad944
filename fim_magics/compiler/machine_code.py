"""The machine code of each operation in `intrinsics`, which says what it means."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from fim_magics.compiler.intrinsics import BLOCK_ITEMS, BLOCK_WORDS

_INT32, _INT64 = ir.IntType(32), ir.IntType(64)
_WORDS, _ITEMS = ir.VectorType(_INT64, BLOCK_WORDS), ir.VectorType(_INT32, BLOCK_ITEMS)


def intrinsic(definition: Callable[..., Any]) -> Any:
    return extending.intrinsic(definition)


def _address(context: Any, builder: Any, signature: Any, args: Any, position: int = 0) -> Any:
    return context.make_array(signature.args[position])(context, builder, args[position]).data


def _block(builder: Any, address: Any, index: Any, vector: Any) -> Any:
    return builder.bitcast(builder.gep(address, [index]), vector.as_pointer())


def _spread(builder: Any, value: Any) -> Any:
    first = builder.insert_element(_ITEMS(None), value, _INT32(0))
    return builder.shuffle_vector(first, first, _ITEMS(None))


def _call(builder: Any, name: str, returns: Any, *args: Any) -> Any:
    shape = ir.FunctionType(returns, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, shape, name), args)


@intrinsic
def lowest_bit(typing: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], ir.Constant(ir.IntType(1), 1))

    return types.int64(word), generate


@intrinsic
def unsigned(typing: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.cast(builder, args[0], signature.args[0], types.uint64)

    return types.uint64(index), generate


@intrinsic
def atomic_load(typing: Any, cell: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load_atomic(_address(context, builder, signature, args), "monotonic", 8)

    return types.int64(cell), generate


@intrinsic
def fetch_add(typing: Any, cell: Any, amount: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _address(context, builder, signature, args)
        return builder.atomic_rmw("add", address, args[1], "monotonic")

    return types.int64(cell, types.int64), generate


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        element = builder.gep(_address(context, builder, signature, args), [args[1]])
        address = builder.bitcast(element, cgutils.voidptr_t)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, *map(_INT32, (0, 3, 1)))

    return types.void(array, types.int64), generate


@intrinsic
def word_at(typing: Any, data: Any, at: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start = _address(context, builder, signature, args)
        return builder.load(_block(builder, start, args[1], _INT64), align=1)

    return types.int64(data, types.int64), generate


@intrinsic
def copy_block(typing: Any, target: Any, to: Any, source: Any, start: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        into, out_of = (_address(context, builder, signature, args, at) for at in (0, 2))
        values = builder.load(_block(builder, out_of, args[3], _ITEMS), align=4)
        builder.store(values, _block(builder, into, args[1], _ITEMS), align=4)

    return types.void(target, types.int64, source, types.int64), generate


@intrinsic
def fill_block(typing: Any, target: Any, to: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        into = _block(builder, _address(context, builder, signature, args), args[1], _ITEMS)
        builder.store(_spread(builder, args[2]), into, align=4)

    return types.void(target, types.int64, types.int32), generate


@intrinsic
def intersect(typing: Any, bits: Any, first: Any, second: Any, target: Any, words: Any) -> Any:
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


@intrinsic
def count_below(typing: Any, block: Any, n: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start = _address(context, builder, signature, args)
        values = builder.load(_block(builder, start, _INT64(0), _ITEMS), align=4)
        below = builder.icmp_signed("<", values, _spread(builder, args[2]))
        bits = builder.zext(builder.bitcast(below, ir.IntType(BLOCK_ITEMS)), _INT64)
        first_n = builder.sub(builder.shl(_INT64(1), args[1]), _INT64(1))
        return builder.ctpop(builder.and_(bits, first_n))

    return types.int64(block, types.int64, types.int32), generate


@intrinsic
def claim(typing: Any, cells: Any, index: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        cell = builder.gep(_address(context, builder, signature, args), [args[1]])
        return builder.extract_value(builder.cmpxchg(cell, _INT64(0), args[2], "monotonic"), 0)

    return types.int64(cells, types.int64, types.int64), generate


@intrinsic
def wrapped(typing: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.cast(builder, args[0], signature.args[0], types.int64)

    return types.int64(value), generate


@intrinsic
def should_compile(typing: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return ir.IntType(1)(0)

    return types.boolean(), generate
