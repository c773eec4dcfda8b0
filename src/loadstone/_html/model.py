"""The trained model: how likely each block is to be content."""

from __future__ import annotations

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from loadstone._html.features import describe
from loadstone._html.forest import Forest
from loadstone._html.layout import Layout
from loadstone._html.names import Vocabulary

# Written by scripts/train_extractor.py, which must run again whenever a feature changes.
MODEL_FILE = Path(__file__).with_name("model.json")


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
