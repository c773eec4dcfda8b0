"""Evaluate boosted decision trees on all of a page's blocks at once.

Each feature is one big integer with a 16-bit lane for every block, so a comparison or a sum over the whole
page is a single integer operation. That needs no array library.
"""

from __future__ import annotations

import math
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

# A test's number, the gain in score for passing it, and the splits for the blocks that fail and that pass.
Split: TypeAlias = tuple[int, int, "Split | None", "Split | None"]

# Scores are whole numbers of this fraction of a logit.
SCALE = 256
_ZERO = 1 << 15


@dataclass(frozen=True, slots=True)
class Forest:
    bias: int
    # A block passes a test, a feature's number and a threshold, if its value is over the threshold.
    tests: Sequence[tuple[int, int]]
    trees: Sequence[Split]

    def predict(self, columns: Sequence[bytes]) -> list[float]:
        """Each block's probability of being content. A column has one byte for each block."""
        count = len(columns[0])
        everyone = _lanes(b"\x01" * count)
        passing = self._passing(columns, everyone)
        scores = everyone * (_ZERO + self.bias)
        pending = [(tree, everyone) for tree in self.trees]
        while pending:
            (test, gain, if_failed, if_passed), here = pending.pop()
            if passed := here & passing[test]:
                scores += passed * gain
                if if_passed:
                    pending.append((if_passed, passed))
            if if_failed and passed != here:
                pending.append((if_failed, here ^ passed))
        logits = struct.unpack(f"<{count}H", scores.to_bytes(2 * count, "little"))
        return [1 / (1 + math.exp((_ZERO - logit) / SCALE)) for logit in logits]

    def _passing(self, columns: Sequence[bytes], everyone: int) -> list[int]:
        """A value over the threshold carries into its lane's ninth bit."""
        features = [_lanes(column) for column in columns]
        headroom = [everyone * (255 - threshold) for threshold in range(256)]
        return [
            (features[feature] + headroom[threshold]) >> 8 & everyone for feature, threshold in self.tests
        ]


def _lanes(column: bytes) -> int:
    return int.from_bytes(column.decode("latin-1").encode("utf-16-le"), "little")
