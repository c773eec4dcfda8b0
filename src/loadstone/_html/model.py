"""Which blocks are content: a trained model's chance for each, then rules that make them read as a whole."""

import json
import math
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, compress, pairwise
from pathlib import Path
from typing import TypeAlias

from loadstone._html.features import Vocabulary, describe
from loadstone._html.layout import Layout, running, totals

# Written by scripts/train_extractor.py, which must run again whenever a feature changes.
MODEL_FILE = Path(__file__).with_name("model.json")

# A test's number, the gain in score for passing it, and the splits for the blocks that fail and that pass.
Split: TypeAlias = tuple[int, int, "Split | None", "Split | None"]

# Scores are whole numbers of this fraction of a logit.
SCALE = 256
_ZERO = 1 << 15
# Blocks scored at once. Each takes some kilobytes while it is.
_BATCH = 4096

_PARAGRAPH_TAGS = frozenset({"p", "ul", "ol", "blockquote"})


@dataclass(frozen=True, slots=True)
class Forest:
    """Boosted decision trees, evaluated on thousands of blocks at once with no array library.

    Each feature is one big integer with a 16-bit lane for every block, so a comparison or a sum over
    all of them is a single integer operation.
    """

    bias: int
    # A block passes a test, a feature's number and a threshold, if its value is over the threshold.
    tests: Sequence[tuple[int, int]]
    trees: Sequence[Split]

    def predict(self, columns: Sequence[bytes]) -> list[float]:
        """Each block's probability of being content. A column has one byte for each block."""
        batches = (
            [column[start : start + _BATCH] for column in columns]
            for start in range(0, len(columns[0]), _BATCH)
        )
        return [chance for batch in batches for chance in self._predict(batch)]

    def _predict(self, columns: Sequence[bytes]) -> list[float]:
        count = len(columns[0])
        ones = _lanes(b"\x01" * count)
        # A value over its threshold carries into its lane's ninth bit. Sets of blocks are masks of that bit.
        everyone = ones << 8
        features = list(map(_lanes, columns))
        headroom = list(accumulate([ones] * 255, initial=0))[::-1]
        sums = [features[feature] + headroom[threshold] for feature, threshold in self.tests]
        scores = everyone * (_ZERO + self.bias)
        pending: list[tuple[Split | None, int]] = [(tree, everyone) for tree in self.trees]
        while pending:
            split, here = pending.pop()
            while split:
                test, gain, split, if_passed = split
                if passed := here & sums[test]:
                    scores += passed * gain
                    if passed == here:
                        split = if_passed
                    else:
                        here ^= passed
                        if if_passed:
                            pending.append((if_passed, passed))
        logits = struct.unpack(f"<{count}H", (scores >> 8).to_bytes(2 * count, "little"))
        return [1 / (1 + math.exp((_ZERO - logit) / SCALE)) for logit in logits]


@dataclass(frozen=True, slots=True)
class Model:
    vocabulary: Vocabulary
    forest: Forest

    def chances(self, layout: Layout) -> list[float]:
        return self.forest.predict(describe(layout) + self.vocabulary.columns(layout.outline))


@cache
def shipped_model() -> Model:
    data = json.loads(MODEL_FILE.read_bytes())
    return Model(Vocabulary(data["words"]), Forest(data["bias"], data["tests"], data["trees"]))


def _lanes(column: bytes) -> int:
    return int.from_bytes(column.decode("latin-1").encode("utf-16-le"), "little")


def kept_blocks(layout: Layout, chances: Sequence[float]) -> list[bool]:
    """Which blocks to keep. There is always one."""
    chances = _focused(layout, chances)
    threshold = _best_threshold(layout.sizes, chances)
    kept = [chance >= threshold for chance in chances]
    _close_gaps(layout, kept)
    _open_panels(layout, kept)
    _restore_headings(layout, kept)
    _restore_title(layout, kept)
    _drop_echoes(layout, kept)
    return kept


def _focused(layout: Layout, chances: Sequence[float]) -> Sequence[float]:
    """Where one run of paragraphs is a third of the content, it is an article: doubt what lies outside it."""
    expected = sum(size * chance for size, chance in zip(layout.sizes, chances, strict=True))
    blocks = zip(layout.tags, layout.prose, chances, strict=True)
    paragraphs = totals(
        layout.homes, [int(size * chance) if tag == "p" else 0 for tag, size, chance in blocks]
    )
    if 3 * max(paragraphs) <= expected:
        return chances
    article = layout.groups[paragraphs.index(max(paragraphs))]
    # Comments and teasers come after it.
    return [
        *(chance**2 for chance in chances[: article.start]),
        *chances[article.start : article.end],
        *(chance**6 for chance in chances[article.end :]),
    ]


def _best_threshold(sizes: Sequence[int], chances: Sequence[float]) -> float:
    """The chance from which keeping blocks gives the best expected F1."""
    expected = sum(size * chance for size, chance in zip(sizes, chances, strict=True))
    taken = found = best = threshold = 0.0
    for chance, size in sorted(zip(chances, sizes, strict=True), reverse=True):
        taken += size
        found += size * chance
        if found / (taken + expected) > best:
            best, threshold = found / (taken + expected), chance
    return threshold


def _close_gaps(layout: Layout, kept: list[bool]) -> None:
    """Running text has no holes: keep its code, its tables and its bare paragraphs."""
    boxes = [layout.outline.boxes[block.box] for block in layout.outline.blocks]
    prose = [at for at, box in enumerate(boxes) if kept[at] and layout.prose[at] and box.tag == "p"]
    texts, homes = {boxes[at].parent for at in prose}, {layout.homes[at] for at in prose}
    for at, box in enumerate(boxes):
        is_links = 2 * layout.linked[at] >= layout.sizes[at]
        if box.tag == "pre":
            kept[at] = any(kept[max(at - 1, 0) : at + 2])
        elif box.tag == "table":
            kept[at] |= layout.homes[at] in homes or (at > 0 and kept[at - 1] and not is_links)
        elif box.tag in _PARAGRAPH_TAGS and box.parent in texts:
            kept[at] |= box.names.isspace() and not is_links


def _open_panels(layout: Layout, kept: list[bool]) -> None:
    """If one of a set of tabs or folds is content, or the prose that leads to it is, so are the rest."""
    panels = [box for box in layout.outline.boxes if box.tag == "details" or "tabpanel" in box.names]
    before = running(kept)
    wanted = {
        panel.parent
        for panel in panels
        if 2 * (before[panel.end] - before[panel.start]) > panel.end - panel.start
        or (panel.start > 0 and kept[panel.start - 1] and layout.prose[panel.start - 1])
    }
    for panel in panels:
        if panel.parent in wanted:
            kept[panel.start : panel.end] = [True] * (panel.end - panel.start)


def _restore_headings(layout: Layout, kept: list[bool]) -> None:
    """Keep a heading that stands right above kept text of its own group."""
    for at in reversed(range(len(kept) - 1)):
        if layout.is_heading[at] and kept[at + 1] and layout.groups[layout.homes[at]].end > at + 1:
            kept[at] = True


def _drop_echoes(layout: Layout, kept: list[bool]) -> None:
    """A page often has a heading or a paragraph twice in a row, for wide screens and for narrow ones."""
    blocks = layout.outline.blocks
    for before, at in pairwise(list(compress(range(len(kept)), kept))):
        is_text = layout.is_heading[at] or (layout.prose[at] and layout.tags[at] != "pre")
        if is_text and blocks[at].text == blocks[before].text and layout.tags[at] == layout.tags[before]:
            kept[at] = False


def _restore_title(layout: Layout, kept: list[bool]) -> None:
    """If no top heading is kept, keep the last one before the text begins."""
    titles = [at for at, tag in enumerate(layout.tags) if tag == "h1"]
    if not any(kept[at] for at in titles):
        start = next((at for at, prose in enumerate(layout.prose) if prose and kept[at]), len(kept))
        if above := [at for at in titles if at < start]:
            kept[above[-1]] = True
