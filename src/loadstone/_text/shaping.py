"""Turning one input's parts into the documents that the options ask for."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import groupby

from loadstone._model import Part
from loadstone._options import Options
from loadstone._text.chunks import Budget, chunks
from loadstone._text.sections import Section, Trail, find_sections, section_fields, shared_trail

# A section runs on from page to page, but a slide without a title is not under the last slide's.
_SLIDES = ("pptx", "ppt", "odp")


def shape(parts: Iterable[Part], options: Options) -> Iterator[Part]:
    """Join or cut one input's parts, and name the section that each result lies in."""
    size = options.chunk_size
    budget = Budget(size, options.chunk_overlap, options.count_tokens or len) if size else None
    trail: Trail = ()
    for part in _joined(parts) if options.by == "file" else parts:
        if part.verbatim and (not budget or budget.fits(part.text)):
            yield part
        else:
            sections = find_sections(part, () if part.metadata.get("type") in _SLIDES else trail)
            trail = sections[-1].trail
            for run in [[section] for section in sections] if options.by == "section" else [sections]:
                yield from _cut(part, run, budget)


def _cut(part: Part, run: list[Section], budget: Budget | None) -> Iterator[Part]:
    """Cut consecutive sections at their highest headings until each piece fits.

    Neighbours are never packed together again, so an edit in one section changes no chunk of another.
    """
    trail = shared_trail(run)
    start = run[0].start
    text = part.text[start : run[-1].end].rstrip()
    if not budget or budget.fits(text):
        texts: Iterable[str] = [text] if text else []
    elif len(run) == 1:
        texts = chunks(text, budget, heading_end=run[0].body_start - start, verbatim=part.verbatim)
    else:
        for _, branch in groupby(run, lambda section: section.trail[: len(trail) + 1]):
            yield from _cut(part, list(branch), budget)
        return
    metadata = part.metadata | section_fields(trail)
    yield from (Part(piece, dict(metadata), verbatim=part.verbatim) for piece in texts)


def _joined(parts: Iterable[Part]) -> Iterator[Part]:
    """All the parts as one, with the metadata that they share and the first one's `source`."""
    rest = iter(parts)
    if (first := next(rest, None)) is None:
        return
    texts, shared, anchors, verbatim = [first.text], dict(first.metadata), list(first.anchors), first.verbatim
    for part in rest:
        texts.append(part.text)
        shared = {k: value for k, value in shared.items() if k == "source" or part.metadata.get(k) == value}
        anchors += part.anchors
        verbatim = verbatim and part.verbatim
    yield Part("\n\n".join(texts), shared, anchors, verbatim)
