#!/usr/bin/env python3
"""Train the model that chooses a web page's content, and print the extractor's cross-validated figures.

FOLDER holds the three data sets that docs/maintainers/extraction.md names. Needs lightgbm and numpy.
"""

from __future__ import annotations

import argparse
import json
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import lightgbm
import numpy as np
from extractor_data import NEWS, SAMPLED, Page, label, label_passages, read_pages, report

from loadstone._html.choice.features import NEUTRAL, Vocabulary, describe
from loadstone._html.choice.layout import Layout
from loadstone._html.choice.model import MODEL_FILE, SCALE, Forest, Model, Split
from loadstone._html.choice.outline import Outline, words_of
from loadstone._html.content import Extractor, main_content
from loadstone._html.parsing import parse_html

FOLDS = 5
TREES = 90
BOOSTING = {
    "objective": "cross_entropy",
    "learning_rate": 0.16,
    "num_leaves": 20,
    "min_data_in_leaf": 200,
    "min_sum_hessian_in_leaf": 10,
    "lambda_l2": 50,
    "feature_fraction": 0.2,
    "max_bin": 24,
    "use_missing": False,
    "deterministic": True,
    "force_col_wise": True,
    "num_threads": 1,
    "verbose": -1,
}
# News is a twentieth of the pages, and the only kind with labels from a second source.
NEWS_WEIGHT = 3
# A labelled passage counts as this many hundredths of a fully labelled page.
PASSAGE_WEIGHT = 15
# A word of a name is learned only if this many sites use it.
MIN_HOSTS = 4
# The share of content in a typical box, to which rare words' scores shrink.
PRIOR = 0.4
VOCABULARY_FOLDS = 7


@dataclass(frozen=True)
class Example:
    host: str
    outline: Outline
    columns: list[bytes]
    labels: np.ndarray
    weights: np.ndarray
    # For each word of the page's names, the mean share of content in what it names.
    words: dict[str, float]


def fold_of(host: str, folds: int) -> int:
    return zlib.crc32(host.encode()) % folds


def examples_of(pages: Sequence[Page]) -> Iterator[Example]:
    """Pages with no known text, or with no text left, have nothing to teach."""
    for page in pages:
        tree = parse_html(page.html)
        if (page.text or page.wanted) and (body := tree.select_one("body")):
            extractor = Extractor(tree, body, None, None)
            extractor.clear()
            if (outline := extractor.outline().outline).blocks:
                yield (sampled_example_of if page.kind == SAMPLED else example_of)(page, Layout(outline))


def sampled_example_of(page: Page, layout: Layout) -> Example:
    blocks = layout.outline.blocks
    labels, weights = np.zeros(len(blocks)), np.zeros(len(blocks))
    for at, is_wanted, share in label_passages([block.text for block in blocks], page):
        labels[at], weights[at] = is_wanted, PASSAGE_WEIGHT * share
    return Example(page.host, layout.outline, describe(layout), labels, weights, {})


def example_of(page: Page, layout: Layout) -> Example:
    outline = layout.outline
    labels = np.array(label([block.text for block in outline.blocks], page.text))
    # Every page counts about the same, and within it a block counts by what it does to the page's F1.
    sizes = np.array(layout.sizes) ** 0.85
    weights = 100 * sizes / (sizes @ labels + 0.15 * sizes.sum() + 30)
    if page.kind == NEWS:
        weights *= NEWS_WEIGHT
    return Example(page.host, outline, describe(layout), labels, weights, content_by_word(layout, labels))


def content_by_word(layout: Layout, labels: np.ndarray) -> dict[str, float]:
    sizes, content = layout.size_before, np.cumsum([0, *(labels * layout.sizes)])
    shares = defaultdict(list)
    for box in layout.outline.boxes[1:]:
        share = (content[box.end] - content[box.start]) / (sizes[box.end] - sizes[box.start] or 1)
        for word in box.words:
            shares[word].append(share)
    for block, share in zip(layout.outline.blocks, labels, strict=True):
        for word in words_of(block.names):
            shares[word].append(share)
    return {word: fmean(values) for word, values in shares.items()}


def learn_vocabulary(examples: Sequence[Example]) -> Vocabulary:
    """Each site has one vote on each word."""
    votes: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for example in examples:
        for word, share in example.words.items():
            votes[word][example.host].append(share - PRIOR)
    return Vocabulary(
        {
            word: NEUTRAL + round(200 * sum(map(fmean, hosts.values())) / (len(hosts) + 5))
            for word, hosts in sorted(votes.items())
            if len(hosts) >= MIN_HOSTS
        }
    )


def feature_rows(examples: Sequence[Example]) -> np.ndarray:
    """Names are scored by a vocabulary from other sites, as they will be in use."""
    vocabularies = [
        learn_vocabulary([other for other in examples if fold_of(other.host, VOCABULARY_FOLDS) != fold])
        for fold in range(VOCABULARY_FOLDS)
    ]
    tables = []
    for example in examples:
        vocabulary = vocabularies[fold_of(example.host, VOCABULARY_FOLDS)]
        columns = example.columns + vocabulary.columns(example.outline)
        tables.append(np.frombuffer(b"".join(columns), np.uint8).reshape(len(columns), -1).T)
    return np.vstack(tables)


def train(examples: Sequence[Example]) -> Model:
    rows = feature_rows(examples)
    labels = np.concatenate([example.labels for example in examples])
    weights = np.concatenate([example.weights for example in examples])
    rows, labels, weights = (values[weights > 0] for values in (rows, labels, weights))
    booster = lightgbm.train(BOOSTING, lightgbm.Dataset(rows, labels, weight=weights), TREES)
    forest = forest_of(booster)
    sample = rows[::50]
    error = np.abs(forest.predict([column.tobytes() for column in sample.T]) - booster.predict(sample)).max()
    if error > 0.03:
        raise SystemExit(f"The exported trees differ from LightGBM's by {error:.3f}.")
    return Model(learn_vocabulary(examples), forest)


def forest_of(booster: lightgbm.Booster) -> Forest:
    tests: dict[tuple[int, int], int] = {}

    def convert(node: dict[str, Any]) -> tuple[int, Split | None]:
        """The score of a block that fails every test from here down, and the splits."""
        if "leaf_value" in node:
            return round(SCALE * node["leaf_value"]), None
        failed, if_failed = convert(node["left_child"])
        passed, if_passed = convert(node["right_child"])
        test = tests.setdefault((node["split_feature"], int(node["threshold"])), len(tests))
        return failed, (test, passed - failed, if_failed, if_passed)

    trees = [convert(tree["tree_structure"]) for tree in booster.dump_model()["tree_info"]]
    return Forest(sum(score for score, _ in trees), list(tests), [split for _, split in trees if split])


def cross_validate(pages: Sequence[Page], examples: Sequence[Example]) -> Iterator[tuple[Page, str]]:
    """Each page's Markdown, from the whole extractor with a model that never saw the page's host."""
    for fold in range(FOLDS):
        model = train([example for example in examples if fold_of(example.host, FOLDS) != fold])
        for page in pages:
            if fold_of(page.host, FOLDS) == fold:
                tree = parse_html(page.html)
                yield page, main_content(tree, page.url or None, model=lambda model=model: model).text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    pages = list(read_pages(parser.parse_args().folder))
    examples = list(examples_of(pages))
    model = train(examples)
    data = {"words": model.vocabulary.scores, **asdict(model.forest)}
    MODEL_FILE.write_text(json.dumps(data, separators=(",", ":")) + "\n", encoding="utf-8")
    print(f"Wrote {MODEL_FILE.name}: {MODEL_FILE.stat().st_size // 1000} kB, from {len(examples)} pages")
    print(report(list(cross_validate(pages, examples))))


if __name__ == "__main__":
    main()
