"""A feature is a column of bytes, one for each block. These are the ways to make one."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from itertools import accumulate
from math import log2

_LARGEST = 4096
_LOGARITHMS = bytes(round(10 * log2(1 + number)) for number in range(_LARGEST))


def amounts(numbers: Iterable[int]) -> bytes:
    """Counts on a logarithmic scale."""
    return bytes([_LOGARITHMS[number] if number < _LARGEST else 127 for number in numbers])


def ratios(parts: Iterable[int], wholes: Iterable[int]) -> bytes:
    """Each part's share of its own whole."""
    pairs = zip(parts, wholes, strict=True)
    return bytes([250 * part // whole if part < whole else 255 if part else 0 for part, whole in pairs])


def shares(parts: Iterable[int], whole: int) -> bytes:
    """Each part's share of one whole, which none exceeds."""
    whole = whole or 1
    return bytes([250 * part // whole for part in parts])


def distances(positions: Sequence[int], origin: int, unit: int) -> bytes:
    """How far each of some rising positions lies before or after the one at index `origin`."""
    here = positions[origin]
    before = amounts([(here - position) // unit for position in positions[:origin]])
    after = amounts([(position - here) // unit for position in positions[origin:]])
    return bytes([127 - amount for amount in before] + [128 + amount for amount in after])


def neighbours(column: bytes) -> tuple[bytes, bytes]:
    """The value of the block before, and of the block after."""
    return b"\0" + column[:-1], column[1:] + b"\0"


def gathered(columns: Sequence[bytes], indexes: Iterable[int]) -> list[bytes]:
    """Each block gets the values that the columns have at its index."""
    table, height = b"".join(columns), len(columns[0])
    return transposed([table[index::height] for index in indexes])


def transposed(rows: Sequence[bytes]) -> list[bytes]:
    table, width = b"".join(rows), len(rows[0])
    return [table[offset::width] for offset in range(width)]


def running(values: Iterable[int]) -> list[int]:
    """Running totals from 0, so that any range's sum is one subtraction."""
    return list(accumulate(values, initial=0))


def numbered(keys: Iterable[Hashable]) -> list[int]:
    """Equal keys get the same small number."""
    numbers: dict[Hashable, int] = {}
    return [numbers.setdefault(key, len(numbers)) for key in keys]


def totals(keys: Sequence[int], values: Iterable[int]) -> list[int]:
    """The sum of the values under each number."""
    sums = [0] * (max(keys) + 1)
    for key, value in zip(keys, values, strict=True):
        sums[key] += value
    return sums
