"""Holds a site's first pages until its boilerplate is known, then takes it out of every page."""

from __future__ import annotations

import dataclasses

from loadstone._crawl.boilerplate import SAMPLE, Learner, Stripper
from loadstone._options import Options
from loadstone._sources.protocol import RunContext, Verdict, digest_of

# Files and failures wait among the pages, to keep the order.
_MOST_HELD = 4 * SAMPLE


class BoilerplateFilter:
    def __init__(self, context: RunContext, lane: str) -> None:
        self._context, self._lane = context, lane
        known = context.memory.boilerplate(lane)
        self._stripper = None if known is None else Stripper(known)
        self._learner = Learner()
        self._held: list[tuple[Verdict, bool]] = []

    def add(self, verdict: Verdict, options: Options) -> list[Verdict]:
        content = verdict.content
        wanted = not (options.keep_boilerplate or options.raw)
        # A page that is down keeps its stored text, and with it any copy that it holds.
        stays = not verdict.problem or (verdict.problem.outcome == "failed" and not content.problem)
        sift = bool(wanted and stays and content.page and content.text_hash)
        if self._stripper or not (sift or self._held):
            return [self._sift(verdict) if sift else verdict]
        self._held.append((verdict, sift))
        if sift:
            self._learner.add(content.main_text())
        return self.finish() if self._learner.done or len(self._held) >= _MOST_HELD else []

    def finish(self) -> list[Verdict]:
        if not self._stripper:
            passages = self._learner.passages()
            self._stripper, self._learner = Stripper(passages or []), Learner()
            if passages is not None:
                self._context.memory.keep_boilerplate(self._lane, passages)
        held, self._held = self._held, []
        return [self._sift(verdict) if sift else verdict for verdict, sift in held]

    def _sift(self, verdict: Verdict) -> Verdict:
        if not self._stripper or not self._stripper.passages:
            return verdict
        (part,) = verdict.content.parts
        text, removed = self._stripper.strip(part.text)
        counts = self._context.notes.boilerplate
        for passage in removed:
            counts[passage] = counts.get(passage, 0) + 1
        digest = digest_of(verdict.content.content_hash, removed)
        content = dataclasses.replace(
            verdict.content, parts=[dataclasses.replace(part, text=text)], content_hash=digest
        )
        return Verdict(verdict.item, content, verdict.problem)
