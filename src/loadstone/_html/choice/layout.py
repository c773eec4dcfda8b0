"""How an outline's blocks measure up and belong together, and those measures as the model's columns.

A column is one feature, with a byte for each block.
"""

from collections.abc import Hashable, Iterable, Sequence, Set
from itertools import accumulate
from math import log2

from loadstone._html.choice.outline import Outline
from loadstone._html.visible import HEADINGS, WIDE

_MIN_PROSE = 80

_LARGEST = 4096
_LOGARITHMS = bytes(round(10 * log2(1 + number)) for number in range(_LARGEST))


def text_size(text: str) -> int:
    """Length in characters, where one of Chinese, Japanese or Korean counts for two and a half."""
    return len(text) if text.isascii() else len(text) + 3 * sum(map(len, WIDE.findall(text))) // 2


class Layout:
    """Lists with one value for each block, and the groups: boxes of several blocks, less mere wrappers."""

    def __init__(self, outline: Outline) -> None:
        self.outline = outline
        blocks = outline.blocks
        self.tags = [outline.boxes[block.box].tag for block in blocks]
        self.is_heading = [tag in HEADINGS for tag in self.tags]
        self.sizes = [text_size(block.text) for block in blocks]
        self.size_before = running(self.sizes)
        self.linked = [
            min(size, size * block.link_length // len(block.text))
            for block, size in zip(blocks, self.sizes, strict=True)
        ]
        self.unlinked = [size - linked for size, linked in zip(self.sizes, self.linked, strict=True)]
        self.prose = [size if size > _MIN_PROSE else 0 for size in self.unlinked]
        self.is_links = [2 * linked >= size for size, linked in zip(self.sizes, self.linked, strict=True)]
        self.sections = running(self.is_heading)[1:]
        self.groups = [outline.boxes[0]]
        self.group_parents = [0]
        self.group_paths = [0]
        paths, group_of = self._find_groups()
        # Peers are reached by the same tags and classes, as the paragraphs of an article are.
        self.peers = numbered([paths[block.box] for block in blocks])
        self.homes = [group_of[block.box] for block in blocks]
        self.group_sizes = self.in_groups(self.sizes)

    def in_groups(self, values: Iterable[int]) -> list[int]:
        """Each group's sum of a value that every block has."""
        before = running(values)
        return [before[group.end] - before[group.start] for group in self.groups]

    def has_next_in_group(self, block: int) -> bool:
        return self.groups[self.homes[block]].end > block + 1

    def is_named(self, block: int, words: Set[str], *, apart_from: int = -1) -> bool:
        """Whether any box around a block has one of these words for a name, but those around another too."""
        boxes, number = self.outline.boxes, self.outline.blocks[block].box
        while number and not boxes[number].start <= apart_from < boxes[number].end:
            if not words.isdisjoint(boxes[number].words):
                return True
            number = boxes[number].parent
        return False

    def ancestors(self) -> list[list[int]]:
        """For each block: its three nearest groups, then its largest one that is under half the page."""
        parents, sizes = self.group_parents, self.group_sizes
        regions: list[int] = []
        for group, parent in enumerate(parents):
            regions.append(group if 2 * sizes[parent] > sizes[0] else regions[parent])
        second = [parents[group] for group in self.homes]
        return [self.homes, second, [parents[group] for group in second], [regions[g] for g in self.homes]]

    def _find_groups(self) -> tuple[list[int], list[int]]:
        """Returns each box's path, as a number, and its nearest group."""
        boxes = self.outline.boxes
        paths, group_of = [0], [0]
        known: dict[tuple[int, str, str], int] = {}
        for box in boxes[1:]:
            parent, group = boxes[box.parent], group_of[box.parent]
            step = (paths[box.parent], box.tag, box.names.partition(" ")[0].rstrip("0123456789"))
            paths.append(known.setdefault(step, len(known) + 1))
            if 1 < box.end - box.start < parent.end - parent.start:
                self.group_parents.append(group)
                self.group_paths.append(paths[-1])
                group = len(self.groups)
                self.groups.append(box)
            group_of.append(group)
        return paths, group_of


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
