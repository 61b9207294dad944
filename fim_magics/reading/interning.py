"""Number the distinct cells of a column: what reading spends most of its time on.

Items and keys are mostly short. One that fits in a machine word is its own hash key, so a large
file is read in about three quarters of the time that it takes with Arrow's `dictionary_encode`.
"""

import numpy as np

from fim_magics.arrays import Array
from fim_magics.compiler.intrinsics import MIXER, prefetch, unsigned, word_at, wrapped
from fim_magics.compiler.kernels import kernel

_FIRST_SLOTS = 1 << 15
_AHEAD = 16


def interned(offsets: Array, data: Array) -> tuple[Array, Array]:
    """Each piece's number, by first appearance; and the first piece of each number."""
    offsets, data = offsets.view(), data.view()
    offsets.flags.writeable = data.flags.writeable = False  # one kind of array, compiled once
    n = len(offsets) - 1
    keys = np.empty(n + _AHEAD, np.int64)
    codes = np.empty(n, np.int32)
    firsts = np.empty(n, np.int32)
    keys[n:] = 0
    _make_keys(offsets, data, keys)
    n_slots = _FIRST_SLOTS
    while True:
        done, found = _number(offsets, data, keys, np.zeros(2 * n_slots, np.int64), codes, firsts)
        if done == n:
            return codes, firsts[:found]
        # The table filled up. New pieces come ever more seldom, so this is on the large side.
        likely = found * (n / done) ** (found / done)
        n_slots = max(1 << int(1.6 * likely).bit_length(), 2 * n_slots)


def interned_integers(values: Array) -> tuple[Array, Array] | None:
    """The same for integers, each of which is its own slot. None if they lie too far apart."""
    least, most = int(values.min()), int(values.max())
    if most - least > 4 * len(values) or most >= 2**63:
        return None
    values = np.asarray(values, np.int64).view()
    values.flags.writeable = False
    codes, firsts = np.empty(len(values), np.int32), np.empty(len(values), np.int32)
    found = _number_integers(values, least, np.full(most - least + 1, -1, np.int32), codes, firsts)
    return codes, firsts[:found]


@kernel
def _number_integers(values: Array, least: int, table: Array, codes: Array, firsts: Array) -> int:
    found = 0
    for at in range(len(values)):
        slot = unsigned(values[at] - least)
        if table[slot] < 0:
            table[slot], firsts[unsigned(found)] = found, at
            found += 1
        codes[at] = table[slot]
    return found


@kernel
def _make_keys(offsets: Array, data: Array, keys: Array) -> None:
    """Up to seven bytes are packed with their length. More are hashed, to a negative key."""
    for piece in range(len(offsets) - 1):
        start = offsets[unsigned(piece)] + 0
        size = offsets[unsigned(piece + 1)] - start
        key = 0
        if size > 7:
            key = size
            for at in range(start, start + size - 8, 8):
                key = wrapped((key ^ word_at(data, at)) * MIXER)
                key ^= (key >> 32) & 0xFFFFFFFF
            key = wrapped((key ^ word_at(data, start + size - 8)) * MIXER)
            key = (key ^ ((key >> 32) & 0xFFFFFFFF)) | (-1 << 63)
        else:
            if start + 8 <= len(data):
                key = word_at(data, start) & ((1 << 8 * size) - 1)
            else:
                for at in range(size):
                    key |= data[unsigned(start + at)] << 8 * at
            key |= (size + 1) << 56
        keys[unsigned(piece)] = key


@kernel
def _number(
    offsets: Array, data: Array, keys: Array, table: Array, codes: Array, firsts: Array
) -> tuple[int, int]:
    """`table` holds a key and a number in each slot. Stops when it is two thirds full."""
    mask = len(table) - 2
    found = 0
    for piece in range(len(codes)):
        ahead = keys[unsigned(piece + _AHEAD)]
        prefetch(table, ((ahead ^ (ahead >> 29)) * MIXER >> 32) & mask)
        key = keys[unsigned(piece)]
        slot = ((key ^ (key >> 29)) * MIXER >> 32) & mask
        while table[unsigned(slot)] != 0:
            if table[unsigned(slot)] == key:
                if key > 0:
                    break
                first = firsts[unsigned(table[unsigned(slot + 1)])]
                mine, theirs = offsets[unsigned(piece)], offsets[unsigned(first)]
                size = offsets[unsigned(piece + 1)] - mine
                if offsets[unsigned(first + 1)] - theirs == size:
                    unlike = word_at(data, mine + size - 8) ^ word_at(data, theirs + size - 8)
                    for at in range(0, size - 8, 8):
                        unlike |= word_at(data, mine + at) ^ word_at(data, theirs + at)
                    if unlike == 0:
                        break
            slot = (slot + 2) & mask
        if table[unsigned(slot)] == 0:
            if 3 * found > len(table):
                return piece, found
            table[unsigned(slot)], table[unsigned(slot + 1)] = key, found
            firsts[unsigned(found)] = piece
            found += 1
        codes[unsigned(piece)] = table[unsigned(slot + 1)]
    return len(codes), found
