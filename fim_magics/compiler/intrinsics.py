"""Operations that kernels need and Numba does not offer, as they are in the interpreter.

`machine_code` has each of them under the same name, for compiled kernels.
"""

import threading
from array import array
from typing import Any

from fim_magics.compiler.kernels import has_outgrown_interpreter, operation

# What fits in 512 bits. LLVM splits such a vector to suit a narrower machine.
BLOCK_WORDS = 8
BLOCK_ITEMS = 16

# Multiplying by this odd number spreads a key's bits, for a hash table.
MIXER = 0x2545F4914F6CDD1D
_ATOMIC = threading.Lock()


@operation
def should_compile() -> bool:
    """Whether an interpreted kernel has used up its time. One that can resume should return."""
    return has_outgrown_interpreter()


@operation
def wrapped(value: Any) -> Any:
    """A number cut to an int64, as the machine does by itself and Python does not."""
    return (value + 2**63) % 2**64 - 2**63


@operation
def unsigned(index: Any) -> Any:
    """An index known not to be negative. It spares a test, and lets loops vectorise."""
    return index


@operation
def lowest_bit(word: Any) -> Any:
    """The position of the lowest set bit in a 64-bit word that is not zero."""
    return (word & -word).bit_length() - 1


@operation
def atomic_load(cell: Any) -> Any:
    """Read an int64 cell that another thread writes; a plain read is hoisted out of loops."""
    return cell[0]


@operation
def fetch_add(cell: Any, amount: Any) -> Any:
    """Add to an int64 cell that threads share, and return what it held."""
    with _ATOMIC:
        cell[0] += amount
        return cell[0] - amount


@operation
def claim(cells: Any, index: Any, value: Any) -> Any:
    """Write to an int64 cell that threads share, if it holds 0. Returns what it held."""
    with _ATOMIC:
        held = cells[index]
        cells[index] = held or value
        return held


@operation
def prefetch(values: Any, index: Any) -> None:
    """Start loading the element at a flat index into the cache."""


@operation
def word_at(data: Any, at: Any) -> Any:
    """Eight bytes from any position, the first in the lowest bits."""
    return int.from_bytes(data[at : at + 8], "little", signed=True)


@operation
def copy_block(target: Any, to: Any, source: Any, start: Any) -> None:
    """Copy BLOCK_ITEMS 32-bit values at once. Both arrays need that much room to spare."""
    target[to : to + BLOCK_ITEMS] = source[start : start + BLOCK_ITEMS]


@operation
def fill_block(target: Any, to: Any, value: Any) -> None:
    """Write one 32-bit value BLOCK_ITEMS times. The array needs that much room to spare."""
    target[to : to + BLOCK_ITEMS] = array(target.format, [value]) * BLOCK_ITEMS


@operation
def count_below(block: Any, n: Any, value: Any) -> Any:
    """How many of the first `n` of BLOCK_ITEMS 32-bit values are below `value`."""
    return sum(map(value.__gt__, block[:n]))


@operation
def intersect(bits: Any, first: Any, second: Any, target: Any, words: Any) -> Any:
    """AND the bitsets numbered `first` and `second` into `target`, and count its bits.

    Each is `words` long, a multiple of BLOCK_WORDS. LLVM leaves a short plain loop scalar.
    """
    left, right, into = (bits[n * words : (n + 1) * words] for n in (first, second, target))
    both = int.from_bytes(left) & int.from_bytes(right)
    into.cast("B")[:] = both.to_bytes(8 * words)
    return both.bit_count()
