"""Pages with known text: reading them, labelling their blocks, and scoring an extraction."""

from __future__ import annotations

import json
import lzma
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from statistics import fmean, harmonic_mean
from urllib.parse import urlsplit

# The kind of every page of the article benchmark.
NEWS = "news"
# The kind of the pages that have only some passages labelled.
SAMPLED = "sampled"
# Matches begin with this many equal words in a row.
SEED = 3
LINK_TARGET = r"\((?:[^()\n]|\([^()\n]*\))*\)"


@dataclass(frozen=True)
class Page:
    url: str
    kind: str
    html: str
    text: str = ""
    wanted: Sequence[str] = ()
    unwanted: Sequence[str] = ()

    @property
    def host(self) -> str:
        return (urlsplit(self.url).hostname or "").removeprefix("www.")


def read_pages(folder: Path) -> Iterator[Page]:
    for name, kind in (("wcxb-dev.jsonl.xz", None), ("articles-dev.jsonl.xz", NEWS)):
        with lzma.open(folder / name) as lines:
            for record in map(json.loads, lines):
                yield Page(record["url"], kind or record["type"], record["html"], record["text"])
    with lzma.open(folder / "languages-dev.jsonl.xz") as lines:
        for record in map(json.loads, lines):
            yield Page(record["url"], SAMPLED, record["html"], "", record["with"], record["without"])


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text)


def letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text)


def label_passages(blocks: Sequence[str], page: Page) -> Iterator[tuple[int, bool, float]]:
    """The blocks that hold a labelled passage, each with its label and its share of the passage's weight."""
    texts = list(map(letters, blocks))
    for is_wanted, passages, most in ((True, page.wanted, 1), (False, page.unwanted, 3)):
        for passage in filter(None, map(letters, passages)):
            found = [at for at, text in enumerate(texts) if passage in text]
            yield from ((at, is_wanted, 1 / len(found)) for at in found if len(found) <= most)


def label(blocks: Sequence[str], truth: str) -> list[float]:
    """The share of each block that is in the true text, each word of which is used once."""
    by_block, wanted = [words(block.lower()) for block in blocks], words(truth.lower())
    found, used = _align([word for block in by_block for word in block], wanted)
    starts = list(accumulate(map(len, by_block), initial=0))
    hits = [found[start : start + len(block)] for start, block in zip(starts, by_block, strict=False)]
    labels = [fmean(hit) if hit else 0.0 for hit in hits]

    # Blocks too short to align take the words left over, those nearest to matched text first.
    left = Counter(word for word, taken in zip(wanted, used, strict=True) if not taken)
    matched = [at for at, share in enumerate(labels) if share > 0.5] or [0]
    for distance, at in sorted((min(abs(at - other) for other in matched), at) for at in range(len(blocks))):
        rest = Counter(word for word, hit in zip(by_block[at], hits[at], strict=True) if not hit)
        if rest and (distance <= 3 or len(by_block[at]) > 1) and all(left[w] >= n for w, n in rest.items()):
            left.subtract(rest)
            labels[at] = 1.0
    return [share if share >= 0.3 else 0.0 for share in labels]


def _align(page: list[str], wanted: list[str]) -> tuple[list[bool], list[bool]]:
    """Which words of each side pair up, taking the longest common runs first."""
    found, used = [False] * len(page), [False] * len(wanted)
    for length, here, there in sorted(_common_runs(page, wanted), key=lambda run: -run[0]):
        free = [step for step in range(length) if not found[here + step] and not used[there + step]]
        for step in free if len(free) >= SEED else ():
            found[here + step] = used[there + step] = True
    return found, used


def _common_runs(page: list[str], wanted: list[str]) -> Iterator[tuple[int, int, int]]:
    places = defaultdict(list)
    for there, seed in enumerate(_runs_of(SEED, wanted)):
        places[seed].append(there)
    for here, seed in enumerate(_runs_of(SEED, page)):
        for there in places.get(seed, [])[:30]:
            if not (here and there and page[here - 1] == wanted[there - 1]):
                length, most = SEED, min(len(page) - here, len(wanted) - there)
                while length < most and page[here + length] == wanted[there + length]:
                    length += 1
                yield length, here, there


def _runs_of(length: int, sequence: list[str]) -> Iterator[tuple[str, ...]]:
    return zip(*(sequence[start:] for start in range(length)), strict=False)


def report(results: Sequence[tuple[Page, str]]) -> str:
    """Each benchmark's own figures for some pages and the Markdown extracted from them."""
    by_kind, news, passages = defaultdict(list), [], Counter()
    for page, markdown in results:
        text = re.sub(rf"\]{LINK_TARGET}", "]", re.sub(rf"!\[[^\]\n]*\]{LINK_TARGET}", "", markdown))
        if page.kind == SAMPLED:
            got = letters(text)
            passages["wanted"] += len(page.wanted)
            passages["kept"] += sum(letters(passage) in got for passage in page.wanted)
            passages["noise"] += sum(passage in got for passage in map(letters, page.unwanted) if passage)
        elif page.kind == NEWS:
            got, truth = (Counter(_runs_of(4, words(side))) for side in (text, page.text))
            shared = (got & truth).total()
            news.append((shared / (got.total() or 1), shared / truth.total()))
        else:
            got, truth = (Counter(words(side.lower())) for side in (text, page.text))
            total = got.total() + truth.total()
            by_kind[page.kind].append(2 * (got & truth).total() / total if total else 1.0)
    precision, recall = map(fmean, zip(*news, strict=True))
    overall = fmean(score for scores in by_kind.values() for score in scores)
    kinds = "  ".join(f"{kind} {fmean(scores):.3f}" for kind, scores in sorted(by_kind.items()))
    news_f1 = harmonic_mean([precision, recall])
    return (
        f"WCXB F1 {overall:.4f}  ({kinds})\n"
        f"Articles F1 {news_f1:.4f}  (precision {precision:.3f}  recall {recall:.3f})\n"
        f"Passages F1 {2 * passages['kept'] / passages.total():.4f}  ({dict(passages)})"
    )
