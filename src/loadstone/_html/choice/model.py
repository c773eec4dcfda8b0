"""The trained model, which gives each block's chance of being content."""

import json
import math
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import TypeAlias

from loadstone._html.choice.features import Vocabulary, describe
from loadstone._html.choice.layout import Layout

# Written by scripts/train_extractor.py, which must run again whenever a feature changes.
MODEL_FILE = Path(__file__).with_name("model.json")

# A test's number, the gain in score for passing it, and the splits for the blocks that fail and that pass.
Split: TypeAlias = tuple[int, int, "Split | None", "Split | None"]

# Scores are whole numbers of this fraction of a logit.
SCALE = 256
_ZERO = 1 << 15
# Blocks scored at once. Each takes some kilobytes while it is.
_BATCH = 4096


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
